"""`unit="protein"`, in the measures that match exactly."""

import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore:.*has length")

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
RNG = np.random.default_rng(0)
PROTEINS = ["".join(RNG.choice(list(RESIDUES + "acdwyXBU*é✓"), size)) for size in range(20, 200, 9)]


def cleaned(protein, other):
    return re.sub(f"[^{RESIDUES}]", other, protein.upper())


def test_other_symbols_break_the_ngram():
    assert gr.ngrams("mkXwyU*Aé✓c", 2, unit="protein") == {"MK": 1, "WY": 1}
    assert gr.ngrams(b"mkXwy", 2, unit="protein") == {"MK": 1, "WY": 1}


@pytest.mark.parametrize("n", [1, 3, (1, 14), (2, None)])
def test_spectrum_sums_over_the_unbroken_stretches(n):
    stretches = [cleaned(protein, " ").split() for protein in PROTEINS[:6]]
    parts = gr.Spectrum(n=n)([part for parts in stretches for part in parts])
    owners = np.repeat(np.eye(6), [len(parts) for parts in stretches], axis=0)
    expected = owners.T @ parts @ owners
    kernel = gr.Spectrum(n=n, unit="protein")
    assert_array_equal(kernel(PROTEINS[:6]), expected)
    assert_array_equal(kernel(PROTEINS[:2], PROTEINS[2:6]), expected[:2, 2:])


@pytest.mark.parametrize("measure", [gr.ZivMerhav, gr.BlockSorting, gr.NCD])
def test_compression_measures_see_an_x_for_anything_else(measure):
    plain = [cleaned(protein, "X") for protein in PROTEINS]
    assert_array_equal(measure(unit="protein")(PROTEINS), measure(unit="protein")(plain))
    if measure is not gr.BlockSorting:  # which sorts X after Y
        assert_allclose(measure(unit="protein")(PROTEINS), measure()(plain))


def test_a_learned_vocabulary_is_stored():
    fitted = gr.Fisher(n=2, unit="protein").fit(PROTEINS[3:])
    restored = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(restored.transform(PROTEINS[:3]), fitted.transform(PROTEINS[:3]))


def test_the_warning_counts_residues():
    with pytest.warns(UserWarning, match=r"length 2 \(in residues in a row\)"):
        gr.Spectrum(n=3, unit="protein")(["MKXWY", "MKWY"])
