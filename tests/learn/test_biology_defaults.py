# ruff: noqa: SIM905
"""Sequences are recognised and text is not; `GappyPair` learns without its matrix."""

import random
import warnings

import numpy as np
import pytest
from languages import sentences
from numpy.testing import assert_allclose
from samples import texts

import gramian as gr
from gramian._learn import routes
from gramian._learn.families import families_of
from gramian._sequences import presets

pytestmark = pytest.mark.filterwarnings("ignore:.*no n-grams")
RESIDUES = "LAGVSEKTDIRPNFQYHMCW"


def drawn(letters, count=12, length=40, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choices(letters, k=length)) for _ in range(count)]


def planted(letters, motif, count, seed):
    """Every other one has the motif."""
    flanks = zip(*(drawn(letters, count, 20, 2 * seed + side) for side in (0, 1)), strict=True)
    fillers = drawn(letters, count, len(motif), seed + 100)
    return [a + (motif if i % 2 else fillers[i]) + b for i, (a, b) in enumerate(flanks)]


@pytest.mark.parametrize(
    ("strings", "kind"),
    [
        (drawn("ACGT"), "DNA"),
        (drawn("ACGTacgtN"), "DNA"),
        ([s.encode() + b"\n" for s in drawn("ACGT" * 20 + "RY-")], "DNA"),
        (["N" * 5000 + s for s in drawn("ACGT", 3, 2000)], "DNA"),
        (drawn("acgu"), "RNA"),
        ([s + "*" for s in drawn(RESIDUES + "X")], "protein"),
        (drawn(RESIDUES.lower(), 30, 9), "protein"),
        (sentences(60)[0], None),
        (["THEQUICKBROWNFOXJUMPSOVERTHELAZYDOG", "PACKMYBOXWITHFIVEDOZENLIQUORJUGS"], None),
        # All of their letters are residues, or bases.
        ("CHRISTINA KATHERINE FREDERICK MARGARET WILHELMINA STEPHANIE VLADIMIR".split(), None),
        ("SCHMIDT SCHWARTZ MCKNIGHT KLEIN PFEFFER LYNCH GRANT VANCE WRIGHT".split(), None),
        ("cat tag act gag tact tat gnat aunt nun tuna".split() * 5, None),
        (["cat tag act a gag", "a tan cat can tag"] * 5, None),
        (drawn("0123456789abcdef"), None),
        (drawn("abcdefghijklmnopqrstuvwxyz"), None),
        (drawn("ac"), None),
        (drawn("N"), None),
        (drawn("ACGT") + sentences(12)[0], None),
        (["", ""], None),
    ],
)
def test_what_is_recognised(strings, kind):
    with warnings.catch_warnings(record=True, action="always") as caught:
        measure = gr.Vote().fit(strings * 2, [0, 1] * len(strings)).measure_
    if kind is None:
        assert ([w for w in caught if w.category is gr.Notice], measure.unit) == ([], "char")
    else:
        assert [(w.category, f"are {kind} seq" in str(w.message)) for w in caught] == [
            (gr.Notice, True)
        ]
        unit = {"DNA": "dna-canonical", "RNA": "dna", "protein": "protein"}[kind]
        assert f"unit='{unit}'" in repr(measure)


def test_real_corpora(data):
    for path in data.glob("*/*.test.fasta.xz"):
        kind = "protein" if path.parent.name == "scop" else "DNA"
        assert presets.kind_of(tuple(gr.read(path).texts)) == kind
    corpus = gr.read(data / "udhr" / "test.tsv.xz")
    for start in range(0, len(corpus), 10):
        words = " ".join(corpus.texts[start : start + 10]).upper().split()
        long = tuple(word for word in words if len(word) >= 8 and word.isascii() and word.isalpha())
        assert not long or presets.kind_of(long) is None, corpus.labels[start]


@pytest.mark.parametrize(
    ("count", "length", "with_features", "reason"),
    [
        (20, 12, False, "short"),
        (2, 2001, False, "long"),
        (12_001, 20, False, "too many"),
        (1300, 2000, False, "too many"),
        (20, 40, True, "table"),
    ],
)
def test_the_cheaper_choice_needs_no_matrix(count, length, with_features, reason):
    strings = (drawn(RESIDUES, 13, length) * 1000)[:count]
    with pytest.warns(gr.Notice, match=reason):
        assert families_of(presets.preset_for(tuple(strings), with_features))


