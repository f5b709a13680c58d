"""Position scores, substitution effects and k-mer weights, each against its definition."""

import itertools
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import relatives, texts

import gramian as gr
from gramian._learn.scorers import KeptStrings

pytestmark = pytest.mark.filterwarnings("ignore:.*no n-grams", "ignore::gramian.Notice")
RESIDUES = "LAGVSEKTDIRPNFQYHMCW"
DNA = [*texts(11, 50, "ACGTacguN", seed=1, shortest=20), "AC"]
PROTEINS = [*relatives(6, 40, RESIDUES), *texts(6, 40, RESIDUES + "X", shortest=25)]
WINDOWS = [
    gr.GappedKmer(n=6, gaps=2, unit="dna-canonical", normalize=True),
    gr.GappedKmer(n=5, gaps=4, unit="dna"),
    gr.GappedKmer(n=1, gaps=0, unit="dna", normalize=True),
    gr.GappedKmer(n=6, gaps=3, max_mismatches=1, unit="dna", normalize=True),
    gr.GappedKmer(n=4, gaps=1, normalize=True),
    gr.Mismatch(n=4, mismatches=2, unit="dna-canonical"),
    gr.Mismatch(n=3, normalize=True),
    2 * gr.Mismatch(n=4, unit="dna", normalize=True)
    + gr.GappedKmer(4, 1, unit="dna-canonical")
    + 1,
]
ALIGNMENTS = [
    None,
    gr.LocalAlignment(),
    gr.LocalAlignment(1.0, 3, 0.5, (2, -1), unit="protein", normalize=True),
]
TABLES = [
    gr.GappyPair(2, 3, unit="dna-canonical") + gr.Bhattacharyya(n=(1, 3), unit="dna-canonical"),
    gr.Intersection(n=(1, 3), normalize=True),
]


def fitted(measure, strings, **options):
    return gr.Classifier(measure, **options).fit(strings, np.arange(len(strings)) % 2)


def check_effects(model, sequence, start=0, stop=None, tolerance=1e-9):
    effects = gr.substitution_effects(model, sequence, start=start, stop=stop)
    places, before = range(len(sequence))[start:stop], model.decision_function([sequence])
    for letter, found in effects.items():
        changed = [sequence[:at] + letter + sequence[at + 1 :] for at in places]
        assert_allclose(found, model.decision_function(changed) - before, atol=tolerance)
    assert np.ptp(list(effects.values())) > 100 * tolerance
    return effects


# A task takes 64 windows.
@pytest.mark.parametrize("length", [9, 68, 69, 70, 140])
@pytest.mark.parametrize("kernel", WINDOWS, ids=repr)
def test_effects_under_window_kernels(kernel, length, monkeypatch):
    model, sequence = fitted(kernel, DNA), (DNA[0][:7] + "N" + DNA[1] + "NxN" + DNA[2] * 9)[:length]
    expected = check_effects(model, sequence)
    # Only the sequence itself is scored.
    scores = KeptStrings.scores
    monkeypatch.setattr(KeptStrings, "scores", lambda s, x, j: len(x) == 1 and scores(s, x, j))
    found = gr.substitution_effects(model.set_params(n_jobs=3), sequence)
    assert_array_equal(list(found.values()), list(expected.values()))


@pytest.mark.parametrize("kernel", ALIGNMENTS, ids=repr)
def test_effects_under_alignments(kernel):
    model, sequence = fitted(kernel, PROTEINS), PROTEINS[0][:15].lower() + "X" + PROTEINS[7][:9]
    assert sorted(check_effects(model, sequence, tolerance=1e-7)) == sorted(RESIDUES)


def test_alignments_that_overflow_a_float():
    strings = relatives(4, 150, "ACGT")
    model = fitted(gr.LocalAlignment(2, substitution=(5, -4), unit="dna"), strings)
    assert 2 * gr.LocalAlignment(2, substitution=(5, -4)).pair(*strings[:2]) > 710
    check_effects(model, strings[0], 40, 46, tolerance=1e-6)


