"""How like the training strings of its best label a string is.

It has two signs: the lead of its best score over the mean score, and its share of known n-grams.
Each is compared with the least that is usual among held-out strings of that length and label.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian._learn.evidence import Values, coarse

_KNOTS = 5
_FEWEST_STRINGS = 20
_UNUSUAL = 0.02
# For the log of the lead, and for the share. Familiarity is the exponential of minus their
# shortfalls at these rates, which leave a text from another domain above 0.1.
_RATES = np.array([1.0, 5.0])
# What is usual reaches at least this far below the mean, and ends this softly.
_LEAST_RANGE = np.array([0.15, 0.07])
_SOFTNESS = np.array([0.05, 0.015])


def usual_signs(
    scores: Values | None, evidence: Values, strings: int
) -> tuple[Values, Values, Values] | None:
    """Knots of log length; at each, the least usual signs; and what each label adds to those.

    The rows are of so many held-out `strings` and their crops. Only single labels have `scores`.
    """
    if strings < _FEWEST_STRINGS:
        return None
    (signs, labels), logs = _signs(scores, evidence), np.log(evidence[:, 1])
    knots, basis = spline_basis(logs, _KNOTS)
    residuals = signs - np.einsum("ik,kj->ij", basis, means := _smoothed(basis, signs))
    # Short crops say little about a label.
    weights = np.exp(np.minimum(logs - knots[-1], 0) / 2)
    offsets = np.zeros((1 if scores is None else scores.shape[1], 2))
    np.add.at(offsets, labels, residuals * weights[:, None])
    offsets /= np.bincount(labels, weights, len(offsets))[:, None] + 1
    residuals -= offsets[labels]
    spreads = np.maximum(_smoothed(basis, np.abs(residuals)), 1e-3)
    lowest = np.quantile(residuals / np.einsum("ik,kj->ij", basis, spreads), _UNUSUAL, axis=0)
    return knots, means + np.minimum(lowest * spreads, -_LEAST_RANGE), offsets


def likeness(
    usual: tuple[Values, Values, Values], scores: Values | None, evidence: Values
) -> Values:
    """Near 1 within what is `usual`, and falling towards 0 below it."""
    (knots, least, offsets), (signs, labels) = usual, _signs(scores, evidence)
    logs = np.log(np.maximum(evidence[:, 1], 1))
    bounds = np.array([np.interp(logs, knots, column) for column in least.T]).T + offsets[labels]
    shortfalls = np.logaddexp(0, (bounds - signs) / _SOFTNESS) * (_SOFTNESS * _RATES)
    return np.asarray(np.exp(-shortfalls[:, int(scores is None) :].sum(axis=1)))


def spline_basis(logs: Values, count: int) -> tuple[Values, Values]:
    """Knots over the logs of some sizes, and each one's weight in a linear interpolation."""
    first, last = (np.log(coarse(np.exp(end))) for end in (logs.min(), np.quantile(logs, 0.9)))
    knots = np.linspace(first, max(last, first + 1), count)
    return knots, np.column_stack([np.interp(logs, knots, unit) for unit in np.eye(count)])


def _signs(scores: Values | None, evidence: Values) -> tuple[Values, NDArray[Any]]:
    signs, labels = np.zeros((len(evidence), 2)), np.zeros(len(evidence), np.intp)
    if scores is not None:
        # Between two labels that are hard to tell apart, no lead at all is quite usual.
        signs[:, 0] = np.log(scores.max(axis=1) - scores.mean(axis=1) + 0.02)
        labels = scores.argmax(axis=1)
    signs[:, 1] = (evidence[:, 0] + 0.5) / (evidence[:, 1] + 0.5)
    return signs, labels


def _smoothed(basis: Values, values: Values) -> Values:
    """Least squares at the knots, of which one without rows follows its neighbours."""
    steps = np.diff(np.eye(basis.shape[1]), axis=0)
    normal = np.einsum("ik,il", basis, basis) + steps.T @ steps
    return np.asarray(np.linalg.solve(normal, np.einsum("ik,ij->kj", basis, values)))
