"""What the measures that are made of other measures have in common."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gramian import _core
from gramian._base.arithmetic import rounded
from gramian._base.batch import Batch, Values
from gramian._base.formula import Formula, Leaf, NodePath
from gramian._base.measure import Measure
from gramian._base.state import Fitted, Index, signature
from gramian._runtime import checks
from gramian._runtime.errors import InputTypeError, Part, Setting
from gramian._runtime.job import Running, check_job_parameters, thread_count
from gramian._runtime.outputs import Query, Selected
from gramian._runtime.types import ProgressOption, String


class FormulaIndex:
    """A formula with the strings that it learns from as its columns."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula

    def rows(self, strings: _core.Strings | None) -> Batch:
        return self.formula.fitted if strings is None else Batch(strings)

    def fill(self, rows: _core.Strings | None, sink: _core.Sink, job: _core.Job) -> None:
        self.formula.write_to(self.rows(rows), self.formula.fitted, sink, job)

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
    def _formula(self, path: NodePath, job: _core.Job) -> Formula: ...

    @property
    def _parts(self) -> list[Measure]:
        values = (getattr(self, name) for name in self._part_names)
        groups = (value if isinstance(value, list | tuple) else [value] for value in values)
        return [part for group in groups for part in group if isinstance(part, Measure)]

    @property
    def _learns(self) -> bool:
        return self._learns_itself or any(part._learns for part in self._parts)

    @property
    def _learns_itself(self) -> bool:
        return False

    @property
    def _matches_featureless(self) -> bool:
        return not self.is_kernel or any(part._matches_featureless for part in self._parts)

    @property
    def _needs_fit(self) -> bool:
        return self._learns_itself or any(part._needs_fit for part in self._parts)

    def _featureless(self, strings: _core.Strings, job: _core.Job) -> NDArray[np.bool_]:
        each = [part._featureless(strings, job) for part in self._private_copy()._parts]
        return np.asarray(np.all(each, axis=0))

    def _selection_warning(self) -> tuple[Part, ...]:
        return next(filter(None, (part._selection_warning() for part in self._parts)), ())

    def _check(self) -> None:
        self._private_copy()

    def _private_copy(self) -> "Wrapper":
        """Formulas are made of this copy, so that the caller's parts are never touched."""
        return cast(Wrapper, self._settings().definition.get(lambda: checked_copy(self)))

    def _fitted_alike(self, measure: Measure) -> Any:
        """`measure`, fitted on the same strings if this is fitted."""
        if self._last_fit is not None:
            measure._last_fit = Fitted(self.strings_, signature(measure))
        return measure

    def _index(self, columns: _core.Strings, job: _core.Job) -> Index:
        return self._index_of(Batch(columns), job)

    def _reindex(self, fitted: Fitted, job: _core.Job) -> Index:
        return self._index_of(Batch(_core.Strings(fitted.strings, "Y"), fitted.notes), job)

    def _index_of(self, columns: Batch, job: _core.Job) -> Index:
        return FormulaIndex(self._private_copy()._formula(NodePath("", columns), job))

    def _notes(self, index: Index) -> dict[str, Any]:
        return cast(FormulaIndex, index).formula.fitted.notes

    def _fitted_formula(self, job: _core.Job) -> Formula:
        return cast(FormulaIndex, self._fitted_index(job)).formula

    def _pair_formula(self, job: _core.Job) -> Formula:
        if self._learns and (self._needs_fit or self._last_fit is not None):
            return self._fitted_formula(job)
        return self._private_copy()._formula(NodePath("", None), job)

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


def formula_of(measure: Measure, path: NodePath, job: _core.Job) -> Formula:
    return measure._formula(path, job) if isinstance(measure, Wrapper) else Leaf(path, measure)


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
        raise InputTypeError(f"{name} is a class. Pass an instance, as in {value.__name__}().")
    raise InputTypeError(
        Setting(name, value), " must be one of gramian's measures, such as Spectrum()."
    )


def checked_copy(measure: Measure) -> Measure:
    """An unfitted copy, its parameters checked. Unlike `clone`, it shares functions with state."""
    parameters = measure.get_params(deep=False)
    if "random_state" in parameters:
        # Drawn once, so that every block and every worker gets the same.
        parameters["random_state"] = checks.seed(parameters["random_state"], 64)
    copy = type(measure)(**{name: _copied(value) for name, value in parameters.items()})
    for name in filter(vars(measure).__contains__, measure._from_targets):
        setattr(copy, name, _copied(getattr(measure, name)))
    if isinstance(copy, Wrapper):
        copy._check_parts()
    else:
        copy._check()
    return copy


def _copied(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    if isinstance(value, np.ndarray | dict):
        return deepcopy(value)
    return checked_copy(value) if isinstance(value, Measure) else value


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
