"""What a fitted model says about new strings. Nothing here imports scikit-learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian._learn.model import Model
from gramian._learn.scorers import Shares
from gramian._runtime import checks
from gramian._runtime.inputs import as_items
from gramian._runtime.job import Running, check_job_parameters
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption, String, Strings

# Below this many symbols in all, scoring takes less time than setting up threads and signals would.
_TINY = 2000


@public
@dataclass(frozen=True)
class Assessment:
    """All that a model says about some strings, a row for each.

    Attributes
    ----------
    predicted : ndarray or list
        What `predict` returns.
    scores : ndarray of shape (strings, labels)
        The highest wins. There is a column for each label, even of two, or for each target.
    probabilities : ndarray of shape (strings, labels), or None
        None from a `Regressor` or a `Vote`.
    familiarity : ndarray of shape (strings,)
        1 for a string that has a usual share of its n-grams in common with the training strings,
        falling to 0 for one that has none, whose answer is only a guess.
    classes : ndarray or None
        The label of each column.
    measure, learner : str
        What was used, in words.
    """

    predicted: Any
    scores: NDArray[np.float64]
    probabilities: NDArray[np.float64] | None
    familiarity: NDArray[np.float64]
    classes: NDArray[Any] | None
    measure: str
    learner: str


def assessment(model: Model, raw: NDArray[np.float64], evidence: NDArray[np.float64]) -> Assessment:
    scores, familiarity = model.scores(raw, evidence), model.calibration.familiarity(evidence)
    probabilities = model.probabilities(scores, evidence)
    predicted = model.answers(scores, probabilities)
    about = (model.classes, model.measure, model.learner)
    return Assessment(predicted, scores, probabilities, familiarity, *about)


class Answering:
    n_jobs: int | None
    progress: ProgressOption

    def _fitted_model(self) -> Model:
        raise NotImplementedError

    def assess(self, X: Strings) -> Assessment:
        """Return the predictions, scores, probabilities and familiarity of `X` in one pass."""
        return assessment(self._fitted_model(), *self._raw(X))

    def explain(
        self, X: Strings | String, top: int | None = 10, label: Any = None, *, against: Any = None
    ) -> Any:
        """Return the n-grams that add most to each string's score, with their shares.

        Parameters
        ----------
        X : iterable of strings, or one string
        top : int or None, default=10
            How many, largest first; for a regression, those furthest from 0. None gives all, and
            the intercept as the share of the empty n-gram, so that they add up to the score.
        label : default=None
            The label whose score is explained, by default the best. With several targets, the
            number of one.
        against : default=None
            Explain the lead of `label` over this label instead.

        Returns
        -------
        For each string a list of (n-gram, float), or for one string that list.
        """
        model, is_one = self._fitted_model(), isinstance(X, str | bytes)
        top = None if top is None else checks.integer("top", top, 1)
        items = (X,) if is_one else as_items(X, "X")
        raw, evidence = self._raw(items)
        scores, explained = model.scores(raw, evidence), []
        with self._running() as job:
            for item, own, found in zip(items, scores, evidence, strict=True):
                direction, known = model.direction(own, label, against), found[0]
                shares = model.explain(item, direction, job) if known else []
                if top is None:
                    constant = model.constant(direction, found) if known else float(own @ direction)
                    shares = [*shares, (_empty(item), constant)]
                explained.append(_largest(shares, top, by_size=model.classes is None))
        return explained[0] if is_one else explained

    def _raw(self, X: Strings) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        model = self._fitted_model()
        if isinstance(X, str | bytes):
            raise TypeError("X is a single string, not a collection of them. Pass [X].")
        strings = model.preparation.strings(as_items(X, "X"))
        if len(strings) < _TINY and sum(map(len, strings.items)) < _TINY:
            return model.scorer.scores(strings, None)
        with self._running() as job:
            return model.scorer.scores(strings, job)

    def _running(self) -> Running:
        check_job_parameters(self.n_jobs, self.progress)
        return Running(self.n_jobs, self.progress)


class Labelling(Answering):
    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the columns of scores and probabilities."""
        classes = self._fitted_model().classes
        if classes is None:
            raise AttributeError("This model predicts numbers, so it has no classes_.")
        return classes

    def predict(
        self, X: Strings, *, min_probability: float | None = None, unknown: Any = None
    ) -> Any:
        """Return the most probable label of each string, or `unknown` below `min_probability`.

        In a multi-label task it returns the labels that reach `min_probability`, by default a
        half, in the form that `fit` was given: a set for each string, or a matrix of 0 and 1.
        """
        model, (raw, evidence) = self._fitted_model(), self._raw(X)
        scores = model.scores(raw, evidence)
        if min_probability is None and model.task == "one label":
            return model.answers(scores, None)
        probabilities = model.probabilities(scores, evidence)
        if min_probability is None:
            return model.answers(scores, probabilities)
        least = checks.number("min_probability", min_probability)
        if not 0 <= least <= 1:
            raise ValueError(f"min_probability={min_probability!r} must be from 0 to 1.")
        if probabilities is None:
            raise ValueError(f"min_probability={least} needs labels. This model predicts numbers.")
        if model.task != "one label":
            return model.label_sets(probabilities >= least)
        labels = model.answers(scores, probabilities)
        is_alike = np.asarray(unknown).dtype.kind == labels.dtype.kind
        return np.where(
            probabilities.max(axis=1) >= least,
            labels if is_alike else labels.astype(object),
            np.asarray(unknown, None if is_alike else object),
        )

    def predict_proba(self, X: Strings) -> NDArray[np.float64]:
        """Return each label's probability, calibrated on strings that were held out in training.

        A short or unfamiliar string gets less confident ones, and a string with no known n-gram
        gets the labels' shares of the training strings.
        """
        model, (raw, evidence) = self._fitted_model(), self._raw(X)
        probabilities = model.probabilities(model.scores(raw, evidence), evidence)
        if probabilities is None:
            raise ValueError("This model predicts numbers, which have no probabilities.")
        return probabilities

    def decision_function(self, X: Strings) -> NDArray[np.float64]:
        """Return each label's score, about 1 for its strings and -1 for others.

        Of two labels, only that of the second is returned, as is usual in scikit-learn.
        """
        model = self._fitted_model()
        scores = model.scores(*self._raw(X))
        return scores[:, 1] if model.is_binary else scores


@public
class Predictor(Labelling):
    """A saved `Classifier` or `Regressor` that can only answer: ``load(path, light=True)``.

    It spares the second that importing scikit-learn takes, unless the model keeps strings.

    Attributes
    ----------
    task : {"one label", "label sets", "label matrix", "number", "numbers"}
        What the model predicts for each string.
    description : str
        Its measure and options.
    typical_length : int
        The median length of its training strings.
    n_jobs, progress
        As in `Measure`. They may be set.
    """

    _model: Model
    n_jobs = None
    progress = "auto"

    @property
    def task(self) -> str:
        return self._model.task

    @property
    def description(self) -> str:
        return self._model.description

    @property
    def typical_length(self) -> int:
        return self._model.typical_length

    def _fitted_model(self) -> Model:
        return self._model

    def __repr__(self) -> str:
        return f"<Predictor: {self.description}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_model": self._model.state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _model=Model.restored(state["_model"]))


def _empty(item: Any) -> Any:
    return "" if isinstance(item, str) else b"" if isinstance(item, bytes) else ()


def _largest(shares: Shares, top: int | None, by_size: bool) -> Shares:
    shares = sorted(shares, key=lambda item: -abs(item[1]) if by_size else -item[1])
    return shares[:top]
