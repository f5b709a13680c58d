"""Any bytes in a file are either read or refused by name: `make fuzz-readers`.

A case's first four bytes choose the file's name, its compression, an option and the reader.
"""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import tempfile
import warnings
import zipfile
from pathlib import Path

SUFFIXES = ["", ".txt", ".csv", ".tsv", ".jsonl", ".fasta", ".fastq", ".xlsx", ".parquet", ".zip"]
OPTIONS = [
    *[{}] * 6,
    *({"format": format} for format in ("lines", "csv", "jsonl", "fasta", "fastq", "fasttext")),
    {"header": True},
    {"header": False},
    {"separator": ";"},
    {"quoted": False},
    {"encoding": "utf-16"},
    {"encoding": "latin-1"},
    {"text": "text", "label": "label"},
    {"lowercase": True, "collapse_whitespace": True, "merge_labels": True},
]
OF_TABLES = {"format", "header", "separator", "quoted", "encoding"}
TEXTS = [
    (".txt", "one two\r\n\r\nthree é\n"),
    (".txt", "__label__a one two\n__label__b three\n"),
    (".csv", 'id,label,text\n1,pos,"one, ""two""\nthree"\n2,Pos,four\n'),
    (".csv", "\ufeffA title\n\nLabel;Text\na;one two\n;\nb;three\n"),
    (".tsv", 'a\t"one" two\nb\tthree four\n'),
    (".jsonl", '{"text": "one", "label": 1}\n{"text": "\\u00e9", "label": "b", "more": [null]}\n'),
    (".tsv", '"text"\t"label"\n"1"\t"a \\"b\\" c"\t"x"\n"2"\t"d"\t"y"\n'),
    (".jsonl", '{"text": "one", "label": ["a", "b"]}\n{"text": "two", "label": []}\n'),
    (".jsonl", '[{"text": "one", "label": "a"}]'),
    (".fasta", ">a|x kind=1\nACGT 4\nAC\n;note\n>b|y kind=2\nGG\n"),
    (".fastq", "@a x\nACGT\n+\n@III\n@b y\nGG\n+b y\nII\n"),
]


def seeds():
    """A sound case of each format."""
    import openpyxl
    import pyarrow
    import pyarrow.parquet

    sheet, parquet, zipped, tarred = (io.BytesIO() for _ in range(4))
    book = openpyxl.Workbook()
    for row in ["label", "text"], ["a", "one two"], [2, 0.5]:
        book.active.append(row)
    book.save(sheet)
    pyarrow.parquet.write_table(pyarrow.table({"label": [1, 2], "text": ["one", "two"]}), parquet)
    with zipfile.ZipFile(zipped, "w") as archive:
        for name in "a/1.txt", "b/2.txt":
            archive.writestr(zipfile.ZipInfo(name), "one two")
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        member = tarfile.TarInfo("a/1.txt")
        member.size = 3
        archive.addfile(member, io.BytesIO(b"one"))
    files = [(suffix, text.encode()) for suffix, text in TEXTS]
    files += [(".xlsx", sheet.getvalue()), (".parquet", parquet.getvalue())]
    files += [(".zip", zipped.getvalue()), ("", tarred.getvalue()[:2048])]
    files += [("", gzip.compress(b"one\ntwo\n", mtime=0))]
    files += [("", lzma.compress(b"one\n") + bytes(4) + lzma.compress(b"two\n"))]
    files += [("", bz2.compress(b"one\n") * 2), (".csv", "text,label\none,a\n".encode("utf-16"))]
    return [bytes([SUFFIXES.index(suffix), 0, 0, 0]) + data for suffix, data in files]


def outcome(read, path, options):
    try:
        return read(path, **options)
    except ValueError as error:
        message = str(error)
    assert path.name in message, message
    return None


def check(case, folder):
    """Returns whether the case was read."""
    import gramian as gr

    (suffix, packing, option, reader), data = case[:4].ljust(4, b"\0"), case[4:]
    path, options = (
        folder / f"case{SUFFIXES[suffix % len(SUFFIXES)]}",
        OPTIONS[option % len(OPTIONS)],
    )
    if packing >= 240:
        path, data = path.with_name(f"{path.name}.gz"), gzip.compress(data, 1)
    path.unlink(missing_ok=True)  # some file systems flush a file that is written over
    path.write_bytes(data)

    if reader % 4 == 1 and options.keys() <= OF_TABLES:
        table = outcome(gr.read_table, path, options)
        assert table is None or all(len(row) == len(table.columns) for row in table.rows)
        return table is not None
    corpus = outcome(gr.read, path, options)
    if corpus is not None:
        assert len(corpus.texts) == len(corpus.names) > 0
        assert corpus.labels is None or len(corpus.labels) == len(corpus.texts)
    if reader % 4 == 2:
        batches = outcome(lambda p, **o: list(gr.read_batches(p, size=2, **o)), path, options)
        assert (batches is None) == (corpus is None)
        for field in ("texts", "labels", "names") if batches else ():
            joined = [cell for batch in batches for cell in getattr(batch, field) or []]
            assert joined == (getattr(corpus, field) or [])
    return corpus is not None


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["gramian"]):
        import gramian._io.batches
        import gramian._io.table  # noqa: F401
        from gramian._io import sheets, workbook

    # In this process, where the fuzzer sees the paths taken and starts no Python for each case.
    sheets.in_child = lambda data, sheet, _: workbook.messages(data, sheet)

    warnings.simplefilter("ignore")
    for number, seed in enumerate(seeds()):
        Path(sys.argv[1], f"seed-{number}").write_bytes(seed)
    with tempfile.TemporaryDirectory() as folder:
        atheris.Setup(sys.argv, lambda case: check(case, Path(folder)))
        atheris.Fuzz()
