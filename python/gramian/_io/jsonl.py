"""JSON Lines, and the same records as one JSON array."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, TypeAlias

from gramian._io.columns import has_a_role
from gramian._io.header import SAMPLE_ROWS
from gramian._io.options import Options
from gramian._io.records import Absent, Cells, file_cell
from gramian._io.text import Text
from gramian._runtime.cells import heading_key
from gramian._runtime.errors import InputError, Setting

# Each with its place in the file.
_Objects: TypeAlias = list[tuple[str, dict[str, Any]]]

_BYTES_A_CELL = 32
_DECODER = json.JSONDecoder(strict=False)
_AS_RECORDS = 'Each line must hold one record, as pandas writes them with orient="records".'


def json_cells(text: Text, options: Options) -> Iterator[Cells]:
    """The keys of the first block are the columns."""
    header: list[str] = []
    needs_all = options.whole_rows or options.table
    for block in text.grouped(_objects(text)):
        keys = list(dict.fromkeys(chain.from_iterable(record for _, record in block)))
        if not header:
            header = keys if needs_all else _candidates(keys, block, options)
        known = set(header)
        for key in (k for k in keys if k not in known and (needs_all or has_a_role(k))):
            place = next(place for place, record in block if key in record)
            raise InputError(
                f"{text.where}, {place}: the key {key!r} comes too late, as the first records have "
                f"settled the columns. Give it to the first record too, if only as null."
            )
        missing = len(header) * len(block) - sum(len(record) for _, record in block)
        if _BYTES_A_CELL * missing > options.max_bytes:
            raise options.too_large(
                f"{text.where} has {len(header):,} different keys, which expand to a table with "
                f"{missing:,} empty cells"
            )
        columns = [[file_cell(record.get(key)) for _, record in block] for key in header]
        cells = Cells(
            "jsonl", header, columns, partial(_require_strings, block, header, text.where)
        )
        if options.table:
            cells.values = [[record.get(key, Absent.KEY) for _, record in block] for key in header]
        yield cells


def _candidates(keys: list[str], block: _Objects, options: Options) -> list[str]:
    """The keys that can have a role. Rare ones cannot, and might be as many as the rows."""
    sample = block[:SAMPLE_ROWS]
    counts = Counter(key for _, record in sample for key in record)
    named = {heading_key(c) for c in options.asked if isinstance(c, str)}
    numbered = max((c for c in options.asked if isinstance(c, int)), default=1)
    return [
        key
        for i, key in enumerate(keys)
        if i < numbered
        or 10 * counts[key] >= len(sample)
        or has_a_role(key)
        or heading_key(key) in named
    ]


def _require_strings(block: _Objects, header: list[str], where: str, column: int) -> None:
    key = header[column]
    for place, record in block:
        if not isinstance(record.get(key), str):
            found = json.dumps(record[key]) if key in record else "missing"
            raise InputError(
                f"{where}, {place}: {key!r} is {found:.40}, but a text must be a string. Mend the "
                f"record, or choose another key with ",
                Setting("text"),
                ".",
            )


def _objects(text: Text) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each record with its place, and its keys as they were first spelt."""
    spellings: dict[str, str] = {}
    keys: dict[str, str] = {}
    for place, value in _values(text):
        if isinstance(value, str):
            value = {"text": value}
        if not isinstance(value, dict):
            raise InputError(
                f'{text.where}, {place}: expected an object such as {{"text": "...", "label": '
                f'"..."}}, but found {json.dumps(value):.40}. {_AS_RECORDS}'
            )
        for key in value:
            if key not in keys:
                keys[key] = spellings.setdefault(heading_key(key), key)
        record = {keys[key]: cell for key, cell in value.items()}
        yield place, record if len(record) == len(value) else value


def _values(text: Text) -> Iterator[tuple[str, Any]]:
    if text.head.lstrip().startswith("["):
        items = enumerate(_parse(text.whole(), 1, text.where), 1)
        yield from ((f"item {number}", value) for number, value in items)
        return
    lines = ((number, line) for number, line in text.lines() if line.strip())
    values = ((f"line {number}", _parse(line, number, text.where)) for number, line in lines)
    for first in islice(values, 1):
        if _is_a_whole_table(first[1]) and text.head.strip().count("\n") == 0:
            raise InputError(f"{text.where} holds a whole table in one object. {_AS_RECORDS}")
        yield first
    yield from values


def _is_a_whole_table(value: Any) -> bool:
    """Columns or rows under their names, or a list of records beside notes about it."""
    if not isinstance(value, dict):
        return False
    plain = [key for key, cell in value.items() if not isinstance(cell, list | dict)]
    lists = (cell for cell in value.values() if isinstance(cell, list) and cell)
    has_records = any(isinstance(cell[0], list | dict) for cell in lists)
    return len(value) > len(plain) == 0 or (has_records and not any(map(has_a_role, plain)))


def _parse(text: str, first_line: int, where: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{where}, line {first_line + error.lineno - 1}, column {error.colno}: not valid JSON "
            f"({error.msg}). {_AS_RECORDS}"
        ) from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{where}, line {first_line}: the JSON is nested too deeply, or has a number with "
            f"thousands of digits."
        ) from None
