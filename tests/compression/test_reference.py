"""Equality with the specification's own program, which is not part of the repository."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import relatives, texts

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore:.*very short reference")

STRINGS = [
    s.encode()
    for s in texts(4, 120, "abcd", seed=1, shortest=12)
    + texts(2, 60, "bdz", seed=2, shortest=12)
    + relatives(2, 90, "ab")
]
ROWS, COLUMNS = STRINGS[3:], STRINGS[:4]


@pytest.fixture(scope="module")
def reference(data):
    path = data.parent / "compression_reference.py"
    if not path.is_file():
        pytest.skip("compression_reference.py is not beside the corpora")
    return SimpleNamespace(**runpy.run_path(str(path)))


def check(measure, value):
    for rows, columns in [(ROWS, COLUMNS), (COLUMNS, COLUMNS)]:
        expected = [[value(z, x) for x in columns] for z in rows]
        assert_allclose(measure(rows, columns), expected, rtol=1e-10, atol=1e-12)


def test_parsing(reference):
    check(gr.ZivMerhav(), reference.zm_divergence)
    check(gr.ZivMerhav("original", 30, 3), lambda z, x: reference.zm_divergence(z, x, 30, 3))
    check(gr.ZivMerhav("modified"), reference.mzm_divergence)
    check(gr.ZivMerhav("match-length"), reference.match_length_divergence)
    for z in STRINGS:
        assert gr.lz78_phrases(z) == reference.lz78_phrases(z)
        assert gr.entropy_rate(z, "lz76") == pytest.approx(reference.lz76_entropy(z))
        assert gr.entropy_rate(z) == pytest.approx(reference.ckv_entropy(z))


@pytest.mark.parametrize("length", [None, 1, 7, 500])
def test_block_sorting(reference, length):
    check(gr.BlockSorting(length, 0.3), lambda z, x: reference.ckv_divergence(z, x, length, 0.3, 4))
    check(
        gr.CompressionJS(segment_length=length),
        lambda z, x: reference.block_sorting_js([z, x], None, length),
    )
    segments = reference.Segmentation(COLUMNS, length)
    shared = gr.CompressionJS("shared-segments", length)
    check(shared, lambda z, x: reference.shared_segment_js([z, x], segments))
    check(
        gr.ContextJensenShannon(length),
        lambda z, x: np.log(2) * (1 - reference.shared_segment_js([z, x], segments)),
    )
    weights = range(1, 1 + len(ROWS))
    assert shared.fit(COLUMNS).among(ROWS, weights) == pytest.approx(
        reference.shared_segment_js(ROWS, segments, weights)
    )
    assert gr.CompressionJS(segment_length=length).among(ROWS, weights) == pytest.approx(
        reference.block_sorting_js(ROWS, weights, length)
    )


def test_compressors(reference):
    size = reference.deflate_size
    check(gr.NCD(size), reference.ncd)
    check(gr.Zipping(size, 9), lambda z, x: reference.bcl_divergence(z, x, 9))


@pytest.mark.parametrize("order", [0, 1, 2, 5, 6, 20, None])
def test_sampling(reference, order):
    weights = range(1, 1 + len(ROWS))
    sample = gr.mixture_sample(ROWS, 200, order=order, weights=weights, random_state=5)
    assert sample == reference.mutual_source_sample(ROWS, 200, order, weights, 5)
    measure = gr.CompressionJS("sampled", order=order, random_state=3)
    check(measure, lambda z, x: reference.sampled_js([z, x], order, None, 3))
    expected = reference.sampled_js(ROWS, order, weights, 3)
    assert measure.among(ROWS, weights) == pytest.approx(expected)
