"""A positive semi-definite kernel from any measure."""

from abc import abstractmethod
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from gramian import _core
from gramian._base.arithmetic import least_eigenvalue, positive_eigenpairs, product, spans
from gramian._base.batch import Batch, Values
from gramian._base.formula import Formula, NodePath, symmetrised
from gramian._base.measure import Measure
from gramian._base.wrapper import Wrapper, check_measure, formula_of
from gramian._runtime import checks
from gramian._runtime.errors import MemoryLimitError
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption, String
from gramian._wrappers.centered import check_enough_to_centre, column_sums, means

# The matrix, LAPACK's copy and workspace, and the eigenvectors.
_MATRICES_TO_REPAIR = 5


@public
class Definite(Wrapper):
    """A kernel whose matrix on the fitted strings is repaired to be positive semi-definite.

    A divergence is first made symmetric and turned into similarities: the means of the row and
    of the column less the grand mean and the divergence, scaled to a root mean square of 1.

    The repair needs the whole training matrix, with memory quadratic and time cubic in the
    fitted strings, and each new string needs its whole row. For many strings use
    ``Nystroem(Definite(measure))``. The linear algebra runs on NumPy's threads.

    With a divergence or with ``repair="shift"``, the training matrix is not what its strings
    would get as new rows. ``m(X)``, ``m(X, X)`` with the very same object, `fit_transform`, and
    `nearest` and `within` without `X` use the training matrix. Everything else uses new rows.

    Parameters
    ----------
    measure : Measure
        A kernel or a divergence. It is never fitted or changed.
    repair : {"clip", "shift"}, default="clip"
        "clip" projects every row on the eigenvectors of positive eigenvalues, which gives the
        nearest positive semi-definite matrix and a true feature map for new strings. "shift"
        raises the training diagonal until no eigenvalue is negative, and leaves new rows alone.
    n_jobs, dtype, progress
        As for `Measure`. Left at their defaults, they follow `measure`.

    Examples
    --------
    >>> import numpy as np
    >>> from gramian import Definite, Distance, Spectrum
    >>> K = Definite(Distance(Spectrum(n=2)), repair="shift")(["banana", "ananas", "cabana"])
    >>> bool(np.linalg.eigvalsh(K).min() > -1e-12)
    True
    """

    def __init__(
        self,
        measure: Measure,
        repair: Literal["clip", "shift"] = "clip",
        *,
        n_jobs: int | None = None,
        dtype: DTypeLike | None = None,
        progress: ProgressOption = "auto",
    ) -> None:
        self.measure = measure
        self.repair = repair
        self.n_jobs = n_jobs
        self.dtype = dtype
        self.progress = progress

    @property
    def is_kernel(self) -> bool:
        return True

    @property
    def is_symmetric(self) -> bool:
        return True

    @property
    def is_psd(self) -> bool:
        return True

    @property
    def _learns_itself(self) -> bool:
        return True

    def _check_parts(self) -> None:
        check_measure("measure", self.measure)
        checks.choice("repair", self.repair, ("clip", "shift"))

    def _formula(self, path: NodePath, job: _core.Job) -> Formula:
        assert path.fitted is not None
        if path.key not in path.fitted.notes:
            _check_room(len(path.fitted))
        inner = symmetrised(formula_of(self.measure, path.below("measure"), job))
        return (_Clipped if self.repair == "clip" else _Shifted)(path, inner, job)


def _check_room(count: int) -> None:
    size = _MATRICES_TO_REPAIR * 8 * count**2
    if count > 1000 and size > _core.available_memory():
        raise MemoryLimitError(
            f"Definite needs the whole training matrix and whole rows. For {count:,} strings its "
            f"repair takes {size / 1e9:,.1f} GB, more than the memory that is left. Fit fewer "
            f"strings, or use Nystroem(Definite(measure)), which repairs a sample."
        )


