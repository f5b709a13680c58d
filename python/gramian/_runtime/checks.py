"""Checks of parameters, each returning the value as a plain Python object."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian._runtime.errors import InputError, InputTypeError, Item, Setting


def integer(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputTypeError(Setting(name, value), f" must be an int of at least {least}.")
    if int(value) < least:
        raise InputError(Setting(name, value), f" must be at least {least}.")
    return int(value)


def seed(random_state: Any, bits: int = 32) -> int:
    """The one reading of `random_state`: an int itself, or else a draw from what was given."""
    if random_state is None:
        # As in scikit-learn, `np.random.seed` then decides.
        return int(np.random.randint(2**31))  # noqa: NPY002
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if isinstance(random_state, bool) or not isinstance(random_state, Integral):
        raise InputTypeError(
            Setting("random_state", random_state),
            " must be an int of at least 0, None, or NumPy's RandomState or Generator.",
        )
    return integer("random_state", random_state, 0) % (1 << bits)


def neighbours(k: int, columns: int, others: bool) -> None:
    if k > columns - others:
        raise InputError(
            Setting("k", k),
            f", but there are only {max(columns - others, 0)} "
            f"{'other ' if others else ''}fitted strings to choose from. Lower k.",
        )


def number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputTypeError(Setting(name, value), " must be a number.")
    if not math.isfinite(value):
        raise InputError(Setting(name, value), " must be a finite number.")
    return float(value)


def positive(name: str, value: Any, why: str = "") -> float:
    checked = number(name, value)
    if checked <= 0:
        raise InputError(Setting(name, value), f" must be greater than 0{why and ': '}{why}.")
    return checked


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputTypeError(Setting(name, value), " must be True or False.")
    return bool(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(Setting(name, value), f" must be one of {', '.join(map(repr, options))}.")
    return str(value)


def float_type(value: Any) -> np.dtype[np.floating[Any]]:
    try:
        dtype = np.dtype(value)
    except TypeError:
        dtype = np.dtype(object)
    if dtype not in (np.float64, np.float32):
        raise InputError(Setting("dtype", value), " must be np.float64 or np.float32.")
    return np.dtype(np.float32) if dtype == np.float32 else np.dtype(np.float64)


def weights(value: Any, count: int, of: str) -> NDArray[np.float64]:
    """One finite number for each of `count` strings, or ones."""
    if value is None:
        return np.ones(count)
    try:
        array = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"weights must be numbers, one for each string of {of}.") from error
    # scikit-learn keeps a binary classifier's coefficients as one row.
    if array.shape not in ((count,), (1, count)):
        raise InputError(
            f"weights has shape {array.shape}, but {of} has {count} strings. Pass one for each."
        )
    array = array.reshape(count)
    for position in np.flatnonzero(~np.isfinite(array))[:1]:
        raise InputError(
            Item("weights", int(position)), f" is {array[position]}. Pass finite numbers."
        )
    return array
