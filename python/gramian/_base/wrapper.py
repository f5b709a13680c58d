"""What the measures that are made of other measures have in common."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import DTypeLike

from gramian import _core
from gramian._base.arithmetic import rounded
from gramian._base.batch import Batch, Values
from gramian._base.formula import Formula, Leaf, Place
from gramian._base.measure import Index, Measure
from gramian._runtime import checks
from gramian._runtime.job import Running, check_job_parameters, thread_count
from gramian._runtime.outputs import Query, Selected
from gramian._runtime.types import ProgressOption, String

_JOB_PARAMETERS = ("n_jobs", "dtype", "progress")


class FormulaIndex:
    """A formula with the strings that it learns from as its columns."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula

    def rows(self, strings: _core.Strings | None) -> Batch:
        return self.formula.fitted if strings is None else Batch(strings)

    def fill(self, rows: _core.Strings | None, sink: _core.Sink, job: _core.Job) -> None:
        self.formula.pour(self.rows(rows), self.formula.fitted, sink, job)

    def prepare(self, job: _core.Job) -> None:
        self.formula.prepare(job)


class Wrapper(Measure):
    """A measure that only has to say which formula it makes of its parts' formulas."""

    _part_names: ClassVar[tuple[str, ...]] = ("measure",)
    dtype: DTypeLike | None  # type: ignore[assignment]

    @abstractmethod
    def _check_parts(self) -> None:
        """Raise if the wrapper's own parameters are wrong, or make no sense with these parts."""

    @abstractmethod
    def _formula(self, place: Place, job: _core.Job) -> Formula: ...

    @property
    def _parts(self) -> list[Measure]:
        parts = (getattr(self, name) for name in self._part_names)
        return [part for part in parts if isinstance(part, Measure)]

    @property
    def _learns(self) -> bool:
        return any(part._learns for part in self._parts)

    def _selection_warning(self) -> str | None:
        return next(filter(None, (part._selection_warning() for part in self._parts)), None)

    # Parts can change without the wrapper hearing of it, so each call compares the parameters.

    def _check(self) -> None:
        self._private_copy()

    def _private_copy(self) -> "Wrapper":
        parameters = _parameters(self)
        copy = self._cache.get("copy")
        if copy is None or _parameters(copy) != parameters:
            copy = checked_copy(self)
            self._cached = {"copy": copy}
        return cast(Wrapper, copy)

    def _index(self, columns: _core.Strings, job: _core.Job) -> Index:
        return FormulaIndex(self._private_copy()._formula(Place("", Batch(columns)), job))

    def _keep(self, columns: _core.Strings, index: Index) -> None:
        copy = self._private_copy()
        super()._keep(columns, index)
        # Without it, the next call would take the index for one of other parameters.
        self._cache["copy"] = copy
        self._learned = cast(FormulaIndex, index).formula.fitted.notes
        self._learned_with = _parameters(self)

    def _reindex(self, job: _core.Job) -> Index:
        if self._learned_with != _parameters(self):
            self._learned, self._learned_with = {}, _parameters(self)
        fitted = Batch(_core.Strings(self.strings_, "Y"), self._learned)
        return FormulaIndex(self._private_copy()._formula(Place("", fitted), job))

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_learned" in state:
            current = state.pop("_learned_with") == _parameters(self)
            state["_learned"] = dict(self._learned) if current else {}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_learned" in state:
            self._learned_with = _parameters(self)

    def _fitted_formula(self, job: _core.Job) -> Formula:
        return cast(FormulaIndex, self._fitted_index(job)).formula

    def _pair_formula(self, job: _core.Job) -> Formula:
        if self._learns:
            return self._fitted_formula(job)
        return self._private_copy()._formula(Place("", None), job)

    def _pair(self, s: String, t: String, job: _core.Job) -> float:
        return float(self._fitting(np.array(self._pair_formula(job).pair(s, t, job))))

    def _diag(self, strings: _core.Strings, job: _core.Job) -> Values:
        return self._fitting(self._pair_formula(job).diag(Batch(strings), job))

    def _selected(self, rows: _core.Strings | None, query: Query, job: _core.Job) -> Selected:
        index = cast(FormulaIndex, self._fitted_index(job))
        selected = index.formula.select(index.rows(rows), index.formula.fitted, query, job)
        self._fitting(selected[0])
        return selected

    def _fitting(self, values: Values) -> Values:
        """`values`, having checked that the result's type can hold them."""
        largest = values.max(initial=0, keepdims=True)
        rounded(np.minimum(largest, np.finfo(np.float64).max), self._dtype().itemsize == 4)
        return values

    # Left at their defaults, `n_jobs`, `dtype` and `progress` follow the parts.

    def _dtype(self) -> np.dtype[np.floating[Any]]:
        return result_type(self)

    def _running(self) -> Running:
        self._check()
        self._dtype()
        return Running(*job_parameters(self))


