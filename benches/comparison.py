"""Compression kernels beside n-gram kernels and tf-idf in one SVM, for docs/comparison.md.

python benches/comparison.py DATA [--cache FOLDER]

With --cache, a run that is stopped goes on where it was; empty the folder after changing the code.
"""

import argparse
import random
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import corpora
import joblib
import numpy as np
import sklearn
from accuracy import Table, show
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import SVC

import gramian as gr

SETS = ("federalist", "italian-authors", "english-novels", "reuters-r8")
EXCERPT = 10_000
NEWS_PER_TOPIC = 40
OUTER_FOLDS = 3
INNER_FOLDS = 5
# Of equally good choices the first wins, here and in the lists of candidates.
COSTS = (10, 1)
ORDERS = (4, 5, 3)
POWERS = (1, 0.5, 0, 1.5, 2)


def orders(kernel: Any, **parameters: Any) -> list[gr.Measure]:
    return [kernel(n=n, normalize=True, **parameters) for n in ORDERS]


def centred(*divergences: gr.Measure) -> list[gr.Measure]:
    return [gr.Definite(divergence, repair="shift") for divergence in divergences]


def exponential(*divergences: gr.Measure) -> list[gr.Measure]:
    return [gr.Definite(gr.Exp(divergence, t="median")) for divergence in divergences]


PARSERS = [gr.ZivMerhav(method) for method in ("original", "modified", "match-length")]
COMPRESSION = {
    "tf-idf, characters 3-5": [
        TfidfVectorizer(analyzer="char", ngram_range=(3, 5), sublinear_tf=sublinear)
        for sublinear in (True, False)
    ],
    "tf-idf, words": [TfidfVectorizer(sublinear_tf=sublinear) for sublinear in (True, False)],
    "`Intersection`": orders(gr.Intersection),
    "`Bhattacharyya`": orders(gr.Bhattacharyya),
    "`JensenShannon`": orders(gr.JensenTsallis, q=1),
    "`ContextJensenShannon`": [gr.ContextJensenShannon(n, normalize=True) for n in (128, 32)],
    "`ZivMerhav`, centred": centred(*PARSERS),
    "`ZivMerhav`, exponential": exponential(PARSERS[0]),
    "`BlockSorting`, centred": centred(gr.BlockSorting(16)),
    '`Zipping("deflate")`, centred': centred(gr.Zipping("deflate")),
    '`NCD("deflate")`, centred': centred(gr.NCD("deflate")),
    "`CompressionJS` by block sorting, centred": centred(gr.CompressionJS(segment_length=16)),
    "`CompressionJS` sampled, entropy form, centred": centred(
        *(gr.CompressionJS("sampled", estimator=name) for name in ("lempel-ziv", "block-sorting"))
    ),
    "`CompressionJS` sampled, KL form, centred": centred(
        gr.CompressionJS("sampled", form="kl", estimator="lempel-ziv")
    ),
}
TSALLIS = {
    "`Spectrum`": orders(gr.Spectrum),
    "all substrings": [
        gr.Spectrum(n=(low, None), decay=decay, normalize=True)
        for low in (4, 1)
        for decay in (0.75, 0.5)
    ],
    "`JensenTsallis`": [kernel for q in POWERS for kernel in orders(gr.JensenTsallis, q=q)],
    **{f"the same at `q={q}`": orders(gr.JensenTsallis, q=q) for q in sorted(POWERS)},
}


@cache
def load(data: Path, name: str) -> tuple[Any, Any]:
    """Texts and the numbers of their labels."""
    if name == "reuters-r8":
        rows = list(zip(*corpora.rows(data, name, "train"), strict=True))
        random.Random(0).shuffle(rows)
        topics = sorted({topic for _, topic in rows})
        rows = [r for t in topics for r in [r for r in rows if r[1] == t][:NEWS_PER_TOPIC]]
    else:
        rows = [
            (text[max(0, (len(text) - EXCERPT) // 2) :][:EXCERPT], author)
            for text, author in zip(*corpora.books(data, name), strict=True)
            if author not in ("disputed", "joint")
        ]
    texts, labels = zip(*rows, strict=True)
    return np.array(texts, dtype=object), np.unique(labels, return_inverse=True)[1]


def matrices(candidate: Any, train: Any, test: Any) -> tuple[Any, Any]:
    """The training matrix and the test rows, on a scale at which C means the same for all."""
    fitted = sklearn.clone(candidate)
    if isinstance(fitted, gr.Measure):
        fitted.set_params(n_jobs=1)
    known, new = fitted.fit_transform(train), fitted.transform(test)
    if not isinstance(fitted, gr.Measure):
        known, new = (known @ known.T).toarray(), (new @ known.T).toarray()
    variance = known.diagonal().mean() - known.mean()
    return known / variance, new / variance


def correct(known: Any, codes: Any, new: Any, truth: Any, C: float) -> int:
    """How many of `new` an SVM gets right, each label against the rest."""
    labels, svm = np.unique(codes), SVC(C=C, kernel="precomputed")
    scores = [svm.fit(known, codes == label).decision_function(new) for label in labels]
    return int(np.sum(labels[np.argmax(scores, axis=0)] == truth))


def stratified_folds(codes: Any, count: int, seed: int) -> list[Any]:
    """Deal each label's shuffled texts round the folds, even if they are fewer than the folds."""
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    dealt = shuffled[np.argsort(codes[shuffled], kind="stable")]
    return [np.sort(dealt[start::count]) for start in range(count)]


def trial(data: Path, name: str, candidate: Any, fold: int) -> list[tuple[int, int]]:
    """For each C, how many texts are right within the training folds, and in the test fold."""
    texts, codes = load(data, name)
    test = stratified_folds(codes, OUTER_FOLDS, 0)[fold]
    train = np.setdiff1d(np.arange(len(texts)), test)
    known, new = matrices(candidate, texts[train], texts[test])
    own = codes[train]
    splits = [
        (np.setdiff1d(np.arange(len(train)), held), held)
        for held in stratified_folds(own, INNER_FOLDS, 0)
    ]
    return [
        (
            sum(correct(known[a][:, a], own[a], known[b][:, a], own[b], C) for a, b in splits),
            correct(known, own, new, codes[test], C),
        )
        for C in COSTS
    ]


def accuracy(data: Path, name: str, candidates: Sequence[Any]) -> float:
    """The percentage right when, in each fold, the training texts choose the candidate and C."""
    right = 0
    for fold in range(OUTER_FOLDS):
        results = [pair for candidate in candidates for pair in trial(data, name, candidate, fold)]
        right += max(results, key=lambda pair: pair[0])[1]
    return 100 * right / len(load(data, name)[0])


def table(data: Path, families: dict[str, Sequence[Any]]) -> Table:
    yield "kernel", *(f"`{name}` ({len(load(data, name)[0])})" for name in SETS), "mean"
    for title, candidates in families.items():
        scores = [accuracy(data, name, candidates) for name in SETS]
        yield title, *(f"{score:.1f}" for score in (*scores, np.mean(scores)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    # Rows share candidates, so there is always a cache.
    with tempfile.TemporaryDirectory() as scratch:
        trial = joblib.Memory(arguments.cache or scratch, verbose=0).cache(trial)
        for families in (COMPRESSION, TSALLIS):
            show(table(arguments.data, families))
