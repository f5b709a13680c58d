"""Each inexact kernel against its naive twin, at the sizes where its algorithm switches."""

import random
from itertools import combinations_with_replacement
from math import comb

import naive_inexact as naive
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from samples import relatives, texts

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore:.*no n-grams")

TWINS = {
    gr.GappedKmer: naive.gapped_kmer,
    gr.Mismatch: naive.mismatch,
    gr.GappyPair: naive.gappy_pair,
    gr.WeightedDegree: naive.weighted_degree,
    gr.Subsequence: naive.subsequence,
    gr.LocalAlignment: naive.local_alignment,
}
DNA = "ACGT" * 6 + "acguN"


def check(kind, rows, columns=None, **parameters):
    actual = kind(**parameters)(rows, columns)
    expected = naive.matrix(TWINS[kind], rows, columns or rows, **parameters)
    if kind in (gr.GappedKmer, gr.Mismatch, gr.GappyPair) and not parameters.get("normalize"):
        assert_array_equal(actual, expected)
    else:
        assert_allclose(actual, expected, rtol=1e-11, atol=0)
    if columns is None:
        assert_array_equal(actual, actual.T)
        assert_array_equal(kind(**parameters).diag(rows), np.diag(actual))


def uniform(count, shortest, longest, alphabet, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choices(alphabet, k=rng.randint(shortest, longest))) for _ in range(count)]


@pytest.fixture(params=["diagonals", "masks"])
def route(request, monkeypatch):
    for kind in gr.GappedKmer, gr.Mismatch:
        monkeypatch.setattr(kind, "_build", lambda self: self._inexact().measure(request.param))


@pytest.fixture
def diagonals(monkeypatch):
    for kind in gr.GappedKmer, gr.Mismatch:
        monkeypatch.setattr(kind, "_build", lambda self: self._inexact().measure("diagonals"))


def test_the_twins_follow_the_definitions():
    strings = [naive.symbols(s, "dna") for s in ("", "ACGTCA", "AGTNCA", "TTACG")]
    gaps = {"beta": 0.7, "gap_open": 1.5, "gap_extend": 0.5}
    for s, t in combinations_with_replacement(strings, 2):
        for n, mismatches in (3, 1), (3, 2), (4, 2):
            expected = naive.mismatch_by_words(s, t, "ACGT", n, mismatches)
            assert naive.mismatch(s, t, 4, n, mismatches) == expected
        expected = naive.subsequence_by_places(s, t, 3, 0.7)
        assert naive.subsequence(s, t, 3, 0.7) == pytest.approx(expected, rel=1e-12)
        expected = naive.alignment_by_places(s, t, (2, -1), **gaps)
        assert naive.local_alignment(s, t, (2, -1), **gaps) == pytest.approx(expected, rel=1e-12)


CASES = [
    (gr.GappedKmer, {"n": 5, "gaps": 2}),
    (gr.Mismatch, {"n": 3, "mismatches": 1, "alphabet_size": 40}),
    (gr.GappyPair, {"n": 2, "max_gap": 3}),
    (gr.WeightedDegree, {"n": 4, "shift": 2}),
    (gr.Subsequence, {"n": (2, 3), "gap_decay": 0.7, "decay": 1.5}),
    (gr.LocalAlignment, {"substitution": (3, -2), "gap_open": 4}),
]
every_kernel = pytest.mark.parametrize(
    ("kind", "parameters"), CASES, ids=[kind.__name__ for kind, _ in CASES]
)


@every_kernel
@pytest.mark.parametrize("unit", ["char", "byte", "word", "dna", "dna-canonical", "protein"])
def test_every_unit(kind, parameters, unit):
    if kind is gr.WeightedDegree and unit == "dna-canonical":
        with pytest.raises(ValueError, match="Use unit='dna'"):
            kind(unit=unit)(["ACGT"])
        return
    alphabet = "a  c" if unit == "word" else DNA + "é"
    columns, rows = ["", *uniform(4, 10, 30, alphabet)], uniform(2, 25, 30, alphabet + "W✓", 1)
    check(kind, columns, unit=unit, **parameters)
    check(kind, rows, columns, unit=unit, normalize=True, **parameters)


