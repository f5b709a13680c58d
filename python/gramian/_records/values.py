"""The type of a column, and one spelling for each of its amounts, dates and codes."""

import datetime
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gramian._runtime.folding import folded, plain_characters

TYPES = ("text", "number", "date", "code")
_SAMPLE = 1000
# A column has a type if this share of its values with digits fits it. The others are mistakes.
_MOST = 0.8
_MAX_LENGTH = 64

_DIGIT = re.compile(r"\d")
_CURRENCY = re.compile(
    r"(?<![a-z])(usd|eur|gbp|chf|jpy|cny|rmb|inr|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|brl|mxn|zar"
    r"|rub|try|krw|sgd|hkd|aed|rs|kr|zl|fr|us|r(?=\$))(?![a-z])\.?"
)
_NUMBER = re.compile(r"([-+]?) *([\d., ]*\d)(e[-+]?\d{1,3})? *(-?)")
_GROUPED = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(?:[, ]\d{2,3})*[, ]\d{3})(?:\.(\d+))?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(?:[. ]\d{3})+)(?:,(\d+))?"),
}
_WHOLE = re.compile(r"\+?(\d[\d ]*)(\.0)?")
_TIME = re.compile(
    r"[t ,]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? *([ap]m)? *(?:z|utc|gmt|[-+]\d\d:?\d\d)?$", re.I
)
_DATE_PART = re.compile(r"\d+|[a-z]{3,}")
# The starts of the months' names in English, German, Dutch and the Romance languages.
_MONTH_NAMES = (
    "jan ene gen|feb fev|mar maa mrt maer|apr avr abr|may mai mei mag|jun juin giu|jul juil lug|"
    "aug aou ago|sep set|oct okt ott out|nov|dec dez dic"
)
_MONTHS = [re.compile(names.replace(" ", "|")) for names in _MONTH_NAMES.split("|")]
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_LAST_SHORT_YEAR = 39


class Value(NamedTuple):
    text: str
    number: float = math.nan
    """An amount, or a date in days."""


class Spelling(NamedTuple):
    """How one table writes a column."""

    type: str
    fold: bool = True
    decimal_mark: str = "."
    day_first: bool = True

    def reader(self) -> Callable[[str], tuple[str, float]]:
        """From a cell to its one spelling and its number."""
        clean = folded if self.fold else lambda text: "" if text.isspace() else text
        if self.type == "number":
            return lambda text: _amount(text, self.decimal_mark) or (_code(text), math.nan)
        if self.type == "date":
            return lambda text: _date(text, self.day_first) or (_code(text), math.nan)
        if self.type == "code" and self.fold:
            clean = _code
        return lambda text: (clean(text), math.nan)


def has_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


