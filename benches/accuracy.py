"""How well `Classifier` does, as Markdown tables for docs/accuracy.md.

python benches/accuracy.py DATA [probabilities] [uneven] [pruning] [partitions] [choice] [books]

All take about ten minutes of one core. The comparison with the peers is in speed_learning.py.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import corpora
import numpy as np
from speed_learning import SETS, tf_idf

import gramian as gr

Table = Iterator[Sequence[object]]


def calibration_error(model: Any, texts: list[str], truth: list[str]) -> tuple[float, float]:
    """The accuracy, and its mean distance from the stated probability in ten bins."""
    assessed = model.assess(texts)
    stated, right = assessed.probabilities.max(axis=1), assessed.predicted == truth
    gaps = np.bincount(np.minimum(10 * stated, 9).astype(int), stated - right)
    return float(right.mean()), float(np.abs(gaps).sum() / len(texts))


def probabilities(data: Path) -> Table:
    yield "set", "chosen", "accuracy", "error", "first 20 characters: accuracy", "error"
    for name in SETS:
        train, (new, truth) = corpora.split(data, name)
        model = gr.Classifier().fit(*train)
        whole = calibration_error(model, new, truth)
        short = calibration_error(model, [text[:20] for text in new], truth)
        yield f"`{name}`", model.assess([]).learner, *whole, *short


def uneven(data: Path) -> Table:
    """The mean of five draws of 500 positive and 20 negative reviews."""
    (texts, labels), test = corpora.split(data, "laroseda")
    rare, usual = (np.flatnonzero(np.array(labels) == label) for label in sorted(set(labels)))
    models = {f"`class_weight={w!r}`": gr.Classifier(class_weight=w) for w in ("auto", "balanced")}
    models |= {"`class_weight=None`": gr.Classifier(class_weight=None), "tf-idf, SVM": tf_idf()}
    yield "model", "accuracy"
    for title, model in models.items():
        scores = []
        for random in map(np.random.default_rng, range(5)):
            rows = np.r_[random.choice(usual, 500, False), random.choice(rare, 20, False)]
            scores.append(model.fit([texts[i] for i in rows], np.take(labels, rows)).score(*test))
        yield title, float(np.mean(scores))


def pruning(data: Path) -> Table:
    train, test = corpora.split(data, "dsl2015")
    model = gr.Classifier().fit(*train)
    yield "megabytes", "accuracy", "calibration error", "cost that `save` reports"
    with tempfile.TemporaryDirectory() as folder:
        for size in None, 10**7, 10**6:
            saved = model.save(path := Path(folder, "model"), size)
            cost = (saved.full_score or 0.0) - (saved.pruned_score or 0.0)
            yield f"{saved.size / 1e6:.0f}", *calibration_error(gr.load(path), *test), cost


def partitions(data: Path) -> Table:
    import dask

    import gramian.dask

    train, test = corpora.split(data, "dsl2015")
    yield "partitions", "accuracy", "calibration error"
    for count in 2, 8:
        with dask.config.set(scheduler="synchronous"):
            model = gramian.dask.fit(gr.Classifier(), *train, partitions=count)
        yield count, *calibration_error(model, *test)


def choice(data: Path) -> Table:
    """Half of at most 8,000 training texts predict the other half. No test file is scored."""
    default, names = gr.Bhattacharyya(n=(1, 6), normalize=True), SETS[:4]
    words = gr.Bhattacharyya(n=(1, 2), unit="word", normalize=True)
    candidates: dict[str, dict[str, Any]] = {
        "the default": {},
        "`lowercase=True`": {"lowercase": True},
        "`n=(3, 5)`": {"measure": gr.Bhattacharyya(n=(3, 5), normalize=True)},
        "`Presence`": {"measure": gr.Presence(n=(1, 6), normalize=True)},
        "`Spectrum`": {"measure": gr.Spectrum(n=(1, 6), normalize=True)},
        "a quarter from words and word pairs": {"measure": 0.75 * default + 0.25 * words},
    }
    pairs = [list(zip(*corpora.split(data, name)[0], strict=True)) for name in names]
    samples = [corpora.sample(own, min(len(own), 8000)) for own in pairs]
    yield "measure", *(f"`{name}`" for name in names), "mean"
    for title, options in candidates.items():
        model = gr.Classifier(loss="squared", **options)
        scores = [
            model.fit(*zip(*own[::2], strict=True)).score(*zip(*own[1::2], strict=True))
            for own in samples
        ]
        yield title, *scores, float(np.mean(scores))


def books(data: Path) -> Table:
    yield "set", "authors", "works", "right, leaving one out"
    for name in "federalist", "italian-authors", "english-novels":
        works = list(zip(*corpora.books(data, name), strict=True))
        texts, authors = zip(*(w for w in works if w[1] not in ("joint", "disputed")), strict=True)
        found = gr.Classifier().held_out(texts, authors, folds=None).predicted
        yield f"`{name}`", len(set(authors)), len(texts), int(np.sum(found == authors))
        if disputed := [text for text, author in works if author == "disputed"]:
            verdicts = Counter(gr.Classifier().fit(texts, authors).predict(disputed).tolist())
            yield "its disputed papers", "", len(disputed), dict(verdicts)


def show(table: Iterable[Sequence[object]]) -> None:
    for number, row in enumerate(table):
        cells = (f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print()


TABLES: dict[str, Callable[[Path], Table]] = {
    table.__name__: table for table in (probabilities, uneven, pruning, partitions, choice, books)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("tables", nargs="*", help=", ".join(TABLES))
    arguments = parser.parse_args()
    for name in arguments.tables or TABLES:
        show(TABLES[name](arguments.data))
