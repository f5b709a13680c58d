import random
from itertools import pairwise

import numpy as np
import pytest
from naive_compression import common_prefix
from numpy.testing import assert_array_equal
from samples import texts

import gramian as gr

WIDE = "".join(map(chr, range(0x400, 0x600))) + "\0😀\ud800"
# Sorting changes its method at 64 symbols, and its integer width at 255 distinct ones.
STRINGS = [
    *texts(30, 130, "ab\0"),
    *(WIDE[:size] * 2 for size in (254, 255, 256, 257)),
    *texts(2, 900, WIDE, shortest=800),
    *["", "a", "a" * 64, "a" * 65, "ab" * 200, bytes(range(256)) * 2],
    *[["the", "cat", "the", "cat", "the"], [3, -1, 2**70, 3, -1], []],
]


@pytest.mark.parametrize("s", STRINGS, ids=range(len(STRINGS)))
def test_the_arrays_are_those_of_the_sorted_suffixes(s):
    order = sorted(range(len(s)), key=lambda start: s[start:])
    assert gr.suffix_array(s).tolist() == order
    shared = [common_prefix(s[a:], s[b:]) for a, b in pairwise(order)]
    assert gr.lcp_array(s).tolist() == [0, *shared][: len(s)]
    index, text = gr.bwt(s)
    assert type(text) is type(s)
    assert list(text) == [s[start - 1] for start in [len(s), *order] if start]
    assert index == (order.index(0) + 1 if s else 0)


@pytest.mark.parametrize("kind", ["binary", "bytes", "repeats"])
def test_pydivsufsort_agrees(kind):
    divsufsort = pytest.importorskip("pydivsufsort")
    rng = random.Random(0)
    s = {
        "binary": lambda: bytes(rng.choices(b"01", k=600_000)),
        "bytes": lambda: rng.randbytes(200_000),
        "repeats": lambda: rng.randbytes(70_001) * 3 + b"a" * 50_000,
    }[kind]()
    array = np.frombuffer(s, np.uint8).copy()
    order = divsufsort.divsufsort(array)
    assert_array_equal(gr.suffix_array(s), order)
    assert_array_equal(gr.lcp_array(s), np.roll(divsufsort.kasai(array, order), 1))
    index, text = divsufsort.bw_transform(array)
    assert gr.bwt(s) == (index, text.tobytes())


def test_a_run_of_one_symbol_is_not_quadratic():
    assert_array_equal(gr.lcp_array("a" * 10**6), np.arange(10**6))
