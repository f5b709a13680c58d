"""Values from the literature, and faults that users have met in similar tools."""

import numpy as np
import pytest
from samples import texts
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import gramian as gr

KERNELS = [
    gr.Intersection,
    gr.Spectrum,
    gr.Presence,
    gr.JensenShannon,
    gr.JensenTsallis,
    gr.Bhattacharyya,
    gr.Fisher,
]


def test_the_examples_of_the_intersection_paper():
    names = ["homer simpson", "lenny leonard", "ned flanders", "hans moleman"]
    K = gr.Intersection(n=2)(names)
    assert [K[0, 1], K[0, 2], K[1, 2], K[1, 3]] == [1, 1, 0, 1]
    assert gr.ngrams("lenny leonard", 2)["le"] == 2
    assert gr.ngrams("homer simpson", 3).total() == 11


@pytest.mark.parametrize("kernel", KERNELS)
def test_strings_without_ngrams_score_zero(kernel):
    expected = np.diag([0.0, 0.0, 1.0])
    np.testing.assert_array_equal(kernel(n=2, normalize=True)(["", "a", "bb"]), expected)


@pytest.mark.parametrize(
    "kernel", [gr.Heat(n=2, normalize=True), gr.Bhattacharyya(smoothing=1, n=2, normalize=True)]
)
def test_strings_without_ngrams_are_equal_where_the_definition_says_so(kernel):
    assert kernel(["", "a", "bb"])[0, 1] == 1


@pytest.mark.parametrize("measure", [gr.Spectrum, gr.JSDivergence, gr.KLDivergence])
@pytest.mark.parametrize("n", [9, (9, 12), 10**30])
def test_strings_shorter_than_n_warn_once(measure, n):
    for arguments in [(["abc", "abcde"],), (["ab", "a"], ["abc", "abcde"])]:
        with pytest.warns(UserWarning, match=r"n=\(?\d.* length 5") as caught:
            assert not measure(n=n)(*arguments).any()
        assert [warning.filename for warning in caught] == [__file__]


def test_words_without_blanks_warn():
    with pytest.warns(UserWarning, match="n=1 with unit='word'.* length 1"):
        assert gr.Spectrum(n=1, unit="word")(["天地玄黄", "天地"]).tolist() == [[1, 0], [0, 1]]


def test_nothing_is_folded_trimmed_or_padded():
    assert gr.Spectrum(n=2)(["a  b", "a b", "A B"]).tolist() == [[3, 2, 0], [2, 2, 0], [0, 0, 2]]


def test_characters_are_not_bytes():
    assert gr.Spectrum(n=1).pair("é", "è") == 0
    assert gr.Spectrum(n=1, unit="byte").pair("é", "è") == 1
    assert gr.Spectrum(n=2).pair("😀\0a", "b😀\0") == 1


def test_other_symbols_break_dna():
    assert (
        gr.ngrams("ACNGT", 2, unit="dna") == gr.ngrams("acngu", 2, unit="dna") == {"AC": 1, "GT": 1}
    )


def test_no_counter_wraps():
    assert gr.Spectrum(n=1).pair("A" * 50_000, "A" * 50_000) == 2_500_000_000
    strings = ["A" * (200_000 + i) for i in range(40)]
    lengths = np.array([len(s) for s in strings])
    np.testing.assert_array_equal(gr.Spectrum(n=1)(strings), np.outer(lengths, lengths))


def test_unseen_ngrams_count_in_the_norm():
    fitted = gr.Spectrum(n=2, normalize=True).fit(["ab"])
    assert fitted.transform(["abxyz"]).tolist() == [[0.5]]
    assert fitted.transform(["xyzxyz", "abxyz"]).tolist() == [[0], [0.5]]


def test_normalising_survives_a_weight_that_underflows():
    s = texts(1, 3000, shortest=3000)[0]
    assert gr.Intersection(n=2000, decay=0.5, normalize=True).pair(s, s[:2500]) == pytest.approx(
        (501 / 1001) ** 0.5
    )


