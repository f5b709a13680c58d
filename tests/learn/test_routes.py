"""Every route solves one problem: each is held against the others, and against scikit-learn."""

import numpy as np
import pytest
from languages import sentences
from numpy.testing import assert_allclose, assert_array_equal
from samples import texts
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

import gramian as gr
from gramian import _core
from gramian._learn import routes, training
from gramian._runtime.job import Running

pytestmark = pytest.mark.filterwarnings("ignore:.*no n-grams")
FIXED = {"alpha": 0.7, "idf": False, "class_weight": None, "private": False}
KERNELS = [
    gr.Spectrum(n=(1, 3), normalize=True),
    gr.Spectrum(n=3, decay=0.3),
    gr.Presence(n=(2, 5), decay=0.5, normalize=True, unit="byte"),
    gr.Intersection(n=(1, 4), normalize=True),
    gr.Bhattacharyya(n=(1, 6), normalize=True),
    gr.Bhattacharyya(n=(1, 2), unit="word"),
    gr.Spectrum(n=(1, 3), unit="protein", normalize=True),
    gr.Intersection(n=(2, 4), unit="dna-canonical", normalize=True),
    gr.Bhattacharyya(n=(2, 4), unit="dna-canonical"),
    0.5 * gr.Intersection(n=2, normalize=True) + 2 * gr.Presence(n=1, unit="word") * 0.1 + 3,
]
X = texts(45, 70, "acgtacgt né", seed=1, shortest=8)
NEW = [*texts(6, 90, "acgt xé", seed=2, shortest=20), X[0], X[1] * 3]


@pytest.fixture(params=["iterating", "directly"])
def solving(request, monkeypatch):
    if request.param == "iterating":
        monkeypatch.setattr(routes, "MOST_FOR_DIRECT_SOLVING", 0)


def ridge_on_the_matrix(kernel, y, ridges):
    K, count = kernel(X), len(X)
    system = np.block([[K + np.diag(ridges), np.ones((count, 1))], [np.ones((1, count)), 0]])
    solved = np.linalg.solve(system, np.vstack([y, np.zeros(y.shape[1])]))
    return kernel(NEW, X) @ solved[:-1] + solved[-1]


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_the_table_gives_what_the_matrix_does(kernel, solving):
    random = np.random.default_rng(0)
    y, weights = random.normal(5, 3, (len(X), 2)), random.uniform(0.5, 2, len(X))
    model = gr.Regressor(kernel, alpha=0.7, idf=False, private=False).fit(X, y, weights)
    assert "tables" in model._model.scorer.state()
    found, expected = model.assess(NEW), ridge_on_the_matrix(kernel, y, 0.7 / weights)
    expected[found.familiarity == 0] = np.average(y, axis=0, weights=weights)
    assert found.familiarity[-2:].all()
    assert_allclose(found.predicted, expected, atol=2e-3)


# The solver's lanes come in 1, 4, 8 and 16, and rows of up to 16 weights are padded.
@pytest.mark.parametrize("outputs", [1, 2, 4, 5, 8, 9, 16, 17, 70])
def test_any_number_of_outputs(outputs, solving):
    y, kernel = np.random.default_rng(outputs).normal(size=(len(X), outputs)), KERNELS[3]
    one, three = (
        gr.Regressor(kernel, alpha=0.7, idf=False, private=False, n_jobs=n).fit(X, y)
        for n in (1, 3)
    )
    assert_allclose(one.predict(NEW), ridge_on_the_matrix(kernel, y, [0.7] * len(X)), atol=1e-3)
    assert_array_equal(one.predict(NEW), three.predict(NEW))


@pytest.mark.parametrize("loss", ["squared", "hinge"])
@pytest.mark.parametrize("languages", [2, 5])
def test_the_three_routes_agree(loss, languages, solving, monkeypatch):
    (train, y), (new, _) = sentences(60, languages), sentences(10, languages, seed=1)
    model, weights = gr.Classifier(KERNELS[0], loss=loss, **FIXED), np.linspace(0.5, 3, 60)
    expected = model.fit(train, y, weights).decision_function(new)
    monkeypatch.setattr(training, "families_of", lambda measure: None)
    for landmarks in None, 60:
        model.set_params(n_components=landmarks).fit(train, y, weights)
        assert "measure" in model._model.scorer.state()
        assert_allclose(model.decision_function(new), expected, atol=3e-3)


@pytest.mark.parametrize("overlap", [0.7, 1])
def test_the_routes_agree_on_uneven_labels_with_the_defaults(overlap, solving, monkeypatch):
    texts, y = sentences(164, 2, overlap=overlap)
    kept = np.flatnonzero((y == "L00") | (np.arange(164) < 16))
    train, new = [texts[i] for i in kept], sentences(200, 2, seed=1, overlap=overlap)[0]
    model = gr.Classifier(KERNELS[0], idf=False)
    shares = [np.mean(model.fit(train, y[kept]).predict(new) == "L01")]
    monkeypatch.setattr(training, "families_of", lambda measure: None)
    scores = []
    for landmarks in None, 90:
        model.set_params(n_components=landmarks).fit(train, y[kept])
        shares.append(np.mean(model.predict(new) == "L01"))
        scores.append(model.decision_function(new))
    assert_allclose(*scores, atol=0.01)
    assert np.ptp(shares) < 0.05
    assert (max(shares) < 0.1) if overlap == 1 else (min(shares) > 0.1)


def test_a_class_weight_counts_once_at_every_size():
    (train, y), new = sentences(404, 2, overlap=0.9), sentences(400, 2, seed=1, overlap=0.9)[0]
    model = gr.Classifier(class_weight={"L00": 20})
    shares = [np.mean(model.fit(train[:n], y[:n]).predict(new) == "L00") for n in (396, 404)]
    assert np.ptp(shares) < 0.08 < 0.6 < min(shares) < 0.99


