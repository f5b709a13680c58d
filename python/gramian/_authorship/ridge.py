"""Ridge regression from a kernel to the authors."""

import numpy as np
from numpy.typing import NDArray

from gramian._base.batch import Positions, Values
from gramian._learn.ridge import KernelRidge
from gramian._runtime.errors import InputError

# Relative to a work's squared distance from the mean. Anything below 0.1 does about as well.
_PENALTY = 0.05


class AuthorRidge(KernelRidge):
    """A candidate's score is 1 for own works, and 0 for rivals'.

    The regression discounts what a candidate shares with any rival, such as genre and period.
    """

    def __init__(self, kernel: Values, authors: Positions, is_psd: bool) -> None:
        means = kernel.mean(axis=0)
        centred = kernel - means - means[:, None] + means.mean()
        shift = 0.0 if is_psd else -np.linalg.eigvalsh(centred)[0]
        scale = (np.trace(centred) + shift * (len(kernel) - 1)) / len(kernel)
        if not scale > 1e-12 * np.abs(kernel).max():
            raise InputError(
                "The known texts are all alike under this measure, so it cannot tell their "
                "authors apart. Give longer texts, or choose another measure."
            )
        targets = np.eye(authors.max() + 1)[authors]
        super().__init__(kernel.copy(), targets, _PENALTY * scale + shift)
        lengths = np.abs((self.duals * (centred @ self.duals + shift * self.duals)).sum(axis=0))
        self.reach: Values = np.sqrt(scale * lengths) + 1e-9
        """How far a text that lies wholly in a candidate's direction moves that score."""

    def held_out(self, rows: Values, sources: Positions, groups: NDArray[np.int64]) -> Values:
        """The scores of `rows`, each as if all works in its source's group were unknown."""
        scores = np.empty((len(rows), self.duals.shape[1]))
        for group in np.unique(groups[sources]):
            duals, intercepts = self.without(np.flatnonzero(groups == group))
            asked = groups[sources] == group
            scores[asked] = rows[asked] @ duals + intercepts
        return scores
