"""The child process that reads a workbook through calamine. `sheets` is its parent."""

import datetime
import io
import marshal
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import python_calamine as calamine

from gramian._io.number_formats import NumberFormats
from gramian._runtime.cells import find_columns, stored_text

_PYTHON_ITSELF = 2**27
_BATCH = 2**18


def serve() -> None:
    data, sheet, memory = marshal.load(sys.stdin.buffer)
    if sys.platform != "win32":
        import resource

        for limit, value in (
            (resource.RLIMIT_DATA, memory + _PYTHON_ITSELF),
            (resource.RLIMIT_CORE, 0),
        ):
            # A lower limit stays.
            with suppress(ValueError, OverflowError):
                resource.setrlimit(limit, (value, value))
    for message in chain(messages(data, sheet), [()]):
        # As bytes, which the parent takes from the pipe in one read.
        marshal.dump(marshal.dumps(message), sys.stdout.buffer)
    sys.stdout.buffer.flush()


def messages(data: bytes, asked: str | int | None) -> Iterator[tuple[Any, ...]]:
    """Batches of rows with their numbers, and whatever else the reader should know."""
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        has_merges = b"opendocument" not in data[:100] and b"content.xml" not in data[-4096:]
        if asked is None:
            visible = calamine.SheetVisibleEnum.Visible
            choices = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        elif isinstance(asked, int) and asked <= len(names):
            choices = [names[asked - 1]]
        elif not (choices := [names[i] for i in find_columns(names, str(asked))[:1]]):
            yield "missing", names
        sheets = (book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in choices)
        if not (filled := [sheet for sheet in sheets if sheet.height]):
            return
        # A few lines in one column are a cover note.
        first = min(filled, key=lambda sheet: sheet.width == 1 and sheet.height < 6)
        if others := [sheet.name for sheet in filled if sheet is not first]:
            yield "others", first.name, others, names.index(others[0]) + 1
        batch, size = [], 0
        merges = first.merged_cell_ranges if has_merges else []
        for line, cells in _rows(first, merges, NumberFormats(data, first.name)):
            batch.append((line, cells))
            if (size := size + len(cells) + sum(map(len, cells))) > _BATCH:
                yield "rows", batch
                batch, size = [], 0
        yield "rows", batch
    except calamine.PasswordError:
        yield ("password",)
    except (MemoryError, KeyboardInterrupt, GeneratorExit):
        raise
    # A panic in calamine is no Exception.
    except BaseException as error:
        yield ("aborted",) if "limit exceeded" in str(error) else ("damaged", str(error))


def _rows(sheet: Any, merges: list[Any], formats: NumberFormats) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, from the first column that is not."""
    margin = sheet.start[1]
    merges_from = defaultdict(list)
    for (top, left), (bottom, _) in merges:
        if bottom > top and 0 <= left - margin < sheet.width:
            merges_from[top].append((left - margin, bottom))
    carried: dict[int, tuple[int, str]] = {}
    for row, values in enumerate(sheet.iter_rows()):
        if values.count("") == len(values):
            continue
        values = values[-sheet.width :]
        cells = [value if type(value) is str else stored_text(value) for value in values]
        if formats.has_codes or datetime.time in map(type, values):
            formats.apply(row, margin, values, cells)
        if not any(map(str.strip, cells)):
            continue
        # A merged cell counts in each of its rows. Across columns it is a title, and counts once.
        carried = {column: merge for column, merge in carried.items() if merge[0] >= row}
        for column, (_, text) in carried.items():
            cells[column] = text
        carried |= {column: (bottom, cells[column]) for column, bottom in merges_from.get(row, ())}
        yield row + 1, cells
