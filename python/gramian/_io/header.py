"""The one rule for whether a table has a header, and where.

Each cell of a row is evidence, as log odds, that the row names the columns below it. A usual name
speaks for that, as does a cell of another shape than its column, or a value that is new in a column
of few values. A value that comes again speaks against it, as does a shape that few headings have.
"""

import math
from collections import Counter
from typing import NamedTuple

from gramian._io.columns import is_heading, is_number_or_date, is_record_heading
from gramian._io.options import Options
from gramian._runtime.cells import heading_key
from gramian._runtime.errors import InputError, InputWarning, Notice, Setting, some, warn

SAMPLE_ROWS = 200
# Files are often sorted by label, so a value may take a while to come again.
RECURRENCE_ROWS = 5000
_USUAL_NAME, _MOST_FOR_A_CELL = 5.0, 5.0
_RECURRING, _NUMBERS, _YEARS = -7.0, -5.0, -3.0
_CLEAR = 1.5
_LONGEST_NAME = 1000
# Rough shares of each shape among headings.
_AMONG_HEADINGS = {
    "word": 0.6,
    "phrase": 0.2,
    "code": 0.08,
    "question": 0.05,
    "letters": 0.03,
    "sentence": 0.02,
    "number": 0.005,
    "prose": 0.002,
    "address": 0.001,
}


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


class Evidence(NamedTuple):
    log_odds: float
    names: int
    """How many cells are usual names of columns, or were asked for."""

    @property
    def is_header(self) -> bool:
        return self.log_odds >= _CLEAR


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_header(rows: list[Row], where: str, options: Options) -> tuple[Row | None, int]:
    """The header, and the first row of data. What stands above them is a title."""
    if options.header is False:
        return None, 0
    if (at := named_header(rows, options)) is not None:
        header = rows[at]
        alike = (row for row in rows[:at] if len(row.cells) == len(header.cells))
        if doubtful := [r for r in alike if r.filled >= min(2, header.filled) and not _is_note(r)]:
            _announce(
                f"{where}: skipped {_quoted(doubtful)} above the header in line {header.line}"
            )
        return header, at + 1
    sample = rows[:SAMPLE_ROWS]
    least = 2 if 2 * sum(row.filled > 1 for row in sample) >= len(sample) else 1
    at = next((i for i, row in enumerate(sample) if row.filled >= least and not _is_note(row)), 0)
    first = rows[at]
    if at and not options.header:
        _announce(f"{where}: took {_quoted(rows[:at])} above line {first.line} for a title")
    evidence = weigh(first, rows[at + 1 : RECURRENCE_ROWS], options)
    if options.header:
        return first, at + 1
    # In a list, one line too many does less harm than one too few.
    if evidence.log_odds >= (2 * _CLEAR if first.filled == 1 else _CLEAR):
        _announce(f"{where}: took {some(first.cells)} for a header", Notice)
        return first, at + 1
    if evidence.log_odds > -_CLEAR and first.filled > 1 and len(rows) > at + 1:
        raise InputError(
            f"{where}, line {first.line}: {some(first.cells)} could be a header or data. Say "
            f"which, with ",
            Setting("header", True),
            " or ",
            Setting("header", False),
            ".",
        )
    return None, at


def named_header(rows: list[Row], options: Options) -> int | None:
    """The first row that is a header by its names, if no full row stands above it."""
    sample = rows[:SAMPLE_ROWS]
    width = usual_width(sample)
    fullest = max((row.filled for row in sample if len(row.cells) == width), default=0)
    found = None
    for i, row in enumerate(sample):
        is_title = row.cells[0].startswith("#") or row.filled == 1 < fullest
        if any(_is_name(cell, options) for cell in row.cells):
            evidence = weigh(row, sample[i + 1 :], options)
            if evidence.is_header and evidence.names:
                if not is_title:
                    return i
                found = i if found is None else found
        if not is_title and (row.filled >= fullest or i > 5):
            break
    return found


def weigh(row: Row, below: list[Row], options: Options) -> Evidence:
    cells = list(map(str.strip, row.cells))
    if asked := sum(_is_asked(cell, options) for cell in cells):
        return Evidence(math.inf, asked)
    # Files that were joined repeat their header, but not at once.
    others = [other.cells for i, other in enumerate(below) if not i or other.cells != row.cells]
    # pandas numbers the columns that have no name.
    log_odds = _USUAL_NAME * (cells == list(map(str, range(max(len(cells), 2)))))
    names, of_numbers = 0, 0.0
    for i, cell in enumerate(cells):
        if not cell:
            continue
        column = [value for other in others if i < len(other) and (value := other[i].strip())]
        counts, shape, is_name = Counter(column), _shape(cell), _is_name(cell, options)
        if cell in counts:
            log_odds += _RECURRING
            continue
        # Good-Turing: a value of the column is new about as often as its values are single.
        singles = sum(count == 1 for count in counts.values())
        odds = math.log((len(column) + 0.5) / (singles + 0.5))
        shapes = list(map(_shape, column[:SAMPLE_ROWS]))
        if shape == "number" and shape in shapes:
            # Years can be headings, all at once, so the numbers of a row count as one.
            of_numbers = min(of_numbers, _YEARS if len(cell) == 4 else _NUMBERS)
        elif shapes:
            in_column = (shapes.count(shape) + 0.1) / (len(shapes) + 1)
            by_shape = math.log(_AMONG_HEADINGS[shape] / in_column)
            # Headings are mostly words and phrases, so to be one among others proves nothing.
            odds += max(by_shape, 0) if is_name or shape in ("word", "phrase") else by_shape
        log_odds += min(odds, _MOST_FOR_A_CELL) + _USUAL_NAME * is_name
        names += is_name
    return Evidence(log_odds + of_numbers, names)


def _is_asked(cell: str, options: Options) -> bool:
    asked = [heading_key(column) for column in options.asked if isinstance(column, str)]
    return bool(asked) and len(cell) < _LONGEST_NAME and heading_key(cell) in asked


def _is_name(cell: str, options: Options) -> bool:
    is_usual = len(cell) < _LONGEST_NAME and (is_heading(cell) or is_record_heading(cell))
    return is_usual or _is_asked(cell, options)


def _shape(cell: str) -> str:
    # In bytes, a script without blanks is about as long as one with them.
    size = len(cell[:200].encode(errors="replace"))
    if cell.endswith(("?", ":", "？", "؟")):
        return "question"
    if size > 100:
        return "prose"
    if is_number_or_date(cell):
        return "number"
    has_digit, words = any(map(str.isdigit, cell)), len(cell.split())
    if words == 1 and ("@" in cell or "://" in cell):
        return "address"
    if words > 3 or size > 30 or cell.endswith((".", "!", "。", "！")):
        return "sentence"
    return "phrase" if words > 1 else "code" if has_digit else "word" if size > 2 else "letters"


def _is_note(row: Row) -> bool:
    return row.cells[0].startswith("# ")


def _quoted(rows: list[Row]) -> str:
    return some(max(row.cells, key=len) for row in rows)


def _announce(guess: str, kind: type[Warning] = InputWarning) -> None:
    warn(f"{guess}. If it is data, pass ", Setting("header", False), ".", kind=kind)
