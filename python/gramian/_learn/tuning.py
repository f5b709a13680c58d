"""Choosing the options, the intercepts' offsets and the calibration on held-out strings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from gramian._learn.calibration import (
    COST_OF_A_MISTAKE,
    HeldOut,
    Validation,
    calibrated,
    expected_step,
    validation_loss,
)
from gramian._learn.folds import inner_folds
from gramian._learn.model import Calibration, Values
from gramian._learn.routes import NO_ROWS, Crops, Options, Route, Solved, Trial
from gramian._learn.targets import ClassWeights, Rows, Targets

# Crops, and the row that each comes from.
Cropped = tuple[Crops, Rows]
Cropper = Callable[[Rows], Cropped]

# `alpha` starts at this share of the strings' spread, and moves in steps of a factor.
_FIRST_ALPHA = 0.5
# Fewer strings than this are seldom noisy enough for so much, and start lower in proportion.
_MANY = 1000
_STEP = 4.0
# In log loss. Where every string is right, a weaker penalty always gains a little.
_LEAST_GAIN = 5.0
_MOST_STEPS = 4
# With fewer held-out strings, two penalties or the two losses cannot be told apart.
_FEWEST_FOR_PENALTIES = 20
_FEWEST_FOR_LOSSES = 300


@dataclass(frozen=True)
class SearchSpace:
    """The options to choose from. The first of each is kept unless another is clearly better."""

    losses: list[str]
    alphas: list[float] | None
    idfs: list[bool]
    class_weights: ClassWeights
    seed: int
    first_alpha: float | None = None
    """In place of the first share, for strings whose relatives make any penalty look right.

    The search then leaves it only for a gain that is worth a mistake.
    """

    @property
    def has_choices(self) -> bool:
        return self.alphas is None or len(self.losses) * len(self.idfs) * len(self.alphas) > 1

    @property
    def idf_flags(self) -> tuple[bool, bool]:
        return False in self.idfs, True in self.idfs


@dataclass(frozen=True)
class Tuned:
    options: Options
    steps: Values
    """Of the intercepts, for `ClassWeights.offsets`."""
    calibration: Calibration
    held_out: int
    final: Solved | None


@dataclass(frozen=True)
class _Result:
    options: Options
    scores: Values
    """Of the held-out strings, and then of the crops."""
    intercepts: Values
    validation: Validation

    def or_better(self, rivals: list["_Result"], errors: float, least: float = 0) -> "_Result":
        """The best of the rivals that gain so many standard errors, and `least` in all."""
        gains = [(self.validation.losses - rival.validation.losses, rival) for rival in rivals]
        gains = [(gain, rival) for gain, rival in gains if gain.sum() > least]
        clear = [(g.mean(), r) for g, r in gains if g.mean() > errors * g.std() / np.sqrt(len(g))]
        return max(clear, key=lambda found: found[0])[1] if clear else self


def size_factor(targets: Targets) -> float:
    """The share of the usual penalty that suits so many texts."""
    return min(len(np.unique(targets.copies)) / _MANY, 1)


class Tuner:
    """Tunes on `rows`, and never looks at the targets of the others."""

    def __init__(
        self,
        route: Route,
        targets: Targets,
        groups: Rows,
        rows: Rows,
        search: SearchSpace,
        crop: Cropper,
    ) -> None:
        self._route, self._targets, self._search = route, targets, search
        self._own, self._weights = targets[rows], np.zeros(len(targets))
        self._weights[rows] = search.class_weights.of(self._own)
        folds = inner_folds(self._own.codes, groups[rows], search.seed)
        self._folds = [rows[fold] for fold in folds]
        # For each fold, how the labels' sizes without it differ from those with it.
        self._per_step: Values | None = None
        if search.class_weights.balances and targets.codes is not None:
            offsets = partial(search.class_weights.offsets, np.ones(1), self._own)
            self._per_step = np.array([offsets(fold) - offsets() for fold in folds])
        self._held = np.concatenate([NO_ROWS, *self._folds])
        self.crops, self._owners = crop(self._held)

    def tuned(self, with_final: bool) -> Tuned:
        """`with_final` also solves on all the rows with what was chosen."""
        candidates = self._candidates(self._search.losses[0], self._search.idfs)
        class_weights, still = self._search.class_weights, np.zeros(1)
        if not self._folds:
            final = self._results([], candidates[0] if with_final else None)[1]
            return Tuned(candidates[0], still, calibrated(None, 0, class_weights, still), 0, final)
        if not self._search.has_choices:
            (best,), final = self._results(candidates, candidates[0] if with_final else None)
        else:
            best = self._searched(candidates)
            final = self._results([], best.options)[1] if with_final else None
        used = np.concatenate(list(map(self._crops_of, self._folds)))
        rows, steps = np.concatenate([self._held, self._owners[used]]), best.validation.steps
        offsets = class_weights.offsets(steps, self._own)
        evidence = np.vstack([self._route.evidence[self._held], self.crops.evidence[used]])
        held = HeldOut(best.scores + offsets, evidence, self._targets[rows])
        calibration = calibrated(held, len(self._held), class_weights, best.intercepts + offsets)
        return Tuned(best.options, steps, calibration, len(self._held), final)

    def _candidates(self, loss: str, idfs: list[bool]) -> list[Options]:
        texts = len(np.unique(self._own.copies))
        share = (self._search.first_alpha or _FIRST_ALPHA) * size_factor(self._own)
        return [
            Options(loss, alpha, idf)
            for idf in idfs
            for scale in [self._weights.sum() / texts * (max(self._route.spread(idf), 0) or 1.0)]
            for alpha in self._search.alphas or [float(f"{share * scale:.2g}")]
        ]

    def _searched(self, candidates: list[Options]) -> _Result:
        """Settles idf first, and then tries the other loss and the nearby penalties."""
        search, (first, *others) = self._search, self._results(candidates)[0]
        best = first.or_better(others, errors=0.5)
        is_free = not search.alphas and len(self._held) >= _FEWEST_FOR_PENALTIES
        factors = [1 / _STEP, _STEP] if is_free else []
        losses = search.losses[1:] if len(self._held) >= _FEWEST_FOR_LOSSES else []
        rivals = [rival for loss in losses for rival in self._candidates(loss, [best.options.idf])]
        least = _LEAST_GAIN if is_free and self._targets.classes is not None else 0
        least = COST_OF_A_MISTAKE if search.first_alpha and not search.alphas else least
        for _ in range(_MOST_STEPS):
            last = best.options
            rivals += [last._replace(alpha=last.alpha * factor) for factor in factors]
            best = best.or_better(self._results(rivals)[0], errors=1.0, least=least)
            if best.options.alpha == last.alpha or not is_free:
                break
            factors, rivals = [best.options.alpha / last.alpha], []
        return best

    def _results(
        self, candidates: list[Options], final: Options | None = None
    ) -> tuple[list[_Result], Solved | None]:
        trials = [self._trial(options, fold) for options in candidates for fold in self._folds]
        last = [Trial(final, self._weights, NO_ROWS, NO_ROWS)] if final else []
        solved = self._route.solve(self._targets.columns, last + trials, self.crops)
        each, results = iter(solved[len(last) :]), []
        targets, sizes = self._targets[self._held], list(map(len, self._folds))
        for options in candidates:
            own = [(next(each), len(fold)) for fold in self._folds]
            parts = [np.split(found.scores, [count]) for found, count in own]
            intercepts = np.mean([found.intercepts for found, _ in own], axis=0)
            whole, crops = (np.vstack(kind) for kind in zip(*parts, strict=True))
            step, per_step = 0.0, self._per_step
            if per_step is not None:
                step = expected_step(whole, per_step.repeat(sizes, axis=0), targets)
                whole += step * per_step.repeat(sizes, axis=0)
                crops += step * per_step.repeat([len(own) for _, own in parts], axis=0)
            held = HeldOut(whole, self._route.evidence[self._held], targets)
            validation = validation_loss(held, self._own, self._search.class_weights, step)
            results.append(_Result(options, np.vstack([whole, crops]), intercepts, validation))
        return results, solved[0] if final else None

    def _trial(self, options: Options, fold: Rows) -> Trial:
        weights = self._weights.copy()
        weights[fold] = 0
        return Trial(options, weights, fold, self._crops_of(fold), is_rough=True)

    def _crops_of(self, fold: Rows) -> Rows:
        return np.flatnonzero(np.isin(self._owners, fold))
