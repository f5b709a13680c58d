"""How a verifier compares texts with the known works: in Delta's features, or by any measure."""

from typing import Any

import numpy as np

from gramian import _core
from gramian._base.batch import Values
from gramian._base.interface import diagonal, fit_index, fitted_index, summands
from gramian._base.measure import Measure
from gramian._base.wrapper import checked_copy
from gramian._measures.delta import Delta, core_delta
from gramian._measures.evidence import Reference
from gramian._runtime.outputs import dense_sink
from gramian._runtime.samples import parts

_FEATURE_BLOCKS = 64
_PASSAGES = 8


def deltas_of(measure: Measure) -> list[tuple[float, Delta]] | None:
    """The terms of a cosine Delta or of a weighted sum of them, or None for any other measure."""
    terms = summands(measure)
    deltas = [(w, term) for w, term in terms if isinstance(term, Delta) and term.method == "cosine"]
    return deltas if len(deltas) == len(terms) else None


class FeatureSpace:
    """Each text is counted once, and the parts that rounds draw are blocks of its features."""

    is_psd = True
    part_length = 1.0

    def __init__(
        self,
        terms: list[tuple[float, Delta]],
        reference: Reference,
        known: _core.Strings,
        job: _core.Job,
    ) -> None:
        self.reference = reference
        self._views: list[tuple[_core.WordList, Values, float]] = []
        tables = []
        for weight, delta in terms:
            # An empty list is no harm while another has features, and an error if none has.
            word_list, scores = core_delta(delta).learn(known, job)
            self._views.append((word_list, np.tanh(scores).mean(axis=0), weight))
            tables.append(scores)
        self._known = self._joined(tables)

    def _joined(self, tables: list[Values]) -> Values:
        """Squashed, so that a hero's name weighs no more than a habit, and of one length."""
        views = []
        for scores, (_, centre, weight) in zip(tables, self._views, strict=True):
            view = np.tanh(scores) - centre
            lengths = np.linalg.norm(view, axis=1, keepdims=True)
            views.append(view * np.sqrt(weight) / np.maximum(lengths, 1e-9))
        return np.hstack(views)

    def _tables(self, texts: _core.Strings, job: _core.Job) -> list[Values]:
        return [word_list.z_scores(texts, job) for word_list, _, _ in self._views]

    def own_rows(self, job: _core.Job) -> Values:
        return self._known @ self._known.T

    def kernel(self, own_rows: Values) -> Values:
        return own_rows

    def rows(self, texts: _core.Strings, job: _core.Job) -> Values:
        return self._joined(self._tables(texts, job)) @ self._known.T

    def scores_by_part(self, texts: _core.Strings, duals: Values, job: _core.Job) -> Values:
        """(texts, 1 + parts, candidates): the scores, and then each part's estimate of them."""
        vectors, weights = self._joined(self._tables(texts, job)), self._known.T @ duals
        # Every block has features of every rank.
        count = min(_FEATURE_BLOCKS, len(weights))
        blocks = np.stack([vectors[:, i::count] @ weights[i::count] for i in range(count)], axis=1)
        return np.concatenate([blocks.sum(axis=1, keepdims=True), count * blocks], axis=1)

    def shares(
        self, pieces: _core.Strings, duals: Values, job: _core.Job
    ) -> list[tuple[Any, float, float]]:
        """Each feature, its share of one candidate's score, and its z-score, over `pieces`."""
        tables = self._tables(pieces, job)
        shares = self._joined(tables).mean(axis=0) * (self._known.T @ duals)
        names = [name for word_list, _, _ in self._views for name in word_list.names()]
        return list(
            zip(names, shares.tolist(), np.hstack(tables).mean(axis=0).tolist(), strict=True)
        )


class MeasureSpace:
    """A measure hides its features, so the parts that rounds draw are passages of the text."""

    part_length = 1 / _PASSAGES

    def __init__(self, measure: Measure, known: _core.Strings, job: _core.Job) -> None:
        self._measure, self._count = checked_copy(measure), len(known)
        self.is_psd, self.reference = measure.is_psd, Reference(measure, known.items)
        fit_index(self._measure, known, job)
        self._lengths = self._lengths_of(known, job)

    def _lengths_of(self, texts: _core.Strings, job: _core.Job) -> Values:
        if not self.is_psd:
            return np.ones(len(texts))
        own = diagonal(self._measure, texts, job)
        return np.sqrt(np.where(own > 0, own, 1))

    def _values(self, texts: _core.Strings | None, lengths: Values, job: _core.Job) -> Values:
        values = np.empty((len(lengths), self._count))
        fitted_index(self._measure, job).fill(texts, dense_sink(values, job), job)
        return values / np.outer(lengths, self._lengths) if self._measure.is_kernel else -values

    def own_rows(self, job: _core.Job) -> Values:
        return self._values(None, self._lengths, job)

    def kernel(self, own_rows: Values) -> Values:
        return (own_rows + own_rows.T) / 2

    def rows(self, texts: _core.Strings, job: _core.Job) -> Values:
        return self._values(texts, self._lengths_of(texts, job), job)

    def scores_by_part(self, texts: _core.Strings, duals: Values, job: _core.Job) -> Values:
        scores = self.rows(texts, job) @ duals
        passages = tuple(part or text for text in texts.items for part in parts(text, _PASSAGES))
        estimates = self.rows(_core.Strings(passages, "passages"), job) @ duals
        return np.concatenate(
            [scores[:, None], estimates.reshape(len(texts), _PASSAGES, -1)], axis=1
        )
