"""Divergences from the sizes that a general compressor gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, TypeAlias

from gramian import _core
from gramian._measures.compression.base import CompressionMeasure, optional_length
from gramian._runtime.errors import InputError, InputTypeError, Setting
from gramian._runtime.naming import public

Compressor: TypeAlias = Literal["auto", "deflate", "zstd", "bzip2", "xz"] | Callable[[bytes], float]

_NAMES = ("auto", "deflate", "zstd", "bzip2", "xz")


def _checked(compressor: Any) -> str | Callable[[bytes], float]:
    if isinstance(compressor, str) and compressor in _NAMES:
        return str(compressor)
    if not callable(compressor):
        raise InputError(
            Setting("compressor", compressor),
            f" must be one of {', '.join(map(repr, _NAMES))}, or a function from bytes to a size.",
        )

    def size(data: bytes) -> float:
        value = compressor(data)
        if isinstance(value, bool) or not isinstance(value, Real):
            raise InputTypeError(
                f"compressor returned {value!r:.40}, not a size. If that is the compressed data, "
                f"pass a function that returns its len()."
            )
        if not 0 < float(value) < math.inf:
            raise InputError(
                f"compressor returned {value!r} for {data[:20]!r} of length {len(data)}. A size "
                f"must be a finite number greater than 0."
            )
        return float(value)

    return size


@dataclass(eq=False, repr=False)
class _WithCompressor(CompressionMeasure):
    compressor: Compressor = "auto"

    @property
    def _learns(self) -> bool:
        return isinstance(self.compressor, str) and self.compressor == "auto"

    @property
    def _needs_fit(self) -> bool:
        """Without a fit, the compressor is chosen for the strings at hand."""
        return False


@public
@dataclass(eq=False, repr=False)
class Zipping(_WithCompressor):
    """What the end of the row costs to compress after the column, less its cost after the rest.

    The divergence of Benedetto, Caglioti and Loreto (2002), in bits per byte. Use it to rank
    columns: it is too rough as an estimate of a rate. It is not symmetric and can be negative.

    Parameters
    ----------
    probe_length : int or None, default=None
        How many bytes at the end of the row are compressed. Every row must be longer. None is a
        tenth of the row, from 1 to 4,096.
    compressor, unit, n_jobs, dtype, progress
        As in `NCD`. What "auto" has to span is the longest column and a probe.

    Examples
    --------
    >>> import gramian as gr
    >>> columns = ["the rain in spain stays mainly in the plain", "quick brown foxes jump"]
    >>> gr.Zipping(probe_length=12)(["we were wed in the plain"], columns).argmin().item()
    0
    """

    probe_length: int | None = None

    def _build(self) -> _core.Measure:
        probe_length = optional_length("probe_length", self.probe_length)
        return _core.zipping(_checked(self.compressor), probe_length, self._unit())


@public
@dataclass(eq=False, repr=False)
class NCD(_WithCompressor):
    """The normalised compression distance: ``(C(st) − min(C(s), C(t))) / max(C(s), C(t))``.

    After Li, Chen, Li, Ma and Vitányi (2004). The string that sorts first is compressed first, so
    it is symmetric, and equal strings are at 0. It is never negative, but can exceed 1. Empty
    strings are refused.

    Parameters
    ----------
    compressor : {"auto", "deflate", "zstd", "bzip2", "xz"} or callable, default="auto"
        Sizes leave out headers and checksums. Deflate looks back 32 KiB, bzip2 spans 900 kB, and
        zstd and xz 128 MiB. "auto" chooses one for the whole matrix, to span twice the longest
        column: deflate, or else xz up to 1 MiB, or else zstd. A row that it cannot span is an
        error. A function takes `bytes` and returns a size, and runs on the calling thread only.
    unit : {"char", "byte", "word", "dna", "dna-canonical", "protein"}, default="char"
        What is compressed: UTF-8 for "char" and "byte", the words or tokens joined by single
        blanks for "word", upper-case ACGT with N for all else for "dna", both strands one after
        the other for "dna-canonical", and the 20 standard residues
        with X for all else for "protein".
    n_jobs, dtype, progress
        As in `Measure`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.NCD()(["banana", "ananas", "banana"]).round(2)
    array([[0.  , 0.62, 0.  ],
           [0.62, 0.  , 0.62],
           [0.  , 0.62, 0.  ]])
    """

    @property
    def is_symmetric(self) -> bool:
        return True

    def _build(self) -> _core.Measure:
        return _core.ncd(_checked(self.compressor), self._unit())
