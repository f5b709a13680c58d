"""What held-out scores tell: how good they are, how to shift them, and how far to trust them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from gramian._learn.model import Calibration, Values, sigmoid
from gramian._learn.targets import Targets, balancing

_KNOTS = 5
# Without evidence, a score of 1 against -1 is worth odds of about 7 to 1.
_CAUTIOUS_SHARPNESS = 1.0
# Labels whose shares differ by less than this factor count as even.
_EVEN = 1.5
# The log loss alone prefers penalties that cost accuracy, so each mistake adds this to it.
_COST_OF_A_MISTAKE = 10.0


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


def _by_label(held: HeldOut) -> Values:
    is_binary = held.targets.codes is not None and held.scores.shape[1] == 1
    return np.hstack([-held.scores, held.scores]) if is_binary else held.scores


def _minimum(function: Callable[[Values], tuple[float, Values]], start: Values) -> Values:
    bounds = [(-30.0, 30.0)] * len(start)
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
    targets, scores = held.targets, _by_label(held)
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
    return Judgement(loss(logits)[0] + _COST_OF_A_MISTAKE * loss.mistakes(logits), offsets)


def calibrated(held: HeldOut | None, strings: int, factors: Values | None) -> Calibration:
    """`held` has some whole `strings` first, and then pieces of them."""
    if held is None or not held.evidence[:, 0].any():
        return Calibration(np.zeros(1), np.log([_CAUTIOUS_SHARPNESS]), 0.1)
    is_known = held.evidence[:, 0] > 0
    known, total = held.evidence[is_known].T
    least_usual_share = float(np.quantile(known / total, 0.005)) / 2
    if held.targets.classes is None:
        return Calibration(np.zeros(1), np.zeros(1), least_usual_share)
    rows = np.flatnonzero(is_known)
    scores, targets, logs = _by_label(held)[rows], held.targets[rows], np.log(known)
    weights = targets.weights * (1 if factors is None else factors[targets.codes])
    # The pieces of one string are not independent witnesses.
    weights *= np.where(rows < strings, 1, min(strings / max(len(rows) - strings, 1), 1))
    loss = _LogLoss(targets, weights / targets.weights.mean(), strings)
    knots = np.linspace(logs.min(), max(np.quantile(logs, 0.9), logs.min() + 1), _KNOTS)
    basis = np.column_stack([np.interp(logs, knots, unit) for unit in np.eye(_KNOTS)])
    steps = np.diff(np.eye(_KNOTS), axis=0)
    penalty = 0.5 * steps.T @ steps + 0.01 * np.eye(_KNOTS)

    def objective(point: Values) -> tuple[float, Values]:
        sharpness = np.exp(basis @ point)
        losses, slopes = loss(sharpness[:, None] * scores)
        gradient = (sharpness * np.einsum("ij,ij->i", slopes, scores)) @ basis
        return losses.sum() + point @ penalty @ point, gradient + 2 * penalty @ point

    return Calibration(knots, _minimum(objective, np.ones(_KNOTS)), least_usual_share)
