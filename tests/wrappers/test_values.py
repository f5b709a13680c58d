"""Every wrapper against its definition, whole and in blocks."""

import pickle

import numpy as np
import pytest
import sklearn
from featureless import unmatched
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from wrapper_twins import WRAPPERS, best, column_means, definite, joint, off_diagonal, words

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore:.*not normalised", "ignore:.*no n-grams")

# More than one tile of the smallest size each way, with duplicates and strings shorter than n.
Y = words(90, seed=1)
X = [*words(50, seed=2, alphabet="abcd"), Y[3], Y[40]]
BUDGETS = pytest.mark.parametrize("budget", [1024, 0])
REPAIRED = [
    gr.Definite(inner, repair)
    for inner in (gr.Exp(gr.KLDivergence(n=2), t=0.2), gr.KLDivergence(n=2), gr.Hellinger(n=1))
    for repair in ("clip", "shift")
] + [gr.Definite(gr.Centered(gr.JSDivergence(n=2))), gr.Definite(gr.Spectrum(n=1))]
NESTED_REPAIRS = [
    gr.Distance(gr.Definite(gr.Heat(n=1, t=9))),
    gr.Distance(gr.Definite(gr.KLDivergence(n=2), "shift")),
    gr.Exp(gr.Centered(gr.Distance(gr.Definite(gr.JSDivergence(n=2), "shift"))), t=0.1),
    gr.Exp(gr.Centered(gr.Distance(gr.Definite(gr.JSDivergence(n=2)))), t=0.1),
    2 * gr.Definite(gr.Hellinger(n=2)) + gr.Spectrum(n=2),
]


def close(actual, expected):
    # A root magnifies rounding near 0.
    assert_allclose(actual, expected, rtol=1e-9, atol=1e-7)


@pytest.mark.parametrize("measure", WRAPPERS, ids=repr)
def test_values_follow_the_definition(measure):
    expected, count = joint(measure, Y + X, len(Y)), len(Y)
    for budget in (1024, 0):
        with sklearn.config_context(working_memory=budget):
            close(measure(Y), expected[:count, :count])
            close(measure(Y, list(Y)), expected[:count, :count])
            close(measure(X, Y), expected[count:, :count])
            fitted = clone(measure).fit(Y)
            close(fitted.transform(X), expected[count:, :count])
            close(fitted.transform(X[7:8]), expected[count + 7 : count + 8, :count])
            close(fitted.diag(Y + X), np.diag(expected))
    for i, j in [(0, 1), (5, 5), (95, 2), (2, 95), (95, 96), (97, 97)]:
        close(fitted.pair((Y + X)[i], (Y + X)[j]), expected[i, j])


@BUDGETS
@pytest.mark.parametrize("measure", REPAIRED, ids=repr)
def test_repairs_follow_the_definition(measure, budget):
    train, rows = definite(measure, X, Y)
    fitted = clone(measure)
    with sklearn.config_context(working_memory=budget):
        for matrix in measure(Y), measure(Y, Y), fitted.fit_transform(Y):
            close(matrix, train)
        close(measure(X, Y), rows)
        close(fitted.transform(X), rows)
        close(fitted.transform(Y)[[3, 40]], rows[-2:])
        close(fitted.diag(Y), np.diag(fitted.transform(Y)))
        close(fitted.diag(X[:3]), [fitted.pair(s, s) for s in X[:3]])
    close(fitted.pair(X[4], Y[9]), rows[4, 9])
    close(fitted.pair(X[4], X[5]), fitted.pair(X[5], X[4]))


def test_clipping_is_a_feature_map_for_new_strings():
    inner = gr.Exp(gr.KLDivergence(n=2), t=0.2)
    assert np.linalg.eigvalsh(inner(Y)).min() < -1e-3
    fitted, strings = gr.Definite(inner).fit(Y), X[:10] + Y[:10]
    matrix = [[fitted.pair(s, t) for t in strings] for s in strings]
    assert np.linalg.eigvalsh(matrix).min() > -1e-9


@pytest.mark.parametrize("repair", ["clip", "shift"])
@pytest.mark.parametrize("strings", [["ab", "cd"], ["ab", "ab", "ab"], list("abcdefg")])
def test_equidistant_strings_have_no_similarities(strings, repair):
    assert not gr.Definite(gr.JSDivergence(n=1), repair)(strings).any()


