"""`Classifier` and `Regressor`."""

from abc import ABC, abstractmethod
from dataclasses import replace
from os import PathLike
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metadata_routing import UNUSED

from gramian import _core
from gramian._base.measure import Measure, Pickled
from gramian._base.wrapper import job_parameters
from gramian._estimators.defaults import measure_for, training_strings
from gramian._learn import training
from gramian._learn.answers import Answering, Assessment, Labelling, rows_of
from gramian._learn.copies import copies_of, held_together
from gramian._learn.files import Saved, encoded, size_of, write
from gramian._learn.folds import outer_folds
from gramian._learn.model import Folding, Model, Preparation
from gramian._learn.pruning import pruned
from gramian._learn.routes import Options
from gramian._learn.scorers import Tables
from gramian._learn.spelling import chosen_folding
from gramian._learn.targets import Targets, class_weights, label_targets, number_targets, targets_of
from gramian._learn.training import TrainingSet
from gramian._learn.tuning import SearchSpace
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting, silenced, warn
from gramian._runtime.job import Running, check_job_parameters
from gramian._runtime.labels import encode_labels
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption, Strings
from gramian._sequences.presets import first_alpha

Alpha = Literal["auto"] | float | list[float]
Switch = Literal["auto"] | bool


class StringEstimator(Pickled, BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags


class Learner(Answering, StringEstimator, ABC):
    measure: Measure | None
    alpha: Alpha
    idf: Switch
    n_components: int | None
    lowercase: Switch
    collapse_whitespace: Switch
    private: bool
    random_state: Any
    _model: Model
    # What `fit` was given, by reference, so that `save` can tell what pruning costs. Never stored.
    _given: tuple[tuple[Any, ...], Targets, Any] | None = None

    def fit(
        self, X: Strings, y: Any, sample_weight: ArrayLike | None = None, groups: Any = None
    ) -> Self:
        """Learn from the strings `X` and their answers `y`.

        A weight of 0 leaves a string out. Strings of one group, such as the samples of one book,
        are held out together while options are chosen and probabilities calibrated. So are equal
        and nearly equal strings, unless `groups` gives each string a group of its own.
        """
        given = self._read(X, y, sample_weight, groups)
        with self._running() as job:
            data = self._training_set(*given, job)
            model, tuned = training.trained(data, job)
        if not tuned.held_out and model.classes is not None:
            warn(
                "No string can be held out, as each label needs all of its own, so the "
                "probabilities are cautious guesses. Give each label several different strings."
            )
        self._model, self.measure_, self._given = model, data.measure, given
        self.loss_, self.alpha_, self.idf_ = tuned.options
        return self

    def held_out(
        self, X: Strings, y: Any, *, folds: int | None = 5, groups: Any = None
    ) -> Assessment:
        """Assess each string by a model that never saw its answer, leaving `self` as it is.

        This is cross-validation that counts the n-grams, or computes the matrix, only once.
        Options are chosen afresh without the strings that are assessed. What a measure learns
        from strings alone, such as idf, it learns from all of them, as it does whether spelling
        matters.

        Parameters
        ----------
        X, y
            As in `fit`.
        folds : int or None, default=5
            The number of stratified folds. None leaves out one string or group at a time.
        groups : array of shape (len(X),), default=None
            Strings of one group are never on both sides of a split, and neither are copies.
        """
        given = self._read(X, y, None, groups)
        with self._running() as job:
            data, rows = self._training_set(*given, job).merged()
            split = outer_folds(folds, data.targets.codes, data.groups, data.search.seed)
            return rows_of([training.held_out(data, split, job)], rows)

    def check_savable(self, X: Strings) -> None:
        """Raise now what `save` would after `fit`, if a model of `X` would hold its strings."""
        with silenced():
            measure, _ = self._measure_for(training_strings(X).items)
        if not training.has_table(measure, self.n_components):
            raise _holds_strings(training.described(measure))

    def save(
        self,
        path: str | PathLike[str],
        max_size: int | None = None,
        *,
        X: Strings | None = None,
        y: Any = None,
        with_strings: bool = False,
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
        with_strings : bool, default=False
            Save a model that cannot work without its training strings, which anyone can then read
            from the file. A table of n-grams needs none.
        """
        if not isinstance(self._fitted_model().scorer, Tables):
            if not checks.flag("with_strings", with_strings):
                raise _holds_strings(self._model.measure)
        elif self.private and not self._model.private:
            warn(
                "This model is from an earlier gramian, and training texts can be pieced together "
                "from its file. Train it again to keep them out."
            )
        parameters = {"parameters": self.get_params(deep=False)} | self._chosen()
        entries = encoded(type(self).__name__, parameters, self._fitted_model())
        if max_size is None or checks.integer("max_size", max_size, 1) >= size_of(entries):
            return Saved(write(path, entries), None, None)

        def encode(model: Model) -> dict[str, bytes]:
            return encoded(type(self).__name__, parameters, model)

        given = self._given
        if X is not None:
            items = training_strings(X).items
            given = items, targets_of(self._model, y, len(items)), None
        with self._running() as job:
            options = Options(self.loss_, self.alpha_, self.idf_)
            data = given and self._set_like(
                *given, self.measure_, self._model.preparation, options, job
            )
            model, scores = pruned(self._model, max_size, encode, data, X is None, job)
        return Saved(write(path, encode(model)), *scores)

    @property
    def description_(self) -> str:
        """The measure and the options that were used, in words."""
        return self._fitted_model().description

    @property
    def ignored_(self) -> list[str]:
        """Which of "case", "form" and "white_space" the default model of text does not notice."""
        folding = self._fitted_model().preparation.folding
        return [name for name, is_folded in zip(Folding._fields, folding, strict=True) if is_folded]

    @abstractmethod
    def _targets(self, y: Any, count: int, sample_weight: Any) -> Targets: ...

    def _losses(self, targets: Targets) -> list[str]:
        return ["squared"]

    def _class_weight(self) -> Any:
        return None

    def _read(
        self, X: Strings, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[tuple[Any, ...], Targets, Any]:
        """The strings, targets and groups, without those of weight 0."""
        items = training_strings(X).items
        targets = self._targets(y, len(items), sample_weight)
        groups = None if groups is None else encode_labels(groups, len(items), "groups")[1]
        if targets.weights.all():
            return items, targets, groups
        rows = np.flatnonzero(targets.weights)
        groups = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
        return tuple(items[row] for row in rows), targets[rows], groups

    def _measure_for(
        self, items: tuple[Any, ...], needs_table: bool = False
    ) -> tuple[Measure, Folding]:
        return measure_for(self, items, needs_table or _switch("idf", self.idf) is True)

    def _training_set(
        self,
        items: tuple[Any, ...],
        targets: Targets,
        groups: Any,
        job: _core.Job,
        needs_table: bool = False,
    ) -> TrainingSet:
        """Chooses the measure, and the spelling that matters."""
        case, blanks = (_switch(x, getattr(self, x)) for x in ("lowercase", "collapse_whitespace"))
        measure, folding = self._measure_for(items, needs_table)
        targets = replace(
            targets, copies=copies_of(_core.Strings(items, "X"), targets, measure, job)
        )
        if is_text := any(folding):
            wanted, seed = (
                Folding(case is not False, True, blanks is not False),
                checks.seed(self.random_state),
            )
            chosen = chosen_folding(items, targets, wanted, measure, seed, job)
            folding = Folding(
                chosen.case or case is True, chosen.form, chosen.white_space or blanks is True
            )
        preparation = Preparation(case is True, blanks is True, (*folding,), marks_start=is_text)
        return self._assembled(items, targets, groups, measure, preparation, job)

    def _set_like(
        self,
        items: tuple[Any, ...],
        targets: Targets,
        groups: Any,
        measure: Measure,
        preparation: Preparation,
        options: Options,
        job: _core.Job,
    ) -> TrainingSet:
        """With all that an earlier fit chose."""
        targets = replace(
            targets, copies=copies_of(_core.Strings(items, "X"), targets, measure, job)
        )
        with silenced():
            return self._assembled(items, targets, groups, measure, preparation, job).with_options(
                options
            )

    def _assembled(
        self,
        items: tuple[Any, ...],
        targets: Targets,
        groups: Any,
        measure: Measure,
        preparation: Preparation,
        job: _core.Job,
    ) -> TrainingSet:
        landmarks = self.n_components
        landmarks = None if landmarks is None else checks.integer("n_components", landmarks, 1)
        measure, landmarks = training.learnable(measure, len(items), landmarks)
        search = SearchSpace(
            losses=self._losses(targets),
            alphas=_alphas(self.alpha),
            idfs=_idfs(_switch("idf", self.idf), training.has_table(measure, landmarks)),
            class_weights=class_weights(self._class_weight(), targets),
            seed=checks.seed(self.random_state),
            first_alpha=None if targets.classes is None else first_alpha(measure),
        )
        strings, private = preparation.strings(items, job), checks.flag("private", self.private)
        groups = held_together(targets.copies, groups, strings.items)
        return TrainingSet(
            strings, targets, groups, measure, landmarks, search, preparation, private
        )

    def _chosen(self) -> dict[str, Any]:
        self._fitted_model()
        return {name: getattr(self, name) for name in ("measure_", "loss_", "alpha_", "idf_")}

    def _running(self) -> Running:
        """Left at their defaults, `n_jobs` and `progress` follow the measure's."""
        check_job_parameters(self.n_jobs, self.progress)
        n_jobs, progress = (
            job_parameters(self.measure) if isinstance(self.measure, Measure) else (None, "auto")
        )
        return Running(
            self.n_jobs or n_jobs, progress if self.progress == "auto" else self.progress
        )

    def _fitted_model(self) -> Model:
        try:
            return self._model
        except AttributeError:
            raise NotFittedError(f"{self!r} is not fitted. Call fit(strings, y) first.") from None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_given", None)
        return state | ({"_model": state["_model"].state()} if "_model" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"private": True} | state)
        if "_model" in state:
            self._model = Model.restored(state["_model"])


def _holds_strings(measure: str) -> InputError:
    return InputError(
        f"A model of {measure} cannot work without its training strings, and anyone could read "
        f"them from its file. To save it all the same, pass ",
        Setting("with_strings", True),
        ". Kernels such as Spectrum and GappyPair give a table, which needs no strings.",
    )


def _switch(name: str, value: Any) -> bool | None:
    """None for "auto"."""
    if isinstance(value, str):
        checks.choice(name, value, ["auto"])
        return None
    return checks.flag(name, value)


def _alphas(alpha: Any) -> list[float] | None:
    if isinstance(alpha, str):
        checks.choice("alpha", alpha, ["auto"])
        return None
    given = list(alpha) if isinstance(alpha, list | tuple | np.ndarray) and len(alpha) else [alpha]
    return [checks.positive("alpha", value) for value in given]


def _idfs(idf: bool | None, has_table: bool) -> list[bool]:
    if idf and not has_table:
        raise InputError(
            Setting("idf", True),
            " needs a kernel with a feature map (Spectrum, Presence, Intersection, Bhattacharyya, "
            "GappyPair or a sum of them, with n up to 24) and no landmarks. Leave it out.",
        )
    return [False, True] if idf is None and has_table else [bool(idf)]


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
    lowercase, collapse_whitespace : "auto" or bool, default="auto"
        Put each text in lower case, and turn each run of white space into one blank, in training
        and in prediction. "auto" leaves a measure that is given as it is defined. Without one,
        case, Unicode form and white space are ignored unless held-out texts show them to matter.
    private : bool, default=True
        Keep no long n-gram that only one training text has, from which that text could be pieced
        together. False keeps all, so that the table is exactly the kernel's model.
    n_jobs, progress
        As in `Measure`.
    random_state : int, default=0
        Decides what is held out, and the order in which the solver visits the strings.

    Attributes
    ----------
    classes_ : ndarray
    measure_, loss_, alpha_, idf_, ignored_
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
        idf: Switch = "auto",
        class_weight: Literal["auto", "balanced"] | dict[Any, float] | None = "auto",
        n_components: int | None = None,
        lowercase: Switch = "auto",
        collapse_whitespace: Switch = "auto",
        private: bool = True,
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
        self.private = private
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
    measure, alpha, idf, n_components, lowercase, collapse_whitespace, private, n_jobs, progress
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
        idf: Switch = "auto",
        n_components: int | None = None,
        lowercase: Switch = "auto",
        collapse_whitespace: Switch = "auto",
        private: bool = True,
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
        self.private = private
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
