"""A divergence less each column's mean."""

from typing import cast

import numpy as np
from numpy.typing import DTypeLike

from gramian import _core
from gramian._base.arithmetic import spans
from gramian._base.batch import Batch, Positions, Values
from gramian._base.cellwise import CellMap, Cellwise
from gramian._base.formula import Formula, NodePath
from gramian._base.measure import Measure
from gramian._base.wrapper import Wrapper, check_measure, formula_of
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption

# Adding and subtracting this rounds a value to a multiple of 2**-20.
_GRID = 1.5 * 2**32


@public
class Centered(Wrapper):
    """A divergence with each column's mean over the other fitted strings subtracted.

    A long reference describes every query cheaply and so becomes everyone's neighbour. Centring
    takes that advantage away. It helps most where lengths differ, and can hurt where they do not.
    `fit` visits every pair of the fitted strings, in blocks. In `pair` and `diag`, a string that
    was not fitted has its mean over all the fitted strings subtracted.

    Parameters
    ----------
    measure : Measure
        A divergence. It is never fitted or changed.
    n_jobs, dtype, progress
        As for `Measure`. Left at their defaults, they follow `measure`.

    Attributes
    ----------
    offsets_ : ndarray
        What is subtracted from the column of each fitted string.

    Examples
    --------
    >>> from gramian import Distance, Spectrum
    >>> lengths = Centered(Distance(Spectrum(n=1))).fit(["a", "aa", "aaaaaa"])
    >>> lengths.offsets_
    array([3. , 2.5, 4.5])
    >>> lengths.transform(["aaa"])  # 2, 1 and 3 before centring
    array([[-1. , -1.5, -1.5]])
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
        return False

    @property
    def is_psd(self) -> bool:
        return False

    @property
    def offsets_(self) -> Values:
        with self._running() as job:
            formula = cast(LessColumnMeans, self._fitted_formula(job))
            return formula.offsets(formula.fitted, job).copy()

    @property
    def _learns_itself(self) -> bool:
        return True

    def _check_parts(self) -> None:
        if check_measure("measure", self.measure).is_kernel:
            raise InputError(
                f"Centered takes a divergence, but {self.measure!r} is a kernel, which would lose "
                "its symmetry. Use ",
                Setting("normalize", True),
                " against the effect of length, scikit-learn's KernelCenterer to centre its "
                "features, or Centered(Distance(kernel)).",
            )

    def _formula(self, path: NodePath, job: _core.Job) -> Formula:
        inner = formula_of(self.measure, path.below("measure"), job)
        check_enough_to_centre(inner.fitted)
        return LessColumnMeans(path, inner, is_kernel=False, symmetric=False)


class LessColumnMeans(Cellwise):
    def prepare(self, job: _core.Job) -> None:
        super().prepare(job)
        self.offsets(self.fitted, job)

    def fill(self, rows: Batch, columns: Batch, out: Values, job: _core.Job) -> None:
        self.inner.fill(rows, columns, out, job)
        if rows is columns is self.path.fitted:
            own = rows.positions
            rows.noted(self.path.key, lambda: means(column_sums(out, own), own, len(rows)))
        self.finish(rows, columns, out, job)

    def cell_map(self, rows: Batch, columns: Batch, job: _core.Job) -> CellMap:
        offsets = self.offsets(columns, job)
        return lambda values, _, across: np.subtract(values, offsets[across], out=values)

    def offsets(self, columns: Batch, job: _core.Job) -> Values:
        return columns.per_string(self.path.key, lambda whole: self._work_out(whole, job))

    def _work_out(self, columns: Batch, job: _core.Job) -> Values:
        own = columns.positions if columns is self.fitted else self.fitted.find(columns)
        learned: Values | None = self.fitted.notes.get(self.path.key)
        if learned is not None and (own >= 0).all():
            return learned[own]
        return means(self.sums(self.fitted, columns, own, job), own, len(self.fitted))

    def sums(self, rows: Batch, columns: Batch, own: Positions, job: _core.Job) -> Values:
        """The `column_sums` of the inner matrix, tile by tile."""
        sums = np.zeros((2, len(columns)))
        for down, across, values, mirrored in self.inner.tiles(rows, columns, job):
            sums[:, across] += column_sums(values, own[across] - down.start)
            if mirrored:
                sums[:, down] += column_sums(values.T, own[down] - across.start)
        return sums


def check_enough_to_centre(fitted: Batch) -> None:
    if len(fitted) < 2:
        raise InputError(
            f"Centring compares each fitted string with the others, so it needs at least two, "
            f"not {len(fitted)}. Fit more strings; for a single value, fit and then call pair()."
        )


def column_sums(block: Values, own: Positions) -> Values:
    """Each column's sum without its row `own`, if the block has it, as a coarse and a fine part.

    Both parts add up without rounding for values of ordinary size, so a mean does not depend on
    how the matrix was cut into blocks.
    """
    sums = np.zeros((2, block.shape[1]))
    for across in spans(block.shape[1], 512):
        for down in spans(len(block), 128):
            fine = block[down, across].copy(order="K")
            skipped = np.flatnonzero((down.start <= own[across]) & (own[across] < down.stop))
            fine[own[across][skipped] - down.start, skipped] = 0
            coarse = fine + _GRID
            coarse -= _GRID
            fine -= coarse
            sums[0, across] += coarse.sum(axis=0)
            sums[1, across] += fine.sum(axis=0)
    return sums


def means(sums: Values, own: Positions, fitted: int) -> Values:
    result: Values = (sums[0] + sums[1]) / (fitted - (own >= 0))
    return result
