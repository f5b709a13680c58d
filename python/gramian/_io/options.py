"""What every format is read with."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from gramian._runtime import checks
from gramian._runtime.errors import warn

Column: TypeAlias = str | int
Format: TypeAlias = Literal[
    "lines", "document", "csv", "tsv", "jsonl", "xlsx", "parquet", "fasta", "fastq", "fasttext"
]

MAX_BYTES = 2**30
# Python takes about this much for each string, however short.
_BYTES_A_LINE = 64
_LINES_ALWAYS_ALLOWED = 2**20

_ROLES = ("text", "label", "name")
_APPLICABLE = {
    **dict.fromkeys(("csv", "tsv"), (*_ROLES, "header", "separator", "quoted")),
    **dict.fromkeys(("jsonl", "parquet"), (*_ROLES, "header")),
    **dict.fromkeys(("fasta", "fastq"), ("label", "name", "separator")),
    "xlsx": (*_ROLES, "header", "sheet"),
}


@dataclass(kw_only=True)
class Options:
    """A call's checked options, and what the call has done so far."""

    format: str | None = None
    text: Column | Sequence[Column] | None = None
    label: Column | None = None
    name: Column | None = None
    header: bool | None = None
    separator: str | None = None
    quoted: bool | None = None
    sheet: Column | None = None
    encoding: str = "utf-8"
    max_bytes: int = MAX_BYTES
    # Whether the rows are wanted as they are, with no column of texts among them.
    whole_rows: bool = False

    texts: tuple[Column, ...] = field(init=False)
    formats_read: set[str] = field(init=False, default_factory=set)
    _bytes: int = field(init=False, default=0)
    _lines: int = field(init=False, default=0)
    _warned: set[str] = field(init=False, default_factory=set)

    def __post_init__(self) -> None:
        if self.format is not None:
            checks.choice("format", self.format, get_args(Format))
        if isinstance(self.text, list | tuple):
            if not self.text:
                raise ValueError("text is an empty list. Name at least one column.")
            self.texts = tuple(_column("text", column) for column in self.text)
        else:
            self.texts = () if self.text is None else (_column("text", self.text),)
        for role in ("label", "name", "sheet"):
            if getattr(self, role) is not None:
                setattr(self, role, _column(role, getattr(self, role)))
        for switch in ("header", "quoted"):
            if getattr(self, switch) is not None:
                setattr(self, switch, checks.flag(switch, getattr(self, switch)))
        mark = self.separator
        if mark is not None and not (
            isinstance(mark, str) and len(mark) == 1 and mark not in '"\r\n'
        ):
            raise ValueError(f"separator={mark!r} must be one character, such as ';' or a tab.")
        checks.integer("max_bytes", self.max_bytes, 1)
        try:
            "".encode(codecs.lookup(self.encoding).name)
        except (LookupError, TypeError):
            raise ValueError(
                f"encoding={self.encoding!r} is not a known text encoding. Common ones are "
                f"'utf-8', 'cp1252', 'latin-1' and 'utf-16'."
            ) from None

    def expand(self, where: str, size: int, lines: int = 0) -> None:
        """Count what has come out of an archive or a compressed file."""
        self._bytes += size
        self._lines += lines
        most_lines = max(self.max_bytes // _BYTES_A_LINE, _LINES_ALWAYS_ALLOWED)
        if self._bytes > self.max_bytes:
            limit = f"{self.max_bytes:,} bytes"
        elif self._lines > most_lines:
            limit = f"{most_lines:,} lines"
        else:
            return
        enough = 4 * max(self.max_bytes, _BYTES_A_LINE * self._lines)
        raise ValueError(
            f"{where} expands to more than {limit}. If that is expected, and there is memory for "
            f"it, raise the limit, as with max_bytes={enough}."
        )

    def unused(self) -> tuple[str, ...]:
        """The options that ask for something which no format that was read has."""
        used = {name for format in self.formats_read for name in _APPLICABLE.get(format, ())}
        asked = (*_ROLES, "header", "separator", "quoted", "sheet")
        return tuple(name for name in asked if getattr(self, name) and name not in used)

    def refuse_unused(self, where: str) -> None:
        for name in self.unused()[:1]:
            kinds = " and ".join(sorted(self.formats_read)).replace("document", "whole documents")
            raise ValueError(
                f"{name}={getattr(self, name)!r} does not apply to {where}, which is read as "
                f"{kinds}. Leave it out, or name another format, as with format='csv'."
            )

    def warn_once(self, topic: str, message: str) -> None:
        """Every batch of a long file, or file of a folder, could say the same."""
        if topic not in self._warned:
            self._warned.add(topic)
            warn(message)


def _column(role: str, column: Any) -> Column:
    if isinstance(column, str):
        if not column:
            raise ValueError(f"{role} is an empty string. Give a name, or a number from 1.")
        return column
    if column == 0 and not isinstance(column, bool):
        raise ValueError(f"{role}=0, but columns and sheets are numbered from 1.")
    return checks.integer(role, column, 1)
