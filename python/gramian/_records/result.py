"""What is known about each row after linking."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian._runtime.naming import public

DOUBT = 0.05


@public
@dataclass(frozen=True, eq=False, repr=False)
class Linkage:
    """The reasons behind `link` or `dedupe`, as they return them for ``details=True``.

    Each array has one entry for each row of the left table, or of the only one. Where there is
    no such row to name, a position is -1 and a score is NaN.

    Attributes
    ----------
    threshold : float
        The least score of a match, as given or as chosen.
    matched : ndarray of bool
        Whether the row has a match, or shares its group.
    best : ndarray of int
        The row's match, or the closest other row of its group. For a row that is not matched,
        the candidate that came closest.
    score : ndarray of float
        The score with `best`.
    column_scores : dict from column to ndarray of float
        Each column's score with `best`, and NaN where either cell is missing.
    runner_up : ndarray of int
        The closest candidate other than `best`. From `dedupe`, it is outside the row's group.
    runner_up_score : ndarray of float
    groups : ndarray of int, or None
        What `dedupe` returns without `details`.
    """

    threshold: float
    matched: NDArray[np.bool_]
    best: NDArray[np.int64]
    score: NDArray[np.float64]
    column_scores: dict[Any, NDArray[np.float64]]
    runner_up: NDArray[np.int64]
    runner_up_score: NDArray[np.float64]
    groups: NDArray[np.int64] | None = None

    @property
    def doubtful(self) -> NDArray[np.bool_]:
        """Which rows deserve a look.

        Their score is within 0.05 of the threshold, or their runner-up is a match too and within
        0.05 of the score, or they reach the threshold and yet are not matched.
        """
        close = (np.abs(self.score - self.threshold) < DOUBT) & (self.score < 1)
        rival = self.runner_up_score >= np.maximum(self.threshold, self.score - DOUBT)
        doubtful: NDArray[np.bool_] = close | rival | (self.score >= self.threshold) & ~self.matched
        return doubtful

    def __repr__(self) -> str:
        return (
            f"<Linkage: {self.matched.sum():,} of {len(self.matched):,} rows matched at "
            f"threshold {self.threshold:g}, {self.doubtful.sum():,} doubtful>"
        )
