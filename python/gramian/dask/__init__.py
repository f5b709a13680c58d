"""Matrices and neighbours as lazy Dask arrays, for any of Dask's schedulers.

A task gets one block of columns, a few blocks of rows, and what the measure has learned from all
the columns, so the result is the local one. This module needs the ``dask`` extra.
"""

from collections.abc import Callable
from functools import partial
from operator import getitem
from typing import Any

import numpy as np

from gramian._base.arithmetic import spans
from gramian._base.measure import Measure
from gramian._runtime import checks
from gramian._runtime.types import Strings
from gramian.dask import _tasks

try:
    from dask.array.core import Array
except ImportError as error:
    raise ImportError(
        'gramian.dask needs Dask. Install the extra: pip install ".[dask]" in gramian\'s folder.'
    ) from error

from gramian.dask._learning import fit, predict
from gramian.dask._overlap import near_duplicates, shared_passages
from gramian.dask._plan import Chunks, Plan
from gramian.dask._records import dedupe, link

__all__ = [
    "dedupe",
    "fit",
    "gram",
    "link",
    "near_duplicates",
    "nearest",
    "predict",
    "shared_passages",
]

_MERGED_AT_ONCE = 8


def gram(measure: Measure, X: Strings, Y: Strings | None = None, chunks: Chunks = 4096) -> Array:
    """Return ``measure(X, Y)`` as a lazy Dask array.

    A symmetric matrix computes each pair of blocks once. What takes linear time to learn, such as
    a vocabulary or the sample for a median, is learned in this call. The column means of
    `Centered` are part of the lazy graph.

    Parameters
    ----------
    measure : Measure
        Any measure without `Definite` in it. It is never fitted or changed.
    X, Y : iterables of strings
        The rows and the columns. `Y` defaults to `X`.
    chunks : int or (int, int), default=4096
        The strings in a block of rows and in a block of columns; -1 means all.

    Examples
    --------
    >>> from gramian import Spectrum
    >>> gram(Spectrum(n=2), ["abab", "bab"], chunks=1).compute()
    array([[5., 3.],
           [3., 2.]])
    """
    plan = Plan(measure, X, Y, chunks)
    block, name = plan.name("block"), plan.name("gram")
    for i, j in plan.compute(block, lambda i, j: _tasks.matrix):
        for row, down in plan.chunks_of(0, i):
            for column, across in plan.chunks_of(1, j):
                plan.graph[name, row, column] = (getitem, (block, i, j), (down, across))
                if plan.mirrors and i != j:
                    plan.graph[name, column, row] = (np.transpose, (name, row, column))
    matrix = plan.array(name, plan.chunk_sizes, plan.dtype)
    return matrix.rechunk(plan.asked_sizes)  # type: ignore[no-untyped-call,no-any-return]


def nearest(
    measure: Measure, X: Strings, Y: Strings | None = None, k: int = 10, chunks: Chunks = 4096
) -> tuple[Array, Array]:
    """Find the `k` best of `Y` for each of `X`, exactly, as two lazy Dask arrays.

    This is ``measure.fit(Y).nearest(X, k)`` or, without `Y`, ``measure.fit(X).nearest(k=k)``,
    which compares each string with the others. Only each block's best `k` leave its task.

    Parameters
    ----------
    measure, X, Y, chunks
        As in `gram`.
    k : int, default=10

    Returns
    -------
    values, indices : dask.array.Array of shape (len(X), k)
        Best first, ties by lower index. Pass both to one ``dask.compute``, or the work is done
        twice.

    Examples
    --------
    >>> import dask
    >>> from gramian import Spectrum
    >>> words = ["banana", "bandit", "ananas"]
    >>> values, indices = dask.compute(*nearest(Spectrum(n=2, normalize=True), words, k=1))
    >>> indices.ravel()
    array([2, 0, 0])
    """
    k = checks.integer("k", k, 1)
    plan = Plan(measure, X, Y, chunks, k)
    graph, found, half = plan.graph, plan.name("neighbours"), plan.name("half")
    candidates: list[list[Any]] = [[] for _ in plan.rows]

    def step(i: int, j: int) -> Callable[..., Any]:
        if plan.mirrors and i != j:
            return partial(_tasks.best_both_ways, k=k)
        return partial(_tasks.best, k=k, skip_diagonal=Y is None and i == j)

    for i, j in plan.compute(found, step):
        if plan.mirrors and i != j:
            for side, (row, column) in enumerate([(i, j), (j, i)]):
                graph[half, row, column] = (getitem, (found, i, j), side)
                candidates[row].append((half, row, column))
        else:
            candidates[i].append((found, i, j))
    merged, values, indices = plan.name("merged"), plan.name("values"), plan.name("indices")
    featureless = np.split(plan.featureless, np.cumsum(plan.row_sizes))
    for i, keys in enumerate(candidates):
        while len(keys) > 1:
            groups, keys = [keys[span] for span in spans(len(keys), _MERGED_AT_ONCE)], []
            for group in groups:
                keys.append((merged, i, len(graph)))
                graph[keys[-1]] = (_tasks.merged, group, k, measure.is_kernel)
        graph[merged, i] = (_tasks.matched, keys[0], featureless[i])
        graph[values, i, 0] = (getitem, (merged, i), 0)
        graph[indices, i, 0] = (getitem, (merged, i), 1)
    first, second = (
        plan.array(name, (plan.row_sizes, (k,)), dtype).rechunk({0: plan.chunk_sizes[0]})  # type: ignore[no-untyped-call]
        for name, dtype in ((values, plan.dtype), (indices, np.dtype(np.int64)))
    )
    return first, second
