import csv
from pathlib import Path

import pytest

ORDERS = """id,name,zip,score
007,Zoë Müller,01067,a
008,,,b
009,Jon Smith,02134,c
010,Ann Lee,99999,d
"""
CUSTOMERS = "id;Name;zip\n1;John Smith;02134\n2;ZOE MULLER;01067\n3;John Smith;02134\n"


@pytest.fixture(autouse=True)
def files(gramian):
    Path("orders.csv").write_text(ORDERS, "utf-8")
    Path("customers.csv").write_text(CUSTOMERS, "utf-8")


def test_link_keeps_the_table_and_adds_the_reasons(gramian):
    result = gramian("link orders.csv customers.csv --review check.csv")
    for before, after in zip(ORDERS.splitlines(), result.out.splitlines(), strict=True):
        assert after.startswith(f"{before},")
    assert [row["match"] for row in result.rows] == ["2", "", "1", ""]
    zoe, _, jon, _ = result.rows
    assert (zoe["score_2"], zoe["match_Name"], zoe["match_zip"]) == ("1.0", "ZOE MULLER", "01067")
    assert float(jon["score_name"]) < float(jon["score_2"]) < float(jon["score_zip"]) == 1
    assert jon["runner_up"] == "3"
    for words in ("Left out 'id'", "Threshold 0.6", "Matched 2 of 4 rows", "'name', 'zip'"):
        assert words in result.err
    (doubt,) = csv.DictReader(Path("check.csv").read_text("utf-8").splitlines())
    assert [doubt[key] for key in ("row", "accepted", "match_id", "runner_up_id")] == [
        "3",
        "yes",
        "1",
        "3",
    ]


@pytest.mark.parametrize(
    "on", ["--on name=2,zip", "--text 2=2 --text 3", "--on name=4 --on zip=2 --right-on 2,3"]
)
def test_ways_to_name_columns(gramian, on):
    line = "link orders.csv customers.csv"
    assert (
        gramian(f"{line} {on}").out
        == gramian(f"{line} --on name=2 --on zip").out
        != gramian(line).out
    )


def test_dedupe(gramian):
    result = gramian("dedupe customers.csv --threshold 0.9")
    found = [(row["id"], row["group"], row["group_size"], row["match"]) for row in result.rows]
    assert found == [("1", "1", "2", "3"), ("2", "2", "1", ""), ("3", "1", "2", "1")]
    assert "Threshold 0.9" in result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--on nmae", "has no column 'nmae'"),
        ("--on 9", "they are 1 to 4"),
        ("--on name=x", "must be a number"),
        ("--threshold 80", "from 0 to 1"),
        ("--review orders.csv", "overwritten"),
        ("-o a.csv --review a.csv", "overwritten"),
        ("--on name --right-on 2,3", "as many"),
    ],
)
def test_mistakes(gramian, options, message):
    assert message in gramian(f"link orders.csv customers.csv {options}", fails=True).err


def test_a_spreadsheet_against_parquet_with_a_picture(gramian):
    import pandas as pd

    pd.read_csv("orders.csv", dtype=str).to_excel("orders.xlsx", index=False)
    pd.read_csv("customers.csv", dtype=str, sep=";").to_parquet("customers.parquet")
    result = gramian("link orders.xlsx customers.parquet --plot scores.png")
    assert result.out == gramian("link orders.csv customers.csv").out
    assert Path("scores.png").read_bytes().startswith(b"\x89PNG")
