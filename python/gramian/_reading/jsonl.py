"""JSON Lines, and the same records as one JSON array."""

import json
from collections.abc import Iterator
from typing import Any

from gramian._reading.columns import assign, fold, pick
from gramian._reading.records import Options, Records


def read_jsonl(text: str, where: str, options: Options) -> Records:
    places, records = [], []
    spellings: dict[str, str] = {}
    keys: dict[str, str] = {}
    for place, value in _values(text, where):
        if isinstance(value, str):
            value = {"text": value}
        if not isinstance(value, dict):
            raise ValueError(
                f'{where}, {place}: expected an object such as {{"text": "...", "label": "..."}}, '
                f"but found {json.dumps(value):.40}."
            )
        for key in value.keys() - keys.keys():
            keys[key] = spellings.setdefault(fold(key), key)
        record = {keys[key]: cell for key, cell in value.items()}
        places.append(place)
        records.append(record if len(record) == len(value) else value)
    if not records:
        return Records("jsonl", [])
    header = list(dict.fromkeys(key for record in records for key in record))
    columns = [[_cell(record.get(key)) for record in records] for key in header]
    key = header[assign(columns, header, where, options).text]
    for place, record in zip(places, records, strict=True):
        if not isinstance(record.get(key), str):
            found = f"is {json.dumps(record[key]):.40}" if key in record else "is missing"
            raise ValueError(
                f"{where}, {place}: {key!r} {found}, but a text must be a string. Mend the "
                f"record, or choose another key with text='KEY'."
            )
    return pick("jsonl", columns, header, where, options)


def _values(text: str, where: str) -> Iterator[tuple[str, Any]]:
    if text.lstrip().startswith("["):
        for number, value in enumerate(_parse(text, 1, where), 1):
            yield f"item {number}", value
    else:
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield f"line {number}", _parse(line, number, where)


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


def _cell(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
