"""Suffix arrays, parses, entropy rates and samples."""

from itertools import pairwise
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gramian import _core
from gramian._measures.compression.base import optional_length, shares
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.inputs import as_strings
from gramian._runtime.job import Running
from gramian._runtime.naming import public
from gramian._runtime.types import Seed, String, Strings

S = TypeVar("S", bound=String)

_LONGEST_SAMPLE = 2_000_000_000


@public
def suffix_array(s: String) -> NDArray[np.int32]:
    """Return where the suffixes of `s` start, in their sorted order. Takes linear time.

    A suffix sorts before any that it is a prefix of. Characters sort by code point. Among tokens,
    words sort before integers.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.suffix_array("banana")  # a, ana, anana, banana, na, nana
    array([5, 3, 1, 0, 4, 2], dtype=int32)
    """
    with Running(None, "auto") as job:
        return _core.suffix_array(s, job).view(np.int32)


@public
def lcp_array(s: String) -> NDArray[np.int32]:
    """Return the length of the prefix that each sorted suffix shares with the one before it.

    Entry 0 is 0. Takes linear time.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.lcp_array("banana")
    array([0, 1, 3, 0, 0, 2], dtype=int32)
    """
    with Running(None, "auto") as job:
        return _core.lcp_array(s, job).view(np.int32)


@public
def bwt(s: S) -> tuple[int, S]:
    """Return the Burrows-Wheeler transform of `s`, as ``(index, text)``.

    `text` has the symbol before each sorted suffix, the empty one included. No symbol is before
    `s` itself, and `index` is where an end marker would stand for it.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.bwt("banana")  # annb$aa
    (4, 'annbaa')
    """
    with Running(None, "auto") as job:
        index, text = _core.bwt(s, job)
    return index, cast(S, list(text) if isinstance(s, list) else text)


@public
def lz78_phrases(z: S) -> list[S]:
    """Cut `z` as LZ78 does: each phrase is the shortest block that is not yet a phrase.

    What is left at the end counts as a phrase, though it repeats an earlier one.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.lz78_phrases("aaaa")
    ['a', 'aa', 'a']
    """
    with Running(None, "auto") as job:
        return _cut(z, _core.lz78_phrase_ends(z, job))


@public
def cross_phrases(z: S, x: S) -> list[S]:
    """Cut `z` as `ZivMerhav` does: each phrase is the longest block that occurs in `x`.

    A symbol that `x` lacks is a phrase of its own.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.cross_phrases("01111000110", "10010100110")
    ['011', '110', '00110']
    """
    with Running(None, "auto") as job:
        return _cut(z, _core.cross_phrase_ends(z, x, job))


def _cut(z: S, ends: NDArray[np.uint32]) -> list[S]:
    return [cast(S, z[start:end]) for start, end in pairwise([0, *ends.tolist()])]


@public
def entropy_rate(
    s: String,
    method: Literal["block-sorting", "lz78", "lz76"] = "block-sorting",
    *,
    segment_length: int | None = None,
) -> float:
    """Estimate the entropy rate of the source of `s`, in bits per symbol.

    Parameters
    ----------
    s : str, bytes or list of tokens
        Not empty.
    method : {"block-sorting", "lz78", "lz76"}, default="block-sorting"
        "block-sorting" is the mean entropy of the segments of `BlockSorting`, and the most accurate
        on small alphabets. "lz78" is ``c·log(c) / n`` for the c `lz78_phrases`, and comes out high.
        "lz76" is ``c·log(n) / n``, where each phrase is the shortest block that starts nowhere
        earlier.
    segment_length : int or None, default=None
        For "block-sorting", as in `BlockSorting`.

    Examples
    --------
    >>> import gramian as gr
    >>> round(gr.entropy_rate("01111000110", "lz78"), 4)  # 6 log 6 / 11
    1.41
    """
    name = checks.choice("method", method, ("block-sorting", "lz78", "lz76"))
    with Running(None, "auto") as job:
        return _core.entropy_rate(s, name, optional_length("segment_length", segment_length), job)


@public
def mixture_sample(
    strings: Strings,
    length: int,
    *,
    order: int | None = 2,
    weights: ArrayLike | None = None,
    random_state: Seed = 0,
) -> Any:
    """Draw a string from the mutual source of `strings` (El-Yaniv, Fine and Tishby, 1997).

    Each symbol is drawn by how often it follows the sample's last symbols in the strings. A seed
    gives the same sample on every machine, whatever the order of the strings.

    Parameters
    ----------
    strings : iterable of strings
        None of them empty.
    length : int
    order : int or None, default=2
        The most symbols of context, which all strings share. With None each string uses the longest
        context that it has, as in the paper. That copies long passages, and a symbol then takes
        time in proportion to the number of strings.
    weights : array of shape (len(strings),), default=equal
        Positive. Pass the lengths to make every position count the same.
    random_state : int, default=0

    Returns
    -------
    str, bytes or list of tokens
        Of the same kind as `strings`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.mixture_sample(["01111000110", "10010100110"], 24, order=1)
    '100100010101011011011110'
    """
    if checks.integer("length", length, 0) > _LONGEST_SAMPLE:
        raise InputError(Setting("length", length), f" must be at most {_LONGEST_SAMPLE:,}.")
    sampler = optional_length("order", order, 0), checks.seed(random_state, 64)
    with Running(None, "auto") as job:
        items = as_strings(strings, "strings")
        factors = shares(weights, len(items))
        sample = _core.mixture_sample(items, factors, int(length), *sampler, job)
    return list(sample) if isinstance(sample, tuple) else sample
