"""Kernels on windows that may differ in some places, or stand a little apart."""

from dataclasses import dataclass
from numbers import Integral

from gramian import _core
from gramian._measures.inexact.base import PairwiseKernel, length
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.naming import public

_LONGEST_WINDOW = 64


@public
@dataclass(eq=False, repr=False)
class GappedKmer(PairwiseKernel):
    """The gapped k-mer kernel: shared words of `n` symbols, `gaps` of which are wildcards.

    The value is ``Σ C(n − d, n − gaps)`` over all pairs of windows of `n` symbols, where d is the
    number of places at which the two differ (Ghandi, Lee, Mohammad-Noori and Beer, 2014).
    Positive semi-definite unless `max_mismatches` is below `gaps`.

    Parameters
    ----------
    n : int, default=10
        The length of a window, up to 64. It is FastSK's g and LS-GKM's l.
    gaps : int, default=4
        Less than `n`. It is FastSK's m, and LS-GKM's k is ``n − gaps``.
    max_mismatches : int or None, default=None
        Leave out the pairs of windows that differ in more places, as LS-GKM's d does.
    unit : {"char", "byte", "word", "dna", "dna-canonical", "protein"}, default="char"
        As in `Intersection`. A symbol that is not a base or a standard residue is in no window.
        With "dna-canonical" the value is ``k(s, t) + k(s, reverse complement of t)``.
    normalize, n_jobs, dtype, progress
        As in `Intersection`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.GappedKmer(n=4, gaps=1, unit="dna")(["GATTACA", "GATCACA"])
    array([[16.,  4.],
           [ 4., 16.]])
    """

    n: int = 10
    gaps: int = 4
    max_mismatches: int | None = None

    @property
    def is_psd(self) -> bool:
        limit = self.max_mismatches
        return limit is None or (isinstance(limit, Integral) and bool(limit >= self.gaps))

    def _inexact(self) -> _core.Inexact:
        limit = self.max_mismatches
        return _core.Inexact.gapped_kmer(
            length("n", self.n, 1, _LONGEST_WINDOW),
            length("gaps", self.gaps, 0),
            None if limit is None else length("max_mismatches", limit, 0),
            *self._common(),
        )


@public
@dataclass(eq=False, repr=False)
class Mismatch(PairwiseKernel):
    """The mismatch kernel: n-grams that count for every word within a few substitutions.

    The value is the number of words within `mismatches` of both windows, summed over all pairs of
    windows of `n` symbols (Leslie, Eskin, Cohen, Weston and Noble, 2004). Positive semi-definite.

    Parameters
    ----------
    n : int, default=5
        The length of a window, up to 64.
    mismatches : int, default=1
        Less than `n`.
    alphabet_size : int or None, default=None
        The number of symbols that words are made of. None means 4 for DNA, 20 for proteins, and
        otherwise the number in the fitted strings, so that `pair` and `diag` need a fit. A new
        string's other symbols count as any that differ do.
    unit, normalize, n_jobs, dtype, progress
        As in `GappedKmer`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.Mismatch(n=3, unit="dna")(["ACG"], ["ACG", "ACT", "AGT", "CGT"])
    array([[10.,  4.,  2.,  0.]])
    """

    n: int = 5
    mismatches: int = 1
    alphabet_size: int | None = None

    @property
    def _learns(self) -> bool:
        return self.alphabet_size is None and self.unit not in ("dna", "dna-canonical", "protein")

    def _inexact(self) -> _core.Inexact:
        size = self.alphabet_size
        if size is not None and (size := checks.integer("alphabet_size", size, 1)) >= 2**64:
            raise InputError(Setting("alphabet_size", size), " must be below 2**64.")
        return _core.Inexact.mismatch(
            length("n", self.n, 1, _LONGEST_WINDOW),
            length("mismatches", self.mismatches, 0),
            size,
            *self._common(),
        )


@public
@dataclass(eq=False, repr=False)
class WeightedDegree(PairwiseKernel):
    """The weighted degree kernel: shared n-grams at the same position, or nearly.

    It is for strings that are aligned at their starts, such as the bases around splice sites. A
    shared m-gram, for m from 1 to `n`, counts ``2(n − m + 1) / (n(n + 1))`` (Rätsch, Sonnenburg and
    Schölkopf, 2005). The strings may differ in length. Positive semi-definite.

    Parameters
    ----------
    n : int, default=8
        The longest n-gram.
    shift : int, default=0
        How far apart the two positions may be. At a distance of σ > 0 an n-gram counts
        ``1 / (2(σ + 1))`` times as much.
    unit, normalize, n_jobs, dtype, progress
        As in `GappedKmer`, but not "dna-canonical".

    Examples
    --------
    >>> import gramian as gr
    >>> gr.WeightedDegree(n=1, shift=1)(["GAT"], ["GAT", "GCT", "CGAT"])
    array([[3.  , 2.  , 0.75]])
    """

    n: int = 8
    shift: int = 0

    def _inexact(self) -> _core.Inexact:
        return _core.Inexact.weighted_degree(
            length("n", self.n, 1, 65_535), length("shift", self.shift, 0), *self._common()
        )
