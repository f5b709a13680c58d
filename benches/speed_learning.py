"""`Classifier` beside tf-idf with `LinearSVC`, and beside fastText.

The peers take about 20 minutes.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import corpora
import numpy as np
from harness import Benchmark, Row, Run, measure, timed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import gramian as gr

FIXED: dict[str, Any] = {"loss": "squared", "alpha": 0.5, "idf": True}
TUNED: dict[str, Any] = {"minn": 2, "maxn": 5, "wordNgrams": 2, "dim": 32, "epoch": 25, "lr": 1.0}


def tf_idf() -> Any:
    features = TfidfVectorizer(analyzer="char", ngram_range=(1, 6), sublinear_tf=True)
    return make_pipeline(features, LinearSVC())


class FastText:
    def __init__(self, **options: Any) -> None:
        self.options = options

    def fit(self, texts: list[str], labels: list[str]) -> "FastText":
        import fasttext

        lines = [f"__label__{label} {text}\n" for text, label in zip(texts, labels, strict=True)]
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(corpora.sample(lines, len(lines)))
            file.flush()
            self.model = fasttext.train_supervised(file.name, thread=2, verbose=0, **self.options)
        return self

    def predict(self, texts: list[str]) -> Any:
        return np.array(
            [best.removeprefix("__label__") for best, *_ in self.model.predict(texts)[0]]
        )


def learning(name: str) -> Benchmark:
    def benchmark(data: Path) -> Iterator[Row]:
        train, (new, truth) = corpora.split(data, name)

        def run(make: Callable[[], Any]) -> Run:
            return measure(lambda: np.mean(make().fit(*train).predict(new) == truth), repeats=1)

        peer, auto = run(tf_idf), run(gr.Classifier)
        for title, ours, target in (
            ("options fixed", run(lambda: gr.Classifier(**FIXED)), 15),
            ("every default", auto, 8),
        ):
            note = f"accuracy {ours.answer:.4f} against {peer.answer:.4f}"
            ratio = peer.seconds / ours.seconds
            yield Row(f"`{name}`, {title}", ours, "tf-idf, SVM", peer, ratio, target, note=note)
        for title, options in ("fastText", {}), ("fastText, tuned", TUNED):
            peer = run(lambda options=options: FastText(**options))
            note = f"accuracy {auto.answer:.4f} against {peer.answer:.4f}"
            ratio = peer.seconds / auto.seconds
            yield Row(f"`{name}`, every default", auto, title, peer, ratio, None, note=note)

    benchmark.__name__ = f"learning_{name}"
    return benchmark


def predicting(data: Path) -> Iterator[Row]:
    train, (new, _) = corpora.split(data, "dsl2015")
    model, rival = gr.Classifier().fit(*train), FastText(**TUNED).fit(*train)
    ours, peer = (measure(lambda m=m: m.predict(new), repeats=3) for m in (model, rival))
    yield Row("14,000 sentences", ours, "fastText, tuned", peer, peer.seconds / ours.seconds, 1)
    import heliport

    # It comes trained, on other labels, so only its speed compares.
    identifier = heliport.Identifier()
    peer = measure(lambda: len(identifier.par_identify(new)), repeats=3)
    yield Row("14,000 sentences", ours, "heliport", peer, peer.seconds / ours.seconds, None)
    alone = Run(float(np.median([timed(lambda s=s: model.predict([s]))[0] for s in new])), 0, None)
    yield Row("one sentence, in µs", alone, "", None, alone.seconds * 1e6, 100, at_most=True)
    with tempfile.TemporaryDirectory() as folder:
        size = model.save(path := Path(folder, "model")).size
        command = [sys.executable, "-m", "gramian", "predict", str(path)]
        four = "\n".join(new[:4]).encode()
        run = measure(lambda: subprocess.run(command, input=four, capture_output=True, check=True))
    yield Row("the model, in MB", run, "", None, size / 1e6, 25, at_most=True)
    yield Row("`gramian predict`, in s", run, "", None, run.seconds, 1, at_most=True)


def a_million_sentences(data: Path) -> Iterator[Row]:
    """The 30 authors of the novels' sentences, or of their clauses, as there are too few."""
    pairs = [
        (clause, author)
        for novel, author in zip(*corpora.books(data, "english-novels"), strict=True)
        for clause in re.split(r"(?<=[.!?;:]) |(?<=[.!?][\"”]) |, (?=and |but )", novel)
    ]

    def run(count: int) -> Run:
        texts, authors = zip(*corpora.sample(pairs, count), strict=True)
        return measure(lambda: gr.Classifier().fit(texts, authors).alpha_, repeats=1)

    tenth, whole = run(100_000), run(1_000_000)
    yield Row("a million sentences, in s", whole, "", None, whole.seconds, 300, at_most=True)
    yield Row("the same", whole, "100,000", tenth, whole.seconds / tenth.seconds, 13, at_most=True)


SETS = ("dsl2015", "laroseda", "reuters-r8", "movie-sentences", "movie-reviews", "udhr")
BENCHMARKS = [*map(learning, SETS), predicting, a_million_sentences]