@pytest.mark.parametrize("loss", ["squared", "hinge"])
def test_idf_and_the_losses_are_scikit_learns(loss, solving):
    (train, y), new = sentences(80, 2), sentences(80, 2)[0][::9]
    features = TfidfVectorizer(analyzer="char", ngram_range=(1, 3)).fit(train)
    svm = LinearSVC(C=2, dual=False, intercept_scaling=100, tol=1e-9)
    peer = Ridge(0.25) if loss == "squared" else svm
    peer.fit(features.transform(train).toarray(), np.where(y == "L01", 1, -1))
    expected = features.transform(new) @ peer.coef_.ravel() + peer.intercept_
    model = gr.Classifier(
        KERNELS[0], loss=loss, alpha=0.25, idf=True, class_weight=None, private=False
    ).fit(train, y)
    assert_allclose(model.decision_function(new), expected, atol=2e-3)


def test_large_groups_and_long_strings_are_cut_into_pieces():
    long = texts(4, 70_000, "ab", seed=3, shortest=66_000)
    kernel, y = gr.Intersection(n=(1, 2), normalize=True), np.arange(4.0)
    model = gr.Regressor(kernel, alpha=0.1, idf=False, private=False, n_jobs=3).fit(long, y)
    twin = gr.Regressor(kernel * gr.Presence(n=1, normalize=True), alpha=0.1).fit(long, y)
    assert_allclose(model.predict([*long, "abba"]), twin.predict([*long, "abba"]), atol=1e-3)


def test_wide_alphabets_bytes_and_tokens():
    wide = texts(45, 80, "".join(map(chr, range(0x4E00, 0x4F40))), seed=4, shortest=30)
    y, kernel = np.arange(45.0), gr.Spectrum(n=(1, 2), normalize=True)
    for strings in wide, [s.encode() for s in wide], [list(map(ord, s)) for s in wide]:
        model = gr.Regressor(kernel, alpha=0.3, idf=False, private=False).fit(strings[5:], y[5:])
        twin = gr.Regressor(kernel, alpha=0.3, n_components=40).fit(strings[5:], y[5:])
        assert_allclose(model.predict(strings[:7]), twin.predict(strings[:7]), atol=1e-3)


def test_the_thread_count_changes_no_byte_of_the_file(tmp_path):
    train, y = sentences(1200, 5)
    for n in 1, 3:
        model = gr.Classifier(n_jobs=n).fit(train, y)
        model.measure_.n_jobs = None
        model.set_params(n_jobs=None).save(tmp_path / str(n))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_a_matrix_that_would_not_fit_is_approximated_with_a_notice(monkeypatch):
    monkeypatch.setattr(training, "MOST_FOR_THE_MATRIX", 50)
    monkeypatch.setattr(training, "_LANDMARKS", 40)
    with pytest.warns(gr.Notice, match="Nystroem with n_components=40"):
        model = gr.Classifier(gr.JensenShannon()).fit(*sentences(90))
    assert model.score(*sentences(30, seed=1)) > 0.85


@pytest.mark.parametrize("limit", [("MOST_TO_CHOOSE_ON", 60), ("MOST_LABELS_TO_CHOOSE_ON", 3)])
def test_options_for_many_strings_or_labels_are_chosen_on_a_sample(limit, monkeypatch):
    monkeypatch.setattr(training, *limit)
    train, y = sentences(150, 5)
    model = gr.Classifier(class_weight="balanced").fit(train, y)
    chosen = {"loss": model.loss_, "alpha": model.alpha_, "idf": model.idf_}
    twin = gr.Classifier(class_weight="balanced", **chosen).fit(train, y)
    assert_array_equal(model.predict_proba(train), twin.predict_proba(train))


@pytest.mark.parametrize("folds", [None, 4])
@pytest.mark.parametrize("loss", ["squared", "hinge"])
def test_held_out_scores_are_those_of_refitting(folds, loss, solving):
    (train, y), groups = sentences(24), None if folds is None else np.arange(24) % 4
    model = gr.Classifier(KERNELS[0], loss=loss, **FIXED)
    found = model.held_out(train, y, folds=folds, groups=groups).scores
    for row in 0, 13:
        kept = np.flatnonzero(np.arange(24) != row if groups is None else groups != groups[row])
        expected = model.fit([train[i] for i in kept], y[kept]).decision_function([train[row]])
        assert_allclose(found[[row]], expected, atol=2e-3)


def test_every_phase_shows_its_progress_and_can_be_interrupted(monkeypatch, tmp_path):
    monkeypatch.setattr(routes, "MOST_FOR_DIRECT_SOLVING", 0)
    (train, y), seen, fatal = sentences(60), [], []
    model = gr.Classifier().fit(train, y)
    expected = model.predict_proba(train)

    def watch(phase, done, total):
        seen.append(phase)
        if phase in fatal:
            raise KeyboardInterrupt

    def work():
        gr.Classifier().fit(train, y).save(tmp_path / "model", 8_000)

    with monkeypatch.context() as watched:
        watched.setattr(Running, "__enter__", lambda _: _core.Job.polling_always(1 << 30, watch))
        watched.setattr(Running, "__exit__", lambda *_: None)
        work()
        phases = set(seen)
        assert phases >= {
            "finding copies",
            "collecting n-grams",
            "counting",
            "learning",
            "weights",
            "scoring",
        }
        for phase in phases:
            fatal[:] = [phase]
            with pytest.raises(KeyboardInterrupt):
                work()
        fatal[:] = ["weights"]
        with pytest.raises(KeyboardInterrupt):
            model.fit(train[:30], y[:30])
    assert_array_equal(model.predict_proba(train), expected)
