"""Long n-grams: genomes against kmer-db and Mash, and near-duplicates against MinHash."""

import csv
import importlib.metadata
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import corpora
import minhash
import numpy as np
from harness import Row, Run, measure, timed
from numpy.typing import NDArray
from peers import CORES
from sklearn.base import clone

import gramian as gr

KMERS = gr.Presence(n=21, unit="dna-canonical")


def commands(folder: Path, *lines: str) -> Run:
    """The least time of two runs of some commands, their peak memory, and the last one's output."""

    def run() -> float:
        peak = 0
        for line in lines:
            with (folder / "output").open("wb") as output, open(os.devnull, "wb") as nowhere:
                process = subprocess.Popen(line.split(), cwd=folder, stdout=output, stderr=nowhere)
            while (ended := os.wait4(process.pid, os.WNOHANG))[0] == 0:
                peak = max(peak, _peak_bytes(process.pid))
                time.sleep(0.005)
            process.returncode = ended[1]
            assert process.returncode == 0, line
        return peak / 1e6

    return Run(*min(timed(run) for _ in range(2)), (folder / "output").read_text())


def _peak_bytes(process: int) -> int:
    """A child's `ru_maxrss` would count what this process held when it was forked."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next((int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM")), 0)


def kmer_db(folder: Path, count: int) -> Run:
    program = importlib.metadata.distribution("vclust").locate_file("bin/kmer-db")
    build = f"{program} build -k 21 -t {CORES} list db"
    run = commands(folder, build, f"{program} all2all -t {CORES} db shared.csv")
    run.answer = np.zeros((count, count))
    with (folder / "shared.csv").open() as lines:
        for row, (_, own, *shared) in enumerate(list(csv.reader(lines))[2:]):
            run.answer[row, : row + 1] = run.answer[: row + 1, row] = [*shared[:row], own]
    return run


def mash_distances(shared: NDArray[np.float64]) -> NDArray[np.float64]:
    own = shared.diagonal()
    return -np.log(np.maximum(2 * shared / (own[:, None] + own), 1e-30)) / 21


def genomes(_: Path) -> Iterator[Row]:
    strings = corpora.bacteria()
    ours = measure(lambda: KMERS(strings))
    with tempfile.TemporaryDirectory() as name:
        folder, files = Path(name), [f"{number}.fasta" for number in range(len(strings))]
        for file, genome in zip(files, strings, strict=True):
            (folder / file).write_text(f">{file}\n{genome}\n")
        (folder / "list").write_text("\n".join(files))
        exact = kmer_db(folder, len(strings))
        sketch = f"mash sketch -k 21 -p {CORES} -o all -l list"
        rough = commands(folder, sketch, "mash dist -t all.msh all.msh")
    np.testing.assert_array_equal(ours.answer, exact.answer)
    name = f"20 bacteria, 70 Mb, `{KMERS!r}`"
    yield Row(name, ours, "kmer-db", exact, exact.seconds / ours.seconds, 4, note="equal values")
    estimates = np.array([line.split()[1:] for line in rough.answer.splitlines()[1:]], float)
    distances = mash_distances(ours.answer)
    error = abs(estimates - distances)[distances < 0.1].max()
    assert error < 0.01
    note = f"estimates, with distances under 0.1 up to {error:.4f} off"
    yield Row(name, ours, "Mash", rough, ours.seconds / rough.seconds, 1.5, True, note)

    mutants = corpora.mutants(strings, 10)
    many = measure(lambda: KMERS(mutants), repeats=3)
    some = [0, 1, 20, 75, 199]
    few = measure(lambda: KMERS([mutants[at] for at in some]), repeats=1)
    np.testing.assert_array_equal(many.answer[np.ix_(some, some)], few.answer)
    name = "200 mutants of them, 700 Mb"
    yield Row(name, many, "gramian on the 20", ours, many.seconds / ours.seconds, 13, True)


def near_duplicates(data: Path) -> Iterator[Row]:
    texts = corpora.documents(data)
    for n, unit, threshold in [(5, "word", 0.8), (5, "word", 0.5), (13, "char", 0.8)]:
        kernel = gr.Presence(n=n, unit=unit, normalize="jaccard")
        ours = measure(partial(within, kernel, texts, threshold))
        found = ours.answer.tocoo()
        scores = dict(
            zip(
                zip(*(axis.tolist() for axis in found.coords), strict=True), found.data, strict=True
            )
        )
        pairs = {(row, column) for row, column in scores if column < row}
        jaccard = partial(by_sets, texts, n, unit)
        assert all(jaccard(pair) == scores[pair] for pair in sorted(pairs)[::10])
        name = f"100,000 documents, {unit} {n}-grams, Jaccard {threshold}"
        for library, search in minhash.LIBRARIES.items():
            peer = measure(partial(search, texts, n, unit, threshold), repeats=1)
            assert all(jaccard(pair) < threshold for pair in peer.answer - pairs), "a pair is lost"
            right = len(peer.answer & pairs)
            note = f"recall {right / len(pairs):.2f}, precision {right / len(peer.answer):.2f}"
            yield Row(name, ours, library, peer, peer.seconds / ours.seconds, 3, note=note)


def within(kernel: gr.Measure, texts: list[str], threshold: float) -> object:
    return clone(kernel).fit(texts).within(threshold=threshold)


def by_sets(texts: list[str], n: int, unit: str, pair: tuple[int, int]) -> float:
    a, b = (set(minhash.shingles(texts[at], n, unit)) for at in pair)
    return len(a & b) / len(a | b)


BENCHMARKS = [genomes, near_duplicates]
