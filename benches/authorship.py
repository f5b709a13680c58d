"""The figures of the authorship guide.

    python benches/authorship.py DATA verification variants attribution joins trees

The defaults were chosen on passages at a fifth and at four fifths of each book. All figures here
are from the middle of the books, and those of `verification` also from their openings.
"""

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import corpora
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

import gramian as gr

SETS = ("english-novels", "italian-authors")
Array = NDArray[Any]
Trials = Iterator[tuple[Array, Array]]
# From known texts, their authors and new texts: each new text's closest candidate and score.
Method = Callable[[Array, Array, Array], tuple[Any, Any]]

whole_books = cache(corpora.books)


def books(data: Path, name: str, length: int | None, at: float = 0.5) -> tuple[Array, Array]:
    texts, authors = whole_books(data, name)
    if length:
        texts = [text[int(max(0, len(text) - length) * at) :][:length] for text in texts]
    return np.array(texts, dtype=object), np.array(authors)


def show(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def numbers_within(authors: Array) -> Array:
    return np.array([np.sum(authors[:i] == author) for i, author in enumerate(authors)])


def left_out(authors: Array) -> Trials:
    """Each work alone, and then each author."""
    for work in range(len(authors)):
        asked = np.arange(len(authors)) == work
        yield ~asked, asked
    for author in np.unique(authors):
        yield authors != author, authors == author


def matched(authors: Array) -> Trials:
    """One work of every author, and a fifth of the authors, leave together.

    In `left_out` the true author is the one who is a work short, which a method could exploit.
    """
    _, numbered, sizes = np.unique(authors, return_inverse=True, return_counts=True)
    places = numbers_within(authors)
    for fold in range(3):
        order = np.random.default_rng(fold).permutation(len(sizes))
        for absent in np.array_split(order, 5):
            yield (places != fold % sizes[numbered]) & ~np.isin(numbered, absent), places == fold


def tried(method: Method, texts: Array, authors: Array, trials: Trials) -> tuple[Array, ...]:
    """For each question: whether its author is present, is the closest, and its score."""
    rows = []
    for known, asked in trials:
        closest, scores = method(texts[known], authors[known], texts[asked])
        truth = authors[asked]
        rows.append([np.isin(truth, authors[known]), truth == np.array(closest), scores])
    return tuple(map(np.concatenate, zip(*rows, strict=True)))


def verifier(measure: gr.Measure | None = None) -> Method:
    """Its scores have a second column, which says whether it names anyone."""

    def method(known: Array, authors: Array, asked: Array) -> tuple[Any, Any]:
        verdicts = gr.Verifier(measure).fit(known, authors).verify(asked)
        return [v.closest for v in verdicts], [(v.score, v.author is not None) for v in verdicts]

    return method


def baseline(rounds: int) -> Method:
    """The impostors method or, without rounds, the cosine to each author's centre."""

    def method(known: Array, authors: Array, asked: Array) -> tuple[Any, Any]:
        delta, candidates = gr.Delta(5000, n=4, unit="char").fit(known), np.unique(authors)
        works, new = delta.z_scores(known), delta.z_scores(asked)
        centres = np.array([works[authors == author].mean(axis=0) for author in candidates])
        draw = np.random.default_rng(0)
        scores = np.zeros((len(new), len(centres))) if rounds else cosines(new, centres)
        for _ in range(rounds):
            half = draw.permutation(works.shape[1])[::2]
            values = cosines(new[:, half], centres[:, half])
            for c in range(len(centres)):
                rivals = draw.permutation(np.delete(np.arange(len(centres)), c))[::2]
                scores[:, c] += values[:, c] > values[:, rivals].max(axis=1)
        return candidates[scores.argmax(axis=1)], scores.max(axis=1)[:, None]

    return method


def cosines(rows: Array, columns: Array) -> Array:
    lengths = np.outer(np.linalg.norm(rows, axis=1), np.linalg.norm(columns, axis=1))
    return np.asarray(rows @ columns.T / lengths)


def verification(data: Path, chosen: Callable[[str], bool]) -> None:
    show("set", "passage", "AUC", "absent: named", "present: named rightly", "wrongly")
    for name in SETS:
        for place, at in ("middle", 0.5), ("opening", 0.0):
            if chosen(f"{name} {place}"):
                texts, authors = books(data, name, 30_000, at)
                present, right, scores = tried(verifier(), texts, authors, left_out(authors))
                named = scores[:, 1] > 0
                counts = named[~present], (named & right)[present], (named & ~right)[present]
                auc = f"{roc_auc_score(present, scores[:, 0]):.3f}"
                show(name, place, auc, *(f"{count.sum()} of {len(count)}" for count in counts))
                mistaken = Counter(np.sort(authors)[named[~present]].tolist())
                print(f"Named although absent: {dict(mistaken)}", file=sys.stderr)


def variants(data: Path, chosen: Callable[[str], bool]) -> None:
    measures = [
        gr.Delta(500),
        gr.Delta(5000, n=4, unit="char"),
        gr.Bhattacharyya(n=4),
        gr.ZivMerhav("modified"),
        gr.CompressionJS("shared-segments"),
    ]
    methods = {"impostors": baseline(100), "cosine to the centre": baseline(0)}
    methods |= {repr(measure or "default"): verifier(measure) for measure in [None, *measures]}
    show("method", "set", "AUC", "closest is right")
    for title, method in methods.items():
        for name in SETS:
            if chosen(f"{title} {name}"):
                texts, authors = books(data, name, 30_000)
                present, right, scores = tried(method, texts, authors, matched(authors))
                auc = roc_auc_score(present, scores[:, 0])
                show(title, name, f"{auc:.3f}", f"{right[present].mean():.0%}")


def attribution(data: Path, chosen: Callable[[str], bool]) -> None:
    texts, authors = books(data, "english-novels", 10_000)

    def nearest(measure: gr.Delta) -> Callable[[Array, Array, Array], Any]:
        return lambda known, labels, asked: labels[measure(asked, known).argmin()]

    deltas = [gr.Delta(500, "burrows"), gr.Delta(500), gr.Delta(2000)]
    methods = {repr(delta): nearest(delta) for delta in deltas}
    methods["Verifier"] = lambda *given: verifier()(*given)[0][0]
    show("method", "right, of 90")
    for title, method in methods.items():
        if chosen(title):
            works = ~np.eye(len(texts), dtype=bool)
            found = [method(texts[known], authors[known], texts[~known]) for known in works]
            show(title, np.sum(found == authors))
    if chosen("Classifier"):
        found = gr.Classifier().held_out(texts, authors, folds=None).predicted
        show("Classifier", np.sum(found == authors))


def joins(data: Path, chosen: Callable[[str], bool]) -> None:
    show("set", "model", "median error", "false switches a text", "no switch", "both labels right")
    for name in SETS:
        known, authors = books(data, name, 100_000)
        is_known = numbers_within(authors) > 0
        passages = books(data, name, 20_000)[0]
        asked = [i for i in np.flatnonzero(~is_known) if len(passages[i]) == 20_000]
        draw = np.random.default_rng(1)
        pairs = [draw.choice(asked, 2, replace=False) for _ in range(50)]
        for title, kind in ("Verifier", gr.Verifier), ("Classifier", gr.Classifier):
            if not chosen(f"{name} {title}"):
                continue
            model = kind().fit(known[is_known], authors[is_known])
            for abstain in (False, True) if kind is gr.Verifier else (False,):
                errors, extra, right = [], [], 0
                for pair in pairs:
                    segments = gr.rolling(model, "".join(passages[pair]), abstain=abstain).segments
                    errors.append(min(abs(stop - 20_000) for _, stop, _ in segments))
                    # A switch further than one window from the join is false, too.
                    extra.append(len(segments) - 1 - (errors[-1] <= 5000))
                    right += [label for _, _, label in segments] == authors[pair].tolist()
                figures = f"{np.median(errors):,.0f}", np.mean(extra), errors.count(20_000), right
                show(name, title + ", abstaining" * abstain, *figures)


def trees(data: Path, chosen: Callable[[str], bool]) -> None:
    show("set", "characters", "authors that are one branch")
    for name in filter(chosen, SETS):
        for length in None, 100_000, 30_000:
            texts, authors = books(data, name, length)
            support = gr.consensus_tree(texts).support
            groups = [tuple(np.flatnonzero(authors == author)) for author in np.unique(authors)]
            show(name, length or "all", f"{sum(g in support for g in groups)} of {len(groups)}")


if __name__ == "__main__":
    tables = {t.__name__: t for t in (verification, variants, attribution, joins, trees)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="+", choices=tables)
    parser.add_argument("--only", default="", help="the rows whose names hold this")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", category=gr.Notice)
    for table in arguments.tables:
        tables[table](arguments.data, lambda title: arguments.only in title)