@pytest.mark.parametrize(
    "measure", [gr.JSDivergence(), gr.Hellinger(), gr.KLDivergence()], ids=repr
)
def test_nearly_equal_strings_are_never_below_zero(measure):
    strings = texts(20, 3000)
    K = measure(strings + strings + [s + "a" for s in strings])
    assert K.min() == 0
    assert K[:20, 20:40].diagonal().max() < 1e-12


@pytest.mark.parametrize(
    ("measure", "error", "message"),
    [
        (gr.Spectrum(n=0), ValueError, "n=0 must be at least 1"),
        (gr.Spectrum(n=2.5), TypeError, "n=2.5 must be an int"),
        (gr.Spectrum(n=True), TypeError, "n=True must be an int"),
        (gr.Spectrum(n=(5, 3)), ValueError, r"Pass \(3, 5\)"),
        (gr.Spectrum(n=(1, 2, 3)), ValueError, r"\(low, high\)"),
        (gr.Spectrum(n=range(1, 3)), TypeError, "both ends included"),
        (gr.Spectrum(decay=0), ValueError, "decay=0 must be greater than 0"),
        (gr.Spectrum(decay=np.nan), ValueError, "finite"),
        (gr.Spectrum(n=(1, None), decay=1e60), ValueError, "overflows"),
        (gr.Spectrum(unit="chars"), ValueError, "unit='chars' must be one of 'char'"),
        (gr.Spectrum(normalize="yes"), TypeError, "True or False"),
        (gr.Spectrum(dtype=int), ValueError, "np.float64 or np.float32"),
        (gr.Spectrum(n_jobs=0), ValueError, "n_jobs=0"),
        (gr.Spectrum(progress="yes"), ValueError, "progress='yes'"),
        (gr.JensenShannon(n=(1, None)), ValueError, "only Intersection, Spectrum and Presence"),
        (gr.JensenShannon("idf"), ValueError, "weighting='idf'"),
        (gr.JensenTsallis(q=3), ValueError, "from 0 to 2"),
        (gr.KLDivergence(smoothing=0), ValueError, "infinite"),
        (gr.Fisher(smoothing=-1), ValueError, "positive count"),
        (gr.Bhattacharyya(posterior=True), ValueError, "needs a prior"),
        (gr.Heat(t=0), ValueError, "t=0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_parameters(measure, error, message):
    with pytest.raises(error, match=message):
        measure(["abcdefgh"])


TEXTS = texts(15, 60, "abcd", shortest=30) + texts(15, 60, "dcba", seed=1, shortest=30)
LABELS = [0] * 15 + [1] * 15
NEW = ["aabaacaabaaab", "ddcddbddcdddc"]


def test_learners_of_scikit_learn():
    kernel = gr.Intersection(n=(1, 2), normalize=True)
    assert SVC(kernel=kernel).fit(TEXTS, LABELS).predict(NEW).tolist() == [0, 1]
    assert make_pipeline(kernel, SVC(kernel="precomputed")).fit(TEXTS, LABELS).predict(
        NEW
    ).tolist() == [0, 1]
    ridge = make_pipeline(kernel, KernelRidge(kernel="precomputed", alpha=0.1)).fit(TEXTS, LABELS)
    assert ridge.predict(NEW).round().tolist() == [0, 1]
    pca = make_pipeline(kernel, KernelPCA(1, kernel="precomputed"))
    known, new = pca.fit_transform(TEXTS)[:, 0], pca.transform(NEW)[:, 0]
    assert np.sign(new).tolist() == np.sign(known[[0, -1]]).tolist()


def test_a_grid_search_in_processes():
    pipeline = make_pipeline(gr.Spectrum(normalize=True), SVC(kernel="precomputed"))
    grid = {"spectrum__n": [1, (1, 3), 12]}
    searches = [GridSearchCV(pipeline, grid, cv=3, n_jobs=n).fit(TEXTS, LABELS) for n in (1, 2)]
    serial, parallel = (search.cv_results_["mean_test_score"] for search in searches)
    assert serial.tolist() == parallel.tolist()
    assert serial[0] > 0.9 > serial[2]
