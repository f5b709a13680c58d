"""From columns of text to the distinct rows that the core compares."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._records import placeholders, values
from gramian._records.tables import Columns
from gramian._runtime.cells import find_columns

Numbers: TypeAlias = NDArray[np.uint32]
Positions: TypeAlias = NDArray[np.int64]
Scores: TypeAlias = NDArray[np.float64]

# With fewer different amounts than this, their spread says nothing.
_MIN_AMOUNTS = 30
_MAX_TITLE_WORDS = 12


class Side:
    """A table whose equal rows are one node, so that copies cost nothing.

    Nodes are numbered from `start`, in the order of their first rows. Each row in `alone` is a
    node of its own.
    """

    table: _core.RecordTable

    def __init__(self, cells: Numbers, keys: Numbers, start: int, alone: Sequence[int]) -> None:
        tags = np.zeros((len(cells), 1), np.uint32)
        tags[alone, 0] = np.add(alone, 1)
        first, inverse = _distinct(np.hstack([cells, keys, tags]))
        self.cells, self.keys = cells[first], keys[first]
        self.start, self.stop = start, start + len(first)
        self.all = np.arange(start, self.stop, dtype=np.uint32)
        self.filled = self.all[self.cells.any(axis=1)]
        self.nodes: Positions = inverse + start
        self.copies = np.bincount(inverse).astype(np.uint32)
        self._rows = np.argsort(self.nodes, kind="stable")
        self._offsets = np.cumsum(self.copies, dtype=np.int64) - self.copies

    def row(self, nodes: Any, copy: Any = 0) -> Positions:
        rows: Positions = self._rows[self._offsets[nodes - self.start] + copy]
        return rows


class Texts(NamedTuple):
    """The distinct texts of each column in turn, after the empty one."""

    texts: list[str]
    numbers: Scores
    starts: list[int]
    """Where each column's texts start."""


