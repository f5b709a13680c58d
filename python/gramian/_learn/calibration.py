"""What held-out scores tell: how good they are, how to shift them, and how far to trust them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController

from gramian._learn.model import Calibration, Values, log_leads, shortness, sigmoid
from gramian._learn.targets import Targets, balancing

_KNOTS = 5
_BOUNDS = (-30.0, 30.0)
# Without evidence, a score of 1 against -1 is worth odds of about 7 to 1.
_CAUTIOUS_SHARPNESS = 1.0
# Labels whose shares differ by less than this factor count as even.
_EVEN = 1.5
# Strings shorter than all but this share of the training strings get intercepts of their own.
_UNUSUALLY_SHORT = 0.02
_FEWEST_TO_FADE = 30
# The log loss alone prefers penalties that cost accuracy, so each mistake adds this to it.
COST_OF_A_MISTAKE = 10.0


@dataclass(frozen=True)
class HeldOut:
    """Scores of strings from models that did not learn from them."""

    scores: Values
    evidence: Values
    targets: Targets


@dataclass(frozen=True)
class Judgement:
    losses: Values
    """Of each string, times its weight."""
    offsets: Values
    """What the intercepts should gain."""


class _LogLoss:
    def __init__(self, targets: Targets, weights: Values, strings: int) -> None:
        self._is_multi_label, self.weights = targets.codes is None, weights
        # As Platt does: so few strings without a mistake cannot show that there never is one.
        doubt = 1 / (strings + 2)
        if targets.codes is None:
            self._truth = np.where(targets.columns > 0, 1 - doubt, doubt)
        else:
            labels = len(targets.prior)
            self._truth = np.full((len(targets), labels), doubt / (labels - 1))
            self._truth[np.arange(len(targets)), targets.codes] = 1 - doubt

    def __call__(self, logits: Values) -> tuple[Values, Values]:
        """Each string's weighted loss, and its gradient."""
        if self._is_multi_label:
            losses = (np.logaddexp(0, logits) - self._truth * logits).sum(axis=1)
            slopes = sigmoid(logits)
        else:
            logits = logits - logits.max(axis=1, keepdims=True)
            slopes = np.exp(logits)
            totals = slopes.sum(axis=1)
            losses = np.log(totals) - np.einsum("ij,ij->i", self._truth, logits)
            slopes /= totals[:, None]
        slopes -= self._truth
        slopes *= self.weights[:, None]
        return losses * self.weights, slopes

    def mistakes(self, logits: Values) -> Values:
        truth = self._truth > 0.5
        if self._is_multi_label:
            wrong = ((logits > 0) != truth).sum(axis=1)
        else:
            wrong = logits.argmax(axis=1) != truth.argmax(axis=1)
        mistakes: Values = self.weights * wrong
        return mistakes


def _with_first_of_two(scores: Values, targets: Targets) -> Values:
    is_binary = targets.codes is not None and scores.shape[1] == 1
    return np.hstack([-scores, scores]) if is_binary else scores


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _minimum(
    function: Callable[[Values], tuple[float, Values]],
    start: Values,
    bounds: list[tuple[float, float]] | None = None,
) -> Values:
    bounds = bounds or [_BOUNDS] * len(start)
    # Threads of BLAS would gain nothing here, and then spin on the cores that the solver needs.
    with _libraries().limit(limits=1, user_api="blas"):
        found = minimize(function, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6)
    return np.asarray(found.x)


def _emphasis(prior: Values, factors: Values | None, evens_out: bool) -> tuple[Values, Values]:
    """How much each label counts, and the direction in which the intercepts may move for that."""
    if factors is not None:
        return factors, np.log(factors)
    if evens_out and prior.max() > _EVEN * prior[prior > 0].min():
        # Halfway between the labels' shares in training and equal ones.
        return (1 + balancing(prior)) / 2, np.log(balancing(prior))
    return np.ones(len(prior)), np.zeros(len(prior))


def judged(held: HeldOut, prior: Values, factors: Values | None, evens_out: bool) -> Judgement:
    """The loss of `held` after the best scaling and shifting of its scores.

    A penalty draws the scores of new strings towards the labels' shares, so that a rare label
    would hardly ever win. The shift undoes that. `factors` are the caller's weights of the labels.
    """
    targets, scores = held.targets, _with_first_of_two(held.scores, held.targets)
    weights = targets.weights / targets.weights.mean()
    if targets.classes is None:
        errors = ((scores - targets.columns) ** 2).sum(axis=1)
        return Judgement(weights * errors, np.zeros(scores.shape[1]))
    directions = np.eye(len(prior))
    if targets.codes is not None:
        emphasis, direction = _emphasis(prior, factors, evens_out)
        weights = weights * emphasis[targets.codes] / emphasis[targets.codes].mean()
        directions = (direction - direction.mean())[None, :]
    loss = _LogLoss(targets, weights, len(targets))

    def objective(point: Values) -> tuple[float, Values]:
        sharpness, moves = np.exp(point[0]), point[1:]
        losses, slopes = loss(sharpness * scores + moves @ directions)
        gradient = [
            sharpness * np.einsum("ij,ij", slopes, scores),
            *directions @ slopes.sum(axis=0),
        ]
        return losses.sum() + 0.01 * point @ point, np.array(gradient) + 0.02 * point

    point = _minimum(objective, np.r_[1.0, np.zeros(len(directions))])
    sharpness, shifts = np.exp(point[0]), point[1:] @ directions
    # Scores that tell nothing would need any offset to outweigh them.
    offsets = np.clip(shifts / sharpness, -2, 2)[-held.scores.shape[1] :]
    logits = sharpness * scores + shifts
    return Judgement(loss(logits)[0] + COST_OF_A_MISTAKE * loss.mistakes(logits), offsets)


