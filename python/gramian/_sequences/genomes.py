"""The distance between sequences that come without a measure."""

import math
from typing import Any

from gramian._measures.mash import MashDistance
from gramian._runtime import checks
from gramian._runtime.inputs import as_items
from gramian._runtime.naming import public
from gramian._runtime.types import Strings, Unit

_BY_CHANCE = 0.002
# Two random letters are equal about once in so many times. Residues are not equally common.
_LETTERS = {"dna": 4, "dna-canonical": 4, "protein": 15}


@public
def kmer_length(X: Strings, unit: Unit = "dna-canonical") -> int:
    """Return the least n at which the longest of `X` has one in 500 random n-grams, or fewer.

    Shorter n-grams match by chance, and longer ones lose what distant sequences share.

    Examples
    --------
    >>> kmer_length(["A" * 16_000]), kmer_length(["A" * 5_000_000])
    (12, 17)
    """
    letters = _LETTERS[checks.choice("unit", unit, _LETTERS)]
    longest = max(map(len, as_items(X, "X")), default=0)
    places = max(longest, 1) * (2 if unit == "dna-canonical" else 1)
    return math.ceil(math.log(places / _BY_CHANCE, letters))


def genome_distance(items: tuple[Any, ...], unit: Unit) -> MashDistance:
    return MashDistance(kmer_length(items, unit), unit=unit)
