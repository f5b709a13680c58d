"""The distances between texts, and the same again as they might have come out by chance."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gramian import _core
from gramian._base.batch import Values
from gramian._base.interface import index_of
from gramian._base.measure import Measure
from gramian._measures.delta import Delta, core_delta
from gramian._measures.mash import MashDistance, mash_distance
from gramian._measures.ngram import Presence
from gramian._runtime.errors import InputError, Item, Setting
from gramian._runtime.outputs import dense_sink
from gramian._runtime.samples import parts

_PASSAGES = 16
_SAMPLED_NGRAMS = 2**20
_LONGEST_KEY = {"dna": 32, "dna-canonical": 32, "protein": 12}


class Distances(NamedTuple):
    whole: Callable[[], Values]
    resampled: Callable[[], Values]


def distances(
    measure: Measure, texts: _core.Strings, draw: np.random.Generator, job: _core.Job
) -> Distances:
    if isinstance(measure, MashDistance) and measure.n <= _LONGEST_KEY.get(measure.unit, 0):
        return _by_ngrams(measure, texts, draw, job)
    if isinstance(measure, Delta):
        resampled = _by_features(measure, texts, draw, job)
    else:
        resampled = _by_passages(measure, texts, draw, job)
    return Distances(lambda: _as_distances(measure, texts, job), resampled)


def _matrix(measure: Measure, texts: _core.Strings, job: _core.Job) -> Values:
    values: Values = np.empty((len(texts), len(texts)))
    index_of(measure, texts, job).fill(None, dense_sink(values, job), job)
    return values


def _as_distances(measure: Measure, texts: _core.Strings, job: _core.Job) -> Values:
    values = _matrix(measure, texts, job)
    values = (values + values.T) / 2
    if measure.is_kernel:
        own = values.diagonal()
        return np.sqrt(np.maximum(own[:, None] + own - 2 * values, 0))
    np.fill_diagonal(values, 0)
    values -= values.min()
    np.fill_diagonal(values, 0)
    return values


def _by_ngrams(
    mash: MashDistance, texts: _core.Strings, draw: np.random.Generator, job: _core.Job
) -> Distances:
    """A Poisson bootstrap of the n-grams, each of which counts for all sequences or for none.

    One mutation changes n n-grams, so they are drawn n at a time. The shared counts are exact, and
    only the size of their noise comes from a sample.
    """
    n, shared = int(mash.n), _matrix(Presence(mash.n, unit=mash.unit), texts, job)
    for row in np.flatnonzero(shared.diagonal() == 0)[:1]:
        raise InputError(
            Item("X", int(row)),
            f" has no {n}-gram, and so no place in the tree. Remove it, or lower ",
            Setting("n"),
            ".",
        )
    share = min(1.0, _SAMPLED_NGRAMS / shared.trace())
    patterns, counts = _patterns(_core.sampled_ngrams(texts, n, mash.unit, share, job))
    counts = counts / share
    # BLAS is quicker on the patterns that many sequences are in.
    is_dense = np.diff(patterns.indptr) > len(texts) // 16
    dense, sparse = patterns[is_dense].toarray(), patterns[~is_dense]

    def from_counts(shared: Values) -> Values:
        sizes = shared.diagonal()
        values = mash_distance(shared / np.maximum(sizes[:, None] + sizes - shared, 1), n)
        np.fill_diagonal(values, 0)
        return values

    def resampled() -> Values:
        # Whole numbers, whose sums have the same bits in any order.
        noise = (n * draw.poisson(counts / n) - counts).round()
        few = (sparse.T * noise[~is_dense]) @ sparse
        return from_counts(shared + (dense.T * noise[is_dense]) @ dense + few.toarray())

    return Distances(lambda: from_counts(shared), resampled)


def _patterns(keys: list[Any]) -> tuple["csr_array[Any]", Any]:
    """The sets of sequences that have some n-gram, as rows, and how many n-grams each set has."""
    owners = np.repeat(np.arange(len(keys)), list(map(len, keys)))
    _, ngrams = np.unique(np.concatenate(keys), return_inverse=True)
    shape = (ngrams.max(initial=0) + 1, len(keys))
    holders = csr_array((np.ones(len(owners)), (ngrams, owners)), shape)
    # Sets are told apart by a random sum. Should two ever share one, only their noise is pooled.
    marks = np.random.default_rng(0).integers(0, 2**64, len(keys), np.uint64)
    sums = np.zeros(shape[0], np.uint64)
    np.add.at(sums, ngrams, marks[owners])
    _, firsts, counts = np.unique(sums, return_index=True, return_counts=True)
    return holders[firsts], counts


def _by_features(
    delta: Delta, texts: _core.Strings, draw: np.random.Generator, job: _core.Job
) -> Callable[[], Values]:
    core = core_delta(delta)
    _, scores = core.learn(texts, job)
    if not scores.any():
        raise InputError(
            f"The texts are all alike under {delta!r}. Lower n or culling, or change the unit."
        )
    count, width = scores.shape

    def resampled() -> Values:
        ranks = draw.integers(0, width, (width,))
        if delta.method == "cosine":
            # One matrix product is several times faster than the core's sums, whose last bits a
            # tree does not need. It is rounded, so that copies of a text tie.
            drawn = scores[:, ranks]
            drawn /= np.maximum(np.linalg.norm(drawn, axis=1, keepdims=True), 1e-300)
            return np.asarray(np.maximum(1 - drawn @ drawn.T, 0).round(12))
        values: Values = np.empty((count, count))
        core.resampled(scores, ranks.tolist(), dense_sink(values, job), job)
        return values

    return resampled


def _by_passages(
    measure: Measure, texts: _core.Strings, draw: np.random.Generator, job: _core.Job
) -> Callable[[], Values]:
    passages = [parts(text, _PASSAGES) for text in texts.items]

    def resampled() -> Values:
        # The same places in every text, or related ones would lose what they share.
        places = sorted(draw.permutation(_PASSAGES)[: _PASSAGES // 2])
        halves = (_joined([cut[i] for i in places]) for cut in passages)
        kept = (half if len(half) else text for half, text in zip(halves, texts.items, strict=True))
        return _as_distances(measure, _core.Strings(tuple(kept), "X"), job)

    return resampled


def _joined(pieces: list[Any]) -> Any:
    if isinstance(pieces[0], str | bytes):
        return pieces[0][:0].join(pieces)
    return [token for piece in pieces for token in piece]
