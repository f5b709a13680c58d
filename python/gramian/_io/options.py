"""What every format is read with."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from gramian._runtime import checks
from gramian._runtime.errors import InputError, Part, Setting, warn

Column: TypeAlias = str | int
Format: TypeAlias = Literal[
    "lines", "document", "csv", "tsv", "jsonl", "xlsx", "parquet", "fasta", "fastq", "fasttext"
]

MAX_BYTES = 2**30
# Python takes about this much for each string, however short.
_BYTES_A_LINE = 64
_LINES_ALWAYS_ALLOWED = 2**20

_ROLES = ("text", "label", "name", "group")
_APPLICABLE = {
    **dict.fromkeys(("csv", "tsv"), (*_ROLES, "header", "separator", "quoted")),
    **dict.fromkeys(("jsonl", "parquet"), (*_ROLES, "header")),
    **dict.fromkeys(("fasta", "fastq"), ("label", "name", "group", "separator", "per_file")),
    "xlsx": (*_ROLES, "header", "sheet"),
}


@dataclass(kw_only=True)
class Options:
    """A call's checked options, and what the call has done so far."""

    format: str | None = None
    text: Column | Sequence[Column] | None = None
    label: Column | None = None
    name: Column | None = None
    group: Column | None = None
    header: bool | None = None
    separator: str | None = None
    quoted: bool | None = None
    sheet: Column | None = None
    encoding: str = "utf-8"
    max_bytes: int = MAX_BYTES
    per_file: bool | str = False
    # Whether the rows are wanted as they are, with no column of texts among them.
    whole_rows: bool = False
    # Whether they are wanted beside the texts.
    table: bool = False
    # Whether a text file comes in many blocks, of which the first settles every guess, or in one.
    streaming: bool = False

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
                raise InputError(Setting("text"), " is an empty list. Name at least one column.")
            self.texts = tuple(_column("text", column) for column in self.text)
        else:
            self.texts = () if self.text is None else (_column("text", self.text),)
        for role in ("label", "name", "group", "sheet"):
            if getattr(self, role) is not None:
                setattr(self, role, _column(role, getattr(self, role)))
        for switch in ("header", "quoted"):
            if getattr(self, switch) is not None:
                setattr(self, switch, checks.flag(switch, getattr(self, switch)))
        mark = self.separator = "\t" if self.separator in ("tab", r"\t") else self.separator
        if mark is not None and not (
            isinstance(mark, str) and len(mark) == 1 and mark not in '"\r\n'
        ):
            raise InputError(
                Setting("separator", mark), " must be one character, such as ';', or 'tab'."
            )
        checks.flag("table", self.table)
        if self.per_file != "auto":
            self.per_file = checks.flag("per_file", self.per_file)
        checks.integer("max_bytes", self.max_bytes, 1)
        try:
            "".encode(codecs.lookup(self.encoding).name)
        except (LookupError, TypeError):
            raise InputError(
                Setting("encoding", self.encoding),
                " is not a known text encoding. Common ones are "
                "'utf-8', 'cp1252', 'latin-1' and 'utf-16'.",
            ) from None

    def expand(self, where: str, size: int, lines: int = 0) -> None:
        """Count what has come out of an archive or a compressed file."""
        self._bytes += size
        self._lines += lines
        most_lines = max(self.max_bytes // _BYTES_A_LINE, _LINES_ALWAYS_ALLOWED)
        if self._bytes > self.max_bytes:
            raise self.too_large(f"{where} expands to more than {self.max_bytes:,} bytes")
        if self._lines > most_lines:
            raise self.too_large(f"{where} expands to more than {most_lines:,} lines")

    def too_large(self, trouble: str) -> InputError:
        enough = max(4 * self.max_bytes, 2 * self._bytes, 2 * _BYTES_A_LINE * self._lines)
        return InputError(
            f"{trouble}. If that is expected, and there is the memory, raise the limit, as with ",
            Setting("max_bytes", enough),
            ".",
        )

    @property
    def asked(self) -> list[Column]:
        """The columns that were given a role."""
        return [*self.texts, *filter(None, (self.label, self.name, self.group))]

    def unused(self) -> tuple[str, ...]:
        """The options that ask for something which no format that was read has."""
        used = {name for format in self.formats_read for name in _APPLICABLE.get(format, ())}
        asked: tuple[str, ...] = (*_ROLES, "header", "separator", "quoted", "sheet")
        asked += ("per_file",) * (self.per_file is True)
        return tuple(name for name in asked if getattr(self, name) and name not in used)

    def refuse_unused(self, where: str) -> None:
        for name in self.unused()[:1]:
            kinds = " and ".join(sorted(self.formats_read)).replace("document", "whole documents")
            raise InputError(
                Setting(name, getattr(self, name)),
                f" does not apply to {where}, which is read as {kinds}. Leave it out, or name "
                f"another format, as with ",
                Setting("format", "csv"),
                ".",
            )

    def warn_once(self, topic: str, *parts: Part) -> None:
        """Every batch of a long file, or file of a folder, could say the same."""
        if topic not in self._warned:
            self._warned.add(topic)
            warn(*parts)


def _column(role: str, column: Any) -> Column:
    if isinstance(column, str):
        if not column:
            raise InputError(Setting(role), " is an empty string. Give a name, or a number from 1.")
        return column
    if column == 0 and not isinstance(column, bool):
        raise InputError(Setting(role, 0), ", but columns and sheets are numbered from 1.")
    return checks.integer(role, column, 1)


# The way out of a file that only looks like a table or like sequences.
AS_LINES: tuple[Part, ...] = ("for one string a line, pass ", Setting("format", "lines"), ".")
