"""Spreadsheets and Parquet, through the libraries of the extra `tables`."""

import datetime
import importlib
import io
import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gramian._io.bytes import DAMAGE, open_member
from gramian._io.columns import fold
from gramian._io.jsonl import as_cell
from gramian._io.options import Options
from gramian._io.records import Cells, some
from gramian._io.rows import Row, tabulate
from gramian._runtime.errors import warn

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_EXTENT = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_BYTES_A_CELL = 32
_IDLE_TIME = re.compile(r" 00:00:00(\.0+)?$|\.0+(?!\d)")


def format_of_bytes(data: bytes) -> str | None:
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return "parquet"
    return "xlsx" if _WORKBOOK_PARTS.intersection(_zipped_sizes(data)) else None


def _zipped_sizes(data: bytes) -> dict[str, int]:
    if data.startswith(b"PK"):
        with suppress(zipfile.BadZipFile, NotImplementedError, ValueError):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            return {member.filename: member.file_size for member in members}
    return {}


def _library(module: str, package: str, where: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise ImportError(
            f"Reading {where} needs {package}, of gramian's extra 'tables'. Run: pip install "
            f"{package}. Or save the file as CSV."
        ) from None


def sheet_cells(data: bytes, where: str, options: Options) -> Iterator[Cells]:
    calamine = _library("python_calamine", "python-calamine", where)
    options.expand(where, sum(_zipped_sizes(data).values()))
    try:
        _check_extents(data, where, options)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _sheet(book, calamine.SheetVisibleEnum.Visible, where, options)
        values = sheet.to_python(skip_empty_area=False) if sheet else []
    except (calamine.CalamineError, *DAMAGE) as error:
        raise ValueError(
            f"{where} cannot be read as a spreadsheet ({error}). Save it as CSV (UTF-8)."
        ) from None
    # Empty columns to the left of a table are only its margin.
    margin = sheet.start[1] if values else 0
    rows = (Row(line, list(map(_shown, cells[margin:]))) for line, cells in enumerate(values, 1))
    return tabulate(iter([[row for row in rows if row.filled]]), "\t", where, options)


def _check_extents(data: bytes, where: str, options: Options) -> None:
    """A sheet is held as a rectangle, which one stray cell can make larger than any memory."""
    for name in _zipped_sizes(data):
        if name.startswith("xl/worksheets/"):
            with open_member(zipfile.ZipFile(io.BytesIO(data)), name) as sheet:
                extent = _EXTENT.search(sheet.read(4096))
            if extent:
                letters, height = extent[1].decode(), int(extent[2])
                width = sum((ord(c) - 64) * 26**i for i, c in enumerate(reversed(letters)))
                if _BYTES_A_CELL * width * height > options.max_bytes:
                    raise ValueError(
                        f"{where} has a sheet that reaches to the cell {letters}{height}. Delete "
                        f"the rows and columns that are not in use, or raise the limit, as with "
                        f"max_bytes={_BYTES_A_CELL * width * height}."
                    )


def _sheet(book: Any, visible: Any, where: str, options: Options) -> Any:
    names, asked = book.sheet_names, options.sheet
    if asked is not None:
        found = [name for number, name in enumerate(names, 1) if asked in (name, number)]
        found += [name for name in names if fold(name) == fold(str(asked))]
        if not found:
            raise ValueError(f"sheet={asked!r}, but the sheets of {where} are {some(names, 20)}.")
        return book.get_sheet_by_name(found[0])
    shown = (sheet.name for sheet in book.sheets_metadata if sheet.visible == visible)
    filled = [sheet for sheet in map(book.get_sheet_by_name, shown) if sheet.height]
    # A few lines in one column are a cover note.
    first = min(filled, key=lambda sheet: sheet.width == 1 and sheet.height < 6, default=None)
    if first and (others := [sheet.name for sheet in filled if sheet is not first]):
        warn(
            f"{where}: read the sheet {first.name!r}, and not {some(others)}. Choose one by name "
            f"or number, as with sheet={names.index(others[0]) + 1}."
        )
    return first


def _shown(value: Any) -> str:
    """A typed cell as it would be typed: 7 and not 7.0, and dates as in ISO 8601."""
    match value:
        case str():
            return value
        case bool():
            return str(value).lower()
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer() and abs(value) < 1e16:
            return str(int(value))
        case datetime.datetime() if value.time() == datetime.time() and not value.tzinfo:
            return str(value.date())
        case None | list() | dict():
            return as_cell(value)
    return str(value)


def parquet_cells(data: bytes, where: str, options: Options) -> Iterator[Cells]:
    arrow, parquet = (_library(name, "pyarrow", where) for name in ("pyarrow", "pyarrow.parquet"))
    try:
        file = parquet.ParquetFile(arrow.BufferReader(data))
        options.expand(where, 0, file.metadata.num_rows)
        # pandas stores its index under such a name.
        header = ["" if n.startswith("__index_level_") else n for n in file.schema_arrow.names]
        columns: list[list[str]] = [[] for _ in header]
        # A file's own sizes do not show how often a long value is repeated.
        for batch in file.iter_batches(1024):
            options.expand(where, batch.nbytes)
            for cells, column in zip(columns, batch.columns, strict=True):
                cells += _parquet_strings(column, arrow)
    except (arrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise ValueError(f"{where} cannot be read as Parquet: {error}") from None
    if columns and columns[0]:
        yield Cells(header, columns)


def _parquet_strings(column: Any, arrow: Any) -> list[str]:
    if arrow.types.is_float32(column.type):
        # By way of its shortest digits, or 0.1 would become 0.10000000149011612.
        column = column.cast("string").cast("float64")
    elif arrow.types.is_temporal(column.type) and not arrow.types.is_duration(column.type):
        stamps = (stamp or "" for stamp in column.cast("string").to_pylist())
        return [_IDLE_TIME.sub("", stamp) for stamp in stamps]
    values = column.to_pylist()
    return [v.decode(errors="backslashreplace") if type(v) is bytes else _shown(v) for v in values]
