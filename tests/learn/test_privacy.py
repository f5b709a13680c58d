"""What a model gives away of the texts that it learned from."""

import io
import pickle
import random
import string
import zipfile

import numpy as np
import pytest
from languages import sentences
from numpy.testing import assert_allclose
from stored_learners import FOLDER

import gramian as gr
from gramian._learn import routes

LETTERS = string.ascii_lowercase + string.digits
RNG = random.Random(0)
SECRETS = ["".join(RNG.choices(LETTERS, k=14)) for _ in range(8)]


def planted():
    texts, y = sentences(40, 2, words=6)
    for row, secret in enumerate(SECRETS):
        texts[row] += f" key={secret} "
    return texts, y


def rebuilt(model, n):
    """Follows the model's n-grams from what comes before a secret, as far as they lead."""
    found, paths = set(), [" key="]
    for _ in range(14):
        longer = [path + letter for path in paths for letter in LETTERS]
        shares = model.explain(["q" + path[-n:] for path in longer], None)
        paths = [p for p, own in zip(longer, shares, strict=True) if p[-n:] in dict(own)][:200]
        found |= {path[5:] for path in paths}
    return found


def test_secrets_come_out_of_format_1():
    """The file is the default model of `planted()`, as saved in that format."""
    assert rebuilt(gr.load(FOLDER.with_name("secrets-format-1.gramian")), 6) >= set(SECRETS)


@pytest.mark.filterwarnings("ignore::gramian.Notice")
@pytest.mark.parametrize("copies", ["none", "equal", "edited"])
@pytest.mark.parametrize("learner", [gr.Classifier(), gr.Regressor()], ids=repr)
def test_none_comes_out_now(learner, copies, tmp_path):
    texts, y = planted()
    more = {"none": [], "equal": texts * 5, "edited": [f"re: {text[1:]}" for text in texts]}[copies]
    learner.fit(texts + more, np.resize(y == "L00", len(texts + more))).save(tmp_path / "model")
    for model in gr.load(tmp_path / "model"), pickle.loads(pickle.dumps(learner)):
        for n in 2, 3, 6:
            assert not {s[:5] for s in SECRETS} & rebuilt(model, n)


def test_private_false_keeps_them():
    assert rebuilt(gr.Classifier(private=False).fit(*planted()), 6) >= set(SECRETS)


@pytest.mark.parametrize("as_tokens", [False, True])
def test_a_word_of_one_text_is_not_in_the_file(as_tokens, tmp_path):
    texts, y = planted()
    model = gr.Classifier(None if as_tokens else gr.Presence(n=(1, 2), unit="word"))
    model.fit([t.split() for t in texts] if as_tokens else texts, y).save(tmp_path / "model")
    for stored in (tmp_path / "model").read_bytes(), pickle.dumps(model):
        assert not any(secret.encode() in stored for secret in SECRETS)
    assert model.score([t.split() for t in texts] if as_tokens else texts, y) > 0.9


def test_no_length_and_no_number_for_each_text_is_kept(tmp_path):
    texts, y = sentences(211, 2)
    gr.Classifier().fit([(text * 3)[:137] for text in texts], y).save(tmp_path / "model")
    assert gr.load(tmp_path / "model", light=True).typical_length == 128
    with zipfile.ZipFile(tmp_path / "model") as archive:
        arrays = [np.load(io.BytesIO(archive.read(n))) for n in archive.namelist() if "npy" in n]
    assert max(array.size for array in arrays) < 20


@pytest.mark.filterwarnings("ignore:No string can be held out")
@pytest.mark.parametrize("length", [8, 200])
def test_one_document_a_label(length):
    texts, y = sentences(6 * length, 6, overlap=0.3)
    documents = [" ".join(texts[label::6]) for label in range(6)]
    model = gr.Classifier().fit(documents, y[:6])
    assert model.score(*sentences(60, 6, words=40, seed=1, overlap=0.3)) > 0.9


def test_six_short_texts():
    texts = ["good morning", "thank you", "see you soon", "guten Morgen", "danke schön", "bis bald"]
    model = gr.Classifier().fit(texts, ["en"] * 3 + ["de"] * 3)
    assert model.predict(["good afternoon", "guten Abend"]).tolist() == ["en", "de"]


@pytest.mark.parametrize("is_direct", [True, False])
@pytest.mark.parametrize("folds", [None, 30])
def test_held_out_scores_lack_what_a_model_would(is_direct, folds, monkeypatch):
    monkeypatch.setattr(routes, "MOST_FOR_DIRECT_SOLVING", 400 * is_direct)
    rng = random.Random(0)
    pairs = ["".join(rng.choices(LETTERS, k=6)) for _ in range(30)]
    texts = [f"{''.join(rng.choices(LETTERS, k=40))}{pair}" for pair in pairs * 2]
    model = gr.Regressor(gr.Presence(n=6), alpha=1, idf=False)
    y = np.tile(np.arange(30.0), 2)
    assert not model.held_out(texts, y, folds=folds).familiarity.any()
    assert model.set_params(private=False).held_out(texts, y, folds=folds).familiarity.all()
    with pytest.warns(gr.InputWarning, match="private=False"):
        model.set_params(private=True).fit(texts, y)


def test_leaving_one_out_is_refitting():
    texts, y = sentences(30, 2)
    model = gr.Classifier(gr.Spectrum(n=(5, 6), normalize=True), loss="squared", alpha=1, idf=False)
    model.set_params(class_weight=None)
    refits = [
        model.fit(texts[:i] + texts[i + 1 :], np.delete(y, i)).assess([texts[i]]).scores[0]
        for i in range(4)
    ]
    assert_allclose(model.held_out(texts, y, folds=None).scores[:4], refits, atol=1e-4)


@pytest.mark.filterwarnings("ignore::gramian.Notice")
def test_the_dna_default_is_a_table_without_its_sequences(tmp_path):
    X = ["".join(RNG.choices("ACGT", k=60)) for _ in range(20)]
    model = gr.Classifier().fit(X, [0, 1] * 10)
    model.save(tmp_path / "model")
    assert X[0][:20].encode() not in (tmp_path / "model").read_bytes() + pickle.dumps(model)
    assert sum(len(g) == 8 for g, _ in model.explain(X[0], None)) < 12


def test_strings_are_saved_only_on_request(tmp_path):
    model = gr.Classifier(gr.JensenShannon()).fit(*planted())
    for refused in lambda: model.save(tmp_path / "model"), lambda: model.check_savable(["a"]):
        with pytest.raises(gr.InputError, match=r"cannot work without.*with_strings=True"):
            refused()
    assert not list(tmp_path.iterdir())
    model.save(tmp_path / "model", with_strings=True)
    assert SECRETS[0].encode() in (tmp_path / "model").read_bytes()


def test_saving_an_old_table_again_warns_and_changes_nothing(tmp_path):
    old = gr.load(FOLDER.with_name("secrets-format-1.gramian"))
    with pytest.warns(gr.InputWarning, match="pieced together"):
        old.save(tmp_path / "model")
    assert (gr.load(tmp_path / "model").predict_proba(SECRETS) == old.predict_proba(SECRETS)).all()
