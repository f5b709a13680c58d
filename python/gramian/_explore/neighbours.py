"""The nearest strings, or the reason why there are none."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gramian import _core
from gramian._base.interface import diagonal, fit_index, running
from gramian._base.measure import Measure
from gramian._explore.defaults import working_measure
from gramian._measures.evidence import Reference
from gramian._measures.mash import MashDistance
from gramian._measures.ngram import Presence
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Item, counted, warn
from gramian._runtime.inputs import as_items, as_strings
from gramian._runtime.job import silent
from gramian._runtime.naming import public
from gramian._runtime.types import Floats, Strings

_Items: TypeAlias = tuple[Any, ...]


@public
@dataclass(frozen=True, eq=False)
class Neighbours:
    """What `nearest` returns.

    Attributes
    ----------
    values, indices : ndarray of shape (queries, k)
        Best first. The row of a query without a neighbour holds NaN and -1.
    reasons : dict of int to str
        For the position of each such query, why it has none.
    measure : Measure
        Fitted on the reference.
    identity, containment : ndarray of shape (queries, k), or None
        Under a `MashDistance`: 1 less the distance, which estimates the share of equal bases, and
        the share of the query's n-grams that the neighbour has.
    """

    values: Floats
    indices: NDArray[np.int64]
    reasons: dict[int, str]
    measure: Measure
    identity: Floats | None = None
    containment: Floats | None = None


@public
def nearest(
    Y: Strings,
    X: Strings | None = None,
    *,
    k: int = 1,
    measure: Measure | None = None,
    n_jobs: int | None = None,
    dtype: DTypeLike | None = None,
) -> Neighbours:
    """Find the strings of the reference `Y` that are closest to each query of `X`.

    This is `Measure.nearest` with a default measure, and without answers that rest on nothing: a
    query gets no neighbour if it is blank, or shares no letter or no n-gram with the reference.

    Parameters
    ----------
    Y, X : iterables of strings
        Without `X`, each of `Y` is compared with the others.
    k : int, default=1
        The neighbours of each query, as far as the reference has so many.
    measure : Measure, optional
        By default ``Bhattacharyya.suggested()``, in the unit of DNA or proteins if `Y` is such.
        For DNA of a thousand bases or more, `MashDistance` with the n of `kmer_length`.
        It is never fitted or changed.
    n_jobs, dtype
        As in `Measure`. By default, those of `measure`.

    Returns
    -------
    Neighbours

    Examples
    --------
    >>> import gramian as gr
    >>> found = gr.nearest(["believe", "receive", "deceit"], ["receiver", "deceits"])
    >>> found.indices.ravel(), found.reasons
    (array([1, 2]), {})
    """
    reference = as_strings(Y, "Y").items
    queries = None if X is None else as_items(X, "X")
    choices = len(reference) - (queries is None)
    if choices < 1:
        raise InputError(
            f"The reference has {counted(len(reference), 'text')}, so there is nothing to compare "
            f"with. Add more{', or queries' * (queries is None)}."
        )
    k = min(checks.integer("k", k, 1), choices)
    measure = working_measure(measure, reference, n_jobs, dtype)
    with running(measure) as job:
        fit_index(measure, _core.Strings(reference, "Y"), job)
    values, indices = measure.nearest(queries, k)
    if isinstance(measure, MashDistance):
        unrelated = np.flatnonzero(~(values[:, 0] < 1)).tolist()
        reasons = dict.fromkeys(unrelated, f"shares no {measure.n}-gram with the reference")
    else:
        reasons = _unmatched(measure, reference, queries, values, indices)
    if reasons:
        values[list(reasons)], indices[list(reasons)] = np.nan, -1
        warn(
            f"found no neighbour for {counted(len(reasons), 'text')}. The first, ",
            Item("Y" if queries is None else "X", min(reasons)),
            f", {reasons[min(reasons)]}.",
        )
    if not isinstance(measure, MashDistance):
        return Neighbours(values, indices, reasons, measure)
    containment = _containment(measure, reference, queries, values, indices)
    return Neighbours(values, indices, reasons, measure, 1 - values, containment)


def _unmatched(
    measure: Measure, reference: _Items, queries: _Items | None, values: Floats, indices: Any
) -> dict[int, str]:
    # Any string but the query itself will do for a row without a neighbour.
    any_other = (np.arange(len(indices)) + 1) % len(reference)
    likely = np.where(indices[:, 0] < 0, any_other, indices[:, 0])
    with running(measure) as job:
        reasons = Reference(measure, reference).unmatched(queries, likely.tolist(), job)
    for row in np.flatnonzero((indices[:, 0] < 0) | (measure.is_kernel & ~values.any(axis=1))):
        reasons.setdefault(int(row), "shares nothing with the reference")
    return reasons


def _containment(
    mash: MashDistance, reference: _Items, queries: _Items | None, values: Floats, indices: Any
) -> Floats:
    """The distance tells what share of their mean number of n-grams two strings have in common."""
    found, places = np.unique(indices, return_inverse=True)
    strings = reference if queries is None else (*(reference[i] for i in found), *queries)
    with running(mash) as job:
        sizes = diagonal(Presence(mash.n, unit=mash.unit), _core.Strings(strings, "X"), silent(job))
    theirs = sizes[indices if queries is None else places.reshape(indices.shape)]
    own = sizes[len(sizes) - len(indices) :, None]
    shared = (np.exp(-mash.n * values) * (values != 1) * (own + theirs) / 2).round()
    return np.asarray(np.minimum(shared / np.maximum(own, 1), 1), values.dtype)
