"""Queries that have nothing in common with the reference, and so no answer."""

from __future__ import annotations

import warnings
from collections import Counter
from typing import TYPE_CHECKING, Any

import gramian
from gramian._cli.measuring import layers

if TYPE_CHECKING:
    from gramian import Measure


def missing_evidence(
    measure: Measure, reference: list[str], queries: list[str] | None, best: list[int]
) -> dict[int, str]:
    """Why each such query has no answer. `best` has the position of each query's best match.

    Without `queries`, each text of `reference` is compared with the others.
    """
    inner = layers(measure)[-1]
    texts = reference if queries is None else queries
    unit: Any = getattr(inner, "unit", "char")
    n = getattr(inner, "n", None)
    reasons = {i: "is empty" for i, text in enumerate(texts) if not text.strip()}
    # The other units have their own alphabets, in either case.
    if unit in ("char", "byte", "word"):
        holders = Counter(symbol for text in reference for symbol in set(text))
        shared = {symbol for symbol, count in holders.items() if count > (queries is None)}
        for i, text in enumerate(texts):
            if _is_foreign(text, shared):
                reasons.setdefault(i, "shares no letter with the reference")
    if n is None:
        return reasons
    n = n if isinstance(n, int) else n[0]
    doubtful = [
        i
        for i, text in enumerate(texts)
        if i not in reasons and not (unit == "char" and _overlap(text, reference[best[i]], n))
    ]
    if doubtful:
        with warnings.catch_warnings(action="ignore"):
            presence = gramian.Presence(n=n, unit=unit, n_jobs=measure.n_jobs).fit(reference)
            # Among the reference's own texts, the best match is the query itself.
            counts, _ = presence.nearest([texts[i] for i in doubtful], 1 + (queries is None))
        for i, count in zip(doubtful, counts[:, -1], strict=True):
            if count == 0:
                reasons[i] = f"shares no {n}-gram with the reference"
    return reasons


def _is_foreign(text: str, shared: set[str]) -> bool:
    """Blanks, punctuation and a few digits are common to all languages, and prove nothing."""
    common = shared.intersection(text)
    if any(map(str.isalpha, common)):
        return False
    return not common or sum(map(str.isalpha, text)) > sum(map(str.isdigit, text))


def _overlap(text: str, other: str, n: int) -> bool:
    """A quick look, which settles nearly every query."""
    return any(text[i : i + n] in other for i in range(min(len(text) - n + 1, 100)))
