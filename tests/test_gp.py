"""StringKernel follows scikit-learn's protocol, and its gradients are right."""

import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from packaging.version import parse as parse_version
from samples import texts
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, WhiteKernel

import gramian as gr
from gramian.gp import StringKernel

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:.*no n-grams"
)
X = [*texts(30, 25, "acgt", seed=1, shortest=8), ""]
NEW = texts(6, 25, "acgt", seed=2, shortest=8)
Y = np.array([s.count("ac") - s.count("ga") for s in X], float)
RANGE = gr.Spectrum(n=(1, 4), decay=0.6, normalize=True)
KERNELS = [
    (StringKernel(gr.Spectrum(n=(1, 4), decay=0.6, dtype=np.float32)), 1),
    (StringKernel(RANGE), 1),
    (StringKernel(gr.Intersection(n=(2, None), decay=0.5, normalize=True)), 1),
    (StringKernel(RANGE + 0.5 * gr.Presence(n=(2, 3), decay=2.0)), 2),
    (StringKernel(gr.Subsequence(n=2, gap_decay=0.4)), 1),
    (StringKernel(gr.Subsequence(n=(1, 3), gap_decay=0.7, decay=1.5, normalize=True)), 2),
    (StringKernel(gr.Exp(gr.JSDivergence(n=(1, 2), decay=0.3))), 1),
    (ConstantKernel(2.0) * StringKernel(RANGE) + StringKernel(gr.Spectrum()) + WhiteKernel(), 3),
    (StringKernel(RANGE) * StringKernel(gr.Spectrum(n=(1, 2)), decay_bounds="fixed"), 1),
]


