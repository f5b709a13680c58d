"""The distance between two strings in a kernel's feature space."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gramian import _core
from gramian._base.batch import Batch, Values
from gramian._base.cellwise import CellMap, Cellwise, Order
from gramian._base.formula import Formula, NodePath
from gramian._base.measure import Measure
from gramian._base.wrapper import Wrapper, check_measure, formula_of
from gramian._runtime.errors import InputError
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption

# Relative differences below this may be rounding.
_CLOSE = 1e-9


@public
class Distance(Wrapper):
    """The distance ``sqrt(k(s, s) + k(t, t) - 2 * k(s, t))`` of a kernel.

    It is symmetric, never negative and exactly 0 between equal strings, as the precomputed
    distances of scikit-learn and SciPy must be. It is Euclidean if the kernel is positive
    semi-definite.

    Parameters
    ----------
    measure : Measure
        A kernel. It is never fitted or changed.
    n_jobs, dtype, progress
        As for `Measure`. Left at their defaults, they follow `measure`.

    Examples
    --------
    >>> from gramian import Spectrum
    >>> Distance(Spectrum(n=1))(["aaa", "bbbb"])
    array([[0., 5.],
           [5., 0.]])
    """

    def __init__(
        self,
        measure: Measure,
        *,
        n_jobs: int | None = None,
        dtype: DTypeLike | None = None,
        progress: ProgressOption = "auto",
    ) -> None:
        self.measure = measure
        self.n_jobs = n_jobs
        self.dtype = dtype
        self.progress = progress

    @property
    def is_kernel(self) -> bool:
        return False

    @property
    def is_symmetric(self) -> bool:
        return True

    @property
    def is_psd(self) -> bool:
        return False

    @property
    def _is_negative_type(self) -> bool:
        return self.measure.is_psd

    def _selection_warning(self) -> tuple[()]:
        return ()

    def _check_parts(self) -> None:
        if not check_measure("measure", self.measure).is_kernel:
            raise InputError(
                f"Distance takes a kernel, but {self.measure!r} is already a divergence. Use it "
                f"as it is, or Distance(Exp(divergence)) for a symmetric one that is never "
                f"negative."
            )

    def _formula(self, path: NodePath, job: _core.Job) -> Formula:
        inner = formula_of(self.measure, path.below("measure"), job)
        return _FeatureDistance(path, inner, self.measure.is_psd)


class _FeatureDistance(Cellwise):
    def __init__(self, path: NodePath, inner: Formula, psd: bool) -> None:
        super().__init__(path, inner, is_kernel=False, symmetric=True)
        self._psd = psd

    def prepare(self, job: _core.Job) -> None:
        super().prepare(job)
        self.cell_map(self.fitted, self.fitted, job)

    def _self_values(self, strings: Batch, job: _core.Job) -> Values:
        return strings.per_string(self.path.key, lambda whole: self.inner.diag(whole, job))

    def cell_map(self, rows: Batch, columns: Batch, job: _core.Job) -> CellMap:
        row_values, column_values = self._self_values(rows, job), self._self_values(columns, job)
        # The kernel and its diagonal may round differently, which the root would magnify.
        column_firsts = columns.cached(self.path.key, "firsts", lambda: columns.find(columns))
        row_firsts = column_firsts if rows is columns else columns.find(rows)

        def apply(values: Values, down: Any, across: Any) -> None:
            values *= -2
            values += row_values[down] + column_values[across]
            values[(values < 0) | (row_firsts[down] == column_firsts[across])] = 0
            np.sqrt(values, out=values)

        return apply

    def order(self, rows: Batch, columns: Batch, job: _core.Job) -> Order | None:
        """Distance follows the kernel if all self values are alike, or 0 as for an empty string."""
        row_values, column_values = self._self_values(rows, job), self._self_values(columns, job)
        every = np.concatenate([row_values, column_values])
        usual = every[every != 0] if self._psd else every
        if not len(usual) or not 0 < usual.max() <= (least := usual.min()) * (1 + _CLOSE):
            return None

        def bound(values: Values) -> Values:
            maybe_equal = values >= least * (1 - _CLOSE)
            return np.sqrt(np.where(maybe_equal, 0, 2 * least - 2 * values))

        odd_rows, odd_columns = np.flatnonzero(row_values == 0), np.flatnonzero(column_values == 0)
        return Order(bound, odd_rows, odd_columns, odd_bound=float(np.sqrt(least)))
