"""The best routes to the same matrices without gramian: CountVectorizer and a product, which
most people use, and NumPy with BLAS, which an expert would write."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_matrix, csr_matrix, hstack
from sklearn.feature_extraction.text import CountVectorizer
from sparse_dot_topn import sp_matmul

import gramian as gr

CORES = len(os.sched_getaffinity(0))
Product: TypeAlias = Callable[[csr_matrix, csr_matrix], NDArray[Any]]

SPARSE_PRODUCTS: dict[str, Product] = {
    "SciPy": lambda a, b: (a @ b.T).toarray(),
    "sparse_dot_topn": lambda a, b: sp_matmul(a, b.T.tocsr(), n_threads=CORES).toarray(),
}
# Columns that more than this share of the strings have are quicker to multiply as dense ones.
DENSE_SHARE = 0.04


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


def sorted_features(kernel: gr.Measure, strings: list[str]) -> csc_matrix:
    """The same feature map, by sorting each n-gram packed with its row into 64 bits."""
    text = "\0".join(strings) + "\0"
    text = text.upper().replace("N", "\0") if kernel.unit == "dna" else text
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    ranks = np.cumsum(np.bincount(points) > 0, dtype=np.uint64) - np.uint64(1)
    codes, base, row_bits = ranks[points], int(ranks[-1]) + 1, len(strings).bit_length()
    rows = np.repeat(np.arange(len(strings), dtype=np.uint64), [len(s) + 1 for s in strings])
    low, high = kernel.n if isinstance(kernel.n, tuple) else (kernel.n, kernel.n)
    keys, is_whole, bound, parts = codes.copy(), points > 0, base, []
    for n in range(1, high + 1):
        if n > 1:
            if bound * base << row_bits > 1 << 64:
                distinct, numbers = np.unique(keys, return_inverse=True)
                keys, bound = numbers.view(np.uint64), len(distinct)
            keys, is_whole, bound = keys[:-1], is_whole[:-1] & (points[n - 1 :] > 0), bound * base
            keys *= np.uint64(base)
            keys += codes[n - 1 :]
        if n >= low:
            packed = (keys << np.uint64(row_bits) | rows[: len(keys)])[is_whole]
            parts += _columns(kernel, packed, row_bits, len(strings))
    return hstack(parts, "csc") if len(parts) > 1 else parts[0]


def _columns(
    kernel: gr.Measure, packed: NDArray[np.uint64], bits: int, height: int
) -> list[csc_matrix]:
    packed.sort()
    starts = np.flatnonzero(np.append(True, packed[1:] != packed[:-1]))
    counts, packed = np.diff(starts, append=len(packed)).astype(np.float32), packed[starts]
    ngrams, rows = packed >> np.uint64(bits), (packed & np.uint64(2**bits - 1)).astype(np.int32)
    ends = np.flatnonzero(np.concatenate([[True], ngrams[1:] != ngrams[:-1], [True]]))
    values = counts if isinstance(kernel, gr.Spectrum) else np.ones_like(counts)
    parts = [csc_matrix((values, rows, ends), shape=(height, len(ends) - 1))]
    if isinstance(kernel, gr.Intersection) and (again := np.flatnonzero(counts > 1)).size:
        columns = np.cumsum(np.append(False, np.diff(ngrams[again]) > 0))
        repeats = csr_matrix((counts[again] - 1, (rows[again], columns)))
        repeats.resize(height, repeats.shape[1])
        parts.append(unary(repeats, most_of(repeats)).tocsc())
    return parts


def numpy_gram(kernel: gr.Measure, strings: list[str], product: Product) -> NDArray[Any]:
    """Frequent columns go through BLAS, and those of one string only add to the diagonal."""
    mapped = sorted_features(kernel, strings)
    sizes = np.diff(mapped.indptr)
    is_dense = sizes > max(1, DENSE_SHARE * len(strings))
    rare = mapped[:, np.flatnonzero(~is_dense & (sizes > 1))].tocsr()
    matrix = product(rare, rare) if rare.nnz else 0
    if is_dense.any():
        matrix += blas(mapped[:, np.flatnonzero(is_dense)], rare)
    np.fill_diagonal(matrix, np.bincount(mapped.indices, mapped.data**2, len(strings)))
    return matrix
