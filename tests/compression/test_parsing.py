import math
import random

import naive_compression as naive
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from samples import relatives, texts

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore:.*very short reference")

METHODS = ["original", "modified", "match-length"]
WIDE = [chr(0x400 + i) for i in range(300)]


def by_search(measure, rows, columns):
    """One short row at a time searches the stored index, where many are sorted with the columns."""
    measure.fit(columns)
    return np.vstack([measure.transform([row]) for row in rows])


def check(strings, **parameters):
    expected = np.array([[naive.ziv_merhav(z, x, **parameters) for x in strings] for z in strings])
    measure = gr.ZivMerhav(**parameters)
    found = measure(strings)
    assert_allclose(found, expected, rtol=1e-12, atol=1e-12)
    assert_array_equal(measure(strings[1:], strings[:-1]), found[1:, :-1])
    assert_array_equal(by_search(measure, strings, strings), found)
    assert_array_equal(measure.diag(strings), found.diagonal())
    assert measure.pair(strings[0], strings[-1]) == found[0, -1]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("limits", [(None, None), (25, None), (None, 1), (40, 3)])
def test_random_strings(method, limits):
    strings = texts(6, 90, "bcd", shortest=1) + texts(3, 50, "acé", seed=1, shortest=1) + ["b"]
    check(strings, method=method, dictionary_size=limits[0], lookahead=limits[1])


@pytest.mark.parametrize("method", METHODS)
def test_more_columns_than_lanes(method):
    check(texts(67, 30, "abc", shortest=1), method=method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [254, 255, 256, 300])
def test_alphabets_on_both_sides_of_a_byte(method, size):
    check(["".join(WIDE[:size]), *relatives(3, 200, WIDE[:size])], method=method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("lookahead", [None, 254, 255, 256, 400])
def test_matches_on_both_sides_of_a_byte(method, lookahead):
    parent = "".join(random.Random(0).choices("ab", k=800))
    pieces = "x".join(parent[7:][:length] for length in (253, 254, 255, 256, 257, 510, 511, 640))
    strings = [parent, pieces, "a" * 700, "ab" * 300 + "a" * 300, *relatives(3, 1000, "ab")]
    check(strings, method=method, lookahead=lookahead)


@pytest.mark.parametrize("method", METHODS)
def test_blocks_and_threads_do_not_change_a_bit(method):
    strings = relatives(4, 9000, "abcd") + texts(70, 700, "abcde", shortest=1)
    whole = gr.ZivMerhav(method, n_jobs=1)(strings)
    assert_array_equal(by_search(gr.ZivMerhav(method), strings[::5], strings), whole[::5])
    for megabytes, threads in (1024, 3), (2, 2), (0.4, 1), (0, 2):
        with sklearn.config_context(working_memory=megabytes):
            measure = gr.ZivMerhav(method, n_jobs=threads)
            assert_array_equal(measure(strings), whole)
            assert_array_equal(measure(strings[3:], strings[:70]), whole[3:, :70])


@pytest.mark.parametrize("method", METHODS)
def test_repetitive_input_is_not_quadratic(method):
    n = 400_000
    book = "".join(random.Random(0).choices("abcdefgh", k=n))
    strings = ["a" * n, "a" * (n // 4), book, book, book[: n // 2] + "!" + book[n // 2 :]]
    found = gr.ZivMerhav(method)(strings)
    assert_array_equal(by_search(gr.ZivMerhav(method), strings[::4], strings), found[::4])
    assert_array_equal(found[:, 2], found[:, 3])
    if method == "original":
        assert found[0, 1] - found[0, 0] == pytest.approx((4 * math.log2(n / 4) - math.log2(n)) / n)
        assert found[4, 2] + gr.entropy_rate(strings[4], "lz78") == pytest.approx(
            3 * math.log2(n) / (n + 1)
        )


def test_more_strings_than_one_sort_numbers():
    words = texts(300, 6, "abcd", shortest=2)
    expected = gr.ZivMerhav()(words, words[:70])
    assert_array_equal(gr.ZivMerhav()(words * 230, words[:70]), np.tile(expected, (230, 1)))


def test_phrases_and_entropies():
    for z, x in zip(texts(40, 150, "abé"), texts(40, 100, "abc", seed=1), strict=True):
        assert gr.lz78_phrases(z) == naive.lz78(z)
        phrases = gr.cross_phrases(z, x)
        assert "".join(phrases) == z
        for phrase, following in zip(phrases, [*phrases[1:], "!"], strict=False):
            assert phrase in x or len(phrase) == 1
            assert phrase + following[0] not in x
        if z:
            assert gr.entropy_rate(z, "lz78") == pytest.approx(naive.lz78_entropy(z))
            assert gr.entropy_rate(z, "lz76") == pytest.approx(naive.lz76_entropy(z))


def test_phrases_are_slices_of_any_kind_of_string():
    assert gr.lz78_phrases("aaaa") == ["a", "aa", "a"]
    assert gr.lz78_phrases(b"") == gr.cross_phrases("", "a") == []
    assert gr.lz78_phrases([7, 7, "x"]) == [[7], [7, "x"]]
    assert gr.cross_phrases(b"ab", b"") == [b"a", b"b"]
    assert gr.cross_phrases(["to", "be", "or"], ["not", "to", "be"]) == [["to", "be"], ["or"]]
