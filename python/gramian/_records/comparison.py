"""The distinct rows of one table or two, their candidates and their scores."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._records.tables import Columns
from gramian._runtime.folding import folded

Numbers: TypeAlias = NDArray[np.uint32]
Positions: TypeAlias = NDArray[np.int64]
Scores: TypeAlias = NDArray[np.float64]
Sets: TypeAlias = tuple[NDArray[np.uintp], Numbers]


class Pairs(NamedTuple):
    a: Numbers
    b: Numbers
    score: Scores

    @staticmethod
    def joined(parts: "list[Pairs]") -> "Pairs":
        return Pairs(*map(np.concatenate, zip(*parts, strict=True)))

    def at(self, which: Any) -> "Pairs":
        return Pairs(self.a[which], self.b[which], self.score[which])

    def best_first(self) -> "Pairs":
        """In order of `a`. Equal scores go by `b`."""
        return self.at(np.lexsort((self.b, -self.score, self.a)))

    def firsts(self) -> "Pairs":
        """The first pair of each `a`, where they are in order of `a`."""
        return self.at(np.flatnonzero(np.diff(self.a.astype(np.int64), prepend=-1)))


class Search:
    """Finds the candidates of each row on this machine."""

    def by_terms(
        self, queries: Sets, targets: Sets, masses: Numbers, k: int, job: _core.Job
    ) -> Pairs:
        return Pairs(*_core.nearest_records(queries, targets, masses, k, job))

    def by_measure(self, measure: Any, queries: list[str], targets: list[str], k: int) -> Positions:
        found: Positions = measure.fit(targets).nearest(queries, k)[1]
        return found


def subset(sets: Sets, chosen: NDArray[np.integer[Any]]) -> Sets:
    """The sets at some ascending positions."""
    sizes = np.diff(sets[0]).astype(np.int64)
    kept = np.zeros(len(sizes), bool)
    kept[chosen] = True
    return np.append(0, sizes[chosen].cumsum()).astype(np.uintp), sets[1][kept.repeat(sizes)]


def ranks(ascending: NDArray[Any]) -> Positions:
    """How many equal values come before each."""
    return np.arange(len(ascending)) - np.searchsorted(ascending, ascending)


class Side:
    """A table whose equal rows are one node, so that copies cost nothing.

    Nodes are numbered from `start`, in the order of their first rows.
    """

    def __init__(self, cells: Numbers, start: int) -> None:
        keys = np.zeros(len(cells), np.int64)
        for column in cells.T:
            joint = keys.astype(np.uint64) << np.uint64(32) | column
            _, first, keys = np.unique(joint, return_index=True, return_inverse=True)
        self.all = np.arange(start, start + len(first), dtype=np.uint32)
        self.cells = cells[np.sort(first)]
        self.start, self.stop = start, start + len(first)
        self.nodes: Positions = np.argsort(np.argsort(first))[keys] + start
        self.copies = np.bincount(self.nodes - start).astype(np.uint32)
        self._rows = np.argsort(self.nodes, kind="stable")
        self._offsets = np.cumsum(self.copies, dtype=np.int64) - self.copies

    def row(self, nodes: Any, copy: Any = 0) -> Positions:
        rows: Positions = self._rows[self._offsets[nodes - self.start] + copy]
        return rows


class Comparison:
    """`left` is `right` where there is one table."""

    def __init__(
        self, columns: Columns, measure: Any, fold: bool, search: Search, job: _core.Job
    ) -> None:
        self.names, self._search, self.job = columns.names, search, job
        numbers = {"": 0}
        sides: list[Side] = []
        for table in columns.texts:
            cells = np.column_stack([_numbered(column, numbers, fold) for column in table])
            sides.append(Side(cells, sides[0].stop if sides else 0))
        self.left, self.right = sides[0], sides[-1]
        cells = np.concatenate([side.cells for side in sides])
        # A column that nobody has filled in does not make a row incomplete.
        self._used = cells.any(axis=0) | ~cells.any()
        self._cells = np.ascontiguousarray(cells[:, self._used])
        given: list[float] = np.array(columns.weights)[self._used].tolist()
        self._texts = _core.Strings(tuple(numbers), "cells")
        self._measure, compare = measure, None
        if measure is None:
            starts, terms, self._masses = _core.record_terms(
                self._texts, self._cells.ravel(), given, job
            )
            self._terms = starts, terms
        else:
            # Measures import scikit-learn, which takes longer than linking most tables.
            from gramian._records.kernels import cell_scores

            self._measure, compare = cell_scores(measure, self._texts, job)
        weights, enough = _evidence(self._cells, given)
        self._scorer = _core.RecordScorer(
            self._texts, self._cells.ravel(), weights.ravel(), len(given), enough, compare, job
        )

    def candidates(self, rows: Numbers, among: Numbers, k: int) -> Pairs:
        """For each node in `rows`, up to `k` others from `among`, best first."""
        rows, among = (nodes[self._cells[nodes].any(axis=1)] for nodes in (rows, among))
        wanted = min(k + (self.left is self.right), len(among))
        if not wanted or not len(rows):
            return Pairs(rows[:0], among[:0], np.empty(0))
        if self._measure is None:
            queries, targets = subset(self._terms, rows), subset(self._terms, among)
            a, b, _ = self._search.by_terms(queries, targets, self._masses, wanted, self.job)
            a, b = rows[a], among[b]
        else:
            texts = self._joined(rows), self._joined(among)
            found = self._search.by_measure(self._measure, *texts, wanted)
            a, b = rows.repeat(wanted), among[found.ravel()]
        a, b = a[a != b], b[a != b]
        kept = ranks(a) < k
        pairs = Pairs(a[kept], b[kept], self.scores(a[kept], b[kept]))
        return pairs.at(pairs.score > 0).best_first()

    def scores(self, a: Any, b: Any) -> Scores:
        return self._scorer.scores(a.astype(np.uint32), b.astype(np.uint32), False, self.job)

    def column_scores(self, a: Any, b: Any) -> Scores:
        scores = self._scorer.scores(a.astype(np.uint32), b.astype(np.uint32), True, self.job)
        columns = np.full((len(a), len(self.names)), np.nan)
        columns[:, self._used] = scores.reshape(-1, self._cells.shape[1])
        return columns

    def groups(self, pairs: Pairs, threshold: float) -> Numbers:
        pairs = pairs.at(pairs.score >= threshold)
        order = np.argsort(-pairs.score, kind="stable")
        return self._scorer.groups(pairs.at(order), threshold, self.job)

    def _joined(self, nodes: Numbers) -> list[str]:
        texts = self._texts.items
        return [" ".join(filter(None, (texts[c] for c in row))) for row in self._cells[nodes]]


def _numbered(column: list[str], numbers: dict[str, int], fold: bool) -> Numbers:
    """The number of each cell's text, to which `numbers` grows."""
    clean = folded if fold else lambda text: "" if text.isspace() else text
    own = {text: numbers.setdefault(clean(text), len(numbers)) for text in dict.fromkeys(column)}
    return np.fromiter(map(own.__getitem__, column), np.uint32, len(column))


def _evidence(cells: Numbers, weights: list[float]) -> tuple[Scores, float]:
    """The weight of each cell, and how much weight is enough to judge two rows by.

    A cell weighs by the rarity of its value. Two unique values are enough, since chance alone
    makes one pair agree among all the pairs of rows. So is a usual row, if that has less.
    """
    rarity = np.zeros(cells.shape)
    for c, column in enumerate(cells.T):
        rarity[:, c] = np.log1p(len(cells) / np.bincount(column)[column]) * (column > 0)
    weighted = rarity * weights
    usual = weighted.sum() / max(len(cells), 1)
    return weighted, min(usual, 2 * math.log1p(len(cells)) * float(np.mean(weights)))
