"""Nearest neighbours among strings with many copies, without comparing every two of them.

Ties go to the lower index, so only the first k + 1 copies of a string can be anyone's neighbours.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._runtime.outputs import Query, Selected
from gramian._runtime.selection import best_k

# With fewer rows or columns, indexing some columns again would cost more than it saves.
WORTH_LOOKING = 1000


class Copies:
    def __init__(self, strings: tuple[Any, ...], k: int) -> None:
        numbers: dict[Any, int] = {}
        self._strings = strings
        self._groups = np.array([numbers.setdefault(s, len(numbers)) for s in strings])
        self._distinct = tuple(numbers)
        self._eligible = np.flatnonzero(_earlier_copies(self._groups) <= k)

    @property
    def are_many(self) -> bool:
        return 3 * len(self._eligible) < 2 * len(self._strings)

    def nearest(
        self,
        measure: _core.Measure,
        rows: _core.Strings | None,
        query: Query,
        largest: bool,
        job: _core.Job,
    ) -> Selected:
        assert query.k is not None
        k = query.k + (rows is None)
        asked = _core.Strings(self._distinct, "X") if rows is None else rows
        columns = _core.Strings(tuple(self._strings[i] for i in self._eligible), "Y")
        sink = replace(query, k=k, skip_diagonal=False).sink((len(asked), len(columns)), largest)
        measure.index(columns, job).fill(asked, sink, job)
        values, indices, offsets = sink.take(job)
        indices = self._eligible[indices]
        if rows is not None:
            return values, indices, offsets

        values, indices = values.reshape(-1, k)[self._groups], indices.reshape(-1, k)[self._groups]
        own = indices == np.arange(len(indices))[:, None]
        best = best_k(values, indices, query.k, largest=largest, float32=query.float32, ignored=own)
        return best[0].ravel(), best[1].ravel(), np.arange(len(indices) + 1) * query.k


def _earlier_copies(groups: NDArray[np.int64]) -> NDArray[np.int64]:
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    earlier = np.empty_like(groups)
    earlier[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return earlier
