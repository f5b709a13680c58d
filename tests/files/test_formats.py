"""What each format's own writers produce."""

import bz2
import datetime
import decimal
import io
import json
import lzma
import subprocess
import sys

import pytest
from files.samples import ods, ods_row, parquet, table, workbook

import gramian as gr
from gramian._io import compression


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_list_of_labels(save, suffix):
    def read(*labels):
        columns = {"text": ["good day"] * len(labels), "label": list(labels)}
        as_lines = lines(*({"text": "good day", "label": label} for label in labels))
        return gr.read(save(f"a.{suffix}", as_lines if suffix == "jsonl" else parquet(columns)))

    single = read(["pos"], ["neg"])
    assert (single.labels, single.label_sets) == (["pos", "neg"], None)
    several = read(["pos"], ["b c", "a;"], [])
    assert several.label_sets == [{"pos"}, {"a;", "b c"}, set()]
    assert several.labels == ["pos", "a;;b c", ""]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "values"])
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("read", [gr.read, gr.read_table])
def test_a_frame_in_one_json_value_is_no_row(save, orient, indent, read):
    frame = pytest.importorskip("pandas").DataFrame({"name": ["Ann", "Bo"], "city": ["X", "Y"]})
    with pytest.raises(ValueError, match='orient="records"'):
        read(save("a.json", frame.to_json(orient=orient, indent=indent)))


def test_a_label_that_comes_late_is_not_lost(save, monkeypatch):
    monkeypatch.setattr(compression, "CHUNK", 1000)
    path = save("a.jsonl", lines(*[{"text": "one"}] * 300, {"text": "two", "label": "a", "z": 1}))
    assert gr.read(path).labels == [""] * 300 + ["a"]
    with pytest.raises(ValueError, match="line 301: the key 'label' comes too late"):
        list(gr.read_batches(path))
    path = save("b.jsonl", lines(*[{"text": "one"}] * 300, {"text": "two", "z": 1}))
    assert list(gr.read_batches(path)) == [gr.read(path)]


def test_a_new_key_in_every_row(save):
    path = save("a.jsonl", lines(*({"text": "one", f"k{i}": i} for i in range(20_000))))
    assert (len(corpus := gr.read(path)), corpus.columns) == (20_000, ("text",))
    with pytest.raises(ValueError, match=r"a\.jsonl has 20,001 different keys"):
        gr.read_table(path)


@pytest.mark.parametrize(
    "names",
    [
        "train-00000-of-00002.parquet train-00001-of-00002.parquet",
        "part.9.parquet part.10.parquet _metadata _common_metadata",
        "part-00000-3f2a-c000.snappy.parquet part-00001-3f2a-c000.snappy.parquet _SUCCESS",
        "0000.parquet 0001.parquet",
        "data_0.csv data_1.csv",
        f"{'0a' * 16}-0.parquet {'1b' * 16}-0.parquet",
    ],
)
def test_shards_are_one_table(save, tmp_path, names):
    for name, texts in zip(names.split(), [["a b", "c d"], ["e f"], [], []], strict=False):
        rows = table([["text"], *zip(texts)])
        save(name, b"" if not texts else rows if name.endswith("csv") else parquet({"text": texts}))
    expected = gr.Corpus(["a b", "c d", "e f"], None, ["1", "2", "3"])
    assert gr.read(tmp_path) == next(gr.read_batches(tmp_path)) == expected
    assert gr.read_table(tmp_path) == gr.Table(["text"], [["a b"], ["c d"], ["e f"]])


def test_numbered_files_of_sequences_are_no_shards(save, tmp_path):
    for number in 1, 2:
        save(f"GCF_00000{number}.fna", ">a\nACGT\n")
    assert gr.read(tmp_path).labels == ["GCF_000001", "GCF_000002"]


def test_an_open_quote_mark_is_named_in_a_short_stream(save):
    with pytest.raises(gr.InputError, match="line 2: a cell opens with a quote mark"):
        next(gr.read_batches(save("a.csv", 'label,text\na,"open')))


