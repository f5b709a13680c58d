"""Estimates of the Kullback-Leibler divergence rate by parsing and by block sorting."""

from dataclasses import dataclass
from typing import Literal

from gramian import _core
from gramian._measures.compression.base import CompressionMeasure, optional_length
from gramian._runtime import checks
from gramian._runtime.naming import public


@public
@dataclass(eq=False, repr=False)
class ZivMerhav(CompressionMeasure):
    """The Ziv-Merhav divergence: how many pieces of the column it takes to spell the row.

    It estimates the Kullback-Leibler rate of the row's source from the column's, in bits per
    symbol, as a cross-entropy less the row's own entropy (Ziv and Merhav, 1993). It is not
    symmetric and is often negative: equal strings give about minus their entropy. Long columns
    look close to every row, which `Centered` corrects. Empty strings are refused.

    Parameters
    ----------
    method : {"original", "modified", "match-length"}, default="original"
        "original" cuts the row into longest matches and takes its entropy from LZ78. "modified"
        adds one symbol to each match and takes the entropy from the row's matches with itself,
        which removes most of the bias. "match-length" uses the mean length of the longest match at
        every position, so one long shared passage dominates it.
    dictionary_size : int or None, default=None
        Match against only so many symbols at the start of each column.
    lookahead : int or None, default=None
        The longest match allowed.
    unit : {"char", "byte", "word", "dna", "protein"}, default="char"
        The symbols: code points, UTF-8 bytes, words as `str.split` finds them, or the bases ACGT
        in either case, with U as T and all else as a fifth symbol. Token lists are taken as they
        are.
    n_jobs, dtype, progress
        As in `Measure`.

    Examples
    --------
    >>> import gramian as gr
    >>> round(gr.ZivMerhav().pair("01111000110", "10010100110"), 4)  # (3 log 11 − 6 log 6) / 11
    -0.4665
    """

    method: Literal["original", "modified", "match-length"] = "original"
    dictionary_size: int | None = None
    lookahead: int | None = None

    def _build(self) -> _core.Measure:
        return _core.ziv_merhav(
            checks.choice("method", self.method, ("original", "modified", "match-length")),
            optional_length("dictionary_size", self.dictionary_size),
            optional_length("lookahead", self.lookahead),
            self._unit(),
        )


@public
@dataclass(eq=False, repr=False)
class BlockSorting(CompressionMeasure):
    """The block-sorting divergence: how well the column's sorted contexts predict the row.

    The column's positions are sorted by what precedes them and cut into segments, and a symbol is
    predicted by its frequency in the segment that its context falls in (Cai, Kulkarni and Verdú,
    2006). On small alphabets it is the most accurate estimate here of the Kullback-Leibler rate,
    in bits per symbol. It is not symmetric and can be negative. Empty strings are refused.

    Parameters
    ----------
    segment_length : int or None, default=None
        None is the square root of the string's length. For text use 16, and `Centered`.
    smoothing : float, default=0.5
        The pseudo-count of each symbol in a segment.
    alphabet_size : int or None, default=None
        How many symbols get that pseudo-count. None learns the number of distinct symbols in the
        columns, so `pair` and `diag` then need a fit.
    unit, n_jobs, dtype, progress
        As in `ZivMerhav`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.BlockSorting()(["01111000110"], ["10010100110"]).round(4)
    array([[0.2434]])
    """

    segment_length: int | None = None
    smoothing: float = 0.5
    alphabet_size: int | None = None

    @property
    def _learns(self) -> bool:
        return self.alphabet_size is None

    def _build(self) -> _core.Measure:
        why = "a symbol that a segment lacks would make the divergence infinite"
        return _core.block_sorting(
            optional_length("segment_length", self.segment_length),
            checks.positive("smoothing", self.smoothing, why),
            optional_length("alphabet_size", self.alphabet_size),
            self._unit(),
        )
