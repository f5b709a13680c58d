"""What held-out scores tell: how good they are, how to move the intercepts, how far to trust."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.optimize import minimize

from gramian._learn.evidence import coarse
from gramian._learn.familiarity import spline_basis, usual_signs
from gramian._learn.model import Calibration, Values, log_leads, shortness, sigmoid
from gramian._learn.targets import ClassWeights, Targets

_KNOTS = 7
# Without evidence, a score of 1 against -1 is worth odds of about 7 to 1.
_CAUTIOUS_INVERSE_TEMPERATURE = 1.0
# Strings shorter than all but this share of the training strings get intercepts of their own.
_UNUSUALLY_SHORT = 0.02
_FEWEST_TO_FADE = 30
# The log loss alone prefers penalties that cost accuracy, so each mistake adds this to it.
COST_OF_A_MISTAKE = 10.0
# Of more labels than twice this, a softmax takes the best so many, and as many for the others.
_RIVALS = 16
# Of the pull on a move of the intercepts, towards the one that the labels' sizes suggest.
_STIFFNESS = 4.0
# Above a power of -1, a larger lead still means a larger probability.
_STEEPEST = 0.9


@dataclass(frozen=True)
class HeldOut:
    """Scores of strings from models that did not learn from them."""

    scores: Values
    evidence: Values
    targets: Targets


@dataclass(frozen=True)
class Validation:
    losses: Values
    """Of each string, times its weight."""
    steps: Values
    """How far the intercepts should move along each of `ClassWeights.directions`."""


class _LogLoss:
    """Of logits that are a function of `scores`, whose columns `pick` finds in a label's values."""

    def __init__(self, scores: Values, targets: Targets, weights: Values, strings: int) -> None:
        self._is_multi_label, self._weights = targets.codes is None, weights
        self._labels, self._log_counts = np.arange(scores.shape[1])[None], np.zeros(1)
        # As Platt does: so few strings without a mistake cannot show that there never is one.
        doubt = 1 / (strings + 2)
        if targets.codes is None:
            self._truth = np.where(targets.columns > 0, 1 - doubt, doubt)
        else:
            if scores.shape[1] > 2 * _RIVALS + 1:
                self._sample_labels(scores, targets.codes)
            others = doubt * np.exp(self._log_counts) / (scores.shape[1] - 1)
            self._truth = np.where(self._labels == targets.codes[:, None], 1 - doubt, others)
        self.scores: Values = np.take_along_axis(scores, self._labels, axis=1)

    def _sample_labels(self, scores: Values, codes: NDArray[np.intp]) -> None:
        rivals = scores.astype(np.float32)
        rivals[np.arange(len(codes)), codes] = np.inf
        order, rest = np.argsort(-rivals, axis=1), scores.shape[1] - _RIVALS - 1
        # Each of the later ones stands for a stretch of ranks, and the stretches grow.
        ends = np.arange(_RIVALS + 1) + np.geomspace(1, rest - _RIVALS + 1, _RIVALS + 1).round() - 1
        middles = _RIVALS + 1 + (ends[:-1] + ends[1:]).astype(int) // 2
        self._labels = order[:, np.r_[: _RIVALS + 1, middles]]
        self._log_counts = np.r_[np.zeros(_RIVALS + 1), np.log(np.diff(ends))]

    def pick(self, values: Values) -> Values:
        picked: Values = values[..., self._labels]
        return picked

    def __call__(self, logits: Values) -> tuple[Values, Values]:
        """Each string's weighted loss, and its gradient."""
        if self._is_multi_label:
            losses = (np.logaddexp(0, logits) - self._truth * logits).sum(axis=1)
            slopes = sigmoid(logits)
        else:
            logits = logits - logits.max(axis=1, keepdims=True)
            slopes = np.exp(logits + self._log_counts)
            totals = slopes.sum(axis=1)
            losses = np.log(totals) - np.einsum("ij,ij->i", self._truth, logits)
            slopes /= totals[:, None]
        slopes -= self._truth
        slopes *= self._weights[:, None]
        return losses * self._weights, slopes

    def of_best(self, logits: Values) -> tuple[Values, Values]:
        """The same for whether the best label is right, which is the probability that is read."""
        rows, best = np.arange(len(logits)), logits.argmax(axis=1)
        others = logits + self._log_counts
        others[rows, best] = -np.inf
        second = others.max(axis=1)
        shares = np.exp(others - second[:, None])
        totals = shares.sum(axis=1)
        odds, truth = logits[rows, best] - second - np.log(totals), self._truth[rows, best]
        shares /= -totals[:, None]
        shares[rows, best] = 1
        slopes = shares * ((sigmoid(odds) - truth) * self._weights)[:, None]
        return (np.logaddexp(0, odds) - truth * odds) * self._weights, slopes

    def mistakes(self, logits: Values) -> Values:
        truth = self._truth > 0.5
        if self._is_multi_label:
            wrong = ((logits > 0) != truth).sum(axis=1)
        else:
            wrong = logits.argmax(axis=1) != truth.argmax(axis=1)
        mistakes: Values = self._weights * wrong
        return mistakes


