"""Kernels on words whose symbols need not stand together."""

from dataclasses import KW_ONLY, dataclass

from gramian import _core
from gramian._measures.inexact.base import InexactKernel, PairwiseKernel, length
from gramian._measures.ngram.base import Orders, check_orders
from gramian._runtime import checks
from gramian._runtime.naming import public


@public
@dataclass(eq=False, repr=False)
class GappyPair(InexactKernel):
    """The gappy pair kernel: shared pairs of n-grams at the same distance from each other.

    The value is the dot product of the counts of (n-gram, gap, n-gram) (Kuksa, Huang and Pavlovic,
    2008). What stands in the gap does not matter. Positive semi-definite.

    Parameters
    ----------
    n : int, default=1
        The length of each of the two n-grams.
    max_gap : int, default=3
        The gap is of 0 to this many symbols.
    unit, normalize, n_jobs, dtype, progress
        As in `GappedKmer`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.GappyPair(max_gap=1).pair("cart", "curt")  # c.r and rt
    2.0
    """

    n: int = 1
    max_gap: int = 3

    def _build(self) -> _core.Measure:
        n, max_gap = length("n", self.n, 1), length("max_gap", self.max_gap, 0)
        return _core.gappy_pair(n, max_gap, *self._common())


@public
@dataclass(eq=False, repr=False)
class Subsequence(PairwiseKernel):
    """The subsequence kernel: shared subsequences, which count less the more they are spread.

    The value is ``Σ gap_decay**(span in s + span in t)`` over all pairs of equal subsequences of
    `n` symbols (Lodhi, Saunders, Shawe-Taylor, Cristianini and Watkins, 2002). A pair takes time
    in proportion to `n` and to both lengths. Positive semi-definite.

    Parameters
    ----------
    n : int or (int, int or None), default=3
        The length of the subsequences, or a range with both ends included, which sums
        ``decay**n`` times the value at each length.
    gap_decay : float, default=0.5
        The papers' λ: greater than 0 and at most 1.
    decay : float, default=1.0
    unit, normalize, n_jobs, dtype, progress
        As in `GappedKmer`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.Subsequence(n=2).pair("cat", "cart")  # ca, at and ct: 0.5**4 + 0.5**5 + 0.5**7
    0.1015625
    """

    n: Orders = 3
    gap_decay: float = 0.5
    _: KW_ONLY
    decay: float = 1.0

    def _inexact(self) -> _core.Inexact:
        return _core.Inexact.subsequence(
            check_orders(self.n),
            checks.positive("decay", self.decay),
            checks.number("gap_decay", self.gap_decay),
            *self._common(),
        )
