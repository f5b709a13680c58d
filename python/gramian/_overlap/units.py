"""What is compared: the rule by which each character joins, ends or is a unit."""

import unicodedata
from functools import cache
from typing import Any, Literal, TypeAlias

from gramian import _core
from gramian._runtime import checks
from gramian._runtime.folding import plain_characters

OverlapUnit: TypeAlias = Literal["word", "char"]

# Thai and Lao, Tibetan, Myanmar, Khmer, kana, and the blocks of Han.
_WITHOUT_BLANKS = (
    *(range(0xE00, 0x10A0), range(0x1780, 0x1800), range(0x3005, 0x3008), range(0x3041, 0x3099)),
    *(range(0x309D, 0x3130), range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x40000)),
)
# The vowels and last consonants of a Korean syllable that has been taken apart.
_JAMO = range(0x1160, 0x1200)


def check_units(unit: Any, fold: Any) -> None:
    checks.choice("unit", unit, ("word", "char"))
    checks.flag("fold", fold)


def overlap(
    rows: _core.Strings, columns: _core.Strings | None, unit: str, fold: bool, job: _core.Job
) -> _core.Overlap:
    sides = [side for side in (rows, columns) if side is not None and len(side)]
    first = sides[0].items[0] if sides else ""
    if not isinstance(first, str | bytes) or (unit == "char" and not fold):
        return _core.Overlap(rows, columns, None)
    codes = set(range(128)).union(*(_core.characters(side, job) for side in sides))
    parts = _of_character if isinstance(first, str) else _of_byte
    return _core.Overlap(rows, columns, [(code, parts(code, unit, bool(fold))) for code in codes])


def _of_byte(code: int, unit: str, fold: bool) -> list[tuple[str, bytes]]:
    """Only ASCII is folded, as the encoding is not known."""
    if code < 128 and (fold or bytes([code]).isspace()):
        return _of_character(code, unit, fold)
    return [("letter" if unit == "word" else "solo", bytes([code]))]


@cache
def _of_character(code: int, unit: str, fold: bool) -> list[tuple[str, bytes]]:
    character = chr(code)
    if not fold:
        return [("gap" if character.isspace() else "letter", _utf8(character))]
    if plain := plain_characters(character):
        return [(_role(part, unit), _utf8(part)) for part in plain]
    # An accent that is ignored still belongs to its letter.
    return [("mark", b"")] if unicodedata.category(character)[0] == "M" else []


def _role(character: str, unit: str) -> str:
    category, code = unicodedata.category(character), ord(character)
    if category[0] in "PZ" or category in ("Cc", "Sm", "Sc", "Sk"):
        return "gap"
    if category == "So" or any(code in block for block in _WITHOUT_BLANKS):
        return "solo"
    if category[0] == "M" or code in _JAMO:
        return "mark"
    return "letter" if unit == "word" else "solo"


def _utf8(character: str) -> bytes:
    return character.encode(errors="surrogatepass")
