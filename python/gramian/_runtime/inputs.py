"""From whatever holds the caller's strings to a tuple of them."""

from collections.abc import Iterable, Mapping, Set
from os import PathLike
from typing import Any

from gramian import _core
from gramian._runtime.errors import InputError, InputTypeError
from gramian._runtime.types import Strings


def as_strings(strings: Strings, name: str) -> _core.Strings:
    """Copy `strings` into the core, which checks each item and names it after `name`."""
    return _core.Strings(as_items(strings, name), name)


def as_items(strings: Strings, name: str) -> tuple[Any, ...]:
    """Unpack any container of strings, without looking at the items."""
    if type(strings) in (list, tuple):
        return tuple(strings)
    if isinstance(strings, str | bytes | bytearray):
        raise InputTypeError(
            f"{name} is a single string, not a collection of them. For one value use "
            f"pair(s, t); for one row or column pass [{name}]."
        )
    if isinstance(strings, PathLike):
        raise InputTypeError(f"{name} is a path. Pass gramian.read(path).texts.")
    if isinstance(strings, Mapping | Set) and type(strings) is not type({}.keys()):
        way_out = f"list({name}.values())" if isinstance(strings, Mapping) else f"sorted({name})"
        raise InputTypeError(
            f"{name} is a {type(strings).__name__}, so it is not clear which string is which "
            f"row. Pass {way_out}."
        )
    column = _only_column(strings, name)
    for converter in ("to_pylist", "tolist", "to_list"):
        if hasattr(column, converter):
            return tuple(getattr(column, converter)())
    if not isinstance(column, Iterable):
        raise InputTypeError(
            f"{name} is {strings!r:.40}, not a collection of strings. Pass a list."
        )
    return tuple(column)


def _only_column(table: Any, name: str) -> Any:
    shape: tuple[int, ...] = getattr(table, "shape", (0,))
    if len(shape) == 1:
        return table
    if len(shape) != 2 or shape[1] != 1:
        raise InputError(
            f"{name} has shape {tuple(shape)}, but must have one string a row. Select the column "
            f"of strings or, if each row is a sequence of tokens, pass nested lists."
        )
    if hasattr(table, "iloc"):
        return table.iloc[:, 0]
    if hasattr(table, "column"):
        return table.column(0)
    return table[:, 0]
