"""Ridge regression from a kernel to the authors, and what it would say without some works."""

import numpy as np
from numpy.typing import NDArray

from gramian._base.batch import Positions, Values

# Relative to a work's squared distance from the mean. Anything below 0.1 does about as well.
_PENALTY = 0.05


class Ridge:
    """A candidate's score is ``row @ duals + intercepts``: 1 for own works, and 0 for rivals'.

    The regression discounts what a candidate shares with any rival, such as genre and period.
    """

    def __init__(self, kernel: Values, authors: Positions, is_psd: bool) -> None:
        count = len(kernel)
        self._kernel, self._totals = kernel, kernel.sum(axis=0)
        self._targets = np.eye(authors.max() + 1)[authors]
        means = self._totals / count
        centred = kernel - means - means[:, None] + means.mean()
        if not is_psd:
            centred -= np.linalg.eigvalsh(centred)[0] * (np.eye(count) - 1 / count)
        scale = np.trace(centred) / count
        if not scale > 1e-12 * np.abs(kernel).max():
            raise ValueError(
                "The known texts are all alike under this measure, so it cannot tell their "
                "authors apart. Give longer texts, or choose another measure."
            )
        penalty = _PENALTY * scale
        self._inverse = np.linalg.inv(centred + penalty * np.eye(count)) - 1 / (count * penalty)
        self.duals: Values = self._inverse @ self._targets
        self.intercepts: Values = self._targets.mean(axis=0) - means @ self.duals
        lengths = np.abs((self.duals * (centred @ self.duals)).sum(axis=0))
        self.reach: Values = np.sqrt(scale * lengths) + 1e-9
        """How far a text that lies wholly in a candidate's direction moves that score."""

    def held_out(self, rows: Values, sources: Positions, groups: NDArray[np.int64]) -> Values:
        """The scores of `rows`, each as if all works in its source's group were unknown."""
        scores = np.empty((len(rows), self._targets.shape[1]))
        label_totals = self._targets.sum(axis=0)
        for group in np.unique(groups[sources]):
            out, asked = np.flatnonzero(groups == group), groups[sources] == group
            change = np.linalg.solve(self._inverse[np.ix_(out, out)], self.duals[out])
            duals = self.duals - self._inverse[:, out] @ change
            duals[out] = 0
            wanted = label_totals - self._targets[out].sum(axis=0)
            reached = (self._totals - self._kernel[out].sum(axis=0)) @ duals
            scores[asked] = rows[asked] @ duals + (wanted - reached) / (len(groups) - len(out))
        return scores
