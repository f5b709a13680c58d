"""Compression measures that see the whole of a pair, and both strands."""

import pickle

import numpy as np
import pytest
from evolution import mutated, other_strand, spelt

import gramian as gr


def sequences(length):
    """A sequence, a copy with one base in a hundred changed, and a stranger."""
    rng = np.random.default_rng(length)
    one, stranger = rng.integers(0, 4, (2, length))
    return [spelt(one), spelt(mutated(one, 0.01, rng)), spelt(stranger)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("compressor", ["auto", "zstd"])
@pytest.mark.parametrize("length", [1000, 16_384, 16_385, 33_000, 100_000, 2**19 + 1])
def test_a_near_copy_is_near_at_every_length(compressor, length):
    one, *others = sequences(length)
    near, far = gr.NCD(compressor)([one], others)[0]
    assert near < 0.2
    # The second of two short sequences shares the first one's table of codes.
    assert far > (0.9 if length > 1000 else 0.85)


def test_zipping_sees_the_start_of_a_long_column():
    one, copy, stranger = sequences(50_000)
    near, far = gr.Zipping()([one[:4000]], [copy, stranger])[0]
    assert near < far - 1


@pytest.mark.parametrize("kind", [gr.NCD, gr.Zipping])
def test_the_columns_choose_one_compressor_for_the_whole_matrix(kind):
    short, long = sequences(500), sequences(40_000)[:1]
    assert (kind()(short) == kind("deflate")(short)).all()
    assert kind().pair(*short[:2]) == kind("deflate").pair(*short[:2])
    assert (kind()(short, short + long) == kind("xz")(short, short + long)).all()
    fitted = pickle.loads(pickle.dumps(kind().fit(short + long)))
    assert fitted.pair(*short[:2]) == kind("xz").pair(*short[:2])
    for unfitted in kind(), 2 * kind():
        assert unfitted.pair(long[0], short[0]) in (x := kind("xz").pair(long[0], short[0]), 2 * x)
    centred = gr.Centered(kind()).fit(short + long).transform(short)
    assert (centred == gr.Centered(kind("xz")).fit(short + long).transform(short)).all()


@pytest.mark.parametrize("kind", [gr.NCD, gr.Zipping])
def test_a_later_row_that_is_out_of_reach_is_refused(kind):
    short = sequences(500)
    with pytest.raises(gr.InputError, match=r"X\[1\] and the longest column .* compressor='xz'"):
        kind().fit(short).transform([short[0], sequences(40_000)[0]])


@pytest.mark.parametrize(
    "kind",
    [gr.NCD, gr.Zipping, gr.ZivMerhav, gr.BlockSorting, gr.CompressionJS, gr.ContextJensenShannon],
)
def test_the_strand_does_not_matter(kind):
    one, copy, stranger = sequences(2000)
    measure = kind(unit="dna-canonical")
    values = measure([one], [copy, stranger])
    assert (measure([other_strand(one).lower()], [other_strand(copy), stranger]) == values).all()
    assert (values[0, 0] > values[0, 1]) == measure.is_kernel


def test_contigs_may_be_on_either_strand():
    one, copy, _ = sequences(4000)
    mixed = f"{other_strand(copy[2000:])}N{copy[:2000]}"
    assert gr.NCD(unit="dna-canonical").pair(one, mixed) < 0.2
