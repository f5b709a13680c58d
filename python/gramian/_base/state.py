"""What a measure keeps between calls: its checked parameters, and its fit.

Neither is ever changed. When a parameter changes, even in place or in a nested measure, the next
call sees that they no longer describe the measure and makes new ones.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter, is_
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

from gramian import _core

T = TypeVar("T")
Signature: TypeAlias = tuple[Any, ...]

_JOB_PARAMETERS = ("n_jobs", "dtype", "progress")
_IMMUTABLE = (int, float, str, bytes, type, type(None), np.generic, np.dtype)


class Index(Protocol):
    """The columns of a matrix, ready for rows."""

    def fill(self, rows: _core.Strings | None, sink: _core.Sink, job: _core.Job) -> None:
        """Give `sink` every cell once. Without `rows`, the columns are the rows."""

    def prepare(self, job: _core.Job) -> None:
        """Build now whatever the first few new rows would otherwise wait for."""


class Once(Generic[T]):
    """A value that is worked out on first use. Threads that race all work out the same."""

    __slots__ = ("value",)

    def __init__(self, value: T | None = None) -> None:
        self.value = value

    def get(self, work_out: Callable[[], T]) -> T:
        if self.value is None:
            self.value = work_out()
        return self.value


@dataclass(frozen=True, eq=False)
class Settings:
    """A measure's parameters at one moment."""

    objects: tuple[Any, ...]
    """The parameters themselves."""
    is_immutable: bool
    signature: Signature
    dtype: Once[np.dtype[np.floating[Any]]] = field(default_factory=Once)
    definition: Once[Any] = field(default_factory=Once)
    """What the measure makes of its own parameters in checking them."""
    pointwise: Once[_core.Measure] = field(default_factory=Once)
    """The core's measure, once `pair` or `diag` has found that it needs no fit."""

    @classmethod
    def of(cls, measure: BaseEstimator) -> "Settings":
        objects = _parameters(measure)
        return cls(objects, all(map(_is_immutable, objects)), signature(measure))

    def describe(self, measure: BaseEstimator) -> bool:
        same = all(map(is_, _parameters(measure), self.objects))
        return same and (self.is_immutable or signature(measure) == self.signature)


@dataclass(frozen=True, eq=False)
class Fitted:
    """The fitted strings, and all that follows from them under one signature."""

    strings: tuple[Any, ...]
    signature: Signature
    notes: dict[str, Any] = field(default_factory=dict)
    """What a wrapper's formulas learn, under their keys. Only these and `strings` are pickled."""
    index: Once[Index] = field(default_factory=Once)
    pointwise: Once[_core.Measure] = field(default_factory=Once)
    """The core's measure with what it learns fixed, for `pair` and `diag`."""
    feature_map: Once[_core.FeatureMap] = field(default_factory=Once)
    warned: Once[bool] = field(default_factory=Once)


def signature(value: Any) -> Signature:
    """All that decides a measure's values, as a copy to compare."""
    if isinstance(value, BaseEstimator):
        kind: type = type(value)
        names = (name for name in _names(kind) if name not in _JOB_PARAMETERS)
        learned = [signature(getattr(value, name, None)) for name in _supervised(value)]
        return kind, [signature(getattr(value, name)) for name in names], learned
    if isinstance(value, list | tuple):
        return type(value), list(map(signature, value))
    if isinstance(value, dict):
        return dict, list(map(signature, value.items()))
    if hasattr(value, "__array__") and not isinstance(value, _IMMUTABLE):
        return type(value), np.asarray(value).tolist()
    return type(value), value


def _parameters(measure: BaseEstimator) -> tuple[Any, ...]:
    kind: type = type(measure)
    return _reader(kind)(measure)


def _supervised(measure: BaseEstimator) -> tuple[str, ...]:
    return getattr(measure, "_from_targets", ())


def _is_immutable(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_immutable, value))
    return isinstance(value, _IMMUTABLE)


@cache
def _names(kind: type) -> tuple[str, ...]:
    return tuple(inspect.signature(kind).parameters)


@cache
def _reader(kind: type) -> Callable[[Any], tuple[Any, ...]]:
    return attrgetter(*_names(kind))
