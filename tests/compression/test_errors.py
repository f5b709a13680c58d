"""What every compression measure does with odd input, under wrappers and when interrupted."""

import pickle
import random
import signal
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import texts
from sklearn import clone
from sklearn.exceptions import NotFittedError

import gramian as gr

MEASURES = [
    gr.ZivMerhav(),
    gr.ZivMerhav("match-length", 50),
    gr.BlockSorting(),
    gr.Zipping(),
    gr.NCD(),
    gr.CompressionJS(),
    gr.CompressionJS("shared-segments"),
    gr.CompressionJS("sampled"),
    gr.ContextJensenShannon(8),
]
STRINGS = texts(9, 120, "acgt", shortest=40)
NEW = texts(3, 120, "acgtx", seed=1, shortest=40)


@pytest.fixture(params=MEASURES, ids=repr)
def measure(request):
    return clone(request.param)


def test_an_empty_string_is_refused_by_its_position(measure):
    for call, name in [
        (lambda: measure(["ab", "cd", ""]), r"X\[2\]"),
        (lambda: measure(["ab"], ["cd", ""]), r"Y\[1\]"),
        (lambda: measure.fit(STRINGS).transform(["ab", ""]), r"X\[1\]"),
        (lambda: measure.diag(["ab", ""]), r"X\[1\]"),
        (lambda: measure.pair("ab", ""), "t"),
    ]:
        with pytest.raises(ValueError, match=f"^{name} is empty"):
            call()
    with pytest.raises(ValueError, match=r"X\[1\] has no words"):
        measure.set_params(unit="word")(["a b", " \n"])


def test_no_strings(measure):
    assert measure([]).shape == (0, 0)
    assert measure([], STRINGS).shape == (0, 9)
    assert measure(STRINGS, []).shape == (9, 0)
    assert measure.fit(STRINGS).diag([]).shape == (0,)


def test_text_and_bytes_do_not_mix(measure):
    with pytest.raises(TypeError, match=r"X\[0\] is bytes"):
        measure([b"abc"], STRINGS)


def test_units(measure):
    def in_unit(unit, strings):
        return clone(measure).set_params(unit=unit)(strings[:3], strings[2:])

    accented, spaced = (
        [s.replace("a", "é") for s in STRINGS],
        [s.replace("a", " ") for s in STRINGS],
    )
    assert_array_equal(in_unit("byte", accented), in_unit("char", [s.encode() for s in accented]))
    assert_array_equal(in_unit("word", spaced), in_unit("char", [s.split() for s in spaced]))
    assert_array_equal(in_unit("dna", STRINGS), in_unit("char", [s.upper() for s in STRINGS]))


def test_neighbours_and_pickles(measure):
    matrix = measure.fit_transform(STRINGS)
    assert np.allclose(matrix, matrix.T) == measure.is_symmetric
    scores = -matrix if measure.is_kernel else matrix.copy()
    np.fill_diagonal(scores, np.inf)
    assert_array_equal(measure.nearest(k=3)[1], scores.argsort(axis=1, kind="stable")[:, :3])
    assert_array_equal(pickle.loads(pickle.dumps(measure)).transform(NEW), measure(NEW, STRINGS))


def test_pair_needs_a_fit_if_the_measure_learns():
    for learner in (
        gr.BlockSorting(),
        gr.CompressionJS("shared-segments"),
        gr.ContextJensenShannon(),
    ):
        with pytest.raises(NotFittedError):
            learner.pair("ab", "ba")


def test_under_wrappers(measure):
    matrix, rows = measure(STRINGS), measure(NEW, STRINGS)
    if not measure.is_kernel:
        means = (matrix.sum(axis=0) - matrix.diagonal()) / (len(STRINGS) - 1)
        assert_allclose(gr.Centered(measure)(NEW, STRINGS), rows - means, atol=1e-12)
        matrix = -matrix if measure.is_symmetric else -matrix - matrix.T
    assert_allclose(gr.Exp(measure, 0.1)(STRINGS), np.exp(0.1 * matrix))
    repaired = gr.Definite(measure)
    assert np.linalg.eigvalsh(repaired.fit_transform(STRINGS))[0] > -1e-9
    assert np.isfinite(repaired.transform(NEW)).all()


def test_a_very_short_reference_gets_a_warning():
    with pytest.warns(UserWarning, match=r"Y\[1\] has length 2"):
        gr.ZivMerhav()(NEW, [STRINGS[0], "ac"])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: gr.ZivMerhav("zm")(NEW), ValueError, "method='zm' must be one of"),
        (lambda: gr.ZivMerhav(lookahead=0)(NEW), ValueError, "lookahead=0"),
        (lambda: gr.ZivMerhav(dictionary_size=2.5)(NEW), TypeError, "dictionary_size=2.5"),
        (lambda: gr.BlockSorting(smoothing=0)(NEW), ValueError, "smoothing=0.*infinite"),
        (lambda: gr.BlockSorting(alphabet_size=0)(NEW), ValueError, "alphabet_size=0"),
        (lambda: gr.NCD("zip")(NEW), ValueError, "compressor='zip'.*'deflate'"),
        (lambda: gr.CompressionJS(order=-1)(NEW), ValueError, "order=-1"),
        (lambda: gr.CompressionJS(random_state=0.5)(NEW), TypeError, "random_state=0.5"),
        (lambda: gr.CompressionJS().among([]), ValueError, "strings is empty"),
        (lambda: gr.CompressionJS().among(NEW, [1, 0, 1]), ValueError, r"weights\[1\] is 0"),
        (lambda: gr.CompressionJS().among(NEW, [1]), ValueError, "has 3 strings"),
        (lambda: gr.mixture_sample(["a", ""], 5), ValueError, r"strings\[1\] is empty"),
        (lambda: gr.mixture_sample(NEW, 10**12), ValueError, "length=1000000000000"),
        (lambda: gr.mixture_sample("abc", 5), TypeError, "single string"),
        (lambda: gr.entropy_rate(""), ValueError, "s is empty"),
        (lambda: gr.suffix_array(None), TypeError, "s is None"),
        (lambda: gr.cross_phrases("a", b"a"), TypeError, "x is of type bytes"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.skipif(not hasattr(signal, "SIGPROF"), reason="needs a timer of processor time")
@pytest.mark.filterwarnings("ignore:Two strings together")
def test_an_interrupt_ends_a_long_call(measure):
    rng = random.Random(0)
    strings = [rng.randbytes(2000) for _ in range(4000)]

    def interrupt(*_):
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGPROF, interrupt)
    start = time.process_time()
    try:
        signal.setitimer(signal.ITIMER_PROF, 0.1)
        with pytest.raises(KeyboardInterrupt):
            measure.set_params(n_jobs=1)(strings)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    assert time.process_time() - start < 2
    assert np.isfinite(measure(STRINGS)).all()
