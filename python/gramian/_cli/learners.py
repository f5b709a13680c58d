"""Learning from a measure: kernel ridge, an SVM, and a vote among neighbours.

Each gives every text a score for every label, and the highest score wins.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.svm import SVC, LinearSVC

from gramian import Measure
from gramian._cli.messages import note, progress, solving
from gramian._cli.space import Space

Ints: TypeAlias = NDArray[np.intp]
# The score of a label that a fold's training texts do not have.
_ABSENT = -1e30
_SEARCH_FOLDS = 5
_THRESHOLD_FOLDS = 10
_STRENGTHS = (1.0, 0.5, 0.0)
_MARGIN_DEPTH = 100
# Ridge's thresholds double its cost, and do not help many texts with even labels.
_FEW_TEXTS = 500
_UNEVEN = 2


def stratified_folds(codes: Ints, count: int, seed: int) -> list[Ints]:
    """Deal each label's shuffled texts round the folds, however few they are."""
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    dealt = shuffled[np.argsort(codes[shuffled], kind="stable")]
    return [np.sort(dealt[start::count]) for start in range(min(count, len(codes)))]


def _splits(folds: list[Ints], title: str) -> Iterator[tuple[Ints, Ints]]:
    everything = np.concatenate(folds)
    for held_out in progress(folds, title):
        yield np.setdiff1d(everything, held_out), held_out


class Learner(ABC):
    def __init__(self, texts: list[str], labels: list[str]) -> None:
        self.texts = texts
        self.labels = sorted(set(labels))
        numbers = {label: number for number, label in enumerate(self.labels)}
        self.codes: Ints = np.array([numbers[label] for label in labels])

    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def score(self, new: list[str]) -> NDArray[Any]:
        """Learn from all the texts, and score `new`."""

    @abstractmethod
    def score_held_out(self, folds: list[Ints]) -> NDArray[Any]:
        """Score each fold's texts, having learned from the other folds."""


@dataclass
class _Model:
    coefficients: NDArray[Any]
    intercepts: NDArray[Any]

    def score(self, rows: NDArray[Any]) -> NDArray[Any]:
        return rows @ self.coefficients + self.intercepts


