"""`link` and `dedupe` with the search, their one quadratic step, spread over Dask's workers."""

import sys
from typing import Any

import numpy as np
from dask.base import compute
from dask.delayed import delayed

from gramian import _core
from gramian._base.arithmetic import spans
from gramian._base.wrapper import checked_copy
from gramian._records.api import Links, Options, Threshold
from gramian._records.comparison import Numbers, Pairs, Positions, Search, Sets, ranks
from gramian._records.result import Linkage
from gramian._records.tables import On
from gramian._runtime import checks
from gramian._runtime.job import Running
from gramian._runtime.types import ProgressOption

# A long block of right rows raises the bound by which the search skips most of them.
_CHUNKS = (50_000, 1_000_000)


def link(
    left: Any,
    right: Any,
    *,
    on: On = None,
    right_on: On = None,
    measure: Any = None,
    threshold: Threshold = "auto",
    one_to_one: bool = False,
    fold: bool = True,
    candidates: int = 5,
    details: bool = False,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
    chunks: int | tuple[int, int] = _CHUNKS,
) -> Links | Linkage:
    """Return what `gramian.link` does, searching on Dask's current scheduler.

    The call computes at once, since the threshold depends on all the scores. The tables and the
    steps that take linear time stay in this process.

    Parameters
    ----------
    chunks : int or (int, int), default=(50_000, 1_000_000)
        How many different rows of `left` and of `right` a task gets, or -1 for all. With a
        `measure`, it gets all of `right`.

    Examples
    --------
    >>> link(["Jon Smith", "Ann Lee"], ["Bo Li", "John Smith"], threshold=0.6, chunks=1)[:2]
    (array([0]), array([1]))
    """
    options = Options(measure, threshold, fold, candidates, details, n_jobs, progress)
    return options.link(left, right, on, right_on, one_to_one, _Spread(chunks, n_jobs))


def dedupe(
    records: Any,
    *,
    on: On = None,
    measure: Any = None,
    threshold: Threshold = "auto",
    fold: bool = True,
    candidates: int = 5,
    details: bool = False,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
    chunks: int | tuple[int, int] = _CHUNKS,
) -> Positions | Linkage:
    """Return what `gramian.dedupe` does, searching as `link` does here.

    Examples
    --------
    >>> dedupe(["Jon Smith", "Ann Lee", "John Smith"], threshold=0.6, chunks=2)
    array([0, 1, 0])
    """
    options = Options(measure, threshold, fold, candidates, details, n_jobs, progress)
    return options.dedupe(records, on, _Spread(chunks, n_jobs))


class _Spread(Search):
    def __init__(self, chunks: Any, n_jobs: int | None) -> None:
        both = chunks if isinstance(chunks, tuple | list) and len(chunks) == 2 else (chunks, chunks)
        self._chunks = [sys.maxsize if n == -1 else checks.integer("chunks", n, 1) for n in both]
        self._n_jobs = n_jobs

    def by_terms(
        self, queries: Sets, targets: Sets, masses: Numbers, k: int, job: _core.Job
    ) -> Pairs:
        down, across = _blocks(queries, self._chunks[0]), _blocks(targets, self._chunks[1])
        shared = delayed(masses, traverse=False)
        best = [
            delayed(_merged)(k, *(delayed(_best)(q, t, shared, k, self._n_jobs) for t in across))
            for q in down
        ]
        return Pairs.joined(_computed(best))

    def by_measure(self, measure: Any, queries: list[str], targets: list[str], k: int) -> Positions:
        # A measure may learn from all the targets, so each task gets them all.
        shared = delayed(targets, traverse=False)
        blocks = (delayed(queries[s], traverse=False) for s in spans(len(queries), self._chunks[0]))
        return np.concatenate(_computed([delayed(_nearest)(measure, b, shared, k) for b in blocks]))


class _Block:
    """Some consecutive sets. As a plain class, it is not searched by Dask for keys."""

    def __init__(self, sets: Sets, span: slice) -> None:
        starts = sets[0][span.start : span.stop + 1]
        self.sets = starts - starts[0], sets[1][starts[0] : starts[-1]]
        self.first = np.uint32(span.start)

    def __sizeof__(self) -> int:
        return int(self.sets[0].nbytes + self.sets[1].nbytes)


def _computed(tasks: list[Any]) -> list[Any]:
    return list(compute(*tasks))  # type: ignore[no-untyped-call]


def _blocks(sets: Sets, size: int) -> list[Any]:
    return [delayed(_Block(sets, span)) for span in spans(len(sets[0]) - 1, size)]


def _best(queries: _Block, targets: _Block, masses: Numbers, k: int, n_jobs: int | None) -> Pairs:
    with Running(n_jobs, False) as job:
        down, across = ((_aligned(b.sets[0]), _aligned(b.sets[1])) for b in (queries, targets))
        a, b, cosines = Search().by_terms(down, across, _aligned(masses), k, job)
    return Pairs(a + queries.first, b + targets.first, cosines)


def _aligned(array: Any) -> Any:
    """An array that came over the network is a view at any offset into a message."""
    return np.require(array, requirements=["CONTIGUOUS", "ALIGNED"])


def _nearest(measure: Any, queries: list[str], targets: list[str], k: int) -> Positions:
    return Search().by_measure(checked_copy(measure), queries, targets, k)


def _merged(k: int, *parts: Pairs) -> Pairs:
    pairs = Pairs.joined(list(parts)).best_first()
    return pairs.at(ranks(pairs.a) < k)
