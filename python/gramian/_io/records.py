"""What every format is read into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple


@dataclass
class Records:
    format: str
    texts: list[str]
    labels: list[str] | None = None
    names: list[str] | None = None
    columns: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()


class Cells(NamedTuple):
    """Some rows of a table, column by column."""

    header: Sequence[str] | None
    columns: Sequence[Sequence[str]]


def some(items: Iterable[str], most: int = 5) -> str:
    """The first few of `items`, for a message."""
    shown = [f"{item:.60}" for item in islice(items, most + 1)]
    return ", ".join(map(repr, shown[:most])) + (", ..." if len(shown) > most else "")