@pytest.mark.parametrize(("kernel", "count"), KERNELS, ids=str)
def test_gradients_agree_with_central_differences(kernel, count):
    matrix, gradient = kernel(X, eval_gradient=True)
    assert gradient.shape == (len(X), len(X), count)
    assert kernel.bounds.shape == (count, 2)
    assert_array_equal(matrix, kernel(X))
    assert_allclose(kernel.diag(X), matrix.diagonal())
    for axis, step in enumerate(1e-4 * np.eye(count)):
        up, down = (kernel.clone_with_theta(kernel.theta + s)(X) for s in (step, -step))
        assert np.abs(gradient[:, :, axis]).max() > 1e-3
        assert_allclose(gradient[:, :, axis], (up - down) / 2e-4, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(("high", "decay"), [(4, 0.3), (4, 5.0), (None, 1.0)])
def test_the_gradient_of_a_decay_is_that_of_its_polynomial(high, decay):
    gradient = StringKernel(gr.Spectrum(n=(1, high), decay=decay))(X, eval_gradient=True)[1]
    lowest = round(np.log2(gr.Spectrum(n=(1, 2), decay=2.0).pair("a", "a")))
    powers = {n: n - 1 + lowest for n in range(1, (high or 25) + 1)}
    expected = sum(power * decay**power * gr.Spectrum(n=n)(X) for n, power in powers.items())
    assert_allclose(gradient[:, :, 0], expected, rtol=1e-7, atol=1e-6)


@pytest.mark.parametrize("gap_decay", [0.05, 0.5, 1.0])
def test_the_gradient_of_a_gap_decay_weighs_each_subsequence_by_its_spans(gap_decay):
    kernel = StringKernel(gr.Subsequence(n=2, gap_decay=gap_decay))
    gradient = kernel(["cat", "cart"], eval_gradient=True)[1]
    # ca, at and ct span 4, 5 and 7 symbols of the two words together.
    assert gradient[0, 1, 0] == pytest.approx(sum(k * gap_decay**k for k in (4, 5, 7)), rel=1e-8)


def test_a_regression_finds_the_gap_decay_that_made_its_targets():
    strings = texts(90, 15, "acgt", seed=3, shortest=8)
    source = gr.Subsequence(n=3, gap_decay=0.8, normalize=True)
    covariance = source(strings) + 1e-4 * np.eye(90)
    targets = np.linalg.cholesky(covariance) @ np.random.default_rng(0).normal(size=90)
    kernel = StringKernel(clone(source).set_params(gap_decay=0.3))
    process = GaussianProcessRegressor(kernel, alpha=1e-4).fit(strings, targets)
    assert process.kernel_.measure.gap_decay == pytest.approx(0.8, abs=0.05)


def test_a_regression_is_the_textbook_one_and_tunes_a_copy():
    kernel = ConstantKernel() * StringKernel(RANGE) + WhiteKernel(0.1)
    process = GaussianProcessRegressor(kernel, alpha=0).fit(X, Y)
    assert process.log_marginal_likelihood_value_ > process.log_marginal_likelihood(kernel.theta)
    scale, decay, noise = np.exp(process.kernel_.theta)
    assert RANGE.decay == 0.6 != decay
    assert not hasattr(process.kernel_.k1.k2, "_training")
    tuned = scale * clone(RANGE).set_params(decay=decay)
    gain = np.linalg.solve(tuned(X) + noise * np.eye(len(X)), tuned(X, NEW))
    mean, deviation = pickle.loads(pickle.dumps(process)).predict(NEW, return_std=True)
    assert_allclose(mean, Y @ gain, atol=1e-6)
    assert_allclose(deviation**2, scale + noise - (gain * tuned(X, NEW)).sum(axis=0), atol=1e-6)


def test_a_classifier_takes_it_too():
    process = GaussianProcessClassifier(ConstantKernel() * StringKernel(RANGE)).fit(X, Y > 0)
    assert process.score(X, Y > 0) > 0.9


@pytest.mark.xfail(
    parse_version(sklearn.__version__) >= parse_version("1.10"),
    reason="its optimiser clones the kernel at each step, which loses the kept matrix",
    strict=True,
)
def test_a_matrix_is_computed_once_while_only_other_kernels_move(monkeypatch):
    calls, call = [], gr.Spectrum.__call__
    monkeypatch.setattr(gr.Spectrum, "__call__", lambda *given: calls.append(1) or call(*given))
    kernel = ConstantKernel() * StringKernel(gr.Spectrum()) + WhiteKernel()
    GaussianProcessRegressor(kernel).fit(X, Y)
    assert len(calls) == 1


def test_a_kept_matrix_is_never_stale():
    kernel = StringKernel(gr.Spectrum(n=2))
    kernel(X, eval_gradient=True)[0][:] = 0
    assert_array_equal(kernel(X, eval_gradient=True)[0], gr.Spectrum(n=2)(X))
    assert_array_equal(kernel(X[::-1], eval_gradient=True)[0], gr.Spectrum(n=2)(X[::-1]))
    assert_array_equal(kernel.set_params(measure__n=3)(X[::-1]), gr.Spectrum(n=3)(X[::-1]))


def test_a_clone_is_equal_and_keeps_aligned_weights():
    aligned = gr.Aligned([RANGE, gr.Presence(n=2)]).fit(X, Y)
    kernel = StringKernel(aligned)
    assert clone(kernel) == kernel != StringKernel(clone(aligned))
    assert_array_equal(clone(kernel)(NEW, X), aligned(NEW, X))


@pytest.mark.parametrize(
    ("kernel", "error", "reason"),
    [
        (StringKernel("spectrum"), TypeError, "must be one of"),
        (StringKernel(gr.Hellinger()), ValueError, "is a divergence"),
        (StringKernel(gr.Heat()), ValueError, "not positive semi-definite"),
        (StringKernel(gr.Fisher()), ValueError, "learns from its columns"),
        (StringKernel(RANGE, decay_bounds=(2, 1)), ValueError, "ends below"),
        (StringKernel(RANGE, decay_bounds=(0, 1)), ValueError, r"decay_bounds\[0\]"),
        (StringKernel(RANGE, decay_bounds="free"), ValueError, "or 'fixed'"),
    ],
)
def test_refusals_give_the_reason(kernel, error, reason):
    with pytest.raises(error, match=reason):
        GaussianProcessRegressor(kernel).fit(X, Y)
