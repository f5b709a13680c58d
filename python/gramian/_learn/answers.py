"""What a fitted model says about new strings. Nothing here imports scikit-learn."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian._learn.model import Model
from gramian._learn.readable import largest_first, telling
from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Setting
from gramian._runtime.inputs import as_items
from gramian._runtime.job import Running, check_job_parameters
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption, String, Strings

# Below this many symbols in all, scoring takes less time than setting up threads and signals would.
_TINY = 2000
# Below this, a string gets no answer.
_LEAST_FAMILIARITY = 0.1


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
        Near 1 for a string that is like the training strings of its best label, and near 0 for one
        that fits no label. It is exactly 0 if the model knows none of its n-grams.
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

    @property
    def margins(self) -> NDArray[np.float64]:
        """The lead of each string's best score over its second best."""
        second, best = np.partition(self.scores, -2, axis=1)[:, -2:].T
        margins: NDArray[np.float64] = best - second
        return margins

    def ranked(self, count: int) -> NDArray[np.intp]:
        """Return the columns of each string's `count` best labels, the best first."""
        if checks.integer("count", count, 1) == 1:
            return np.asarray(self.scores.argmax(axis=1, keepdims=True))
        return np.argsort(-self.scores, axis=1, kind="stable")[:, :count]

    def abstentions(self, min_probability: float | None = None) -> list[str]:
        """Return why each string should get no answer, or "" if it should get one.

        That is so if its familiarity is below 0.1, or its best label is less probable than
        `min_probability`. Where a string has several labels, only the familiarity counts.
        """
        reasons = [""] * len(self.scores)
        has_one = isinstance(self.predicted, np.ndarray) and self.predicted.ndim == 1
        if min_probability is not None:
            least = _probability(min_probability, self.probabilities)
            assert self.probabilities is not None
            for row in np.flatnonzero(has_one & (self.probabilities.max(axis=1) < least)):
                reasons[row] = f"{self.predicted[row]} is less probable than {least:g}"
        for row in np.flatnonzero(self.familiarity < _LEAST_FAMILIARITY):
            amount = "too little" if self.familiarity[row] else "nothing"
            reasons[row] = f"{amount} in common with the training texts"
        return reasons

    def answers(self, min_probability: float | None = None, unknown: Any = None) -> Any:
        """Return `predicted`, with `unknown` for each of the `abstentions`.

        Where a string has several labels, it gets those that reach `min_probability`.
        """
        if isinstance(self.predicted, list) or (
            self.classes is not None and self.predicted.ndim > 1
        ):
            assert self.classes is not None
            least = _probability(
                0.5 if min_probability is None else min_probability, self.probabilities
            )
            chosen = np.asarray(self.probabilities) >= least
            if isinstance(self.predicted, list):
                return [set(self.classes[row].tolist()) for row in chosen]
            return chosen.astype(np.int64)
        is_alike = np.asarray(unknown).dtype.kind == self.predicted.dtype.kind
        return np.where(
            [not reason for reason in self.abstentions(min_probability)],
            (self.predicted if is_alike else self.predicted.astype(object)).T,
            np.asarray(unknown, None if is_alike else object),
        ).T


def _probability(value: Any, probabilities: NDArray[np.float64] | None) -> float:
    least, setting = checks.number("min_probability", value), Setting("min_probability", value)
    if not 0 <= least <= 1:
        raise InputError(setting, " must be from 0 to 1.")
    if probabilities is None:
        raise InputError(setting, " needs probabilities, which a regression or a vote lacks.")
    return least


def rows_of(parts: list[Assessment], rows: NDArray[np.intp]) -> Assessment:
    """Some rows of the assessment that `parts` make together."""

    def column(name: str) -> Any:
        values = [getattr(part, name) for part in parts]
        if isinstance(values[0], list):
            flat = [value for part in values for value in part]
            return [set(flat[at]) for at in rows]
        return None if values[0] is None else np.concatenate(values)[rows]

    names = ("predicted", "scores", "probabilities", "familiarity")
    return replace(parts[0], **{name: column(name) for name in names})


