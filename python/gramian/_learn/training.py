"""From a training set to a model, or to held-out answers."""

import inspect
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from gramian import _core
from gramian._base.arithmetic import abandonable
from gramian._base.measure import Measure
from gramian._base.wrapper import checked_copy, nested
from gramian._learn.answers import Assessment, assessment, rows_of
from gramian._learn.copies import numbered, renumbered
from gramian._learn.evidence import coarse
from gramian._learn.families import families_of
from gramian._learn.folds import cropped
from gramian._learn.model import Model, Preparation, Values
from gramian._learn.ridge import KernelRidge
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
from gramian._learn.tuning import Cropped, SearchSpace, Tuned, Tuner, size_factor
from gramian._runtime.errors import Notice, Setting, warn
from gramian._runtime.job import counting
from gramian._wrappers import Definite, Nystroem

# Options are chosen on a sample of at most this many strings and labels.
MOST_TO_CHOOSE_ON = 50_000
MOST_LABELS_TO_CHOOSE_ON = 48
# Beyond this, factorising the matrix takes minutes, whatever the memory.
MOST_FOR_THE_MATRIX = 20_000
_LANDMARKS = 2000
_MOST_TUNINGS = 10
_MOST_TO_SHARE_CROPS = 1500
# A label with fewer texts than this keeps slightly longer n-grams of a single text.
SCARCE = 10


@dataclass(frozen=True)
class TrainingSet:
    """All that a model is learned from."""

    strings: _core.Strings
    targets: Targets
    groups: Rows
    """What is held out together."""
    measure: Measure
    landmarks: int | None
    search: SearchSpace
    preparation: Preparation
    private: bool

    def __len__(self) -> int:
        return len(self.strings)

    @property
    def has_table(self) -> bool:
        return has_table(self.measure, self.landmarks)

    def of(self, rows: Rows) -> "TrainingSet":
        strings = _core.Strings(tuple(map(self.strings.items.__getitem__, rows.tolist())), "X")
        return replace(self, strings=strings, targets=self.targets[rows], groups=self.groups[rows])

    def merged(self) -> tuple["TrainingSet", Rows]:
        """With each repeated example once, at its total weight; and the row that each went to.

        The other routes keep every row, so that a measure's messages name the caller's strings.
        """
        targets = self.targets
        if not self.has_table or len(np.unique(self.groups)) == len(self):
            return self, np.arange(len(self))
        answers = map(bytes, targets.columns) if targets.codes is None else targets.codes.tolist()
        rows = numbered(zip(self.strings.items, answers, self.groups.tolist(), strict=True))
        once = self.of(np.unique(rows, return_index=True)[1])
        weights = np.bincount(rows, targets.weights).astype(np.float64)
        return replace(once, targets=replace(once.targets, weights=weights)), rows

    def tuner(self, route: Route, rows: Rows, crops: Cropped | None = None) -> Tuner:
        def crop(held: Rows) -> Cropped:
            return crops or self.crops(route, held)

        return Tuner(route, self.targets, self.groups, rows, self.search, crop)

    def crops(self, route: Route, rows: Rows) -> Cropped:
        items, owners = cropped(self.strings.items, rows, self.search.seed, self.preparation)
        read = route.read(items)
        return replace(read, evidence=self.preparation.evidence(read.evidence)), owners

    def with_options(self, options: Options) -> "TrainingSet":
        loss, alpha, idf = options
        return replace(self, search=replace(self.search, losses=[loss], alphas=[alpha], idfs=[idf]))

    def route(self, job: _core.Job) -> Route:
        route = self._route(job)
        route.evidence = self.preparation.evidence(route.evidence)
        return route

    def _route(self, job: _core.Job) -> Route:
        if not self.landmarks and (families := families_of(self.measure)):
            design = _core.Design(
                families, self.strings, self._privacy(), self.search.idf_flags, job
            )
            return Explicit(design, len(self), self.search.idfs, self.search.seed, job)
        measure = checked_copy(self.measure)
        if self.landmarks:
            landmarks = Nystroem(
                measure, n_components=min(self.landmarks, len(self)), random_state=self.search.seed
            )
            return WithLandmarks(landmarks, self.strings.items)
        return WithMatrix(measure, self.strings.items)

    def _privacy(self) -> Any:
        if not self.private:
            return None
        texts, codes = renumbered(self.targets.copies), self.targets.codes
        counts = np.full(len(self), texts.max() + 1) if codes is None else self.targets.texts[codes]
        return texts.astype(np.uint32), counts < SCARCE


