"""Whole Gram matrices of the count kernels, from a list of `str` to a dense float32 array."""

import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import peers
from harness import Benchmark, Row, Run, cost, measure, timed
from numpy.typing import NDArray
from workloads import WORKLOADS, Workload


def digest(matrix: NDArray[Any]) -> str:
    """Both sides hold integers that float32 represents exactly, so their bytes must agree."""
    assert matrix.dtype == np.float32
    return hashlib.sha1(np.ascontiguousarray(matrix).data).hexdigest()


def scaled_up(workload: Workload, strings: list[str]) -> tuple[str, Run]:
    """The peer counts all strings and multiplies some rows, whose time is scaled to all."""

    def run() -> tuple[float, str, str]:
        counting, mapped = timed(lambda: peers.features(workload.kernel(), strings))
        # This is the same for any number of rows, so it must not be scaled.
        turning, columns = timed(lambda: mapped.T.tocsr().T)
        rows = mapped[:: workload.stride]
        tried = {n: timed(partial(p, rows, columns)) for n, p in peers.SPARSE_PRODUCTS.items()}
        name = min(tried, key=lambda name: tried[name][0])
        return counting + turning + workload.stride * tried[name][0], name, digest(tried[name][1])

    seconds, name, answer = measure(run, repeats=1).answer
    return name, Run(seconds, 0, answer)


def in_full(workload: Workload, strings: list[str], dense: bool) -> tuple[str, Run]:
    kernel, name = workload.kernel(), "dense BLAS"
    if not dense:
        # In a child, because OpenMP hangs in every process that is forked after its first use.
        name = measure(lambda: peers.faster_product(kernel, strings), repeats=1).answer
    multiply = peers.SPARSE_PRODUCTS.get(name, peers.blas)
    return name, measure(lambda: peers.gram(kernel, strings, multiply), digest)


def against_the_peer(name: str, data: Path) -> Iterator[Row]:
    workload = WORKLOADS[name]
    strings, stride = workload.load(data), workload.stride
    single, double = workload.kernel(), workload.kernel(dtype=np.float64)
    ours = measure(lambda: single(strings), lambda matrix: digest(matrix[::stride]))
    note = f"float64: {cost(measure(lambda: double(strings), len))}"
    if stride > 1:
        product, peer = scaled_up(workload, strings)
        note += f"; the peer's product is scaled up from one row in {stride}"
    else:
        product, peer = in_full(workload, strings, dense=name == "dna_4")
    assert ours.answer == peer.answer, f"{workload} differs from the peer"
    ratio = peer.seconds / ours.seconds
    usual = f"CountVectorizer and {product}"
    yield Row(str(workload), ours, usual, peer, ratio, workload.target, note=note)
    multiply = peers.SPARSE_PRODUCTS["sparse_dot_topn"]
    peer = measure(
        lambda: peers.numpy_gram(single, strings, multiply), lambda m: digest(m[::stride])
    )
    assert ours.answer == peer.answer, f"{workload} differs from NumPy"
    yield Row(
        str(workload),
        ours,
        "NumPy and BLAS",
        peer,
        peer.seconds / ours.seconds,
        workload.blas_target,
    )
    if name in ("words", "dna_8"):
        fill = measure(lambda: np.ones((len(strings),) * 2, np.float32), len)
        ratio = ours.seconds / fill.seconds
        yield Row(str(workload), ours, "NumPy fills the result", fill, ratio, 1.3, at_most=True)


def _benchmark(name: str) -> Benchmark:
    benchmark = partial(against_the_peer, name)
    benchmark.__name__ = name
    return benchmark


BENCHMARKS = [_benchmark(name) for name in WORKLOADS]
