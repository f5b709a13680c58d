"""What is known about each row after linking."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gramian._records import accuracy, layout
from gramian._records.outcome import Outcome, ScoredPairs
from gramian._runtime.naming import public


@public
@dataclass(frozen=True, eq=False, repr=False)
class Linkage(Outcome):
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
    score, probability : ndarray of float
        The score with `best`, and the estimated probability that the two are the same thing.
    column_scores : dict from column to ndarray of float
        Each column's score with `best`, and NaN where either cell is missing.
    swapped : dict from column to ndarray of bool
        For the columns that were ever read crosswise, the rows in which they were.
    runner_up : ndarray of int
        The closest candidate other than `best`. From `dedupe`, it is outside the row's group.
    runner_up_score, runner_up_probability : ndarray of float
    doubtful : ndarray of bool
        Which rows deserve a look. The chance that their decision is wrong is over 0.05, or their
        runner-up is more likely a match than not.
    types : dict from column to str
        How each column was compared: "text", "number", "date" or "code".
    pairs : named tuple of four arrays
        ``left, right, score, probability`` of all the pairs that were scored. Of equal right
        rows, it has the first.
    groups : ndarray of int, or None
        What `dedupe` returns without `details`.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Results of earlier releases have no probabilities.
        unknown = np.full(len(state["score"]), np.nan)
        rows = np.flatnonzero(state["best"] >= 0)
        vars(self).update(
            probability=unknown,
            runner_up_probability=unknown,
            swapped={},
            types=dict.fromkeys(state["column_scores"], "text"),
            pairs=ScoredPairs(rows, state["best"][rows], state["score"][rows], unknown[rows]),
        )
        vars(self).update(state)

    @property
    def expected_precision(self) -> float:
        """The mean probability of the matches, and NaN if there are none."""
        return float(self.probability[self.matched].mean()) if self.matched.any() else np.nan

    def table(self, left: Any, right: Any = None) -> dict[Any, list[Any]]:
        """Return what the commands write: the rows of `left`, each with its match and the reasons.

        Pass the tables that were compared. The result is a dict of columns, for
        `gramian.write_table` or a data frame. As in a file, it counts rows and groups from 1.

        Examples
        --------
        >>> from gramian import link
        >>> left, right = ["Jon Smith", "Ann Lee"], ["Bo Li", "John Smith"]
        >>> table = link(left, right, threshold=0.6, details=True).table(left, right)
        >>> table["match"], table["match_text"]
        ([2, None], ['John Smith', ''])
        """
        return layout.table(self, left, right)

    def review(self, left: Any, right: Any = None) -> dict[Any, list[Any]]:
        """Return the `doubtful` rows beside their two best candidates, in the form of `table`.

        With one more column, of yes or no, it can be passed as `labels`.
        """
        return layout.review(self, left, right)

    def pair_table(self) -> dict[Any, list[Any]]:
        """Return `pairs` in the form of `table`, and whether each was accepted."""
        return layout.pairs(self)

    def evaluate(self, left: Any, right: Any = None) -> accuracy.Accuracy:
        """Compare the result with the truth.

        Parameters
        ----------
        left, right : sequence
            For each row of the tables, or of the only one, what it is: rows that are the same
            thing have the same value. A row with a missing value is the same as no other.

        Returns
        -------
        accuracy : named tuple
            `precision`, `recall` and `f1` over pairs, the numbers of `false` and of `missed`
            pairs, the number of `wrong_rows`, and how many of those are `in_review`. From `link`,
            a left row has one pair at most.

        Examples
        --------
        >>> from gramian import dedupe
        >>> found = dedupe(["Acme Ltd", "ACME ltd.", "Globex"], threshold=0.6, details=True)
        >>> found.evaluate([7, 7, 8]).f1
        1.0
        """
        return accuracy.evaluate(self, left, right)

    def __repr__(self) -> str:
        return (
            f"<Linkage: {self.matched.sum():,} of {len(self.matched):,} rows matched at "
            f"threshold {self.threshold:g}, {self.doubtful.sum():,} doubtful>"
        )
