"""The measure for strings that come without one."""

from typing import Any

from gramian._base.measure import Measure
from gramian._measures.ngram import Bhattacharyya


def measure_for(items: tuple[Any, ...], with_features: bool = False) -> Measure:
    if not isinstance(items[0], str | bytes):
        return Bhattacharyya(n=(1, 2), normalize=True)
    return Bhattacharyya(n=(1, 6), normalize=True)