@pytest.mark.parametrize(("letters", "motif"), [("ACGT", "CCAGCAGGGGGC"), (RESIDUES, "WHCGDSGGP")])
def test_the_default_learns_a_motif_and_survives_a_file(letters, motif, tmp_path):
    y, new = [0, 1] * 30, planted(letters, motif, 60, seed=1)
    with pytest.warns(gr.Notice, match="gapped"):
        model = gr.Classifier().fit(planted(letters, motif, 60, seed=0), y)
    assert model.score([s.lower() for s in new], y) > 0.9
    model.save(tmp_path / "model", with_strings=letters == RESIDUES)
    assert_allclose(gr.load(tmp_path / "model").predict_proba(new), model.predict_proba(new))


def test_a_given_measure_is_kept():
    with warnings.catch_warnings(action="error"):
        model = gr.Classifier(gr.Spectrum(n=2), idf=True).fit(drawn("ACGT"), [0, 1] * 6)
    assert (model.measure_.unit, model.idf_) == ("char", True)


@pytest.mark.parametrize("is_direct", [True, False])
@pytest.mark.parametrize(
    "kernel",
    [
        gr.GappyPair(n=1, max_gap=4, unit="dna"),
        gr.GappyPair(n=3, max_gap=2, unit="dna", normalize=True),
        gr.GappyPair(n=1, max_gap=0, unit="dna-canonical", normalize=True),
        gr.GappyPair(n=2, max_gap=5, unit="dna-canonical"),
        # Palindromes that only one string has.
        gr.GappyPair(n=3, max_gap=6, unit="dna-canonical", normalize=True),
        gr.GappyPair(n=1, max_gap=64, unit="protein", normalize=True),
        gr.GappyPair(n=2, max_gap=3, normalize=True) + gr.Spectrum(n=2, normalize=True),
    ],
    ids=repr,
)
def test_gappy_pairs_without_the_matrix(kernel, is_direct, monkeypatch):
    monkeypatch.setattr(routes, "MOST_FOR_DIRECT_SOLVING", 400 * is_direct)
    X = texts(45, 70, "acgtACGTN", seed=1, shortest=3)
    new = [*texts(6, 90, "tgcaNu", seed=2, shortest=40), X[0] * 3]
    y, K = np.random.default_rng(0).normal(size=len(X)), kernel(X)
    alpha = 0.5 * K.diagonal().mean()
    system = np.block([[K + alpha * np.eye(45), np.ones((45, 1))], [np.ones((1, 45)), 0]])
    *duals, intercept = np.linalg.solve(system, [*y, 0])
    model = gr.Regressor(kernel, alpha=alpha, idf=False, private=False).fit(X, y)
    assert "tables" in model._model.scorer.state()
    assert_allclose(model.predict(new), kernel(new, X) @ duals + intercept, atol=2e-3)


@pytest.mark.parametrize("unit", ["dna", "dna-canonical"])
def test_pruned_gappy_pairs_keep_their_weights(unit, tmp_path):
    (X, new), y = (planted("ACGT", "CCAGCAGGGGGC", 80, seed) for seed in (0, 1)), [0, 1] * 40
    model = gr.Classifier(gr.GappyPair(3, 4, unit=unit, normalize=True), idf=False).fit(X, y)
    model.save(tmp_path / "small", model.save(tmp_path / "whole").size // 4, X=new, y=y)
    small = gr.load(tmp_path / "small")
    whole, kept = (dict(each.explain(new[1], None, label=1)) for each in (model, small))
    kept = {pair: share for pair, share in kept.items() if share}
    assert 20 < len(kept) < len(whole)
    assert any(isinstance(pair, tuple) for pair in kept)
    assert_allclose(list(kept.values()), [whole[pair] for pair in kept], atol=2e-3)
    assert small.score(new, y) > 0.9


def test_very_wide_gaps_go_through_the_matrix():
    assert families_of(gr.GappyPair(max_gap=10**12)) is None