def test_one_part_beside_the_mark_of_success(save, tmp_path):
    save("_SUCCESS", "")
    save("part-00000.parquet", parquet({"text": ["a b"], "label": ["x"]}))
    assert gr.read(tmp_path) == gr.Corpus(["a b"], ["x"], ["1"])


def test_sharded_splits_and_partitions(save, tmp_path):
    for name in "test-00000-of-00001", "train-00000-of-00002", "train-00001-of-00002":
        save(f"a/{name}.parquet", parquet({"text": [name[:11]], "label": ["x"]}))
    corpus = gr.read(tmp_path / "a")
    assert (corpus.texts, corpus.labels) == (
        ["train-00000", "train-00001", "test-00000-"],
        [*"xxx"],
    )
    for label in "neg", "very%20pos":
        save(f"b/label={label}/part-0.parquet", parquet({"text": ["a b"]}))
    assert gr.read(tmp_path / "b").labels == ["neg", "very pos"]


def test_shards_are_matched_by_their_columns_names(save, tmp_path):
    save("part-0.csv", "text,label\na b,x\n")
    save("part-1.csv", "label,text\ny,c d\n")
    assert gr.read_table(tmp_path).rows == [["a b", "x"], ["c d", "y"]]
    save("part-2.csv", "text,author\ne f,z\n")
    with pytest.raises(ValueError, match=r"part-2\.csv has 'text', 'author'"):
        gr.read(tmp_path)


@pytest.mark.parametrize("chunk", [7, 2**20])
def test_every_stream_of_a_compressed_file_counts(save, monkeypatch, chunk):
    monkeypatch.setattr(compression, "CHUNK", chunk + 5)
    padded = lzma.compress(b"one\n") + bytes(4) + lzma.compress(b"two\n") + bytes(40)
    assert gr.read(save("a.xz", padded)).texts == ["one", "two"]
    for pack in bz2.compress, lzma.compress:
        second = pack(b"two\n")
        for damaged in b"X" + second[1:], second[:12] + b"XXXX" + second[16:], second[:2]:
            with pytest.raises(ValueError, match="damaged or cut short"):
                gr.read(save("a", pack(b"one\n") + damaged))


@pytest.mark.parametrize("name", ["a.txt", "a.fasta", "folder/a.pir"])
@pytest.mark.parametrize(
    ("kind", "content"),
    [("PIR", ">P1;CRAB\nALPHA CRYSTALLIN\nMDITI\nHNPLI*\n"), ("QUAL", ">r1\n40 40 38\n12 9\n")],
)
def test_what_only_begins_like_fasta(save, tmp_path, name, kind, content):
    save(name, content)
    with pytest.raises(ValueError, match=f"is in the {kind} format"):
        gr.read(tmp_path / name.split("/")[0])


def test_fasta_whose_first_name_is_that_of_a_pir_type(save):
    assert gr.read(save("a.fa", ">P1;size=3\nMK\nVL*\n;note\n>P2;size=1\nML\n")).texts[0] == "MKVL*"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_settles_the_encoding(save, encoding):
    path = save("a.txt", "\ufefflabel\ttext\r\nfr\tcafé 😀\r\n".encode(encoding))
    expected = gr.Corpus(["café 😀"], ["fr"], ["1"])
    assert (
        gr.read(path) == gr.read(path, encoding="cp1252") == next(gr.read_batches(path)) == expected
    )


def test_two_columns_of_labels_with_one_name(save):
    with pytest.raises(ValueError, match="several columns named 'label'"):
        gr.read(save("a.csv", "text,label,label\na b,x,y\n"))


def test_a_column_of_groups_has_no_other_role(save):
    path = save("a.csv", "text,book,mood\na b,one,sad\nc d,one,glad\ne f,two,sad\n")
    corpus = gr.read(path, group="book")
    assert (corpus.groups, corpus.labels) == (["one", "one", "two"], ["sad", "glad", "sad"])
    assert [part.groups for part in gr.read_batches(path, group=2, size=2)] == [
        ["one"] * 2,
        ["two"],
    ]
    assert gr.read(save("a.fa", ">a gene=x\nAC\n"), group="gene").groups == ["x"]


