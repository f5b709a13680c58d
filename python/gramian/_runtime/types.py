"""Names for the types that measures take and return."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

String: TypeAlias = str | bytes | Sequence[str | int]
# Arrays, series and frames are iterables of anything as far as a type checker can tell.
Strings: TypeAlias = Iterable[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Unit: TypeAlias = Literal["char", "byte", "word", "dna", "dna-canonical", "protein"]
ProgressOption: TypeAlias = bool | Literal["auto"]

UNITS = ("char", "byte", "word", "dna", "dna-canonical", "protein")
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
