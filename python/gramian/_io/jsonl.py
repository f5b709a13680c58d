"""JSON Lines, and the same records as one JSON array."""

import json
from collections.abc import Iterator
from typing import Any

from gramian._io.columns import assign, fold
from gramian._io.options import Options
from gramian._io.records import Cells
from gramian._io.text import Text


def json_cells(text: Text, options: Options) -> Iterator[Cells]:
    """The keys of the first block are the columns."""
    header: list[str] = []
    required = None
    for group in text.grouped(_objects(text)):
        is_first = not header
        header = header or list(dict.fromkeys(key for _, record in group for key in record))
        columns = [[as_cell(record.get(key)) for _, record in group] for key in header]
        # Of several texts to be joined, some may be missing or be numbers.
        if is_first and not options.whole_rows and len(options.texts) < 2:
            required = header[assign(columns, header, text.where, options).texts[0]]
        for place, record in group if required is not None else ():
            if not isinstance(record.get(required), str):
                found = "missing" if required not in record else json.dumps(record[required])
                raise ValueError(
                    f"{text.where}, {place}: {required!r} is {found:.40}, but a text must be a "
                    f"string. Mend the record, or choose another key with text='KEY'."
                )
        yield Cells(header, columns)


def _objects(text: Text) -> Iterator[tuple[str, dict[Any, Any]]]:
    """Each record with its place, and its keys as they were first spelt."""
    spellings: dict[str, str] = {}
    keys: dict[str, str] = {}
    for place, value in _values(text):
        if isinstance(value, str):
            value = {"text": value}
        if not isinstance(value, dict):
            raise ValueError(
                f'{text.where}, {place}: expected an object such as {{"text": "...", "label": '
                f'"..."}}, but found {json.dumps(value):.40}.'
            )
        for key in value.keys() - keys.keys():
            keys[key] = spellings.setdefault(fold(key), key)
        record = {keys[key]: cell for key, cell in value.items()}
        yield place, record if len(record) == len(value) else value


def _values(text: Text) -> Iterator[tuple[str, Any]]:
    if text.head.lstrip().startswith("["):
        for number, value in enumerate(_parse(text.whole(), 1, text.where), 1):
            yield f"item {number}", value
    else:
        for number, line in text.lines():
            if line.strip():
                yield f"line {number}", _parse(line, number, text.where)


def _parse(text: str, first_line: int, where: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{where}, line {first_line + error.lineno - 1}, column {error.colno}: not valid JSON "
            f"({error.msg}). Each line must hold one whole object."
        ) from None
    except RecursionError:
        raise ValueError(f"{where}, line {first_line}: the JSON is nested too deeply.") from None


def as_cell(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)
