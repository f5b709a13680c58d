"""`read_table`, spreadsheets and Parquet."""

import datetime
import gzip
import io
import sys
import zipfile

import pytest
from files.samples import parquet, table, workbook

import gramian as gr

COLUMNS = ["rec_id", "Nome", "CAP"]
ROWS = [["r1", " Zoe\u0301 ", "00184"], ["r2", 'A "B",\nC', ""], ["r3", "NA", "1.50"]]
EXPECTED = gr.Table(COLUMNS, ROWS)


WRITERS = {
    "csv": lambda: table([COLUMNS, *ROWS]).encode(),
    "tsv": lambda: table([["People"], [], COLUMNS, *ROWS], "\t").encode(),
    "xlsx": lambda: workbook(a=[[None, *row] for row in [["People"], [], COLUMNS, *ROWS]]),
    "parquet": lambda: parquet(dict(zip(COLUMNS, zip(*ROWS, strict=True), strict=True))),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_cells_come_back_exactly_from_wherever_the_file_is(save, monkeypatch, tmp_path, suffix):
    data = WRITERS[suffix]()
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(f"a.{suffix}", data)
    plain, packed = save(f"a.{suffix}", data), save(f"a.{suffix}.gz", gzip.compress(data))
    texts = gr.Corpus(["Zoé 00184", 'A "B",\nC', "NA 1.50"], None, ["r1", "r2", "r3"])
    for path in (plain, packed, tmp_path / "a.zip", tmp_path / "a.zip" / f"a.{suffix}"):
        assert gr.read_table(path) == EXPECTED
        assert gr.read(path, text=["nome", 3]) == texts
        assert list(gr.read_batches(path, text=["nome", 3])) == [texts]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert gr.read_table("-") == EXPECTED


def test_blanks_that_belong_to_the_separator_are_dropped(save):
    path = save("a.csv", 'rec_id, surname, street\nr1, , "1, High St"\nr2, lee, 007\n')
    assert gr.read_table(path).rows == [["r1", "", "1, High St"], ["r2", "lee", "007"]]


def test_what_is_not_a_table_has_columns_too(save):
    assert gr.read_table(save("a.txt", "Lee, Ann\nBob\n")).rows == [["Lee, Ann"], ["Bob"]]
    found = gr.read_table(save("a.jsonl", '{"a": 1, "b": null}\n{"c": "x"}\n'))
    assert found == gr.Table(["a", "b", "c"], [["1", "", ""], ["", "", "x"]])
    found = gr.read_table(save("a.fq", "@r1\nAC\n+\nII\n"))
    assert found == gr.Table(["name", "text"], [["r1", "AC"]])


def test_typed_cells_are_written_as_they_would_be_typed(save):
    day, moment = datetime.datetime(2024, 3, 1), datetime.datetime(2024, 3, 1, 9, 30)
    typed = dict(id=7, a=12345678901.0, b=0.1, c=True, d=day, e=moment, f=None, g="007")  # noqa: C408
    row = ["7", "12345678901", "0.1", "true", "2024-03-01", "2024-03-01 09:30:00", "", "007"]
    assert gr.read_table(save("a.xlsx", workbook(a=[[*typed], [*typed.values()]]))).rows == [row]
    assert gr.read_table(save("a.pq", parquet({k: [v] for k, v in typed.items()}))).rows == [row]


def test_other_sheets_are_named(save):
    path = save("a.xlsx", workbook(First=[["text"], ["one"]], Second=[["text"], ["two"]]))
    with pytest.warns(UserWarning, match="read the sheet 'First', and not 'Second'.*sheet=3"):
        assert gr.read(path).texts == ["one"]
    assert gr.read(path, sheet="second").texts == gr.read(path, sheet=3).texts == ["two"]
    with pytest.raises(ValueError, match=r"the sheets of .* are 'Sheet', 'First', 'Second'"):
        gr.read(path, sheet="third")


def test_both_formats_are_held_to_the_limit(save):
    cells = ["x" * 10_000] * 50
    for path in (
        save("a.xlsx", workbook(a=[[f"{cell}{i}"] for i, cell in enumerate(cells)])),
        save("a.parquet", parquet({"text": cells})),
    ):
        with pytest.raises(ValueError, match="expands to more than 100,000 bytes"):
            gr.read(path, max_bytes=100_000)


@pytest.mark.parametrize(
    ("suffix", "module"), [("xlsx", "python_calamine"), ("parquet", "pyarrow")]
)
def test_a_cut_file_and_a_missing_library_are_named(save, monkeypatch, suffix, module):
    path = save(f"a.{suffix}", WRITERS[suffix]()[:-30])
    with pytest.raises(ValueError, match=rf"a\.{suffix} cannot be read as"):
        gr.read_table(path)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=f"pip install {module.replace('_', '-')}"):
        gr.read_table(path)


def test_what_is_wrong_is_named(save):
    save("both/a.csv", "id,text\n1,a\n")
    with pytest.raises(ValueError, match=r"holds 2 files.*both/a\.csv"):
        gr.read_table(save("both/b.csv", "").parent)
    with pytest.raises(ValueError, match="holds no rows"):
        gr.read_table(save("a.csv", "\n"))
    with pytest.raises(ValueError, match="sheet=2 does not apply"):
        gr.read_table(save("a.csv", "id,text\n1,a\n"), sheet=2)


def test_a_cover_note_is_not_the_table(save):
    path = save("a.xlsx", workbook(About=[["Exported today"]], People=[COLUMNS, *ROWS]))
    with pytest.warns(UserWarning, match="read the sheet 'People', and not 'About'"):
        assert gr.read_table(path) == EXPECTED


def test_a_stray_cell_far_away_is_named(save):
    path = save("a.xlsx", workbook(a=[COLUMNS, *[[]] * 9998, {"XFD": "stray"}]))
    with pytest.raises(ValueError, match="reaches to the cell XFD10000"):
        gr.read_table(path)
