"""How well the commands classify, as Markdown tables for docs/accuracy.md.

python benches/accuracy.py DATA [choice] [baseline] [federalist] [books] [biology] [--cache FOLDER]

All five take about 15 minutes of one core. With --cache, a run that is stopped goes on where it
was; empty the folder after changing the code.
"""

import argparse
import csv
import io
import json
import random
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from functools import lru_cache
from pathlib import Path
from typing import Any

import corpora
import joblib
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from gramian._cli import main as gramian_main

SETS = ("reuters-r8", "laroseda", "dsl2015", "udhr")
KNOWN_AUTHORS = ("--exclude", "joint", "--exclude", "disputed")
CANDIDATES = (
    "",
    "--lowercase",
    "-n 1-5",
    "-n 3-5",
    "-n 2-6",
    "-m intersection",
    "-m intersection -n 3-5",
    "-m jensen-shannon",
    "-m presence",
    "-m spectrum",
    "--alpha 0.5",
    "--learner svm",
    "--learner vote",
)
# The lengths for DNA were chosen on training files. Those for proteins were never tuned.
SEQUENCE_OPTIONS = {"dna-tfbs": "--unit dna-canonical", "scop": "-n 3-6 --alpha 1"}

Table = Iterator[Sequence[object]]


def gramian(*arguments: object) -> str:
    """Run the command in this process, and return its standard output."""
    out, errors = io.StringIO(), io.StringIO()
    try:
        with redirect_stdout(out), redirect_stderr(errors):
            gramian_main([str(argument) for argument in arguments])
    except SystemExit as done:
        if done.code:
            raise RuntimeError(errors.getvalue()) from None
    return out.getvalue()


def evaluate(*arguments: object) -> Any:
    return json.loads(gramian("evaluate", *arguments, "--json"))


def held_out_accuracy(data: Path, name: str, options: str) -> float:
    """Learn from one part of the training file and score another. The test file is not opened."""
    rows = list(zip(*corpora.rows(data, name, "train"), strict=True))
    if name == "udhr":
        # The first 170 translations, split by article as the real test set is.
        parts = [[r for i, r in enumerate(rows[: 170 * 21]) if (i % 21 < 14) == s] for s in (1, 0)]
    else:
        sample = random.Random(0).sample(rows, 5000)
        parts = [sample[:2500], sample[2500:]]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{part}.tsv") for part in ("learn", "score")]
        for path, part in zip(paths, parts, strict=True):
            path.write_text("".join(f"{label}\t{text}\n" for text, label in part), "utf-8")
        return float(evaluate(*paths, *options.split())["accuracy"])


def choice(data: Path) -> Table:
    yield "options", *SETS, "federalist", "mean"
    for options in CANDIDATES:
        scores = [held_out_accuracy(data, name, options) for name in SETS]
        scores.append(evaluate(data / "federalist", *KNOWN_AUTHORS, *options.split())["accuracy"])
        yield f"`{options}`" if options else "the defaults", *scores, float(np.mean(scores))


@lru_cache(1)
def tfidf(data: Path, name: str, sublinear: bool) -> tuple[Any, Any]:
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(3, 5), sublinear_tf=sublinear)
    train = vectorizer.fit_transform(corpora.rows(data, name, "train")[0])
    return train, vectorizer.transform(corpora.rows(data, name, "test")[0])


def svm_scores(data: Path, name: str, sublinear: bool, labels: list[str]) -> list[Any]:
    """LinearSVC's one-against-the-rest, a label at a time: all of udhr's at once take 5 GB."""
    train, test = tfidf(data, name, sublinear)
    truth = np.array(corpora.rows(data, name, "train")[1])
    svm = LinearSVC(random_state=0)
    return [svm.fit(train, truth == label).decision_function(test) for label in labels]


def baseline_accuracy(data: Path, name: str, sublinear: bool) -> float:
    labels = sorted(set(corpora.rows(data, name, "train")[1]))
    batches = (labels[start : start + 15] for start in range(0, len(labels), 15))
    scores = [row for batch in batches for row in svm_scores(data, name, sublinear, batch)]
    predicted = np.array(labels)[np.argmax(scores, axis=0)]
    return float(np.mean(predicted == corpora.rows(data, name, "test")[1]))


def baseline(data: Path) -> Table:
    yield "set", "test texts", "`gramian evaluate`", "tf-idf and SVM", "the same, `sublinear_tf`"
    for name in SETS:
        ours = evaluate(data / name / "train.tsv.xz", data / name / "test.tsv.xz")
        theirs = [baseline_accuracy(data, name, sublinear) for sublinear in (False, True)]
        yield f"`{name}`", f"{ours['total']:,}", ours["accuracy"], *theirs


def federalist(data: Path) -> Table:
    papers = data / "federalist" / "texts.tar.xz"
    output = gramian("classify", papers, papers / "disputed", "--exclude", "joint")
    yield "paper", "verdict", "margin", "runner-up"
    for row in csv.DictReader(io.StringIO(output)):
        yield Path(row["name"]).stem, row["label"], f"{float(row['margin']):.2f}", row["runner_up"]


def books(data: Path) -> Table:
    yield "set", "authors", "works", "right, leaving one out"
    for name, options in (
        ("federalist", KNOWN_AUTHORS),
        ("italian-authors", ()),
        ("english-novels", ()),
    ):
        report = evaluate(data / name / "texts.tar.xz", *options)
        yield f"`{name}`", len(report["labels"]), report["total"], report["correct"]


def biology(data: Path) -> Table:
    peers = {
        "fastsk_exact": "FastSK",
        "gkmsvm": "gkm-SVM",
        "gakco": "GaKCo",
        "lstm": "LSTM",
        "charcnn": "CNN",
    }
    yield "task", "defaults", "with the options", *peers.values()
    for name, options in SEQUENCE_OPTIONS.items():
        lines = (data / name / "published.tsv").read_text("utf-8").splitlines()
        rows = []
        for task in csv.DictReader(lines, delimiter="\t"):
            files = [data / name / f"{task['task']}.{part}.fasta.xz" for part in ("train", "test")]
            ours = [evaluate(*files, *chosen)["auc"] for chosen in ((), options.split())]
            rows.append([*ours, *(float(task[f"{peer}_auc"]) for peer in peers)])
            yield f"`{name}` {task['task']}", *rows[-1]
        yield f"**`{name}`, mean**", *np.mean(rows, axis=0).tolist()


def show(table: Iterable[Sequence[object]]) -> None:
    for number, row in enumerate(table):
        cells = (f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print()


TABLES: dict[str, Callable[[Path], Table]] = {
    table.__name__: table for table in (choice, baseline, federalist, books, biology)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("tables", nargs="*", help=", ".join(TABLES))
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    remember = joblib.Memory(arguments.cache, verbose=0).cache
    evaluate, svm_scores, held_out_accuracy = map(
        remember, (evaluate, svm_scores, held_out_accuracy)
    )
    for name in arguments.tables or TABLES:
        show(TABLES[name](arguments.data))
