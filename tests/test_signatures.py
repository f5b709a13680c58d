"""No argument means something else than it seems to, and no call leaves anything behind."""

import inspect
import warnings

import numpy as np
import pytest
import sklearn
from sklearn.compose import ColumnTransformer
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, WhiteKernel
from writers import library

import gramian as gr

TEXTS = ["abcabc abd", "abdabd abc", "xyzxyz xyw", "xywxyw xyz"]


@pytest.mark.parametrize(
    "kind", [kind for kind in gr.measures().values() if "n" in kind().get_params()]
)
def test_a_first_number_is_n_or_is_refused(kind):
    first = next(iter(inspect.signature(kind).parameters.values()))
    if first.name == "n" and first.kind is not first.KEYWORD_ONLY:
        assert kind(4).n == 4
    elif kind is not gr.Delta:  # stylometry speaks of "Delta 500"
        with pytest.raises((TypeError, ValueError)):
            kind(1)(TEXTS)


def test_every_measure_is_listed():
    plain = {
        kind
        for _, kind in inspect.getmembers(gr, inspect.isclass)
        if issubclass(kind, gr.Measure) and not inspect.isabstract(kind)
        if all(p.default is not p.empty for p in inspect.signature(kind).parameters.values())
    }
    assert set(gr.measures().values()) == plain
    assert {"js-divergence", "kl-divergence", "ncd", "compression-js"} <= gr.measures().keys()


def verified(seed):
    texts, authors = library(works=2)
    verifier = gr.Verifier(gr.Delta(50), rounds=7, random_state=seed).fit(texts, authors)
    return verifier.decision_function([texts[0][:3000] + texts[2][:3000]])


LETTERS = [f"{a}{b} {b}{c}{a}" for a in "abc" for b in "bcd" for c in "ad"]
RANDOM = {
    "nystroem": lambda s: gr.Nystroem(gr.Spectrum(1), 5, s).fit(LETTERS).component_indices_,
    "sampled": lambda s: gr.CompressionJS("sampled", random_state=s)(TEXTS),
    "mixture": lambda s: gr.mixture_sample(TEXTS, 30, random_state=s),
    "tree": lambda s: gr.consensus_tree(LETTERS, rounds=3, random_state=s).support,
    "embed": lambda s: gr.embed(LETTERS, nystroem=4, random_state=s).points,
    "verifier": verified,
}


@pytest.mark.parametrize("call", RANDOM.values(), ids=RANDOM)
def test_every_random_state_takes_the_same_values(call):
    for make in (np.int64, np.random.RandomState, np.random.default_rng, lambda seed: seed << 70):
        np.testing.assert_equal(call(make(3)), call(make(3)))
    call(None)
    for wrong in (-1, 0.5, True, "1"):
        with pytest.raises(gr.InputError) as caught:
            call(wrong)
        assert caught.value.parameter == "random_state"


@pytest.mark.parametrize("process", [GaussianProcessRegressor, GaussianProcessClassifier])
@pytest.mark.parametrize(
    "kernel",
    [
        lambda: gr.Spectrum(),
        lambda: gr.Spectrum() + gr.Presence(),
        lambda: ConstantKernel() * gr.Spectrum(),
        lambda: gr.Spectrum() + WhiteKernel(),
    ],
)
def test_a_bare_measure_in_a_gaussian_process_names_the_adapter(process, kernel):
    with pytest.raises(TypeError, match=r"gramian\.gp\.StringKernel"):
        process(kernel()).fit(TEXTS, [0, 0, 1, 1])


@pytest.mark.parametrize(
    "transformer",
    [gr.Spectrum(), gr.Nystroem(gr.Spectrum(), 4), gr.Aligned([gr.Spectrum(), gr.Presence(2)])],
    ids=repr,
)
@pytest.mark.skipif(sklearn.__version__.startswith("1.6."), reason="it drops a series' index")
def test_a_frame_keeps_its_index(transformer):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"text": TEXTS, "number": range(4)}, index=[3, 9, 0, 1])
    both = ColumnTransformer([("text", transformer, "text")], remainder="passthrough")
    plain = both.fit_transform(frame, [0, 0, 1, 1])
    found = both.set_output(transform="pandas").fit_transform(frame, [0, 0, 1, 1])
    assert found.index.tolist() == [3, 9, 0, 1]
    np.testing.assert_allclose(found, plain)


def test_a_report_changes_no_setting_of_the_process(monkeypatch):
    matplotlib = pytest.importorskip("matplotlib")
    from gramian import plot

    texts, authors = library(works=2)
    verifier = gr.Verifier().fit(texts, [f"作者{author}" for author in authors])
    with warnings.catch_warnings(action="error"), monkeypatch.context() as patch:
        patch.delattr(warnings, "catch_warnings")
        patch.delattr(matplotlib, "rc_context")
        page = plot.report(verifier, texts[:1])
    assert "作者A" in page
