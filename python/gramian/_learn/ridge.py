"""Kernel ridge regression with a free intercept, and what it would say without some rows."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from gramian._runtime.errors import InputError, Setting

Values = NDArray[np.float64]


class KernelRidge:
    """Minimises ``Σ (target_i - score_i)² / ridge_i + |w|²``, for each column of `targets`.

    A string's scores are ``row @ duals + intercepts``, where `row` has its kernel values with the
    fitted strings. `kernel` is overwritten, and need only be definite once it is centred.
    """

    def __init__(self, kernel: Values, targets: NDArray[Any], ridges: Values | float) -> None:
        self._targets, self._means = targets, kernel.mean(axis=0)
        kernel -= self._means
        kernel -= (self._means - self._means.mean())[:, None]
        kernel[np.diag_indices(len(kernel))] += ridges
        try:
            self._factor = scipy.linalg.cholesky(kernel.T, True, True, check_finite=False)
        except np.linalg.LinAlgError:
            raise InputError(
                Setting("alpha", float(f"{np.median(ridges):g}")),
                " is lost in the rounding of this kernel's values. Raise it, or normalise the "
                "kernel.",
            ) from None
        sides = np.column_stack([targets, np.ones(len(targets))])
        solved = scipy.linalg.cho_solve((self._factor, True), sides, check_finite=False)
        # The intercept is whatever makes the dual coefficients sum to 0.
        self._of_ones: Values = solved[:, -1]
        self._shares: Values = self._of_ones / self._of_ones.sum()
        centred = self._shares @ targets
        self.duals: Values = solved[:, :-1] - np.outer(self._of_ones, centred)
        self.intercepts: Values = centred - self._means @ self.duals

    def left_out(
        self, groups: NDArray[np.integer[Any]] | None = None, rows: Values | None = None
    ) -> Values:
        """The scores of each fitted row, had it, or its whole group, been left out.

        `rows` has the kernel values to score them by, if not those that were fitted.
        """
        inverse, scores = self._inverse, self._targets.astype(np.float64)
        reach = np.ones(len(inverse))
        if rows is not None:
            scores = rows @ self.duals + self.intercepts
            reach = np.einsum("ij,ij->i", rows, inverse) - self._means @ inverse + self._shares
        whole = scores.copy()
        scores -= self.duals * (reach / inverse.diagonal())[:, None]
        for group in () if groups is None else np.flatnonzero(np.bincount(groups) > 1):
            out = np.flatnonzero(groups == group)
            change = self._residuals(out)
            if rows is not None:
                change = ((rows[out] - self._means) @ inverse[out].T + self._shares[out]) @ change
            scores[out] = whole[out] - change
        return scores

    def without(self, out: NDArray[np.integer[Any]]) -> tuple[Values, Values]:
        """The `duals` and `intercepts` of a fit that lacks the rows `out`."""
        # Leaving rows out is the same as giving them the targets that the others predict.
        residuals = self._residuals(out)
        duals = self.duals - self._inverse[:, out] @ residuals
        duals[out] = 0
        centred = self._shares @ self._targets - self._shares[out] @ residuals
        return duals, centred - self._means @ duals

    def _residuals(self, out: NDArray[np.integer[Any]]) -> Values:
        return np.asarray(np.linalg.solve(self._inverse[np.ix_(out, out)], self.duals[out]))

    @cached_property
    def _inverse(self) -> Values:
        """The matrix that turns targets into duals. It takes the place of the factor."""
        invert: Any = scipy.linalg.get_lapack_funcs("potri", (self._factor,))
        inverse: Values = invert(self._factor, lower=True, overwrite_c=True)[0].T
        for row, values in enumerate(inverse):
            values[row:] -= self._of_ones[row] * self._shares[row:]
            inverse[row:, row] = values[row:]
        return inverse
