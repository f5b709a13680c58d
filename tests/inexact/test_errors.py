"""What the inexact kernels refuse, warn of and learn."""

import pickle
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import texts

import gramian as gr
from gramian import _core

KINDS = [
    gr.GappedKmer,
    gr.Mismatch,
    gr.GappyPair,
    gr.WeightedDegree,
    gr.Subsequence,
    gr.LocalAlignment,
]
BASES = {(a, b): 2 if a == b else -1 for a, b in product("ACGT", repeat=2)}


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (gr.GappedKmer(n=4), "gaps=4 must be less than n=4.*Lower gaps"),
        (gr.GappedKmer(n=65), "n=65 must be at most 64"),
        (gr.GappedKmer(n=(8, 10)), "one length.*add kernels"),
        (gr.GappedKmer(gaps=1.5), "gaps=1.5 must be an int"),
        (gr.GappedKmer(max_mismatches=-1), "max_mismatches=-1 must be at least 0"),
        (gr.Mismatch(n=2, mismatches=2), "mismatches=2 must be less than n=2"),
        (gr.Mismatch(alphabet_size=3), "has 4 symbols.*alphabet_size=4 or more"),
        (gr.Mismatch(alphabet_size=4, unit="protein"), "alphabet_size=20 or more"),
        (gr.Mismatch(40, 15, unit="protein"), "about 1e30 neighbours.*Lower mismatches"),
        (gr.GappyPair(max_gap=-1), "max_gap=-1 must be at least 0"),
        (gr.GappyPair(unit="rna"), "unit='rna' must be one of"),
        (gr.WeightedDegree(n=10**6), "at most 65535"),
        (gr.Subsequence(gap_decay=0), "gap_decay=0.0 must be greater than 0 and at most 1"),
        (gr.Subsequence(gap_decay=1.5), "at most 1"),
        (gr.Subsequence(n=(1, 9), decay=1e99), "past 1e308.*Lower n, decay"),
        (gr.LocalAlignment(beta=0), "beta=0 must be greater than 0"),
        (gr.LocalAlignment(beta=1e300), "beta=1e.300 times.*Lower it"),
        (gr.LocalAlignment(gap_open=-11), "is a cost.*Pass 11"),
        (gr.LocalAlignment(unit="dna"), r"scores proteins.*substitution=\(5, -4\)"),
        (gr.LocalAlignment(substitution="pam250"), "must be 'blosum62', "),
        (gr.LocalAlignment(substitution=5), "must be 'blosum62', "),
        (gr.LocalAlignment(substitution=(1, np.nan)), r"substitution\[1\]=nan"),
        (gr.LocalAlignment(substitution={}), "is empty"),
        (gr.LocalAlignment(substitution={"A": 1}), "not a pair"),
        (gr.LocalAlignment(substitution={"AA": 1, "CC": 1}), r"no score for \('A', 'C'\)"),
        (gr.LocalAlignment(substitution={"AC": 1, "CA": 2}), "both 1 and 2"),
        (gr.LocalAlignment(substitution={"AA": 1}), r'X\[0\] has "C" at index 1'),
        (
            gr.LocalAlignment(substitution=BASES | {("A", "A"): 3}, unit="dna-canonical"),
            "same on both strands",
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_wrong_parameter_is_named(kernel, message):
    with pytest.raises((TypeError, ValueError), match=message):
        kernel(["ACGTACGTACGT"])


@pytest.mark.parametrize(
    "kernel",
    [
        gr.GappedKmer(40, 20, normalize=True),
        gr.Subsequence(normalize=True),
        gr.LocalAlignment(),
        gr.WeightedDegree(shift=10**7),
        gr.GappyPair(4, 10**7),
    ],
    ids=repr,
)
def test_an_absurd_pair_is_refused_with_the_estimate(kernel):
    genome = "ACGT" * 10**6
    for call in kernel, kernel.diag, lambda X: kernel.pair(*X):
        with pytest.raises(ValueError, match=r"about [\d.]+ (hours|days|years)|pairs of n-grams"):
            call([genome, genome])


def test_so_is_an_absurd_matrix():
    kernel = gr.Subsequence(n=30, n_jobs=1).fit(["ACGT" * 500] * 4000)
    with pytest.raises(ValueError, match=r"about \d+ days on 1 thread,.*Nystroem"):
        kernel.within(threshold=1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_string_with_nothing_to_compare_is_named_and_scores_0(kind):
    kernel = kind(unit="protein", normalize=True)
    with pytest.warns(UserWarning, match=r"X\[1\] has length 0 \(in residues.*One more string"):
        matrix = kernel(["MKWVTFISLLFLF", "***", ""])
    # An alignment may pair anything, at a cost.
    kept = [0, 2] if kind is gr.LocalAlignment else [0, 1, 2]
    assert_array_equal(matrix[np.ix_(kept, kept)], np.diag([1, 0, 0])[np.ix_(kept, kept)])


@pytest.mark.parametrize("kind", KINDS)
def test_no_strings(kind):
    assert kind()([]).shape == (0, 0)
    assert kind()(["MKWVTFISLLFLF"], []).shape == (1, 0)


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_text_and_bytes_are_not_compared(kind):
    with pytest.raises(TypeError, match="Convert one side"):
        kind()([b"MKWVTFISLLFLF"], ["MKWVTFISLLFLF"])


def test_mismatch_keeps_the_alphabet_of_the_fitted_strings():
    columns, rows = ["abcab", "cabde"], ["abxyz", "aaaaa"]
    fitted = pickle.loads(pickle.dumps(gr.Mismatch(n=3).fit(columns)))
    given = gr.Mismatch(n=3, alphabet_size=5)
    assert_array_equal(fitted.transform(rows), given(rows, columns))
    assert fitted.pair("abc", "abc") == 1 + 3 * 4
    assert fitted.pair("uvwxyz", "uvwxyz") == 4 * (1 + 3 * 4)


def test_without_gaps_or_mismatches_they_are_the_spectrum():
    strings = texts(9, 60, "ACGTn", shortest=40)
    expected = gr.Spectrum(n=3, unit="dna")(strings)
    assert_array_equal(gr.GappedKmer(3, 0, unit="dna")(strings), expected)
    assert_array_equal(gr.Mismatch(3, 0, unit="dna")(strings), expected)


def test_a_palindrome_counts_on_both_strands():
    assert gr.GappedKmer(4, 0, unit="dna-canonical").pair("ACGT", "ACGT") == 2
    assert gr.GappyPair(2, 0, unit="dna-canonical").pair("ACGT", "ACGT") == 2


def test_only_a_limit_that_cuts_makes_gapped_kmers_indefinite():
    assert [gr.GappedKmer(max_mismatches=d).is_psd for d in (3, 4, None)] == [False, True, True]


def test_blosum62_reads_proteins_and_tends_to_smith_waterman():
    kernel = gr.LocalAlignment(beta=1e4)
    assert kernel.pair("WWCYH", "wwcyh") == pytest.approx(11 + 11 + 9 + 7 + 8)
    assert kernel.pair("WIW", "WVW") == pytest.approx(11 + 3 + 11)
    assert kernel.pair("WXW", "WXW") == kernel.pair("W*W", "WAW") == pytest.approx(11 - 1 + 11)
    assert kernel.pair("WWCC", "WWPPPCC") == pytest.approx(22 - (11 + 2) + 18)


def test_scores_for_dna_ignore_case_and_cover_other_symbols():
    strings = ["ACGNNTTGA", "acgnautca"]
    lower = {(a.lower(), b.lower()): score for (a, b), score in BASES.items()}
    mapped, plain = (
        gr.LocalAlignment(substitution=s, unit="dna-canonical") for s in (lower, (2, -1))
    )
    assert_allclose(mapped(strings), plain(strings), rtol=1e-14)
    with_n = gr.LocalAlignment(1e4, substitution=BASES | {"NN": 0.5}, unit="dna")
    assert with_n.pair("ANA", "A-A") == pytest.approx(4.5)


def test_a_mapping_changed_in_place_is_noticed():
    scores = {"aa": 1.0}
    kernel = gr.LocalAlignment(1e4, substitution=scores).fit(["a"])
    scores["aa"] = 2.0
    assert kernel.transform(["a"])[0, 0] == pytest.approx(2)


@pytest.mark.parametrize("kind", [gr.GappedKmer, gr.Subsequence, gr.LocalAlignment])
def test_one_long_pair_looks_for_ctrl_c(kind, monkeypatch):
    checks, job = [], _core.Job

    def check(phase, done, total):
        checks.append(phase)
        if len(checks) == 300:
            raise KeyboardInterrupt

    monkeypatch.setattr(_core, "Job", lambda _, budget, __: job.polling_always(budget, check))
    s, t = texts(2, 100_000, "ACGT", shortest=100_000)
    with pytest.raises(KeyboardInterrupt):
        (kind(30, 10) if kind is gr.GappedKmer else kind()).pair(s, t)
    assert checks[-1] == "pairs"
