"""Copies on both sides of a fold must neither flatter a score nor weaken the penalty."""

import random
import warnings

import numpy as np
import pytest
from languages import sentences
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import gramian as gr
from gramian import _core
from gramian._learn.copies import copies_of, renumbered
from gramian._learn.targets import label_targets

pytestmark = pytest.mark.filterwarnings("ignore::gramian.Notice")
KERNEL = gr.Spectrum(n=8, unit="dna-canonical", normalize=True)
RESIDUES = "LAGVSEKTDIRPNFQYHMCW"


def drawn(rng, length, letters="ACGT"):
    return "".join(rng.choices(letters, k=length))


def edited(rng, text, letters="xyz", count=2):
    for at in rng.sample(range(len(text)), count):
        text = text[:at] + rng.choice(letters) + text[at + 1 :]
    return text


def copies(X, y, measure=KERNEL, threads=1):
    strings, job = _core.Strings(tuple(X), "X"), _core.Job(threads, 1 << 30, None)
    return copies_of(strings, label_targets(y, len(X), None), measure, job)


def windows(count=80):
    """Four overlapping windows of each random region, whose label has nothing to do with it."""
    rng = random.Random(0)
    wholes = [drawn(rng, 160) for _ in range(count)]
    X = tuple(whole[start : start + 100] for whole in wholes for start in (0, 20, 40, 60))
    region = np.arange(count).repeat(4)
    return X, region % 2, region


@pytest.mark.parametrize("length", [24, 40, 47, 48, 300, 6000, 9000])
@pytest.mark.parametrize(
    ("unit", "letters"), [("char", "etaoin shrdlucmfwé"), ("dna", "ACGT"), ("protein", RESIDUES)]
)
def test_edited_copies_are_found_at_any_length_and_nothing_else(length, unit, letters):
    rng, count = random.Random(length), 1 + length // 100
    originals = [drawn(rng, length, letters) for _ in range(20)]
    # In a few bases, a change in the middle leaves too little.
    others = [edited(rng, s, letters, count) if length > 99 else s[1:] + "A" for s in originals]
    found = copies(originals + others, [0, 1] * 20, gr.Spectrum(unit=unit))
    assert_array_equal(found, np.tile(np.arange(20), 2))


def test_order_and_threads_change_no_cluster():
    rng, (texts, y) = random.Random(0), sentences(700)
    X, y = texts + [edited(rng, text, count=3) for text in texts], np.tile(y, 2)
    order = np.random.default_rng(0).permutation(len(X))
    found = copies(X, y, gr.Spectrum())
    assert 700 < found.max() < 1300
    shuffled = copies([X[i] for i in order], y[order], gr.Spectrum(), threads=3)
    assert_array_equal(shuffled, renumbered(found[order]))


def test_repeating_the_rows_changes_nothing():
    (texts, y), new = sentences(90, overlap=0.8), sentences(20, seed=1)[0]
    once = gr.Classifier().fit(texts, y)
    thrice = gr.Classifier().fit(texts + [text.upper() for text in texts] + texts, np.tile(y, 3))
    assert_allclose(thrice.predict_proba(new), once.predict_proba(new), atol=0.02)


@pytest.mark.parametrize("learner", [gr.Classifier(), gr.Vote(), gr.Regressor()], ids=repr)
@pytest.mark.parametrize("folds", [None, 4])
def test_noise_with_edited_copies_scores_as_noise(learner, folds):
    rng, texts = random.Random(0), sentences(60)[0]
    X, y = texts + [edited(rng, text, count=1) for text in texts], rng.choices([0, 1], k=60) * 2
    honest, leaking = (
        gr.evaluate(learner, X, y, folds=folds, groups=g) for g in (None, range(120))
    )
    if honest.r2 is None:
        assert honest.accuracy < 0.7 < 0.8 < leaking.accuracy
    else:
        assert honest.r2 < 0.15 < 0.4 < leaking.r2


def test_copies_join_the_callers_groups():
    texts, y = sentences(60)[0] * 2, random.Random(0).choices([0, 1], k=60) * 2
    assert gr.evaluate(gr.Classifier(), texts, y, groups=np.arange(120) // 2).accuracy < 0.7


def test_windows_of_one_region_are_held_out_together_on_either_strand():
    X, y, region = windows()
    turned = (s[::-1].translate(str.maketrans("ACGT", "TGCA")) for s in X)
    X = tuple(pair[i % 2] for i, pair in enumerate(zip(X, turned, strict=True)))
    assert_array_equal(copies(X, y), region)
    with pytest.warns(gr.Notice, match="320 of the 320 strings overlap"):
        honest = gr.Classifier(KERNEL).held_out(X, y)
    leaking = gr.Classifier(KERNEL).held_out(X, y, groups=range(len(X)))
    assert np.mean(honest.predicted == y) < 0.65 < 0.75 < np.mean(leaking.predicted == y)
    model = gr.Classifier(KERNEL).fit(X[:240], y[:240])
    assert model.predict_proba(X[240:]).max(axis=1).mean() < 0.65


@pytest.mark.parametrize("parents", [1, 4])
def test_a_panel_of_variants_is_learned(parents):
    rng = random.Random(0)
    wild = [drawn(rng, 60) for _ in range(parents)] * (240 // parents)
    X = [edited(rng, s, "ACGT", 3) for s in wild]
    y = [a[20:35] == b[20:35] for a, b in zip(X, wild, strict=True)]
    assert gr.evaluate(gr.Classifier(), X, y).accuracy > 0.85


def test_a_label_that_is_one_family_is_learned():
    rng = random.Random(0)
    X = [edited(rng, s, "ACGT") for s in [drawn(rng, 80) for _ in range(3)] * 15]
    assert gr.evaluate(gr.Classifier(), X, [0, 1, 2] * 15, folds=3).accuracy == 1


@pytest.mark.filterwarnings("ignore:No string can be held out")
def test_equal_texts_with_other_answers_converge():
    with warnings.catch_warnings():
        warnings.simplefilter("error", ConvergenceWarning)
        model = gr.Classifier().fit(["the same text"] * 5000, [0, 1] * 2500)
        numbers = gr.Regressor().fit(["the same text"] * 5000, np.arange(5000))
    assert_allclose(model.predict_proba(["the same text"]), 0.5, atol=0.01)
    assert numbers.predict(["the same text"]) == pytest.approx(2499.5, rel=0.01)


def test_homologues_keep_the_penalty_that_unseen_families_need():
    rng, residues = random.Random(0), "LAGVSEKTDIRPNFQYHMCW"
    relatives = [
        "".join(rng.choice(residues) if rng.random() < 0.2 else old for old in parent)
        for parent in [drawn(rng, 30, residues) for _ in range(10)]
        for _ in range(20)
    ]
    X, y = relatives + [drawn(rng, 30, residues) for _ in range(200)], [1] * 200 + [0] * 200
    model = gr.Classifier(gr.LocalAlignment(unit="protein", normalize=True)).fit(X, y)
    K = model.measure_(X)
    assert model.alpha_ >= 1.9 * len(X) / 1000 * (K.diagonal().mean() - K.mean())
