"""Attribution along a text."""

from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from writers import library, write

import gramian as gr
from gramian._authorship import rolling


class Letters:
    """A classifier whose log-odds follow a window's share of "b"."""

    classes_ = np.array(["a", "b"])

    def __init__(self, bias=0, slope=12):
        self.bias, self.slope = bias, slope

    def predict_proba(self, windows):
        odds = np.exp([self.bias + self.slope * (w.count("b") / len(w) - 0.5) for w in windows])
        return np.column_stack([1 / (1 + odds), odds / (1 + odds)])


@pytest.mark.parametrize("bias", [0, 2])
@pytest.mark.parametrize("step", [None, 7, 50, 100])
def test_borders_are_found_between_the_windows_starts(step, bias):
    found = gr.rolling(Letters(bias), "a" * 437 + "b" * 520 + "a" * 446, size=100, step=step)
    assert [label for _, _, label in found.segments] == list("aba")
    assert_allclose([stop for _, stop, _ in found.segments], [437, 957, 1403], atol=1)
    assert all(left[1] == right[0] for left, right in pairwise(found.segments))
    assert (found.segments[0][0], found.segments[-1][1], found.starts[-1]) == (0, 1403, 1303)
    assert found.scores.shape == (len(found.starts), 2)


@pytest.mark.parametrize("step", [None, 100])
@pytest.mark.parametrize("before", [0, 400, 900])
def test_one_odd_window_is_no_switch(before, step):
    text = "a" * before + "b" * 100 + "a" * (900 - before)
    assert gr.rolling(Letters(), text, size=100, step=step).segments == [(0, 1000, "a")]


def test_the_path_is_the_best_of_all():
    def worth(path):
        return votes[range(7), path].sum() - np.count_nonzero(np.diff(path))

    for seed in range(5):
        votes = np.random.default_rng(seed).normal(size=(7, 3))
        best = max(map(worth, product(range(3), repeat=7)))
        assert worth(rolling._viterbi(votes, 1)) == pytest.approx(best)


def test_a_classifier_and_a_verifier_along_three_hands():
    hands = [write(author, "new", 2500)[:10_000] for author in ("C", "stranger", "F")]
    found = gr.rolling(gr.Verifier().fit(*library()), "".join(hands), size=2000, abstain=True)
    assert [label for _, _, label in found.segments] == ["C", None, "F"]
    assert_allclose([start for start, _, _ in found.segments], [0, 10_000, 20_000], atol=600)
    found = gr.rolling(gr.Classifier().fit(*library("CEF")), hands[0] + hands[2], size=2000)
    assert found.segments == [
        (0, pytest.approx(10_000, abs=400), "C"),
        (pytest.approx(10_000, abs=400), 20_000, "F"),
    ]


def test_a_verifier_abstains_if_told_to():
    verifier, text = gr.Verifier().fit(*library()), write("stranger", 0, 2500)
    with pytest.warns(gr.Notice, match="abstain=False"):
        assert gr.rolling(verifier, text, size=2000, abstain=True).segments == [
            (0, len(text), None)
        ]
    assert all(label for _, _, label in gr.rolling(verifier, text).segments)


def test_a_steady_model_need_not_be_sure():
    found = gr.rolling(Letters(slope=0.01), "a" * 400 + "b" * 400, size=100)
    assert found.segments == [(0, 400, "a"), (400, 800, "b")]


def test_a_short_text_is_one_segment_with_a_warning():
    with pytest.warns(UserWarning, match="less than two windows"):
        assert gr.rolling(Letters(), "bbb").segments == [(0, 3, "b")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": ""}, "empty"),
        ({"size": 0}, "size=0"),
        ({"step": 5001}, "skip text"),
        ({"model": gr.Delta()}, "Classifier or Verifier"),
        ({"text": None}, "text"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gr.rolling(**{"model": Letters(), "text": "ab"} | arguments)