def has_table(measure: Measure, landmarks: int | None) -> bool:
    """Whether the model is a table of n-grams. Any other keeps strings."""
    return not landmarks and families_of(measure) is not None


def learnable(measure: Measure, strings: int, landmarks: int | None) -> tuple[Measure, int | None]:
    """`measure` as a positive semi-definite kernel, and the landmarks that it needs."""
    fits = strings <= MOST_FOR_THE_MATRIX and has_room_for_matrices(strings, 3)
    if not (landmarks or fits or families_of(measure)):
        landmarks = _LANDMARKS
        warn(
            f"The matrix of {strings:,} strings is too large, so {described(measure)} is "
            f"approximated through Nystroem with ",
            Setting("n_components", landmarks),
            ". More are closer.",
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


def trained(data: TrainingSet, job: _core.Job) -> tuple[Model, Tuned]:
    data = data.merged()[0]
    if data.search.has_choices and len(sample := _sample(data)) < len(data):
        tuner = sample.tuner(sample.route(job), np.arange(len(sample)))
        options = tuner.tuned(with_final=False).options
        if data.search.alphas is None:
            growth = size_factor(data.targets) / size_factor(sample.targets)
            options = options._replace(alpha=float(f"{options.alpha * growth:.3g}"))
        data = data.with_options(options)
    route = data.route(job)
    tuned = data.tuner(route, np.arange(len(data))).tuned(with_final=True)
    assert tuned.final is not None
    scorer = route.scorer(tuned.final.coefficients, tuned.options.idf)
    if (
        data.has_table
        and data.private
        and 2 * np.count_nonzero(route.evidence[:, 0]) < len(data)
        and tuned.held_out
    ):
        warn(
            "Most training strings share no n-gram with another, and a model keeps none that only "
            "one text has. Use shorter n-grams or more strings, or pass ",
            Setting("private", False),
            ".",
        )
    intercepts = tuned.final.intercepts + data.search.class_weights.offsets(
        tuned.steps, data.targets
    )
    return _model(data, tuned, scorer, intercepts), tuned


def _sample(data: TrainingSet) -> TrainingSet:
    """Few enough strings, of few enough labels, to try many options on."""
    random, targets = np.random.default_rng(data.search.seed), data.targets
    rows = np.arange(len(targets))
    labels = None if targets.codes is None else np.unique(targets.codes)
    if labels is not None and len(labels) > MOST_LABELS_TO_CHOOSE_ON:
        labels = np.sort(random.choice(labels, MOST_LABELS_TO_CHOOSE_ON, replace=False))
        rows = rows[np.isin(np.asarray(targets.codes), labels)]
    if len(rows) > MOST_TO_CHOOSE_ON:
        rows = np.sort(random.choice(rows, MOST_TO_CHOOSE_ON, replace=False))
    if len(rows) == len(targets):
        return data
    sample = data.of(rows)
    if labels is None or len(labels) == 2:
        return sample
    search = replace(data.search, class_weights=data.search.class_weights.of_labels(labels))
    return replace(sample, targets=sample.targets.of_labels(labels), search=search)


def held_out(data: TrainingSet, folds: list[Rows], job: _core.Job) -> Assessment:
    """Each fold's answers from the other folds. Many folds share their tunings, ten in all."""
    route, everything, seed = data.route(job), np.arange(len(data)), data.search.seed
    order = np.random.default_rng(seed).permutation(len(folds))
    fold_batches = [
        [folds[i] for i in batch] for batch in np.array_split(order, _MOST_TUNINGS) if len(batch)
    ]
    left_out, class_weights = _LeftOut(data, route, folds), data.search.class_weights
    parts, chosen = [], []
    # Every tuning holds out nearly all of a few strings, so they can share their crops.
    is_few = len(data) <= _MOST_TO_SHARE_CROPS
    crops = data.crops(route, everything) if is_few else None
    with counting("folds", len(fold_batches)) as advance:
        for batch in fold_batches:
            rows = np.concatenate(batch)
            others = np.delete(everything, rows)
            tuner = data.tuner(route, others, crops)
            tuned = tuner.tuned(with_final=False)
            if (scores := left_out.scores(tuned.options)) is None:
                trials = [_without(fold, data, tuned.options) for fold in batch]
                of_folds = [
                    s.scores for s in route.solve(data.targets.columns, trials, tuner.crops)
                ]
            else:
                of_folds = [scores[fold] for fold in batch]
            moved = [
                own + class_weights.offsets(tuned.steps, data.targets, without=fold)
                for own, fold in zip(of_folds, batch, strict=True)
            ]
            taught = replace(data, targets=data.targets[others])
            model = _model(taught, tuned, Tables(()), np.zeros(moved[0].shape[1]))
            parts.append(assessment(model, np.vstack(moved), route.evidence[rows]))
            chosen.append(tuned.options)
            advance()
    covered = np.concatenate([fold for batch in fold_batches for fold in batch])
    return replace(rows_of(parts, np.argsort(covered)), learner=_in_words(chosen))


class _LeftOut:
    """Under the squared loss, leaving out each of many small folds costs one inverse in all."""

    def __init__(self, data: TrainingSet, route: Route, folds: list[Rows]) -> None:
        self._data, self._route, self._applies = data, route, 4 * len(folds) > len(data)
        self._folds, self._known = np.empty(len(data), np.intp), dict[Options, Values]()
        self._folds[np.concatenate(folds)] = np.repeat(range(len(folds)), list(map(len, folds)))

    def scores(self, options: Options) -> Values | None:
        if self._applies and options.loss == "squared" and options not in self._known:
            matrices, targets = self._route.matrices(options.idf), self._data.targets
            if matrices is not None:
                kernel, as_new = matrices
                ridges = options.alpha / self._data.search.class_weights.of(targets)

                def solve() -> Values:
                    ridge = KernelRidge(kernel.copy(), targets.columns, ridges)
                    return ridge.left_out(self._folds, as_new)

                self._known[options] = abandonable(solve, len(kernel) ** 3, kernel.nbytes)
        return self._known.get(options)


def _without(fold: Rows, data: TrainingSet, options: Options) -> Trial:
    weights = data.search.class_weights.of(data.targets)
    weights[fold] = 0
    return Trial(options, weights, fold, NO_ROWS)


def _model(data: TrainingSet, tuned: Tuned, scorer: Scorer, intercepts: Values) -> Model:
    targets, kernel = data.targets, described(data.measure)
    if data.landmarks:
        kernel = f"Nystroem({kernel}, n_components={data.landmarks})"
    return Model(
        task=targets.task,
        scorer=scorer,
        intercepts=targets.means + targets.scales * intercepts,
        scales=targets.scales,
        classes=targets.classes,
        prior=targets.prior,
        calibration=tuned.calibration,
        preparation=data.preparation,
        measure=kernel,
        learner=_in_words([tuned.options]),
        typical_length=round(coarse(np.median(list(map(len, data.strings.items))))),
        private=data.private and data.has_table,
    )


def _in_words(chosen: list[Options]) -> str:
    losses, alphas, idfs = (sorted(set(values)) for values in zip(*chosen, strict=True))
    names = " or ".join({"squared": "kernel ridge", "hinge": "SVM"}[loss] for loss in losses)
    idf = ", idf in some folds" if len(idfs) > 1 else ", idf" * idfs[0]
    span = " to ".join(dict.fromkeys(f"{alpha:.3g}" for alpha in (alphas[0], alphas[-1])))
    return f"{names}, alpha {span}{idf}"
