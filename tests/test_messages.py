"""The core's errors and warnings reach Python with their parameter and row."""

import pytest

import gramian as gr
from gramian._runtime.errors import Setting


def test_an_error_of_the_core_names_its_row():
    with pytest.raises(gr.InputTypeError, match=r"X\[2\] is None") as caught:
        gr.Spectrum()(["a", "b", None])
    assert (caught.value.parameter, caught.value.row) == ("X", 2)


def test_an_error_of_the_core_names_its_parameters():
    with pytest.raises(gr.InputError, match="gaps=4 must be less than n=3") as caught:
        gr.GappedKmer(n=3, gaps=4)(["ACGT"])
    assert {Setting("gaps", 4), Setting("n", 3)} <= set(caught.value.args)


@pytest.mark.parametrize("n", [3, (3, 5), (3, None)])
def test_a_warning_of_the_core_has_both(n):
    with pytest.warns(gr.InputWarning) as caught:
        gr.Spectrum(n)(["abcd", "ab"])
    warning = caught[0].message
    assert (warning.args[0], warning.row, caught[0].filename) == (Setting("n", n), 1, __file__)
