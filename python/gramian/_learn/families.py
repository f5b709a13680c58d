"""The explicit feature maps of the kernels that have one."""

from typing import Any

from gramian import _core
from gramian._base.algebra import Product, Sum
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


def families_of(measure: Measure, weight: float = 1.0) -> list[_core.Family] | None:
    """The parts whose dot products add up to `measure`, but for a constant; or None."""
    if isinstance(measure, Sum) or (isinstance(measure, Product) and measure._number is not None):
        factor = measure._number if isinstance(measure, Product) else None
        parts = [
            families_of(part, weight * (1 if factor is None else factor)) for part in measure._parts
        ]
        return None if None in parts else [family for part in parts for family in part or ()]
    family = _family(measure)
    return None if family is None else [family.scaled(bool(vars(measure)["normalize"]), weight)]


def _family(measure: Any) -> _core.Family | None:
    if type(measure) is GappyPair:
        fits = 2 * measure.n <= _LONGEST_NGRAM and measure.max_gap <= _WIDEST_GAP
        return _core.Family.gappy_pairs(measure.n, measure.max_gap, measure.unit) if fits else None
    if type(measure) not in _COORDINATES or measure._learns:
        return None
    if isinstance(measure.normalize, str):
        return None
    low, high = check_orders(measure.n)
    if high is None or high > _LONGEST_NGRAM:
        return None
    coordinate = _COORDINATES[type(measure)]
    return _core.Family.contiguous((low, high), float(measure.decay), measure.unit, coordinate)
