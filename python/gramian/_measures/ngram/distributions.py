"""Kernels on the distributions of n-grams. Values are in nats."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from gramian import _core
from gramian._measures.ngram.base import NgramKernel, NgramSum, check_smoothing
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.naming import public

Weighting: TypeAlias = Literal["uniform", "length", "counts"]


def _tsallis(q: float, weighting: Weighting) -> _core.Definition:
    checked = checks.choice("weighting", weighting, ("uniform", "length", "counts"))
    return _core.Definition.jensen_tsallis(q, checked)


@public
@dataclass(eq=False, repr=False)
class JensenShannon(NgramSum):
    """The Jensen-Shannon kernel: ``Σ (x+y)·ln(x+y) − x·ln x − y·ln y`` over shared n-grams.

    Positive semi-definite with each weighting (Martins, Smith, Xing, Aguiar and Figueiredo, 2009).

    Parameters
    ----------
    weighting : {"uniform", "length", "counts"}, default="uniform"
        What x and y are, for counts a and b among A and B n-grams. "uniform" is a/2A and b/2B,
        which gives ln 2 less the Jensen-Shannon divergence. "length" is a/(A+B) and b/(A+B).
        "counts" is a and b.
    n, decay, unit, normalize, n_jobs, dtype, progress
        As in `Intersection`, but a range has an upper end and at most 256 orders.

    Examples
    --------
    >>> import gramian as gr
    >>> round(gr.JensenShannon(n=2).pair("banana", "ananas"), 4)
    0.5545
    """

    weighting: Weighting = "uniform"

    def _at_one_order(self) -> _core.Definition:
        return _tsallis(1.0, self.weighting)


@public
@dataclass(eq=False, repr=False, kw_only=True)
class JensenTsallis(NgramSum):
    """The Jensen-Tsallis kernel: ``Σ ((x+y)^q − x^q − y^q) / (q − 1)`` over shared n-grams.

    It is `JensenShannon` at ``q=1``. With ``weighting="counts"`` it goes from `Presence` at ``q=0``
    to twice `Spectrum` at ``q=2``. Positive semi-definite.

    Parameters
    ----------
    q : float, default=1.0
        From 0 to 2.
    weighting, n, decay, unit, normalize, n_jobs, dtype, progress
        As in `JensenShannon`.

    Examples
    --------
    >>> import gramian as gr
    >>> round(gr.JensenTsallis(q=2, weighting="counts", n=2).pair("abab", "bab"), 9)
    6.0
    """

    q: float = 1.0
    weighting: Weighting = "uniform"

    def _at_one_order(self) -> _core.Definition:
        q = checks.number("q", self.q)
        if not 0 <= q <= 2:
            raise InputError(
                Setting("q", self.q),
                " must be from 0 to 2, where the kernel is positive semi-definite.",
            )
        return _tsallis(q, self.weighting)


@public
@dataclass(eq=False, repr=False, kw_only=True)
class Bhattacharyya(NgramSum):
    """The Bhattacharyya affinity of two n-gram distributions: ``Σ √(p·q)``.

    Positive semi-definite. With smoothing it learns a vocabulary from the columns: a cell for each
    of their n-grams and one for all others. `pair` and `diag` then need a fit.

    Parameters
    ----------
    smoothing : float, default=0.0
        The pseudo-count of each cell. 0 takes the maximum-likelihood distributions, and more the
        maximum a posteriori ones.
    posterior : bool, default=False
        Average the affinity over both Dirichlet posteriors instead. It needs smoothing.
    n, decay, unit, normalize, n_jobs, dtype, progress
        As in `JensenShannon`.

    Examples
    --------
    >>> import gramian as gr
    >>> round(gr.Bhattacharyya(n=2).pair("banana", "ananas"), 9)
    0.8
    """

    smoothing: float = 0.0
    posterior: bool = False

    @property
    def _learns(self) -> bool:
        return self.smoothing > 0

    def _at_one_order(self) -> _core.Definition:
        posterior = checks.flag("posterior", self.posterior)
        why = "posterior=True needs a prior" if posterior else None
        return _core.Definition.bhattacharyya(check_smoothing(self.smoothing, why), posterior)


@public
@dataclass(eq=False, repr=False, kw_only=True)
class Heat(NgramKernel):
    """The multinomial diffusion kernel without its constant: ``exp(−arccos²(Σ √(p·q)) / t)``.

    This approximation (Lafferty and Lebanon, 2005) is not always positive semi-definite; `Definite`
    repairs it.

    Parameters
    ----------
    t : float, default=1.0
        The diffusion time. Small values make all but near-equal strings score 0.
    n, decay, unit, normalize, n_jobs, dtype, progress
        As in `JensenShannon`.

    Examples
    --------
    >>> import gramian as gr
    >>> round(gr.Heat(n=2).pair("banana", "ananas"), 4)
    0.6609
    """

    t: float = 1.0

    @property
    def is_psd(self) -> bool:
        return False

    def _at_one_order(self) -> _core.Definition:
        return _core.Definition.heat(checks.positive("t", self.t))


@public
@dataclass(eq=False, repr=False, kw_only=True)
class Fisher(NgramSum):
    """The Fisher kernel of a multinomial model: ``Σ (p − θ)(q − θ) / θ``.

    θ is the smoothed n-gram distribution of all columns together, with one cell for the n-grams
    that they lack, so `pair` and `diag` need a fit. Rare n-grams weigh most, as under tf-idf.
    Positive semi-definite (Jaakkola and Haussler, 1998).

    Parameters
    ----------
    smoothing : float, default=0.5
        The pseudo-count of each cell of θ.
    n, decay, unit, normalize, n_jobs, dtype, progress
        As in `JensenShannon`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.Fisher(n=1)(["aab", "abb"]).round(3)
    array([[ 0.19 , -0.048],
           [-0.048,  0.19 ]])
    """

    smoothing: float = 0.5

    @property
    def _learns(self) -> bool:
        return True

    def _at_one_order(self) -> _core.Definition:
        why = "an unseen n-gram would divide by 0"
        return _core.Definition.fisher(check_smoothing(self.smoothing, why))
