"""`read` and its result."""

import codecs
import os
import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gramian._reading.bytes import even_line_ends
from gramian._reading.folder import read_bytes, read_path
from gramian._reading.records import FORMATS, MAX_BYTES, Column, Options, Records, some
from gramian._runtime import checks
from gramian._runtime.naming import public
from gramian._runtime.warning import warn


@public
@dataclass(frozen=True, repr=False)
class Corpus:
    """The strings that `read` found, in the order of their rows or of their files' paths.

    Attributes
    ----------
    texts : list of str
    labels : list of str or None
        One for each text, or None if the source has no labels. An empty cell gives ``""``.
    names : list of str
        One for each text: its path in the folder, its identifier, or else its number from 1.
    format : str or None
        The format that was read, such as ``"csv"``. A folder of documents is ``"document"``.
    columns : tuple of str
        The names of all a table's columns, or their numbers if it has no header.
    has_names : bool
        Whether the names are the source's own, and not only numbers.
    """

    texts: list[str]
    labels: list[str] | None
    names: list[str]
    format: str | None = field(default=None, compare=False, kw_only=True)
    columns: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    has_names: bool = field(default=True, compare=False, kw_only=True)

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        labels = "no" if self.labels is None else f"{len(set(self.labels)):,}"
        return f"<Corpus of {len(self):,} texts with {labels} labels>"


@public
def read(
    path: str | os.PathLike[str],
    *,
    format: Literal["lines", "document", "csv", "tsv", "jsonl", "fasta"] | None = None,
    text: str | int | None = None,
    label: str | int | None = None,
    name: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    quoted: bool | None = None,
    encoding: str = "utf-8",
    lowercase: bool = False,
    collapse_whitespace: bool = False,
    max_bytes: int = MAX_BYTES,
) -> Corpus:
    """Read texts, labels and names from a folder, an archive or a file.

    Line ends become ``"\\n"`` and Unicode is composed (NFC). Empty rows are skipped. Anything
    else that is left out, and any text that is empty, is named in a warning.

    Parameters
    ----------
    path : str or path
        A folder of documents, or of one folder for each label; a tar or zip archive of one, or a
        path that goes on inside it; a file, which may be compressed with gzip, bzip2 or xz; or
        ``"-"`` for standard input.
    format : {"lines", "document", "csv", "tsv", "jsonl", "fasta"}, optional
        By default the suffix decides, and failing that the content. "lines" is one string a
        line, and "document" one string a file. For a folder, the format of its files.
    text, label, name : str or int, optional
        The column or JSON key, by name in any letter case or by number from 1. In FASTA, a field
        of the header: its number between blanks or bars, or the key of a ``key=value``.
    header : bool, optional
        Whether a table's first row names its columns. By default this is found out.
    separator : str, optional
        The character between a table's cells. By default a comma, semicolon, tab or bar.
    quoted : bool, optional
        Whether quote marks enclose a table's cells. By default they do in CSV, and in TSV only
        if the whole file shows it.
    encoding : str, default="utf-8"
        The encoding of the text. A byte order mark is dropped.
    lowercase : bool, default=False
        Put the texts in lower case.
    collapse_whitespace : bool, default=False
        Turn each run of white space into one blank, and drop it at both ends.
    max_bytes : int, default=2**30
        Archives and compressed files that expand to more than this, in all, are refused.

    Returns
    -------
    Corpus
        With `texts`, `labels` and `names`.

    Raises
    ------
    ValueError
        If the content is empty, damaged or ambiguous. The message names the file and the line.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "greetings.csv")
    ...     _ = file.write_text("Language;Text\\nen;Good morning\\nit;Buongiorno\\n")
    ...     corpus = read(file)
    >>> corpus.texts, corpus.labels, corpus.names
    (['Good morning', 'Buongiorno'], ['en', 'it'], ['1', '2'])
    """
    options = Options(
        format, text, label, name, header, separator, quoted, encoding, max_bytes=max_bytes
    )
    checks.flag("lowercase", lowercase)
    checks.flag("collapse_whitespace", collapse_whitespace)
    records = read_records(path, options)
    texts = evened(records.texts, lowercase, collapse_whitespace)
    numbers = [str(number) for number in range(1, len(records.texts) + 1)]
    return Corpus(
        texts,
        records.labels,
        records.names or numbers,
        format=records.format,
        columns=records.columns,
        has_names=bool(records.names),
    )


def evened(texts: Iterable[str], lowercase: bool, collapse_whitespace: bool) -> list[str]:
    texts = map(even_line_ends, texts)
    if lowercase:
        texts = map(str.lower, texts)
    if collapse_whitespace:
        texts = (" ".join(text.split()) for text in texts)
    return [unicodedata.normalize("NFC", text) for text in texts]


def read_records(path: Any, options: Options) -> Records:
    """The texts as they were found, with tidy labels and names."""
    _check(options)
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path is a {type(path).__name__}. Pass a path, or '-' for standard input.")
    if path == "":
        raise ValueError("path is empty. Name a file or a folder; '.' is the current one.")
    if path == "-":
        where = "standard input"
        records = read_bytes(sys.stdin.buffer.read(), where, options)
    else:
        where = os.fspath(path)
        records = read_path(Path(os.path.expanduser(path)), options)
    if not records.texts:
        raise ValueError(f"{where} holds no texts.")
    if records.names:
        names = _tidied(records.names)
        records.names = [name or str(number) for number, name in enumerate(names, 1)]
    if empty := [i for i, text in enumerate(records.texts) if not text or text.isspace()]:
        named = some(records.names[i] if records.names else str(i + 1) for i in empty)
        warn(f"{where}: kept {len(empty):,} text(s) that are empty: {named}.")
    if records.labels:
        records.labels = _tidied(records.labels) if any(map(str.strip, records.labels)) else None
    if records.labels:
        _warn_of_misspelt_labels(records.labels, where)
    return records


def _check(options: Options) -> None:
    if options.format is not None:
        checks.choice("format", options.format, FORMATS)
    for role in ("text", "label", "name"):
        setattr(options, role, _column(role, getattr(options, role)))
    for switch in ("header", "quoted"):
        if getattr(options, switch) is not None:
            setattr(options, switch, checks.flag(switch, getattr(options, switch)))
    separator = options.separator
    if separator is not None and not (
        isinstance(separator, str) and len(separator) == 1 and separator not in '"\r\n'
    ):
        raise ValueError(f"separator={separator!r} must be one character, such as ';' or a tab.")
    checks.integer("max_bytes", options.max_bytes, 1)
    try:
        "".encode(codecs.lookup(options.encoding).name)
    except (LookupError, TypeError):
        raise ValueError(
            f"encoding={options.encoding!r} is not a known text encoding. Common ones are "
            f"'utf-8', 'cp1252', 'latin-1' and 'utf-16'."
        ) from None


def _column(role: str, column: Any) -> Column:
    if column is None or isinstance(column, str):
        return column
    if column == 0 and not isinstance(column, bool):
        raise ValueError(f"{role}=0, but columns are numbered from 1.")
    return checks.integer(role, column, 1)


def _tidied(cells: list[str]) -> list[str]:
    return [unicodedata.normalize("NFC", cell.strip()) for cell in cells]


def _warn_of_misspelt_labels(labels: list[str], where: str) -> None:
    spellings: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        plain = " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".").split())
        if (other := spellings.setdefault(plain.removesuffix(".0"), label)) != label:
            warn(
                f"{where} has the labels {some([other, label])}, which count as two. If they are "
                f"one, spell them alike."
            )
            return
