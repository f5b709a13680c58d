"""From strings, targets and an estimator's wishes to a model, or to held-out answers."""

import inspect
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from gramian import _core
from gramian._base.arithmetic import abandonable
from gramian._base.measure import Measure
from gramian._base.wrapper import checked_copy, nested
from gramian._learn import solvers
from gramian._learn.answers import Assessment, assessment
from gramian._learn.families import families_of
from gramian._learn.model import Model, Preparation, Values
from gramian._learn.routes import (
    NO_ROWS,
    Explicit,
    Options,
    Route,
    Trial,
    WithLandmarks,
    WithMatrix,
    has_room_for_matrices,
)
from gramian._learn.scorers import Scorer, Tables
from gramian._learn.targets import Rows, Targets
from gramian._learn.tuning import Cut, Tuned, Tuner, Wishes, read_pieces
from gramian._runtime.errors import Notice, warn
from gramian._runtime.job import counting
from gramian._wrappers import Definite, Nystroem

# Options are chosen on a sample of at most this many strings and labels.
MOST_TO_CHOOSE_ON = 50_000
MOST_LABELS_TO_CHOOSE_ON = 48
# Beyond this, factorising the matrix takes minutes, whatever the memory.
MOST_FOR_THE_MATRIX = 20_000
_LANDMARKS = 2000
_MOST_TUNINGS = 10
_MOST_TO_SHARE_PIECES = 1500


@dataclass(frozen=True)
class Course:
    """All that a model is learned from."""

    strings: _core.Strings
    targets: Targets
    groups: Rows | None
    measure: Measure
    landmarks: int | None
    wishes: Wishes
    preparation: Preparation

    def of(self, rows: Rows) -> "Course":
        strings = _core.Strings(tuple(map(self.strings.items.__getitem__, rows.tolist())), "X")
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, strings=strings, targets=self.targets[rows], groups=groups)

    def tuner(self, route: Route, rows: Rows, cut: Cut | None = None) -> Tuner:
        return Tuner(route, self.strings.items, self.targets, self.groups, rows, self.wishes, cut)

    def with_options(self, options: Options) -> "Course":
        loss, alpha, idf = options
        return replace(self, wishes=replace(self.wishes, losses=[loss], alphas=[alpha], idfs=[idf]))

    def route(self, job: _core.Job) -> Route:
        families = None if self.landmarks else families_of(self.measure)
        if families:
            return Explicit(families, self.strings, self.wishes.idfs, self.wishes.seed, job)
        measure = checked_copy(self.measure)
        if self.landmarks:
            landmarks = Nystroem(measure, min(self.landmarks, len(self.strings)), self.wishes.seed)
            return WithLandmarks(landmarks, self.strings.items)
        return WithMatrix(measure, self.strings.items)


def learnable(measure: Measure, strings: int, landmarks: int | None) -> tuple[Measure, int | None]:
    """`measure` as a positive semi-definite kernel, and the landmarks that it needs."""
    fits = strings <= MOST_FOR_THE_MATRIX and has_room_for_matrices(strings, 3)
    if not (landmarks or fits or families_of(measure)):
        landmarks = _LANDMARKS
        warn(
            f"The matrix of {strings:,} strings is too large, so {described(measure)} is "
            f"approximated through Nystroem with n_components={landmarks}. More are closer.",
            kind=Notice,
        )
    if not measure.is_psd:
        measure = Definite(measure, "clip" if measure.is_kernel or landmarks else "shift")
    return measure, landmarks


def described(measure: Measure) -> str:
    """The Python that makes `measure`, without what does not change its values."""
    plain = clone(measure)
    for part in nested(plain):
        defaults = inspect.signature(type(part)).parameters
        part.set_params(
            **{name: defaults[name].default for name in ("n_jobs", "dtype", "progress")}
        )
    return " ".join(plain.__repr__(N_CHAR_MAX=10_000).split())


def trained(course: Course, job: _core.Job) -> tuple[Model, Tuned]:
    count = len(course.strings)
    if course.wishes.has_choices and len((sample := _sample(course)).strings) < count:
        tuner = sample.tuner(sample.route(job), np.arange(len(sample.strings)))
        course = course.with_options(tuner.tuned(with_final=False).options)
    route = course.route(job)
    tuned = course.tuner(route, np.arange(count)).tuned(with_final=True)
    assert tuned.final is not None
    scorer = route.scorer(tuned.final.coefficients, tuned.options.idf)
    return _model(course, tuned, scorer, tuned.final.intercepts), tuned


def _sample(course: Course) -> Course:
    """Few enough strings, of few enough labels, to try many options on."""
    random, targets = np.random.default_rng(course.wishes.seed), course.targets
    rows = np.arange(len(targets))
    labels = None if targets.codes is None else np.unique(targets.codes)
    if labels is not None and len(labels) > MOST_LABELS_TO_CHOOSE_ON:
        labels = np.sort(random.choice(labels, MOST_LABELS_TO_CHOOSE_ON, replace=False))
        rows = rows[np.isin(np.asarray(targets.codes), labels)]
    if len(rows) > MOST_TO_CHOOSE_ON:
        rows = np.sort(random.choice(rows, MOST_TO_CHOOSE_ON, replace=False))
    if len(rows) == len(targets):
        return course
    sample, factors = course.of(rows), course.wishes.factors
    if labels is None or len(labels) == 2:
        return sample
    wishes = replace(course.wishes, factors=None if factors is None else factors[labels])
    return replace(sample, targets=sample.targets.of_labels(labels), wishes=wishes)


