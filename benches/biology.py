"""How well `Classifier()` does on DNA and proteins, as tables for its guide and docs/methods.md.

python benches/biology.py DATA [auc] [dna] [proteins] [--tasks NAME ...] [--cache FOLDER]

`auc` scores the test files, in about 17 minutes of one core. `dna` and `proteins` compare kernels
on the training files alone, in five minutes. With --cache, a run that is stopped goes on where it
was; empty the folder after changing the code.
"""

import argparse
import csv
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import roc_auc_score

import gramian as gr

Table = Iterator[Sequence[object]]
Values = NDArray[Any]

PEERS = {"fastsk_exact": "FastSK", "gkmsvm": "gkm-SVM", "gakco": "GaKCo", "charcnn": "CNN"}
RESAMPLES = 2000
DNA_KERNELS = {
    "`Spectrum(n=6)`": [gr.Spectrum(n=6)],
    "`GappyPair(3, 6) + Bhattacharyya(n=(1, 8))`": [gr.GappyPair(3, 6), gr.Bhattacharyya(n=(1, 8))],
    "the same + `GappyPair(4, 4)`": [
        gr.GappyPair(3, 6),
        gr.GappyPair(4, 4),
        gr.Bhattacharyya(n=(1, 8)),
    ],
    "`GappedKmer(8, 2)`": [gr.GappedKmer(8, 2)],
    "`GappedKmer(10, 4)`": [gr.GappedKmer(10, 4)],
    "`GappedKmer(11, 5)`": [gr.GappedKmer(11, 5)],
    "`GappedKmer(12, 6)`": [gr.GappedKmer(12, 6)],
}
PROTEIN_KERNELS = {
    "`Mismatch(5, 1)`": [gr.Mismatch(5, 1)],
    "`GappyPair(1, 10) + Bhattacharyya(n=(1, 4))`": [
        gr.GappyPair(1, 10),
        gr.Bhattacharyya(n=(1, 4)),
    ],
    "`GappedKmer(8, 4)`": [gr.GappedKmer(8, 4)],
    "`LocalAlignment()`": [gr.LocalAlignment()],
    "`LocalAlignment() + GappedKmer(8, 4)`": [gr.LocalAlignment(), gr.GappedKmer(8, 4)],
}
# Relative to the mean eigenvalue. `Classifier` starts at 0.5, and at 2 for proteins.
PENALTIES = np.array([0.125, 0.5, 2.0])
# Unrelated proteins have a `LocalAlignment` of about 35.
FAMILY = 60


def published(folder: Path, tasks: list[str]) -> list[dict[str, str]]:
    lines = (folder / "published.tsv").read_text("utf-8").splitlines()
    return [
        row for row in csv.DictReader(lines, delimiter="\t") if row["task"] in tasks or not tasks
    ]


def part(folder: Path, task: str, name: str) -> tuple[list[str], Values]:
    corpus = gr.read(folder / f"{task}.{name}.fasta.xz")
    return corpus.texts, np.array(corpus.labels) == "1"


def decisions(folder: Path, task: str) -> Values:
    model = gr.Classifier().fit(*part(folder, task, "train"))
    print(task, model.description_, file=sys.stderr)
    return model.decision_function(part(folder, task, "test")[0])


def resampled_aucs(scores: Values, y: Values, random: np.random.Generator) -> Values:
    """Positives and negatives are each drawn with replacement."""
    wins = (np.sign(scores[y, None] - scores[~y]) + 1) / 2
    down, across = (random.multinomial(n, np.ones(n) / n, RESAMPLES) / n for n in wins.shape)
    return np.asarray((down @ wins * across).sum(axis=1))


def auc(data: Path, tasks: list[str]) -> Table:
    def row(name: str, values: Values, resampled: Values) -> Sequence[object]:
        low, high = np.quantile(resampled, [0.025, 0.975])
        return name, values[0], f"{low:.3f} to {high:.3f}", *values[1:]

    yield "task", "`Classifier()`", "95% interval", *PEERS.values()
    for folder in data / "dna-tfbs", data / "scop":
        random, values, resampled = np.random.default_rng(0), [], []
        for task in published(folder, tasks):
            scores, y = decisions(folder, task["task"]), part(folder, task["task"], "test")[1]
            values.append([roc_auc_score(y, scores), *(float(task[f"{p}_auc"]) for p in PEERS)])
            resampled.append(resampled_aucs(scores, y, random))
            yield row(task["task"], np.array(values[-1]), resampled[-1])
        if values:
            yield row(f"**`{folder.name}`, mean**", np.mean(values, 0), np.mean(resampled, 0))


def matrix(measure: gr.Measure, strings: list[str]) -> Values:
    return np.asarray(measure(strings))


