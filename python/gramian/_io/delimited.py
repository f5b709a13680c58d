"""CSV and TSV: the separator and the quoting."""

import csv
import io
import math
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, repeat, takewhile

from gramian._io.header import RECURRENCE_ROWS, SAMPLE_ROWS, Row, named_header, usual_width, weigh
from gramian._io.options import Options
from gramian._io.records import Cells
from gramian._io.rows import SEPARATORS, tabulate
from gramian._io.text import Text
from gramian._runtime.errors import InputError, Setting, counted

# The separator of a table with one column.
_NO_SEPARATOR = "\x1f"
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')
# What R writes unless it is told a separator.
_QUOTED_NAMES = re.compile(r'"[^"\n]*"( "[^"\n]*")+\n"')
_PART = re.compile(r"(?s).{1,65536}[^\n]*\n?")
# Rows that are soon turned into columns cost the garbage collector little.
_ROWS_AT_ONCE = 500
# In a stream, a quote mark that is never closed must not take all that follows.
_LONGEST_STREAMED_CELL = 2**26


class _OpenQuote(Exception):
    """Its argument is the line where the row starts."""


def delimited_cells(format: str, text: Text, options: Options) -> Iterator[Cells]:
    longest = len(text.head) + 1 if text.is_whole else _LONGEST_STREAMED_CELL
    # The csv module keeps one limit for the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), min(longest, 2**31 - 1)))
    separator = options.separator
    if hint := re.match(r"sep=(.)\n", text.head, re.IGNORECASE):
        separator, text.head = separator or hint[1], text.head[hint.end() - 1 :]
    separator = separator or _find_separator(format, text.head, text.where, options)
    quoted = options.quoted
    if quoted is None and separator != "\t" and (format, separator) != ("tsv", _NO_SEPARATOR):
        quoted = True
    # Whole rows keep their blanks, unless these belong to the separator, as in `a, b, c`.
    trim = not (options.whole_rows or options.table) or (
        text.head.count(f"{separator} ") > 0.9 * text.head.count(separator)
        or f'{separator} "' in _QUOTED_CELL.sub('"', text.head)
    )
    rows = _all_rows(text, separator, quoted, trim)
    # A comma that nobody quoted can also make every row longer than the header.
    may_name_rows = separator == "\t" or text.head.startswith('"')
    try:
        blocks = text.grouped(rows) if options.streaming else _in_batches(rows)
        yield from tabulate(format, blocks, text.where, options, separator, may_name_rows)
    except _OpenQuote as error:
        raise InputError(
            f"{text.where}, line {error}: a cell opens with a quote mark but does not end with "
            f"one. Mend the cell or, if quote marks are plain text in this file, pass ",
            Setting("quoted", False),
            ".",
        ) from None


def _in_batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    sizes = chain([RECURRENCE_ROWS], repeat(_ROWS_AT_ONCE))
    return takewhile(bool, (list(islice(rows, size)) for size in sizes))


def looks_delimited(head: str, options: Options) -> bool:
    """Whether text without a telling suffix is a table, with something other than tabs."""
    if _QUOTED_NAMES.match(head):
        return True
    for separator in ",;|":
        rows = _sample(head, separator, True)
        if not rows or len(rows[0].cells) == 1:
            continue
        narrowest = min(len(row.cells) for row in rows)
        # In prose a blank follows the mark.
        is_tight = narrowest > 1 and not any(cell.startswith(" ") for cell in rows[0].cells)
        evidence = weigh(rows[0], rows[1:], options)
        if evidence.is_header and (is_tight or evidence.names > (not options.whole_rows)):
            return True
        if options.whole_rows and narrowest > 2:
            return True
    return False


def _sample(text: str, separator: str, quoted: bool) -> list[Row]:
    rows: list[Row] = []
    with suppress(_OpenQuote):
        rows.extend(islice(_rows([text], separator, quoted), SAMPLE_ROWS))
    return rows


def _all_rows(text: Text, separator: str, quoted: bool | None, trim: bool) -> Iterator[Row]:
    """The first block that has a quote mark settles what quote marks mean."""
    blocks, line = text.blocks() if quoted is False else _unescaped(text, separator), 1
    for block in blocks:
        if quoted is None and '"' in block:
            quoted = _shows_quoting(block, separator, text.where, text.is_whole)
        if quoted is not None:
            yield from _rows(chain([block], blocks), separator, quoted, line, trim)
            return
        yield from _rows([block], separator, False, line, trim)
        line += block.count("\n")


