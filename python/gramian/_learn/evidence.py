"""Whether a string has anything in common with the training strings.

Evidence has a row for each string: the number of its n-grams that the model knows, and of all of
them. A string of which none is known gets the prior, a familiarity of 0 and, if asked, no answer.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.float64]


def symbols_of(items: Iterable[Any]) -> frozenset[Any]:
    return frozenset().union(*map(_capitals, items))


def symbol_evidence(
    items: tuple[Any, ...], symbols: frozenset[Any], kernel_rows: Values | None = None
) -> Values:
    """Where there is no table, symbols are counted, unless a string's kernel values are all 0."""
    evidence = np.empty((len(items), 2))
    for row, item in zip(evidence, map(_capitals, items), strict=True):
        is_familiar = symbols.issuperset(item)
        row[:] = len(item) if is_familiar else sum(map(symbols.__contains__, item)), len(item)
    if kernel_rows is not None:
        evidence[~kernel_rows.any(axis=1), 0] = 0
    return evidence


def coverage(evidence: Values, least_usual_share: float) -> Values:
    """1 for a usual share of known n-grams, falling to 0 for none."""
    usual = np.maximum(evidence[:, 1] * least_usual_share, 1)
    share: Values = np.minimum(evidence[:, 0] / usual, 1)
    return share


def coarse(size: Any) -> float:
    """The power of √2 at or below `size`, so that no model tells the length of a training text."""
    return float(2 ** (np.floor(2 * np.log2(size)) / 2)) if size > 0 else 0.0


def _capitals(item: Any) -> Any:
    """Some units are blind to case."""
    return item.upper() if isinstance(item, str | bytes) else item