def summed(parts: list[Any], unit: str, strings: list[str]) -> Values:
    matrices = [matrix(part.set_params(unit=unit), strings) for part in parts]
    return np.sum([K / np.sqrt(np.outer(K.diagonal(), K.diagonal())) for K in matrices], axis=0)


def centred(rows: Values, training: Values) -> Values:
    rows = rows - training.mean(axis=0)
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))


def ridge_filters(values: Values) -> Iterator[tuple[Values, Values]]:
    """For each way and penalty: what the fit keeps of each eigenvector, and the dual's factor."""
    shifted = values - values.min(initial=0)
    for penalty in PENALTIES:
        yield (
            shifted / (shifted + penalty * shifted.mean()),
            1 / (shifted + penalty * shifted.mean()),
        )
    for penalty in PENALTIES:
        factor = values / (values**2 + penalty * np.mean(values**2))
        yield values * factor, factor


def left_out_aucs(K: Values, y: Values) -> list[float]:
    values, vectors = np.linalg.eigh(centred(K, K))
    targets, aucs = y - y.mean(), []
    for kept, _ in ridge_filters(values):
        residuals = targets - vectors @ (kept * (targets @ vectors))
        leverages = vectors**2 @ kept + 1 / len(y)
        aucs.append(roc_auc_score(y, targets - residuals / (1 - leverages)))
    return aucs


def held_out_aucs(K: Values, y: Values, held: Values) -> list[float]:
    training = K[np.ix_(~held, ~held)]
    values, vectors = np.linalg.eigh(centred(training, training))
    rows = centred(K[np.ix_(held, ~held)], training) @ vectors * (y[~held] @ vectors)
    return [roc_auc_score(y[held], rows @ factor) for _, factor in ridge_filters(values)]


def choice_table(aucs: dict[str, list[Any]]) -> Table:
    yield "kernel", *(f"{way} {penalty:g}" for way in ("ridge", "on rows") for penalty in PENALTIES)
    for name, of_tasks in aucs.items():
        yield name, *np.mean(of_tasks, axis=0)


def dna(data: Path, tasks: list[str]) -> Table:
    """Each of 1,200 training sequences is left out in turn."""
    aucs: dict[str, list[Any]] = {name: [] for name in DNA_KERNELS}
    for task in published(data / "dna-tfbs", tasks):
        X, y = part(data / "dna-tfbs", task["task"], "train")
        rows = np.random.default_rng(0).permutation(len(X))[:1200]
        for name, parts in DNA_KERNELS.items():
            K = summed(parts, "dna-canonical", [X[row] for row in rows])
            aucs[name].append(left_out_aucs(K, y[rows]))
    return choice_table(aucs)


def unseen_families(strings: list[str], y: Values) -> Iterator[Values]:
    """Each of the five largest clusters of positives, with a third of the negatives."""
    positives, negatives = np.flatnonzero(y), np.array_split(np.flatnonzero(~y), 3)
    values = matrix(gr.LocalAlignment(unit="protein"), strings)[np.ix_(y, y)]
    tree = linkage(squareform(1 / values, checks=False), "average")
    families = fcluster(tree, 1 / FAMILY, "distance")
    sizes = np.bincount(families)
    largest = [f for f in np.argsort(-sizes, kind="stable")[:5] if 0 < sizes[f] < y.sum() - 3]
    for turn, family in enumerate(largest):
        yield np.isin(np.arange(len(y)), np.r_[positives[families == family], negatives[turn % 3]])


def proteins(data: Path, tasks: list[str]) -> Table:
    """Whole families are held out from 200 training positives and a third of the negatives."""
    aucs: dict[str, list[Any]] = {name: [] for name in PROTEIN_KERNELS}
    for task in published(data / "scop", tasks):
        X, y = part(data / "scop", task["task"], "train")
        distinct = sorted({X[row] for row in np.flatnonzero(y)})
        positives = [distinct[i] for i in np.random.default_rng(0).permutation(len(distinct))[:200]]
        strings = positives + [X[row] for row in np.flatnonzero(~y)[::3]]
        y = np.arange(len(strings)) < len(positives)
        splits = list(unseen_families(strings, y))
        for name, parts in PROTEIN_KERNELS.items():
            K = summed(parts, "protein", strings)
            aucs[name].append(np.mean([held_out_aucs(K, y, held) for held in splits], axis=0))
    return choice_table(aucs)


def show(table: Table) -> None:
    for number, row in enumerate(table):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print()


TABLES = {table.__name__: table for table in (auc, dna, proteins)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("tables", nargs="*", help=", ".join(TABLES))
    parser.add_argument("--tasks", nargs="+", default=[], help="such as CTCF or 2.19")
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", gr.Notice)
    decisions, matrix = map(joblib.Memory(arguments.cache, verbose=0).cache, (decisions, matrix))
    for name in arguments.tables or TABLES:
        show(TABLES[name](arguments.data, arguments.tasks))
