"""Labels from the nearest strings."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gramian._base.interface import running
from gramian._base.measure import Measure
from gramian._base.wrapper import checked_copy
from gramian._estimators.defaults import NO_SPELLING, measure_for, training_strings
from gramian._estimators.linear import StringEstimator
from gramian._learn.answers import Assessment, rows_of
from gramian._learn.copies import copies_of, held_together
from gramian._learn.evidence import coverage, symbol_evidence, symbols_of
from gramian._learn.folds import outer_folds
from gramian._learn.model import Preparation
from gramian._learn.spelling import chosen_folding
from gramian._learn.targets import Rows, Targets, label_targets
from gramian._learn.training import described
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting, warn
from gramian._runtime.inputs import as_items
from gramian._runtime.labels import encode_labels
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption, Strings

# With one voter, the runner-up is sought among this many neighbours.
_MARGIN_DEPTH = 100
_USUAL_SHARE_OF_SYMBOLS = 0.5


@public
class Vote(ClassifierMixin, StringEstimator):  # type: ignore[misc]
    """Give each string the commonest label among its `k` nearest. In a tie, the nearest wins.

    This is how compression divergences are used in their papers. It never holds the matrix, and
    has no probabilities. It keeps its training strings, and so does its pickle.

    Parameters
    ----------
    measure : Measure, default=None
        It is never fitted or changed. None chooses one, and the
        spelling to ignore, as `Classifier` does.
    k : int, default=1
        A label's score is its share of the votes or, with one voter, the value of its nearest
        string, negated for a divergence.
    n_jobs, progress
        As in `Measure`. By default the measure's own apply.
    random_state : int, default=0
        Decides the folds of `held_out`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.Vote(gr.Hellinger(n=2)).fit(["banana", "cherry"], [0, 1]).predict(["berry"])
    array([1])
    """

    def __init__(
        self,
        measure: Measure | None = None,
        k: int = 1,
        *,
        n_jobs: int | None = None,
        progress: ProgressOption = "auto",
        random_state: Any = 0,
    ) -> None:
        self.measure = measure
        self.k = k
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: Strings, y: Any) -> Self:
        """Index the strings `X`, which have the labels `y`."""
        return self._fit(*self._read(X, y))

    def predict(self, X: Strings) -> NDArray[Any]:
        """Return the label of each string."""
        predicted: NDArray[Any] = self.assess(X).predicted
        return predicted

    def decision_function(self, X: Strings) -> NDArray[np.float64]:
        """Return each label's score or, of two labels, the lead of the second."""
        scores = self.assess(X).scores
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def assess(self, X: Strings) -> Assessment:
        """Return the labels, scores and familiarity of `X` in one pass."""
        check_is_fitted(self)
        return self._assess(Preparation(folding=self._folding).strings(as_items(X, "X")).items)

    def held_out(
        self, X: Strings, y: Any, *, folds: int | None = 5, groups: Any = None
    ) -> Assessment:
        """Assess each string by the votes of the other folds, as `Classifier.held_out` does."""
        items, targets, measure, folding = self._read(X, y, with_copies=True)
        groups = None if groups is None else encode_labels(groups, len(items), "groups")[1]
        groups, voter = held_together(targets.copies, groups, items), Vote(self.measure, self.k)
        split = outer_folds(folds, targets.codes, groups, checks.seed(self.random_state))
        if len(split) == groups.max() + 1 and max(map(len, split)) <= _MARGIN_DEPTH:
            return voter._fit(items, targets, measure, folding)._assess(None, groups)
        parts = []
        for fold in split:
            others = np.delete(np.arange(len(items)), fold)
            voter._fit(tuple(items[row] for row in others), targets[others], measure, folding)
            parts.append(voter._assess(tuple(items[row] for row in fold)))
        return rows_of(parts, np.argsort(np.concatenate(split)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(
            {"n_jobs": None, "progress": "auto", "_folding": NO_SPELLING[:]} | state
        )

    def _read(
        self, X: Strings, y: Any, with_copies: bool = False
    ) -> tuple[tuple[Any, ...], Targets, Measure, tuple[bool, bool, bool]]:
        strings = training_strings(X)
        targets = label_targets(y, len(strings), None)
        if targets.codes is None:
            raise InputError("y must have one label for each string. For several, use Classifier.")
        measure, folding = measure_for(self, strings.items)
        with running(measure) as job:
            if with_copies or any(folding):
                targets = replace(targets, copies=copies_of(strings, targets, measure, job))
            if any(folding):
                seed = checks.seed(self.random_state)
                folding = chosen_folding(strings.items, targets, folding, measure, seed, job)
                strings = Preparation(folding=folding).strings(strings.items, job)
        return strings.items, targets, measure, (*folding,)

    def _fit(
        self,
        items: tuple[Any, ...],
        targets: Targets,
        measure: Measure,
        folding: tuple[bool, bool, bool],
    ) -> Self:
        checks.integer("k", self.k, 1)
        fitted, symbols = checked_copy(measure).fit(items), sorted(symbols_of(items), key=repr)
        self.measure_, self._symbols, self._folding = fitted, symbols, folding
        self.classes_, self._codes = np.asarray(targets.classes), np.asarray(targets.codes)
        return self

    def _nearest(self, items: tuple[Any, ...] | None, groups: Rows | None) -> tuple[Any, Any]:
        """Without `items`, those of each fitted string outside its group."""
        barred = 0 if groups is None else int(np.bincount(groups).max())
        k, choices = checks.integer("k", self.k, 1), len(self._codes) - barred
        if k > choices:
            warn(Setting("k", k), f" is more than the {choices} string(s) that can vote.")
        depth = min(_MARGIN_DEPTH if k == 1 else k, choices)
        values, indices = self.measure_.nearest(items, depth + max(barred - 1, 0))
        values = np.nan_to_num(values)
        if groups is None:
            return values, indices
        kept = np.argsort(groups[indices] == groups[:, None], axis=1, kind="stable")[:, :depth]
        return np.take_along_axis(values, kept, 1), np.take_along_axis(indices, kept, 1)

    def _assess(self, items: tuple[Any, ...] | None, groups: Rows | None = None) -> Assessment:
        values, indices = self._nearest(items, groups)
        k, is_kernel = self.k, self.measure_.is_kernel
        # Without any match all strings tie, and the first ones vote.
        voting = np.where(indices < 0, np.arange(indices.shape[1]), indices)
        codes, rows = self._codes[voting], np.arange(len(indices))
        if k == 1:
            likeness = values.astype(np.float64) * (1 if is_kernel else -1)
            scores = np.repeat(likeness[:, -1:], len(self.classes_), axis=1)
            np.maximum.at(scores, (rows[:, None], codes), likeness)
        else:
            scores = np.zeros((len(rows), len(self.classes_)))
            np.add.at(scores, (rows[:, None], codes), 1)
            scores /= indices.shape[1]
        winners = codes[rows, scores[rows[:, None], codes].argmax(axis=1)]
        best = scores[rows, winners]
        # The labels that tie with the winner fall just behind it.
        scores = np.minimum(scores, np.nextafter(best, -np.inf)[:, None])
        scores[rows, winners] = best

        asked = self.measure_.strings_ if items is None else items
        evidence = symbol_evidence(asked, frozenset(self._symbols), values if is_kernel else None)
        evidence[indices[:, 0] < 0, 0] = 0
        familiarity = coverage(evidence, _USUAL_SHARE_OF_SYMBOLS)
        voters = "nearest neighbour" if k == 1 else f"vote of the {k} nearest"
        about = (described(self.measure_), voters)
        return Assessment(self.classes_[winners], scores, None, familiarity, self.classes_, *about)
