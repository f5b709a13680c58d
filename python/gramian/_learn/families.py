"""The explicit feature maps of the kernels that have one."""

from typing import Any

from gramian import _core
from gramian._base.interface import learns, summands
from gramian._base.measure import Measure
from gramian._measures.inexact import GappyPair
from gramian._measures.ngram import Bhattacharyya, Intersection, Presence, Spectrum
from gramian._measures.ngram.base import check_orders

# Beyond this, the trie outgrows the matrix on all but the largest corpora.
_LONGEST_NGRAM = 24
# Likewise, as each gap has a trie of its own.
_WIDEST_GAP = 64
_COORDINATES: dict[type, str] = {
    Spectrum: "count",
    Presence: "presence",
    Intersection: "levels",
    Bhattacharyya: "root of share",
}


def families_of(measure: Measure) -> list[_core.Family] | None:
    """The parts whose dot products add up to `measure`, but for a constant; or None."""
    families = []
    for weight, part in summands(measure):
        if (family := _family(part)) is None:
            return None
        families.append(family.scaled(bool(vars(part)["normalize"]), weight))
    return families


def _family(measure: Any) -> _core.Family | None:
    if type(measure) is GappyPair:
        fits = 2 * measure.n <= _LONGEST_NGRAM and measure.max_gap <= _WIDEST_GAP
        return _core.Family.gappy_pairs(measure.n, measure.max_gap, measure.unit) if fits else None
    if type(measure) not in _COORDINATES or learns(measure):
        return None
    if isinstance(measure.normalize, str):
        return None
    low, high = check_orders(measure.n)
    if high is None or high > _LONGEST_NGRAM:
        return None
    coordinate = _COORDINATES[type(measure)]
    return _core.Family.contiguous((low, high), float(measure.decay), measure.unit, coordinate)
