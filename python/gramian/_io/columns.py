"""Which columns of a table hold the texts, the labels and the names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gramian._io.options import Column, Options
from gramian._io.records import Cells, Records
from gramian._runtime.cells import find_columns, heading_key
from gramian._runtime.errors import InputError, Setting, some, warn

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
_KNOWN = frozenset(_TEXT + _SURELY_LABEL + _LABEL + _NAME)
_OF_RECORDS = frozenset(
    (
        *("surname", "givenname", "firstname", "lastname", "fullname", "names", "company"),
        *("companyname", "address", "street", "city", "postcode", "zip", "zipcode", "country"),
        *("email", "phone", "dateofbirth", "dob", "product", "description", "price"),
        *("timestamp", "date", "year", "amount", "rating", "score"),
    )
)
_ID_HEADING = re.compile(
    r"(?i:[a-z_]+_id|id_[a-z_]+|[ug]?uid)|[A-Za-z]+[ .-]?ID|[A-Za-z]+[a-z] ?Id"
)
_SERIAL = re.compile(r"([^\d\s]+)\d\S*|[0-9a-fA-F-]{32,36}")

# Labels and names are shorter than this on average.
_PROSE = 30
_NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")
_NUMBER_OR_DATE = re.compile(r"\W*\d[\d\W]*|\d+[-/.]\d+[-/.]\d+[ T]\d+:\d\d.*")


class Roles(NamedTuple):
    texts: list[int]
    label: int | None
    name: int | None
    group: int | None
    rival_texts: list[int]
    rival_labels: list[int]


def is_numeric(cells: Sequence[str]) -> bool:
    return all(_NUMBER.fullmatch(cell) for cell in cells)


def is_number_or_date(cell: str) -> bool:
    return len(cell) < 40 and _NUMBER_OR_DATE.fullmatch(cell) is not None


def has_a_role(heading: str) -> bool:
    """Whether this is a usual name for texts, labels or names."""
    return heading_key(heading) in _KNOWN


def is_heading(cell: str) -> bool:
    return has_a_role(cell) or _ID_HEADING.fullmatch(cell.strip()) is not None


def is_record_heading(cell: str) -> bool:
    """Whether this heads a column of people or things. It is too common a word to prove it."""
    return heading_key(cell) in _OF_RECORDS


def assign(
    columns: Sequence[Sequence[str]], header: Sequence[str] | None, where: str, options: Options
) -> Roles:
    """Take the columns that were asked for, then those with a usual name, then the likeliest."""
    headings = [heading_key(heading) for heading in header or ()]
    texts = [_asked("text", column, len(columns), header, where) for column in options.texts]
    label, name, group = (
        getattr(options, role) and _asked(role, getattr(options, role), len(columns), header, where)
        for role in ("label", "name", "group")
    )
    ids = [i for i, word in enumerate(header or ()) if _ID_HEADING.fullmatch(word)]
    rival_texts, rival_labels = [], []

    def untaken(indices: Iterable[int]) -> list[int]:
        return [i for i in indices if i not in (*texts, label, name, group)]

    def free() -> list[int]:
        return untaken(i for i, cells in enumerate(columns) if any(map(str.strip, cells)))

    def headed(usual: Sequence[str]) -> list[int]:
        return untaken(i for word in usual for i, known in enumerate(headings) if known == word)

    def first_headed(role: str, usual: Sequence[str]) -> list[int]:
        first = headed(usual)[:1]
        if first and headings.count(headings[first[0]]) > 1:
            raise InputError(
                f"{where} has several columns named {headings[first[0]]!r}. Choose by number, as "
                f"with ",
                Setting(role, first[0] + 1),
                ".",
            )
        return first

    texts = texts or first_headed("text", _TEXT)
    if not texts:
        choices = [i for i in free() if i not in (*ids, *headed((*_SURELY_LABEL, *_LABEL, "id")))]
        if not choices:
            raise InputError(
                f"{where} has no column of texts{f' among {some(header)}' if header else ''}. "
                f"Choose one by name or number, as with ",
                Setting("text", 1),
                ".",
            )
        varied = [i for i in choices if _is_varied(columns[i]) and not _is_serial(columns[i])]
        choices = [i for i in choices if not (varied and _is_serial(columns[i]))]
        texts = [max(choices, key=lambda i: (_likeness_to_text(columns[i]), i))]
        length = _mean_length(columns[texts[0]])
        rival_texts = [
            i for i in varied if length <= _PROSE or 3 * _mean_length(columns[i]) > length
        ]
    if label is None:
        choices = first_headed("label", _SURELY_LABEL) or headed(_LABEL)
        if not choices:
            choices = [i for i in free() if i not in headed(_NAME) and (not header or header[i])]
            if len(choices) > 1 or header:
                choices = [i for i in choices if len(set(columns[i])) < len(columns[i])]
                choices = [i for i in choices if len(set(columns[i])) > 1] or choices
        label, rival_labels = (choices[0], []) if len(choices) == 1 else (None, choices)
    rival_texts = [i for i in rival_texts if i not in (*texts, label)]
    if name is None:
        unique = [i for i in free() if len(set(columns[i])) == len(columns[i])]
        unnamed = [i for i in unique if not header or not header[i]]
        unnamed.sort(key=lambda i: i in rival_texts)
        name = next(iter(headed(_NAME) or [i for i in unique if i in ids] or unnamed), None)
    return Roles(texts, label, name, group, rival_texts, rival_labels)


def pick(blocks: Iterable[Cells], where: str, options: Options) -> Iterator[Records]:
    """The records of each block of rows. The first block settles the roles."""
    roles = None
    for block in blocks:
        header, columns = block.header, block.columns
        headings = tuple(header or (str(i + 1) for i in range(len(columns))))
        if roles is None:
            roles = assign(columns, header, where, options)
            _check_rivals(roles, headings, where)
        texts = list(columns[roles.texts[0]])
        if len(roles.texts) > 1:
            rows = zip(*(columns[i] for i in roles.texts), strict=True)
            texts = [" ".join(filter(None, map(str.strip, row))) for row in rows]
        elif block.require_strings:
            block.require_strings(roles.texts[0])
        labels, names, groups = (
            None if i is None else list(columns[i]) for i in (roles.label, roles.name, roles.group)
        )
        guesses = _guesses(roles, header, options) if len(columns) > 1 else ()
        records = Records(block.format, texts, labels, names, headings, guesses, groups)
        if options.table:
            records.rows = list(map(list, zip(*(block.values or columns), strict=True)))
            records.has_header = header is not None
        yield records


def _check_rivals(roles: Roles, headings: Sequence[str], where: str) -> None:
    if roles.rival_texts:
        rivals = sorted([*roles.texts, *roles.rival_texts])
        raise InputError(
            f"{where}: the columns {some((headings[i] for i in rivals), 20)} could each hold the "
            f"texts. Choose one or several, by name or number, as with ",
            Setting("text", roles.texts[0] + 1),
            ".",
        )
    if rivals := roles.rival_labels:
        warn(
            f"{where}: took no labels, since the columns {some(headings[i] for i in rivals)} could "
            f"each hold them. Choose one by name or number, as with ",
            Setting("label", rivals[0] + 1),
            ".",
        )


def _guesses(roles: Roles, header: Sequence[str] | None, options: Options) -> tuple[str, ...]:
    chosen = [
        ("texts", None if options.texts else roles.texts[0], _TEXT[:4]),
        ("labels", None if options.label else roles.label, _SURELY_LABEL),
    ]
    return tuple(
        f"column {repr(header[i]) if header and header[i] else i + 1} for the {role}"
        for role, i, certain in chosen
        if i is not None and not (header and heading_key(header[i]) in certain)
    )


def _asked(role: str, column: Column, width: int, header: Sequence[str] | None, where: str) -> int:
    if isinstance(column, int) and column <= width:
        return column - 1
    found = find_columns(header or (), str(column))
    if len(found) == 1:
        return found[0]
    if isinstance(column, int):
        trouble = f"only {width} column(s)"
    elif header is None:
        trouble = f"no header with that name. Give the column's number, from 1 to {width}"
    else:
        trouble = (
            f"{'several such columns' if found else 'no such column'}: its columns are "
            f"{some(header, 20)}. Choose one by name or number"
        )
    raise InputError(Setting(role, column), f", but {where} has {trouble}.")


def _likeness_to_text(cells: Sequence[str]) -> tuple[bool, float, int, bool]:
    length = _mean_length(cells)
    has_blanks = any(" " in cell.strip() for cell in cells)
    return (
        not all(map(is_number_or_date, filter(None, cells))),
        length * (length > _PROSE),
        len(set(cells)),
        has_blanks,
    )


def _mean_length(cells: Sequence[str]) -> float:
    return sum(map(len, cells)) / len(cells)


def _is_varied(cells: Sequence[str]) -> bool:
    """Whether these are neither numbers, dates nor a few labels that come again and again."""
    distinct = set(filter(str.strip, cells))
    are_many = len(distinct) > min(len(cells) / 2, 5 * len(cells) ** 0.5)
    return are_many and not all(map(is_number_or_date, distinct))


def _is_serial(cells: Sequence[str]) -> bool:
    """Whether these are identifiers: all different, and UUIDs or numbers after one prefix."""
    prefixes = set()
    for cell in cells:
        if not (found := _SERIAL.fullmatch(cell)):
            return False
        prefixes.add(None if len(cell) >= 32 else found[1])
    return len(prefixes) == 1 and len(set(cells)) == len(cells)
