"""The measure that `nearest` and `embed` work with."""

from statistics import median
from typing import Any

from numpy.typing import DTypeLike

from gramian._base.measure import Measure
from gramian._base.wrapper import check_measure, checked_copy
from gramian._measures.ngram import Bhattacharyya
from gramian._sequences.genomes import genome_distance
from gramian._sequences.units import sequence_unit

# From this length on, what sequences share by descent tells more than their composition.
_GENE = 1000


def working_measure(
    measure: Measure | None, items: tuple[Any, ...], n_jobs: int | None, dtype: DTypeLike | None
) -> Measure:
    """A copy of `measure` or, without one, what suits `items`."""
    if measure is None:
        are_tokens = bool(items) and not isinstance(items[0], str | bytes)
        unit = "word" if are_tokens else sequence_unit(items) or "char"
        are_genomes = unit.startswith("dna") and median(map(len, items)) >= _GENE
        measure = (
            genome_distance(items, unit) if are_genomes else Bhattacharyya.suggested(unit=unit)
        )
    copy = checked_copy(check_measure("measure", measure))
    copy.set_params(**{k: v for k, v in (("n_jobs", n_jobs), ("dtype", dtype)) if v is not None})
    return copy
