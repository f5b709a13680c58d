"""`read` and its result."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import Literal

from gramian._io.genomes import as_genome
from gramian._io.options import MAX_BYTES, Format, Options
from gramian._io.records import ListCell, Records, joined_records
from gramian._io.source import blocks, naming_memory, place
from gramian._io.table import Table
from gramian._io.tidy import Tidier
from gramian._io.views import as_cells, as_records
from gramian._runtime import checks
from gramian._runtime.errors import InputError
from gramian._runtime.naming import public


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
    groups : list of str or None
        The cells of the column that `group` named, one for each text.
    label_sets : list of set of str, or None
        Each text's labels, if a list in JSON or Parquet gave some text several. In `labels` they
        are joined by ``;``.
    table : Table or None
        With ``table=True``, the source's row for each text.
    format : str or None
        The format that was read, such as ``"csv"``. A folder of documents is ``"document"``,
        and files that were read `per_file` are ``"genome"``.
    columns : tuple of str
        The names of all a table's columns, or their numbers if it has no header.
    has_names : bool
        Whether the names are the source's own, and not only numbers.
    guesses : tuple of str
        What was chosen without being told, such as ``"column 2 for the texts"``.
    unused : tuple of str
        The options that did not apply, with ``strict=False``.
    """

    texts: list[str]
    labels: list[str] | None
    names: list[str]
    groups: list[str] | None = field(default=None, kw_only=True)
    label_sets: list[set[str]] | None = field(default=None, compare=False, kw_only=True)
    table: Table | None = field(default=None, compare=False, kw_only=True)
    format: str | None = field(default=None, compare=False, kw_only=True)
    columns: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    has_names: bool = field(default=True, compare=False, kw_only=True)
    guesses: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    unused: tuple[str, ...] = field(default=(), compare=False, kw_only=True)

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        labels = "no" if self.labels is None else f"{len(set(self.labels)):,}"
        return f"<Corpus of {len(self):,} texts with {labels} labels>"


@public
def read(
    path: str | os.PathLike[str],
    *,
    format: Format | None = None,
    text: str | int | Sequence[str | int] | None = None,
    label: str | int | None = None,
    name: str | int | None = None,
    group: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    quoted: bool | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    lowercase: bool = False,
    collapse_whitespace: bool = False,
    merge_labels: bool = False,
    per_file: bool | Literal["auto"] = False,
    table: bool = False,
    strict: bool = True,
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
    format : str, optional
        "lines" (a string a line), "document" (a string a file), "csv", "tsv", "jsonl", "xlsx",
        "parquet", "fasta", "fastq" or "fasttext". By default the suffix and the content decide.
        For a folder, the format of its files.
    text : str or int, or a list of them, optional
        The column or JSON key, by name in any letter case or by number from 1. Several are joined
        with a blank.
    label, name, group : str or int, optional
        The column or JSON key. In FASTA and FASTQ, a field of the header: its number between
        blanks or bars, or the key of a ``key=value``. Texts of one group belong together, as do
        the sentences of one book.
    header : bool, optional
        Whether a table's first row names its columns. By default this is found out, and a
        doubtful case is an error.
    separator : str, optional
        The character between a table's cells, or ``"tab"``. By default a comma, semicolon, tab or
        bar. In FASTA and FASTQ, the only character between the fields of a header.
    quoted : bool, optional
        Whether quote marks enclose a table's cells. By default they do in CSV, and in TSV only
        if the whole file shows it.
    sheet : str or int, optional
        A spreadsheet's sheet, by name or by number from 1. By default the first with a table.
    encoding : str, default="utf-8"
        The encoding of a text that does not start with a byte order mark.
    lowercase : bool, default=False
        Put the texts in lower case.
    collapse_whitespace : bool, default=False
        Turn each run of white space into one blank, and drop it at both ends.
    merge_labels : bool, default=False
        Give labels such as ``pos``, ``Pos`` and ``pos.`` their most frequent spelling.
    per_file : bool or "auto", default=False
        Read each file of sequences as one genome, named by the file, with an ``N`` between its
        contigs. "auto" does so for several FASTA files of DNA, unless they hold sets of short
        sequences, as the commands that do not learn do.
    table : bool, default=False
        Keep every column too, as it was, for `write_table`. Values of JSON and Parquet keep their
        types.
    strict : bool, default=True
        Refuse an option that does not apply to the source, such as `label` for a folder of
        documents. False suits one set of options for sources of several kinds.
    max_bytes : int, default=2**30
        Files of any format that expand to more than this in all, or to more lines than
        a 64th of it (and than 2**20), are refused.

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
        format=format,
        text=text,
        label=label,
        name=name,
        group=group,
        header=header,
        separator=separator,
        quoted=quoted,
        sheet=sheet,
        encoding=encoding,
        max_bytes=max_bytes,
        per_file=per_file,
        table=table,
    )
    file, where = place(path)
    tidier = Tidier(where, options, lowercase, collapse_whitespace, merge_labels)
    (records,) = tidy_records(file, tidier, checks.flag("strict", strict))
    return as_corpus(records, options)


def tidy_records(file: Path | None, tidier: Tidier, strict: bool) -> Iterator[Records]:
    """A source's records: in many blocks if streaming, and else in one."""
    where, options = tidier.where, tidier.options
    with naming_memory(where):
        found = as_records(blocks(file, where, options), where, options)
        firsts = list(islice(found, 2 if options.streaming else None))
        if not firsts:
            raise InputError(f"{where} holds no texts.")
        if strict:
            options.refuse_unused(where)
        if not options.streaming:
            firsts = [joined_records(firsts)]
        if options.per_file is True and firsts[0].format in ("fasta", "fastq"):
            firsts = [as_genome(firsts[0], PurePath(where).name)]
        for records in chain(firsts, found):
            if options.table and records.rows is None:
                (cells,) = as_cells(iter([records]), where)
                rows = list(map(list, zip(*cells.columns, strict=True)))
                records = replace(records, rows=rows, columns=tuple(cells.header or ["text"]))
            yield tidier(records, is_all=len(firsts) == 1)


def as_corpus(records: Records, options: Options, before: int = 0) -> Corpus:
    labels, sets = records.labels, None
    if labels and ListCell in set(map(type, labels)):
        sets = [set(x.items) if isinstance(x, ListCell) else {x} - {""} for x in labels]
        labels = list(map(str, labels))
    table = None
    if records.rows is not None:
        columns, format = list(records.columns), records.format
        table = Table(columns, records.rows, format=format, has_header=records.has_header)
    return Corpus(
        records.texts,
        labels,
        records.names or [str(before + i + 1) for i in range(len(records.texts))],
        groups=records.groups,
        label_sets=sets,
        table=table,
        format=records.format,
        columns=records.columns,
        has_names=bool(records.names),
        guesses=records.guesses,
        unused=options.unused(),
    )