@every_kernel
@pytest.mark.parametrize("width", [1, 2, 9, 17, 33, 65])
def test_each_number_of_lanes(kind, parameters, width):
    check(kind, uniform(1, 14, 14, "abc", 1), uniform(width, 0, 14, "abc", width), **parameters)


@every_kernel
def test_more_symbols_than_a_byte_holds(kind, parameters):
    tokens = [list(range(start, start + 300)) for start in (0, 256, 512)]
    tokens = [tokens[1][:9] + tokens[0][:9], tokens[2][:20], tokens[0][:20], *tokens[:2]]
    parameters = parameters | ({"alphabet_size": 2000} if kind is gr.Mismatch else {})
    check(kind, tokens[:2], tokens[2:], **parameters)


@every_kernel
def test_panels_are_put_together(kind, parameters):
    distinct = uniform(40, 3, 9, "ab")
    picks = np.random.default_rng(0).integers(40, size=1100)
    strings, kernel = [distinct[i] for i in picks], kind(**parameters, normalize=True)
    expected = kernel(distinct)[np.ix_(picks, picks)]
    assert np.abs(kernel(strings) - expected).max() < 1e-14
    assert np.abs(kernel(strings[:1030], strings) - expected[:1030]).max() < 1e-14


@pytest.mark.parametrize("unit", ["dna", "dna-canonical"])
def test_gapped_kmers_across_pieces(route, unit):
    # A piece has 112 windows. The repeats saturate a byte.
    strings = [uniform(1, size, size, "ACGT", size)[0] for size in (9, 10, 121, 122, 234)]
    strings += ["A" * 130 + "N" + "AT" * 20, *relatives(2, 150, "ACGT")]
    check(gr.GappedKmer, strings, unit=unit)
    check(gr.GappedKmer, strings[2:5], strings[4:], unit=unit, max_mismatches=2)


@pytest.mark.parametrize(("n", "gaps"), [(1, 0), (2, 1), (7, 0), (12, 2), (33, 1), (64, 1)])
def test_windows_of_every_size(route, n, gaps):
    strings = relatives(4, 130, "abcde") + uniform(2, 60, 130, "ab")
    check(gr.GappedKmer, strings, n=n, gaps=gaps)
    check(gr.GappedKmer, ["z" + strings[0] + "y"], strings, n=n, gaps=gaps, normalize=True)


@pytest.mark.parametrize(("n", "gaps"), [(17, 15), (17, 16), (40, 15), (64, 32), (64, 63)])
def test_more_distances_than_a_shuffle_holds(diagonals, n, gaps):
    check(gr.GappedKmer, relatives(3, 130, "ab") + uniform(2, 64, 180, "ab"), n=n, gaps=gaps)


@pytest.mark.parametrize(
    ("n", "mismatches", "size"), [(5, 1, 4), (3, 2, 4), (8, 2, 4), (6, 3, 10**5), (4, 0, 4)]
)
def test_mismatch(route, n, mismatches, size):
    strings = [*uniform(3, 20, 130, DNA), "A" * 60]
    parameters = {"n": n, "mismatches": mismatches, "alphabet_size": size}
    check(gr.Mismatch, strings, unit="dna-canonical", **parameters)


def test_more_planes_than_are_kept(diagonals):
    rng = random.Random(0)
    tokens = [[rng.choice((0, 1, at)) for at in range(2000)] for _ in range(2)]
    check(gr.GappedKmer, tokens[:1], [tokens[1][-300:]], n=4, gaps=1)


def test_sums_pass_64_bits(diagonals):
    assert gr.GappedKmer(64, 32).pair("a" * 400, "a" * 300) == float(337 * 237 * comb(64, 32))