def _unescaped(text: Text, separator: str) -> Iterator[str]:
    """R writes a quote mark in a cell as \\", where others double it. The first one settles it."""
    escapes = None
    for block in text.blocks():
        if escapes is None and '\\"' in block:
            as_is, doubled = (_fault(x, separator) for x in (block, block.replace('\\"', '""')))
            escapes = doubled > as_is and (doubled == math.inf or not text.is_whole)
        yield block.replace('\\"', '""') if escapes else block


def _fault(block: str, separator: str) -> float:
    """The first line whose quote marks do not pair up."""
    try:
        deque(_rows([block], separator, True), 0)
    except _OpenQuote as error:
        return int(error.args[0])
    return math.inf


def _rows(
    blocks: Iterable[str],
    separator: str,
    quoted: bool,
    first_line: int = 1,
    trim: bool = True,
) -> Iterator[Row]:
    """The rows that are not empty."""
    reader = csv.reader(
        chain.from_iterable(map(_lines, blocks)),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=trim and separator in ",;|",
        strict=True,
    )
    line = first_line
    try:
        for cells in reader:
            if cells and (cells[0].strip() or any(map(str.strip, cells))):
                yield tuple.__new__(Row, (line, cells))
            line = reader.line_num + first_line
    except csv.Error:
        raise _OpenQuote(line) from None


def _lines(block: str) -> Iterator[str]:
    """With their line ends. A StringIO takes four bytes a character, so it gets small parts."""
    parts = (io.StringIO(found[0], newline="\n") for found in _PART.finditer(block))
    return chain.from_iterable(parts)


def _find_separator(format: str, text: str, where: str, options: Options) -> str:
    """The separator that gives a header, or else the most rows of one width."""
    if _QUOTED_NAMES.match(text):
        return " "
    scores = {}
    for separator in (*SEPARATORS, _NO_SEPARATOR):
        rows = _sample(text, separator, separator != "\t" and options.quoted is not False)
        start = named_header(rows, options) if options.header is not False else None
        width = usual_width(rows) if start is None else len(rows[start].cells)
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
            choices = " or by ".join(SEPARATORS[mark] for mark in best)
            raise InputError(
                f"{where} could be separated by {choices}. Say which, as with ",
                Setting("separator", best[-1]),
                ".",
            )
    return best[0]


def _shows_quoting(text: str, separator: str, where: str, is_whole: bool) -> bool:
    """Whether a TSV file quotes its cells as spreadsheets do. Most hold plain quote marks."""
    if '"' not in text:
        return False
    rows = list(_rows([text], separator, False))
    marked = [cell for row in rows for cell in row.cells if '"' in cell]
    if all(map(_QUOTED_CELL.fullmatch, marked)):
        width = usual_width(rows)
        columns = zip(*(row.cells for row in rows if len(row.cells) == width), strict=True)
        return any('""' in cell[1:-1] for cell in marked) or any(
            len(cells) > 1 and all(cell.startswith('"') for cell in cells) for cells in columns
        )
    # What is left is a quoted cell that holds a tab or a line break, and so spoils the rows.
    try:
        joined = list(_rows([text], separator, True))
    except _OpenQuote as error:
        # The end of a block may cut a cell in two.
        before = "\n".join(text.split("\n")[: error.args[0] - 1])
        return not is_whole and _shows_quoting(before, separator, where, True)
    misfits = _count_misfits(rows)
    if faults := _count_misfits(joined):
        # Either way is wrong somewhere, and the better way names the right line.
        return misfits > 3 * faults
    if len(joined) < len(rows) and not misfits:
        raise InputError(
            f"{where} has {counted(len(joined), 'row')} if quote marks enclose cells, and "
            f"{len(rows):,} if they are text. Say which, with ",
            Setting("quoted", True),
            " or ",
            Setting("quoted", False),
            ".",
        )
    return misfits > 0


def _count_misfits(rows: list[Row]) -> int:
    start = next((i for i, row in enumerate(rows) if row.filled > 1), 0)
    return sum(len(row.cells) != len(rows[start].cells) for row in rows[start:])
