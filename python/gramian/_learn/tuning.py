"""Choosing the options, the intercepts' offsets and the calibration on held-out strings."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gramian._learn.calibration import COST_OF_A_MISTAKE, HeldOut, Judgement, calibrated, judged
from gramian._learn.folds import cut_pieces, inner_folds
from gramian._learn.model import Calibration, Values
from gramian._learn.routes import NO_ROWS, Options, Pieces, Route, Solved, Trial
from gramian._learn.targets import Rows, Targets

# Pieces, and the row that each comes from.
Cut = tuple[Pieces, Rows]

# `alpha` starts at this share of the strings' spread, and moves in steps of a factor.
_FIRST_ALPHA = 0.5
# With homologues on both sides of a fold any penalty is right, and the log loss favours a weak one.
# Unseen families need this share, so the search leaves it only for a gain worth a mistake.
_FIRST_ALPHA_FOR_HOMOLOGUES = 2.0
# Fewer strings than this are seldom noisy enough for so much, and start lower in proportion.
_MANY = 1000
_STEP = 4.0
_MOST_STEPS = 4
# With fewer held-out strings, two penalties or the two losses cannot be told apart.
_FEWEST_FOR_PENALTIES = 20
_FEWEST_FOR_LOSSES = 300


@dataclass(frozen=True)
class Wishes:
    """The options to choose from. The first of each is kept unless another is clearly better."""

    losses: list[str]
    alphas: list[float] | None
    idfs: list[bool]
    factors: Values | None
    """The weight of each label."""
    evens_out: bool
    seed: int
    of_homologues: bool = False

    @property
    def has_choices(self) -> bool:
        return self.alphas is None or len(self.losses) * len(self.idfs) * len(self.alphas) > 1

    def evens_out_in_trials(self, route: Route, targets: Targets) -> bool:
        return self.evens_out and route.evens_out and targets.codes is not None

    def weights(self, targets: Targets) -> Values:
        return targets.weights * (1 if self.factors is None else self.factors[targets.codes])


@dataclass(frozen=True)
class Tuned:
    options: Options
    offsets: Values
    calibration: Calibration
    held_out: int
    final: Solved | None


@dataclass(frozen=True)
class _Result:
    options: Options
    scores: Values
    """Of the held-out strings, and then of the pieces."""
    intercepts: Values
    judgement: Judgement

    def or_better(self, rivals: list["_Result"], errors: float, least: float = 0) -> "_Result":
        """The best of the rivals that gain so many standard errors, and `least` in all."""
        gains = [(self.judgement.losses - rival.judgement.losses, rival) for rival in rivals]
        gains = [(gain, rival) for gain, rival in gains if gain.sum() > least]
        clear = [(g.mean(), r) for g, r in gains if g.mean() > errors * g.std() / np.sqrt(len(g))]
        return max(clear, key=lambda found: found[0])[1] if clear else self


def read_pieces(route: Route, items: tuple[Any, ...], rows: Rows, seed: int) -> Cut:
    pieces, owners = cut_pieces(items, rows, seed)
    return route.read(pieces), owners


class Tuner:
    """Tunes on `rows`, and never looks at the targets of the others."""

    def __init__(
        self,
        route: Route,
        items: tuple[Any, ...],
        targets: Targets,
        groups: Rows | None,
        rows: Rows,
        wishes: Wishes,
        cut: Cut | None = None,
    ) -> None:
        self._route, self._targets, self._wishes = route, targets, wishes
        own, self._evens_out = targets[rows], wishes.evens_out_in_trials(route, targets)
        self._prior, self._weights = own.prior, np.zeros(len(targets))
        self._weights[rows] = wishes.weights(own)
        own_groups = None if groups is None else groups[rows]
        self._folds = [rows[f] for f in inner_folds(len(rows), own.codes, own_groups, wishes.seed)]
        self._held = np.concatenate([NO_ROWS, *self._folds])
        self.pieces, self._owners = cut or read_pieces(route, items, self._held, wishes.seed)

    def tuned(self, with_final: bool) -> Tuned:
        """`with_final` also solves on all the rows with what was chosen."""
        candidates = self._candidates(self._wishes.losses[0], self._wishes.idfs)
        if not self._folds:
            options, offsets = candidates[0], np.zeros(self._targets.columns.shape[1])
            final = self._results([], options if with_final else None)[1]
            return Tuned(options, offsets, calibrated(None, 0, None, None), 0, final)
        if not self._wishes.has_choices:
            (best,), final = self._results(candidates, candidates[0] if with_final else None)
        else:
            best = self._searched(candidates)
            final = self._results([], best.options)[1] if with_final else None
        used = np.concatenate(list(map(self._pieces_of, self._folds)))
        rows, offsets = np.concatenate([self._held, self._owners[used]]), best.judgement.offsets
        evidence = np.vstack([self._route.evidence[self._held], self.pieces.evidence[used]])
        held = HeldOut(best.scores + offsets, evidence, self._targets[rows])
        intercepts = best.intercepts + offsets if self._wishes.evens_out else None
        calibration = calibrated(held, len(self._held), self._wishes.factors, intercepts)
        return Tuned(best.options, offsets, calibration, len(self._held), final)

    def _candidates(self, loss: str, idfs: list[bool]) -> list[Options]:
        weights = self._weights[self._weights > 0]
        first = _FIRST_ALPHA_FOR_HOMOLOGUES if self._wishes.of_homologues else _FIRST_ALPHA
        share = first * min(len(weights) / _MANY, 1)
        return [
            Options(loss, alpha, idf)
            for idf in idfs
            for scale in [weights.mean() * max(self._route.spread(idf), 0) or 1.0]
            for alpha in self._wishes.alphas or [float(f"{share * scale:.2g}")]
        ]

    def _searched(self, candidates: list[Options]) -> _Result:
        """Settles idf first, and then tries the other loss and the nearby penalties."""
        wishes, (first, *others) = self._wishes, self._results(candidates)[0]
        best = first.or_better(others, errors=0.5)
        is_free = not wishes.alphas and len(self._held) >= _FEWEST_FOR_PENALTIES
        factors = [1 / _STEP, _STEP] if is_free else []
        losses = wishes.losses[1:] if len(self._held) >= _FEWEST_FOR_LOSSES else []
        rivals = [rival for loss in losses for rival in self._candidates(loss, [best.options.idf])]
        least = COST_OF_A_MISTAKE if wishes.of_homologues and not wishes.alphas else 0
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
        last = [Trial(final, self._weights, NO_ROWS, NO_ROWS, self._evens_out)] if final else []
        solved = self._route.solve(self._targets.columns, last + trials, self.pieces)
        each, wishes, results = iter(solved[len(last) :]), self._wishes, []
        # What the trials have evened out needs no shift.
        shifts = wishes.evens_out and not self._evens_out
        for options in candidates:
            own = [(next(each), len(fold)) for fold in self._folds]
            parts = [np.split(found.scores, [count]) for found, count in own]
            intercepts = np.mean([found.intercepts for found, _ in own], axis=0)
            whole, pieces = (np.vstack(kind) for kind in zip(*parts, strict=True))
            held = HeldOut(whole, self._route.evidence[self._held], self._targets[self._held])
            judgement = judged(held, self._prior, wishes.factors, shifts)
            results.append(_Result(options, np.vstack([whole, pieces]), intercepts, judgement))
        return results, solved[0] if final else None

    def _trial(self, options: Options, fold: Rows) -> Trial:
        weights = self._weights.copy()
        weights[fold] = 0
        return Trial(
            options,
            weights,
            fold,
            self._pieces_of(fold),
            self._evens_out,
            is_rough=True,
        )

    def _pieces_of(self, fold: Rows) -> Rows:
        return np.flatnonzero(np.isin(self._owners, fold))