def test_a_sheet_is_read_as_it_is_shown(save):
    def format_and_merge(sheet):
        formats = {"C3": "00000", "C4": "00000\\-0000", "C5": '"No. "000', "C6": "0.00"}
        for cell, code in formats.items():
            sheet[cell].number_format = code
        sheet.merge_cells("B1:D1")
        sheet.merge_cells("B3:B5")

    rows = [
        ["People"],
        ["label", "zip", "date"],
        ["a", 7030, datetime.date(1850, 5, 17)],
        [None, 70301234, datetime.datetime(1899, 12, 1, 9, 30)],
        [None, 12345, datetime.time(9, 30)],
        ["b", 7.125, -3],
    ]
    found = gr.read_table(save("a.xlsx", workbook(format_and_merge, a=[[None, *r] for r in rows])))
    assert found.rows == [
        ["a", "07030", "1850-05-17"],
        ["a", "07030-1234", "1899-12-01 09:30:00"],
        ["a", "No. 12345", "09:30:00"],
        ["b", "7.125", "-3"],
    ]


def test_an_empty_formatted_cell_far_away_is_no_data(save):
    def colour(sheet):
        sheet["AH1048576"].number_format = "0.00"

    path = save("a.xlsx", workbook(colour, a=[["text"], ["a"], ["b"], ["c"]]))
    assert gr.read(path).texts == ["a", "b", "c"]


def test_open_document(save):
    path = save("a.ods", ods(ods_row("text", "label") + ods_row("a b", "x", times=2)))
    assert gr.read(path) == gr.Corpus(["a b"] * 2, ["x"] * 2, ["1", "2"])


def test_a_workbook_with_a_password(save):
    formats = pytest.importorskip("msoffcrypto.format.ooxml")
    formats.OOXMLFile(io.BytesIO(workbook(a=[["text"], ["a"]]))).encrypt("x", out := io.BytesIO())
    with pytest.raises(ValueError, match=r"a\.xlsx is protected by a password"):
        gr.read(save("a.xlsx", out.getvalue()))


def test_calamine_is_called_in_no_way_that_it_deprecates(recwarn):
    from gramian._io.workbook import messages

    for data in workbook(a=[["text"], ["a"]]), ods(ods_row("text") + ods_row("a")):
        recwarn.clear()
        assert list(messages(data, None)) == [("rows", [(1, ["text"]), (2, ["a"])])]
        assert not recwarn.list


def test_parquet_types(save):
    arrow = pytest.importorskip("pyarrow")
    columns = {
        "end": arrow.array([datetime.datetime(9999, 12, 31)], arrow.timestamp("us")),
        "count": arrow.array([decimal.Decimal(7)], arrow.decimal128(20, 10)),
        "zero": arrow.array([decimal.Decimal(0)], arrow.decimal128(20, 10)),
        "price": arrow.array([19.99], arrow.float32()),
        "kind": arrow.array(["a"]).dictionary_encode(),
    }
    path = save("a.parquet", parquet(columns, use_deprecated_int96_timestamps=True))
    assert gr.read_table(path).rows == [["9999-12-31", "7", "0", "19.99", "a"]]
    late = arrow.array([[2**60]], arrow.list_(arrow.timestamp("us")))
    with pytest.raises(ValueError, match=r"b\.parquet: the column 'visits' cannot be read"):
        gr.read_table(save("b.parquet", parquet({"visits": late})))


def test_a_period_whether_or_not_pandas_has_told_arrow_of_it(tmp_path):
    pandas, path = pytest.importorskip("pandas"), tmp_path / "a.parquet"
    pandas.DataFrame({"month": pandas.period_range("2024-03", periods=1, freq="M")}).to_parquet(
        path
    )
    assert gr.read_table(path).rows == [["2024-03"]]
    program = "import gramian, sys; assert gramian.read_table(sys.argv[1]).rows == [['2024-03']]"
    subprocess.run([sys.executable, "-c", program, path], check=True)