def held_out(course: Course, folds: list[Rows], job: _core.Job) -> Assessment:
    """Each fold's answers from the other folds. Many folds share their tunings, ten in all."""
    route, everything = course.route(job), np.arange(len(course.strings))
    order = np.random.default_rng(course.wishes.seed).permutation(len(folds))
    teams = [[folds[i] for i in team] for team in np.array_split(order, _MOST_TUNINGS) if len(team)]
    evens_out = course.wishes.evens_out_in_trials(route, course.targets)
    left_out = _LeftOut(course, route, len(folds) == len(everything) and not evens_out)
    parts, chosen = [], []
    # Every tuning holds out nearly all of a few strings, so they can share their pieces.
    is_few = len(everything) <= _MOST_TO_SHARE_PIECES
    cut = (
        read_pieces(route, course.strings.items, everything, course.wishes.seed) if is_few else None
    )
    with counting("folds", len(teams)) as advance:
        for team in teams:
            rows = np.concatenate(team)
            others = np.delete(everything, rows)
            tuner = course.tuner(route, others, cut)
            tuned = tuner.tuned(with_final=False)
            scores = left_out.scores(tuned.options)
            if scores is None:
                trials = [_without(fold, course, tuned.options, evens_out) for fold in team]
                solved = route.solve(course.targets.columns, trials, tuner.pieces)
                scores = np.vstack([each.scores for each in solved])
            else:
                scores = scores[rows]
            taught = replace(course, targets=course.targets[others])
            model = _model(taught, tuned, Tables(()), np.zeros(scores.shape[1]))
            parts.append(assessment(model, scores, route.evidence[rows]))
            chosen.append(tuned.options)
            advance()
    whole = joined(parts, np.concatenate([fold for team in teams for fold in team]))
    return replace(whole, learner=_in_words(chosen))


class _LeftOut:
    """Under the squared loss, leaving out each string in turn costs one inverse."""

    def __init__(self, course: Course, route: Route, applies: bool) -> None:
        self._course, self._route, self._applies = course, route, applies
        self._known: dict[Options, Values] = {}

    def scores(self, options: Options) -> Values | None:
        if self._applies and options.loss == "squared" and options not in self._known:
            matrix, targets = self._route.matrix(options.idf), self._course.targets
            if matrix is not None:
                ridges = options.alpha / self._course.wishes.weights(targets)
                solve = partial(solvers.left_out, matrix, targets.columns, ridges)
                self._known[options] = abandonable(solve, len(matrix) ** 3, matrix.nbytes // 8)
        return self._known.get(options)


def _without(fold: Rows, course: Course, options: Options, evens_out: bool) -> Trial:
    weights = course.wishes.weights(course.targets)
    weights[fold] = 0
    return Trial(options, weights, fold, NO_ROWS, evens_out)


def joined(parts: list[Assessment], rows: Rows) -> Assessment:
    """One assessment in the strings' own order, from parts that cover `rows` in turn."""
    order = np.argsort(rows)

    def column(name: str) -> Any:
        values = [getattr(part, name) for part in parts]
        if isinstance(values[0], list):
            flat = [value for part in values for value in part]
            return [flat[at] for at in order]
        return None if values[0] is None else np.concatenate(values)[order]

    names = ("predicted", "scores", "probabilities", "familiarity")
    return replace(parts[0], **{name: column(name) for name in names})


def _model(course: Course, tuned: Tuned, scorer: Scorer, intercepts: Values) -> Model:
    targets, kernel = course.targets, described(course.measure)
    if course.landmarks:
        kernel = f"Nystroem({kernel}, n_components={course.landmarks})"
    return Model(
        task=targets.task,
        scorer=scorer,
        intercepts=targets.means + targets.scales * (intercepts + tuned.offsets),
        scales=targets.scales,
        classes=targets.classes,
        prior=targets.prior,
        calibration=tuned.calibration,
        preparation=course.preparation,
        measure=kernel,
        learner=_in_words([tuned.options]),
        typical_length=int(np.median(list(map(len, course.strings.items)))),
    )


def _in_words(chosen: list[Options]) -> str:
    losses, alphas, idfs = (sorted(set(values)) for values in zip(*chosen, strict=True))
    names = " or ".join({"squared": "kernel ridge", "hinge": "SVM"}[loss] for loss in losses)
    idf = ", idf in some folds" if len(idfs) > 1 else ", idf" * idfs[0]
    span = " to ".join(dict.fromkeys(f"{alpha:.3g}" for alpha in (alphas[0], alphas[-1])))
    return f"{names}, alpha {span}{idf}"
