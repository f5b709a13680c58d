"""What every format is read with, and what it is read into."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

Column: TypeAlias = str | int | None

FORMATS = ("lines", "document", "csv", "tsv", "jsonl", "fasta")
MAX_BYTES = 2**30


@dataclass
class Options:
    format: str | None = None
    text: Column = None
    label: Column = None
    name: Column = None
    header: bool | None = None
    separator: str | None = None
    quoted: bool | None = None
    encoding: str = "utf-8"
    max_bytes: int = MAX_BYTES
    expanded: int = 0

    def expand(self, size: int, where: str) -> None:
        """Count `size` more bytes out of an archive or a compressed file."""
        self.expanded += size
        if self.expanded > self.max_bytes:
            raise ValueError(
                f"{where} expands to more than {self.max_bytes:,} bytes. If that is expected, "
                f"raise the limit, as with max_bytes={4 * self.max_bytes}."
            )


@dataclass
class Records:
    format: str
    texts: list[str]
    labels: list[str] | None = None
    names: list[str] | None = None
    columns: tuple[str, ...] = ()


def some(items: Iterable[str], most: int = 5) -> str:
    """The first few of `items`, for a message."""
    shown = [f"{item:.60}" for item in islice(items, most + 1)]
    return ", ".join(map(repr, shown[:most])) + (", ..." if len(shown) > most else "")
