"""A wrong `out=` is refused by every call that takes one, and nothing is written or fitted."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import gramian as gr

STRINGS = ["banana", "ananas", "bandana"]
K = gr.Spectrum(n=2)


def read_only_file(folder):
    np.save(folder / "K.npy", np.zeros((3, 3)))
    return np.load(folder / "K.npy", mmap_mode="r")


@pytest.mark.parametrize(
    "model", [K, gr.Exp(K), gr.Definite(gr.Hellinger()), gr.Nystroem(K, 3)], ids=repr
)
@pytest.mark.parametrize(
    ("make", "error", "reason"),
    [
        (read_only_file, ValueError, r"read-only.*mode='r\+'"),
        (lambda _: np.broadcast_to(0.0, (3, 3)), ValueError, "read-only"),
        (lambda _: np.zeros(9), ValueError, r"shape \(9,\)"),
        (lambda _: np.zeros((3, 3), np.float16), ValueError, "dtype float16"),
        (lambda _: np.zeros((3, 3), order="F"), ValueError, "C-contiguous"),
        (lambda _: np.zeros(73, np.uint8)[1:].view(float).reshape(3, 3), ValueError, "aligned"),
        (lambda _: "", TypeError, "out is a str"),
    ],
)
def test_refusals(model, make, error, reason, tmp_path):
    out, unfitted = make(tmp_path), clone(model)
    calls = [unfitted.fit_transform, clone(model).fit(STRINGS).transform]
    for call in [*calls, model] if callable(model) else calls:
        with pytest.raises(error, match=reason):
            call(STRINGS, out=out)
    assert isinstance(out, str) or not out.any()
    with pytest.raises(NotFittedError):
        unfitted.transform(STRINGS)


@pytest.mark.parametrize("measure", [K, gr.Distance(K), K + K], ids=repr)
def test_rows_of_a_larger_array_are_filled_and_no_others(measure):
    whole = np.full((7, 3), -1.0)
    measure(STRINGS, out=whole[2:5])
    assert whole.tolist() == [[-1] * 3] * 2 + measure(STRINGS).tolist() + [[-1] * 3] * 2


def test_a_file_that_its_disk_cannot_hold_is_refused(tmp_path, monkeypatch):
    out = np.memmap(tmp_path / "K", np.float64, "w+", shape=(3000, 3000))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    with pytest.raises(OSError, match=r"needs another 0.1 GB on its disk.*nearest"):
        K(STRINGS * 1000, out=out)
