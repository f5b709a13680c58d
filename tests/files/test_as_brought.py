"""Files that would be misread without a word."""

import gzip
import io
import sys
import zipfile

import pytest

import gramian as gr
from gramian._runtime.labels import near_twins

FASTTEXT = "__label__pos warm soup today\n__label__neg cold rice again\n"
FASTQ = "@r1\nACGTAC\n+\nIIIIII\n@r2\nGGCCAA\n+\nCCCCCC\n"
PDB = ">1AAA_1|Chain A|Kinase|Homo sapiens\nMK\n>1BBB_1|Chains A, B|Lyase|Mus musculus\nML\n"


@pytest.fixture(params=["a.txt", "a.train", "a.csv", "a.fa", "a.txt.gz", "-"])
def under_any_name(request, save, monkeypatch):
    def place(content):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
        packed = gzip.compress(content.encode()) if request.param.endswith(".gz") else content
        return "-" if request.param == "-" else save(request.param, packed)

    return place


def test_fasttext(under_any_name):
    expected = gr.Corpus(["warm soup today", "cold rice again"], ["pos", "neg"], ["1", "2"])
    assert gr.read(under_any_name(FASTTEXT)) == expected


def test_fasttext_labels_stand_anywhere_and_in_any_number(save):
    path = save("a.txt", "__label__a\tone\ntwo __label__b\nthree\n__label__b __label__a four\n")
    with pytest.warns(UserWarning, match="line 4: a text has several labels"):
        corpus = gr.read(path)
    assert (corpus.texts, corpus.labels) == (["one", "two", "three", "four"], ["a", "b", "", "a b"])


def test_a_folder_of_fasttext_files_holds_records(save):
    save("set/train.txt", FASTTEXT)
    assert gr.read(save("set/test.txt", FASTTEXT).parent).labels == ["pos", "neg"] * 2


def test_fastq(under_any_name):
    corpus = gr.read(under_any_name(FASTQ))
    assert corpus == gr.Corpus(["ACGTAC", "GGCCAA"], None, ["r1", "r2"])
    assert gr.Intersection(n=3, unit="dna")(corpus.texts).tolist() == [[4, 0], [0, 4]]


def test_fastq_may_be_wrapped_and_have_any_qualities(save):
    path = save("a.txt", "@r1 1:N bc=AA\nacg\nTAC\n+r1\n@II\n+II\n\n@r2 2:N bc=CC\nGG\n+\n>#")
    assert gr.read(path, label="bc") == gr.Corpus(["ACGTAC", "GG"], ["AA", "CC"], ["r1", "r2"])


@pytest.mark.parametrize("name", ["a.fa", "a.txt"])
@pytest.mark.parametrize(
    "lines", ["     acgtacgtac gt    12\n     aa   14\n//", "1 acgtacgtac gt 12\n13 aa 14"]
)
def test_sequence_lines_may_be_numbered_at_either_end(save, name, lines):
    assert gr.read(save(name, f">s1 x\n{lines}\n")).texts == ["ACGTACGTACGTAA"]


def test_fields_between_bars(save):
    path = save("a.fa", PDB)
    assert gr.read(path, label=3, separator="|").labels == ["Kinase", "Lyase"]
    assert gr.read(path, label=4, name=1, separator="|").labels == ["Homo sapiens", "Mus musculus"]
    for field in (2, 3, 4):
        with pytest.warns(UserWarning, match=rf"name={field} is .* separator='\|'"):
            gr.read(path, name=field)
    with pytest.warns(UserWarning, match="label=3 lands in different places"):
        gr.read(save("b.fa", ">a|x|Kinase\nMK\n>b|y z|Lyase\nML\n"), label=3)


def test_a_repeated_id_does_not_make_labels(save):
    path = save("a.fa", "".join(f">{name}\nACGT\n" for name in "aabcd"))
    with pytest.warns(UserWarning, match="'a' came more than once.*label=1"):
        corpus = gr.read(path)
    assert (corpus.labels, corpus.names) == (None, list("aabcd"))
    assert gr.read(path, label=1).labels == list("aabcd")
    with pytest.warns(UserWarning, match="took the headers for labels"):
        gr.read(save("b.fa", ">a\nAC\n>a\nAC\n>b\nAC\n"))


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("Ash_one Ash_two Birch_one Birch_two", ["Ash", "Ash", "Birch", "Birch"]),
        ("doc_1 doc_2", None),
        ("1_9 1_10 2_9", None),
        ("my_notes old_draft", None),
    ],
)
def test_labels_from_the_names_of_files(save, tmp_path, names, labels):
    for name in names.split():
        save(f"{name}.txt", name)
    corpus = gr.read(tmp_path)
    assert (corpus.labels, bool(corpus.guesses)) == (labels, bool(labels))