def test_long_strings_are_not_cut():
    # Pair by pair this would take minutes.
    expected = (10**6 - 5) * (2 * 10**6 - 5) * 6
    assert gr.GappedKmer(6, 1).pair("a" * 10**6, "a" * 2 * 10**6) == expected
    assert gr.WeightedDegree(65_535).pair("a" * 10**6, "a" * 10**6) == pytest.approx(
        10**6 - 65_534 / 3, rel=1e-14
    )


@pytest.mark.parametrize(("n", "max_gap"), [(1, 0), (1, 10**30), (3, 5), (11, 2), (27, 1)])
def test_gappy_pairs_with_keys_of_every_size(n, max_gap):
    strings = relatives(5, 90, "abcdefg")
    check(gr.GappyPair, strings, n=n, max_gap=max_gap)
    rows = [s.replace("g", "z", 1) + s for s in strings[:2]]
    check(gr.GappyPair, rows, strings[1:], n=n, max_gap=max_gap, normalize=True)


@pytest.mark.parametrize(("n", "shift"), [(1, 0), (8, 0), (3, 1), (50, 3), (2, 100), (65_535, 1)])
def test_weighted_degree(n, shift):
    strings = ["a" * 30, "a" * 25, *texts(3, 40, "ab")]
    check(gr.WeightedDegree, strings, n=n, shift=shift)


@pytest.mark.parametrize("n", [1, 2, 6, (1, 4), (3, None)])
@pytest.mark.parametrize("gap_decay", [1.0, 0.5, 1e-3])
def test_subsequence(n, gap_decay):
    check(gr.Subsequence, [*texts(3, 30, "abc"), "ab" * 20], n=n, gap_decay=gap_decay)


def test_columns_go_one_by_one_where_memory_is_short():
    kernel, columns = gr.Subsequence(n=12), uniform(9, 3000, 3100, "abc")
    expected = kernel(["abcabcabcabca"], columns)
    with sklearn.config_context(working_memory=0):
        assert_array_equal(kernel(["abcabcabcabca"], columns), expected)


def test_subsequences_far_apart():
    kernel = gr.Subsequence(n=2)
    assert kernel.pair("a" + "x" * 400 + "b", "a" + "y" * 500 + "b") == 0.5**904
    assert gr.Subsequence(300, 0.01, normalize=True).pair("ab" * 150, "ab" * 150) == 1


@pytest.mark.parametrize("beta", [1e-3, 0.5, 8, 45, 1e4])
def test_alignments_across_strips_and_past_overflow(beta):
    # From beta=8 the relatives overflow, and from 45 plain floats are not tried.
    columns = [*relatives(2, 150, "abcd"), *(texts(1, k, "bad", k, k)[0] for k in (63, 64, 65))]
    for others in columns, columns + relatives(5, 150, "abcd"):
        check(gr.LocalAlignment, columns[:1], others, substitution=(5, -4), beta=beta, gap_open=5)


def test_an_alignment_that_overtakes_an_overflowing_one():
    a, b = uniform(1, 60, 60, "abcd")[0], uniform(1, 90, 90, "efgh")[0]
    check(gr.LocalAlignment, [a + b], [b + a], substitution=(5, -4), beta=4)


def test_a_mapping_of_scores():
    scores = {("a", "a"): 3, ("a", "é"): -1.5, ("é", "é"): 2, ("c", "a"): 0, ("c", "é"): -4}
    scores["c", "c"] = 1
    check(gr.LocalAlignment, texts(2, 30, "caé"), texts(5, 70, "aé"), substitution=scores)
    check(gr.LocalAlignment, texts(3, 70, "caé"), substitution=scores, beta=30, gap_open=1)
    of_tokens = {(7, 7): 2, (7, "7"): -1, ("7", "7"): 1}
    check(gr.LocalAlignment, [[7, "7", 7], ["7", 7, 7, "7"]], substitution=of_tokens)
