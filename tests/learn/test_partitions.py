"""Training and predicting through Dask, on worker processes."""

import dask
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from languages import sentences
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gr
import gramian.dask as gd

TEXTS, LABELS = sentences(600)
NEW, TRUTH = sentences(200, seed=1)


def test_on_a_cluster_with_labels_sorted_into_partitions(tmp_path):
    table = pd.DataFrame({"text": TEXTS, "label": LABELS}).sort_values("label", ignore_index=True)
    frame, new = dask.dataframe.from_pandas(table, 3), dask.bag.from_sequence(NEW, npartitions=3)
    with (
        dask.config.set({"temporary-directory": str(tmp_path)}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster),
    ):
        model = gd.fit(gr.Classifier(), frame["text"], frame["label"])
        labels, probabilities = dask.compute(
            gd.predict(model, new), gd.predict(model, new, "predict_proba")
        )
    assert np.mean(labels == TRUTH) > gr.Classifier().fit(TEXTS, LABELS).score(NEW, TRUTH) - 0.03
    assert_array_equal(probabilities, model.predict_proba(NEW))
    model.save(tmp_path / "model")
    assert_array_equal(gr.load(tmp_path / "model").predict(NEW), labels)
    total = sum(share for _, share in model.explain(NEW[0], None))
    assert total == pytest.approx(model.decision_function(NEW[:1]).max(), abs=1e-5)


def test_a_rare_label_reaches_every_partition():
    y = ["usual"] * 94 + ["rare"] * 6
    texts = [TEXTS[3 * i + (label == "rare")] for i, label in enumerate(y)]
    with dask.config.set(scheduler="synchronous"):
        for seed in range(3):
            bags = (dask.bag.from_sequence(x, npartitions=5) for x in (texts, y))
            model = gd.fit(gr.Classifier(alpha=1, idf=False, random_state=seed), *bags)
            assert model.classes_.tolist() == ["rare", "usual"]


def test_copies_in_other_partitions_do_not_make_it_sure():
    noise = np.random.default_rng(0).permutation(LABELS[:300]).tolist()
    with dask.config.set(scheduler="synchronous"):
        model = gd.fit(gr.Classifier(), TEXTS[:300] * 2, noise * 2, partitions=1)
    assert model.predict_proba(NEW).max(axis=1).mean() < 0.45


def test_a_later_fit_changes_no_lazy_answer():
    model = gr.Classifier().fit(TEXTS[:30], LABELS[:30])
    expected, lazy = model.predict(NEW), gd.predict(model, NEW)
    model.fit(TEXTS[:30], np.roll(LABELS[:30], 1))
    assert_array_equal(lazy.compute(scheduler="synchronous"), expected)


def test_numbers_and_what_cannot_be_partitioned():
    y, kernel = [100 + 10 * text.count("k") for text in TEXTS], gr.Spectrum(n=1)
    with dask.config.set(scheduler="synchronous"):
        model = gd.fit(gr.Regressor(kernel, alpha=0.01), TEXTS, y, partitions=3)
        expected = [100 + 10 * text.count("k") for text in NEW]
        assert_allclose(gd.predict(model, NEW).compute(), expected, atol=0.1)
        with pytest.raises(ValueError, match="needs its matrix"):
            gd.fit(gr.Regressor(gr.JensenShannon()), TEXTS[:40], y[:40])
        with pytest.raises(ValueError, match="'odd' has too few strings"):
            gd.fit(gr.Classifier(), TEXTS[:9], ["odd", *"abababab"], partitions=2)
