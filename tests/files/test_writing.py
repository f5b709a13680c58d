"""`write_table`, and the one way in which files are written."""

import csv
import io
import itertools
import json
import math
import os
import stat

import numpy as np
import pytest

import gramian as gr
from gramian._runtime.files import whole_file

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes and links")

TEXTS = ["007", 'é "😀",\n\t;', "<r>x</r>", "http://a.example", "NA", "1e5"]
SUFFIXES = ["csv", "TSV", "jsonl", "json", "xlsx", "parquet", "csv.gz", "jsonl.xz", "tsv.bz2"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_table_comes_back_from_each_format(tmp_path, suffix):
    numbers = [1, np.float32(0.1), None, math.nan, np.int64(-3), 2.5]
    gr.write_table(path := tmp_path / f"a.{suffix}", {"text": TEXTS, "score": numbers})
    found = gr.read_table(path)
    shown = ["1", "0.1", "", "", "-3", "2.5"]
    assert found == gr.Table(["text", "score"], list(map(list, zip(TEXTS, shown, strict=True))))
    assert found.format.startswith(suffix.lower().split(".")[0])


def test_other_libraries_see_text_as_text_and_numbers_as_numbers(tmp_path):
    rows = [["=A1", 1, 0.5, True], ["+1-555", 2**62, "", False]]
    for suffix in "xlsx", "parquet", "jsonl":
        gr.write_table(tmp_path / f"a.{suffix}", iter(rows), columns=["a", "n", "x", "a"])
    sheet = pytest.importorskip("openpyxl").load_workbook(tmp_path / "a.xlsx").active
    assert [(c.value, c.data_type) for c in sheet[2]] == [*zip(rows[0], "snnb", strict=True)]
    assert [cell.value for cell in sheet[3]] == ["+1-555", str(2**62), None, False]
    found = pytest.importorskip("pyarrow.parquet").read_table(tmp_path / "a.parquet").to_pydict()
    assert found == {
        "a": ["=A1", "+1-555"],
        "n": [1, 2**62],
        "x": [0.5, None],
        "a_2": [True, False],
    }
    first = json.loads((tmp_path / "a.jsonl").read_text().split("\n")[0])
    assert first == {"a": "=A1", "n": 1, "x": 0.5, "a_2": True}


def test_a_parquet_column_takes_its_type_from_all_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("gramian._io.writers._GROUP_CELLS", 3)
    rows = [[None, 1, 1], [2, 0.5, "x"]]
    gr.write_table(tmp_path / "a.parquet", rows, columns=["a", "b", "c"])
    schema = pytest.importorskip("pyarrow.parquet").read_schema(tmp_path / "a.parquet")
    assert list(map(str, schema.types)) == ["int64", "double", "string"]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_is_a_table(tmp_path, library):
    frame = pytest.importorskip(library).DataFrame({"name": ["a", None], "n": [1, 2]})
    gr.write_table(tmp_path / "a.csv", frame)
    assert (tmp_path / "a.csv").read_text() == "name,n\na,1\n,2\n"


def written(path, texts):
    gr.write_table(path, [["n", text] for text in texts], columns=["name", "text"])
    return path.read_text("utf-8")


def test_numbers_pass_and_formulas_are_guarded(tmp_path):
    plain = [
        "-1.5e3",
        "-1,200.50",
        "+44 20 7946 0000",
        "-",
        "-5%",
        "1;-2;-3.5",
        "x, -y",
        "a=b; c@d",
    ]
    formulas = ["=A1", "+1-555-0101", "-2+3", "@SUM(A1)", " =1", "-e1", "-1e1+A1", "+f(1)", "\t1"]
    _, *rows = csv.reader(io.StringIO(written(tmp_path / "a.csv", plain + formulas)))
    assert [text for _, text in rows] == plain + [f"'{text}" for text in formulas]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_no_separator_uncovers_a_formula(tmp_path, name):
    marks = itertools.product(";,\t\n\r", ["", " ", '"'], ["=2+2", "-2+3", "@A1", "+A1"])
    text = written(tmp_path / name, ["x" + "".join(mark) for mark in marks])
    for separator in ";,\t":
        rows = csv.reader(io.StringIO(text), delimiter=separator)
        assert not [c for row in rows for c in row if c.lstrip(' "').startswith(tuple("=+-@"))]


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("a.ods", [["x"]], "cannot be written as .ods"),
        ("a.fasta", [["x"]], "cannot be written as .fasta"),
        ("a.xlsx", [["x" * 40_000]], "row 2 has 40,000 characters in the column 'text'"),
        ("a.csv", [["x"], ["y", "z"]], r"table\[1\] must be a row of 1"),
    ],
)
def test_what_cannot_be_written_leaves_the_old_file(tmp_path, name, rows, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(gr.InputError, match=message):
        gr.write_table(tmp_path / name, rows, columns=["text"])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


@posix_only
def test_a_private_file_is_never_open_to_others(tmp_path):
    (path := tmp_path / "a.gramian").touch(0o600)
    (tmp_path / "link").symlink_to(path)
    with whole_file(tmp_path / "link") as file:
        assert stat.S_IMODE(os.stat(file.name).st_mode) == 0o600
    gr.Classifier().fit(["aaa", "aab", "xyz", "xyy"], [0, 0, 1, 1]).save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert gr.load(path).predict(["xyx"]).tolist() == [1]


def test_the_home_folder_is_expanded(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    gr.write_table("~/a.csv", {"text": ["a"]})
    assert gr.read("~/a.csv") == gr.read(tmp_path / "a.csv")