def _of_each_label(scores: NDArray[Any], targets: Targets) -> Values:
    is_binary = targets.codes is not None and scores.shape[1] == 1
    return np.hstack([-scores, scores]) if is_binary else scores


def _minimum(function: Callable[[Values], tuple[float, Values]], start: Values) -> Values:
    # Unlike L-BFGS-B, these wake no threads of BLAS, which would spin on the solver's cores.
    method = "BFGS" if len(start) < 50 else "CG"
    return np.asarray(minimize(function, start, jac=True, method=method, tol=1e-4).x)  # type: ignore[call-overload]


def _exp(logs: Values) -> Values:
    values: Values = np.exp(np.clip(logs, -30, 30))
    return values


def expected_step(scores: Values, per_step: Values, targets: Targets) -> float:
    """How much a label's scores grow with the log of its number of texts.

    They grow by its share of the prior, and by what is left to learn. `per_step` undoes what
    holding out the strings did to those numbers, which would otherwise hide how much was learned.
    """
    is_own = _of_each_label(targets.columns, targets) > 0

    def gap(values: Values) -> float:
        values = _of_each_label(values, targets)
        return float(values[is_own].mean() - values[~is_own].mean()) / 2

    step, of_prior, plain, gain = 0.0, 2 / is_own.shape[1], gap(scores), gap(per_step)
    for _ in range(4):
        learned = min(max(plain + step * gain, 0), 1)
        step = (1 - learned) * (of_prior + learned * (1 - of_prior))
    return step


def validation_loss(
    held: HeldOut, learned: Targets, class_weights: ClassWeights, expected: float
) -> Validation:
    """The loss of `held` at the best temperature, and after the best move of the intercepts.

    A penalty draws the scores of new strings towards the shares of the labels in `learned`, so
    that a rare label would hardly ever win. The move undoes that. Where the labels are about even,
    held-out strings cannot tell its size, which then stays near the `expected` one.
    """
    targets, scores = held.targets, _of_each_label(held.scores, held.targets)
    weights = (
        targets.weights
        * class_weights.emphasis(learned)[targets.codes if targets.codes is not None else 0]
    )
    weights /= weights.mean()
    if targets.classes is None:
        return Validation(weights * ((scores - targets.columns) ** 2).sum(axis=1), np.zeros(1))
    loss, count = _LogLoss(scores, targets, weights, len(targets)), len(targets)
    is_multi_label = targets.codes is None
    direction = np.ones(1) if is_multi_label else loss.pick(class_weights.direction(learned))

    stiffness = _STIFFNESS
    if class_weights.balances and not is_multi_label:
        stiffness += 0.5 / (class_weights.direction(learned).var() + 0.01) ** 2

    def objective(point: Values) -> tuple[float, Values]:
        scale, moves = _exp(point[0]), point[1:]
        losses, slopes = loss(scale * loss.scores + moves * direction)
        surprise = moves / scale - expected
        of_moves = (slopes * direction).sum(axis=0 if is_multi_label else None)
        of_scale = scale * np.einsum("ij,ij", slopes, loss.scores) + 0.02 * point[0]
        gradient = np.r_[
            of_scale - 2 * stiffness * np.sum(surprise * moves) / scale,
            of_moves + 2 * stiffness * surprise / scale,
        ]
        total = losses.sum() + stiffness * np.sum(surprise**2) + 0.01 * point[0] ** 2
        return total / count, gradient / count

    point = _minimum(
        objective, np.r_[1.0, np.full(scores.shape[1] if is_multi_label else 1, math.e * expected)]
    )
    logits = _exp(point[0]) * loss.scores + point[1:] * direction
    losses = loss(logits)[0] + COST_OF_A_MISTAKE * loss.mistakes(logits)
    return Validation(losses, point[1:] / _exp(point[0]))


