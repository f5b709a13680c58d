"""Leaving rows out in closed form, against fitting without them."""

import numpy as np
import pytest

from gramian._learn.ridge import KernelRidge


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    features = random.normal(1, size=(12, 7))
    return features @ features.T, random.normal(size=(12, 3)), random.uniform(0.1, 2, 12)


def solved_without(out, kernel, targets, ridges):
    kept = np.delete(np.arange(len(kernel)), out)
    system = np.ones((len(kept) + 1,) * 2)
    system[:-1, :-1], system[-1, -1] = kernel[np.ix_(kept, kept)] + np.diag(ridges[kept]), 0
    solution = np.linalg.solve(system, np.vstack([targets[kept], np.zeros(targets.shape[1])]))
    duals = np.zeros(targets.shape)
    duals[kept] = solution[:-1]
    return duals, solution[-1]


@pytest.mark.parametrize("constant", [0, -100])
def test_without_some_rows(problem, constant):
    kernel, targets, ridges = problem
    ridge = KernelRidge(kernel + constant, targets, ridges)
    for out in ([], [3], [0, 5, 11]):
        found = ridge.without(np.array(out)) if out else (ridge.duals, ridge.intercepts)
        for own, expected in zip(found, solved_without(out, *problem), strict=True):
            np.testing.assert_allclose(own, expected, atol=1e-9)


@pytest.mark.parametrize("groups", [None, np.array([0, 0, 1, 2, 2, 2, 3, 4, 5, 0, 6, 6])])
def test_left_out_scores(problem, groups):
    kernel, targets, ridges = problem
    scores = KernelRidge(kernel.copy(), targets, ridges).left_out(groups)
    for row in range(12):
        out = [row] if groups is None else np.flatnonzero(groups == groups[row])
        duals, intercepts = solved_without(out, *problem)
        np.testing.assert_allclose(scores[row], kernel[row] @ duals + intercepts, atol=1e-9)
