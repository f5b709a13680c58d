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
    for words in ("Left out 'id'", "a guess", "Matched 2 of 4 rows", "'zip' (code)"):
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
        ("--on name --right-on 2,3", "one column for each"),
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


def read(path):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))


def cells(result, name):
    return [row[name] for row in result.rows]


def test_one_to_one(gramian):
    Path("twice.csv").write_text("name\nZoe Muler\nZoe Muller\n", "utf-8")
    assert cells(gramian("link twice.csv customers.csv"), "match") == ["2", "2"]
    assert cells(gramian("link twice.csv customers.csv --one-to-one"), "match") == ["", "2"]


@pytest.mark.parametrize("command", ["link a.csv a.csv", "dedupe a.csv"])
class TestSharedOptions:
    @pytest.fixture
    def run(self, gramian, command):
        """The scores of all pairs of different rows, by their rows."""

        def run(table, options=""):
            Path("a.csv").write_text(table, "utf-8")
            gramian(f"{command} --pairs pairs.csv {options}")
            rows = [row for row in read("pairs.csv") if row["row"] < row["match"]]
            return {(int(row["row"]), int(row["match"])): float(row["score"]) for row in rows}

        return run

    def test_fold(self, run):
        table = "name\nAnn Lee\nAnn LEE\n"
        assert run(table, "--no-fold")[1, 2] < 1
        assert run(table, "--fold").get((1, 2), 1) == 1

    def test_candidates(self, run):
        table = "name\n" + "".join(f"ann le{letter}\n" for letter in "abcdefgh")
        assert (
            len(run(table, "--candidates 3"))
            < len(run(table))
            < len(run(table, "--candidates 8"))
            == 28
        )

    def test_types(self, run):
        table = "name,size\nann lee,1000\nann lee,1011\n"
        assert run(table)[1, 2] < 0.6 < 0.8 < run(table, "--types size=number")[1, 2]

    def test_exact(self, run):
        table = "name,land\nann lee,se\nanne lee,no\nann lea,SE\n"
        assert set(run(table, "--on name --exact land")) == {(1, 3)}
        assert len(run(table, "--on name")) == 3

    def test_jobs(self, run, monkeypatch):
        from gramian._runtime import job

        asked, count = [], job.thread_count
        monkeypatch.setattr(job, "thread_count", lambda n: asked.append(n) or count(n))
        run("name\nann lee\n", "--jobs 3")
        assert 3 in asked


def test_the_threshold_decides(gramian):
    line = "link orders.csv customers.csv --threshold"
    assert cells(gramian(f"{line} 0.99"), "match") == ["2", "", "", ""]
    assert cells(gramian(f"{line} 0.7"), "match") == ["2", "", "1", ""]


def test_a_reviewed_file_is_obeyed(gramian):
    line = "link orders.csv customers.csv"
    gramian(f"{line} --review check.csv")
    head, row = Path("check.csv").read_text("utf-8").splitlines()
    Path("check.csv").write_text(f"{head},same\n{row},No\n", "utf-8")
    assert cells(gramian(f"{line} --labels check.csv"), "match")[2] != "1"
    assert "overwritten" in gramian(f"{line} --labels check.csv --review check.csv", fails=True).err
    Path("pairs.csv").write_text("row,match,same\n1,2,yes\n1,3,no\n", "utf-8")
    assert cells(gramian("dedupe customers.csv --labels pairs.csv"), "group") == ["1", "1", "2"]


def test_a_run_is_scored_against_the_truth_which_it_does_not_see(gramian):
    Path("a.csv").write_text("name,who\nann lee,1\nanne lee,1\nann lee,2\nbo li,3\n", "utf-8")
    result = gramian("dedupe a.csv --truth who")
    assert "F1 0.5000, precision 0.3333, recall 1.0000" in result.err
    assert (cells(result, "who"), "score_who" in result.rows[0]) == (list("1123"), False)
    assert "F1 0.7500" in gramian("link a.csv a.csv --truth who").err
    assert "no column 'nosuch'" in gramian("dedupe a.csv --truth nosuch", fails=True).err


def test_the_command_writes_what_python_gives(gramian):
    import gramian as gr

    tables = gr.read_table("orders.csv"), gr.read_table("customers.csv")
    with pytest.warns(gr.Notice):
        gr.write_table("python.csv", gr.link(*tables, details=True).table(*tables))
    gramian("link orders.csv customers.csv -o command.csv")
    assert read("command.csv") == read("python.csv")