def calibrated(
    held: HeldOut | None, strings: int, class_weights: ClassWeights, intercepts: Values
) -> Calibration:
    """`held` has some whole `strings` first, and then crops of them.

    The `intercepts` balance the n-grams of a whole string, and so overrule those of a short one.
    They may fade with a string's length, and the labels' shares take over.
    """
    flat = np.zeros(1)
    if held is None or not held.evidence[:, 0].any():
        return Calibration(flat, np.log([_CAUTIOUS_INVERSE_TEMPERATURE]), flat, 0.1)
    rows = np.flatnonzero(held.evidence[:, 0])
    evidence, targets = held.evidence[rows], held.targets[rows]
    usual_share = coarse(np.quantile(evidence[:, 0] / evidence[:, 1], 0.005) / 2)
    if targets.classes is None:
        return Calibration(
            flat, flat, flat, usual_share, usual_signs=usual_signs(None, evidence, strings)
        )
    weights = class_weights.of(targets)
    weights /= weights.mean()
    # Crops of one string are correlated, so they share its weight.
    weights *= np.where(rows < strings, 1, min(strings / max(len(rows) - strings, 1), 1))
    scores, logs = _of_each_label(held.scores[rows], targets), np.log(evidence[:, 0])
    loss = _LogLoss(scores, targets, weights, strings)
    knots, basis = spline_basis(logs, _KNOTS)

    shift, usual_total = np.zeros(scores.shape[1]), 0.0
    if class_weights.moves_intercepts and strings >= _FEWEST_TO_FADE:
        usual_total = coarse(np.quantile(held.evidence[:strings, 1], _UNUSUALLY_SHORT))
        directions = _of_each_label(np.array([intercepts, targets.columns.mean(axis=0)]), targets)
        short = shortness(evidence, usual_total)[:, None]
        shift = _best_steps(loss, basis, short * loss.pick(directions)) @ directions
        scores = scores + short * shift
        loss = _LogLoss(scores, targets, weights, strings)
    levels, powers = _best_temperature(loss, basis, is_multi_label=targets.codes is None)
    usual = usual_signs(None if targets.codes is None else scores, evidence, strings)
    shift = shift[-held.scores.shape[1] :]
    return Calibration(knots, levels, powers, usual_share, usual_total, shift, usual)


def _best_steps(loss: _LogLoss, basis: Values, moves: Values) -> Values:
    """How much of each of `moves` the scores should gain."""
    penalty = block_diag(_smoothness(0.01), np.eye(len(moves)))

    def objective(point: Values) -> tuple[float, Values]:
        scales = _exp(np.einsum("ik,k", basis, point[:_KNOTS]))
        moved = loss.scores + np.einsum("k,kij->ij", point[_KNOTS:], moves)
        losses, slopes = loss(scales[:, None] * moved)
        slopes *= scales[:, None]
        of_levels = np.einsum("i,ik", np.einsum("ij,ij->i", slopes, moved), basis)
        gradient, pull = np.r_[of_levels, np.einsum("ij,kij", slopes, moves)], penalty @ point
        return (losses.sum() + point @ pull) / len(basis), (gradient + 2 * pull) / len(basis)

    return _minimum(objective, np.r_[np.ones(_KNOTS), np.zeros(len(moves))])[_KNOTS:]


def _best_temperature(loss: _LogLoss, basis: Values, is_multi_label: bool) -> tuple[Values, Values]:
    """At each knot, the log of the inverse temperature, and its power of the best score's lead."""
    basis = np.hstack([basis, basis * log_leads(loss.scores, is_multi_label)[:, None]])
    penalty = block_diag(_smoothness(0.01), _smoothness(2.0))

    def bounded(point: Values) -> Values:
        return np.hstack([point[:_KNOTS], _STEEPEST * np.tanh(point[_KNOTS:])])

    def objective(point: Values) -> tuple[float, Values]:
        scales = _exp(np.einsum("ik,k", basis, values := bounded(point)))
        losses, slopes = (loss if is_multi_label else loss.of_best)(scales[:, None] * loss.scores)
        gradient = np.einsum("i,ik", scales * np.einsum("ij,ij->i", slopes, loss.scores), basis)
        gradient[_KNOTS:] *= _STEEPEST - values[_KNOTS:] ** 2 / _STEEPEST
        pull = penalty @ point
        return (losses.sum() + point @ pull) / len(basis), (gradient + 2 * pull) / len(basis)

    values = bounded(_minimum(objective, np.repeat([1.0, 0.0], _KNOTS)))
    return values[:_KNOTS], values[_KNOTS:]


def _smoothness(pull_to_zero: float) -> Values:
    """The matrix of a penalty on values at the knots."""
    steps = np.diff(np.eye(_KNOTS), axis=0)
    penalty: Values = 0.5 * steps.T @ steps + pull_to_zero * np.eye(_KNOTS)
    return penalty
