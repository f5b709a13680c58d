import gzip
import io
import lzma
import tarfile
import unicodedata
import warnings
import zipfile

import pytest

import gramian as gr

BOOKS = {"Ann/1.txt": "one\r\nline more", "Ann/2.txt": "two", "Zoé/3.txt": "three"}
EXPECTED = gr.Corpus(["one\nline more", "two", "three"], ["Ann", "Ann", "Zoé"], list(BOOKS))
LITTER = {
    ".DS_Store": b"\0\0\0\1Bud1\xff",
    "Ann/.DS_Store": b"\xff",
    "Ann/Thumbs.db": b"\xff",
    "Ann/1.txt~": "old",
    "__MACOSX/Ann/._1.txt": b"\xff",
    ".git/config": "x",
}


@pytest.fixture(params=["folder", "zip", "tar", "tar.gz", "tar.bz2", "tar.xz"])
def pack(request, tmp_path, save):
    def pack(files):
        files = {k: v.encode() if isinstance(v, str) else v for k, v in reversed(files.items())}
        path = tmp_path / f"texts.{request.param}"
        if request.param == "folder":
            for name, content in files.items():
                save(f"{path.name}/{name}", content)
        elif request.param == "zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in files.items():
                    archive.writestr(name, content)
        else:
            with tarfile.open(path, f"w:{request.param[4:]}") as archive:
                for name, content in files.items():
                    member = tarfile.TarInfo(f"./{name}")
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))
        return path

    return pack


@pytest.mark.parametrize(
    "files",
    [
        BOOKS,
        BOOKS | LITTER,
        {f"my books/{name}": text for name, text in (BOOKS | LITTER).items()},
        {unicodedata.normalize("NFD", name): text for name, text in BOOKS.items()},
        BOOKS | {"Ann/2.txt": "\ufefftwo"},
    ],
)
def test_a_folder_for_each_label(pack, files):
    assert gr.read(pack(files)) == EXPECTED


def test_a_flat_folder(pack):
    path = pack({"b.txt": "two", "a.txt": "one", "c.txt.gz": gzip.compress(b"three")})
    assert gr.read(path) == gr.Corpus(["one", "two", "three"], None, ["a.txt", "b.txt", "c.txt.gz"])


def test_a_path_goes_on_inside_an_archive(pack):
    path = pack(BOOKS)
    assert gr.read(path / "Ann") == gr.Corpus(EXPECTED.texts[:2], None, ["1.txt", "2.txt"])
    assert gr.read(path / "Ann" / "2.txt").texts == ["two"]
    with pytest.raises(FileNotFoundError, match="Bob"):
        gr.read(path / "Bob")


def test_files_that_are_left_out_are_named(pack):
    path = pack(BOOKS | {"README.md": "about", "Ann/cover.jpg": b"\xff", "notes.txt": "x"})
    with pytest.warns(UserWarning, match=r"'Ann/cover.jpg', 'README.md', 'notes.txt'"):
        assert gr.read(path) == EXPECTED


def test_a_bad_byte_names_its_file(pack):
    with pytest.raises(ValueError, match=r"Ann/2\.txt, line 1: byte 0xe9"):
        gr.read(pack(BOOKS | {"Ann/2.txt": b"caf\xe9"}))


def test_files_of_records_are_joined_and_labelled_by_their_names(pack):
    corpus = gr.read(pack({"bound.fa": ">a x\nAC\n>b y\nGT\n", "free.fa": ">c z\nTT\n"}))
    assert corpus.labels == ["bound", "bound", "free"]
    assert corpus.names == ["bound.fa:a", "bound.fa:b", "free.fa:c"]


def test_a_file_of_lines_for_each_label(pack):
    corpus = gr.read(pack({"en.txt": "yes\nno\n", "it.txt": "sì\n"}), format="lines")
    assert (corpus.texts, corpus.labels) == (["yes", "no", "sì"], ["en", "en", "it"])


def test_training_rows_come_before_test_rows(pack):
    corpus = gr.read(pack({"test.tsv": "b\tlast one\n", "train.tsv": "a\tfirst one\n"}))
    assert (corpus.texts, corpus.labels) == (["first one", "last one"], ["a", "b"])


def test_train_and_test_folders_are_not_labels(pack):
    with pytest.raises(ValueError, match="split into 'test', 'train'"):
        gr.read(pack({"train/a/1.txt": "x", "test/a/2.txt": "y"}))


@pytest.mark.parametrize("pack", ["zip", "tar.gz", "tar.xz"], indirect=True)
def test_an_archive_that_expands_too_far_is_refused(pack):
    path = pack({f"{i}.txt": "a" * 40_000 for i in range(3)})
    assert len(gr.read(path, max_bytes=200_000)) == 3
    with pytest.raises(ValueError, match="expands to more than 100,000 bytes"):
        gr.read(path, max_bytes=100_000)


@pytest.mark.parametrize("pack", ["zip", "tar", "tar.xz"], indirect=True)
def test_an_archive_that_is_cut_short_is_refused(pack):
    path = pack(BOOKS)
    data = path.read_bytes()
    path.write_bytes(data[: min(len(data) - 30, 3072)])
    with pytest.raises(ValueError, match=r"cut short|cannot be read as an archive"):
        gr.read(path)


@pytest.mark.parametrize("pack", ["zip", "tar"], indirect=True)
def test_nothing_is_unpacked(pack, tmp_path):
    path = pack({"../up.txt": "x", "/root.txt": "y"})
    assert gr.read(path).names == ["root.txt", "up.txt"]
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_back_up_is_not_followed_for_ever(save, tmp_path):
    save("Ann/1.txt", "one")
    (tmp_path / "Ann" / "again").symlink_to(tmp_path)
    assert gr.read(tmp_path) == gr.Corpus(["one"], ["Ann"], ["Ann/1.txt"])


@pytest.mark.parametrize(
    ("name", "texts", "labels"),
    [
        ("federalist", 85, 5),
        ("italian-authors", 50, 11),
        ("udhr", 13_485, 435),
        ("laroseda", 15_000, 2),
        ("reuters-r8", 7_674, 8),
        ("movie-sentences", 10_662, 2),
        ("scop/1.1.test.fasta.xz", 1_235, 2),
        ("dna-tfbs", 36_000, 14),
    ],
)
def test_real_sets_open_without_options(data, name, texts, labels):
    with warnings.catch_warnings(action="ignore"):
        corpus = gr.read(data / name)
    assert (len(corpus), len(set(corpus.labels))) == (texts, labels)


def test_real_tsv_with_quote_marks_equals_a_plain_split(data):
    path = data / "dsl2015" / "test.tsv.xz"
    text = unicodedata.normalize("NFC", lzma.decompress(path.read_bytes()).decode())
    corpus = gr.read(path)
    rows = [f"{a}\t{b}" for a, b in zip(corpus.labels, corpus.texts, strict=True)]
    assert rows == text.split("\n")[:-1]
