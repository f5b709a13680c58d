"""Jensen-Shannon divergences between the sources of strings, and a kernel of the same kind."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from numpy.typing import ArrayLike

from gramian import _core
from gramian._measures.compression.base import CompressionMeasure, optional_length, shares
from gramian._runtime import checks
from gramian._runtime.inputs import as_strings
from gramian._runtime.naming import public
from gramian._runtime.types import Seed, Strings


@public
@dataclass(eq=False, repr=False)
class CompressionJS(CompressionMeasure):
    """The Jensen-Shannon divergence of the strings' sources, estimated by compression.

    It is symmetric, and in bits per symbol. Empty strings are refused.

    Parameters
    ----------
    method : {"block-sorting", "shared-segments", "sampled"}, default="block-sorting"
        "block-sorting" sets each string's predictions of its own symbols against the mixture of
        both strings' predictions. It lies between 0, for equal strings, and 1.

        "shared-segments" is the divergence of the histograms that `ContextJensenShannon` uses, so
        its `Exp` is positive semi-definite. It learns its segments from the columns: `pair` and
        `diag` need a fit.

        "sampled" estimates from a `mixture_sample` as long as the strings' mean. It can be
        negative, and is not exactly 0 for equal strings.
    segment_length : int or None, default=None
        As in `BlockSorting`. For "shared-segments", None is the square root of the columns' total
        length.
    order : int or None, default=2
        For "sampled": the length of the sampler's context. Larger orders give smaller values.
    form : {"entropy", "kl"}, default="entropy"
        For "sampled": the sample's entropy less the strings' mean entropy, or the strings' mean
        divergence from the sample.
    estimator : {"block-sorting", "lempel-ziv"}, default="block-sorting"
        For "sampled": `BlockSorting` and its entropy, or `ZivMerhav` and LZ78.
    random_state : int, default=0
        For "sampled": the seed, which is the same for every pair.
    unit, n_jobs, dtype, progress
        As in `ZivMerhav`.

    Examples
    --------
    >>> import gramian as gr
    >>> round(gr.CompressionJS().pair("01111000110", "10010100110"), 4)
    0.1004
    """

    method: Literal["block-sorting", "shared-segments", "sampled"] = "block-sorting"
    segment_length: int | None = None
    _: KW_ONLY
    order: int | None = 2
    form: Literal["entropy", "kl"] = "entropy"
    estimator: Literal["block-sorting", "lempel-ziv"] = "block-sorting"
    random_state: Seed = 0

    def among(self, strings: Strings, weights: ArrayLike | None = None) -> float:
        """Return the divergence of any number of strings, in bits per symbol.

        Two strings with equal weights give their `pair`. "shared-segments" uses the segments of
        the fitted strings, or of `strings` before a fit.

        Parameters
        ----------
        strings : iterable of strings
        weights : array of shape (len(strings),), default=equal
            Positive. They are scaled to sum to 1.

        Examples
        --------
        >>> import gramian as gr
        >>> round(gr.CompressionJS().among(["aa", "bb", "cc", "dd"]), 9)  # log2(4)
        2.0
        """
        with self._running() as job:
            items = as_strings(strings, "strings")
            factors = shares(weights, len(items))
            learned_state = self._learned_state(job) if self.__sklearn_is_fitted__() else None
            return self._rounded(self._js().among(items, factors, learned_state, job))

    @property
    def is_symmetric(self) -> bool:
        return True

    @property
    def _learns(self) -> bool:
        return self.method == "shared-segments"

    @property
    def _is_negative_type(self) -> bool:
        return self.method == "shared-segments"

    def _js(self) -> _core.CompressionJs:
        return _core.CompressionJs(
            checks.choice("method", self.method, ("block-sorting", "shared-segments", "sampled")),
            optional_length("segment_length", self.segment_length),
            optional_length("order", self.order, 0),
            checks.choice("form", self.form, ("entropy", "kl")),
            checks.choice("estimator", self.estimator, ("block-sorting", "lempel-ziv")),
            checks.seed(self.random_state, 64),
            self._unit(),
        )

    def _build(self) -> _core.Measure:
        return self._js().measure()


@public
@dataclass(eq=False, repr=False)
class ContextJensenShannon(CompressionMeasure):
    """The Jensen-Shannon kernel on symbols in contexts of any length.

    The positions of all columns are sorted by what precedes them and cut into segments. A string,
    old or new, becomes its histogram of (segment, symbol) pairs, and the value is `JensenShannon`
    of two such histograms, in nats. So it is positive semi-definite on fitted and new strings
    together, and has no n to choose. `pair` and `diag` need a fit. Empty strings are refused.

    Parameters
    ----------
    segment_length : int or None, default=128
        How many of the columns' positions share a segment. Fewer make longer contexts. None is the
        square root of the columns' total length.
    weighting, normalize
        As in `JensenShannon`.
    unit, n_jobs, dtype, progress
        As in `ZivMerhav`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.ContextJensenShannon(segment_length=4)(["abababab", "babababa", "aabbaabb"]).round(2)
    array([[0.69, 0.55, 0.29],
           [0.55, 0.69, 0.33],
           [0.29, 0.33, 0.69]])
    """

    segment_length: int | None = 128
    weighting: Literal["uniform", "length", "counts"] = "uniform"
    _: KW_ONLY
    normalize: bool = False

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
    def _learns(self) -> bool:
        return True

    def _build(self) -> _core.Measure:
        return _core.context_kernel(
            checks.choice("weighting", self.weighting, ("uniform", "length", "counts")),
            checks.flag("normalize", self.normalize),
            optional_length("segment_length", self.segment_length),
            self._unit(),
        )
