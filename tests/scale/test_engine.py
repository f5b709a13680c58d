"""The paths that only larger inputs take, against sparse products and against one thread."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore:.*not normalised", "ignore:.*no n-grams")


def texts(count, shortest, longest, seed, letters="eeeetttaaoinshr dlu"):
    rng = np.random.default_rng(seed)
    pool = "".join(rng.choice(list(letters), 40_000))
    spans = rng.integers(0, 39_000, count), rng.integers(shortest, longest + 1, count)
    return [pool[start : start + length] for start, length in zip(*spans, strict=True)]


def products(rows, columns, n, binary):
    counter = CountVectorizer(analyzer="char", ngram_range=n, binary=binary)
    counts = counter.fit_transform(columns)
    return (counter.transform(rows) @ counts.T).toarray()


@pytest.mark.parametrize(("kind", "n"), [(gr.Spectrum, (2, 4)), (gr.Presence, (7, 8))])
def test_counting_by_buckets_gives_the_sparse_product(kind, n):
    columns, rows = texts(1050, 0, 260, 0, "eeetaoin"), texts(40, 0, 260, 1, "eetaoinx")
    kernel, binary = kind(n=n), kind is gr.Presence
    some, expected = np.split(products([*columns[::15], *rows], columns, n, binary), [70])
    assert_array_equal(kernel.fit_transform(columns)[::15], some)
    assert_array_equal(kernel.transform(rows), expected)
    assert_array_equal(pickle.loads(pickle.dumps(kernel)).transform(rows), expected)


@pytest.mark.parametrize("length", [255, 256, 65_535, 65_536])
def test_sums_on_both_sides_of_16_bits(length):
    counts = np.array([length, length, *range(200, 240)])
    strings = ["a" * count for count in counts]
    for rows in strings, ["a" * 70_000], ["a" * 255]:
        own = np.array([len(row) for row in rows])
        assert_array_equal(gr.Spectrum(n=1)(rows, strings), np.outer(own, counts))
        assert_array_equal(gr.Intersection(n=1)(rows, strings), np.minimum.outer(own, counts))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("kind", [gr.Spectrum, gr.Intersection])
def test_pruned_neighbours_are_those_of_the_matrix(kind, dtype):
    words = texts(12_000, 1, 7, 2, "eeetaoin")
    kernel = kind(n=(1, 2), normalize=True, dtype=dtype).fit(words)
    matrix = kernel.transform(words[:150])
    np.fill_diagonal(matrix, -1)
    values, indices = kernel.nearest(k=5)
    expected = np.argsort(-matrix, axis=1, kind="stable")[:, :5]
    assert_array_equal(indices[:150], expected)
    assert_array_equal(values[:150], np.take_along_axis(matrix, expected, axis=1))
    threshold = float(matrix[matrix < 0.95].max())
    close = kernel.within(threshold=threshold)[:150].toarray()
    assert_array_equal(close, np.where(matrix >= threshold, matrix, 0))


@pytest.mark.parametrize("method", ["original", "modified"])
@pytest.mark.parametrize("lookahead", [None, 9])
def test_ziv_merhav_from_merged_sorts_equals_that_from_one(method, lookahead):
    # The strings overlap, so many matches are too long for the merge to order.
    strings = [*texts(40, 300, 1000, 3), "e" * 3000, "e" * 2900 + "t"]
    one, three = (gr.ZivMerhav(method, lookahead=lookahead, n_jobs=n)(strings) for n in (1, 3))
    assert_array_equal(one, three)
    assert_allclose(one[-1, -2], gr.ZivMerhav(method, lookahead=lookahead).pair(*strings[:-3:-1]))
