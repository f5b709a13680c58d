"""From whatever holds the caller's table to its columns, as text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
from narwhals.exceptions import DuplicateError

from gramian._runtime.cells import cell_text
from gramian._runtime.errors import InputError, InputTypeError, Item
from gramian._runtime.inputs import as_items


@dataclass(frozen=True)
class TableView:
    """A table of any kind. Plain strings are the one column "text", and have no header."""

    name: str
    columns: list[Any]
    cells: Callable[[int], Sequence[Any]]
    """A column's values, by its position."""
    has_header: bool = True

    def texts(self, position: int) -> list[str]:
        """The cells of a column, with "" for a missing one."""
        cells = self.cells(position)
        texts = [cell if type(cell) is str else cell_text(cell) for cell in cells]
        if None in texts:
            row = texts.index(None)
            place = f"{self.name}[{self.columns[position]!r}]" if self.has_header else self.name
            raise InputTypeError(
                Item(place, row),
                f" is of type {type(cells[row]).__name__}, but a cell must be text, a number, a "
                f"date or missing. Convert it to str, or pass several columns as a dict of lists.",
            )
        return texts  # type: ignore[return-value]


def as_table(data: Any, name: str) -> TableView:
    """A data frame, a `Table`, a dict of columns, a list of dicts, or strings."""
    try:
        frame = nw.from_native(data, pass_through=True)
    except DuplicateError:
        twice = next(c for c in data.columns if list(data.columns).count(c) > 1)
        raise InputError(f"{name} has several columns called {twice!r}. Rename one.") from None
    if isinstance(frame, nw.LazyFrame) or hasattr(type(data), "compute"):
        raise InputTypeError(f"{name} is a lazy table. Call its collect() or compute() first.")
    if isinstance(frame, nw.DataFrame):
        names = list(frame.columns)
        return TableView(name, names, lambda i: _values(frame.get_column(names[i])))
    if isinstance(data, Mapping):
        keys = list(data)
        return TableView(name, keys, lambda i: _column(data[keys[i]], f"{name}[{keys[i]!r}]"))
    if isinstance(rows := getattr(data, "rows", None), list):
        return TableView(name, list(data.columns), lambda i: [row[i] for row in rows])
    items = _column(data, name)
    if items and all(isinstance(item, Mapping) for item in items):
        keys = list(dict.fromkeys(key for item in items for key in item))
        return TableView(name, keys, lambda i: [item.get(keys[i]) for item in items])
    return TableView(name, ["text"], lambda _: items, has_header=False)


def _column(data: Any, name: str) -> Sequence[Any]:
    series = nw.from_native(data, series_only=True, pass_through=True) if _is_flat(data) else None
    if isinstance(series, nw.Series):
        return _values(series)
    # NumPy's own conversion turns dates into integers, and lengthens a float32.
    if _is_flat(data) and getattr(data.dtype, "kind", "O") in "fmM":
        return list(data)
    return as_items(data, name)


def _is_flat(data: Any) -> bool:
    return len(getattr(data, "shape", ())) == 1 and hasattr(data, "dtype")


def _values(series: nw.Series[Any]) -> Sequence[Any]:
    return list(series.to_numpy()) if series.dtype == nw.Float32 else series.to_list()
