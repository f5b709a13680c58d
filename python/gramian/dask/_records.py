"""`link` and `dedupe` with the search spread over Dask's workers."""

import sys
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from dask.base import compute
from dask.delayed import delayed

from gramian import _core
from gramian._base.arithmetic import spans
from gramian._base.wrapper import checked_copy
from gramian._records.encoding import Numbers, Positions, Scores, Side
from gramian._records.result import Linkage
from gramian._records.search import Block, Targets, nearest_by_measure, runs, shortlists
from gramian._records.steps import Links, Options, Search, Threshold
from gramian._records.tables import On
from gramian._runtime import checks
from gramian._runtime.job import Running
from gramian._runtime.selection import best_k
from gramian._runtime.types import ProgressOption

# Each task indexes its right rows, which many left rows should pay for.
_CHUNKS = (50_000, 1_000_000)


def link(
    left: Any,
    right: Any,
    *,
    on: On = None,
    right_on: On = None,
    types: Mapping[Any, str] | None = None,
    exact: On = None,
    labels: Any = None,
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

    The call computes at once, since the threshold depends on all the scores. The tables and all
    steps but the search stay in this process.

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
    options = Options(
        on, right_on, types, exact, labels, measure, threshold, one_to_one, fold, candidates,
        n_jobs, progress,
    )  # fmt: skip
    return options.link(left, right, details, _search(chunks, n_jobs))


def dedupe(
    records: Any,
    *,
    on: On = None,
    types: Mapping[Any, str] | None = None,
    exact: On = None,
    labels: Any = None,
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
    options = Options(
        on,
        None,
        types,
        exact,
        labels,
        measure,
        threshold,
        False,
        fold,
        candidates,
        n_jobs,
        progress,
    )
    return options.dedupe(records, details, _search(chunks, n_jobs))


def _search(chunks: Any, n_jobs: int | None) -> Search:
    both = chunks if isinstance(chunks, tuple | list) and len(chunks) == 2 else (chunks, chunks)
    sizes = [sys.maxsize if n == -1 else checks.integer("chunks", n, 1) for n in both]
    return partial(_Spread, sizes, n_jobs)


class _Spread(Targets):
    def __init__(
        self, chunks: list[int], n_jobs: int | None, side: Side, nodes: Numbers, job: _core.Job
    ) -> None:
        super().__init__(side, nodes, job)
        self._chunks, self._n_jobs = chunks, n_jobs

    def shortlists(
        self, side: Side, nodes: Numbers, k: int, job: _core.Job
    ) -> Iterable[tuple[Numbers, Positions]]:
        across = [
            (delayed(_Sent(self.block(self.nodes[span], job))), span.start)
            for span in spans(len(self.nodes), self._chunks[1])
        ]
        down, best = runs(nodes, self._chunks[0]), []
        for some in down:
            queries = delayed(_Sent(self.queries(side, some, job)))
            parts = (delayed(_best)(queries, *t, self.terms, k, self._n_jobs) for t in across)
            best.append(delayed(_merged)(k, *parts))
        return zip(down, _computed(best), strict=True)

    def by_measure(self, measure: Any, queries: list[str], targets: list[str], k: int) -> Positions:
        # A measure may learn from all the targets, so each task gets them all.
        shared = delayed(targets, traverse=False)
        blocks = (delayed(queries[s], traverse=False) for s in spans(len(queries), self._chunks[0]))
        return np.concatenate(_computed([delayed(_nearest)(measure, b, shared, k) for b in blocks]))


class _Sent:
    """A block on its way. As a plain class, it is not searched by Dask for keys."""

    def __init__(self, block: Block) -> None:
        self.arrays: list[Any] = [*block.vectors, block.keys]

    def __sizeof__(self) -> int:
        return sum(array.nbytes for array in self.arrays)

    def received(self) -> Block:
        # An array that came over the network is a view at any offset into a message.
        offsets, entries, keys = (np.require(array, None, ["C", "A"]) for array in self.arrays)
        return Block((offsets, entries), keys)


def _computed(tasks: list[Any]) -> list[Any]:
    return list(compute(*tasks))  # type: ignore[no-untyped-call]


def _best(
    queries: _Sent, targets: _Sent, first: int, terms: int, k: int, n_jobs: int | None
) -> tuple[Scores, Positions]:
    with Running(n_jobs, False) as job:
        values, found = shortlists(
            targets.received().indexed(terms, job), queries.received(), k, job
        )
    return values, np.where(found >= 0, found + first, -1)


def _nearest(measure: Any, queries: list[str], targets: list[str], k: int) -> Positions:
    return nearest_by_measure(checked_copy(measure), queries, targets, k)


def _merged(k: int, *parts: tuple[Scores, Positions]) -> Positions:
    values, found = map(np.hstack, zip(*parts, strict=True))
    return best_k(values, found, k, largest=True)[1]
