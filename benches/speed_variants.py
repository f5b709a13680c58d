"""gramian beside itself: threads, float64, normalising, narrower SIMD, and ten times the size."""

import os
from collections.abc import Iterator
from pathlib import Path

import corpora
import numpy as np
from harness import Row, Run, measure
from workloads import WORKLOADS

import gramian as gr


def timed(kernel: gr.Measure, strings: list[str], simd: str = "") -> Run:
    def call() -> np.ndarray:
        # Read once, at the first kernel of the process, and each run has a process of its own.
        os.environ["GRAMIAN_SIMD"] = simd
        matrix = kernel(strings)
        assert not simd or gr._core.simd_path() == simd, f"{simd} is not the path in use"
        return matrix

    return measure(call, lambda matrix: matrix[::97].copy())


def threads(data: Path) -> Iterator[Row]:
    for name, target in [
        ("reuters", 1.7),
        ("passages", 1.8),
        ("passages_range", 1.8),
        ("dsl", 1.8),
    ]:
        workload = WORKLOADS[name]
        strings = workload.load(data)
        one, two = (timed(workload.kernel(n_jobs=count), strings) for count in (1, 2))
        assert np.array_equal(one.answer, two.answer)
        yield Row(f"{workload}, two threads", two, "one", one, one.seconds / two.seconds, target)


def options(data: Path) -> Iterator[Row]:
    for workload in WORKLOADS["reuters"], WORKLOADS["passages"]:
        strings = workload.load(data)
        plain = timed(workload.kernel(), strings)
        variants = {
            "float64": timed(workload.kernel(dtype=np.float64), strings),
            "normalised": timed(workload.kernel(normalize=True), strings),
            "AVX2": timed(workload.kernel(), strings, "avx2"),
            "portable": timed(workload.kernel(), strings, "portable"),
        }
        for name, run in variants.items():
            assert name == "normalised" or np.array_equal(run.answer, plain.answer)
            ratio = run.seconds / plain.seconds
            yield Row(f"{workload}, {name}", run, "as it is", plain, ratio, None)


def growth(data: Path) -> Iterator[Row]:
    kernel = gr.Intersection(n=5, dtype=np.float32)
    small = timed(kernel, corpora.passages(data, 2_000, 1_000))
    for count, length in (20_000, 1_000), (2_000, 10_000):
        large = timed(kernel, corpora.passages(data, count, length))
        name = f"{count:,} passages of {length:,}, `Intersection(n=5)`"
        yield Row(name, large, "2,000 of 1,000", small, large.seconds / small.seconds, None)


BENCHMARKS = [threads, options, growth]
