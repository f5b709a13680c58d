"""Delta against its definition in exact fractions."""

import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import texts

import gramian as gr

METHODS = ("cosine", "burrows", "eder")


def frequencies(text, orders, unit):
    symbols = tuple(text.split()) if unit == "word" else text
    counts = Counter(symbols[i : i + n] for n in orders for i in range(len(symbols) - n + 1))
    return {g: Fraction(c, len(symbols) - len(g) + 1) for g, c in counts.items()}


def naive(rows, columns, most_frequent, method, n, unit, culling):
    orders = range(n[0], n[1] + 1)
    known = [frequencies(text, orders, unit) for text in columns]
    kept = [g for g in set().union(*known) if np.mean([g in f for f in known]) >= culling]
    names = sorted(kept, key=lambda g: (-sum(f.get(g, 0) for f in known), g))[:most_frequent]
    X, Y = (
        np.array([[float(f.get(g, 0)) for g in names] for f in side])
        for side in ([frequencies(text, orders, unit) for text in rows], known)
    )
    deviations = np.where(np.ptp(Y, axis=0) > 0, Y.std(axis=0, ddof=1), np.inf)
    X, Y = ((side - Y.mean(axis=0)) / deviations for side in (X, Y))
    gaps, m = np.abs(X[:, None] - Y), len(names)
    values = {
        "cosine": 1 - X @ Y.T / np.outer(*(np.linalg.norm(side, axis=1) for side in (X, Y))),
        "burrows": gaps.mean(axis=2),
        "eder": gaps @ ((1 + np.arange(m, 0, -1)) / m),
    }
    return names, X, values[method]


@pytest.mark.parametrize("seed", range(36))
def test_it_follows_the_definition(seed):
    draw = random.Random(seed)
    alphabet = draw.choice(["ab ", "abcé  ", "a b c " + "".join(map(chr, range(400, 700)))])
    columns = [*texts(draw.choice([3, 9, 70]), 60, alphabet, seed=seed, shortest=10), ""]
    rows = [*texts(4, 80, alphabet + "z", seed=seed + 99), columns[0]]
    settings = (
        draw.choice([5, 16, 17, 40, 10**30]),
        METHODS[seed % 3],
        draw.choice([(1, 1), (1, 2), (1, 12)]),
        draw.choice(["word", "char"]),
        draw.choice([0, 0.2]) if len(alphabet) < 9 else 0,
    )
    if len(columns) > 10 and settings[0] > 40:
        columns = columns[-10:]
    names, scores, values = naive(rows, columns, *settings)
    delta = gr.Delta(*settings).fit(columns)
    assert delta.feature_names() == names
    assert_allclose(delta.z_scores(rows), scores, atol=1e-10)
    assert_allclose(delta.transform(rows), values, atol=1e-10)
    assert_array_equal(delta.transform(columns), delta(columns))
    assert delta.pair(rows[0], columns[1]) == delta.transform(rows)[0, 1]


def test_equal_means_tie_whatever_the_lengths():
    # 1/3 + 1/6 for "b" and 1/2 for "a" and for "c" round differently.
    columns = ["b x x", "b y y y y y", "a c"]
    for order in columns, columns[::-1]:
        assert gr.Delta().fit(order).feature_names() == [("y",), ("x",), ("a",), ("b",), ("c",)]


def test_a_word_that_never_varies_counts_for_nothing():
    columns = ["the a a", "the the a b b b", "the b b"]
    assert not gr.Delta().fit(columns).z_scores(["the the the"])[:, 1].any()


def test_both_strands_are_one_feature():
    delta = gr.Delta(8, n=3, unit="dna-canonical").fit(["ACGTTGCAAT", "AANAACCCGT", "GGGGTACGTA"])
    assert delta.pair("AACGTGGGT", "ACCCACGTT") == 0 < delta.pair("AACGTGGGT", "AACGTACGT")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("columns", [["a b"], ["a b", "b a"], ["", ""]])
def test_columns_that_teach_nothing_give_a_warning(method, columns):
    with pytest.warns(UserWarning, match="all its values are 0"):
        assert not gr.Delta(method=method)(["a a b"], columns).any()


@pytest.mark.parametrize(
    "wrong", [{"most_frequent": 0}, {"method": "x"}, {"culling": 20}, {"n": (1, None)}]
)
def test_a_wrong_parameter_is_named(wrong):
    with pytest.raises(ValueError, match=f"^{next(iter(wrong))}="):
        gr.Delta(**wrong)(["a", "b"])
