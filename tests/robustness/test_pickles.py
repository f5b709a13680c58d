"""Stored models keep opening and keep their values, and newer ones are refused."""

import io
import json
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import make_pipeline
from stored_models import COLUMNS, FOLDER, LABELS, MODELS, ROWS

import gramian as gr
from gramian._base import measure

FILES = sorted(FOLDER.glob("*/*.pickle"))
every_file = pytest.mark.parametrize("file", FILES, ids=lambda f: f"{f.parent.name}/{f.stem}")


def test_every_kind_of_model_is_stored_in_the_current_format():
    current = {f.stem for f in FILES if f.parent.name == f"format-{measure.FORMAT_VERSION}"}
    assert set(MODELS) <= current
    kinds = {kind for name in gr.__all__ if isinstance(kind := getattr(gr, name), type)}
    # Learners have stored files and pickles of their own.
    models = {kind for kind in kinds if issubclass(kind, measure.StringTransformer)}
    models -= {gr.Measure, gr.Product}
    assert models <= set(map(type, MODELS.values()))


@every_file
def test_a_stored_model_gives_its_stored_values(file):
    model = pickle.loads(file.read_bytes())
    expected = json.loads(file.with_suffix(".json").read_text())
    assert repr(model) == repr(MODELS[file.stem])
    for opened in model, pickle.loads(pickle.dumps(model)), clone(model).fit(COLUMNS, LABELS):
        assert_allclose(opened.transform(ROWS), expected, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("name", MODELS)
def test_a_pickle_depends_on_no_library_but_numpy(name):
    modules = set()

    class Recording(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    model = clone(MODELS[name]).fit(COLUMNS, LABELS)
    model.transform(ROWS)
    Recording(io.BytesIO(pickle.dumps(model))).load()
    assert {module for module in modules if module.split(".")[0] != "numpy"} == {"gramian"}


@pytest.mark.parametrize("name", sorted(set(gr.__all__) - {"__version__"}))
def test_a_public_name_is_pickled_as_that(name):
    assert pickle.dumps(getattr(gr, name), protocol=0).startswith(f"cgramian\n{name}\n".encode())


def test_format_1_names_resolve_in_a_new_process():
    names = {
        "gramian._compression._compressors": "NCD Zipping",
        "gramian._compression._estimators": "BlockSorting ZivMerhav",
        "gramian._compression._functions": "bwt entropy_rate mixture_sample",
        "gramian._compression._jensen_shannon": "CompressionJS ContextJensenShannon",
        "gramian._measure": "Measure",
        "gramian._ngram._counts": "Intersection",
        "gramian._ngram._distributions": "Heat",
        "gramian._ngram._divergences": "Hellinger",
        "gramian._ngram._functions": "jensen_shannon ngrams",
        "gramian._reading._corpus": "Corpus read",
        "gramian._wrappers._algebra": "Product Sum",
        "gramian._wrappers._nystroem": "Nystroem",
    }
    pairs = [(module, name) for module in reversed(names) for name in names[module].split()]
    pickles = [f"c{module}\n{name}\n.".encode() for module, name in pairs]
    script = f"import pickle; print(*(pickle.loads(saved).__name__ for saved in {pickles}))"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == [name for _, name in pairs]


@pytest.mark.parametrize("name", ["intersection", "ziv-merhav", "definite-clip", "nystroem"])
def test_a_newer_format_is_refused_with_the_way_out(name, monkeypatch):
    model = clone(MODELS[name]).fit(COLUMNS)
    with monkeypatch.context() as newer:
        newer.setattr(measure, "FORMAT_VERSION", measure.FORMAT_VERSION + 1)
        saved = pickle.dumps(make_pipeline(model, KernelRidge()))
    with pytest.raises(ValueError, match=r"by a newer gramian.*Upgrade gramian"):
        pickle.loads(saved)


@pytest.mark.parametrize("name", ["centered", "definite-clip", "definite-shift", "nystroem"])
def test_joblib_can_map_a_pipeline_read_only(name, tmp_path):
    model = make_pipeline(clone(MODELS[name]), KernelRidge()).fit(COLUMNS, np.arange(5))
    joblib.dump(model, tmp_path / "model")
    opened = joblib.load(tmp_path / "model", mmap_mode="r")
    assert_allclose(opened.predict(ROWS), model.predict(ROWS))


def test_bytes_and_tokens_survive():
    for convert in str.encode, str.split:
        fitted = gr.Centered(gr.KLDivergence(n=1)).fit(map(convert, COLUMNS))
        rows = list(map(convert, ROWS))
        assert_array_equal(
            pickle.loads(pickle.dumps(fitted)).transform(rows), fitted.transform(rows)
        )
