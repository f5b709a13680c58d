"""What the compression measures share: their common parameters, and checks."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gramian._base.core_measure import CoreMeasure
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Item
from gramian._runtime.types import UNITS, ProgressOption, Unit

# No collection of strings is this long, so a larger limit gives the same results.
_BEYOND_ANY_INPUT = 2**62


@dataclass(eq=False, repr=False, kw_only=True)
class CompressionMeasure(CoreMeasure):
    """By default a divergence that is not symmetric."""

    unit: Unit = "char"
    n_jobs: int | None = None
    dtype: DTypeLike = np.float64
    progress: ProgressOption = "auto"

    @property
    def is_kernel(self) -> bool:
        return False

    @property
    def is_symmetric(self) -> bool:
        return False

    @property
    def is_psd(self) -> bool:
        return False

    def _unit(self) -> str:
        return checks.choice("unit", self.unit, UNITS)


def optional_length(name: str, value: Any, least: int = 1) -> int | None:
    return None if value is None else min(checks.integer(name, value, least), _BEYOND_ANY_INPUT)


def shares(weights: ArrayLike | None, count: int) -> list[float]:
    """Positive weights, scaled to sum to 1."""
    if count == 0:
        raise InputError("strings is empty. Pass at least one.")
    given = checks.weights(weights, count, "strings")
    for position in np.flatnonzero((given <= 0) | (given < given.max() * 1e-100))[:1]:
        raise InputError(
            Item("weights", position),
            f" is {given[position]}, but each must be positive, and at least 1e-100 of the "
            "largest. To leave a string out, remove it.",
        )
    scaled = given / given.max()
    return list(map(float, scaled / math.fsum(scaled)))
