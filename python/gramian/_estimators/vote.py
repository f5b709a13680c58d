"""Labels from the nearest strings."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gramian._base.measure import Measure
from gramian._base.wrapper import check_measure, checked_copy
from gramian._estimators.linear import StringEstimator, seed_of
from gramian._learn.answers import Assessment
from gramian._learn.folds import group_numbers, outer_folds
from gramian._learn.scorers import symbol_evidence, symbols_of
from gramian._learn.targets import label_targets
from gramian._learn.training import described, joined
from gramian._runtime import checks
from gramian._runtime.errors import warn
from gramian._runtime.inputs import as_items
from gramian._runtime.naming import public
from gramian._runtime.types import Strings

# With one voter, the runner-up is sought among this many neighbours.
_MARGIN_DEPTH = 100


@public
class Vote(ClassifierMixin, StringEstimator):  # type: ignore[misc]
    """Give each string the commonest label among its `k` nearest. In a tie, the nearest wins.

    This is how compression divergences are used in their papers. It never holds the matrix, and
    has no probabilities.

    Parameters
    ----------
    measure : Measure
        It is never fitted or changed. Its `n_jobs` and `progress` apply.
    k : int, default=1
        A label's score is its share of the votes or, with one voter, the value of its nearest
        string, negated for a divergence.
    random_state : int, default=0
        Decides the folds of `held_out`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.Vote(gr.Hellinger(n=2)).fit(["banana", "cherry"], [0, 1]).predict(["berry"])
    array([1])
    """

    def __init__(self, measure: Measure, k: int = 1, *, random_state: Any = 0) -> None:
        self.measure = measure
        self.k = k
        self.random_state = random_state

    def fit(self, X: Strings, y: Any) -> Self:
        """Index the strings `X`, which have the labels `y`."""
        items = as_items(X, "X")
        self.classes_, codes = self._labels(y, len(items))
        return self._fit(items, codes)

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
        return self._assess(as_items(X, "X"))

    def held_out(
        self, X: Strings, y: Any, *, folds: int | None = 5, groups: Any = None
    ) -> Assessment:
        """Assess each string by the votes of the other folds, as `Classifier.held_out` does."""
        items, voter = as_items(X, "X"), Vote(self.measure, self.k)
        voter.classes_, codes = self._labels(y, len(items))
        numbers = group_numbers(groups, len(items))
        split = outer_folds(folds, len(items), codes, numbers, seed_of(self.random_state))
        if len(split) == len(items):
            return voter._fit(items, codes)._assess(None)
        parts = []
        for fold in split:
            others = np.delete(np.arange(len(items)), fold)
            voter._fit(tuple(items[row] for row in others), codes[others])
            parts.append(voter._assess(tuple(items[row] for row in fold)))
        return joined(parts, np.concatenate(split))

    def _labels(self, y: Any, count: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
        targets = label_targets(y, count, None)
        if targets.classes is None or targets.codes is None:
            raise ValueError("y must have one label for each string. For several, use Classifier.")
        return targets.classes, targets.codes

    def _fit(self, items: tuple[Any, ...], codes: NDArray[np.intp]) -> Self:
        self.measure_ = checked_copy(check_measure("measure", self.measure)).fit(items)
        self._codes, self._symbols = codes, sorted(symbols_of(self.measure_.strings_), key=repr)
        return self

    def _assess(self, items: tuple[Any, ...] | None) -> Assessment:
        k, choices = checks.integer("k", self.k, 1), len(self._codes) - (items is None)
        if k > choices:
            warn(f"k={k} is more than the {choices} string(s) that can vote.")
        depth, is_kernel = min(_MARGIN_DEPTH if k == 1 else k, choices), self.measure_.is_kernel
        values, indices = self.measure_.nearest(items, depth)
        is_unmatched, values = indices[:, 0] < 0, np.nan_to_num(values)
        codes, rows = self._codes[indices], np.arange(len(indices))
        if k == 1:
            likeness = values.astype(np.float64) * (1 if is_kernel else -1)
            scores = np.repeat(likeness[:, -1:], len(self.classes_), axis=1)
            np.maximum.at(scores, (rows[:, None], codes), likeness)
        else:
            scores = np.zeros((len(rows), len(self.classes_)))
            np.add.at(scores, (rows[:, None], codes), 1)
            scores /= depth
        winners = codes[rows, scores[rows[:, None], codes].argmax(axis=1)]
        best = scores[rows, winners]
        # The labels that tie with the winner fall just behind it.
        scores = np.minimum(scores, np.nextafter(best, -np.inf)[:, None])
        scores[rows, winners] = best

        asked = self.measure_.strings_ if items is None else items
        known, total = symbol_evidence(asked, frozenset(self._symbols)).T
        familiarity = np.minimum(2 * known / np.maximum(total, 1), 1)
        familiarity[is_unmatched | (is_kernel & ~values.any(axis=1))] = 0
        voters = "nearest neighbour" if k == 1 else f"vote of the {k} nearest"
        about = (described(self.measure_), voters)
        return Assessment(self.classes_[winners], scores, None, familiarity, self.classes_, *about)
