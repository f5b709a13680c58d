"""Burrows's Delta and its variants."""

import sys
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import DTypeLike

from gramian import _core
from gramian._base.core_measure import CoreMeasure
from gramian._measures.ngram.base import Orders, check_orders, presence
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.inputs import as_strings
from gramian._runtime.naming import public
from gramian._runtime.types import UNITS, Floats, ProgressOption, Strings, Unit

_MOST_ORDERS = 16


@public
@dataclass(eq=False, repr=False)
class Delta(CoreMeasure):
    """How differently two texts use the commonest words: the baseline of stylometry.

    It learns from the columns the n-grams with the highest mean relative frequency (ties go by
    the n-gram itself), and the mean and sample standard deviation of each. A text is then its
    z-scores. An n-gram that is equally frequent in all columns has the z-score 0 in every text.
    `pair` and `diag` need a fit.

    Words keep their case and punctuation. For another rule, pass each text as a list of tokens.

    Parameters
    ----------
    most_frequent : int, default=500
        How many n-grams to compare, if there are that many.
    method : {"cosine", "burrows", "eder"}, default="cosine"
        One minus the cosine of the z-scores; their mean absolute difference (Burrows, 2002); or,
        as in stylo, the sum of the absolute differences with the weight ``(m + 2 − rank) / m``
        for ranks 1 to m. A text whose z-scores are all 0 has the cosine 0 with any other.
    n : int or (int, int), default=1
        The n-gram length, or a range of up to 16 that share one list. A frequency is relative
        to the text's n-grams of the same length.
    unit : {"word", "char", "byte", "dna", "dna-canonical"}, default="word"
        As in `Intersection`.
    culling : float, default=0.0
        The least share of the columns, from 0 to 1, that must have an n-gram. It is applied first.
    n_jobs, dtype, progress
        As in `Measure`.

    Examples
    --------
    >>> import gramian as gr
    >>> texts = ["on on by the", "upon the the by", "upon upon the by"]
    >>> gr.Delta(3, "burrows")(texts).round(3)
    array([[0.   , 0.911, 0.667],
           [0.911, 0.   , 0.911],
           [0.667, 0.911, 0.   ]])
    """

    most_frequent: int = 500
    method: Literal["cosine", "burrows", "eder"] = "cosine"
    n: Orders = 1
    unit: Unit = "word"
    culling: float = 0.0
    _: KW_ONLY
    n_jobs: int | None = None
    dtype: DTypeLike = np.float64
    progress: ProgressOption = "auto"

    suggested_n: ClassVar[dict[str, int]] = {"dna": 6, "dna-canonical": 6, "protein": 3}

    @property
    def is_kernel(self) -> bool:
        return False

    @property
    def is_symmetric(self) -> bool:
        return True

    @property
    def is_psd(self) -> bool:
        return False

    @property
    def _learns(self) -> bool:
        return True

    @property
    def _is_negative_type(self) -> bool:
        return True

    def feature_names(self) -> list[Any]:
        """Return the fitted n-grams, commonest first, spelled as by `ngrams`."""
        with self._running() as job:
            return self._word_list(job).names()

    def z_scores(self, X: Strings) -> Floats:
        """Return a row for each of `X`, with a column for each of `feature_names`."""
        with self._running() as job:
            scores = self._word_list(job).z_scores(as_strings(X, "X"), job)
        return scores.astype(self._dtype(), copy=False)

    def _word_list(self, job: _core.Job) -> _core.WordList:
        return self._delta().word_list(self._learned_state(job) or b"", job)

    def _delta(self) -> _core.Delta:
        low, high = check_orders(self.n)
        if high is None or high - low >= _MOST_ORDERS:
            raise InputError(
                Setting("n", self.n),
                f" spans more than the {_MOST_ORDERS} lengths that Delta takes. Lower its upper "
                "end.",
            )
        culling = checks.number("culling", self.culling)
        if not 0 <= culling <= 1:
            raise InputError(
                Setting("culling", self.culling), " must be a share from 0 to 1. For 20%, pass 0.2."
            )
        return _core.Delta(
            min(checks.integer("most_frequent", self.most_frequent, 1), sys.maxsize),
            checks.choice("method", self.method, ("cosine", "burrows", "eder")),
            (low, high),
            checks.choice("unit", self.unit, UNITS),
            culling,
        )

    def _feature_counter(self) -> _core.Measure:
        return presence(self.n, self.unit)

    def _build(self) -> _core.Measure:
        return self._delta().measure()


def core_delta(measure: Delta) -> _core.Delta:
    """The core's Delta, for those that resample its features."""
    return measure._delta()
