"""The letters that a model reads, and sequences as their codes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian._runtime.errors import InputError, InputTypeError

Codes = NDArray[np.uint8]

BASES = "ACGT"
RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
_FIXED = {"dna": BASES, "dna-canonical": BASES, "protein": RESIDUES}
_CAPITALS = {ord(letter): letter.upper() for letter in "abcdefghijklmnopqrstuvwxyz"}
_COMPLEMENTS = str.maketrans(BASES, BASES[::-1])
_MOST_LETTERS = 254


def as_text(item: Any) -> str:
    if isinstance(item, str | bytes):
        return item if isinstance(item, str) else item.decode("latin-1")
    raise InputTypeError(f"{item!r:.40} is not a str or bytes, so it is no sequence of letters.")


def reverse_complement(bases: str) -> str:
    return bases.translate(_COMPLEMENTS)[::-1]


@dataclass(frozen=True)
class Letters:
    unit: str
    letters: str

    @classmethod
    def of(cls, unit: str, learned: Iterable[str]) -> "Letters":
        """`learned` only matters where the unit has no alphabet of its own."""
        if unit == "word":
            raise InputTypeError(
                "This model reads words, not letters. Ask its explain method instead."
            )
        return cls(unit, _FIXED.get(unit) or "".join(sorted(set().union(*learned))))

    @property
    def is_fixed(self) -> bool:
        """Whether any other symbol is in no window."""
        return self.unit in _FIXED

    @property
    def has_two_strands(self) -> bool:
        return self.unit == "dna-canonical"

    def read(self, text: str) -> str:
        """`text` as the unit sees it, of the same length."""
        if not self.is_fixed:
            return text
        text = text.translate(_CAPITALS)
        return text if self.unit == "protein" else text.replace("U", "T")

    def codes(self, text: str) -> Codes:
        """Any other symbol gets the code after the last letter's."""
        if len(self.letters) > _MOST_LETTERS:
            raise InputError(
                f"This model knows {len(self.letters):,} letters, and the limit is "
                f"{_MOST_LETTERS}. For text, ask its explain method instead."
            )
        points = np.frombuffer(self.read(text).encode("utf-32-le", "surrogatepass"), "<u4")
        known = list(map(ord, self.letters))
        table = np.full(max(known, default=0) + 2, len(known), np.uint8)
        table[known] = np.arange(len(known))
        codes: Codes = table[np.minimum(points, len(table) - 1)]
        return codes
