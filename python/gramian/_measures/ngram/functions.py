"""N-gram functions of one string, or of several at once."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gramian import _core
from gramian._base.interface import diagonal, running
from gramian._measures.ngram.base import Orders, check_orders
from gramian._measures.ngram.counts import Spectrum
from gramian._measures.ngram.divergences import JSDivergence
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Item
from gramian._runtime.inputs import as_strings
from gramian._runtime.job import Running
from gramian._runtime.naming import public
from gramian._runtime.types import String, Strings, Unit


@public
def ngrams(s: String, n: Orders, *, unit: Unit = "char") -> Counter[Any]:
    """Count the n-grams of one string, overlaps included, as the measures see them.

    Parameters
    ----------
    s : str, bytes or list of tokens
    n, unit
        As in `Intersection`.

    Returns
    -------
    collections.Counter
        Its keys are `str`, `bytes`, or tuples of words or tokens.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.ngrams("banana", 2)
    Counter({'an': 2, 'na': 2, 'ba': 1})
    """
    with Running(None, "auto") as job:
        names, counts = Spectrum(n, unit=unit)._ngram().counts(s, job)
    return Counter(dict(zip(names, map(int, counts), strict=True)))


@public
def jensen_shannon(
    strings: Strings,
    *,
    n: Orders = 3,
    weights: ArrayLike | None = None,
    decay: float = 1.0,
    unit: Unit = "char",
) -> float:
    """Return the Jensen-Shannon divergence of any number of strings: ``H(Σ w·p) − Σ w·H(p)``.

    It is in nats, and at most ``H(w)`` for each order. ``H(w)`` less this value is a multi-kernel.
    Strings without n-grams count as equal to each other and disjoint from the rest, so that two
    strings with equal weights give their `JSDivergence`.

    Parameters
    ----------
    strings : iterable of strings
    weights : array of shape (len(strings),), default=equal
        Not negative. They are scaled to sum to 1.
    n, decay, unit
        As in `JensenShannon`.

    Examples
    --------
    >>> import gramian as gr
    >>> round(gr.jensen_shannon(["aa", "bb", "cc"], n=1), 4)  # ln 3
    1.0986
    """
    divergence = JSDivergence(n, decay=decay, unit=unit)
    with running(divergence) as job:
        items = as_strings(strings, "strings")
        shares = _shares(weights, len(items))
        # For its warning about short strings and its limit on the decay.
        diagonal(divergence, items, job)
        low, high = check_orders(n)
        orders = range(low, (high or low) + 1)
        return float(sum(decay**n * _at_order(items, n, unit, shares, job) for n in orders))


def _shares(weights: ArrayLike | None, count: int) -> NDArray[np.float64]:
    if count == 0:
        raise InputError("strings is empty. Pass at least one.")
    shares = checks.weights(weights, count, "strings")
    for position in np.flatnonzero(shares < 0)[:1]:
        raise InputError(Item("weights", position), f" is {shares[position]}. Pass none below 0.")
    if not shares.any():
        raise InputError("weights are all 0. Give at least one string a positive weight.")
    scaled: NDArray[np.float64] = shares / shares.max()
    scaled /= scaled.sum()
    return scaled


def _at_order(
    strings: _core.Strings, n: int, unit: Unit, shares: NDArray[np.float64], job: _core.Job
) -> float:
    feature_map = Spectrum(n, unit=unit)._ngram().feature_map(strings, job)
    counts, cells, offsets = feature_map.features(strings, job)
    lengths = np.diff(offsets)
    owners = np.repeat(np.arange(len(strings)), lengths)
    probabilities = counts / np.bincount(owners, counts)[owners]
    masses = shares[owners] * probabilities
    mixture = np.bincount(cells, masses)[cells]
    held = masses > 0
    divergence = masses[held] @ np.log(probabilities[held] / mixture[held])
    without_ngrams = shares[lengths == 0].sum()
    if without_ngrams > 0:
        divergence -= without_ngrams * np.log(without_ngrams)
    return max(0.0, float(divergence))
