"""Divergences between the distributions of n-grams. Values are in nats."""

from dataclasses import dataclass, field

from gramian import _core
from gramian._measures.ngram.base import NgramDivergence, Orders, check_smoothing
from gramian._runtime.naming import public


@public
@dataclass(eq=False, repr=False)
class JSDivergence(NgramDivergence):
    """The Jensen-Shannon divergence of two n-gram distributions, from 0 to ln 2 for each order.

    Its square root is a metric. Two strings without n-grams are at 0, and one with and one without
    at ln 2.

    Parameters
    ----------
    n, decay, unit, n_jobs, dtype, progress
        As in `JensenShannon`.

    Examples
    --------
    >>> import gramian as gr
    >>> round(gr.JSDivergence(n=2).pair("banana", "ananas"), 4)
    0.1386
    """

    n: Orders = field(default=3, kw_only=False)

    @property
    def _is_negative_type(self) -> bool:
        return True

    def _at_one_order(self) -> _core.Definition:
        return _core.Definition.js_divergence()


@public
@dataclass(eq=False, repr=False)
class Hellinger(NgramDivergence):
    """The Hellinger distance of two n-gram distributions: ``√(1 − Σ √(p·q))``.

    A metric, from 0 to 1 for each order. Two strings without n-grams are at 0, and one with and one
    without at 1.

    Parameters
    ----------
    n, decay, unit, n_jobs, dtype, progress
        As in `JensenShannon`.

    Examples
    --------
    >>> import gramian as gr
    >>> round(gr.Hellinger(n=2).pair("banana", "ananas"), 4)
    0.4472
    """

    n: Orders = field(default=3, kw_only=False)

    @property
    def _is_negative_type(self) -> bool:
        return True

    def _at_one_order(self) -> _core.Definition:
        return _core.Definition.hellinger()


@public
@dataclass(eq=False, repr=False, kw_only=True)
class KLDivergence(NgramDivergence):
    """The Kullback-Leibler divergence of the row's smoothed n-gram distribution from the column's.

    Not symmetric. It learns a vocabulary from the columns: a cell for each of their n-grams and one
    for all others. `pair` and `diag` need a fit.

    Parameters
    ----------
    smoothing : float, default=0.01
        The pseudo-count of each cell.
    n, decay, unit, n_jobs, dtype, progress
        As in `JensenShannon`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.KLDivergence(n=1)(["aaab", "ab"]).round(3)
    array([[0.   , 0.13 ],
           [0.142, 0.   ]])
    """

    smoothing: float = 0.01

    @property
    def is_symmetric(self) -> bool:
        return False

    @property
    def _learns(self) -> bool:
        return True

    def _at_one_order(self) -> _core.Definition:
        why = "an n-gram that the column lacks would make the divergence infinite"
        return _core.Definition.kl_divergence(check_smoothing(self.smoothing, why))
