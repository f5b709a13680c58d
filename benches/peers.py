"""The best routes to the same matrices without gramian: CountVectorizer, then a product."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sparse_dot_topn import sp_matmul

import gramian as gr

CORES = len(os.sched_getaffinity(0))
Product: TypeAlias = Callable[[csr_matrix, csr_matrix], NDArray[Any]]

SPARSE_PRODUCTS: dict[str, Product] = {
    "SciPy": lambda a, b: (a @ b.T).toarray(),
    "sparse_dot_topn": lambda a, b: sp_matmul(a, b.T.tocsr(), n_threads=CORES).toarray(),
}


def blas(a: csr_matrix, _: csr_matrix) -> NDArray[Any]:
    dense = a.toarray()
    return dense @ dense.T


def vectorizer(kernel: gr.Measure) -> CountVectorizer:
    n = kernel.n if isinstance(kernel.n, tuple) else (kernel.n, kernel.n)
    return CountVectorizer(
        analyzer="char",
        ngram_range=n,
        lowercase=kernel.unit == "dna",
        binary=isinstance(kernel, gr.Presence),
        dtype=np.float32,
    )


def features(kernel: gr.Measure, strings: list[str]) -> csr_matrix:
    """The feature map whose dot products are a count kernel."""
    counter = vectorizer(kernel)
    counts = counter.fit_transform(strings)
    if kernel.unit == "dna":
        counts = counts[:, ["n" not in gram for gram in counter.get_feature_names_out()]]
    return unary(counts, most_of(counts)) if isinstance(kernel, gr.Intersection) else counts


def most_of(counts: csr_matrix) -> NDArray[np.int32]:
    most = np.zeros(counts.shape[1], np.float32)
    np.maximum.at(most, counts.indices, counts.data)
    return most.astype(np.int32)


def unary(counts: csr_matrix, most: NDArray[np.int32], starts: Any = None) -> csr_matrix:
    """A count of c as c ones, in the `most[j]` columns that n-gram j has from `starts[j]` on."""
    starts = np.cumsum(most, dtype=np.int32) - most if starts is None else starts
    levels = np.minimum(counts.data.astype(np.int32), most[counts.indices])
    ends = np.concatenate([[0], np.cumsum(levels)]).astype(np.int32)
    columns = np.repeat(starts[counts.indices] - ends[:-1], levels) + np.arange(
        ends[-1], dtype=np.int32
    )
    arrays = (np.ones(len(columns), np.float32), columns, ends[counts.indptr])
    return csr_matrix(arrays, shape=(counts.shape[0], starts[-1] + most[-1]))


def faster_product(kernel: gr.Measure, strings: list[str]) -> str:
    """Which sparse product is faster on a part of the strings. Both in full would take minutes."""
    part = features(kernel, strings[:: max(1, len(strings) // 2000)])

    def seconds(name: str) -> float:
        start = time.perf_counter()
        SPARSE_PRODUCTS[name](part, part)
        return time.perf_counter() - start

    return min(SPARSE_PRODUCTS, key=seconds)


def gram(kernel: gr.Measure, strings: list[str], product: Product) -> NDArray[Any]:
    mapped = features(kernel, strings)
    return product(mapped, mapped)
