"""From the rows of a text file or a sheet to a header and columns."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from gramian._io.columns import is_number_or_date
from gramian._io.header import SAMPLE_ROWS, Row, find_header, usual_width
from gramian._io.options import AS_LINES, Options
from gramian._io.records import Cells
from gramian._runtime.cells import heading_key
from gramian._runtime.errors import InputError, Setting, some, warn

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_TOTALS = {"total", "totals", "grandtotal", "sum", "summe", "gesamt", "totale", "totaal", "合计"}


def tabulate(
    format: str,
    blocks: Iterator[list[Row]],
    where: str,
    options: Options,
    separator: str = "\t",
    may_name_rows: bool = False,
) -> Iterator[Cells]:
    """The cells of each block of rows. The first rows settle the header and the width."""
    rows = next(blocks, [])
    # Long rows come few to a block, and the header is judged by those below it.
    while len(rows) < 3 and (more := next(blocks, None)):
        rows += more
    if not rows:
        return
    if may_name_rows and options.header is not False and _has_row_names(rows[:SAMPLE_ROWS]):
        rows[0].cells.insert(0, "")
        options = replace(options, header=True)
    first, start = find_header(rows, where, options)
    header = first and [cell.strip() for cell in first.cells]
    # Files that were joined repeat their header, but in a list of words "text" is a word.
    repeated = first.cells if first and first.filled > 1 else None
    blocks = chain([rows[start:]], blocks)
    blocks = filter(None, ([row for row in rows if row.cells != repeated] for rows in blocks))
    if not (rows := next(blocks, [])):
        raise InputError(
            f"{where} has a header but no rows. If it is data, pass ", Setting("header", False), "."
        )
    width = len(header) if header else usual_width(rows)
    if _needed(rows, header, width) < width and not options.streaming:
        # Any later row may fill the last column.
        rows += chain.from_iterable(blocks)
    needed = _needed(rows, header, width)
    below = rows[1:SAMPLE_ROWS]
    if header and _are_units(rows[0], below):
        _doubt(rows[0], "units", where)
    for block in chain([rows], blocks):
        for line, cells in block:
            if len(cells) != needed and (len(cells) < needed or "".join(cells[needed:]).strip()):
                raise _misfit(f"{where}, line {line}", cells, needed, bool(header), separator)
        columns = [[row.cells[i] for row in block] for i in range(needed)]
        yield Cells(format, header[:needed] if header else None, columns)
    if below and _is_total(block[-1], rows[0]):
        _doubt(block[-1], "a total", where)


def _has_row_names(rows: list[Row]) -> bool:
    """R gives each row a name, and the names no heading."""
    first, *below = rows
    return (
        all(len(row.cells) == len(first.cells) + 1 for row in below)
        and any(row.cells[-1].strip() for row in below)
        and len({row.cells[0] for row in below}) == len(below)
        # One cell above two is more often a title.
        and (len(first.cells) > 1 or [row.cells[0] for row in below[:2]] == ["1", "2"])
    )


def _are_units(row: Row, below: list[Row]) -> bool:
    """Whether the row has only words or signs, and only above columns of numbers."""
    filled = {i: cell for i, cell in enumerate(row.cells) if cell.strip()}
    numbers = [cell for other in below for i in filled for cell in other.cells[i : i + 1] if cell]
    return (
        bool(numbers)
        and all(map(is_number_or_date, numbers))
        and not any(map(is_number_or_date, filled.values()))
    )


def _is_total(row: Row, first: Row) -> bool:
    word, *rest = (cell for cell in row.cells if cell.strip())
    is_short = 1 < row.filled < first.filled
    return is_short and heading_key(word) in _TOTALS and all(map(is_number_or_date, rest))


def _doubt(row: Row, what: str, where: str) -> None:
    """It may be a record after all, and a record is never dropped on a guess."""
    warn(
        f"{where}, line {row.line}: read {some(c for c in row.cells if c.strip())} as data, "
        f"though it looks like {what}. If it is, remove the row."
    )


def _needed(rows: list[Row], header: list[str] | None, width: int) -> int:
    """How many cells a row must have: those that are empty all the way down may be missing."""
    needed = 1
    for cells in chain([header or []], (row.cells for row in rows)):
        if "".join(cells[needed:width]).strip():
            needed = 1 + max(i for i, cell in enumerate(cells[:width]) if cell.strip())
        if needed == width:
            break
    return needed


def _misfit(place: str, cells: list[str], needed: int, has_header: bool, mark: str) -> InputError:
    advice = f"Put quote marks around a text that holds {SEPARATORS.get(mark, repr(mark))}"
    return InputError(
        f"{place}: {mark.join(cells)[:40]!r} has {len(cells)} cell(s), but "
        f"{'the header has' if has_header else 'most rows have'} {needed}. "
        f"{'Fill it in or remove it' if len(cells) < needed else advice}; ",
        *AS_LINES,
    )