def test_a_file_outside_the_convention_is_named(save, tmp_path):
    for name in ("Ash_one", "Ash_two", "Birch_one", "anonymous"):
        save(f"{name}.txt", name)
    with pytest.warns(gr.Notice, match=r"'anonymous\.txt' got none"):
        assert gr.read(tmp_path).labels == ["Ash", "Ash", "Birch", ""]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        *(("set/a/1.txt", "x", {role: "nosuch"}) for role in ("text", "label", "name")),
        ("set/a/1.txt", "x", {"separator": ";"}),
        ("a.txt", "x\ny", {"name": 1}),
        ("a.txt", "x\ny", {"header": True, "format": "lines"}),
        ("a.txt", FASTTEXT, {"label": 1}),
        ("a.fa", PDB, {"text": 1}),
        ("a.jsonl", '{"text": "x"}', {"quoted": True}),
        ("a.csv", "text\nx", {"sheet": 1}),
    ],
)
def test_no_option_is_ignored(save, tmp_path, name, content, options):
    save(name, content)
    path, option = tmp_path / name.split("/")[0], next(iter(options))
    with pytest.raises(ValueError, match=f"{option}=.* does not apply to"):
        gr.read(path, **options)
    assert gr.read(path, strict=False, **options).unused == (option,)


@pytest.mark.parametrize("options", [{}, {"header": True}, {"text": "text"}])
def test_a_word_list_keeps_the_word_that_heads_it(save, options):
    assert gr.read(save("a.csv", "text\ncat\ntext\nx\n"), **options).texts == ["cat", "text", "x"]


def test_a_first_row_that_holds_a_known_heading_may_be_data(save):
    corpus = gr.read(save("a.tsv", "noun\tword\nverb\trun\nnoun\tcat\nverb\teat\n"))
    assert corpus.texts == ["word", "run", "cat", "eat"]
    with pytest.warns(UserWarning, match="skipped '#cats' above the header"):
        gr.read(save("a.csv", "#cats\ntitle\ndogs\n"))


@pytest.mark.parametrize("heading", ["rec_id", "RecordID", "key"])
def test_an_id_is_not_the_text(save, heading):
    rows = "rec-1070-org,ann,high st\nrec-1016-org,bob,elm st\nrec-4405-dup-0,cy,low lane\n"
    path = save("a.csv", f"{heading},given_name,street\n{rows}")
    with pytest.raises(gr.InputError, match="the columns 'given_name', 'street' could each hold"):
        gr.read(path)
    assert gr.read(path, text=["given_name", "street"]).texts[0] == "ann high st"


def test_joined_json_keys_may_be_missing_or_numbers(save):
    path = save("a.jsonl", '{"a": "x", "b": 12}\n{"b": "y"}\n')
    assert gr.read(path, text=["a", "b"]).texts == ["x 12", "y"]


def test_near_twins_are_named_or_merged(save):
    path = save("a.csv", "label,text\nPos,a\npos,b\npos.,c\npos,d\nneg,e\n")
    with pytest.warns(UserWarning, match=r"'pos', 'Pos', 'pos\.', which .* merge_labels=True"):
        assert len(set(gr.read(path).labels)) == 4
    with pytest.warns(gr.Notice, match="'Pos' as 'pos'"):
        assert gr.read(path, merge_labels=True).labels == ["pos"] * 4 + ["neg"]


def test_labels_that_differ_in_meaning_are_no_twins():
    assert not near_twins(["A+", "A-", "A", "C", "C#", "C++", "1.1", "1.10", "-1", "1", ".", "", 1])
    assert near_twins(["pt-BR", "PT_br"]) == {"PT_br": "pt-BR"}


@pytest.mark.parametrize("end", [b"\n", b"\r"])
def test_too_many_lines_are_refused_before_they_are_split(save, tmp_path, end):
    data = (b"a" + end) * (2**20 + 1)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", data)
    for path in (save("a.gz", gzip.compress(data)), tmp_path / "a.zip"):
        with pytest.raises(ValueError, match=f"{path.name} expands to more than 1,048,576 lines"):
            gr.read(path, max_bytes=2**26)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.fq", FASTQ[:-3], "line 5: the read '@r2' does not have one quality for each"),
        ("a.fq", FASTQ.replace("IIIIII", "III"), "line 6: a read must start with"),
        ("a.fq", FASTQ.replace("+\nIIIIII\n", ""), "line 3: '@' cannot be part"),
        ("a.txt", "LOCUS       X1  5 bp\nORIGIN\n 1 acgta\n//\n", "GenBank format.*as FASTA"),
        ("a.txt", "@HD\tVN:1.6\nr1\t0\tchr1\n", "SAM format"),
        ("a.arff", "% texts\n@relation texts\n@data\n", "ARFF format"),
    ],
)
def test_what_is_wrong_is_named(save, name, content, message):
    with pytest.raises(ValueError, match=message):
        gr.read(save(name, content))
