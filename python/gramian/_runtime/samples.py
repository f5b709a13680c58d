"""Samples of one length from texts of many."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gramian._runtime import checks
from gramian._runtime.errors import InputError, Item, warn
from gramian._runtime.inputs import as_strings
from gramian._runtime.naming import public
from gramian._runtime.types import Strings


@public
def equal_samples(
    X: Strings, length: int, *, unit: Literal["char", "word"] = "char", most: int | None = None
) -> tuple[list[Any], NDArray[np.int64]]:
    """Cut texts into samples of one length that do not overlap, so that length tells nothing.

    What is left at the end of a text is dropped. A text shorter than `length` gives no sample,
    with a warning.

    Parameters
    ----------
    X : iterable of strings
    length : int
    unit : {"char", "word"}, default="char"
        What `length` counts. Words are joined again by one blank. Bytes and token lists are cut
        by their own items.
    most : int, optional
        Take at most this many from each text, spread evenly over it. 1 takes its middle.

    Returns
    -------
    samples : list
    works : ndarray of int
        The position in `X` that each sample is from. Pass it as ``groups`` wherever samples are
        held out, or those of one work will give each other away.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.equal_samples(["abcdefg", "hijk"], 3)
    (['abc', 'def', 'hij'], array([0, 0, 1]))
    >>> gr.equal_samples(["a b c d e f"], 2, unit="word", most=1)
    (['c d'], array([0]))
    """
    length = checks.integer("length", length, 1)
    most = None if most is None else checks.integer("most", most, 1)
    by_word = checks.choice("unit", unit, ("char", "word")) == "word"
    samples: list[Any] = []
    sizes = []
    for text in as_strings(X, "X").items:
        blank: Any = " " if isinstance(text, str) else b" "
        is_split = by_word and isinstance(text, str | bytes)
        symbols = text.split() if is_split else text
        sizes.append(len(symbols))
        if most is None or len(symbols) // length <= most:
            cut = [symbols[i : i + length] for i in range(0, len(symbols) - length + 1, length)]
        else:
            cut = spread(symbols, length, most)
        samples += map(blank.join, cut) if is_split else cut
    counts = [min(size // length, most or size) for size in sizes]
    if sizes and not samples:
        raise InputError(
            f"No text is as long as a sample of {length:,}: the longest has {max(sizes):,}. "
            f"Take shorter samples."
        )
    if 0 in counts:
        first = counts.index(0)
        warn(
            f"{counts.count(0):,} text(s) are shorter than a sample of {length:,} and are left "
            "out. The first is ",
            Item("X", first),
            f", of length {sizes[first]:,}.",
        )
    return samples, np.repeat(np.arange(len(sizes), dtype=np.int64), counts)


def parts(text: Any, count: int) -> list[Any]:
    """`count` pieces of about one length that make up `text`."""
    return [text[i * len(text) // count : (i + 1) * len(text) // count] for i in range(count)]


def spread(text: Any, length: int, count: int) -> list[Any]:
    """The middle `length` symbols of each of `count` parts."""
    return [part[max(0, len(part) - length) // 2 :][:length] for part in parts(text, count)]
