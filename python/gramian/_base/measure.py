"""The protocol that every measure follows."""

import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Real
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metadata_routing import UNUSED

from gramian import _core
from gramian._base.state import Fitted, Once, Settings, signature
from gramian._base.state import Index as Index
from gramian._runtime import checks
from gramian._runtime.errors import (
    InputError,
    InputTypeError,
    MemoryLimitError,
    Part,
    Setting,
    warn,
)
from gramian._runtime.inputs import as_items, as_strings
from gramian._runtime.job import Running, check_job_parameters, silent
from gramian._runtime.naming import public
from gramian._runtime.outputs import Query, Selected, allocate, check_out, dense_sink
from gramian._runtime.selection import unmatched
from gramian._runtime.types import Floats, ProgressOption, String, Strings

WRAP_IT = "wrap it in gramian.gp.StringKernel"
FORMAT_VERSION = 3

# `Sum` and `Product` are measures themselves, so their module enters here what makes them.
OPERATORS: dict[str, Callable[[Any, Any], "Measure"]] = {}


class Pickled:
    """Pickles that carry their format's version."""

    def __getstate__(self) -> dict[str, Any]:
        # One step, because another thread may be adding an attribute.
        return self.__dict__ | {"_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("_format_version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"This {type(self).__name__} was pickled in format {version} by a newer gramian, "
                f"and gramian {_core.__version__} reads formats up to {FORMAT_VERSION}. "
                f"Upgrade gramian."
            )
        self.__dict__.update(state)


