"""The candidates of one table's rows in another, their scores, and the reasons for those."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._records.encoding import Encoding, Numbers, Positions, Scores, Side
from gramian._records.search import Targets
from gramian._runtime.job import counting

_Rows: TypeAlias = tuple[_core.RecordTable, Numbers]

_CELLS_AT_ONCE = 1 << 20


class Difference(IntEnum):
    """What keeps two cells from being equal. The core's `linkage/cells.rs` defines each."""

    NONE = 0
    SPELLING = 1
    NUMBER = 2
    NAME = 3
    CONTENT = 4
    VALUE = 5
    MODEL = 6


class Pairs(NamedTuple):
    a: Numbers
    b: Numbers
    score: Scores

    @staticmethod
    def joined(parts: "list[Pairs]") -> "Pairs":
        nothing = Pairs(np.empty(0, np.uint32), np.empty(0, np.uint32), np.empty(0))
        return Pairs(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    @property
    def keys(self) -> Positions:
        return self.a.astype(np.int64) << 32 | self.b

    def at(self, which: Any) -> "Pairs":
        return Pairs(self.a[which], self.b[which], self.score[which])

    def distinct(self) -> "Pairs":
        return self.at(np.unique(self.keys, return_index=True)[1])

    def undirected(self) -> "Pairs":
        """Each pair once, with the lower node first."""
        return Pairs(np.minimum(self.a, self.b), np.maximum(self.a, self.b), self.score).distinct()


def ranks(ascending: NDArray[Any]) -> Positions:
    """How many equal values come before each."""
    places = np.arange(len(ascending))
    is_first = np.append(True, ascending[1:] != ascending[:-1])[: len(places)]
    return places - np.maximum.accumulate(places * is_first)


def order_within(ascending: NDArray[Any], *keys: NDArray[Any]) -> Positions:
    """``np.lexsort((*keys, ascending))``, which is far quicker done for each short run apart."""
    places = ranks(ascending)
    runs = np.cumsum(places == 0) - 1
    grid = np.full((len(keys), runs.max(initial=0) + 1, places.max(initial=0) + 1), np.inf)
    grid[:, runs, places] = keys
    order: Positions = np.lexsort(grid)[runs, places] + np.arange(len(places)) - places
    return order


class Reasons(NamedTuple):
    """What the core found for some pairs. All but the first two are by pair and column."""

    score: Scores
    cosines: Scores
    """Of the rows' trigrams, words, words with digits, and pairs of coarse values."""
    scores: Scores
    nearness: Scores
    differences: Scores
    rarities: Scores
    partners: Scores

    def at(self, which: Any) -> "Reasons":
        return Reasons(*(part[which] for part in self))

    @property
    def conflicts(self) -> NDArray[np.bool_]:
        return self.differences > Difference.SPELLING


@dataclass(frozen=True)
class Scoring:
    """What the tables have shown about their columns."""

    weights: list[float]
    penalties: list[list[float]]
    """By column and `Difference`, a factor of the score."""
    swaps: list[tuple[int, int]]

    def penalty(self, reasons: Reasons) -> Scores:
        """The factor in the score of each pair."""
        columns = np.arange(len(self.weights))
        found: Scores = np.array(self.penalties)[columns, reasons.differences.astype(int)].min(1)
        return found

    @staticmethod
    def initial(encoding: Encoding) -> "Scoring":
        # A column that nobody has filled in does not make a row incomplete.
        weights = (encoding.cells.any(axis=0) * np.array(encoding.weights)).tolist()
        return Scoring(weights, [[1.0] * len(Difference) for _ in weights], [])


class Kernel(NamedTuple):
    """A measure of the caller's: a copy to search with, and its score of two texts."""

    measure: Any
    compare: Callable[[str, str], float]


@dataclass(frozen=True)
class Comparison:
    """The rows of `left`, whose cells are `texts`, against the right table of `encoding`."""

    encoding: Encoding
    left: Side
    texts: list[str]
    scoring: Scoring
    kernel: Kernel | None
    job: _core.Job

    @property
    def right(self) -> Side:
        return self.encoding.right

    def with_scoring(self, **changes: Any) -> "Comparison":
        return replace(self, scoring=replace(self.scoring, **changes))

    def candidates(self, rows: Numbers, among: Targets, k: int) -> Pairs:
        """For each node in `rows`, up to `k` others from `among`, not yet scored."""
        wanted = min(k + (self.left is self.right), len(among.nodes))
        if not wanted or not len(rows):
            return Pairs.joined([])
        if self.kernel is None:
            found_runs = among.nearest(self.left, rows, wanted, self.job)
            a, b = map(np.concatenate, zip(*found_runs, strict=True))
        else:
            queries = _joined(self.left, rows, self.texts)
            targets = _joined(self.right, among.nodes, self.encoding.texts.texts)
            found = among.by_measure(self.kernel.measure, queries, targets, wanted)
            a, b = rows.repeat(wanted), among.nodes[found.ravel()]
        if self.left is self.right:
            a, b = a[a != b], b[a != b]
        return Pairs(a, b, np.zeros(len(a))).at(ranks(a) < k)

    def scored(self, pairs: Pairs) -> Pairs:
        return pairs._replace(score=self.scores(pairs.a, pairs.b))

    def scores(self, a: Any, b: Any) -> Scores:
        return self._scorer().scores(*self._ends(a, b), False, self.job)

    def reasons(self, a: Any, b: Any) -> Reasons:
        width = len(self.scoring.weights)
        found = self._scorer().scores(*self._ends(a, b), True, self.job).reshape(-1, 5 + 5 * width)
        by_column = found[:, 5:].reshape(-1, width, 5).transpose(2, 0, 1)
        return Reasons(found[:, 0], found[:, 1:5], *by_column)

    def reasons_in_runs(self, a: Any, b: Any) -> Iterator[Reasons]:
        size = max(_CELLS_AT_ONCE // len(self.scoring.weights), 1)
        starts = range(0, max(len(a), 1), size)
        with counting("scoring", len(starts)) as done:
            for start in starts:
                yield self.reasons(a[start : start + size], b[start : start + size])
                done()

    def merges(self, pairs: Pairs, apart: Pairs, floor: float) -> Pairs:
        """The steps of average linkage down to `floor`, each with its height as its score."""
        pairs = pairs.at(pairs.score >= floor)
        refused = list(zip(apart.a.tolist(), apart.b.tolist(), strict=True))
        return Pairs(*self._scorer().merges(self.left.table, pairs, refused, floor, self.job))

    def _ends(self, a: Any, b: Any) -> tuple[_Rows, _Rows]:
        return (self.left.table, a.astype(np.uint32)), (self.right.table, b.astype(np.uint32))

    def _scorer(self) -> _core.RecordScorer:
        scoring, encoding = self.scoring, self.encoding
        # Two unique values are enough to judge by, since chance alone makes one pair agree among
        # all the pairs of rows. So is a usual row, if that has less.
        used = [weight for weight in scoring.weights if weight] or [1.0]
        usual = float((encoding.mean_rarities * scoring.weights).sum())
        enough = min(usual, 2 * encoding.rarest * float(np.mean(used)))
        compare = self.kernel and self.kernel.compare
        return _core.RecordScorer(
            scoring.weights, encoding.spreads, scoring.penalties, scoring.swaps, enough, compare
        )


def _joined(side: Side, nodes: Numbers, texts: list[str]) -> list[str]:
    return [
        " ".join(filter(None, (texts[c] for c in row))) for row in side.cells[nodes - side.start]
    ]
