"""Dense features whose dot products approximate a kernel."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from gramian import _core
from gramian._base.arithmetic import positive_eigenpairs, product, spans
from gramian._base.batch import Batch
from gramian._base.interface import fit_index, fitted_index, running
from gramian._base.measure import Measure, StringTransformer
from gramian._base.wrapper import (
    check_measure,
    checked_copy,
    job_parameters,
    result_type,
    sampling,
)
from gramian._runtime import checks
from gramian._runtime.errors import InputError, MemoryLimitError, Setting, warn
from gramian._runtime.inputs import as_items, as_strings
from gramian._runtime.job import Running, counting
from gramian._runtime.naming import public
from gramian._runtime.outputs import check_out, try_to_allocate
from gramian._runtime.types import Floats, Seed, Strings

# Larger batches are no faster.
_MOST_CELLS = 1 << 22
# The matrix, LAPACK's copy and workspace, and the eigenvectors.
_MATRICES_TO_FIT = 5


@public
class Nystroem(StringTransformer):
    """Map strings to dense features whose dot products approximate a kernel.

    `fit` draws landmarks from its strings. The features of a string are its kernel values against
    the landmarks, times the inverse square root of the landmarks' own matrix. Dot products are
    exact where one of the two strings is a landmark. Time and memory are linear in the number of
    strings, which suits linear models, and `PCA` in place of `KernelPCA`.

    Parameters
    ----------
    measure : Measure
        A positive semi-definite kernel; wrap any other measure in `Definite`. It is never fitted
        or changed. What it learns, it learns from the landmarks. Its `dtype` is that of the
        features, and its `n_jobs` and `progress` apply.
    n_components : int, default=1000
        The number of landmarks and of features; at most the number of fitted strings.
    random_state : int, RandomState, Generator or None, default=None
        Decides which strings become landmarks.

    Attributes
    ----------
    components_ : tuple
        The landmarks.
    component_indices_ : ndarray of shape (n_components,)
        Their positions among the fitted strings.
    normalization_ : ndarray of shape (n_components, n_components)
        The pseudo-inverse of the square root of their matrix.
    measure_ : Measure
        A copy of `measure`, fitted on the landmarks.

    Examples
    --------
    >>> from gramian import Spectrum
    >>> features = Nystroem(Spectrum(n=2), n_components=2).fit_transform(["abab", "bab"])
    >>> (features @ features.T).round(9)
    array([[5., 3.],
           [3., 2.]])
    """

    def __init__(
        self,
        measure: Measure,
        n_components: int = 1000,
        random_state: Seed = None,
    ) -> None:
        self.measure = measure
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: Strings, y: object = None) -> Self:
        """Draw the landmarks from `X`. `y` is ignored."""
        measure = self._checked_measure()
        strings = Batch(as_strings(X, "X"))
        count = self._landmark_count(len(strings))
        draw = np.random.RandomState(checks.seed(self.random_state))
        chosen = np.sort(draw.permutation(len(strings))[:count])
        landmarks, matrix = strings.pick(chosen), np.empty((count, count))
        with running(measure) as job, sampling(measure, strings.strings, job):
            fit_index(measure, landmarks, job).fill(None, _core.Sink.dense(matrix), job)
        values, vectors = positive_eigenpairs(matrix)
        self.normalization_ = product(vectors / np.sqrt(values), vectors.T)
        self.component_indices_: NDArray[np.int64] = chosen
        self.components_ = landmarks.items
        self.measure_ = measure
        return self

    def transform(self, X: Strings, *, out: Floats | None = None) -> Floats:
        """Return the features of `X`, a row for each string, computed in batches.

        `out` is a C-contiguous float32 or float64 array or memmap to fill and return.
        """
        return self._features(X, out)

    def _features(self, X: Strings, out: Floats | None) -> Floats:
        """scikit-learn wraps the public methods, and the innermost call decides a frame's index."""
        check_is_fitted(self)
        strings = as_strings(X, "X")
        shape = (len(strings), self._n_features_out)
        features = self._allocate(shape) if out is None else check_out(out, shape)
        with Running(*job_parameters(self.measure)) as job:
            index = fitted_index(self.measure_, job)
            cells = min(job.working_memory // 32, _MOST_CELLS)
            bands = spans(len(strings), max(cells // shape[1], 16))
            with counting("features", len(bands)) as advance:
                for band in bands:
                    rows = strings.slice(band.start, band.stop)
                    values = np.empty((len(rows), shape[1]))
                    index.fill(rows, _core.Sink.dense(values), job)
                    features[band] = product(values, self.normalization_)
                    advance()
        return features

    def fit_transform(self, X: Strings, y: object = None, *, out: Floats | None = None) -> Floats:
        """Fit `X` and return its features. `y` is ignored."""
        items = as_items(X, "X")
        if out is not None:
            count = min(checks.integer("n_components", self.n_components, 1), len(items))
            check_out(out, (len(items), count))
        return self.fit(items)._features(items, out)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _checked_measure(self) -> Measure:
        measure = checked_copy(check_measure("measure", self.measure))
        if not measure.is_psd:
            what = "not positive semi-definite" if measure.is_kernel else "a divergence"
            raise InputError(
                f"Nystroem needs a positive semi-definite kernel, and {measure!r} is {what}. "
                f"Use Nystroem(Definite(measure))."
            )
        return measure

    def _landmark_count(self, strings: int) -> int:
        count = checks.integer("n_components", self.n_components, 1)
        if not strings:
            raise InputError("X is empty. Nystroem needs at least one string to draw from.")
        if count > strings:
            warn(
                Setting("n_components", count),
                f", but X has only {strings} strings. All are landmarks.",
            )
            count = strings
        size = _MATRICES_TO_FIT * 8 * count**2
        if count > 1000 and size > _core.available_memory():
            raise MemoryLimitError(
                Setting("n_components", count),
                f" takes {size / 1000000000.0:,.1f} GB to fit, more than the memory that is left. "
                "Lower it.",
            )
        return count

    def _allocate(self, shape: tuple[int, int]) -> Floats:
        dtype = result_type(self.measure)
        features = try_to_allocate(shape, dtype)
        if features is None:
            raise MemoryLimitError(
                f"{shape[1]:,} features for each of {shape[0]:,} strings take "
                f"{shape[0] * shape[1] * dtype.itemsize / 1e9:,.1f} GB, more than the memory that "
                f"is left. Lower n_components, give the measure dtype=np.float32, transform in "
                f"batches, or pass a memory-mapped file as out=."
            )
        return features