class _Repaired(Formula):
    """The similarities of a kernel or divergence, before either repair."""

    def __init__(self, path: NodePath, inner: Formula, job: _core.Job) -> None:
        super().__init__(path, inner, is_kernel=True, symmetric=True)
        self._inner = inner
        self._learned: dict[str, Any] = self.fitted.noted(path.key, lambda: self._learn(job))

    @abstractmethod
    def _repair(self, training: Values) -> dict[str, Any]: ...

    @property
    def spare_blocks(self) -> int:
        return 3 + self._inner.spare_blocks

    def _learn(self, job: _core.Job) -> dict[str, Any]:
        training, centring = self._unrepaired(job)
        return centring | self._repair(training)

    def _unrepaired(self, job: _core.Job) -> tuple[Values, dict[str, Any]]:
        """The training matrix, and how a divergence was centred and scaled."""
        fitted, count = self.fitted, len(self.fitted)
        if not self._inner.is_kernel:
            check_enough_to_centre(fitted)
        matrix = self._inner.block(fitted, fitted, job)
        if self._inner.is_kernel:
            return matrix, {}
        offsets = means(column_sums(matrix, fitted.positions), fitted.positions, count)
        size = np.abs(offsets).max()
        matrix = offsets[:, None] + offsets - offsets.mean() - matrix
        np.fill_diagonal(matrix, 0)
        scale = float(np.sqrt(np.square(matrix).sum() / (count * (count - 1))))
        if scale <= 1e-14 * size:
            # Equidistant strings leave only rounding, which must not be scaled up.
            matrix[:], scale = 0, 1.0
        matrix /= scale
        return matrix, {"offsets": offsets, "scale": scale}

    def _similarities(self, costs: Values, row_means: Values, column_means: Values) -> Values:
        grand, scale = self._learned["offsets"].mean(), self._learned["scale"]
        result: Values = (row_means + column_means - grand - costs) / scale
        return result

    def _new_rows(self, rows: Batch, job: _core.Job) -> Values:
        block = self._inner.block(rows, self.fitted, job)
        if self._inner.is_kernel:
            return block
        return self._similarities(block, block.mean(1, keepdims=True), self._learned["offsets"])

    def _bands(self, strings: Batch, job: _core.Job) -> list[slice]:
        """Runs of strings whose whole rows fit in the working memory."""
        row = 16 * (1 + self.spare_blocks) * max(len(self.fitted), 1)
        return spans(len(strings), max(job.working_memory // row, 16))

    def pair(self, s: String, t: String, job: _core.Job) -> float:
        self._inner.pair(s, t, job)  # for errors that name s and t
        return float(self.block(Batch.of(s), Batch.of(t), job)[0, 0])


class _Clipped(_Repaired):
    def _repair(self, training: Values) -> dict[str, Any]:
        values, vectors = positive_eigenpairs(training)
        return {"eigenvalues": values, "features": vectors * np.sqrt(values)}

    def _row_features(self, strings: Batch, job: _core.Job) -> Values:
        known: Values = self._learned["features"]
        if strings.whole is self.fitted:
            return known if strings is self.fitted else known[strings.positions]
        features = np.empty((len(strings), known.shape[1]))
        for band in self._bands(strings, job):
            features[band] = product(self._new_rows(strings.slice(band), job), known)
        features /= self._learned["eigenvalues"]
        return features

    def _column_features(self, strings: Batch, as_rows: Values) -> Values:
        own = self.fitted.find(strings)
        features = as_rows.copy()
        features[own >= 0] = self._learned["features"][own[own >= 0]]
        return features

    def fill(self, rows: Batch, columns: Batch, out: Values, job: _core.Job) -> None:
        right = self._row_features(columns, job)
        left = right if rows is columns else self._row_features(rows, job)
        if columns.whole is not self.fitted:
            right = self._column_features(columns, right)
        out[:] = product(left, right.T)

    def diag(self, strings: Batch, job: _core.Job) -> Values:
        values = np.empty(len(strings))
        for band in self._bands(strings, job):
            part = strings.slice(band)
            left = self._row_features(part, job)
            right = left if part.whole is self.fitted else self._column_features(part, left)
            values[band] = (left * right).sum(axis=1)
        return values


class _Shifted(_Repaired):
    def _repair(self, training: Values) -> dict[str, Any]:
        self.fitted.cached(self.path.key, "training", lambda: training)
        return {"shift": -least_eigenvalue(training)}

    def _training(self, job: _core.Job) -> Values:
        return self.fitted.cached(self.path.key, "training", lambda: self._unrepaired(job)[0])

    def _means(self, strings: Batch, job: _core.Job) -> tuple[Values, Values]:
        """What each string adds to a similarity as the row, and as the column."""
        if strings.whole is self.fitted:
            return (self._learned["offsets"][strings.positions],) * 2

        def work_out(whole: Batch) -> Values:
            result = np.empty(len(whole))
            for band in self._bands(whole, job):
                result[band] = self._inner.block(whole.slice(band), self.fitted, job).mean(axis=1)
            return result

        as_rows, own = strings.per_string(self.path.key, work_out), self.fitted.find(strings)
        return as_rows, np.where(own >= 0, self._learned["offsets"][own], as_rows)

    def fill(self, rows: Batch, columns: Batch, out: Values, job: _core.Job) -> None:
        if rows.whole is columns.whole is self.fitted:
            out[:] = self._training(job)[np.ix_(rows.positions, columns.positions)]
            out[rows.positions[:, None] == columns.positions] += self._learned["shift"]
        elif self._inner.is_kernel:
            self._inner.fill(rows, columns, out, job)
        elif columns is self.fitted:
            out[:] = self._new_rows(rows, job)
        else:
            self._inner.fill(rows, columns, out, job)
            row_means, column_means = self._means(rows, job)[0], self._means(columns, job)[1]
            out[:] = self._similarities(out, row_means[:, None], column_means)

    def diag(self, strings: Batch, job: _core.Job) -> Values:
        if strings.whole is self.fitted:
            unshifted = self._training(job).diagonal()[strings.positions]
            return unshifted + float(self._learned["shift"])
        values = self._inner.diag(strings, job)
        if self._inner.is_kernel:
            return values
        return self._similarities(values, *self._means(strings, job))
