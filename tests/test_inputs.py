"""What may hold the strings, and what may take the result."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from samples import texts

import gramian as gr

STRINGS = ["banana", "ananas", "bandana"]
KERNEL = gr.Spectrum(n=2)
EXPECTED = [[9, 8, 7], [8, 9, 6], [7, 6, 8]]

CONTAINERS = {
    "tuple": tuple,
    "generator": lambda strings: (s for s in strings),
    "dict keys": lambda strings: dict.fromkeys(strings).keys(),
    "dict values": lambda strings: dict(enumerate(strings)).values(),
    "array": np.array,
    "array of objects": lambda strings: np.array(strings, dtype=object),
    "array of bytes": lambda strings: np.array(strings, dtype="S"),
    "array of one column": lambda strings: np.array(strings)[:, None],
    "list of NumPy strings": lambda strings: list(np.array(strings)),
    "bytearrays": lambda strings: [bytearray(s.encode()) for s in strings],
    "token lists": lambda strings: [list(s) for s in strings],
    "NumPy integers as tokens": lambda strings: [
        tuple(np.frombuffer(s.encode(), "u1")) for s in strings
    ],
    "pandas series": lambda strings: pd.Series(strings, index=[7, 3, 5]),
    "pandas categories": lambda strings: pd.Series(strings, dtype="category"),
    "pandas frame": lambda strings: pd.DataFrame({"text": strings}),
    "pandas series of lists": lambda strings: pd.Series([list(s) for s in strings]),
    "Polars series": pl.Series,
    "Polars frame": lambda strings: pl.DataFrame({"text": strings}),
    "Polars series of lists": lambda strings: pl.Series([list(s) for s in strings]),
    "Arrow array": pa.array,
    "Arrow chunks": lambda strings: pa.chunked_array([strings[:1], strings[1:]]),
    "Arrow table": lambda strings: pa.table({"text": strings}),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_containers(container):
    assert KERNEL(container(STRINGS)).tolist() == EXPECTED
    fitted = gr.Spectrum(n=2).fit(container(STRINGS))
    assert fitted.transform(container(STRINGS)).tolist() == EXPECTED


def test_words_compare_with_tokens():
    assert gr.Spectrum(n=1, unit="word")([["a", "b"]], ["b a a"]).tolist() == [[3]]


@pytest.mark.parametrize(
    ("X", "Y", "message"),
    [
        (["ab", None], None, r"X\[1\] is None"),
        (["ab"], ["ab", "b", float("nan")], r"Y\[2\] is nan"),
        ([3, "ab"], None, r"X\[0\] is 3 \(int\)"),
        (pd.Series(["ab", None]), None, r"X\[1\] is (nan|None)"),
        (["ab", b"ab"], None, r"X\[1\] is of type bytes, but X\[0\] is a str"),
        ([b"ab"], ["ab"], r"X\[0\] is bytes, but the columns are str"),
        ([["a", "b"]], ["ab"], r"X\[0\] is a list of tokens, but the columns are str"),
        ([["a", 1.5]], None, r"X\[0\]\[1\] is 1.5"),
        ([np.array([1, 2])], None, r"X\[0\].*tolist"),
        ("ab", None, r"X is a single string.*pair\(s, t\)"),
        (["ab"], b"ab", "Y is a single string"),
        ({"ab", "b"}, None, r"sorted\(X\)"),
        ({"name": "text"}, None, r"X.values\(\)"),
        (5, None, "X is 5, not a collection"),
    ],
)
def test_wrong_types(X, Y, message):
    with pytest.raises(TypeError, match=message):
        KERNEL(X, Y)


def test_pair_names_its_arguments():
    with pytest.raises(TypeError, match="t is None"):
        KERNEL.pair("ab", None)


def test_a_frame_of_two_columns_is_refused():
    with pytest.raises(ValueError, match=r"shape \(1, 2\).*Select the column"):
        KERNEL(pd.DataFrame({"label": ["a"], "text": ["b"]}))


def test_later_changes_do_not_reach_a_fitted_measure():
    tokens = [list(s) for s in STRINGS]
    fitted = gr.Spectrum(n=2).fit(tokens)
    tokens[0].clear()
    tokens.pop()
    assert fitted.set_params(decay=1).transform([list(s) for s in STRINGS]).tolist() == EXPECTED


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_out_is_filled_and_returned(dtype, tmp_path):
    strings = texts(300, 40)
    out = np.lib.format.open_memmap(tmp_path / "K.npy", "w+", dtype, (300, 300))
    out[:] = np.nan
    with sklearn.config_context(working_memory=0.1):
        assert KERNEL(strings, out=out) is out
    np.testing.assert_array_equal(np.load(tmp_path / "K.npy"), KERNEL(strings))


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (np.zeros((3, 2)), ValueError, r"shape \(3, 2\), but the matrix has shape \(3, 3\)"),
        (np.zeros((3, 3), int), ValueError, "dtype int"),
        (np.zeros((3, 3), np.dtype(float).newbyteorder()), ValueError, "native"),
        (np.frombuffer(bytes(72)).reshape(3, 3), ValueError, "read-only"),
        (np.zeros((3, 6))[:, ::2], ValueError, "C-contiguous"),
        ([[0.0] * 3] * 3, TypeError, "out is a list"),
    ],
)
def test_a_wrong_out_is_refused_untouched(out, error, message):
    with pytest.raises(error, match=message):
        KERNEL(STRINGS, out=out)
    assert not np.any(out)