def assessment(model: Model, raw: NDArray[np.float64], evidence: NDArray[np.float64]) -> Assessment:
    scores = model.scores(raw, evidence)
    familiarity = model.familiarity(scores, evidence)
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
        self,
        X: Strings | String,
        top: int | None = 10,
        label: Any = None,
        *,
        against: Any = None,
        readable: bool = False,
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
        readable : bool, default=False
            List what tells a reader most, as (word or n-gram, share, count). For prose these are
            whole words, with the shares of the n-grams inside them. Otherwise they are n-grams
            that are no part of another in the list, and the count is None. For a label, nothing is
            listed that speaks against it.

        Returns
        -------
        For each string a list of (n-gram, float), or for one string that list.
        """
        model, is_one = self._fitted_model(), isinstance(X, str | bytes)
        top = None if top is None else checks.integer("top", top, 1)
        items = (X,) if is_one else as_items(X, "X")
        raw, evidence = self._raw(items)
        scores, explained = model.scores(raw, evidence), list[Any]()
        with self._running() as job:
            for item, own, found in zip(items, scores, evidence, strict=True):
                direction, known = model.direction(own, label, against), found[0]
                shares = model.explain(item, direction, job) if known else []
                of_mark = sum(share for ngram, share in shares if not ngram)
                shares = [(ngram, share) for ngram, share in shares if ngram]
                if top is None and not readable:
                    constant = model.constant(direction, found) if known else float(own @ direction)
                    shares = [*shares, (_empty(item), constant + of_mark)]
                either_way = model.classes is None
                if readable:
                    (prepared,) = model.preparation.strings((item,), job).items
                    explained.append(telling(shares, prepared, top, either_way))
                else:
                    explained.append(largest_first(shares, either_way)[:top])
        return explained[0] if is_one else explained

    def _raw(self, X: Strings) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        model = self._fitted_model()
        if isinstance(X, str | bytes):
            raise InputTypeError("X is a single string, not a collection of them. Pass [X].")
        items = as_items(X, "X")
        is_text = len(items) < _TINY and all(isinstance(item, str | bytes) for item in items)
        if is_text and sum(map(len, items)) < _TINY:
            return model.sums(model.preparation.strings(items), None)
        with self._running() as job:
            return model.sums(model.preparation.strings(items, job), job)

    def _running(self) -> Running:
        check_job_parameters(self.n_jobs, self.progress)
        return Running(self.n_jobs, self.progress)


def model_of(estimator: Any) -> Model:
    if not isinstance(estimator, Answering):
        raise InputTypeError(
            Setting("model"),
            f" is {estimator!r:.60}, but must be a fitted Classifier or Regressor, or what "
            f"gramian.load returns.",
        )
    return estimator._fitted_model()


def job_of(estimator: Answering) -> Running:
    return estimator._running()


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
        """Return the most probable label of each string.

        With `min_probability` or `unknown`, it returns `unknown` for a string that fits no label,
        or whose label is less probable than that. `Assessment.abstentions` tells why.

        In a multi-label task it returns the labels that reach `min_probability`, by default a
        half, in the form that `fit` was given: a set for each string, or a matrix of 0 and 1.
        """
        model, (raw, evidence) = self._fitted_model(), self._raw(X)
        if min_probability is not None or unknown is not None:
            return assessment(model, raw, evidence).answers(min_probability, unknown)
        scores = model.scores(raw, evidence)
        has_one = model.task == "one label"
        return model.answers(scores, None if has_one else model.probabilities(scores, evidence))

    def predict_proba(self, X: Strings) -> NDArray[np.float64]:
        """Return each label's probability, calibrated on strings that were held out in training.

        A short or unfamiliar string gets less confident ones, and a string with no known n-gram
        gets the labels' shares of the training strings.
        """
        model, (raw, evidence) = self._fitted_model(), self._raw(X)
        probabilities = model.probabilities(model.scores(raw, evidence), evidence)
        if probabilities is None:
            raise InputError("This model predicts numbers, which have no probabilities.")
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
        About the median length of its training strings.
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
