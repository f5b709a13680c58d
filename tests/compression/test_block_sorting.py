import naive_compression as naive
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from samples import relatives, texts

import gramian as gr

WIDE = [chr(0x400 + i) for i in range(400)]
# Rows with symbols below, between and above the columns', and columns that share their beginnings.
CASES = {
    "small": (texts(4, 70, "abcde", shortest=1), [*texts(3, 80, "bd", 1, 1), "b", "bdb", "bdb"]),
    "repetitive": (["a" * 90, "ab" * 30], ["a" * 70, "a" * 40 + "b", *relatives(2, 90, "ab")]),
    "wide": (relatives(2, 200, WIDE), ["".join(WIDE[:300]), *relatives(2, 200, WIDE)]),
    "many": (texts(19, 9, "ab", shortest=1), texts(35, 12, "abc", 1, 1)),
}
everywhere = pytest.mark.parametrize(
    ("case", "length"), [(case, length) for case in CASES for length in (None, 1, 5, 1000)]
)


def check(measure, case, value):
    rows, columns = CASES[case]
    expected = [[value(z, x) for x in columns] for z in rows + columns[:3]]
    assert_allclose(measure(rows, columns), expected[:-3], rtol=1e-10, atol=1e-12)
    assert_allclose(measure(columns)[:3], expected[-3:], rtol=1e-10, atol=1e-12)
    measure.fit(columns)
    assert measure.pair(rows[0], rows[1]) == pytest.approx(value(rows[0], rows[1]), abs=1e-12)
    assert_allclose(measure.diag(rows), [value(z, z) for z in rows], rtol=1e-10, atol=1e-12)


@everywhere
def test_the_divergence(case, length):
    size = len(set("".join(CASES[case][1])))
    check(gr.BlockSorting(length), case, lambda z, x: naive.block_sorting(z, x, length, 0.5, size))
    for z in CASES[case][0]:
        expected = naive.block_sorting_entropy(z, length)
        assert gr.entropy_rate(z, segment_length=length) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("smoothing", [1e-300, 0.01, 3, 1e200])
def test_smoothing_and_a_given_alphabet(smoothing):
    measure = gr.BlockSorting(4, smoothing, 256)
    assert np.isfinite(measure.pair("abc", "de"))
    check(measure, "small", lambda z, x: naive.block_sorting(z, x, 4, smoothing, 256))


@everywhere
def test_jensen_shannon_of_predictions(case, length):
    measure = gr.CompressionJS(segment_length=length)
    check(measure, case, lambda z, x: naive.block_sorting_js([z, x], [0.5, 0.5], length))
    strings = CASES[case][1][:20]
    weights = np.arange(1, len(strings) + 1)
    expected = naive.block_sorting_js(strings, weights / weights.sum(), length)
    assert measure.among(strings, weights) == pytest.approx(expected, abs=1e-12)


@everywhere
def test_jensen_shannon_on_shared_segments(case, length):
    rows, columns = CASES[case]
    if case == "many":
        rows = rows[:4]
    measure = gr.CompressionJS("shared-segments", length)
    even = np.full(len(rows), 1 / len(rows))
    assert measure.among(rows) == pytest.approx(naive.shared_segment_js(rows, even, rows, length))
    expected = [
        [naive.shared_segment_js([z, x], [0.5] * 2, columns, length) for x in columns] for z in rows
    ]
    assert_allclose(measure.fit(columns).transform(rows), expected, atol=1e-12)
    expected = naive.shared_segment_js(rows[:2], [0.25, 0.75], columns, length)
    assert measure.among(rows[:2], [1, 3]) == pytest.approx(expected, abs=1e-12)
    assert measure.pair(*rows[:2]) == pytest.approx(measure.among(rows[:2]), abs=1e-12)


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("weighting", ["uniform", "length", "counts"])
def test_the_kernel_is_jensen_shannon_on_cells(weighting, normalize):
    def tokens(z):
        return [str(cell) for cell in naive.cells(z, CASES["small"][1], 6)]

    on_cells = gr.JensenShannon(n=1, weighting=weighting, normalize=normalize)
    kernel = gr.ContextJensenShannon(6, weighting, normalize=normalize)
    check(kernel, "small", lambda z, x: on_cells.pair(tokens(z), tokens(x)))


def test_the_kernel_is_definite_on_old_and_new_strings_together():
    old, new = texts(12, 200, "abc", shortest=5), texts(12, 200, "abcd", seed=1, shortest=5)
    kernel = gr.ContextJensenShannon(8).fit(old)
    matrix = [[kernel.pair(s, t) for t in old + new] for s in old + new]
    assert np.linalg.eigvalsh(matrix)[0] > 0


@pytest.mark.parametrize("method", ["block-sorting", "shared-segments"])
def test_the_ends_of_the_range_are_exact(method):
    s = texts(1, 3000, shortest=3000)[0]
    measure = gr.CompressionJS(method)
    assert measure.among([s] * 3, [1, 2, 4]) == measure.among([s]) == 0
    assert measure.fit([s, s.upper()]).pair(s, s) == 0
    assert measure.pair(s, s.upper()) == 1


@pytest.mark.parametrize(
    "measure", [gr.BlockSorting(16), gr.CompressionJS(), gr.ContextJensenShannon(16)], ids=repr
)
def test_blocks_and_threads_do_not_change_a_bit(measure):
    rows, columns = texts(40, 5000, "abcdef", shortest=1), texts(20, 4000, "abcde", 1, 1)
    whole = sklearn.clone(measure).set_params(n_jobs=1)(rows, columns)
    square = measure(columns)
    assert_array_equal(sklearn.clone(measure).fit(columns).transform(rows[:1]), whole[:1])
    with sklearn.config_context(working_memory=0):
        assert_array_equal(sklearn.clone(measure).set_params(n_jobs=3)(rows, columns), whole)
        assert_array_equal(measure(columns), square)


@pytest.mark.parametrize("measure", [gr.BlockSorting(2), gr.CompressionJS()], ids=repr)
def test_more_strings_than_one_block_holds(measure):
    words = texts(30, 9, shortest=1)
    with sklearn.config_context(working_memory=0):
        assert_array_equal(measure(words * 10), np.tile(measure(words), (10, 10)))


@pytest.mark.parametrize(
    "measure", [gr.BlockSorting(), gr.CompressionJS(), gr.ContextJensenShannon()], ids=repr
)
def test_repetitive_input_is_not_quadratic(measure):
    found = measure(["a" * 300_000, "a" * 300_000, "ab" * 100_000])
    assert_allclose(found[0], found[1], atol=1e-12)
    assert abs(found[0, 2] - found[0, 1]) > 0.1
