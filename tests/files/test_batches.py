import gzip
import io
import json
import random
import subprocess
import sys
import tracemalloc
import zipfile

import pytest
from files.samples import COMPRESSORS, table

import gramian as gr
from gramian._io import batches, compression

rng = random.Random(0)
ROWS = [
    (f"r{i}", rng.choice("ab"), "x " + "".join(rng.choices("éa€😀 ,", k=rng.randrange(30))) + "y")
    for i in range(300)
]
HEADER = ("id", "label", "text")
BROKEN = [(i, label, text.replace("a", '\n"')) for i, label, text in ROWS]
READS = [(i, label, "".join(rng.choices("ACGT", k=len(text)))) for i, label, text in ROWS]
FILES = {
    "lines.txt": "".join(f"{text}\r\n\r\n" for *_, text in ROWS),
    "mac.txt": "\r".join(text for *_, text in ROWS),
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for _, label, text in ROWS),
    "quoted.csv": table([["My texts"], HEADER, *BROKEN[:200], HEADER, *BROKEN[200:]]),
    "bare.csv": table(row[1:] for row in ROWS),
    "quoted.tsv": table([HEADER, *BROKEN], "\t"),
    "late-quotes.tsv": table([HEADER, *ROWS[:200], *BROKEN[200:]], "\t"),
    "a.jsonl": "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS),
    "a.json": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=1),
    "a.fa": "".join(f">{i} {label}\n{read[:9]}\n{read[9:]}\n" for i, label, read in READS),
    "a.fq": "".join(f"@{i}\n{read}\n+\n{'@' * len(read)}\n" for i, _, read in READS),
}


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(compression, "CHUNK", 1000)


def joined(parts):
    labels = None if parts[0].labels is None else [x for part in parts for x in part.labels]
    texts = [text for part in parts for text in part.texts]
    return gr.Corpus(texts, labels, [name for part in parts for name in part.names])


@pytest.mark.parametrize("name", FILES)
def test_batches_hold_what_read_gives_wherever_the_chunks_end(save, monkeypatch, name):
    path = save(name, FILES[name])
    expected = gr.read(path)
    assert len(expected) == 300
    for chunk in (*range(1000, 1012), 10**6):
        monkeypatch.setattr(compression, "CHUNK", chunk)
        parts = list(gr.read_batches(path, size=70))
        assert [len(part) for part in parts] == [70, 70, 70, 70, 20]
        assert joined(parts) == expected


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS.values()])
@pytest.mark.parametrize("name", ["lines.txt", "fasttext.txt", "a.jsonl", "a.fq"])
def test_standard_input_has_no_limit_on_its_length(save, monkeypatch, small_chunks, compress, name):
    data = FILES[name].encode()
    packed = compress(data[:3000]) + compress(data[3000:])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert joined(list(gr.read_batches("-", max_bytes=2000))) == gr.read(save(name, data))


def test_other_sources_are_batched_too(save, tmp_path, small_chunks):
    for i, label, text in ROWS[:5]:
        save(f"texts/{label}/{i}.txt", text)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.fa", FILES["a.fa"])
    for path in (tmp_path / "texts", tmp_path / "a.zip", tmp_path / "a.zip" / "a.fa"):
        assert joined(list(gr.read_batches(path, size=2))) == gr.read(path)


def test_another_encoding(save, small_chunks):
    path = save("a.txt", FILES["lines.txt"].encode("utf-16"))
    assert next(gr.read_batches(path, encoding="utf-16")).texts == [text for *_, text in ROWS]


@pytest.mark.parametrize(
    ("name", "end"),
    [
        ("lines.txt", b"caf\xe9\n"),
        ("quoted.csv", b"a,b,c,d\n"),
        ("late-quotes.tsv", b"a\n"),
        ("a.jsonl", b'{"label": 1}\n'),
        ("a.fq", b"@cut\nACGT\n+\nII"),
    ],
)
def test_a_late_fault_is_named_as_read_names_it(save, small_chunks, name, end):
    path = save(name, FILES[name].encode() + end)
    with pytest.raises(ValueError, match=r"line \d{3}") as whole:
        gr.read(path)
    parts = gr.read_batches(path, size=10)
    assert len(next(parts)) == 10
    with pytest.raises(ValueError, match=r"line \d{3}") as late:
        list(parts)
    assert str(late.value) == str(whole.value)


def test_merged_labels_keep_one_spelling_through_the_batches(save, small_chunks):
    path = save("a.csv", "label,text\n" + "pos,some text\n" * 200 + "POS,more text\n" * 200)
    with pytest.warns(gr.Notice, match="'POS' as 'pos'"):
        parts = list(gr.read_batches(path, size=50, merge_labels=True))
    assert joined(parts).labels == ["pos"] * 400


def test_long_texts_make_short_batches(save, monkeypatch):
    monkeypatch.setattr(batches, "_MOST_CHARACTERS", 10)
    assert [len(part) for part in gr.read_batches(save("a.txt", "abcd\n" * 7))] == [3, 3, 1]


@pytest.mark.parametrize("row", ["{}\n", "a\t{}\n", '{{"text": "{}"}}\n', ">1\n{}\n"])
def test_memory_does_not_follow_the_length(save, monkeypatch, row):
    monkeypatch.setattr(compression, "CHUNK", 20_000)
    path = save("a.gz", gzip.compress(row.format("ACGT" * 250).encode() * 4000))
    tracemalloc.start()
    try:
        assert sum(map(len, gr.read_batches(path, size=20))) == 4000
        assert tracemalloc.get_traced_memory()[1] < 1_500_000
    finally:
        tracemalloc.stop()


def test_what_is_wrong_is_named(save, small_chunks):
    with pytest.raises(ValueError, match="size=0"):
        gr.read_batches("-", size=0)
    with pytest.raises(ValueError, match="holds no texts"):
        next(gr.read_batches(save("a.txt", "\n" * 3000)))
    with pytest.raises(ValueError, match="name='id' does not apply"):
        next(gr.read_batches(save("a.txt", "one\n"), name="id"))
    with pytest.raises(ValueError, match="line 2: the line has more than 2,000 bytes"):
        next(gr.read_batches(save("a.txt", "one\n" + "x" * 9000), max_bytes=2000))


def test_reading_imports_no_heavy_library(save):
    program = (
        "import sys, gramian as gr; path = sys.argv[1]\n"
        "gr.read(path), gr.read_table(path), list(gr.read_batches(path))\n"
        "assert not {'sklearn', 'scipy', 'pandas', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, save("a.csv", FILES["quoted.csv"])], check=True)
