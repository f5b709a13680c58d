"""The rows of a text file or a sheet: where the header and the data start."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gramian._io.columns import assign, fold, is_heading, is_numeric, is_record_heading
from gramian._io.options import Options
from gramian._io.records import Cells, some
from gramian._runtime.errors import warn

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
SAMPLE_ROWS = 200
_LONGEST_HEADING = 60
_NUMBER_OR_DATE = re.compile(r"[\d\W]*\d[\d\W]*")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")


def tabulate(
    groups: Iterator[list[Row]], separator: str, where: str, options: Options
) -> Iterator[Cells]:
    """The cells of each group of rows. The first group settles the header and the width."""
    rows = next(groups, [])
    if not rows:
        return
    start = find_header(rows, options)
    header = repeated = None
    if start is not None:
        _announce_rows_above(rows, start, where)
        header = [cell.strip() for cell in rows[start].cells]
        # Files that were joined repeat their header, but in a list of words "text" is a word.
        repeated = rows[start].cells if rows[start].filled > 1 else None
        rows = [row for row in rows[start + 1 :] if row.cells != repeated] or next(groups, [])
    elif options.header is None:
        rows = rows[_count_titles(rows, where) :]
    if not rows:
        raise ValueError(f"{where} has a header but no rows. If it is data, pass header=False.")
    width = len(header) if header else usual_width(rows)
    shape = _Shape(_needed(rows, header, width), width, bool(header), separator)
    columns = _columns(rows, shape, where)
    starts_with_header = _records_have_header if options.whole_rows else _texts_have_header
    if header is None and options.header is None and starts_with_header(columns, where, options):
        header = [cells[0].strip() for cells in columns]
        repeated = rows[0].cells if rows[0].filled > 1 else None
        columns = _columns([row for row in rows[1:] if row.cells != repeated], shape, where)
    header = header and header[: shape.needed]
    yield Cells(header, columns)
    for rows in groups:
        yield Cells(header, _columns([row for row in rows if row.cells != repeated], shape, where))


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_header(rows: list[Row], options: Options) -> int | None:
    """The first row with a known column name, if only titles stand above it."""
    if options.header is False or not rows:
        return None
    asked = {fold(c) for c in (*options.texts, options.label, options.name) if isinstance(c, str)}
    sample = rows[:SAMPLE_ROWS]
    width = usual_width(sample)
    fullest = max(row.filled for row in sample if len(row.cells) == width)
    found = None
    for i, row in enumerate(sample):
        is_title = row.is_comment or (row.filled == 1 < fullest)
        if _names_columns(row, sample[i + 1 :], asked):
            if not is_title:
                return i
            found = i if found is None else found
        if not is_title and (row.filled >= fullest or i > 5):
            return i if options.header and found is None else found
    return found if found is not None or not options.header else 0


def _names_columns(row: Row, below: list[Row], asked: set[str]) -> bool:
    if asked:
        return any(len(cell) < 1000 and fold(cell) in asked for cell in row.cells)
    if max(map(len, row.cells)) > _LONGEST_HEADING:
        return False
    # A label such as "review" or "language" is told from a heading by coming again.
    others = [other.cells for other in below if other.cells != row.cells]
    once, again = list[str](), list[str]()
    for i, cell in enumerate(row.cells):
        (again if any(cells[i : i + 1] == [cell] for cells in others) else once).append(cell)
    known = sum(map(is_heading, once))
    if known + sum(map(is_record_heading, once)) > 1:
        return True
    return known == 1 and not any(cell.isalpha() and not is_heading(cell) for cell in again)


def _announce_rows_above(rows: list[Row], start: int, where: str) -> None:
    """Titles and comments are skipped in silence, but not what has the shape of data."""
    header = rows[start]
    doubtful = [
        row
        for row in rows[:start]
        if len(row.cells) == len(header.cells)
        and row.filled >= min(2, header.filled)
        and not row.cells[0].startswith("# ")
    ]
    if doubtful:
        warn(
            f"{where}: skipped {some(max(row.cells, key=len) for row in doubtful)} above the "
            f"header in line {header.line}. If all of it is data, pass header=False."
        )


def _count_titles(rows: list[Row], where: str) -> int:
    """Titles above rows without a known header might be data, so they never go unannounced."""
    if usual_width(rows) == 1:
        return 0
    full = next((i for i, row in enumerate(rows) if row.filled > 1), 0)
    if full:
        warn(
            f"{where}: took {some(max(row.cells, key=len) for row in rows[:full])} above line "
            f"{rows[full].line} for a title. If it is data, pass header=False."
        )
    return full


class _Shape(NamedTuple):
    needed: int
    width: int
    has_header: bool
    separator: str


def _needed(rows: list[Row], header: list[str] | None, width: int) -> int:
    """How many cells a row must have: those that are empty all the way down may be missing."""
    while width > 1 and not (header and header[width - 1]):
        if any("".join(row.cells[width - 1 : width]).strip() for row in rows):
            break
        width -= 1
    return width


def _columns(rows: list[Row], shape: _Shape, where: str) -> list[tuple[str, ...]]:
    needed, width, has_header, separator = shape
    for line, cells in rows:
        if len(cells) < needed or (len(cells) > width and any(map(str.strip, cells[width:]))):
            marks = SEPARATORS.get(separator, repr(separator))
            advice = f"Put quote marks around a text that holds {marks}"
            if len(cells) < needed:
                advice = "Fill it in or remove it"
            raise ValueError(
                f"{where}, line {line}: {separator.join(cells)[:40]!r} has {len(cells)} cell(s), "
                f"but {'the header has' if has_header else 'most rows have'} {needed}. {advice}; "
                f"for one string a line, pass format='lines'."
            )
    return [tuple([row.cells[i] for row in rows]) for i in range(needed)]


def _records_have_header(columns: list[tuple[str, ...]], where: str, options: Options) -> bool:
    """Tables of records nearly always have a header, so the first row must show that it is data."""
    first = [cells[0].strip() for cells in columns]
    if len(columns[0]) == 1:
        return False
    if any(map(is_record_heading, first)):
        return True
    if len(columns) == 1:
        if " " not in first[0] and all(" " in cell.strip() for cell in columns[0][1:20]):
            warn(f"{where}: took {some(first)} for data. If it is a header, pass header=True.")
        return False
    is_data = any(
        len(cell) > _LONGEST_HEADING
        or _NUMBER_OR_DATE.fullmatch(cell)
        or (cell and 1 < cells.count(cells[0]) != _count_first_row(columns))
        for cell, cells in zip(first, columns, strict=True)
    )
    if is_data:
        warn(f"{where}: took {some(first)} for data. If it is a header, pass header=True.")
    else:
        warn(f"{where}: took {some(first)} for a header. If it is data, pass header=False.")
    return not is_data


def _count_first_row(columns: list[tuple[str, ...]]) -> int:
    first = tuple(cells[0] for cells in columns)
    return sum(row == first for row in zip(*columns, strict=True))


def _texts_have_header(columns: list[tuple[str, ...]], where: str, options: Options) -> bool:
    """Whether the first row is a header of names that we do not know, as in another language."""
    first = [cells[0] for cells in columns]
    if len(columns[0]) < 3 or max(map(len, first)) > _LONGEST_HEADING:
        return False
    below = [cells[1:] for cells in columns]
    roles = assign(below, None, where, options)
    text, texts = first[roles.texts[0]], below[roles.texts[0]]
    counts = Counter(() if roles.label is None else below[roles.label])
    if len(text.split()) > 3 or (roles.label is not None and first[roles.label] in counts):
        return False
    above_numbers = any(is_numeric(cells[1:]) and not is_numeric(cells[:1]) for cells in columns)
    has_odd_label = 0 < len(counts) < max(5, len(texts))
    above_prose = (" " not in text.strip() and all(" " in t.strip() for t in texts[:20])) or (
        4 * len(text) < sum(map(len, texts)) / len(texts)
    )
    if (above_numbers and len(columns) > 1) or (has_odd_label and above_prose):
        warn(f"{where}: took {some(first)} for a header. If it is data, pass header=False.")
        return True
    if has_odd_label and min(counts.values()) > 1:
        warn(f"{where}: took {some(first)} for data. If it is a header, pass header=True.")
    return False
