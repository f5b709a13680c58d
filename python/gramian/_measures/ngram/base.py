"""What the n-gram measures share: their parameters, and explanations."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gramian import _core
from gramian._base.core_measure import CoreMeasure
from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Setting
from gramian._runtime.inputs import as_strings
from gramian._runtime.types import UNITS, ProgressOption, String, Strings, Unit

Orders: TypeAlias = int | tuple[int, int | None]

# No string is this long, so a larger n gives the same results.
_BEYOND_ANY_STRING = 2**31
SET_NORMALIZATIONS = ("jaccard", "containment")


def check_orders(n: Any) -> tuple[int, int | None]:
    """The lowest and the highest order, the latter None for no upper end."""
    if not isinstance(n, tuple | list):
        if isinstance(n, range):
            raise InputTypeError(
                Setting("n", n), " is a range. Pass (low, high), with both ends included."
            )
        n = (checks.integer("n", n, 1),) * 2
    if len(n) != 2:
        raise InputError(
            Setting("n", n), " must be an int or (low, high), with both ends included."
        )
    low = checks.integer("n[0]", n[0], 1)
    high = None if n[1] is None else checks.integer("n[1]", n[1], 1)
    if high is not None and high < low:
        raise InputError(Setting("n", n), f" ends below its start. Pass ({high}, {low}).")
    excess = max(0, low - _BEYOND_ANY_STRING)
    return low - excess, None if high is None else min(high - excess, 2 * _BEYOND_ANY_STRING - 2)


def presence(n: Orders, unit: str) -> _core.Measure:
    """Counts the distinct n-grams of the lowest order that two strings share."""
    low = check_orders(n)[0]
    kernel = _core.Definition.count_kernel("presence")
    return _core.Ngram(kernel, (low, low), 1.0, unit, "none").measure()


@dataclass(eq=False, repr=False, kw_only=True)
class NgramMeasure(CoreMeasure):
    """A formula on the n-gram counts of one order, summed over a range of orders."""

    n: Orders = 3
    decay: float = 1.0
    unit: Unit = "char"
    n_jobs: int | None = None
    dtype: DTypeLike = np.float64
    progress: ProgressOption = "auto"

    # By unit, the orders that compare texts well without tuning, where the default does not.
    suggested_n: ClassVar[dict[str, Orders]] = {
        "word": (1, 2),
        "dna": (6, 10),
        "dna-canonical": (6, 10),
        "protein": (1, 4),
    }

    @property
    def is_symmetric(self) -> bool:
        return True

    @abstractmethod
    def _at_one_order(self) -> _core.Definition:
        """The measure at one order, after checking its own parameters."""

    def _normalization(self) -> str:
        return "none"

    def _ngram(self) -> _core.Ngram:
        return _core.Ngram(
            self._at_one_order(),
            check_orders(self.n),
            checks.positive("decay", self.decay),
            checks.choice("unit", self.unit, UNITS),
            self._normalization(),
        )

    def _feature_counter(self) -> _core.Measure:
        return presence(self.n, self.unit)

    def _build(self) -> _core.Measure:
        return self._ngram().measure()


@dataclass(eq=False, repr=False, kw_only=True)
class NgramKernel(NgramMeasure):
    normalize: bool = False

    suggested_n: ClassVar[dict[str, Orders]] = NgramMeasure.suggested_n | {
        "char": (1, 6),
        "byte": (1, 6),
    }

    @property
    def is_kernel(self) -> bool:
        return True

    @property
    def is_psd(self) -> bool:
        return True

    def _normalization(self) -> str:
        if isinstance(self.normalize, str) and self.normalize in SET_NORMALIZATIONS:
            raise InputError(
                Setting("normalize", self.normalize),
                f" is not defined for {type(self).__name__}. Use Presence, which compares sets of "
                f"n-grams, or Intersection, which counts their repeats.",
            )
        return "cosine" if checks.flag("normalize", self.normalize) else "none"


class NgramSum(NgramKernel):
    """A kernel that is a sum over n-grams."""

    def explain(
        self, s: String, Y: Strings, weights: ArrayLike | None = None
    ) -> list[tuple[Any, float]]:
        """Return each n-gram's share of ``Σ_j weights[j] · k(s, Y[j])``, largest first.

        The shares add up to that value. With an SVM's dual coefficients as `weights` and its
        support vectors as `Y`, they are its decision value less the intercept, and the n-grams
        that speak for the other class come last.

        A kernel with a prior gives every n-gram of its vocabulary a share, and None stands for
        all other n-grams. The vocabulary is that of the fitted strings, or of `Y` before a fit.

        Parameters
        ----------
        s : str, bytes or list of tokens
        Y : iterable of strings
        weights : array of shape (len(Y),), default=all ones

        Returns
        -------
        list of (n-gram, float)

        Examples
        --------
        >>> import gramian as gr
        >>> gr.Intersection(n=2).explain("banana", ["ananas", "bandit"], weights=[1, -1])
        [('na', 2.0), ('an', 1.0), ('ba', -1.0)]
        """
        with self._running() as job:
            columns = fitted = as_strings(Y, "Y")
            if self._learns and self.__sklearn_is_fitted__():
                fitted = _core.Strings(self.strings_, "Y")
            factors = checks.weights(weights, len(columns), "Y").tolist()
            ngrams, shares, pooled = self._ngram().explain(s, columns, factors, fitted, job)
        named = list(zip(ngrams, shares, strict=True))
        if pooled is not None:
            named.append((None, pooled))
        return sorted(named, key=lambda item: -item[1])


class NgramDivergence(NgramMeasure):
    @property
    def is_kernel(self) -> bool:
        return False

    @property
    def is_psd(self) -> bool:
        return False


def check_smoothing(value: Any, why_not_zero: str | None) -> float:
    """A pseudo-count, which may be 0 unless there is a reason why not."""
    smoothing = checks.number("smoothing", value)
    if smoothing == 0 and why_not_zero:
        raise InputError(Setting("smoothing", value), f" must be greater than 0: {why_not_zero}.")
    if smoothing != 0 and not 1e-100 <= smoothing <= 1e100:
        raise InputError(
            Setting("smoothing", value), " must be a positive count, from 1e-100 to 1e100."
        )
    return smoothing
