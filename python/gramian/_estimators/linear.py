"""`Classifier` and `Regressor`."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.metadata_routing import UNUSED

from gramian._base.measure import Measure, Pickled
from gramian._base.wrapper import check_measure, checked_copy
from gramian._learn import training
from gramian._learn.answers import Answering, Assessment, Labelling
from gramian._learn.families import families_of
from gramian._learn.files import Saved, encoded, size_of, write
from gramian._learn.folds import group_numbers, outer_folds
from gramian._learn.model import Model, Preparation
from gramian._learn.overlaps import regions
from gramian._learn.pruning import pruned
from gramian._learn.routes import Options
from gramian._learn.targets import Targets, class_weights, label_targets, number_targets
from gramian._learn.training import Course
from gramian._learn.tuning import Wishes
from gramian._runtime import checks
from gramian._runtime.errors import warn
from gramian._runtime.inputs import as_items
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption, Strings
from gramian._sequences.presets import finds_homologues, measure_for

Alpha = Literal["auto"] | float | list[float]


class StringEstimator(Pickled, BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, int | np.integer):
        return checks.integer("random_state", random_state, 0) % 2**32
    return int(check_random_state(random_state).randint(2**31))


class Learner(Answering, StringEstimator, ABC):
    measure: Measure | None
    alpha: Alpha
    idf: Literal["auto"] | bool
    n_components: int | None
    lowercase: bool
    collapse_whitespace: bool
    random_state: Any
    _model: Model
    # What `fit` was given, by reference, so that `save` can tell what pruning costs. Never stored.
    _course_again: tuple[tuple[Any, ...], Targets, Any] | None = None

    def fit(
        self, X: Strings, y: Any, sample_weight: ArrayLike | None = None, groups: Any = None
    ) -> Self:
        """Learn from the strings `X` and their answers `y`.

        A weight of 0 leaves a string out. Strings of one group, such as the samples of one book,
        are held out together while options are chosen and probabilities calibrated. Without
        `groups`, a classifier makes a group of nucleotide sequences that overlap.
        """
        course = self._course(X, y, sample_weight, groups)
        if not course.targets.weights.all():
            course = course.of(np.flatnonzero(course.targets.weights))
        with self._running() as job:
            model, tuned = training.trained(course, job)
        if not tuned.held_out and model.classes is not None:
            warn(
                "No string can be held out, as each label needs all of its own, so the "
                "probabilities are cautious guesses. Give each label several strings."
            )
        self._keep(model, course.measure, tuned.options)
        self._course_again = (course.strings.items, course.targets, course.groups)
        return self

    def held_out(
        self, X: Strings, y: Any, *, folds: int | None = 5, groups: Any = None
    ) -> Assessment:
        """Assess each string by a model that never saw its answer, leaving `self` as it is.

        This is cross-validation that counts the n-grams, or computes the matrix, only once.
        Options are chosen afresh without the strings that are assessed. What a measure learns
        from strings alone, such as idf, it learns from all of them.

        Parameters
        ----------
        X, y
            As in `fit`.
        folds : int or None, default=5
            The number of stratified folds. None leaves out one string or group at a time.
        groups : array of shape (len(X),), default=None
            Strings of one group are never on both sides of a split.
        """
        course = self._course(X, y, None, groups)
        seed, codes = course.wishes.seed, course.targets.codes
        split = outer_folds(folds, len(course.strings), codes, course.groups, seed)
        with self._running() as job:
            return training.held_out(course, split, job)

    def save(
        self,
        path: str | PathLike[str],
        max_size: int | None = None,
        *,
        X: Strings | None = None,
        y: Any = None,
    ) -> Saved:
        """Write the model to a file for `load`, whole or not at all.

        Parameters
        ----------
        path : path
        max_size : int, default=None
            The most bytes. The file then keeps only the weights that matter most, and the result
            tells what that costs. The model in memory stays as it is.
        X, y : default=None
            Strings that the model has not seen, on which to measure that cost and calibrate anew.
            Without them, a model that was just fitted holds out a fifth of its own and trains
            once more.
        """
        parameters = {"parameters": self.get_params(deep=False)} | self._chosen()
        entries = encoded(type(self).__name__, parameters, self._fitted_model())
        if max_size is None or checks.integer("max_size", max_size, 1) >= size_of(entries):
            return Saved(write(path, entries), None, None)

        def encode(model: Model) -> dict[str, bytes]:
            return encoded(type(self).__name__, parameters, model)

        course = None if X is None else self._course(X, y, None, None, self.measure_)
        if X is None and self._course_again is not None:
            course = self._course_of(*self._course_again, self.measure_)
        options = Options(self.loss_, self.alpha_, self.idf_)
        with self._running() as job:
            model, scores = pruned(
                self._model,
                max_size,
                encode,
                course and course.with_options(options),
                X is None,
                job,
            )
        return Saved(write(path, encode(model)), *scores)

    @property
    def description_(self) -> str:
        """The measure and the options that were used, in words."""
        return self._fitted_model().description

    @abstractmethod
    def _targets(self, y: Any, count: int, sample_weight: Any) -> Targets: ...

    def _losses(self, targets: Targets) -> list[str]:
        return ["squared"]

    def _class_weight(self) -> Any:
        return None

    def _course(
        self, X: Strings, y: Any, sample_weight: Any, groups: Any, measure: Measure | None = None
    ) -> Course:
        if isinstance(X, str | bytes):
            raise TypeError("X is a single string, not a collection of them. Pass a list.")
        items = as_items(X, "X")
        if not items:
            raise ValueError("X has 0 samples. Pass strings to learn from.")
        targets = self._targets(y, len(items), sample_weight)
        return self._course_of(items, targets, group_numbers(groups, len(items)), measure)

    def _course_of(
        self, items: tuple[Any, ...], targets: Targets, groups: Any, measure: Measure | None
    ) -> Course:
        flags = (checks.flag(name, getattr(self, name)) for name in Preparation.__annotations__)
        preparation = Preparation(*flags)
        strings, landmarks = preparation.strings(items), self.n_components
        is_first = measure is None
        if measure is None:
            needs_features = not isinstance(self.idf, str) and checks.flag("idf", self.idf)
            measure = (
                measure_for(strings.items, needs_features) if self.measure is None else self.measure
            )
        measure = checked_copy(check_measure("measure", measure))
        if self.n_jobs is not None or self.progress != "auto":
            measure.set_params(n_jobs=self.n_jobs, progress=self.progress)
        if groups is None and is_first:
            groups = regions(strings.items, targets.codes, measure)
        landmarks = None if landmarks is None else checks.integer("n_components", landmarks, 1)
        measure, landmarks = training.learnable(measure, len(items), landmarks)
        wishes = Wishes(
            losses=self._losses(targets),
            alphas=_alphas(self.alpha),
            idfs=_idfs(self.idf, not landmarks and bool(families_of(measure))),
            factors=class_weights(self._class_weight(), targets),
            evens_out=self._class_weight() is not None,
            seed=seed_of(self.random_state),
            of_homologues=targets.classes is not None and finds_homologues(measure),
        )
        return Course(strings, targets, groups, measure, landmarks, wishes, preparation)

    def _keep(self, model: Model, measure: Measure, options: Options) -> None:
        self._model, self.measure_ = model, measure
        self.loss_, self.alpha_, self.idf_ = options

    def _chosen(self) -> dict[str, Any]:
        self._fitted_model()
        return {name: getattr(self, name) for name in ("measure_", "loss_", "alpha_", "idf_")}

    def _fitted_model(self) -> Model:
        try:
            return self._model
        except AttributeError:
            raise NotFittedError(f"{self!r} is not fitted. Call fit(strings, y) first.") from None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_course_again", None)
        return state | ({"_model": state["_model"].state()} if "_model" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_model" in state:
            self._model = Model.restored(state["_model"])


def _alphas(alpha: Any) -> list[float] | None:
    if isinstance(alpha, str):
        checks.choice("alpha", alpha, ["auto"])
        return None
    given = list(alpha) if isinstance(alpha, list | tuple | np.ndarray) and len(alpha) else [alpha]
    return [checks.positive("alpha", value) for value in given]


def _idfs(idf: Any, is_explicit: bool) -> list[bool]:
    if isinstance(idf, str):
        checks.choice("idf", idf, ["auto"])
        return [False, True] if is_explicit else [False]
    if checks.flag("idf", idf) and not is_explicit:
        raise ValueError(
            "idf=True needs a kernel with a feature map (Spectrum, Presence, Intersection, "
            "Bhattacharyya, GappyPair or a sum of them, with n up to 24) and no landmarks. Leave "
            "it at 'auto'."
        )
    return [bool(idf)]


@public
class Classifier(Labelling, ClassifierMixin, Learner):  # type: ignore[misc]
    """Learn labels from strings, and predict them with calibrated probabilities.

    It is a linear model on a kernel's features, one label against the rest, with an intercept.
    Where the kernel has an explicit feature map, no matrix is made: time and memory are linear in
    the text, and the model is a table from n-gram to weights. Any other measure goes through its
    matrix, and the model keeps the strings that it needs.

    `y` has a label for each string or, for a multi-label task, a set of labels or a row of 0 and 1.

    Parameters
    ----------
    measure : Measure, default=None
        None chooses one for text, DNA or proteins. One that is not a positive semi-definite kernel
        is wrapped in `Definite`. It is never fitted or changed.
    loss : {"auto", "squared", "hinge"}, default="auto"
        Kernel ridge, or an SVM with the squared hinge loss. Like every "auto", it is chosen on
        training strings that are held out.
    alpha : "auto", float or list of floats, default="auto"
        The penalty in ``Σ loss + alpha·|w|²``, or penalties to choose from. An SVM's C is
        ``1 / (2·alpha)``.
    idf : "auto" or bool, default="auto"
        Weigh each n-gram by ``1 + ln((1 + strings) / (1 + strings that have it))``, before
        normalising. It needs an explicit feature map.
    class_weight : "auto", "balanced", None or dict, default="auto"
        "auto" moves the intercepts so that rare labels get their due: it aims halfway between
        plain and balanced accuracy. "balanced" makes all labels count alike, a dict gives their
        weights, and None leaves the model as it was solved.
    n_components : int, default=None
        Approximate the kernel through `Nystroem` with so many landmarks. None does so, with a
        `Notice`, only where a matrix is needed and would be too large.
    lowercase, collapse_whitespace : bool, default=False
        Put each text in lower case, and turn each run of white space into one blank, in training
        and in prediction.
    n_jobs, progress
        As in `Measure`.
    random_state : int, default=0
        Decides what is held out, and the order in which the solver visits the strings.

    Attributes
    ----------
    classes_ : ndarray
    measure_, loss_, alpha_, idf_
        What was used.

    Examples
    --------
    >>> import gramian as gr
    >>> texts = ["the cat sat", "the dog ran", "on the mat", "der Hund", "die Katze", "der Mann"]
    >>> model = gr.Classifier().fit(texts, ["en", "en", "en", "de", "de", "de"])
    >>> model.predict(["the hat", "der Mund", "猫"], min_probability=0.55, unknown="?").tolist()
    ['en', 'de', '?']
    """

    __metadata_request__predict: ClassVar = {"min_probability": UNUSED, "unknown": UNUSED}

    def __init__(
        self,
        measure: Measure | None = None,
        *,
        loss: Literal["auto", "squared", "hinge"] = "auto",
        alpha: Alpha = "auto",
        idf: Literal["auto"] | bool = "auto",
        class_weight: Literal["auto", "balanced"] | dict[Any, float] | None = "auto",
        n_components: int | None = None,
        lowercase: bool = False,
        collapse_whitespace: bool = False,
        n_jobs: int | None = None,
        progress: ProgressOption = "auto",
        random_state: Any = 0,
    ) -> None:
        self.measure = measure
        self.loss = loss
        self.alpha = alpha
        self.idf = idf
        self.class_weight = class_weight
        self.n_components = n_components
        self.lowercase = lowercase
        self.collapse_whitespace = collapse_whitespace
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def score(self, X: Strings, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of strings whose label, or whole set of labels, is predicted."""
        if self._fitted_model().task != "label sets":
            return float(super().score(X, y, sample_weight))
        hits = [found == set(labels) for found, labels in zip(self.predict(X), y, strict=True)]
        return float(
            np.average(
                hits, weights=None if sample_weight is None else np.asarray(sample_weight, float)
            )
        )

    def _targets(self, y: Any, count: int, sample_weight: Any) -> Targets:
        return label_targets(y, count, sample_weight)

    def _losses(self, targets: Targets) -> list[str]:
        loss = checks.choice("loss", self.loss, ("auto", "squared", "hinge"))
        if loss != "auto":
            return [loss]
        # With many labels most strings are far from most margins, and the hinge skips those.
        is_wide = targets.columns.shape[1] > training.MOST_LABELS_TO_CHOOSE_ON
        return ["hinge", "squared"] if is_wide and len(targets) > 2000 else ["squared", "hinge"]

    def _class_weight(self) -> Any:
        return self.class_weight

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@public
class Regressor(RegressorMixin, Learner):  # type: ignore[misc]
    """Learn numbers from strings: kernel ridge regression with an intercept.

    It takes the same two routes as `Classifier`. `y` has a number, or a row of numbers, for each
    string. A string with no known n-gram gets the mean.

    Parameters
    ----------
    measure, alpha, idf, n_components, lowercase, collapse_whitespace, n_jobs, progress
        As in `Classifier`.
    random_state : int, default=0

    Attributes
    ----------
    measure_, alpha_, idf_
        What was used.

    Examples
    --------
    >>> import gramian as gr
    >>> model = gr.Regressor(gr.Spectrum(n=1), alpha=1e-3, idf=False)
    >>> model.fit(["a", "aab", "abb", "b"], [1, 12, 21, 10]).predict(["aaabb"]).round(1)
    array([23.])
    """

    def __init__(
        self,
        measure: Measure | None = None,
        *,
        alpha: Alpha = "auto",
        idf: Literal["auto"] | bool = "auto",
        n_components: int | None = None,
        lowercase: bool = False,
        collapse_whitespace: bool = False,
        n_jobs: int | None = None,
        progress: ProgressOption = "auto",
        random_state: Any = 0,
    ) -> None:
        self.measure = measure
        self.alpha = alpha
        self.idf = idf
        self.n_components = n_components
        self.lowercase = lowercase
        self.collapse_whitespace = collapse_whitespace
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def predict(self, X: Strings) -> NDArray[np.float64]:
        """Return the number, or the row of numbers, of each string."""
        predicted: NDArray[np.float64] = self.assess(X).predicted
        return predicted

    def _targets(self, y: Any, count: int, sample_weight: Any) -> Targets:
        return number_targets(y, count, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
