import itertools

import naive_compression as naive
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import relatives, texts

import gramian as gr

SETS = [
    texts(3, 60, "abcé", shortest=20),
    relatives(3, 80, "ab"),
    ["aaaaaaaaaaaaaaab", "ab", "c"],
    ["abcabcabcabx", "abcabcabcabx", "bcabd"],
]


# Orders up to 5 are counted in a trie, and the others in a suffix automaton.
@pytest.mark.parametrize("order", [0, 1, 2, 5, 6, 9, 10**30, None])
@pytest.mark.parametrize("strings", SETS, ids=range(len(SETS)))
def test_samples(strings, order):
    for seed in 0, 1, 2**64 - 1:
        expected = naive.sample(strings, [0.2, 0.3, 0.5], 120, order, seed)
        for shuffle in [0, 1, 2], [2, 0, 1]:
            shuffled, weights = [strings[i] for i in shuffle], [(2, 3, 5)[i] for i in shuffle]
            found = gr.mixture_sample(
                shuffled, 120, order=order, weights=weights, random_state=seed
            )
            assert found == expected


def test_a_sample_is_of_the_strings_kind():
    text = gr.mixture_sample(SETS[1], 50)
    assert gr.mixture_sample([s.encode() for s in SETS[1]], 50) == text.encode()
    assert gr.mixture_sample([list(s) for s in SETS[1]], 50) == list(text)
    assert gr.mixture_sample(SETS[1], 0) == ""


@pytest.mark.parametrize("order", [3, 10**6, None])
def test_repetitive_input_is_not_quadratic(order):
    assert gr.mixture_sample(["a" * 200_000, "a" * 1000], 300_000, order=order) == "a" * 300_000


@pytest.mark.parametrize(
    ("form", "estimator", "order", "length"),
    [*itertools.product(["entropy", "kl"], ["block-sorting", "lempel-ziv"], [1, None], [None, 4])],
)
def test_the_estimates(form, estimator, order, length):
    def value(strings, shares):
        return naive.sampled_js(strings, shares, order, form, estimator, length, 7)

    strings = [*SETS[0], "abd" * 9, "z"]
    measure = gr.CompressionJS(
        "sampled", length, order=order, form=form, estimator=estimator, random_state=7
    )
    found = measure(strings)
    assert_allclose(
        found, [[value([z, x], [0.5] * 2) for x in strings] for z in strings], atol=1e-12
    )
    assert_array_equal(measure(strings[2:], strings[:3]), found[2:, :3])
    assert measure.among(strings[:2]) == found[0, 1]
    assert measure.among(SETS[0], [1, 1, 2]) == pytest.approx(value(SETS[0], [0.25, 0.25, 0.5]))
