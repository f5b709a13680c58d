"""Saved and pickled learners."""

import io
import json
import os
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from languages import sentences
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from stored_learners import FOLDER, LEARNERS, NEW, OTHERS, OTHERS_FOLDER, TEXTS, answers, fitted

import gramian as gr
from gramian import _core
from gramian._learn import files

pytestmark = pytest.mark.filterwarnings("ignore:.*no n-grams")
STORED = sorted(file for file in FOLDER.glob("*/*") if file.suffix != ".json")


@pytest.fixture
def saved(tmp_path):
    learner, y = LEARNERS["many-labels"]
    clone(learner).fit(TEXTS, y).save(tmp_path / "model")
    return tmp_path / "model"


def test_every_learner_is_stored_in_the_current_format():
    assert {f.stem for f in STORED if f.parent.name == f"file-{files.FILE_FORMAT}"} >= set(LEARNERS)


@pytest.mark.filterwarnings("ignore:.*too short")
@pytest.mark.parametrize("name", OTHERS)
def test_another_stored_object_gives_its_stored_answers(name):
    stored = sorted(OTHERS_FOLDER.glob(f"*/{name}.pickle"))
    assert stored
    for file in stored:
        found = OTHERS[name][1](pickle.loads(file.read_bytes()))
        assert_allclose(found, json.loads(file.with_suffix(".json").read_text()), 1e-6, 1e-9)


@pytest.mark.parametrize("file", STORED, ids=lambda f: f"{f.parent.name}/{f.stem}")
def test_a_stored_learner_gives_its_stored_answers(file):
    models = [pickle.loads(file.read_bytes())] if file.suffix == ".pickle" else [gr.load(file)]
    models += [gr.load(file, light=True)] if file.suffix == ".gramian" else []
    for model in *models, *map(pickle.loads, map(pickle.dumps, models)):
        expected = json.loads(file.with_suffix(".json").read_text())
        for found, stored in zip(answers(model), expected, strict=True):
            assert_allclose(found, stored, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_file_and_a_pickle_keep_everything(name, tmp_path):
    model, modules = fitted(name), set()

    class Recording(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    assert (
        model.save(tmp_path / "model", with_strings=True).size
        == (tmp_path / "model").stat().st_size
    )
    for twin in gr.load(tmp_path / "model"), Recording(io.BytesIO(pickle.dumps(model))).load():
        assert answers(twin) == answers(model)
        assert (repr(twin), repr(twin.measure_)) == (repr(model), repr(model.measure_))
        assert (twin.loss_, twin.alpha_, twin.idf_) == (model.loss_, model.alpha_, model.idf_)
    assert {module for module in modules if module.split(".")[0] != "numpy"} == {"gramian"}


def test_a_table_holds_no_training_text(saved):
    for stored in saved.read_bytes(), pickle.dumps(gr.Classifier().fit(TEXTS, [0, 1] * 4)):
        assert b"plain train" not in stored


def test_a_light_model_needs_no_scikit_learn(saved):
    script = (
        f"import gramian, sys; gramian.load({str(saved)!r}, light=True).explain('rain')\n"
        "print({'sklearn', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_damage_is_named(saved):
    whole = saved.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    for content in b"", whole[:-30], flipped, pickle.dumps(print):
        saved.write_bytes(content)
        with pytest.raises(ValueError, match="model is damaged, or is not a gramian model"):
            gr.load(saved)


@pytest.mark.parametrize("version", [1, 2])
def test_a_table_with_any_byte_changed_is_refused_or_works(version):
    with zipfile.ZipFile(FOLDER / f"file-{version}" / "many-labels.gramian") as archive:
        table = archive.read(next(n for n in archive.namelist() if n.endswith(".bin")))
    random, refused = np.random.default_rng(0), 0
    for place in [*range(600), *random.integers(len(table), size=900)]:
        changed = bytearray(table)
        changed[place] = random.choice([0, 1, 127, 255])
        try:
            _core.WeightTable(bytes(changed)).scores(_core.Strings(tuple(NEW), "X"), None)
        except (ValueError, TypeError):
            refused += 1
    assert 200 < refused < 1400


def test_a_file_can_name_nothing_but_a_measure(saved):
    with zipfile.ZipFile(saved) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    entries["gramian.json"] = entries["gramian.json"].replace(b'["Presence"', b'["read"')
    files.write(saved, entries)
    with pytest.raises(ValueError, match="no measure read"):
        gr.load(saved)


def test_a_newer_file_is_refused_with_the_way_out(saved, monkeypatch):
    monkeypatch.setattr(files, "FILE_FORMAT", 0)
    with pytest.raises(ValueError, match=r"by a newer gramian.*Upgrade"):
        gr.load(saved)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before, model = saved.read_bytes(), gr.load(saved)
    with pytest.raises(TypeError, match="holds no code"):
        gr.Classifier(gr.NCD(len)).fit(TEXTS, [0, 1] * 4).save(saved, with_strings=True)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*model"):
        model.save(saved)
    assert (saved.read_bytes(), os.listdir(saved.parent)) == (before, ["model"])


@pytest.mark.parametrize("measure", [None, gr.Intersection(n=(1, 4), normalize=True)], ids=repr)
def test_pruning_keeps_the_size_and_tells_the_cost(measure, tmp_path):
    model, test = gr.Classifier(measure).fit(*sentences(360, 9)), sentences(450, 9, seed=1)
    full, path = model.save(tmp_path / "model"), tmp_path / "model"
    assert full.pruned_score is None
    scores = []
    for size in full.size // 4, 9000:
        saved = model.save(path, size)
        scores.append(gr.load(path).score(*test))
        assert 0.8 * size < saved.size == path.stat().st_size <= size
        assert saved.pruned_score == pytest.approx(scores[-1], abs=0.15)
    assert scores[1] < scores[0] > model.score(*test) - 0.05
    copy = pickle.loads(pickle.dumps(model))
    assert copy.save(path, 9000, X=test[0], y=test[1]).pruned_score == scores[1]
    with pytest.warns(UserWarning, match="accuracy is unknown"):
        copy.save(path, 9000)
    with pytest.raises(ValueError, match="leaves no room"):
        model.save(path, 100)


def test_pruning_nothing_changes_no_score():
    learner, y = LEARNERS["many-labels"]
    (table,) = clone(learner).set_params(idf=True).fit(TEXTS, y)._model.scorer.tables
    pruned, strings = table.pruned(10**9, _core.Job(1, 0, None)), _core.Strings((*TEXTS, *NEW), "X")
    assert_allclose(pruned.scores(strings, None)[0], table.scores(strings, None)[0], atol=1e-5)
    assert_array_equal(pruned.scores(strings, None)[1], table.scores(strings, None)[1])
