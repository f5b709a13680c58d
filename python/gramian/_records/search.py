"""The candidates of each row: those with the largest tf-idf cosine, in whatever columns."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._records.encoding import Numbers, Positions, Scores, Side
from gramian._runtime.selection import best_k

Vectors: TypeAlias = tuple[NDArray[np.uintp], Numbers]

# A query reads this many postings divided by the number of targets, and at least _MIN_POSTINGS.
_ALL_POSTINGS, _MIN_POSTINGS = 2**29, 9000
# So many rows for each candidate are ranked by the cosine of all their terms.
_SHORTLIST = 8
_SHORTLISTED_AT_ONCE = 1 << 21


class Block(NamedTuple):
    """Some rows as the search takes them."""

    vectors: Vectors
    keys: Numbers

    def indexed(self, terms: int, job: _core.Job) -> _core.RecordIndex:
        return _core.RecordIndex(self.vectors, terms, self.keys.ravel(), job)


class Targets:
    """The rows to search among, on this machine."""

    def __init__(self, side: Side, nodes: Numbers, job: _core.Job) -> None:
        self.side, self.nodes = side, nodes
        self._postings = side.table.postings(nodes, job)
        self.terms = len(self._postings)
        self._index: _core.RecordIndex | None = None

    def index(self, job: _core.Job) -> _core.RecordIndex:
        if self._index is None:
            self._index = self.block(self.nodes, job).indexed(self.terms, job)
        return self._index

    def block(self, nodes: Numbers, job: _core.Job) -> Block:
        return _block(self.side, nodes, self._postings, 2**63, job)

    def queries(self, side: Side, nodes: Numbers, job: _core.Job) -> Block:
        budget = max(_ALL_POSTINGS // len(self.nodes), _MIN_POSTINGS)
        return _block(side, nodes, self._postings, budget, job)

    def shortlists(
        self, side: Side, nodes: Numbers, k: int, job: _core.Job
    ) -> Iterable[tuple[Numbers, Positions]]:
        """Runs of `nodes`, each with `k` positions in the targets for each node, or -1."""
        for some in runs(nodes, max(_SHORTLISTED_AT_ONCE // k, 1)):
            yield some, shortlists(self.index(job), self.queries(side, some, job), k, job)[1]

    def nearest(
        self, side: Side, nodes: Numbers, k: int, job: _core.Job
    ) -> Iterator[tuple[Numbers, Numbers]]:
        """Pairs of each of `nodes` with up to `k` targets, best first, a run of nodes at a time."""
        length = min(_SHORTLIST * k, len(self.nodes))
        for some, found in self.shortlists(side, nodes, length, job):
            cosines, is_found = np.full(found.shape, -1.0), found >= 0
            a, b = some.repeat(is_found.sum(axis=1)), self.nodes[found[is_found]]
            cosines[is_found] = side.table.cosines(a, self.side.table, b, job)
            found = best_k(cosines, found, k, largest=True)[1]
            yield some.repeat((found >= 0).sum(axis=1)), self.nodes[found[found >= 0]]

    def by_measure(self, measure: Any, queries: list[str], targets: list[str], k: int) -> Positions:
        return nearest_by_measure(measure, queries, targets, k)


def nearest_by_measure(measure: Any, queries: list[str], targets: list[str], k: int) -> Positions:
    found: Positions = measure.fit(targets).nearest(queries, k)[1]
    return found


def shortlists(
    index: _core.RecordIndex, queries: Block, k: int, job: _core.Job
) -> tuple[Scores, Positions]:
    values, targets = index.shortlists(queries.vectors, queries.keys.ravel(), k, job)
    return values.reshape(-1, k), targets.reshape(-1, k)


def runs(nodes: Numbers, size: int) -> list[Numbers]:
    return [nodes[start : start + size] for start in range(0, len(nodes), size)]


def _block(side: Side, nodes: Numbers, postings: Numbers, budget: int, job: _core.Job) -> Block:
    return Block(side.table.vectors(nodes, postings, budget, job), side.keys[nodes - side.start])