class StringTransformer(Pickled, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer from strings to numbered columns."""

    # `out` says where the result goes. It is no property of the samples, to be routed.
    __metadata_request__transform: ClassVar = {"out": UNUSED}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


@public
class Measure(StringTransformer, ABC):
    """The base of every kernel and divergence: a scikit-learn transformer and a callable.

    ``m(X, Y)`` equals ``clone(m).fit(Y).transform(X)``, and ``m(X)`` equals ``m(X, X)``. Whatever
    a measure learns, it learns from the columns, and a row never depends on the other rows.
    Use this class for ``isinstance`` and annotations; subclassing it is not supported.

    `X` and `Y` are iterables of `str`, of `bytes` or of token lists: lists, generators, NumPy
    arrays, pandas or Polars series, Arrow arrays, or frames of one column.

    Parameters
    ----------
    n_jobs : int or None, default=None
        Threads. None means all cores or, inside a joblib or Dask worker, its share. Negative
        values count back from all cores, as in joblib. Results do not depend on it.
    dtype : np.float64 or np.float32, default=np.float64
        The type of the results. Sums are made in float64 or exactly, and rounded once.
    progress : "auto" or bool, default="auto"
        Show a bar. "auto" does on a terminal or in a notebook, once a call has taken two seconds.

    Attributes
    ----------
    strings_ : tuple
        The fitted strings.
    """

    n_jobs: int | None
    dtype: DTypeLike
    progress: ProgressOption
    _last_settings: Settings | None = None
    _last_fit: Fitted | None = None
    # Attributes that are learned from `y`, and so count as parameters wherever there is none.
    _from_targets: ClassVar[tuple[str, ...]] = ()

    @property
    def strings_(self) -> tuple[Any, ...]:
        if self._last_fit is None:
            raise NotFittedError(f"{self!r} is not fitted. Call fit(strings) first.")
        return self._last_fit.strings

    @property
    @abstractmethod
    def is_kernel(self) -> bool:
        """True if larger values mean more alike, False for a divergence or distance."""

    @property
    @abstractmethod
    def is_symmetric(self) -> bool:
        """Whether swapping the two strings never changes the value."""

    @property
    @abstractmethod
    def is_psd(self) -> bool:
        """Whether ``m(X)`` is always positive semi-definite."""

    @classmethod
    def suggested(cls, **parameters: Any) -> Self:
        """Return the measure with defaults that compare texts well without tuning.

        A kernel is normalised, and an n-gram measure has a range of `n` that suits its unit. These
        are the defaults of every command but ``gram``.

        Examples
        --------
        >>> import gramian as gr
        >>> gr.Bhattacharyya.suggested(unit="word")
        Bhattacharyya(n=(1, 2), normalize=True, unit='word')
        """
        known = inspect.signature(cls).parameters
        defaults: dict[str, Any] = {"normalize": True} if "normalize" in known else {}
        if orders := getattr(cls, "suggested_n", None):
            defaults["n"] = orders.get(parameters.get("unit", "char"), known["n"].default)
        return cls(**defaults | parameters)

    def __call__(
        self, X: Strings, Y: Strings | None = None, *, out: Floats | None = None
    ) -> Floats:
        """Return the matrix with a row for each of `X` and a column for each of `Y`.

        `Y` defaults to `X`. The measure's fitted state is neither used nor changed. `out` is a
        C-contiguous float32 or float64 array or memmap to fill and return.
        """
        with self._running() as job:
            rows = as_items(X, "X")
            if Y is None or Y is X:
                result = self._result((len(rows), len(rows)), out)
                index = self._index(_core.Strings(rows, "X"), job)
                index.fill(None, dense_sink(result, job), job)
            else:
                columns = as_items(Y, "Y")
                result = self._result((len(rows), len(columns)), out)
                row_strings = _core.Strings(rows, "X")
                index = self._index(_core.Strings(columns, "Y"), job)
                index.fill(row_strings, dense_sink(result, job), job)
        return result

    def pair(self, s: String, t: String) -> float:
        """Return the value of two strings, `s` as the row and `t` as the column."""
        with self._running() as job:
            return self._rounded(self._pair(s, t, job))

    def diag(self, X: Strings) -> Floats:
        """Return the value of each string with itself, without computing the matrix."""
        with self._running() as job:
            return self._diag(as_strings(X, "X"), job).astype(self._dtype(), copy=False)

    def fit(self, X: Strings, y: object = None) -> Self:
        """Index `X`, once, as the columns of later calls. `y` is ignored."""
        with self._running() as job:
            columns = as_strings(X, "X")
            index = self._index(columns, job)
            index.prepare(job)
            self._keep(columns, index)
        return self

    def transform(self, X: Strings, *, out: Floats | None = None) -> Floats:
        """Return the matrix with a row for each of `X` and a column for each fitted string."""
        with self._running() as job:
            rows = as_items(X, "X")
            result = self._result((len(rows), len(self.strings_)), out)
            self._fitted_index(job).fill(_core.Strings(rows, "X"), dense_sink(result, job), job)
        return result

    def fit_transform(self, X: Strings, y: object = None, *, out: Floats | None = None) -> Floats:
        """Fit `X` and return its matrix with itself. `y` is ignored."""
        return self._fit_transform(X, out)

    def _fit_transform(self, X: Strings, out: Floats | None) -> Floats:
        """scikit-learn wraps the public methods, and the innermost call decides a frame's index."""
        with self._running() as job:
            items = as_items(X, "X")
            result = self._result((len(items), len(items)), out)
            columns = _core.Strings(items, "X")
            index = self._index(columns, job)
            index.fill(None, dense_sink(result, job), job)
            self._keep(columns, index)
        return result

    def nearest(self, X: Strings | None = None, k: int = 10) -> tuple[Floats, NDArray[np.int64]]:
        """Find the `k` best fitted strings for each of `X`, exactly and without the whole matrix.

        Best is largest for a kernel and smallest for a divergence; ties go to the lower index.
        Without `X`, each fitted string is compared with the others.

        A string without n-grams matches nothing. Most kernels say so by their value. Under a
        divergence, `Heat` or a prior, that string's row holds NaN and -1.

        Returns
        -------
        values, indices : ndarray of shape (len(X), k)
            Best first.
        """
        k = checks.integer("k", k, 1)
        checks.neighbours(k, len(self.strings_), others=X is None)
        (values, indices, _), featureless = self._select(X, k, 0.0)
        found = values.reshape(-1, k), indices.reshape(-1, k)
        return found if featureless is None else unmatched(*found, featureless)

    def within(self, X: Strings | None = None, threshold: float | None = None) -> "csr_array[Any]":
        """Return the cells at least as good as `threshold`, as a SciPy CSR array.

        Those are the values ``>= threshold`` for a kernel and ``<= threshold`` for a divergence.
        A kept value of 0 is stored explicitly. Without `X`, each fitted string is compared with
        the others, and the diagonal is left out. So are the strings that `nearest` does not match.
        """
        if threshold is None:
            hint = f"within(threshold={X})" if isinstance(X, Real) else "within(X, 0.8)"
            raise InputTypeError(f"within() needs a threshold, as in {hint}.")
        selected, featureless = self._select(X, None, checks.number("threshold", threshold))
        values, indices, offsets = selected
        if featureless is not None and len(values):
            columns = featureless if X is None else self._featureless_columns()
            dropped = np.repeat(featureless, np.diff(offsets)) | columns[indices]
            kept = np.flatnonzero(~dropped)
            values, indices, offsets = values[kept], indices[kept], kept.searchsorted(offsets)
        return csr_array((values, indices, offsets), shape=(len(offsets) - 1, len(self.strings_)))

    # Makes NumPy's scalars leave `+` and `*` to the methods below.
    __array_ufunc__ = None

    def __add__(self, other: "Measure | float") -> "Measure":
        return OPERATORS["+"](self, other)

    def __radd__(self, other: float) -> "Measure":
        return OPERATORS["+"](other, self)

    def __mul__(self, other: "Measure | float") -> "Measure":
        return OPERATORS["*"](self, other)

    def __rmul__(self, other: float) -> "Measure":
        return OPERATORS["*"](other, self)

    # A Gaussian process given a bare measure never calls it. It only shows it in its own error,
    # or takes it for a constant and asks NumPy for its logarithm.

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        checker = sys._getframe(1)
        is_refused = checker.f_code.co_name == "validate_parameter_constraints" and str(
            checker.f_locals.get("caller_name")
        ).startswith("GaussianProcess")
        return self._shown(N_CHAR_MAX) + f" ({WRAP_IT})" * is_refused

    def log(self) -> NoReturn:
        raise InputTypeError(f"{self!r} is no kernel of a Gaussian process: {WRAP_IT}.")

    def _shown(self, most: int) -> str:
        return str(super().__repr__(most))

    # What each measure supplies.

    @abstractmethod
    def _check(self) -> None:
        """Raise if one of the measure's own parameters is wrong."""

    @abstractmethod
    def _index(self, columns: _core.Strings, job: _core.Job) -> Index:
        """Read the columns and learn from them, leaving `self` as it is."""

    @abstractmethod
    def _pair(self, s: String, t: String, job: _core.Job) -> float: ...

    @abstractmethod
    def _diag(self, strings: _core.Strings, job: _core.Job) -> NDArray[np.float64]: ...

    @property
    def _learns(self) -> bool:
        """Whether a value depends on the other columns, so that `pair` and `diag` need a fit."""
        return False

    @property
    def _needs_fit(self) -> bool:
        """Whether `pair` and `diag` cannot do without what it learns."""
        return self._learns

    @property
    def _is_negative_type(self) -> bool:
        """Whether it is a squared Euclidean distance, so that its Exp is PSD (Schoenberg, 1938)."""
        return False

    @property
    def _matches_featureless(self) -> bool:
        """Whether a string without n-grams may get more than the least that a kernel gives."""
        return True

    @abstractmethod
    def _featureless(self, strings: _core.Strings, job: _core.Job) -> NDArray[np.bool_]:
        """Which strings have none of the n-grams that it compares. It needs no fit."""

    def _selected(self, rows: _core.Strings | None, query: Query, job: _core.Job) -> Selected:
        width = len(self.strings_)
        sink = query.sink((width if rows is None else len(rows), width), self.is_kernel)
        self._fitted_index(job).fill(rows, sink, job)
        return sink.take(job)

    def _selection_warning(self) -> tuple[Part, ...]:
        """Why `nearest` and `within` would mislead with these parameters, if they would."""
        return ()

    # The state between calls.

    def _settings(self) -> Settings:
        settings = self._last_settings
        if settings is None or not settings.describe(self):
            settings = self._last_settings = Settings.of(self)
        return settings

    def _fitted(self) -> Fitted:
        """The fit, begun afresh on the same strings if a parameter has changed since."""
        fitted, current = self._last_fit, self._settings().signature
        if fitted is None or fitted.signature != current:
            fitted = self._last_fit = Fitted(self.strings_, current)
        return fitted

    def _keep(self, columns: _core.Strings, index: Index) -> None:
        current = self._settings().signature
        self._last_fit = Fitted(columns.items, current, self._notes(index), Once(index))

    def _notes(self, index: Index) -> dict[str, Any]:
        """What a pickle must hold of `index`, beside its strings."""
        return {}

    def _reindex(self, fitted: Fitted, job: _core.Job) -> Index:
        return self._index(_core.Strings(fitted.strings, "Y"), job)

    def _fitted_index(self, job: _core.Job) -> Index:
        fitted = self._fitted()
        return fitted.index.get(lambda: self._reindex(fitted, job))

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_last_settings", None)
        if (fitted := state.pop("_last_fit", None)) is not None:
            state["strings_"] = fitted.strings
            if fitted.notes and fitted.signature == signature(self):
                state["_learned"] = dict(fitted.notes)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        strings, notes = state.pop("strings_", None), state.pop("_learned", {})
        super().__setstate__(state)
        if strings is not None:
            self._last_fit = Fitted(strings, signature(self), notes)

    def __sklearn_is_fitted__(self) -> bool:
        return self._last_fit is not None

    @property
    def _n_features_out(self) -> int:
        return len(self.strings_)

    # The steps that the public methods share.

    def _dtype(self) -> np.dtype[np.floating[Any]]:
        """The result's type, having checked the parameters that every measure has."""
        return self._settings().dtype.get(self._checked_dtype)

    def _checked_dtype(self) -> np.dtype[np.floating[Any]]:
        check_job_parameters(self.n_jobs, self.progress)
        return checks.float_type(self.dtype)

    def _running(self) -> Running:
        self._dtype()
        self._check()
        return Running(self.n_jobs, self.progress)

    def _rounded(self, value: float) -> float:
        return float(np.float32(value)) if self._dtype().itemsize == 4 else value

    def _result(self, shape: tuple[int, int], out: Floats | None) -> Floats:
        return allocate(shape, self._dtype()) if out is None else check_out(out, shape)

    def _select(
        self, X: Strings | None, k: int | None, threshold: float
    ) -> tuple[tuple[Floats, NDArray[np.int64], NDArray[np.int64]], NDArray[np.bool_] | None]:
        """The cells, and which rows are featureless if that can matter."""
        with self._running() as job:
            rows = None if X is None else as_strings(X, "X")
            width = len(self.strings_)
            shape = (width if rows is None else len(rows), width)
            if k is not None and shape[0] * k > 1 << 20:
                _check_room_for_neighbours(shape[0], k)
            warned = self._fitted().warned
            if not warned.value and (warning := self._selection_warning()):
                warned.value = True
                warn(*warning)
            query = Query(k, threshold, X is None, self._dtype().itemsize == 4)
            values, indices, offsets = self._selected(rows, query, job)
            featureless = None
            if self._matches_featureless:
                asked = _core.Strings(self.strings_, "Y") if rows is None else rows
                featureless = self._featureless(asked, silent(job))
        return (values.astype(self._dtype(), copy=False), indices, offsets), featureless

    def _featureless_columns(self) -> NDArray[np.bool_]:
        with self._running() as job:
            return self._featureless(_core.Strings(self.strings_, "Y"), silent(job))


def _check_room_for_neighbours(rows: int, k: int) -> None:
    size = 32 * rows * k
    if size > _core.available_memory():
        raise MemoryLimitError(
            Setting("k", k),
            f" neighbours for each of {rows:,} strings need {size / 1000000000.0:,.1f} GB, more "
            "than the memory that is left. Lower k, or pass X in batches.",
        )
