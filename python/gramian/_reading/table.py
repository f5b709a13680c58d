"""CSV and TSV: the separator, the quoting, and where the header and the rows start."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from gramian._reading.columns import KNOWN, assign, fold, is_numeric, pick
from gramian._reading.records import Options, Records, some
from gramian._runtime.warning import warn

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
# The separator of a table with one column.
_NO_SEPARATOR = "\x1f"
_SAMPLE_ROWS = 200
_LONGEST_HEADING = 60
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")


def read_table(format: str, text: str, where: str, options: Options) -> Records:
    # The limit belongs to the process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text) + 1, 2**31 - 1)))
    separator = options.separator
    if hint := re.match(r"sep=(.)\n", text, re.IGNORECASE):
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    separator = separator or _find_separator(format, text, where, options)
    quoted = options.quoted
    if quoted is None:
        unquoted_by_custom = separator == "\t" or (format, separator) == ("tsv", _NO_SEPARATOR)
        quoted = not unquoted_by_custom or _shows_quoting(text, separator, where)
    rows = list(_rows(text, separator, quoted, where))
    if not rows:
        return Records(format, [])
    start = _find_header(rows, options)
    header = None
    if start is not None:
        header = [cell.strip() for cell in rows[start].cells]
        rows = [row for row in rows[start + 1 :] if row.cells != rows[start].cells]
    elif options.header is None:
        rows = rows[_count_titles(rows, where) :]
    if not rows:
        raise ValueError(f"{where} has a header but no rows. If it is data, pass header=False.")
    columns = _columns(rows, header, separator, where)
    if header is None and options.header is None and _starts_with_header(columns, where, options):
        header = [cells[0].strip() for cells in columns]
        columns = [cells[1:] for cells in columns]
    return pick(format, columns, header, where, options)


def _rows(text: str, separator: str, quoted: bool, where: str) -> Iterator[Row]:
    """The rows that are not empty."""
    reader = csv.reader(
        io.StringIO(text, newline="\n"),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=separator in ",;|",
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(
            f"{where}, line {line}: a cell opens with a quote mark but does not end with one. "
            f"Mend the cell or, if quote marks are plain text in this file, pass quoted=False."
        ) from None


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _find_separator(format: str, text: str, where: str, options: Options) -> str:
    """The separator that gives a header, or else the most rows of one width."""
    scores = {}
    for separator in (*_SEPARATORS, _NO_SEPARATOR):
        rows: list[Row] = []
        with suppress(ValueError):
            quoted = separator != "\t" and options.quoted is not False
            rows.extend(islice(_rows(text, separator, quoted, where), _SAMPLE_ROWS))
        start = _find_header(rows, options) if options.header is not True else None
        width = _usual_width(rows) if start is None else len(rows[start].cells)
        fitting = sum(len(row.cells) == width for row in rows)
        if separator == _NO_SEPARATOR:
            scores[separator] = (start is not None, False, 0)
        elif separator == "\t" and format == "tsv" and "\t" in text:
            return separator
        elif width > 1 and (start is not None or format == "csv" or fitting == len(rows)):
            scores[separator] = (start is not None, True, fitting)
    best = [separator for separator, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and "\t" not in best:
        # In prose a blank follows the mark, and in a table it seldom does.
        best = [mark for mark in best if text.count(f"{mark} ") < text.count(mark) / 2] or best
        if len(best) > 1:
            choices = " or by ".join(_SEPARATORS[mark] for mark in best)
            raise ValueError(
                f"{where} could be separated by {choices}. Say which, as with "
                f"separator={best[-1]!r}."
            )
    return best[0]


def _shows_quoting(text: str, separator: str, where: str) -> bool:
    """Whether a TSV file quotes its cells as spreadsheets do. Most hold plain quote marks."""
    if '"' not in text:
        return False
    rows = list(_rows(text, separator, False, where))
    marked = [cell for row in rows for cell in row.cells if '"' in cell]
    if all(map(_QUOTED_CELL.fullmatch, marked)):
        width = _usual_width(rows)
        columns = zip(*(row.cells for row in rows if len(row.cells) == width), strict=True)
        return any('""' in cell[1:-1] for cell in marked) or any(
            len(cells) > 1 and all(cell.startswith('"') for cell in cells) for cells in columns
        )
    # What is left is a quoted cell that holds a tab or a line break, and so spoils the rows.
    try:
        joined = list(_rows(text, separator, True, where))
    except ValueError:
        return False
    if _is_ragged(joined):
        return False
    if len(joined) < len(rows) and not _is_ragged(rows):
        warn(f"{where}: took quote marks for text. If they enclose cells, pass quoted=True.")
    return _is_ragged(rows)


def _is_ragged(rows: list[Row]) -> bool:
    start = next((i for i, row in enumerate(rows) if row.filled > 1), 0)
    return len({len(row.cells) for row in rows[start:]}) > 1


def _find_header(rows: list[Row], options: Options) -> int | None:
    """The first row with a known column name, if only titles stand above it."""
    if options.header is False or not rows:
        return None
    asked = {fold(c) for c in (options.text, options.label, options.name) if isinstance(c, str)}
    sample = rows[:_SAMPLE_ROWS]
    fullest = max(row.filled for row in sample if len(row.cells) == _usual_width(sample))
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
    return any(
        fold(cell) in KNOWN and all(cells[i : i + 1] != [cell] for cells in others)
        for i, cell in enumerate(row.cells)
    )


def _count_titles(rows: list[Row], where: str) -> int:
    """Titles above rows without a known header might be data, so they never go unannounced."""
    if _usual_width(rows) == 1:
        return 0
    full = next((i for i, row in enumerate(rows) if row.filled > 1), 0)
    if full:
        warn(
            f"{where}: took {some(max(row.cells, key=len) for row in rows[:full])} above line "
            f"{rows[full].line} for a title. If it is data, pass header=False."
        )
    return full


def _columns(
    rows: list[Row], header: list[str] | None, separator: str, where: str
) -> list[tuple[str, ...]]:
    width = len(header) if header else _usual_width(rows)
    # Cells that are empty all the way down may be there or not.
    needed = width
    while needed > 1 and not (header and header[needed - 1]):
        if any("".join(row.cells[needed - 1 : needed]).strip() for row in rows):
            break
        needed -= 1
    for line, cells in rows:
        if len(cells) < needed or any(map(str.strip, cells[width:])):
            marks = _SEPARATORS.get(separator, repr(separator))
            advice = f"Put quote marks around a text that holds {marks}"
            if len(cells) < needed:
                advice = "Fill it in or remove it"
            raise ValueError(
                f"{where}, line {line}: {separator.join(cells)[:40]!r} has {len(cells)} cell(s), "
                f"but {'the header has' if header else 'most rows have'} {needed}. {advice}; "
                f"for one string a line, pass format='lines'."
            )
    if header:
        del header[needed:]
    return list(zip(*(row.cells[:needed] for row in rows), strict=True))


def _starts_with_header(columns: list[tuple[str, ...]], where: str, options: Options) -> bool:
    """Whether the first row is a header of names that we do not know, as in another language."""
    first = [cells[0] for cells in columns]
    if len(columns[0]) < 3 or max(map(len, first)) > _LONGEST_HEADING:
        return False
    below = [cells[1:] for cells in columns]
    roles = assign(below, None, where, options)
    text, texts = first[roles.text], below[roles.text]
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
