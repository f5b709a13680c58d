import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from wrapper_twins import words

import gramian as gr

K = gr.Intersection(n=(1, 3), normalize=True)
Y, X = words(120, seed=1), words(50, seed=2, shortest=0)


@pytest.mark.parametrize(
    "measure",
    [
        K,
        gr.Spectrum(n=1),
        gr.Fisher(n=2),
        gr.Exp(gr.JSDivergence(n=2), t="median") + K,
        gr.Definite(gr.Exp(gr.KLDivergence(n=2), t=0.2)),
    ],
    ids=repr,
)
def test_dot_products_are_the_nystroem_approximation(measure):
    model = gr.Nystroem(measure, n_components=30, random_state=0).fit(Y)
    landmarks = [Y[i] for i in model.component_indices_]
    assert list(model.components_) == landmarks
    rows, inverse = measure(X, landmarks), np.linalg.pinv(measure(landmarks), 1e-10, True)
    for budget in (1024, 0):
        with sklearn.config_context(working_memory=budget):
            features = model.transform(X)
        assert features.shape == (len(X), 30)
        assert_allclose(features @ features.T, rows @ inverse @ rows.T, atol=1e-7)
        assert_allclose(features @ model.transform(landmarks).T, rows, atol=1e-7)
    assert_array_equal(pickle.loads(pickle.dumps(model)).transform(X), model.transform(X))
    assert not hasattr(measure, "strings_")


def test_with_every_string_a_landmark_it_is_exact():
    with pytest.warns(UserWarning, match="only 120 strings"):
        features = gr.Nystroem(K).fit_transform(iter(Y))
    assert_allclose(features @ features.T, K(Y), atol=1e-9)


def test_the_seed_decides_the_landmarks():
    first, again, other = (gr.Nystroem(K, 10, seed).fit(Y).components_ for seed in (0, 0, 1))
    assert first == again != other


def test_dtype_and_out(tmp_path):
    model = gr.Nystroem(K, 10, 0)
    single = clone(model).set_params(measure__dtype=np.float32)
    expected = model.fit_transform(Y)
    assert_array_equal(single.fit_transform(Y), expected.astype(np.float32), strict=True)
    out = np.memmap(tmp_path / "features", np.float64, "w+", shape=expected.shape)
    assert model.transform(Y, out=out) is out
    assert_array_equal(out, expected)
    assert model.transform([]).shape == (0, 10)


def test_in_a_grid_search_and_with_frames():
    labels = ["abc" in s for s in Y]
    model = make_pipeline(gr.Nystroem(gr.Presence(), 40, 0), RidgeClassifier(alpha=0.01))
    search = GridSearchCV(model, {"nystroem__measure__n": [1, 3]}, cv=2).fit(Y, labels)
    assert search.best_params_ == {"nystroem__measure__n": 3}
    frame = gr.Nystroem(K, 2, 0).set_output(transform="pandas").fit_transform(Y)
    assert list(frame.columns) == ["nystroem0", "nystroem1"]


@pytest.mark.parametrize(
    ("call", "error", "reason"),
    [
        (lambda: gr.Nystroem(gr.Heat()).fit(Y), ValueError, "not positive semi-definite.*Definite"),
        (lambda: gr.Nystroem(gr.Hellinger()).fit(Y), ValueError, "a divergence"),
        (lambda: gr.Nystroem("rbf").fit(Y), TypeError, "measure='rbf'"),
        (lambda: gr.Nystroem(K, 0).fit(Y), ValueError, "n_components=0"),
        (lambda: gr.Nystroem(K).fit([]), ValueError, "X is empty"),
        (lambda: gr.Nystroem(K, 1).fit([*Y, None]), TypeError, r"X\[120\]"),
        (lambda: gr.Nystroem(K).transform(Y), NotFittedError, "not fitted"),
        (lambda: gr.Nystroem(K, 10**6).fit(["a"] * 10**6), MemoryError, "n_components"),
    ],
)
def test_refusals(call, error, reason):
    with pytest.raises(error, match=reason):
        call()


def test_a_pickle_from_a_newer_format_is_refused():
    state = gr.Nystroem(K, 5).fit(Y).__getstate__()
    state["_format_version"] += 1
    with pytest.raises(ValueError, match="newer gramian"):
        gr.Nystroem.__new__(gr.Nystroem).__setstate__(state)
