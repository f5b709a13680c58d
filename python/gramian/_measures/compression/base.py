"""What the compression measures share: their common parameters, and checks."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gramian._base.core_measure import CoreMeasure
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Item, Setting
from gramian._runtime.types import ProgressOption

SequenceUnit: TypeAlias = Literal["char", "byte", "word", "dna", "protein"]

# No collection of strings is this long, so a larger limit gives the same results.
_BEYOND_ANY_INPUT = 2**62


@dataclass(eq=False, repr=False, kw_only=True)
class CompressionMeasure(CoreMeasure):
    """By default a divergence that is not symmetric."""

    unit: SequenceUnit = "char"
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
        if isinstance(self.unit, str) and str(self.unit) == "dna-canonical":
            raise InputError(
                Setting("unit", "dna-canonical"),
                f" merges n-grams, and {type(self).__name__} has none. Use ",
                Setting("unit", "dna"),
                ".",
            )
        return checks.choice("unit", self.unit, ("char", "byte", "word", "dna", "protein"))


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
