"""What the inexact kernels share: their common parameters."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gramian import _core
from gramian._base.core_measure import CoreMeasure
from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Setting
from gramian._runtime.types import UNITS, ProgressOption, Unit

# No string is this long, so a larger length gives the same results.
_BEYOND_ANY_STRING = 2**31


@dataclass(eq=False, repr=False, kw_only=True)
class InexactKernel(CoreMeasure):
    """By default positive semi-definite."""

    unit: Unit = "char"
    normalize: bool = False
    n_jobs: int | None = None
    dtype: DTypeLike = np.float64
    progress: ProgressOption = "auto"

    @property
    def is_kernel(self) -> bool:
        return True

    @property
    def is_symmetric(self) -> bool:
        return True

    @property
    def is_psd(self) -> bool:
        return True

    @property
    def _matches_featureless(self) -> bool:
        return False

    def _feature_counter(self) -> _core.Measure:
        return self._definition()

    def _common(self) -> tuple[str, bool]:
        return checks.choice("unit", self.unit, UNITS), checks.flag("normalize", self.normalize)


class PairwiseKernel(InexactKernel):
    """One that is computed pair by pair."""

    @abstractmethod
    def _inexact(self) -> _core.Inexact:
        """The kernel in the core, after checking its parameters."""

    def _build(self) -> _core.Measure:
        return self._inexact().measure()


def length(name: str, value: Any, least: int, most: int | None = None) -> int:
    if name == "n" and isinstance(value, tuple | list):
        raise InputTypeError(
            Setting("n", value),
            " must be one length for this kernel. For several, add kernels with +.",
        )
    checked = checks.integer(name, value, least)
    if most is not None and checked > most:
        raise InputError(Setting(name, value), f" must be at most {most}.")
    return min(checked, _BEYOND_ANY_STRING)