@pytest.mark.parametrize(
    ("kernel", "options"),
    [
        *((kernel, {"idf": True}) for kernel in TABLES),
        (gr.WeightedDegree(3, unit="dna"), {}),
        (gr.LocalAlignment(9, substitution=(2, -1), unit="dna"), {}),
        (WINDOWS[0], {"n_components": 5}),
    ],
    ids=repr,
)
def test_effects_under_other_models(kernel, options):
    check_effects(fitted(kernel, DNA, **options), DNA[3], 2, 17, tolerance=1e-6)


def without_the_constant(scores):
    return scores - scores.mean()


@pytest.mark.parametrize(
    "kernel",
    [
        gr.GappedKmer(n=5, gaps=2, unit="dna-canonical", normalize=True),
        gr.Mismatch(n=5, unit="dna"),
        gr.Spectrum(n=5, unit="dna-canonical", normalize=True),
        gr.Spectrum(n=5),
    ],
    ids=repr,
)
def test_a_position_has_its_part_of_each_window(kernel):
    model, sequence = fitted(kernel, DNA, idf=False), DNA[0] + "NACGTACGTACGT" + DNA[1]
    windows = [sequence[at : at + 5] for at in range(len(sequence) - 4)]
    sums = model._raw(windows)[0][:, 0]
    if kernel.normalize:
        plain = type(kernel)(**kernel.get_params() | {"normalize": False})
        sums *= np.sqrt(plain.diag(windows) / plain.diag([sequence]))
    scores = gr.position_scores(model, sequence)
    expected = np.convolve(sums, np.ones(5) / 5)
    assert_allclose(without_the_constant(scores), without_the_constant(expected), atol=1e-6)
    assert_allclose(scores.sum(), model.decision_function([sequence]))
    assert_allclose(gr.position_scores(model, sequence, label=0), -scores)


@pytest.mark.filterwarnings("ignore:No string can be held out")
def test_the_gap_of_a_pair_gets_nothing():
    model = fitted(gr.GappyPair(1, 2, unit="dna"), ["CCCC", "ANNT"], idf=False)
    scores = gr.position_scores(model, "NAGGTN")
    assert_allclose(scores[[2, 3, 5]], scores[0])
    assert scores[1] == scores[4] > scores[0]


def alignment_shares(s, t, beta=0.7, gap_open=2, gap_extend=0.5):
    """From a list of all alignments."""
    total, aligned, expected = 1, np.zeros(len(s)), np.zeros(len(s))
    for length in range(1, min(len(s), len(t)) + 1):
        sides = (itertools.combinations(range(len(u)), length) for u in (s, t))
        for left, right in itertools.product(*sides):
            scores = np.array([2 if s[i] == t[j] else -1 for i, j in zip(left, right, strict=True)])
            skips = [skip for side in (left, right) for skip in np.diff(side) - 1 if skip]
            weight = math.exp(
                beta * (sum(scores) - sum(gap_open + (g - 1) * gap_extend for g in skips))
            )
            total += weight
            aligned[list(left)] += weight
            expected[list(left)] += weight * scores
    return expected / total + (math.log(total) / beta - expected.sum() / total) * aligned / sum(
        aligned
    )


def test_positions_under_alignments():
    strings = ["ACGTA", "GGT", "TTAC", "CAG"]
    kernel = gr.Definite(gr.LocalAlignment(0.7, 2, 0.5, (2, -1), unit="dna"), "shift")
    model = fitted(kernel, strings)
    expected = model._model.scorer.coefficients[:, 0] @ [
        alignment_shares("ACTTAG", t) for t in strings
    ]
    expected += model._model.intercepts / 6
    assert_allclose(gr.position_scores(model, "ACTTAG"), expected, atol=1e-12)


