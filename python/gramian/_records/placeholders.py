"""Values such as "unknown", "N/A" and 1900-01-01 that stand for an empty cell.

No list of words could cover all languages, and "NA" is also a country. So they are known by how
they behave: they fill the cells of rows that have nothing else to do with each other.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian._records.values import has_digit

Cells: TypeAlias = NDArray[np.uint32]

_MIN_ROWS = 3
# In a column of mostly unique values, a placeholder has _OUTLIER times the rows of the value
# at this rank.
_RANK, _OUTLIER = 10, 8


@dataclass(frozen=True)
class Placeholders:
    sure: list[set[str]]
    """By column, the values that never mean anything."""
    suspect: list[set[str]]
    """By column, those and the values that mean nothing in a row that has another of them."""

    def blanked(self, cells: Cells, texts: list[str], starts: list[int]) -> Cells:
        """`cells` with 0 for each placeholder. Column c has the texts from ``starts[c]`` on."""
        if not any(self.suspect):
            return cells
        sure, suspect = np.zeros((2, len(texts)), bool)
        for c, (start, stop) in enumerate(pairwise([*starts, len(texts)])):
            for marks, values in ((sure, self.sure[c]), (suspect, self.suspect[c])):
                if values:
                    marks[start:stop] = [text in values for text in texts[start:stop]]
        marked = suspect[cells]
        blank = sure[cells] | marked & (marked.sum(axis=1, keepdims=True) > 1)
        return np.where(blank, 0, cells).astype(np.uint32)


def find(
    cells: Cells, same: Cells, texts: list[str], numbers: NDArray[np.float64], types: list[str]
) -> Placeholders:
    """The placeholders among the distinct rows `cells`, which are positions in `texts`."""
    sure = []
    for c, column in enumerate(cells.T):
        values, counts = np.unique(column[column > 0], return_counts=True)
        found = [value for value in _outliers(values, counts) if _unrelated(cells, column == value)]
        if types[c] == "number":
            # Many things cost 9.99, but hardly any cost nothing.
            commonest = values[counts >= max(counts.max(initial=0), _MIN_ROWS)]
            found = [value for value in commonest if numbers[value] == 0 and len(values) > _RANK]
        if types[c] in ("number", "date"):
            unread = values[np.isnan(numbers[values])]
            found += [value for value in unread if not has_digit(texts[value])]
        sure.append({texts[value] for value in found})
    anywhere = _repeated(cells, same, texts).union(*sure)
    return Placeholders(sure, list(map(set.union, sure, _accompanied(cells, texts, anywhere))))


def _accompanied(cells: Cells, texts: list[str], values: set[str]) -> list[set[str]]:
    """By column, those of `values` that come with another far more often than other cells do."""
    marked = np.fromiter((text in values for text in texts), bool, len(texts))[cells]
    beside = marked.sum(axis=1, keepdims=True) > marked
    found = []
    for column, own, others in zip(cells.T, marked.T, beside.T, strict=True):
        usual = others[~own].sum() / max(np.count_nonzero(~own), 1)
        counts, together = np.bincount(column[own]), np.bincount(column[own], others[own])
        stands_out = (together >= _MIN_ROWS) & (together > (usual + 1 / 3) * counts)
        found.append({texts[value] for value in np.flatnonzero(stands_out)})
    return found


def _outliers(values: Cells, counts: NDArray[np.intp]) -> list[int]:
    if len(values) < _RANK:
        return []
    many = counts >= _OUTLIER * np.sort(counts)[-_RANK]
    mostly_unique = counts[~many].mean() <= 3 and counts[~many].sum() >= counts.sum() / 4
    return values[many].tolist() if mostly_unique else []


def _unrelated(cells: Cells, rows: NDArray[np.bool_]) -> bool:
    """Whether the rows are of many things, and not copies of one with a slip in each."""
    some = cells[rows]
    for column in some.T:
        counts = np.unique(column[column > 0], return_counts=True)[1]
        if len(counts) >= max(_MIN_ROWS, len(some) / 2) and counts.max() <= max(len(some) / 5, 1):
            return True
    return False


def _repeated(cells: Cells, same: Cells, texts: list[str]) -> set[str]:
    """The values that fill several columns of a row, where other values hardly do."""
    order = np.argsort(same[cells], axis=1)
    ordered = np.take_along_axis(same[cells], order, axis=1)
    equal = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] > 0)
    twice = np.zeros(cells.shape, bool)
    np.put_along_axis(
        twice, order, np.pad(equal, ((0, 0), (1, 0))) | np.pad(equal, ((0, 0), (0, 1))), 1
    )
    found = set()
    for column, repeats in zip(cells.T, twice.T, strict=True):
        values, counts = np.unique(column[repeats], return_counts=True)
        for value in values[np.argsort(-counts, kind="stable")[:_RANK]]:
            own = column == value
            # Where the columns share their values, as answers in a survey do, none stands out.
            stands_out = repeats[own].sum() >= max(counts.sum() / _RANK, own.sum() / 3, _MIN_ROWS)
            others = (column > 0) & ~own
            if (
                stands_out
                and repeats[others].sum() < others.sum() / 3
                and _unrelated(cells, own & repeats)
            ):
                found.add(texts[value])
    return found
