"""Which columns of a table hold the texts, the labels and the names."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from gramian._reading.records import Column, Options, Records, some
from gramian._runtime.warning import warn

# In order of preference.
_TEXT = (
    *("text", "texts", "sequence", "seq", "string", "sentence", "content", "body", "review"),
    *("message", "tweet", "utterance", "passage", "abstract", "document", "comment", "word"),
)
_SURELY_LABEL = ("label", "labels", "class")
_LABEL = (
    *("category", "target", "author", "language", "lang", "dialect", "variety", "sentiment"),
    *("polarity", "topic", "genre", "family", "species", "group"),
)
_NAME = ("id", "name", "identifier", "accession", "filename", "file", "title")
KNOWN = frozenset(_TEXT + _SURELY_LABEL + _LABEL + _NAME)

# Labels and names are shorter than this on average.
_PROSE = 30
_NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")


class Roles(NamedTuple):
    text: int
    label: int | None
    name: int | None
    rival_labels: list[int]


def fold(heading: str) -> str:
    """A column's name without its letter case, blanks and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading).casefold()) or heading


def is_numeric(cells: Sequence[str]) -> bool:
    return all(_NUMBER.fullmatch(cell) for cell in cells)


def assign(
    columns: Sequence[Sequence[str]], header: Sequence[str] | None, where: str, options: Options
) -> Roles:
    """Take the columns that were asked for, then those with a usual name, then the likeliest."""
    headings = [fold(heading) for heading in header or ()]
    text, label, name = (
        _asked(role, getattr(options, role), len(columns), header, where)
        for role in ("text", "label", "name")
    )
    rivals = []

    def free() -> list[int]:
        filled = (i for i, cells in enumerate(columns) if any(map(str.strip, cells)))
        return [i for i in filled if i not in (text, label, name)]

    def headed(usual: Sequence[str]) -> list[int]:
        found = (i for word in usual for i, heading in enumerate(headings) if heading == word)
        return [i for i in found if i not in (text, label, name)]

    if text is None:
        text = next(iter(headed(_TEXT)), None)
        if text is not None and headings.count(headings[text]) > 1:
            raise ValueError(
                f"{where} has several columns named {headings[text]!r}. Choose by number, as "
                f"with text={text + 1}."
            )
    if text is None:
        choices = [i for i in free() if i not in headed((*_SURELY_LABEL, *_LABEL, "id"))]
        if not choices:
            raise ValueError(
                f"{where} has no column of texts{f' among {some(header)}' if header else ''}. "
                f"Choose one by name or number, as with text=1."
            )
        text = max(choices, key=lambda i: (_likeness_to_text(columns[i]), i))
    if label is None:
        choices = headed(_SURELY_LABEL)[:1] or headed(_LABEL)
        if not choices:
            choices = [i for i in free() if i not in headed(_NAME) and (not header or header[i])]
            if len(choices) > 1 or header:
                choices = [i for i in choices if len(set(columns[i])) < len(columns[i])]
                choices = [i for i in choices if len(set(columns[i])) > 1] or choices
        label, rivals = (choices[0], []) if len(choices) == 1 else (None, choices)
    if name is None:
        unique = [i for i in free() if len(set(columns[i])) == len(columns[i])]
        name = next(iter(headed(_NAME) or [i for i in unique if not header or not header[i]]), None)
    return Roles(text, label, name, rivals)


def pick(
    format: str,
    columns: Sequence[Sequence[str]],
    header: Sequence[str] | None,
    where: str,
    options: Options,
) -> Records:
    text, label, name, rivals = assign(columns, header, where, options)
    headings = tuple(header or (str(i + 1) for i in range(len(columns))))
    if rivals:
        warn(
            f"{where}: took no labels, since the columns {some(headings[i] for i in rivals)} could "
            f"each hold them. Choose one by name or number, as with label={rivals[0] + 1}."
        )
    return Records(
        format,
        list(columns[text]),
        None if label is None else list(columns[label]),
        None if name is None else list(columns[name]),
        headings,
    )


def _asked(
    role: str, column: Column, width: int, header: Sequence[str] | None, where: str
) -> int | None:
    if column is None:
        return None
    if isinstance(column, int):
        if column > width:
            raise ValueError(f"{role}={column}, but {where} has only {width} column(s).")
        return column - 1
    if header is None:
        raise ValueError(
            f"{role}={column!r}, but {where} has no header with that name. Give the column's "
            f"number, from 1 to {width}."
        )
    found = [i for i, heading in enumerate(header) if heading == column] or [
        i for i, heading in enumerate(header) if fold(heading) == fold(column)
    ]
    if len(found) != 1:
        trouble = "several such columns" if found else "no such column"
        raise ValueError(
            f"{role}={column!r}, but {where} has {trouble}: its columns are {some(header, 20)}. "
            f"Choose one by name or number."
        )
    return found[0]


def _likeness_to_text(cells: Sequence[str]) -> tuple[bool, float, int, bool]:
    length = sum(map(len, cells)) / len(cells)
    has_blanks = any(" " in cell.strip() for cell in cells)
    return not is_numeric(cells), length * (length > _PROSE), len(set(cells)), has_blanks
