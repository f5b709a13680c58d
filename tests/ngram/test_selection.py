"""`nearest` and `within` against the dense matrix, on the dense and the sparse route."""

import string

import numpy as np
import pytest
from featureless import unmatched
from samples import texts
from sklearn.base import clone

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore::gramian.InputWarning")

MANY_SYMBOLS = "".join(map(chr, range(0x400, 0x700)))
CORPORA = {
    "pairs share much": texts(700, 40, "abcd"),
    "pairs share little": [*texts(700, 9, MANY_SYMBOLS), *texts(30, 5, "ab")],
}
MEASURES = [
    gr.Intersection(n=(2, 3), normalize=True),
    gr.Spectrum(n=2, normalize=True, dtype=np.float32),
    gr.Spectrum(n=(2, 4), decay=0.5),
    gr.Presence(n=2),
    gr.Spectrum(n=2, normalize="jaccard"),
    gr.Presence(n=(2, 3), normalize="containment", dtype=np.float32),
    gr.JensenShannon(n=(2, 3), normalize=True),
    gr.Bhattacharyya(n=2),
    gr.JSDivergence(n=(2, 3)),
    gr.Heat(n=2),
    gr.KLDivergence(n=2),
]


def scores(measure, X, Y):
    K = measure(Y) if X is None else measure(X, Y)
    K = K if measure.is_kernel else -K
    if X is None:
        np.fill_diagonal(K, -np.inf)
    return K


def is_exact(measure):
    return isinstance(measure, gr.Intersection | gr.Spectrum | gr.Presence)


def check_nearest(measure, X, Y, k):
    K = scores(measure, X, Y)
    values, indices = clone(measure).fit(Y).nearest(X, k=k)
    matched = ~unmatched(measure, X or Y)
    assert np.isnan(values[~matched]).all()
    K, values, indices = K[matched], values[matched], indices[matched]
    values = values if measure.is_kernel else -values
    best = np.argsort(-K, axis=1, kind="stable")[:, :k]
    assert values.dtype == K.dtype
    np.testing.assert_allclose(values, np.take_along_axis(K, best, 1), atol=1e-12)
    np.testing.assert_allclose(values, np.take_along_axis(K, indices, 1), atol=1e-12)
    assert np.all((np.diff(values) < 0) | (np.diff(indices) > 0))
    if is_exact(measure):
        np.testing.assert_array_equal(indices, best)


@pytest.mark.parametrize("measure", MEASURES, ids=repr)
@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("k", [1, 12, 33])
def test_nearest(measure, corpus, k):
    Y = CORPORA[corpus]
    check_nearest(measure, None, Y, k)
    check_nearest(measure, [*Y[::9], "", "unheard of"], Y, k)


@pytest.mark.parametrize("measure", MEASURES, ids=repr)
@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("new_rows", [False, True])
def test_within(measure, corpus, new_rows):
    Y = CORPORA[corpus]
    X = [*Y[::9], ""] if new_rows else None
    K, fitted, sign = scores(measure, X, Y), clone(measure).fit(Y), 1 if measure.is_kernel else -1
    K[unmatched(measure, X or Y)] = K[:, unmatched(measure, Y)] = -np.inf
    levels = np.unique(K[np.isfinite(K)].round(5))
    at_a_value = [K[K > 0].min(), 0.0] if is_exact(measure) else []
    for threshold in [levels[0] - 1, levels[len(levels) // 2 :][:2].mean(), *at_a_value]:
        found = fitted.within(X, sign * float(threshold))
        rows, columns = np.nonzero(threshold <= K)
        assert found.shape == K.shape
        np.testing.assert_array_equal(found.indices, columns)
        np.testing.assert_array_equal(np.diff(found.indptr), np.bincount(rows, minlength=len(K)))
        np.testing.assert_allclose(sign * found.data, K[rows, columns], atol=1e-12)


def test_sparse_columns_across_slabs():
    Y = texts(40_000, 8, string.ascii_letters[::-1] + MANY_SYMBOLS, shortest=3)
    for measure in (gr.Spectrum(n=3, normalize=True), gr.JSDivergence(n=3)):
        check_nearest(measure, Y[::1500], Y, 5)


@pytest.mark.parametrize("kind", [gr.Spectrum, gr.Intersection, gr.Presence])
def test_sums_on_both_sides_of_a_byte(kind):
    repeats = [2, 3, 15, 16, 17, 127, 128, 254, 255, 256, 257, 300]
    runs = [symbol * count + tail for symbol in "ab" for count in repeats for tail in ("", "c")]
    runs += ["d" * count for count in (1, 1, 2, 127)] + ["e", "e" * 254, "f", "f" * 255]
    distinct = [MANY_SYMBOLS[:length] for length in (253, 254, 255, 256, 257)]
    Y = [*runs, *distinct, *texts(900, 4, MANY_SYMBOLS)]
    check_nearest(kind(n=1, normalize=True), None, Y, 3)
    check_nearest(kind(n=1, normalize=True), ["a", "dde", "ff?", *distinct], Y, 3)


@pytest.mark.parametrize("measure", [MEASURES[0], MEASURES[-1]], ids=repr)
def test_many_copies(measure):
    Y = texts(1500, 4, "abc")
    check_nearest(measure, None, Y, 4)
    check_nearest(measure, texts(1000, 6, "abc", seed=1), Y, 4)


def test_a_million_copies():
    _, indices = gr.Spectrum(normalize=True).fit(["the same", "other"] * 500_000).nearest(k=2)
    assert indices[[0, 1, 2, -1]].tolist() == [[2, 4], [3, 5], [0, 4], [1, 3]]


def test_k_may_be_all_the_others_but_no_more():
    fitted = gr.Spectrum(n=1, normalize=True).fit(["a", "b", "ab"])
    assert fitted.nearest(k=2)[1].tolist() == [[2, 1], [2, 0], [0, 1]]
    with pytest.raises(ValueError, match="k=3, but there are only 2 other"):
        fitted.nearest(k=3)


def test_a_kernel_that_is_not_normalised_warns_once():
    fitted = gr.Spectrum(n=1).fit(["a", "b", "ab"])
    with pytest.warns(UserWarning, match="normalize=True") as caught:
        _ = fitted.nearest(k=1), fitted.within(threshold=1)
    assert len(caught) == 1
