"""The one rule for a string that has nothing in common with a reference, and so gets no answer."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from gramian import _core
from gramian._base.interface import index_of
from gramian._base.measure import Measure
from gramian._base.state import Index
from gramian._base.wrapper import Wrapper, nested
from gramian._measures.delta import Delta
from gramian._measures.ngram import Presence
from gramian._measures.ngram.base import NgramMeasure, check_orders
from gramian._runtime.job import silent
from gramian._runtime.outputs import Query

# So many places of a string are looked up in one likely match, which settles nearly every string.
_QUICK_LOOK = 100


def is_blank(string: Any) -> bool:
    return not len(string) or (isinstance(string, str | bytes) and string.isspace())


class Reference:
    """Strings that others are compared with under a measure."""

    def __init__(self, measure: Measure, strings: tuple[Any, ...]) -> None:
        leaves: list[Any] = [part for part in nested(measure) if not isinstance(part, Wrapper)]
        self._strings = strings
        # The other units have alphabets of their own, in either case.
        self._has_letters = all(leaf.unit in ("char", "byte", "word") for leaf in leaves)
        # Inexact kernels and compressors see a likeness without a common n-gram.
        is_exact = all(isinstance(leaf, NgramMeasure | Delta) for leaf in leaves)
        self._ngrams = sorted({(check_orders(m.n)[0], m.unit) for m in leaves if is_exact})
        self._indexes: dict[tuple[int, Any], Index] = {}

    def unmatched(
        self, queries: Sequence[Any] | None, likely: Sequence[int], job: _core.Job
    ) -> dict[int, str]:
        """Why each query without evidence has none. `likely` has a probable match for each.

        Without `queries`, each of the reference's strings is compared with the others.
        """
        # A string of the reference is the first holder of whatever it has.
        needed = 1 + (queries is None)
        queries = self._strings if queries is None else queries
        reasons, doubtful = {}, []
        for row, query in enumerate(queries):
            other = self._strings[likely[row]]
            is_text = isinstance(query, str) and isinstance(other, str)
            if is_blank(query):
                reasons[row] = "is empty"
            elif is_text and self._has_letters and self._is_foreign(query, other, needed):
                reasons[row] = "shares no letter with the reference"
            elif self._ngrams and not (is_text and self._overlap(query, other)):
                doubtful.append(row)
        for ngram in self._ngrams:
            if doubtful:
                shared = self._shares(ngram, tuple(queries[row] for row in doubtful), needed, job)
                doubtful = [row for row, some in zip(doubtful, shared, strict=True) if not some]
        for row in doubtful:
            reasons[row] = f"shares no {self._ngrams[0][0]}-gram with the reference"
        return dict(sorted(reasons.items()))

    def _is_foreign(self, text: str, other: str, needed: int) -> bool:
        """Blanks, punctuation and a few digits are common to all languages, and prove nothing."""
        if any(letter.isalpha() and letter in other for letter in text[:_QUICK_LOOK]):
            return False
        common = [letter for letter in set(text) if self._holders[letter] >= needed]
        if any(map(str.isalpha, common)):
            return False
        return not common or sum(map(str.isalpha, text)) > sum(map(str.isdigit, text))

    @cached_property
    def _holders(self) -> Counter[str]:
        return Counter(letter for text in self._strings for letter in set(text))

    def _overlap(self, text: str, other: str) -> bool:
        return any(
            text[start : start + n] in other
            for n, unit in self._ngrams
            if unit == "char"
            for start in range(min(len(text) - n + 1, _QUICK_LOOK))
        )

    def _shares(
        self, ngram: tuple[int, Any], queries: tuple[Any, ...], needed: int, job: _core.Job
    ) -> list[bool]:
        job = silent(job)
        if ngram not in self._indexes:
            presence = Presence(ngram[0], unit=ngram[1])
            self._indexes[ngram] = index_of(presence, _core.Strings(self._strings, "Y"), job)
        sink = Query(needed, 0.0, False, False).sink((len(queries), len(self._strings)), True)
        self._indexes[ngram].fill(_core.Strings(queries, "X"), sink, job)
        return list(sink.take(job)[0][needed - 1 :: needed] > 0)
