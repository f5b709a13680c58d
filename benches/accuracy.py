"""How well `Classifier` does, as Markdown tables for docs/accuracy.md.

python benches/accuracy.py DATA [TABLE ...]

All take about ten minutes of one core. The comparison with the peers is in speed_learning.py.
"""

import argparse
import random
import tempfile
import time
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import corpora
import numpy as np
from sklearn.metrics import roc_auc_score
from speed_learning import SETS, tf_idf

import gramian as gr

Table = Iterator[Sequence[object]]

SPELLINGS: list[Callable[[str], str]] = [
    str.upper,
    str.title,
    lambda text: unicodedata.normalize("NFD", text),
    lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
]
NEWS = {"bg": "bul", "mk": "mkd", "cz": "ces", "sk": "slk", "hr": "hrv", "id": "ind"}
NEWS |= {"es-ES": "spa", "pt-PT": "por_PT"}


def calibration_error(model: Any, texts: list[str], truth: list[str]) -> tuple[float, float]:
    """The accuracy, and its mean distance from the stated probability in ten bins."""
    assessed = model.assess(texts)
    stated, right = assessed.probabilities.max(axis=1), assessed.predicted == truth
    gaps = np.bincount(np.minimum(10 * stated, 9).astype(int), stated - right)
    return float(right.mean()), float(np.abs(gaps).sum() / len(texts))


def probabilities(data: Path) -> Table:
    """The last column is the lowest accuracy under any of `SPELLINGS`."""
    yield "set", "chosen", "accuracy", "error", "first 20 characters: accuracy", "error", "respelt"
    for name in SETS:
        train, (new, truth) = corpora.split(data, name)
        model = gr.Classifier().fit(*train)
        whole = calibration_error(model, new, truth)
        short = calibration_error(model, [text[:20] for text in new], truth)
        respelt = min(model.score(list(map(change, new)), truth) for change in SPELLINGS)
        yield f"`{name}`", model.assess([]).learner, *whole, *short, respelt


def copies(data: Path) -> Table:
    """1,500 training rows, alone or with two copies of each."""
    draw = random.Random(0)

    def edited(text: str) -> str:
        words = text.split()
        del words[draw.randrange(len(words))]
        text = " ".join(words)
        at = draw.randrange(len(text) + 1)
        return f"{text[:at]}x{text[at + 1 :]}"

    yield "set", "copies", "held-out accuracy", "test accuracy", "calibration error"
    for name in "movie-sentences", "dsl2015":
        train, test = corpora.split(data, name)
        texts, labels = map(
            list, zip(*corpora.sample(list(zip(*train, strict=True)), 1500), strict=True)
        )
        for title, change in ("none", None), ("equal", str), ("less a word, with a typo", edited):
            X = texts + ([] if change is None else [change(text) for text in texts * 2])
            y = labels * (len(X) // len(texts))
            held_out = gr.evaluate(gr.Classifier(), X, y).accuracy
            yield f"`{name}`", title, held_out, *calibration_error(gr.Classifier().fit(X, y), *test)


def strangers(data: Path) -> Table:
    """Some of `udhr`'s labels are known. News in eight of them is the other domain."""
    (texts, labels), (new, truth) = corpora.split(data, "udhr")
    news, languages = map(np.array, corpora.split(data, "dsl2015")[1])
    news, languages = (
        news[kept := np.isin(languages, list(NEWS))],
        [NEWS[x] for x in languages[kept]],
    )
    ranked = [
        *NEWS.values(),
        *corpora.sample(others := sorted({*labels} - {*NEWS.values()}), len(others)),
    ]
    yield (
        "known labels",
        "AUC",
        "on 40 characters",
        "strangers at 0.9",
        "news: accuracy",
        "abstaining",
    )
    for count in 217, 38:
        rows, is_known = (
            np.flatnonzero(np.isin(labels, ranked[:count])),
            np.isin(truth, ranked[:count]),
        )
        model = gr.Classifier().fit([texts[row] for row in rows], np.take(labels, rows))
        whole, short, other = map(model.assess, (new, [text[:40] for text in new], news.tolist()))
        aucs = (float(roc_auc_score(is_known, found.familiarity)) for found in (whole, short))
        sure = float(np.mean(whole.probabilities[~is_known].max(axis=1) >= 0.9))
        right = (float(np.mean(x == languages)) for x in (other.predicted, other.answers()))
        yield count, *aucs, sure, *right


def growth(data: Path) -> Table:
    draw = random.Random(0)
    names = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=8)) for _ in range(3000)]
    cases = {
        "50,000 equal texts, alternating labels": (["the same text"] * 50_000, [0, 1] * 25_000),
        "3,000 labels of three short strings": (
            [f"{name} {ending}" for ending in ("ltd", "and sons", "co.") for name in names],
            names * 3,
        ),
    }
    yield "training set", "seconds"
    for title, examples in cases.items():
        start = time.perf_counter()
        gr.Classifier().fit(*examples)
        yield title, time.perf_counter() - start


def uneven(data: Path) -> Table:
    """The mean of five draws of 500 positive and 20 negative reviews."""
    (texts, labels), test = corpora.split(data, "laroseda")
    rare, usual = (np.flatnonzero(np.array(labels) == label) for label in sorted(set(labels)))
    models = {f"`class_weight={w!r}`": gr.Classifier(class_weight=w) for w in ("auto", "balanced")}
    models |= {"`class_weight=None`": gr.Classifier(class_weight=None), "tf-idf, SVM": tf_idf()}
    yield "model", "accuracy"
    for title, model in models.items():
        scores = []
        for draw in map(np.random.default_rng, range(5)):
            rows = np.r_[draw.choice(usual, 500, False), draw.choice(rare, 20, False)]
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
        "the default": {"measure": default},
        "`n=(3, 5)`": {"measure": gr.Bhattacharyya(n=(3, 5), normalize=True)},
        "`Presence`": {"measure": gr.Presence(n=(1, 6), normalize=True)},
        "`Spectrum`": {"measure": gr.Spectrum(n=(1, 6), normalize=True)},
        "a quarter from words and word pairs": {"measure": 0.75 * default + 0.25 * words},
    }
    pairs = [list(zip(*corpora.split(data, name)[0], strict=True)) for name in names]
    samples = [corpora.sample(own, min(len(own), 8000)) for own in pairs]
    yield "measure", *(f"`{name}`" for name in names), "mean"
    for title, options in candidates.items():
        model = gr.Classifier(loss="squared", private=False, **options)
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
    table.__name__: table
    for table in (
        probabilities,
        copies,
        strangers,
        growth,
        uneven,
        pruning,
        partitions,
        choice,
        books,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("tables", nargs="*", help=", ".join(TABLES))
    arguments = parser.parse_args()
    for name in arguments.tables or TABLES:
        show(TABLES[name](arguments.data))