@pytest.mark.parametrize("measure", WRAPPERS + REPAIRED + NESTED_REPAIRS, ids=repr)
def test_claims_hold_and_results_survive_blocks_and_pickling(measure):
    fitted = clone(measure)
    matrix, rows = fitted.fit_transform(Y), fitted.transform(X)
    assert measure.is_symmetric == np.allclose(matrix, matrix.T, rtol=0, atol=1e-12)
    if measure.is_psd:
        assert np.linalg.eigvalsh(matrix).min() > -1e-9 * np.abs(matrix).max()
    restored = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(restored.transform(X), rows)
    with sklearn.config_context(working_memory=0):
        close(restored.transform(X), rows)
        for query, expected in (None, matrix), (X, rows):
            values, _ = best(expected, 3, measure.is_kernel, query is None)
            values[unmatched(measure, query or Y)] = np.nan
            close(restored.nearest(query, k=3)[0], values)


@BUDGETS
@pytest.mark.parametrize("measure", WRAPPERS, ids=repr)
def test_float32_is_rounded_once(measure, budget, tmp_path):
    single = clone(measure).set_params(dtype=np.float32)
    with sklearn.config_context(working_memory=budget):
        assert_array_equal(single(Y), measure(Y).astype(np.float32))
        assert_array_equal(single(X, Y), measure(X, Y).astype(np.float32))
        out = np.memmap(tmp_path / "out", np.float64, "w+", shape=(len(Y), len(Y)))
        assert measure(Y, out=out) is out
        close(out, measure(Y))


@pytest.mark.parametrize("measure", WRAPPERS[:4], ids=repr)
def test_no_rows(measure):
    fitted = clone(measure).fit(Y)
    assert fitted.transform([]).shape == (0, len(Y))
    assert fitted.diag([]).shape == (0,)
    assert fitted.nearest([], k=2)[1].shape == (0, 2)
    assert fitted.within([], 0.5).shape == (0, len(Y))


def test_no_columns():
    k = gr.Spectrum()
    for measure in gr.Exp(k), gr.Distance(k), k + k, gr.Definite(k), gr.Definite(k, "shift"):
        assert measure([]).shape == (0, 0)
        assert measure(["abc"], []).shape == (1, 0)


def test_threads_do_not_change_a_bit():
    strings = words(1100, seed=3)
    measure = gr.Exp(gr.Distance(gr.Spectrum(n=2) + gr.Presence(n=1)), t=0.3)
    one, three = (clone(measure).set_params(n_jobs=n)(strings) for n in (1, 3))
    assert_array_equal(one, three)
    close(one, joint(measure, strings, len(strings)))


def test_column_means_do_not_depend_on_the_blocks():
    strings, inner = words(700, seed=4), gr.Distance(gr.Spectrum(n=2))
    expected = column_means(inner(strings))
    for budget in (1024, 1, 0.2):
        with sklearn.config_context(working_memory=budget):
            assert_array_equal(gr.Centered(inner).fit(strings).offsets_, expected)


def test_the_median_of_many_strings_is_sampled_with_a_seed():
    strings, inner = sorted(words(1500, seed=5, longest=30), key=len), gr.JSDivergence(n=2)
    first, second = (gr.Exp(inner, t="median").fit(strings).t_ for _ in range(2))
    assert first == second == pytest.approx(1 / np.median(off_diagonal(inner(strings))), rel=0.02)


def test_equal_strings_are_at_distance_zero_and_near_ones_are_not():
    strings = words(40, seed=6, alphabet="abcdefgh", shortest=300, longest=900)
    distance = gr.Distance(gr.JensenTsallis(q=0.3, n=(1, 4), decay=0.7))
    assert not np.diag(distance(strings, list(strings))).any()
    assert gr.Distance(gr.Spectrum(n=1)).pair("a" * 10**7, "a" * (10**7 + 1)) == 1


@pytest.mark.parametrize("convert", [str.encode, list])
def test_bytes_and_tokens(convert):
    measure = gr.Exp(gr.Centered(gr.Distance(gr.Spectrum(n=2))), t=0.1)
    close(measure(map(convert, X), map(convert, Y)), measure(X, Y))
    close(
        clone(measure).fit(map(convert, Y)).pair(convert(X[0]), convert(Y[1])), measure(X, Y)[0, 1]
    )
