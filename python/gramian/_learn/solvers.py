"""The two losses, each with a free intercept, on a kernel matrix and on dense features.

All minimise ``Σ loss(target_i, score_i) / ridge_i + |w|²``, as the core's solver does.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.svm import SVC, LinearSVC

from gramian._learn.model import Values
from gramian._learn.ridge import KernelRidge

Columns = NDArray[np.float32]
# The squared hinge is a hard margin on a kernel with the ridges on its diagonal.
_HARD = 1e12


def on_matrix(matrix: Values, targets: Columns, ridges: Values, loss: str) -> tuple[Values, Values]:
    """The dual coefficients and the intercepts. Overwrites `matrix`."""
    if loss == "squared":
        ridge = KernelRidge(matrix, targets, ridges)
        return ridge.duals, ridge.intercepts
    matrix[np.diag_indices(len(matrix))] += ridges
    duals, intercepts = np.zeros(targets.shape), targets[0].astype(np.float64)
    tolerance = 1e-6 if len(matrix) < 1000 else 1e-3
    for output in _varied(targets):
        svm = SVC(C=_HARD, kernel="precomputed", tol=tolerance)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm.fit(matrix, targets[:, output].astype(np.int8))
        duals[svm.support_, output], intercepts[output] = svm.dual_coef_[0], svm.intercept_[0]
    return duals, intercepts


def on_features(
    features: Any, targets: Columns, ridges: Values, loss: str
) -> tuple[Values, Values]:
    """The weights and the intercepts. Overwrites `features`."""
    if loss == "squared":
        ridge = Ridge(1.0, copy_X=False).fit(features, targets.astype(features.dtype), 1 / ridges)
        return ridge.coef_.reshape(targets.shape[1], -1).T, np.atleast_1d(ridge.intercept_)
    centre = features.mean(axis=0)
    features -= centre
    weights = np.zeros((features.shape[1], targets.shape[1]))
    intercepts = targets[0].astype(np.float64)
    # LIBLINEAR penalises the intercept, which a large constant feature makes negligible.
    constant = 30 * np.linalg.norm(features[:1000], axis=1).mean() + 1e-6
    for output in _varied(targets):
        svm = LinearSVC(C=0.5, dual=False, intercept_scaling=constant, tol=1e-6)
        svm.fit(features, targets[:, output], 1 / ridges)
        weights[:, output], intercepts[output] = svm.coef_[0], svm.intercept_[0]
    return weights, intercepts - centre @ weights


def _varied(targets: Columns) -> NDArray[np.intp]:
    return np.flatnonzero(np.ptp(targets, axis=0))
