"""`normalize="jaccard"` and `"containment"`, against Python's sets and counters."""

import pickle
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import texts

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore::gramian.InputWarning")

ROWS, COLUMNS = ["", "x", "abxyz", *texts(20, 30, "abcx")], ["", "ab", *texts(25, 30, "abc")]
CASES = [
    (gr.Presence, "jaccard"),
    (gr.Presence, "containment"),
    (gr.Intersection, "jaccard"),
    (gr.Intersection, "containment"),
    (gr.Spectrum, "jaccard"),
]


def test_they_are_the_ratios_of_sets_and_of_multisets():
    def ngrams(s):
        return Counter(s[i : i + 3] for i in range(len(s) - 2))

    for kind, read, size in [(gr.Presence, set, len), (gr.Intersection, Counter, Counter.total)]:
        rows, columns = ([read(ngrams(s)) for s in side] for side in (ROWS, COLUMNS))
        jaccard = [[size(a & b) / (size(a | b) or 1) for b in columns] for a in rows]
        containment = [[size(a & b) / (size(a) or 1) for b in columns] for a in rows]
        assert_array_equal(kind(normalize="jaccard")(ROWS, COLUMNS), jaccard)
        assert_array_equal(kind(normalize="containment")(ROWS, COLUMNS), containment)


@pytest.mark.parametrize(("kind", "normalize"), CASES)
@pytest.mark.parametrize(("n", "decay"), [(2, 0.3), ((1, 3), 1), ((2, 4), 0.5), ((1, None), 0.8)])
def test_every_call_has_the_definitions_value(kind, normalize, n, decay):
    plain, measure = kind(n, decay=decay), kind(n, decay=decay, normalize=normalize)
    k, a, b = plain(ROWS, COLUMNS), plain.diag(ROWS)[:, None], plain.diag(COLUMNS)
    total = a + b - k if normalize == "jaccard" else a + 0 * k
    expected = np.divide(k, total, out=np.zeros_like(k), where=total > 0)
    assert_allclose(measure(ROWS, COLUMNS), expected, atol=1e-14)
    assert_allclose(measure(ROWS + COLUMNS)[: len(ROWS), len(ROWS) :], expected, atol=1e-14)
    assert_allclose([measure.pair(s, COLUMNS[5]) for s in ROWS], expected[:, 5], atol=1e-14)
    assert_array_equal(measure.diag(ROWS), a.ravel() > 0)
    fitted = pickle.loads(pickle.dumps(measure.fit(COLUMNS)))
    assert_allclose(fitted.transform(ROWS[2:3]), expected[2:3], atol=1e-14)
    weights = np.linspace(-1, 2, len(COLUMNS))
    shares = [share for _, share in measure.explain(ROWS[7], COLUMNS, weights)]
    assert_allclose(sum(shares), expected[7] @ weights)


@pytest.mark.parametrize(("kind", "normalize"), CASES)
def test_pruned_searches_find_the_matrixs_cells(kind, normalize):
    strings = texts(2500, 14, "abcdefgh")
    measure = kind(n=2, normalize=normalize).fit(strings)
    K = measure(strings)
    np.fill_diagonal(K, -1)
    for threshold in (0.5, 2 / 3, 1.0):
        assert_array_equal(measure.within(threshold=threshold).toarray(), K * (threshold <= K))
    assert_array_equal(measure.nearest(k=3)[1], np.argsort(-K, axis=1, kind="stable")[:, :3])


def test_jaccard_is_definite_and_containment_says_that_it_is_not():
    for kind, normalize in CASES:
        measure = kind(n=2, normalize=normalize)
        K = measure(COLUMNS)
        assert measure.is_symmetric == measure.is_psd == np.array_equal(K, K.T)
        assert not measure.is_psd or np.linalg.eigvalsh(K).min() > -1e-12


def test_a_learner_uses_jaccard_and_not_the_cosine():
    strings = COLUMNS[2:]
    y = [s.count("ab") for s in strings]
    cosine, jaccard = (
        gr.Regressor(gr.Presence(n=2, normalize=how)).fit(strings, y).predict(ROWS[3:])
        for how in (True, "jaccard")
    )
    assert abs(cosine - jaccard).max() > 0.01


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gr.Spectrum(normalize="containment")(ROWS), "not defined for Spectrum"),
        (lambda: gr.Bhattacharyya(normalize="jaccard")(ROWS), "Use Presence"),
        (lambda: gr.Presence(normalize="dice")(ROWS), "'jaccard' or 'containment'"),
        (lambda: gr.Presence(normalize="jaccard").fit(ROWS).features(ROWS), "no dot product"),
    ],
)
def test_what_is_not_defined_is_refused(call, message):
    with pytest.raises(gr.InputError, match=message) as error:
        call()
    assert error.value.parameter == "normalize"
