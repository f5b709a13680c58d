"""One writer for each format. A cell is text, a number, a truth value, or None if it is empty."""

import codecs
import csv
import datetime
import json
import math
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from numbers import Integral, Real
from typing import IO, Any, TypeAlias

from gramian._io.extras import library
from gramian._io.formulas import inert
from gramian._io.records import Absent
from gramian._runtime.cells import distinct, stored_text
from gramian._runtime.errors import InputError

Rows: TypeAlias = Iterable[Sequence[Any]]

_UTF8 = codecs.getwriter("utf-8")
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 2**20, 2**14, 2**15 - 1
_GROUP_CELLS = 2**20


def write_delimited(file: IO[bytes], rows: Rows, separator: str, guard: bool) -> None:
    writer = csv.writer(_UTF8(file, "backslashreplace"), delimiter=separator, lineterminator="\n")

    def guarded(cell: Any) -> Any:
        return inert(cell, separator) if guard and isinstance(cell, str) else cell

    writer.writerows(
        [c if type(c) in (int, float) and c == c else guarded(_plain(c)) for c in row]
        for row in rows
    )


def write_json(file: IO[bytes], header: list[str], rows: Rows, as_array: bool) -> None:
    out, keys = _UTF8(file, "backslashreplace"), distinct(header)
    records = (
        {
            key: cell if isinstance(cell, list | dict) else _finite(cell)
            for key, cell in zip(keys, row, strict=True)
            if cell is not Absent.KEY
        }
        for row in rows
    )
    lines = map(json.JSONEncoder(ensure_ascii=False, default=stored_text).encode, records)
    out.write("[" * as_array)
    for i, line in enumerate(lines):
        out.write(f"{',' * bool(i)}\n{line}" if as_array else f"{line}\n")
    out.write("\n]\n" * as_array)


def write_xlsx(file: IO[bytes], header: list[str], rows: Rows, where: str) -> None:
    xlsxwriter = library("xlsxwriter", where)
    # Its own errors on a full disk leave files open, so it only ever writes to a folder of ours.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        settings = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with tempfile.TemporaryFile(dir=folder) as packed:
            try:
                with xlsxwriter.Workbook(packed, settings) as book:
                    _fill_sheet(book, header, rows, where)
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None
            packed.seek(0)
            file.writelines(packed)


def _fill_sheet(book: Any, header: list[str], rows: Rows, where: str) -> None:
    sheet, as_text = book.add_worksheet(), book.add_format({"num_format": "@"})
    for r, row in enumerate(chain([header], rows)):
        if r == _SHEET_ROWS or len(row) > _SHEET_COLUMNS:
            raise InputError(
                f"{where}: a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, and "
                f"the table has more. Write .csv or .parquet."
            )
        for c, cell in enumerate(map(_finite, row)):
            # Excel keeps 15 digits.
            if isinstance(cell, int) and abs(cell) >= 10**15:
                cell = str(cell)
            if not isinstance(cell, str):
                sheet.write(r, c, cell)
            elif len(cell) > _SHEET_CELL:
                raise InputError(
                    f"{where}: row {r + 1:,} has {len(cell):,} characters in the column "
                    f"{header[c]!r}, and a cell holds {_SHEET_CELL:,}. Write .csv or .parquet."
                )
            elif cell.startswith("<r>"):
                # As one string, XlsxWriter would take it for its own markup.
                sheet.write_rich_string(r, c, cell[0], cell[1], cell[2:], as_text)
            elif cell:
                sheet.write_string(r, c, _encodable(cell), as_text)


def write_parquet(file: IO[bytes], header: list[str], rows: Rows, where: str) -> None:
    arrow, parquet = (library(name, where) for name in ("pyarrow", "pyarrow.parquet"))
    kinds: list[list[Any]] = [[] for _ in header]
    groups = 0
    # A column's type is known only after its last row.
    with tempfile.TemporaryFile() as spool:
        for group in _batched(rows, max(1, _GROUP_CELLS // len(header))):
            columns = [list(map(_typed, column)) for column in zip(*group, strict=True)]
            for seen, column in zip(kinds, columns, strict=True):
                seen.append(_arrow_type([cell for cell in column if cell != ""], arrow))
            pickle.dump(columns, spool)
            groups += 1
        spool.seek(0)
        types = [_common_type(seen, arrow) for seen in kinds]
        schema = arrow.schema(list(zip(map(_encodable, distinct(header)), types, strict=True)))
        with parquet.ParquetWriter(file, schema) as writer:
            for _ in range(groups):
                typed = zip(pickle.load(spool), types, strict=True)
                arrays = [_converted(column, kind == arrow.string()) for column, kind in typed]
                writer.write_table(arrow.table(arrays, schema=schema))


def _typed(cell: Any) -> Any:
    own = isinstance(cell, list | dict | bytes | Decimal | datetime.date) and cell == cell
    return cell if own else _plain(cell)


def _arrow_type(cells: list[Any], arrow: Any) -> Any:
    """Values that have no type in common are text."""
    try:
        return arrow.array(cells).type
    except (arrow.ArrowException, OverflowError, UnicodeError):
        return arrow.string()


def _common_type(types: list[Any], arrow: Any) -> Any:
    schemas = [arrow.schema({"column": kind}) for kind in (arrow.null(), *types)]
    with suppress(arrow.ArrowException):
        kind = arrow.unify_schemas(schemas, promote_options="permissive").types[0]
        # Parquet cannot store an object without keys.
        if kind != arrow.null() and "struct<>" not in str(kind):
            return kind
    return arrow.string()


def _converted(cells: list[Any], to_text: bool) -> list[Any]:
    if to_text:
        return [None if cell is None else _encodable(stored_text(cell)) for cell in cells]
    return [None if cell == "" else cell for cell in cells]


def _plain(cell: Any) -> str | bool | int | float | None:
    if cell is Absent.KEY:
        return None
    if cell is None or type(cell) in (str, bool, int):
        return cell  # type: ignore[no-any-return]
    if isinstance(cell, Integral):
        return int(cell)
    if isinstance(cell, Real):
        # By way of its digits, so that a float32 keeps its short ones.
        return (
            None
            if math.isnan(cell)
            else float(cell if isinstance(cell, float) else stored_text(cell))
        )
    return bool(cell) if type(cell).__name__ in ("bool", "bool_") else stored_text(cell)


def _finite(cell: Any) -> Any:
    """Neither JSON nor a sheet has a number for infinity."""
    plain = _plain(cell)
    return str(plain) if isinstance(plain, float) and math.isinf(plain) else plain


def _encodable(text: str) -> str:
    """A file's name or a JSON escape can hold half a surrogate pair."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _batched(rows: Rows, size: int) -> Iterator[list[Sequence[Any]]]:
    rest = iter(rows)
    return iter(lambda: list(islice(rest, size)), [])