def formula_of(measure: Measure, place: Place, job: _core.Job) -> Formula:
    return measure._formula(place, job) if isinstance(measure, Wrapper) else Leaf(place, measure)


def nested(measure: Measure) -> Iterator[Measure]:
    """A measure and all that it is made of."""
    yield measure
    if isinstance(measure, Wrapper):
        for part in measure._parts:
            yield from nested(part)


@contextmanager
def sampling(measure: Measure, strings: _core.Strings, job: _core.Job) -> Iterator[None]:
    """If a string of a sample is refused, name it by its position among all `strings`."""
    try:
        yield
    except ValueError:
        for part in nested(measure):
            if not isinstance(part, Wrapper):
                part._index(strings, job)
        raise


def check_measure(name: str, value: Any) -> Measure:
    if isinstance(value, Measure):
        return value
    if isinstance(value, type) and issubclass(value, Measure):
        raise TypeError(f"{name} is a class. Pass an instance, as in {value.__name__}().")
    raise TypeError(f"{name}={value!r:.60} must be one of gramian's measures, such as Spectrum().")


def checked_copy(measure: Measure) -> Measure:
    """An unfitted copy, its parameters checked. Unlike `clone`, it shares functions with state."""
    parameters = measure.get_params(deep=False)
    copies = {name: checked_copy(p) for name, p in parameters.items() if isinstance(p, Measure)}
    copy = type(measure)(**parameters | copies)
    if isinstance(copy, Wrapper):
        copy._check_parts()
    else:
        copy._check()
    return copy


def result_type(measure: Measure) -> np.dtype[np.floating[Any]]:
    if not isinstance(measure, Wrapper) or measure.dtype is not None:
        return checks.float_type(measure.dtype)
    types = map(result_type, measure._parts)
    return max(types, key=lambda dtype: dtype.itemsize, default=np.dtype(np.float64))


def job_parameters(measure: Measure) -> tuple[int | None, ProgressOption]:
    """A measure's `n_jobs` and `progress`, or else the most sparing that its parts ask for."""
    check_job_parameters(measure.n_jobs, measure.progress)
    asked = list(map(job_parameters, measure._parts)) if isinstance(measure, Wrapper) else []
    n_jobs, progress = measure.n_jobs, measure.progress
    if n_jobs is None:
        n_jobs = min((thread_count(n) for n, _ in asked if n is not None), default=None)
    if progress == "auto" and (shown := [p for _, p in asked if p != "auto"]):
        progress = all(shown)
    return n_jobs, progress


def _parameters(value: Any) -> tuple[Any, ...]:
    """All that decides a measure's values, in a form to compare."""
    if isinstance(value, np.ndarray):
        return np.ndarray, value.tolist()
    if not isinstance(value, Measure):
        return type(value), value
    # A copy, because another thread may be adding the cache to the attributes.
    return type(value), {
        name: _parameters(parameter)
        for name, parameter in vars(value).copy().items()
        if name[0] != "_" and name[-1] != "_" and name not in _JOB_PARAMETERS
    }