class Linear(Learner):
    """Kernel ridge or an SVM, one label against the rest, on a matrix that is computed once."""

    def __init__(
        self,
        texts: list[str],
        labels: list[str],
        space: Space,
        kind: str,
        grid: list[float],
        seed: int,
    ) -> None:
        super().__init__(texts, labels)
        self.space, self._kind, self._grid, self._seed = space, kind, grid, seed
        self._matrix = space.fit_transform(texts)
        self._chosen: list[float] = []

    @property
    def description(self) -> str:
        name, parameter = ("kernel ridge", "alpha") if self._kind == "ridge" else ("SVM", "C")
        chosen = " or ".join(f"{value:g}" for value in sorted(set(self._chosen)))
        searched = f" (the best of {len(self._grid)})" if len(self._grid) > 1 else ""
        return f"{name}, {parameter} {chosen}{searched}"

    def score(self, new: list[str]) -> NDArray[Any]:
        self._model = self._tuned(np.arange(len(self.texts)))
        del self._matrix
        return np.vstack([self._model.score(rows) for rows in self.space.transform(new)])

    def explain(self, text: str, best: int, runner_up: int) -> list[tuple[Any, float]]:
        """The shares of `text`'s n-grams in the lead of one label's score over another's."""
        coefficients = self._model.coefficients.astype(np.float64)
        return self.space.explain(text, coefficients[:, best] - coefficients[:, runner_up])

    def score_held_out(self, folds: list[Ints]) -> NDArray[Any]:
        is_plain_ridge = self._kind == "ridge" and len(self._grid) == 1 and self.space.is_dense
        if is_plain_ridge and len(folds) == len(self.texts) > _FEW_TEXTS + 1:
            self._chosen.append(self._grid[0])
            targets = self._targets(self.codes)
            with solving("learning"):
                scores = _left_out(self._matrix, targets, self._grid[0])
            if _needs_thresholds(targets):
                scores -= _thresholds_without_each(scores, targets > 0)
            return scores
        scores = np.empty((len(self.texts), len(self.labels)))
        for train, held_out in _splits(folds, "folds"):
            scores[held_out] = self._tuned(train).score(self._cut(held_out, train))
        return scores

    def _cut(self, rows: Ints, train: Ints) -> NDArray[Any]:
        if len(rows) == len(self._matrix):
            return self._matrix
        return self._matrix[np.ix_(rows, train) if self.space.is_dense else rows]

    def _tuned(self, train: Ints) -> _Model:
        best = self._grid[0]
        if len(self._grid) > 1 and len(train) > 1:
            folds = stratified_folds(self.codes[train], _SEARCH_FOLDS, self._seed)
            correct = np.zeros(len(self._grid))
            for inner, held_out in _splits([train[fold] for fold in folds], "searching"):
                for i, value in enumerate(self._grid):
                    scores = self._fit(inner, value).score(self._cut(held_out, inner))
                    correct[i] += np.sum(scores.argmax(axis=1) == self.codes[held_out])
            best = self._grid[int(correct.argmax())]
        self._chosen.append(best)
        return self._fit(train, best)

    def _targets(self, codes: Ints) -> NDArray[Any]:
        is_own = codes[:, None] == np.arange(len(self.labels))
        targets: NDArray[Any] = is_own.astype(self._matrix.dtype)
        return targets

    def _fit(self, train: Ints, value: float) -> _Model:
        matrix, targets = self._cut(train, train), self._targets(self.codes[train])
        present = np.unique(self.codes[train])
        model = _Model(
            np.zeros((matrix.shape[1], len(self.labels)), matrix.dtype),
            np.full(len(self.labels), _ABSENT),
        )
        model.intercepts[present] = 0
        with solving("learning"):
            if self._kind == "svm":
                self._fit_svm(model, matrix, targets, present, value)
            else:
                self._fit_ridge(model, matrix, targets, present, value)
        return model

    def _fit_ridge(
        self,
        model: _Model,
        matrix: NDArray[Any],
        targets: NDArray[Any],
        present: Ints,
        alpha: float,
    ) -> None:
        if self.space.is_dense:
            ridge = KernelRidge(alpha=alpha, kernel="precomputed")
            model.coefficients = ridge.fit(matrix, targets).dual_coef_
        else:
            model.coefficients = Ridge(alpha, fit_intercept=False).fit(matrix, targets).coef_.T
        own = targets[:, present]
        if len(present) > 1 and _needs_thresholds(own):
            left_out = _left_out if self.space.is_dense else _left_out_of_features
            model.intercepts[present] = -_thresholds(left_out(matrix, own, alpha), own > 0)

    def _fit_svm(
        self, model: _Model, matrix: NDArray[Any], targets: NDArray[Any], present: Ints, C: float
    ) -> None:
        if len(present) == 1:
            return
        matrix = matrix.astype(np.float64, copy=False)
        for code in progress(present[1:] if len(present) == 2 else present, "labels"):
            if self.space.is_dense:
                svm = SVC(C=C, kernel="precomputed").fit(matrix, targets[:, code])
                model.coefficients[svm.support_, code] = svm.dual_coef_[0]
            else:
                svm = LinearSVC(C=C, random_state=self._seed).fit(matrix, targets[:, code])
                model.coefficients[:, code] = svm.coef_[0]
            model.intercepts[code] = svm.intercept_[0]
        if len(present) == 2:
            model.coefficients[:, present[0]] = -model.coefficients[:, present[1]]
            model.intercepts[present[0]] = -model.intercepts[present[1]]


def _left_out(matrix: NDArray[Any], targets: NDArray[Any], alpha: float) -> NDArray[Any]:
    """Each text's ridge scores had it not been learned from: one inverse in place of many fits."""
    root = _inverse_root(matrix.copy(), alpha)
    diagonal = np.einsum("ij,ij->j", root, root)
    scores: NDArray[Any] = targets - root.T @ (root @ targets) / diagonal[:, None]
    return scores


def _left_out_of_features(
    features: NDArray[Any], targets: NDArray[Any], alpha: float
) -> NDArray[Any]:
    """The same for a kernel that is the features' dot product."""
    whitened = features @ _inverse_root(features.T @ features, alpha).T
    leverage = np.einsum("ij,ij->i", whitened, whitened)[:, None]
    errors = targets - whitened @ (whitened.T @ targets)
    scores: NDArray[Any] = targets - errors / np.maximum(1 - leverage, np.finfo(features.dtype).eps)
    return scores


