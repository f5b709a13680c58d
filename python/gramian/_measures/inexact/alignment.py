"""The local alignment kernel."""

from dataclasses import dataclass
from typing import Any

from gramian import _core
from gramian._measures.inexact.base import PairwiseKernel
from gramian._measures.inexact.substitution import Substitution, scores_and_unit
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.naming import public


@public
@dataclass(eq=False, repr=False)
class LocalAlignment(PairwiseKernel):
    """The local alignment kernel: a soft maximum of the scores of all local alignments.

    The value is ``ln(Σ exp(beta · score)) / beta``, with the empty alignment in the sum (Saigo,
    Vert, Ueda and Akutsu, 2004). As `beta` grows it falls to the Smith-Waterman score. It is not
    positive semi-definite, which `Definite` repairs.

    Parameters
    ----------
    beta : float, default=0.5
    gap_open, gap_extend : float, default=11 and 1
        Skipping g symbols of one string between two aligned pairs costs
        ``gap_open + (g − 1) · gap_extend``.
    substitution : "blosum62", (float, float) or mapping, default="blosum62"
        The score of aligning two symbols. "blosum62" reads strings as ``unit="protein"`` does, and
        gives −1 to anything but a standard residue. Two numbers are the scores of a match and of a
        mismatch. A mapping has a score for every pair of symbols in either order, such as
        ``{("A", "G"): -1, ...}``; for DNA and proteins, other symbols get those of N or X if it has
        them, and else its lowest.
    unit, normalize, n_jobs, dtype, progress
        As in `GappedKmer`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.LocalAlignment()(["HEAGAWGHEE"], ["PAWHEAE", "MKKLLPT"]).round(1)
    array([[21. ,  8.2]])
    >>> round(gr.LocalAlignment(beta=50, substitution=(2, -1)).pair("kitten", "mitts"), 3)
    6.0
    """

    beta: float = 0.5
    gap_open: float = 11
    gap_extend: float = 1
    substitution: Substitution = "blosum62"

    @property
    def is_psd(self) -> bool:
        return False

    def _inexact(self) -> _core.Inexact:
        unit, normalize = self._common()
        return _core.Inexact.local_alignment(
            checks.positive("beta", self.beta),
            _cost("gap_open", self.gap_open),
            _cost("gap_extend", self.gap_extend),
            *scores_and_unit(self.substitution, unit),
            normalize,
        )


def _cost(name: str, value: Any) -> float:
    cost = checks.number(name, value)
    if cost < 0:
        raise InputError(
            Setting(name, value), f" is a cost, so it must be at least 0. Pass {-value!r}."
        )
    return cost
