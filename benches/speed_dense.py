"""Whole Gram matrices of the count kernels, from a list of `str` to a dense float32 array."""

import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import peers
from harness import Benchmark, Row, measure
from numpy.typing import NDArray
from workloads import WORKLOADS


def digest(matrix: NDArray[Any]) -> str:
    """Both sides hold integers that float32 represents exactly, so their bytes must agree."""
    assert matrix.dtype == np.float32
    return hashlib.sha1(np.ascontiguousarray(matrix).data).hexdigest()


def against_the_peer(name: str, data: Path) -> Iterator[Row]:
    workload = WORKLOADS[name]
    strings, kernel = workload.load(data), workload.kernel()
    # In a child, because OpenMP hangs in every process that is forked after its first use.
    faster = measure(lambda: peers.faster_product(kernel, strings), repeats=1).answer
    product = "dense BLAS" if name == "dna_4" else faster
    multiply = peers.SPARSE_PRODUCTS.get(product, peers.blas)
    peer = measure(lambda: peers.gram(kernel, strings, multiply), digest)
    ours = measure(lambda: kernel(strings), digest)
    assert ours.answer == peer.answer, f"{workload} differs from the peer"
    yield Row(str(workload), ours, product, peer, peer.seconds / ours.seconds, workload.target)
    if name == "words":
        fill = measure(lambda: np.ones((len(strings),) * 2, np.float32), len)
        ratio = ours.seconds / fill.seconds
        yield Row(str(workload), ours, "NumPy fills the result", fill, ratio, 1.3, at_most=True)


def _benchmark(name: str) -> Benchmark:
    benchmark = partial(against_the_peer, name)
    benchmark.__name__ = name
    return benchmark


BENCHMARKS = [_benchmark(name) for name in WORKLOADS]