@pytest.mark.parametrize("kernel", [*WINDOWS, *TABLES], ids=repr)
def test_kmer_weights_are_the_kmers_scores(kernel):
    model = fitted(kernel, DNA)
    weights = gr.kmer_weights(model, 4 if kernel in TABLES else None)
    assert list(weights) == sorted(weights)
    assert_allclose(list(weights.values()), model._raw(list(weights))[0][:, 0], atol=1e-9)


def test_each_kmer_stands_once_for_both_strands():
    model = fitted(WINDOWS[0], DNA)
    for k in 6, 7:
        every = "N".join(map("".join, itertools.product("ACGT", repeat=k)))
        assert list(gr.kmer_weights(model, k)) == sorted(gr.ngrams(every, k, unit="dna-canonical"))
    with pytest.raises(ValueError, match="k=5 is too short"):
        gr.kmer_weights(model, 5)
    with pytest.raises(ValueError, match="limit is 16,777,216"):
        gr.kmer_weights(model, 10**9)


@pytest.mark.parametrize("kernel", [WINDOWS[0], *TABLES], ids=repr)
def test_labels_targets_bytes_and_files(kernel, tmp_path):
    model = gr.Classifier(kernel).fit([s.encode() for s in DNA], list("abc") * 4)
    model.save(tmp_path / "model", with_strings=True)
    light, sequence = gr.load(tmp_path / "model", light=True), DNA[4].encode()
    scores = model.decision_function([sequence])[0]
    assert_allclose(gr.position_scores(light, sequence).sum(), scores.max())
    assert_allclose(gr.position_scores(light, sequence, "c").sum(), scores[2])
    changed = model.decision_function([b"T" + sequence[1:]])[0]
    effects = gr.substitution_effects(light, sequence, "a")
    assert_allclose(effects["T"][0], changed[0] - scores[0], atol=1e-6)
    with pytest.raises(ValueError, match="Name one with label"):
        gr.kmer_weights(light, 6)
    assert max(gr.kmer_weights(light, 6 if kernel in WINDOWS else 2, "b").values()) > 0
    regressor = gr.Regressor(kernel).fit(DNA, 50 + 9 * np.arange(12))
    changed, before = regressor.predict(["T" + DNA[4][1:], DNA[4]])
    assert_allclose(gr.substitution_effects(regressor, DNA[4])["T"][0], changed - before, atol=1e-4)


def test_what_is_refused():
    model = fitted(WINDOWS[0], DNA, collapse_whitespace=True)
    for arguments, kind, words in [
        ((WINDOWS[0], "ACGT"), TypeError, "fitted Classifier"),
        ((gr.Classifier(), "ACGT"), ValueError, "not fitted"),
        ((model, ["ACGT"]), TypeError, "one str"),
        ((model, ""), ValueError, "empty"),
        ((model, " ACGTACGT"), ValueError, "would shift"),
        ((model, DNA[0], "z"), ValueError, "not one of the model's"),
        ((fitted(gr.Subsequence(), DNA), DNA[0]), TypeError, "cannot be divided"),
        ((fitted(gr.Spectrum(n=1, unit="word"), DNA), DNA[0]), TypeError, "reads words"),
        ((fitted(TABLES[0] + TABLES[1], DNA), DNA[0]), TypeError, "one unit"),
    ]:
        with pytest.raises(kind, match=words):
            gr.position_scores(*arguments)
    with pytest.raises(ValueError, match="must enclose"):
        gr.substitution_effects(model, DNA[0], stop=1000)
    with pytest.warns(UserWarning, match="nothing in common"):
        assert_allclose(gr.position_scores(model, "ACG").sum(), model.decision_function(["ACG"]))


def test_the_portable_path_gives_the_same_bits(tmp_path):
    model = fitted(WINDOWS[0], DNA)
    model.save(tmp_path / "model", with_strings=True)
    code = (
        f"import gramian as g; print(g.position_scores(g.load('model'), {DNA[0] * 3!r}).tolist())"
    )
    environment = os.environ | {"GRAMIAN_SIMD": "portable"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert printed.decode().strip() == str(gr.position_scores(model, DNA[0] * 3).tolist())
