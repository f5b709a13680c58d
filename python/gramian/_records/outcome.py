"""The arrays of a `Linkage`, from which its tables and its accuracy are made."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian._runtime.errors import InputError, Setting

_DOUBT = 0.05


class ScoredPairs(NamedTuple):
    left: NDArray[np.int64]
    right: NDArray[np.int64]
    score: NDArray[np.float64]
    probability: NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """`Linkage` describes each."""

    threshold: float
    matched: NDArray[np.bool_]
    best: NDArray[np.int64]
    score: NDArray[np.float64]
    probability: NDArray[np.float64]
    column_scores: dict[Any, NDArray[np.float64]]
    swapped: dict[Any, NDArray[np.bool_]]
    runner_up: NDArray[np.int64]
    runner_up_score: NDArray[np.float64]
    runner_up_probability: NDArray[np.float64]
    types: dict[Any, str]
    pairs: ScoredPairs
    groups: NDArray[np.int64] | None = None

    @property
    def doubtful(self) -> NDArray[np.bool_]:
        wrong = np.where(self.matched, 1 - self.probability, self.probability)
        doubtful: NDArray[np.bool_] = (wrong > _DOUBT) | (self.runner_up_probability > 0.5)
        return doubtful


def check_lengths(found: Outcome, left: int, right: int | None) -> None:
    """That tables of so many rows can be those that were compared."""
    if found.groups is None and right is None:
        raise InputError("This is a result of link, so ", Setting("right"), " is needed too.")
    if left != len(found.matched):
        raise InputError(
            Setting("left"), f" has {left:,} rows, but {len(found.matched):,} were compared."
        )
    if right is not None and right <= max(
        found.best.max(initial=-1), found.runner_up.max(initial=-1)
    ):
        raise InputError(Setting("right"), f" has {right:,} rows, but more were compared.")
