"""Aligned finds the weights of greatest centred alignment, and then keeps them."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from samples import texts
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import gramian as gr

pytestmark = pytest.mark.filterwarnings("error")
X = texts(60, 40, "abcd ", seed=1, shortest=15)
NEW = texts(5, 40, "abcd ", seed=2, shortest=15)
PARTS = [
    gr.Spectrum(n=1, normalize=True),
    1000 * gr.Spectrum(n=2),
    gr.Presence(n=3, normalize=True) + 1e4,
    gr.Exp(gr.JSDivergence(n=2), "median"),
    gr.Definite(gr.KLDivergence(n=1), "shift"),
]
NUMBERS = np.array([s.count("ab") - 20 * s.count("c") / len(s) for s in X])
LABELS = np.array(["low", "middle", "high"])[np.argsort(np.argsort(NUMBERS)) // 20]
ONE_HOT = LABELS[:, None] == np.unique(LABELS)


def naive_weights(columns):
    """The non-negative regression of the targets' centred matrix on the kernels'."""
    centring = np.eye(len(X)) - 1 / len(X)
    columns = np.asarray(columns, float).reshape(len(X), -1)
    cells = np.stack([(centring @ part(X) @ centring).ravel() for part in PARTS], axis=1)
    sizes = np.linalg.norm(cells, axis=0)
    weights = nnls(cells / sizes, (centring @ columns @ columns.T @ centring).ravel())[0] / sizes
    return weights / weights.sum()


@pytest.mark.parametrize("budget", [1024, 0], ids=["at once", "in bands"])
@pytest.mark.parametrize(
    ("y", "columns"),
    [
        (NUMBERS + 1e6, NUMBERS),
        (LABELS, ONE_HOT),
        (pd.Series(LABELS, dtype="category"), ONE_HOT),
        (ONE_HOT.argmax(axis=1), ONE_HOT),
        (ONE_HOT[:, :2], ONE_HOT[:, :2]),
        (NUMBERS > -2, NUMBERS > -2),
        ((100 * NUMBERS).astype(int),) * 2,
    ],
    ids=["numbers", "labels", "categories", "codes", "two columns", "flags", "integers"],
)
def test_the_weights_are_those_of_the_definition(y, columns, budget):
    with sklearn.config_context(working_memory=budget):
        weights = gr.Aligned(PARTS).fit(X, y).weights_
    assert (weights > 0).sum() > 1
    assert_allclose(weights, naive_weights(columns), rtol=1e-5, atol=1e-12)


def test_the_weights_then_count_as_parameters():
    kernel = gr.Aligned(PARTS)
    square = kernel.fit_transform(iter(X), LABELS)
    assert_allclose(square, sum(w * k(X) for w, k in zip(kernel.weights_, PARTS, strict=True)))
    rows = sum(w * k(NEW, X) for w, k in zip(kernel.weights_, PARTS, strict=True))
    opened = pickle.loads(pickle.dumps(kernel))
    for got in kernel.transform(NEW), opened.transform(NEW), kernel.measure_(NEW, X):
        assert_allclose(got, rows)
    assert_allclose((2 * kernel)(NEW, X), 2 * rows)
    assert_allclose(kernel.fit(NEW).fit(X).transform(NEW), rows)
    assert not np.allclose(kernel.fit(X, NUMBERS).transform(NEW), rows)


def test_without_targets_the_kernels_weigh_the_same_with_a_warning():
    kernel = clone(gr.Aligned(PARTS[:2]).fit(X, LABELS))
    assert not hasattr(kernel, "measure_")
    with pytest.warns(UserWarning, match="no targets"):
        assert_allclose(kernel(X), (PARTS[0](X) + PARTS[1](X)) / 2)


def test_copies_share_a_weight_and_a_constant_gets_none():
    constant = 0 * PARTS[1] + 0.1
    weights = gr.Aligned([PARTS[0], constant, PARTS[0]]).fit(X, LABELS).weights_
    assert_allclose(weights, [0.5, 0, 0.5], atol=1e-5)
    with pytest.warns(UserWarning, match="None of measures"):
        assert_array_equal(gr.Aligned([constant] * 2).fit(X, LABELS).weights_, [0.5, 0.5])


def test_a_pipeline_hands_over_the_labels_and_the_sum_is_explained():
    model = make_pipeline(gr.Aligned(PARTS[:2]), SVC(kernel="precomputed")).fit(X, LABELS)
    shares = model[0].explain(NEW[0], X, NUMBERS)
    assert sum(share for _, share in shares) == pytest.approx(model[0](NEW, X)[0] @ NUMBERS)


@pytest.mark.parametrize(
    ("measures", "y", "error", "reason"),
    [
        (PARTS[0], LABELS, TypeError, "list of kernels"),
        ([], LABELS, ValueError, "empty"),
        ([PARTS[0], "spectrum"], LABELS, TypeError, r"measures\[1\]"),
        ([PARTS[0], gr.Hellinger()], LABELS, ValueError, r"measures\[1\] is the divergence"),
        (PARTS, LABELS[1:], ValueError, "X has 60 strings"),
        (PARTS, ["a"] * 60, ValueError, "two different"),
        (PARTS, [0.1] * 60, ValueError, "two different"),
        (PARTS, [*LABELS[1:], None], ValueError, r"y\[59\]"),
        (PARTS, pd.Series([*LABELS[1:], None], dtype="string"), ValueError, r"y\[59\]"),
        (PARTS, [*NUMBERS[1:], np.nan], ValueError, r"y\[59\]"),
    ],
)
def test_refusals_give_the_reason(measures, y, error, reason):
    with pytest.raises(error, match=reason):
        gr.Aligned(measures).fit(X, y)


def test_a_failed_fit_changes_nothing_and_stale_weights_are_refused():
    kernel = gr.Aligned(PARTS[:2]).fit(X, LABELS)
    rows = kernel.transform(NEW)
    with pytest.raises(ValueError, match="shape"):
        kernel.fit_transform(X, NUMBERS, out=np.empty((1, 1)))
    assert_array_equal(kernel.transform(NEW), rows)
    with pytest.raises(ValueError, match="learned for 2 kernels"):
        kernel.set_params(measures=PARTS).transform(NEW)
    assert len(kernel.fit(X, LABELS).weights_) == len(PARTS)
