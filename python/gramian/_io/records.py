"""What every format is read into, a block at a time."""

import enum
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

from gramian._runtime.cells import stored_text

LABEL_SEPARATOR = ";"
# The fields of `Records` that have an entry for each text, or are None.
_BY_TEXT = ("texts", "labels", "names", "groups", "rows")


@dataclass
class Records:
    """Some texts, with what is known of each."""

    format: str
    texts: list[str]
    labels: list[str] | None = None
    names: list[str] | None = None
    columns: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()
    groups: list[str] | None = None
    rows: list[list[Any]] | None = None
    """With all the columns, and values of their own types."""
    has_header: bool = True

    def part(self, rows: slice) -> "Records":
        fields = {name: getattr(self, name) for name in _BY_TEXT}
        return replace(self, **{name: cells and cells[rows] for name, cells in fields.items()})


@dataclass
class Cells:
    """Some rows of a table, column by column."""

    format: str
    header: Sequence[str] | None
    columns: Sequence[Sequence[str]]
    require_strings: Callable[[int], None] | None = None
    """Where cells are typed: raises unless this column was all strings."""
    values: Sequence[Sequence[Any]] | None = None
    """Where cells are typed, and the option `table` is set: the columns before they became text."""


Block: TypeAlias = Records | Cells


class Absent(enum.Enum):
    """The value of a key that a JSON record lacks, which is not the same as null."""

    KEY = enum.auto()


class ListCell(str):
    """A cell that was a list of plain values. Its text is JSON, but as labels they are several."""

    items: list[str]


def file_cell(value: Any) -> str:
    text = stored_text(value)
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        text = ListCell(text)
        text.items = list(map(stored_text, value))
    return text


def joined_records(parts: Sequence[Records]) -> Records:
    if len(parts) == 1:
        return parts[0]
    fields: dict[str, Any] = {name: [getattr(p, name) for p in parts] for name in _BY_TEXT}
    for name, lists in fields.items():
        filled = (cells or [""] * len(part.texts) for cells, part in zip(lists, parts, strict=True))
        fields[name] = _flat(filled) if any(lists) else None
    return replace(parts[0], **fields)


def joined_cells(parts: Sequence[Cells]) -> Cells:
    if len(parts) == 1:
        return parts[0]

    def require_strings(column: int) -> None:
        for part in parts:
            if part.require_strings:
                part.require_strings(column)

    columns = list(map(_flat, zip(*(part.columns for part in parts), strict=True)))
    typed = zip(*(part.values or part.columns for part in parts), strict=True)
    values = list(map(_flat, typed)) if parts[0].values else None
    return replace(parts[0], columns=columns, require_strings=require_strings, values=values)


def _flat(lists: Iterable[Sequence[Any]]) -> list[Any]:
    return list(chain.from_iterable(lists))
