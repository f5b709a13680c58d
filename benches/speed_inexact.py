"""The inexact kernels against gkmsvm-lite, strkernels and parasail."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import corpora
import numpy as np
from harness import Row, Run, measure

import gramian as gr
from gramian import _core

CORES = len(os.sched_getaffinity(0))


def sites(data: Path, count: int) -> list[str]:
    return [site.upper() for site in corpora.dna(data, "CTCF")[:count]]


def times(run: Run, factor: float) -> Run:
    return replace(run, seconds=run.seconds * factor)


def gapped_kmer(data: Path) -> Iterator[Row]:
    from gkmsvm.codec import encode_batch
    from gkmsvm.gram import compute_gram
    from gkmsvm.kernels.direct import DirectGkmKernel

    strings = sites(data, 2000)
    kernel = gr.GappedKmer(n=10, gaps=4, unit="dna-canonical", normalize=True)
    ours = measure(lambda: kernel(strings))
    # Small tiles let it use the symmetry. Its first call compiles, and is not timed.
    theirs, encoded = DirectGkmKernel(10, 6), encode_batch(strings)[0]
    peer = measure(lambda: compute_gram(theirs, encoded[:1000], chunk_size=100), repeats=2)
    np.testing.assert_allclose(ours.answer[:1000, :1000], peer.answer, rtol=1e-6)
    peer = times(peer, (20 * 21) / (10 * 11))
    lanes = 64 if _core.simd_path() == "avx512" else 32
    steps = 2000 * 2001 / 2 * 2 * 91**2 / lanes
    note = f"peer on 1,000, scaled; {ours.seconds * CORES / steps * 1e9:.2f} ns a vector step"
    name = "2,000 sites of CTCF, `GappedKmer(n=10, gaps=4)`, both strands"
    yield Row(name, ours, "gkmsvm-lite", peer, peer.seconds / ours.seconds, 10, note=note)


def subsequence(data: Path) -> Iterator[Row]:
    from strkernels import SubsequenceStringKernel

    strings = sites(data, 1000)
    ours = measure(lambda: gr.Subsequence(n=(1, 3), gap_decay=0.5)(strings), repeats=3)
    theirs = SubsequenceStringKernel(normalizer=None, maxlen=3, ssk_lambda=0.5)
    some = np.array(strings[:256])
    peer = measure(lambda: theirs(some, some), repeats=1)
    np.testing.assert_allclose(ours.answer[:256, :256], peer.answer, rtol=1e-12)
    peer = times(peer, (1000 * 1001) / (256 * 257))
    name, note = "1,000 sites of CTCF, `Subsequence(n=(1, 3))`", "peer on 256, scaled"
    yield Row(name, ours, "strkernels", peer, peer.seconds / ours.seconds, 15, note=note)


def weighted_degree(data: Path) -> Iterator[Row]:
    from strkernels import WeightedDegreeStringKernel

    strings = sites(data, 2000)
    ours = measure(lambda: gr.WeightedDegree(n=8)(strings))
    theirs, array = WeightedDegreeStringKernel(normalizer=None, degree=8), np.array(strings)
    peer = measure(lambda: theirs(array, array), repeats=2)
    # Its weights are ours before the division by their sum.
    np.testing.assert_allclose(36 * ours.answer, peer.answer, rtol=1e-12)
    name = "2,000 sites of CTCF, `WeightedDegree(n=8)`"
    yield Row(name, ours, "strkernels", peer, peer.seconds / ours.seconds, 15)


def local_alignment(data: Path) -> Iterator[Row]:
    import parasail

    tasks = [path.name.removesuffix(".train.fasta.xz") for path in data.glob("scop/*.train.*")]
    parts = {
        (task, part): list(gr.read(data / "scop" / f"{task}.{part}.fasta.xz").texts)
        for task, part in product(tasks, ("train", "test"))
    }
    task = max(sorted(tasks), key=lambda task: sum(map(len, parts[task, "train"])))
    train, test = parts[task, "train"], parts[task, "test"]
    standard = [s.upper() for s in train if set(s.upper()) <= set("ACDEFGHIKLMNPQRSTVWY")]
    rows, columns = standard[::20], standard[1::4]

    def smith_waterman() -> np.ndarray:
        profiles = (parasail.profile_create_16(row, parasail.blosum62) for row in rows)
        align = parasail.sw_striped_profile_16
        return np.array([[align(p, column, 11, 1).score for column in columns] for p in profiles])

    peer = measure(smith_waterman, repeats=3)
    limit = gr.LocalAlignment(beta=1e5)(rows[:10], columns)
    np.testing.assert_allclose(limit, peer.answer[:10], atol=1e-3)
    ours = measure(lambda: gr.LocalAlignment(n_jobs=1)(rows, columns), repeats=3)
    cells = sum(map(len, rows)) * sum(map(len, columns)) / 1e9
    note = f"{cells / ours.seconds:.2f} and {cells / peer.seconds:.2f} billion cells a second"
    name = f"{len(rows)} by {len(columns)} proteins, `LocalAlignment()`, one thread"
    peer_name = "parasail: the best score alone, in 16 bits"
    yield Row(name, ours, peer_name, peer, peer.seconds / ours.seconds, None, note=note)

    def both_matrices() -> np.ndarray:
        kernel = gr.LocalAlignment(normalize=True)
        return np.vstack([kernel.fit_transform(train), kernel.transform(test)])

    whole = measure(both_matrices, len, repeats=1)
    name = f"scop {task}, the largest: {len(train):,} training and {len(test):,} test proteins"
    yield Row(name, whole, "seconds", None, whole.seconds, 120, True)


BENCHMARKS = [gapped_kmer, subsequence, weighted_degree, local_alignment]
