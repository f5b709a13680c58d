"""Feature maps, explanations and the n-gram functions."""

from collections import Counter

import naive_ngrams as naive
import numpy as np
import pytest
from samples import relatives, texts
from scipy.stats import entropy
from sklearn.base import clone
from sklearn.svm import SVC, LinearSVC

import gramian as gr

X, Y = [*texts(8, 50, "ACGT x", seed=1), ""], [*texts(20, 40, "ACG T"), ""]


@pytest.mark.parametrize("kernel", [gr.Intersection, gr.Spectrum, gr.Presence])
@pytest.mark.parametrize(
    "parameters",
    [
        {"n": 2},
        {"n": (1, 3), "decay": 0.5, "normalize": True},
        {"n": (2, None)},
        {"n": (1, 2), "unit": "word"},
        {"n": 3, "unit": "dna-canonical"},
    ],
    ids=str,
)
def test_features_multiply_to_the_matrix(kernel, parameters):
    fitted = kernel(**parameters).fit(Y)
    columns = fitted.features(Y)
    assert columns.has_canonical_format
    assert len(set(fitted.feature_names())) == columns.shape[1]
    np.testing.assert_allclose((columns @ columns.T).toarray(), fitted(Y))
    np.testing.assert_allclose((fitted.features(X) @ columns.T).toarray(), fitted(X, Y))


@pytest.mark.parametrize(
    ("n", "unit"), [(2, "char"), (45, "char"), (2, "byte"), (40, "dna-canonical")]
)
def test_each_column_is_what_its_name_says(n, unit):
    strings = [s + s[:60] for s in relatives(5, 90, "ACGT")] + ["é😀\ud800"]
    counts = [naive.count(s, n, unit) for s in strings]
    unary = gr.Intersection(n, unit=unit).fit(strings)
    names = unary.feature_names()
    assert names == sorted(names)
    expected = [[count[gram] >= level for gram, level in names] for count in counts]
    np.testing.assert_array_equal(unary.features(strings).toarray(), expected)


def test_features_do_not_depend_on_the_threads():
    strings = texts(400, 800, "abcdefgh")
    one, three = (gr.Intersection(n=4, n_jobs=n).fit(strings).features(strings) for n in (1, 3))
    assert (one != three).nnz == 0


def test_features_suit_a_linear_model():
    fitted = gr.Spectrum(n=1, normalize=True).fit(["aab", "bba"])
    model = LinearSVC().fit(fitted.features(["aab", "bba"]), ["A", "B"])
    assert model.predict(fitted.features(["aaa", "bbb"])).tolist() == ["A", "B"]


SUMS = [
    gr.Intersection(),
    gr.Spectrum(),
    gr.Presence(),
    gr.JensenShannon(),
    gr.JensenTsallis(q=1.4, weighting="length"),
    gr.Bhattacharyya(),
    gr.Bhattacharyya(smoothing=0.5),
    gr.Bhattacharyya(smoothing=0.5, posterior=True),
    gr.Fisher(),
]


@pytest.mark.parametrize("kernel", SUMS, ids=repr)
@pytest.mark.parametrize("normalize", [False, True])
def test_shares_add_up(kernel, normalize):
    kernel = clone(kernel).set_params(n=(1, 3), decay=0.8, normalize=normalize)
    weights = np.random.default_rng(0).normal(size=len(Y))
    for s in (X[0], X[1], ""):
        shares = [share for _, share in kernel.explain(s, Y, weights)]
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) == pytest.approx(kernel([s], Y)[0] @ weights, rel=1e-10, abs=1e-12)


def test_each_share_is_that_of_its_ngram():
    expected = Counter()
    for n in range(2, 60):
        for t in Y:
            expected.update(
                {g: c / 2**n for g, c in (naive.count(Y[0], n) & naive.count(t, n)).items()}
            )
    assert dict(gr.Intersection(n=(2, None), decay=0.5).explain(Y[0], Y)) == pytest.approx(expected)


def test_shares_explain_the_decision_of_an_svm():
    kernel, labels = gr.Fisher(n=2).fit(Y), np.arange(len(Y)) % 2
    svm = SVC(kernel="precomputed").fit(kernel.transform(Y), labels)
    shares = kernel.explain(X[0], [Y[i] for i in svm.support_], svm.dual_coef_)
    decision = svm.decision_function(kernel.transform(X[:1]))[0]
    assert sum(share for _, share in shares) + svm.intercept_[0] == pytest.approx(decision)


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1], r"shape \(1,\), but Y has 2"), ([1, np.nan], r"weights\[1\] is nan")],
)
def test_wrong_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        gr.Spectrum().explain("abc", ["abc", "bcd"], weights)


@pytest.mark.parametrize("s", ["lenny leonard", "", b"ab\xffab", ["a", 1, "a", 1, -5], "é😀é😀"])
@pytest.mark.parametrize("n", [1, 2, 20])
def test_ngrams(s, n):
    assert gr.ngrams(s, n) == naive.count(s, n)


def test_jensen_shannon_of_several():
    strings, weights = ["aabc", "abbb", "ccca"], np.array([1, 2, 5])
    p = np.array([[2, 1, 1], [1, 3, 0], [1, 0, 3]]) / 4
    expected = entropy(weights @ p) - weights / 8 @ entropy(p, axis=1)
    assert gr.jensen_shannon(strings, n=1, weights=weights) == pytest.approx(expected)


@pytest.mark.parametrize("pair", [Y[:2], [Y[0], Y[0]], [Y[0], ""]])
def test_jensen_shannon_of_two_is_the_divergence(pair):
    expected = gr.JSDivergence(n=(1, 3), decay=0.5).pair(*pair)
    assert gr.jensen_shannon(pair, n=(1, 3), decay=0.5) == pytest.approx(expected, abs=1e-12)
