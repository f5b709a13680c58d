"""`gramian near-duplicates` and `gramian passages`."""

import datetime
import json
import random
import textwrap
from pathlib import Path

import pytest

import gramian as gr
from gramian._cli import input as reading


def words(count, seed):
    return " ".join(f"w{x}" for x in random.Random(seed).choices(range(10**6), k=count))


A, B = words(60, 0), words(60, 1)
TEXTS = [A, B, f"{A.upper()} more", words(30, 0)]


@pytest.fixture
def table(gramian):
    rows = (f'r{i},"{text}", 007,=A{i}\n' for i, text in enumerate(TEXTS))
    Path("a.csv").write_text("id,text,code,sum\n" + "".join(rows))


def kept(result):
    return [row["id"] for row in result.rows]


def test_the_kept_rows_are_as_they_were_and_the_others_have_their_match(gramian, table):
    result = gramian("near-duplicates a.csv -o kept.csv --removed gone.csv")
    lines = Path("a.csv").read_text().replace('"', "").splitlines()
    assert Path("kept.csv").read_text().splitlines() == [lines[i] for i in (0, 1, 2, 4)]
    (row,) = (gone := gr.read_table("gone.csv")).rows
    assert gone.columns[4:] == ["row", "match", "match_name", "score"]
    assert [row[0], *row[4:]] == ["r2", "3", "1", "r0", str(56 / 57)]
    share = len(TEXTS[2]) / len("".join(TEXTS))
    assert f"Removed 1 of 4 texts, {share:.1%} of the text." in result.err
    assert "At 0.982, row 3" in result.err


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ("--threshold 0.4", "r0 r1"),
        ("--threshold 0.48 -n 1", "r0 r1"),
        ("--threshold 0.48", "r0 r1 r3"),
        ("--by containment", "r1 r2"),
        ("--no-fold", "r0 r1 r2 r3"),
        ("--fold --unit char -n 1", "r0 r2"),
    ],
)
def test_the_options_of_near_duplicates(gramian, table, options, ids):
    assert kept(gramian(f"near-duplicates a.csv {options}")) == ids.split()


def test_values_keep_their_types(gramian):
    records = [
        {"text": text, "n": i, "meta": {"tags": ["a"]}, "x": None} for i, text in enumerate(TEXTS)
    ]
    del records[1]["x"]
    Path("a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    gramian("near-duplicates a.jsonl -o b.jsonl")
    assert list(map(json.loads, Path("b.jsonl").read_text().splitlines())) == [
        *records[:2],
        records[3],
    ]
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    source = arrow.Table.from_pylist([r | {"x": datetime.date(2024, 3, 1)} for r in records])
    parquet.write_table(source, "a.parquet")
    gramian("near-duplicates a.parquet -o b.parquet")
    assert parquet.read_table("b.parquet").to_pylist() == source.take([0, 1, 3]).to_pylist()


def test_lines_stay_lines_and_a_table_gets_no_header_that_it_lacked(gramian):
    assert gramian("near-duplicates -", stdin="\n".join(TEXTS)).out.split("\n") == [
        A,
        B,
        TEXTS[3],
        "",
    ]
    Path("a.tsv").write_text("".join(f"x\t{text}\n" for text in TEXTS))
    gramian("near-duplicates a.tsv -o b.tsv")
    assert Path("b.tsv").read_text() == f"x\t{A}\nx\t{B}\nx\t{TEXTS[3]}\n"


@pytest.mark.parametrize("size", [1, 3, 100])
def test_the_large_side_comes_in_batches_of_any_size(gramian, table, monkeypatch, size):
    monkeypatch.setattr(reading, "_LARGE_BATCH", size)
    Path("b.jsonl").write_text(json.dumps({"question": A, "answer": "yes"}))
    result = gramian("near-duplicates a.csv --against b.jsonl --text question --removed gone.csv")
    assert kept(result) == ["r1", "r3"]
    assert [row[4:6] for row in gr.read_table("gone.csv").rows] == [["1", "1"], ["3", "1"]]
    rows = gramian("passages b.jsonl a.csv --text question").rows
    assert [(row["source"], row["words"]) for row in rows] == [
        ("r0", "60"),
        ("r2", "60"),
        ("r3", "30"),
    ]
    assert "--text applies neither" in gramian("passages b.jsonl a.csv --text q", fails=True).err


def test_passages_with_their_lines_coverage_and_report(gramian):
    essay = textwrap.fill(f"{words(40, 5)} {words(20, 1)}, {words(20, 6)}")
    Path("essay.txt").write_text(essay)
    Path("book.txt").write_text(textwrap.fill(f"{A} {B}"))
    (row,) = gramian("passages essay.txt book.txt --coverage c.csv --report r.html").rows
    assert essay[int(row["start"]) : int(row["stop"])] == row["passage"]
    assert row["passage"].split() == words(20, 1).split()
    assert row["passage"].split()[0] in essay.split("\n")[int(row["line"]) - 1]
    assert B.split()[0] in Path("book.txt").read_text().split("\n")[int(row["source_line"]) - 1]
    assert gr.read_table("c.csv").rows == [["essay.txt", "0.25"]]
    assert f">{row['passage']}</a>" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "count"),
    [("", 6), ("--min-length 31", 2), ("--no-fold", 2), ("--fold --unit char --min-length 300", 2)],
)
def test_the_options_of_passages(gramian, table, options, count):
    gramian(f"passages a.csv {options} -o found.jsonl")
    assert len(gr.read_table("found.jsonl")) == count