def sample(cells: Iterable[str]) -> list[str]:
    """Some of the distinct cells that are not blank."""
    distinct = list(dict.fromkeys(cells))
    return [cell for cell in distinct[:: 1 + len(distinct) // _SAMPLE] if folded(cell)]


def inferred_type(cells: Sequence[str]) -> str:
    digits = [cell for cell in cells if _DIGIT.search(cell)]
    if 2 * len(digits) < max(len(cells), 1):
        return "text"

    def most(test: Callable[[str], object]) -> bool:
        return sum(bool(test(cell)) for cell in digits) >= _MOST * len(digits)

    if most(lambda cell: _is_date(cell, True) or _is_date(cell, False)):
        return "date"
    wholes = [_WHOLE.fullmatch(plain_characters(cell).strip()) for cell in digits]
    # Many amounts are whole too, so only a few mistakes may be otherwise.
    are_whole = wholes.count(None) <= len(digits) / 50
    if are_whole and _are_codes([whole[1].replace(" ", "") for whole in wholes if whole]):
        return "code"
    if most(lambda cell: _amount(cell, ".")):
        return "number"
    return "code" if most(_is_code) else "text"


def spellings(type: str, fold: bool, tables: list[list[str]]) -> list[Spelling]:
    """The spelling of each table, from a sample of its cells.

    "1,200" and "03/04/2020" are read as the table's other cells suggest or, where they leave it
    open, so that the tables have the most values in common.
    """
    usual = Spelling(type, fold)
    if type not in ("number", "date"):
        return [usual] * len(tables)
    ways = [usual, Spelling(type, fold, ",", False)]
    open_ways = [_best_ways(ways, cells) for cells in tables]
    read = [
        {way: set(map(way.reader(), cells)) for way in own}
        for own, cells in zip(open_ways, tables, strict=True)
    ]
    both = [(one, other) for one in open_ways[0] for other in open_ways[-1]]
    best = max(both, key=lambda two: (len(read[0][two[0]] & read[-1][two[1]]), two[0] == two[1]))
    return list(best[: len(tables)])


def _best_ways(ways: list[Spelling], cells: list[str]) -> list[Spelling]:
    def fits(way: Spelling, cell: str) -> bool:
        if way.type == "date":
            return _is_date(cell, way.day_first)
        return _amount(cell, way.decimal_mark, strict=True) is not None

    counts = [sum(fits(way, cell) for cell in cells) for way in ways]
    return [way for way, count in zip(ways, counts, strict=True) if count == max(counts)]


def _are_codes(wholes: list[str]) -> bool:
    """Postcodes, years and telephone numbers have one length, or zeros in front. Amounts do not."""
    lengths = sorted(map(len, wholes))
    shortest, longest = lengths[len(lengths) // 10], lengths[-1 - len(lengths) // 10]
    padded = sum(len(whole) > 1 and whole[0] == "0" for whole in wholes)
    return padded > len(wholes) / 20 or shortest >= 7 or shortest == longest >= 4


def _is_code(cell: str) -> bool:
    words = folded(cell).split()
    text = "".join(words)
    if 2 * len(_DIGIT.findall(text)) >= len(text):
        return len(text) <= _MAX_LENGTH
    return len(words) <= 2 and all(map(_DIGIT.search, words)) and len(text) <= _MAX_LENGTH


def _code(cell: str) -> str:
    """Without separators, and without what a spreadsheet adds or drops: 07030 becomes 7030.0."""
    text = folded(cell.strip().removesuffix(".0")).replace(" ", "")
    if len(text) > 5 and not text.isalnum():
        text = re.sub(r"[-./+]", "", text)
    return (text.lstrip("0") or "0") if text.isdecimal() else text


def _amount(cell: str, mark: str, strict: bool = False) -> Value | None:
    if len(cell) > _MAX_LENGTH:
        return None
    text = cell.strip()
    bracketed = text.startswith("(") and text.endswith(")")
    if not text.replace(".", "").isdecimal() or not text.isascii():
        text = _CURRENCY.sub("", plain_characters(text)).removesuffix(",-").removesuffix(".-")
        text = "".join(s for s in text if unicodedata.category(s) != "Sc").strip()
    if not (found := _NUMBER.fullmatch(text)):
        return None
    sign, digits, exponent, last = found.groups("")
    parts = _GROUPED[mark].fullmatch(digits)
    if not parts and not strict:
        parts = _GROUPED[",."[mark == ","]].fullmatch(digits)
    if not parts:
        return None
    whole, fraction = re.sub(r"\D", "", parts[1]).lstrip("0"), (parts[2] or "").rstrip("0")
    text = (whole or "0") + (fraction and f".{fraction}")
    if exponent:
        text = repr(float(text + exponent)).removesuffix(".0")
    if text != "0" and (bracketed or "-" in (sign, last)):
        text = f"-{text}"
    return Value(text, float(text))


def _is_date(cell: str, day_first: bool) -> bool:
    date = _date(cell, day_first)
    return date is not None and not math.isnan(date.number)


def _date(cell: str, day_first: bool) -> Value | None:
    """As in ISO 8601. What has the form of a date but is none, as 31 June, has no number."""
    if len(cell) > _MAX_LENGTH:
        return None
    seconds, clock = 0, ""
    if time := _TIME.search(cell := cell.strip()):
        hour, minute, second = (int(part or 0) for part in time.groups()[:3])
        if time[4]:
            hour = hour % 12 + 12 * (time[4].lower() == "pm")
        seconds, cell = 3600 * hour + 60 * minute + second, cell[: time.start()]
        clock = f" {hour:02}:{minute:02}:{second:02}" if seconds else ""
    if not (parts := _year_month_day(plain_characters(cell), day_first)):
        return None
    text = "{:04}-{:02}-{:02}".format(*parts) + clock
    try:
        return Value(text, datetime.date(*parts).toordinal() + seconds / 86_400)
    except ValueError:
        return Value(text)


def _year_month_day(text: str, day_first: bool) -> tuple[int, int, int] | None:
    parts: list[str] = _DATE_PART.findall(_WEEKDAY.sub("", text))
    if re.fullmatch(r"(1[5-9]|2[01])\d{6}(\.0)?", text):
        parts = [text[:4], text[4:6], text[6:8]]
    if len(parts) != 3:
        return None
    names = [part for part in parts if not part.isdecimal()]
    if names:
        months = [str(number) for number, name in enumerate(_MONTHS, 1) if name.match(names[0])]
        if len(names) > 1 or not months:
            return None
        first, last = (part for part in parts if part.isdecimal())
        parts = [first, *months, last] if len(first) == 4 else [last, *months, first]
    elif len(parts[0]) != 4:
        parts = [parts[2], parts[1], parts[0]] if day_first else [parts[2], parts[0], parts[1]]
    if len(parts[0]) not in (2, 4) or max(len(parts[1]), len(parts[2])) > 2:
        return None
    year, month, day = map(int, parts)
    if len(parts[0]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    return year, month, day