def _inverse_root(matrix: NDArray[Any], alpha: float) -> NDArray[Any]:
    """R such that R.T @ R inverts the matrix plus `alpha` on its diagonal. Overwrites it."""
    matrix[np.diag_indices(len(matrix))] += alpha
    try:
        factor = scipy.linalg.cholesky(matrix.T, True, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        raise ValueError(
            f"--alpha {alpha:g} is lost in the rounding of this kernel's values. Raise it, "
            f"normalise the kernel, or pass --dtype float64."
        ) from None
    invert: Any = scipy.linalg.get_lapack_funcs("trtri", (factor,))
    root: NDArray[Any] = invert(factor, lower=True, overwrite_c=True)[0]
    return root


def _needs_thresholds(targets: NDArray[Any]) -> bool:
    counts = targets.sum(axis=0)
    return len(targets) <= _FEW_TEXTS or bool(counts.max() > _UNEVEN * counts.min())


def _halfway(scores: NDArray[Any], is_own: NDArray[np.bool_]) -> NDArray[Any]:
    """For each label, halfway between the mean scores of its own texts and of the others.

    Ridge draws the scores of new texts towards the labels' shares, so that without thresholds
    the author who wrote most would win nearly every text.
    """
    own, others = (
        (scores * chosen).sum(axis=0) / np.maximum(chosen.sum(axis=0), 1)
        for chosen in (is_own, ~is_own)
    )
    # Leaving out a label's only text tells nothing, so it is given the usual gap.
    has_several = is_own.sum(axis=0) > 1
    if not has_several.any():
        return np.zeros(len(own))
    gaps = np.where(has_several, own - others, np.mean((own - others)[has_several]))
    halfway: NDArray[Any] = others + gaps / 2
    return halfway


def _thresholds(scores: NDArray[Any], is_own: NDArray[np.bool_]) -> NDArray[Any]:
    """Halfway for few texts. With many, a label's share is worth knowing, so less may do better."""
    halfway, codes = _halfway(scores, is_own), is_own.argmax(axis=1)
    if len(scores) <= _FEW_TEXTS:
        return halfway
    candidates: list[NDArray[Any]] = [strength * halfway for strength in _STRENGTHS]
    return max(candidates, key=lambda t: int(np.sum((scores - t).argmax(axis=1) == codes)))


def _thresholds_without_each(scores: NDArray[Any], is_own: NDArray[np.bool_]) -> NDArray[Any]:
    """A row for each text, from the scores of the texts of the other folds."""
    thresholds = np.empty_like(scores)
    for fold in stratified_folds(is_own.argmax(axis=1), _THRESHOLD_FOLDS, 0):
        rest = np.setdiff1d(np.arange(len(scores)), fold)
        thresholds[fold] = _thresholds(scores[rest], is_own[rest])
    return thresholds


class Vote(Learner):
    """The commonest label among the `k` nearest texts. In a tie, the nearest text wins."""

    def __init__(self, texts: list[str], labels: list[str], measure: Measure, k: int) -> None:
        super().__init__(texts, labels)
        self._measure, self._k = measure, k

    @property
    def description(self) -> str:
        return "nearest neighbour" if self._k == 1 else f"vote of the {self._k} nearest"

    def score(self, new: list[str]) -> NDArray[Any]:
        return self._vote(np.arange(len(self.texts)), new)

    def score_held_out(self, folds: list[Ints]) -> NDArray[Any]:
        if len(folds) == len(self.texts):
            return self._vote(np.arange(len(self.texts)), None)
        scores = np.empty((len(self.texts), len(self.labels)))
        for train, held_out in _splits(folds, "folds"):
            scores[held_out] = self._vote(train, [self.texts[i] for i in held_out])
        return scores

    def _vote(self, train: Ints, new: list[str] | None) -> NDArray[Any]:
        choices = len(train) - (new is None)
        if self._k > choices:
            note(f"Warning: -k {self._k} is more than the {choices} text(s) that can vote.")
        depth = min(_MARGIN_DEPTH if self._k == 1 else self._k, choices)
        values, indices = self._measure.fit([self.texts[i] for i in train]).nearest(new, depth)
        codes, rows = self.codes[train][indices], np.arange(len(indices))
        if self._k == 1:
            # One vote has no margin, so a label scores the value of its nearest text.
            likeness = values.astype(np.float64) * (1 if self._measure.is_kernel else -1)
            scores = np.repeat(likeness[:, -1:], len(self.labels), axis=1)
            np.maximum.at(scores, (rows[:, None], codes), likeness)
        else:
            scores = np.zeros((len(rows), len(self.labels)))
            np.add.at(scores, (rows[:, None], codes), 1)
            scores /= depth
        winners = codes[rows, scores[rows[:, None], codes].argmax(axis=1)]
        best = scores[rows, winners]
        # The labels that tie with the winner fall just behind it.
        scores = np.minimum(scores, np.nextafter(best, -np.inf)[:, None])
        scores[rows, winners] = best
        return np.asarray(scores)