class Encoding:
    """What the tables say about their columns: types, placeholders and how rare each value is.

    `left` is `right` where there is one table.
    """

    def __init__(self, columns: Columns, fold: bool, alone: Sequence[int], job: _core.Job) -> None:
        self.names, self.weights = columns.names, columns.weights
        self.types, self._spellings = _spellings(columns.texts, columns.types, fold)
        _, self._key_spellings = _spellings(columns.exact, columns.exact_types, fold)
        self._key_texts, keys = _numbered(columns.exact, self._key_spellings, columns.lengths)
        self._key_columns = [find_columns(self.names, name) for name in columns.exact_names]
        self.texts, cells = _numbered(columns.texts, self._spellings, columns.lengths)

        first: dict[str, int] = {}
        same = map(first.setdefault, self.texts.texts, range(len(self.texts.texts)))
        self.same_text = np.fromiter(same, np.uint32, len(self.texts.texts))
        """For each text, the first that is equal to it in any column."""

        distinct = np.concatenate([table[_distinct(table)[0]] for table in cells])
        self._placeholders = placeholders.find(
            distinct, self.same_text, *self.texts[:2], self.types
        )
        sides: list[Side] = []
        for own, own_keys in zip(cells, keys, strict=True):
            sides.append(
                self._side(self.texts, own, own_keys, sides[0].stop if sides else 0, alone)
            )
        self.left, self.right = sides[0], sides[-1]
        self.cells = np.concatenate([side.cells for side in sides])
        self.counts = np.bincount(self.cells.ravel(), minlength=len(self.texts.texts))
        self.rarities = self._rarities(self.counts)
        self.mean_rarities = self.rarities[self.cells].sum(axis=0) / max(len(self.cells), 1)
        self.rarest = math.log1p(len(self.cells))
        self.is_prose = [self._mean(c, _blanks) >= _MAX_TITLE_WORDS for c in self.cells.T]
        self.has_digits = [self._mean(c, values.has_digit) > 0.5 for c in self.cells.T]
        self.spreads = list(map(self._spread, self.cells.T, self.types))
        all_keys = np.concatenate([side.keys for side in sides])
        table = self._table(self.texts, self.rarities, self.cells, all_keys, None, job)
        self.left.table = self.right.table = table

    def _mean(self, column: Numbers, of: Callable[[str], float]) -> float:
        """Over a sample of the cells that are not missing."""
        some = column[column > 0]
        found = [of(self.texts.texts[text]) for text in some[:: 1 + len(some) // 1000]]
        return sum(found) / max(len(found), 1)

    def _spread(self, column: Numbers, type: str) -> float:
        """The range of the middle nine tenths of a column's amounts or dates."""
        known = self.texts.numbers[np.unique(column)] if type in ("number", "date") else np.empty(0)
        known = known[np.isfinite(known)]
        if len(known) < (_MIN_AMOUNTS if type == "number" else 1):
            return math.inf
        return float(np.ptp(np.quantile(known, [0.05, 0.95])))

    def encode(self, columns: Columns, job: _core.Job) -> tuple[Side, list[str], Positions]:
        """New rows, read as the left table was, their texts, and each node's equal there or -1."""
        texts, (cells,) = _numbered(columns.texts, self._spellings, columns.lengths)
        key_texts, (keys,) = _numbered(columns.exact, self._key_spellings, columns.lengths)
        known = _known(texts, self._lookups[0])
        # An unseen key becomes the largest number, which no right row has.
        keys = _known(key_texts, self._lookups[1])[keys].astype(np.uint32)
        side = self._side(texts, cells, keys, 0, [])
        rarities = self._rarities(np.where(known >= 0, self.counts[known], 1))
        side.table = self._table(texts, rarities, side.cells, side.keys, self.right.table, job)
        rows = _row_bytes(known[side.cells].astype(np.uint32), side.keys)
        return (
            side,
            texts.texts,
            np.array([self._left_nodes.get(row, -1) for row in rows], np.int64),
        )

    @cached_property
    def _lookups(self) -> tuple[list[dict[str, int]], list[dict[str, int]]]:
        return _lookups(self.texts), _lookups(self._key_texts)

    @cached_property
    def _left_nodes(self) -> dict[bytes, int]:
        return {row: node for node, row in enumerate(_row_bytes(self.left.cells, self.left.keys))}

    def _side(
        self, texts: Texts, cells: Numbers, keys: Numbers, start: int, alone: Sequence[int]
    ) -> Side:
        cells = self._placeholders.blanked(cells, texts.texts, texts.starts)
        for key, compared in enumerate(self._key_columns):
            keys[(cells[:, compared] == 0).any(axis=1), key] = 0
        return Side(cells, keys, start, alone)

    def _rarities(self, counts: Positions) -> Scores:
        rarities: Scores = np.log1p(len(self.cells) / np.maximum(counts, 1))
        rarities[0] = 0
        return rarities

    def _table(
        self,
        texts: Texts,
        rarities: Scores,
        cells: Numbers,
        keys: Numbers,
        fitted: _core.RecordTable | None,
        job: _core.Job,
    ) -> _core.RecordTable:
        sizes = np.diff([0, *texts.starts, len(texts.texts)])
        kinds = np.array([0, *map(values.TYPES.index, self.types)], np.uint8).repeat(sizes)
        about = _core.Strings(tuple(texts.texts), "cells"), kinds, texts.numbers, rarities
        return _core.RecordTable(about, self.weights, cells.ravel(), keys.ravel(), fitted, job)


def _blanks(text: str) -> int:
    return text.count(" ")


def _spellings(
    tables: list[list[list[str]]], given: list[str | None], fold: bool
) -> tuple[list[str], list[list[values.Spelling]]]:
    """The type of each column, and its spelling in each table."""
    types, spellings = [], []
    for type, cells in zip(given, zip(*tables, strict=True), strict=True):
        samples = [values.sample(own) for own in cells]
        pooled = [cell for own in samples for cell in own]
        types.append(type or (values.inferred_type(pooled) if fold else "text"))
        spellings.append(values.spellings(types[-1], fold, samples))
    return types, spellings


def _numbered(
    tables: list[list[list[str]]], spellings: list[list[values.Spelling]], lengths: list[int]
) -> tuple[Texts, list[Numbers]]:
    texts, numbers, starts = [""], [np.nan], []
    cells = [np.zeros((length, len(spellings)), np.uint32) for length in lengths]
    for c, ways in enumerate(spellings):
        starts.append(len(texts))
        seen = {"": 0}
        for table, way, found in zip(tables, ways, cells, strict=False):
            read, own = way.reader(), dict.fromkeys(table[c], 0)
            for cell in own:
                text, number = read(cell)
                own[cell] = seen.setdefault(text, len(texts))
                if own[cell] == len(texts):
                    texts.append(text)
                    numbers.append(number)
            found[:, c] = np.fromiter(map(own.__getitem__, table[c]), np.uint32, len(found))
    return Texts(texts, np.array(numbers), starts), cells


def _lookups(texts: Texts) -> list[dict[str, int]]:
    ends = [*texts.starts, len(texts.texts)]
    return [{texts.texts[i]: i for i in range(start, stop)} for start, stop in pairwise(ends)]


def _known(texts: Texts, lookups: list[dict[str, int]]) -> Positions:
    own = zip(_lookups(texts), lookups, strict=True)
    return np.array([0, *(lookup.get(text, -1) for new, lookup in own for text in new)], np.int64)


def _row_bytes(cells: Numbers, keys: Numbers) -> list[bytes]:
    return [row.tobytes() for row in np.hstack([cells, keys])]


def _distinct(cells: Numbers) -> tuple[Positions, Positions]:
    """The first of each set of equal rows, in order, and which of those each row equals."""
    rows = np.ascontiguousarray(cells).view(f"V{4 * cells.shape[1]}").ravel()
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    return np.sort(first), np.argsort(np.argsort(first))[inverse]
