import io
import sys

import pytest
from files.samples import COMPRESSORS

import gramian as gr

FASTA = ">s1 pos\nACGTAC\n>s2 neg\nTTGGNN\n>s3 pos\nACAC\n"
JSONL = '{"id": "a", "text": "caf\\u00e9", "label": 1}\n{"label": 0, "text": "tea", "id": "b"}\n'


def test_lines_are_kept_as_they_are_but_for_line_ends_and_composition(save):
    corpus = gr.read(save("a.txt", "\ufeff A  b \r\n\r\ncafe\u0301\rx\u2028y\x0cz\n  \n"))
    assert corpus == gr.Corpus([" A  b ", "café", "x\u2028y\x0cz"], None, ["1", "2", "3"])


def test_lowercase_and_collapse_touch_only_the_texts(save):
    path = save("a.csv", 'label,text\nEN," Two\n\u00a0 Words "\n')
    corpus = gr.read(path, lowercase=True, collapse_whitespace=True)
    assert (corpus.texts, corpus.labels) == (["two words"], ["EN"])


def test_a_file_as_one_document(save):
    corpus = gr.read(save("book.txt", "a\r\n\r\nb"), format="document")
    assert corpus == gr.Corpus(["a\n\nb"], None, ["book.txt"])


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "x\ny\n"), ("a.tsv", "p\tx y\nq\ty z\n"), ("a.jsonl", JSONL), ("a.fa", FASTA)],
)
def test_compressed_files_and_standard_input(save, monkeypatch, suffix, name, content):
    expected = gr.read(save(name, content))
    packed = COMPRESSORS[suffix](content.encode())
    assert gr.read(save(f"{name}.{suffix}", packed)) == expected
    for data in (packed, content.encode()):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert gr.read("-") == expected
    with pytest.raises(ValueError, match="damaged or cut short"):
        gr.read(save(f"{name}.{suffix}", packed[:-6]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_is_named_by_the_user(save, encoding):
    path = save("a.txt", "tea\r\ncafé\n".encode(encoding))
    assert gr.read(path, encoding=encoding).texts == ["tea", "café"]
    with pytest.raises(ValueError, match=r"a\.txt, line \d: byte 0x.. .* not UTF-8.*encoding="):
        gr.read(path)


def test_the_encoding_error_says_where(save):
    with pytest.raises(ValueError, match="line 2: byte 0xe9 at offset 8"):
        gr.read(save("a.txt", b"tea\r\ncaf\xe9\n"))
    with pytest.raises(ValueError, match="full of NUL bytes"):
        gr.read(save("a.txt", "tea\n".encode("utf-16-le")))


@pytest.mark.parametrize(
    "content",
    [
        JSONL,
        "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
        JSONL.replace("\\u00e9", "e\\u0301"),
        JSONL.replace('"text": "tea"', '"Text": "tea", "more": [1]'),
        "[" + JSONL.replace("\n", ",", 1) + "]",
    ],
)
def test_json_lines(save, content):
    assert gr.read(save("a.jsonl", content)) == gr.Corpus(["café", "tea"], ["1", "0"], ["a", "b"])


@pytest.mark.parametrize(
    "content",
    [
        FASTA,
        FASTA.lower(),
        FASTA.replace("\n", "\r\n"),
        FASTA.replace("ACGTAC", "ACG\nTAC \n"),
        FASTA.replace("ACGTAC", "  1 acg tac"),
        FASTA.replace(">", "> "),
        FASTA.replace(" ", " len=6 label="),
        "; a comment\n" + FASTA,
    ],
)
def test_fasta(save, content):
    expected = gr.Corpus(["ACGTAC", "TTGGNN", "ACAC"], ["pos", "neg", "pos"], ["s1", "s2", "s3"])
    assert gr.read(save("a.fasta", content)) == expected


def test_labels_from_fasta_headers(save):
    corpus = gr.read(save("a.txt", ">1\nAC\n>0\nGT\n>1\nAA\n"))
    assert (corpus.labels, corpus.names) == (["1", "0", "1"], ["1", "2", "3"])
    assert gr.read(save("a.fa", ">a|pos\nAC\n>b|neg\nGT\n")).labels == ["pos", "neg"]
    path = save("b.fa", ">sp|P1|X Kinase OS=Homo sapiens OX=9606\nMK\n")
    assert gr.read(path, label="os", name=2) == gr.Corpus(["MK"], ["Homo sapiens"], ["P1"])


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.jsonl", JSONL + '{"text": null}', {}, "line 3: 'text' is null"),
        ("a.jsonl", JSONL + '{"label": 1}', {}, "line 3: 'text' is missing"),
        ("a.jsonl", JSONL + '{"text": "a",}', {}, "line 3, column 1.: not valid JSON"),
        ("a.jsonl", JSONL + "7", {}, "line 3: expected an object"),
        ("a.fa", "ACGT\n" + FASTA, {}, "line 1: 'ACGT' stands before the first"),
        ("a.fa", FASTA.strip() + FASTA, {}, "line 6: '>' cannot be part of a sequence"),
        ("a.fa", FASTA, {"label": 3}, "header '>s1 pos' .* has no such field"),
        ("a.xlsx", b"PK\x03\x04", {}, "Save it as CSV"),
        ("a.zip", "not a zip", {}, "not the archive that its name says"),
        ("a.txt", "", {}, "holds no texts"),
        ("a.txt", "x", {"encoding": "utf-9"}, "not a known text encoding"),
        ("a.txt", "x", {"format": "xml"}, "must be one of"),
        ("a.txt", "x\ny", {"label": "who"}, "label='who'"),
    ],
)
def test_what_is_wrong_is_named(save, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        gr.read(save(name, content), **options)
