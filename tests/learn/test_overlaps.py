"""Relatives on both sides of a fold must neither flatter a score nor weaken the penalty."""

import random

import numpy as np
import pytest

import gramian as gr
from gramian._learn.overlaps import regions

KERNEL = gr.Spectrum(n=8, unit="dna", normalize=True)


def drawn(rng, length, letters="ACGT"):
    return "".join(rng.choices(letters, k=length))


def windows(count=80):
    """Four overlapping windows of each random region, whose label has nothing to do with it."""
    rng = random.Random(0)
    wholes = [drawn(rng, 160) for _ in range(count)]
    X = tuple(whole[start : start + 100] for whole in wholes for start in (0, 20, 40, 60))
    region = np.arange(count).repeat(4)
    return X, region % 2, region


def test_windows_of_one_region_are_held_out_together():
    X, y, region = windows()
    with pytest.warns(gr.Notice, match="320 of the 320 sequences overlap"):
        assert regions(X, y, KERNEL).tolist() == region.tolist()
    with pytest.warns(gr.Notice, match="held out together"):
        honest = gr.Classifier(KERNEL).held_out(X, y)
    leaking = gr.Classifier(KERNEL).held_out(X, y, groups=range(len(X)))
    assert np.mean(honest.predicted == y) < 0.7 < 0.95 < np.mean(leaking.predicted == y)


def test_a_model_is_not_sure_of_new_regions():
    X, y, _ = windows()
    with pytest.warns(gr.Notice, match="held out together"):
        model = gr.Classifier(KERNEL).fit(X[:240], y[:240])
    assert model.predict_proba(X[240:]).max(axis=1).mean() < 0.65


def test_the_other_strand_overlaps_too():
    X, y, region = windows()
    turned = (s[::-1].translate(str.maketrans("ACGT", "TGCA")) for s in X)
    X = tuple(pair[i % 2] for i, pair in enumerate(zip(X, turned, strict=True)))
    with pytest.warns(gr.Notice):
        assert regions(X, y, KERNEL).tolist() == region.tolist()


def test_random_folds_stay_where_overlaps_are_the_task_or_are_rare():
    X, y, region = windows()
    assert regions(X, np.arange(len(X)) % 2, KERNEL) is None
    assert regions(X, region // 2, KERNEL) is None
    assert regions(X[::4] + X[:1], np.arange(81) % 2, KERNEL) is None
    assert regions(tuple(s[:15] for s in X), y, KERNEL) is None
    assert regions(X, y, gr.Spectrum(n=8)) is None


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
