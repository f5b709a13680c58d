"""Small files that expand without end are refused, also under a cap on memory."""

import bz2
import gzip
import io
import subprocess
import sys
import zipfile

import pytest
from files.samples import ods, ods_row, parquet, workbook

import gramian as gr

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")

UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
import gramian as gr
try:
    for _ in gr.read_batches(sys.argv[1], max_bytes=2**25):
        pass
except gr.InputError as error:
    print(error)
"""


def stray_cell():
    book = pytest.importorskip("openpyxl").Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [["text"], *[[]] * 5000, [None] * 16_000 + ["stray"]]:
        sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def one_long_value(nested=False, **settings):
    arrow = pytest.importorskip("pyarrow")
    column = arrow.DictionaryArray.from_arrays([0] * 10_000, ["x" * 10**6])
    if nested:
        column = arrow.ListArray.from_arrays([0, 10_000], column)
    return parquet({"text": column}, store_schema=False, **settings)


def one_shared_string():
    xlsxwriter = pytest.importorskip("xlsxwriter")
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 10_000)
    return out.getvalue()


def member_that_lies():
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", bz2.compress(bytes(2**25)) * 100)
        member = archive.infolist()[0]
        member.compress_type, member.file_size = zipfile.ZIP_BZIP2, 10
    return out.getvalue()


def endless(start, more):
    return gzip.compress(start) + gzip.compress(more * (2**20 // len(more))) * 4000


BOMBS = {
    "stray.xlsx": stray_cell,
    "farthest.xlsx": lambda: workbook(lambda sheet: sheet.cell(2**20, 2**14, "x"), a=[["text"]]),
    "shared.xlsx": one_shared_string,
    "repeated.ods": lambda: ods(ods_row(*["x" * 100] * 30, times=10**6)),
    "dictionary.parquet": one_long_value,
    "nested.parquet": lambda: one_long_value(nested=True),
    "lying.zip": member_that_lies,
    "record.fa.gz": lambda: endless(b">a\n", b"ACGT" * 15 + b"\n"),
    "read.fq.gz": lambda: endless(b"@a\n", b"ACGT" * 60 + b"\n"),
    "row.csv.gz": lambda: endless(b"text,label\n", b'"' + b"a" * 200 + b'\nb",'),
    "line.txt.gz": lambda: endless(b"a\n", b"a"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_refusal_that_names_the_file_and_no_abort(save, name):
    path = save(name, BOMBS[name]())
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, path], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert name in done.stdout
    assert ("Bad CRC" if name == "lying.zip" else "max_bytes=") in done.stdout


def test_a_stray_cell_is_named_though_the_sheet_declares_no_size(save):
    with pytest.raises(gr.InputError, match="reaches to the cell WQK5002"):
        gr.read(save("a.xlsx", stray_cell()))