def calibrated(
    held: HeldOut | None, strings: int, factors: Values | None, intercepts: Values | None
) -> Calibration:
    """`held` has some whole `strings` first, and then pieces of them.

    The `intercepts` balance the n-grams of a whole string, and so overrule those of a short one.
    If they are given, they may fade with a string's length, and the labels' shares take over.
    """
    flat = np.zeros(1)
    if held is None or not held.evidence[:, 0].any():
        return Calibration(flat, np.log([_CAUTIOUS_SHARPNESS]), flat, 0.1)
    rows = np.flatnonzero(held.evidence[:, 0])
    evidence, targets = held.evidence[rows], held.targets[rows]
    usual_share = float(np.quantile(evidence[:, 0] / evidence[:, 1], 0.005)) / 2
    if targets.classes is None:
        return Calibration(flat, flat, flat, usual_share)
    weights = targets.weights * (1 if factors is None else factors[targets.codes])
    # The pieces of one string are not independent witnesses.
    weights *= np.where(rows < strings, 1, min(strings / max(len(rows) - strings, 1), 1))
    loss = _LogLoss(targets, weights / targets.weights.mean(), strings)
    scores, logs = _with_first_of_two(held.scores[rows], targets), np.log(evidence[:, 0])
    knots = np.linspace(logs.min(), max(np.quantile(logs, 0.9), logs.min() + 1), _KNOTS)
    basis = np.column_stack([np.interp(logs, knots, unit) for unit in np.eye(_KNOTS)])

    usual_total, shift = 0.0, np.zeros(scores.shape[1])
    if intercepts is not None and strings >= _FEWEST_TO_FADE:
        usual_total = float(np.quantile(held.evidence[:strings, 1], _UNUSUALLY_SHORT))
        short = shortness(evidence, usual_total)
        directions = _with_first_of_two(np.array([intercepts, targets.columns.mean(0)]), targets)
        shift = _best_shift(loss, scores, basis, short, directions)
        scores = scores + np.outer(short, shift)
    levels, powers = _best_sharpness(loss, scores, basis, log_leads(scores, targets.codes is None))
    shift = shift[-held.scores.shape[1] :]
    return Calibration(knots, levels, powers, usual_share, usual_total, shift)


def _smoothness(pull_to_zero: float) -> Values:
    """The matrix of a penalty on values at the knots."""
    steps = np.diff(np.eye(_KNOTS), axis=0)
    penalty: Values = 0.5 * steps.T @ steps + pull_to_zero * np.eye(_KNOTS)
    return penalty


def _best_shift(
    loss: _LogLoss, scores: Values, basis: Values, short: Values, directions: Values
) -> Values:
    penalty = block_diag(_smoothness(0.01), np.eye(len(directions)))

    def objective(point: Values) -> tuple[float, Values]:
        sharpness = np.exp(basis @ point[:_KNOTS])
        moved = scores + np.outer(short, point[_KNOTS:] @ directions)
        losses, slopes = loss(sharpness[:, None] * moved)
        of_levels = (sharpness * np.einsum("ij,ij->i", slopes, moved)) @ basis
        gradient = np.r_[of_levels, directions @ ((sharpness * short) @ slopes)]
        return losses.sum() + point @ penalty @ point, gradient + 2 * penalty @ point

    return _minimum(objective, np.r_[np.ones(_KNOTS), 0, 0])[_KNOTS:] @ directions


def _best_sharpness(
    loss: _LogLoss, scores: Values, basis: Values, leads: Values
) -> tuple[Values, Values]:
    basis = np.hstack([basis, basis * leads[:, None]])
    penalty = block_diag(_smoothness(0.01), _smoothness(2.0))

    def objective(point: Values) -> tuple[float, Values]:
        sharpness = np.exp(basis @ point)
        losses, slopes = loss(sharpness[:, None] * scores)
        gradient = (sharpness * np.einsum("ij,ij->i", slopes, scores)) @ basis
        return losses.sum() + point @ penalty @ point, gradient + 2 * penalty @ point

    # Above a power of -1, a larger lead still means a larger probability.
    bounds = [_BOUNDS] * _KNOTS + [(-0.9, 0.9)] * _KNOTS
    point = _minimum(objective, np.repeat([1.0, 0.0], _KNOTS), bounds)
    return point[:_KNOTS], point[_KNOTS:]
