"""`write_table`, and the choice of a format by a file's name."""

import bz2
import gzip
import lzma
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import PurePath
from typing import IO, Any, Literal, TypeAlias, get_args

from gramian._io import writers
from gramian._io.archives import ARCHIVE_SUFFIXES
from gramian._io.compression import stem_and_suffix
from gramian._io.extras import library
from gramian._io.formats import FORMAT_OF_SUFFIX, SAVE_AS
from gramian._io.table import Table
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Item
from gramian._runtime.files import whole_file
from gramian._runtime.naming import public

TableFormat: TypeAlias = Literal["csv", "tsv", "jsonl", "json", "xlsx", "parquet"]

_LIBRARIES = {"xlsx": "xlsxwriter", "parquet": "pyarrow"}
_NOT_WRITTEN = {
    *(".xls", ".xlsb", ".xlsm", ".ods", ".npy", ".npz", ".pkl", ".h5", ".db", ".sqlite", ".orc"),
    *(".html", ".htm", ".xml", ".png", ".svg", ".jpg", ".gramian", *ARCHIVE_SUFFIXES, *SAVE_AS),
}


@public
def table_format(path: str | os.PathLike[str]) -> str:
    """Return the format in which `write_table` would write to `path`, or raise if it could not.

    Examples
    --------
    >>> table_format("scores.TSV.gz"), table_format("scores")
    ('tsv', 'csv')
    """
    where = os.fspath(path)
    suffix = stem_and_suffix(where)[1]
    format = "json" if suffix == ".json" else FORMAT_OF_SUFFIX.get(suffix, "csv")
    if suffix in _NOT_WRITTEN or format not in get_args(TableFormat):
        raise InputError(
            f"{where}: a table cannot be written as {suffix}. End the name in .csv, .tsv, .jsonl, "
            f".xlsx or .parquet."
        )
    if format in _LIBRARIES:
        library(_LIBRARIES[format], where)
    return format


@public
def write_table(
    path: str | os.PathLike[str],
    table: Any,
    *,
    columns: Sequence[str] | None = None,
    format: TableFormat | None = None,
    header: bool = True,
    guard: bool = True,
) -> None:
    """Write a table, whole or not at all, so that no spreadsheet runs its text as a formula.

    Parameters
    ----------
    path : str or path
        A file, or ``"-"`` for standard output. A further ``.gz``, ``.bz2`` or ``.xz`` compresses
        it. A file that is replaced keeps its mode.
    table : Table, data frame, dict of columns, list of dicts, or iterable of rows
        Numbers stay numbers, None and NaN are empty, and all else is text.
    columns : list of str, optional
        The names of the columns, if `table` is an iterable of rows. It may be of any length.
    format : {"csv", "tsv", "jsonl", "json", "xlsx", "parquet"}, optional
        By default the suffix decides, and an unknown one gives CSV.
    header : bool, default=True
        Whether CSV and TSV start with the names of the columns.
    guard : bool, default=True
        In CSV and TSV, put an apostrophe before what a spreadsheet would run as a formula.

    Examples
    --------
    >>> import gramian as gr, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "scores.jsonl")
    ...     gr.write_table(file, {"name": ["007"], "score": [0.5]})
    ...     print(file.read_text())
    {"name": "007", "score": 0.5}
    <BLANKLINE>
    """
    where = os.fspath(path)
    kind = checks.choice("format", format, get_args(TableFormat)) if format else table_format(path)
    names, rows = (columns, table) if columns is not None else _rows(table)
    if not (headings := list(map(str, names))):
        raise InputError("table has no columns. Pass at least one.")
    rows = _of_width(rows, len(headings))
    with ExitStack() as stack:
        file = _compressing(
            stack.enter_context(whole_file(path)), PurePath(where).suffix.lower(), stack
        )
        match kind:
            case "csv" | "tsv":
                writers.write_delimited(
                    file, chain([headings] * header, rows), "," if kind == "csv" else "\t", guard
                )
            case "jsonl" | "json":
                writers.write_json(file, headings, rows, kind == "json")
            case "xlsx":
                writers.write_xlsx(file, headings, rows, where)
            case _:
                writers.write_parquet(file, headings, rows, where)


def _rows(table: Any) -> tuple[Sequence[Any], Iterable[Sequence[Any]]]:
    if isinstance(table, Table):
        return table.columns, table.rows
    from gramian._runtime.frames import as_table

    view = as_table(table, "table")
    cells = [view.cells(i) for i in range(len(view.columns))]
    if len(lengths := sorted(set(map(len, cells)))) > 1:
        raise InputError(
            f"The columns of table have from {lengths[0]} to {lengths[-1]} cells. Give each one "
            f"cell a row, with None for a missing one."
        )
    return view.columns, zip(*cells, strict=True)


def _of_width(rows: Iterable[Sequence[Any]], width: int) -> Iterator[Sequence[Any]]:
    for number, row in enumerate(rows):
        if len(row) != width or isinstance(row, str):
            raise InputError(Item("table", number), f" must be a row of {width} cell(s).")
        yield row


def _compressing(file: IO[bytes], suffix: str, stack: ExitStack) -> Any:
    match suffix:
        case ".gz":
            # Without a name or a date, equal tables are equal files.
            return stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        case ".bz2" | ".xz":
            return stack.enter_context((bz2 if suffix == ".bz2" else lzma).open(file, "wb"))
    return file
