"""A result against the truth."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian._records.outcome import Outcome, check_lengths
from gramian._records.tables import Source
from gramian._runtime.errors import InputError, Setting


class Accuracy(NamedTuple):
    precision: float
    recall: float
    f1: float
    false: int
    missed: int
    wrong_rows: int
    """Rows with a false match, or with none though they have one."""
    in_review: int

    def __str__(self) -> str:
        return (
            f"F1 {self.f1:.4f}, precision {self.precision:.4f}, recall {self.recall:.4f}: "
            f"{self.false:,} false and {self.missed:,} missed pairs. Of {self.wrong_rows:,} wrong "
            f"rows, {self.in_review:,} are among the doubtful."
        )


def evaluate(found: Outcome, left: Any, right: Any) -> Accuracy:
    numbers: dict[Any, int] = {}
    own = _things(left, "left", numbers)
    theirs = own if right is None else _things(right, "right", numbers)
    check_lengths(found, len(own), None if right is None else len(theirs))
    is_right = found.matched & (np.append(theirs, -1)[found.best] == own)
    if found.groups is None:
        has_partner = np.isin(own, theirs)
        correct, claimed, true = (
            int(flags.sum()) for flags in (is_right, found.matched, has_partner)
        )
    else:
        has_partner = np.bincount(own)[own] > 1
        correct, claimed, true = map(_pairs, (found.groups << 32 | own, found.groups, own))
    wrong = ~is_right & (found.matched | has_partner)
    return Accuracy(
        correct / claimed if claimed else 1.0,
        correct / true if true else 1.0,
        2 * correct / (claimed + true) if claimed + true else 1.0,
        claimed - correct,
        true - correct,
        int(wrong.sum()),
        int((wrong & found.doubtful).sum()),
    )


def _things(truth: Any, name: str, numbers: dict[Any, int]) -> NDArray[np.int64]:
    columns = Source(truth, name).all_texts()
    if len(columns) != 1:
        raise InputError(Setting(name), " must be one column, which says what each row is.")
    keys = (cell.strip() or (name, row) for row, cell in enumerate(columns[0][1]))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def _pairs(groups: NDArray[np.int64]) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())
