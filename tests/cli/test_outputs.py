"""No command overwrites what it reads, or writes one format under the name of another."""

import errno
import gc
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import gramian as gr

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and devices")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def shell(line):
    command = f"'{sys.executable}' -m gramian {line}"
    return subprocess.run(command, shell=True, capture_output=True, text=True)


@pytest.fixture
def books(gramian, sentences, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, os.getcwd())
    with zipfile.ZipFile("books.zip", "w") as archive:
        for i, (text, label) in enumerate(zip(*sentences("s.tsv", 9), strict=True)):
            Path("au", label).mkdir(parents=True, exist_ok=True)
            Path("au", label, f"{i}.txt").write_text(text, "utf-8")
            archive.write(Path("au", label, f"{i}.txt"))
    gramian("train s.tsv -o m")


@pytest.mark.parametrize(
    "line",
    [
        "train books.zip/au -o books.zip",
        "nearest au -o au/en/0.txt",
        "nearest s.tsv au -o ./au/de/../en/0.txt",
        "gram ~/s.tsv -o s.tsv",
        "gram s.tsv -o ~/s.tsv",
        "predict m s.tsv -o m",
        "evaluate s.tsv --predictions s.tsv",
        "dedupe s.tsv -o a.csv --review s.tsv",
        "dedupe s.tsv -o a.csv --review ./a.csv",
    ],
)
def test_an_input_is_never_an_output(gramian, books, line):
    before = snapshot()
    assert "would be overwritten" in gramian(line, fails=True).err
    assert snapshot() == before


@posix_only
def test_files_are_compared_and_not_their_names(gramian, books):
    os.link("s.tsv", "hard.tsv")
    os.symlink("au/en/0.txt", "soft.csv")
    before = snapshot()
    assert "hard.tsv is the same file as s.tsv" in gramian("gram s.tsv -o hard.tsv", fails=True).err
    assert "would be overwritten" in gramian("gram au -o soft.csv", fails=True).err
    for line in "predict m -o s.tsv < s.tsv", "predict m s.tsv >> s.tsv":
        assert "would be overwritten" in shell(line).stderr
    assert snapshot() == before


def test_an_output_may_lie_in_the_input_folder_if_it_is_not_read(gramian, books):
    for _ in range(2):
        gramian("nearest au -o au/out.csv")
    assert len(gr.read_table("au/out.csv")) == 9


@posix_only
def test_the_device_of_standard_output_appends(books):
    Path("log.txt").write_text("before\n")
    assert shell("predict m s.tsv -o /dev/stdout >> log.txt").returncode == 0
    assert Path("log.txt").read_text().startswith("before\nname,label")


@pytest.mark.parametrize("suffix", ["tsv", "jsonl", "xlsx", "parquet"])
@pytest.mark.parametrize(
    "line",
    [
        "predict m s.tsv -o",
        "classify s.tsv au/en -o",
        "evaluate s.tsv --predictions",
        "nearest s.tsv -o",
        "embed s.tsv -o",
        "gram s.tsv -o",
        "dedupe s.tsv -o",
        "link s.tsv s.tsv -o",
    ],
)
def test_the_suffix_chooses_the_format(gramian, books, line, suffix):
    gramian(f"{line} a.csv")
    gramian(f"{line} a.{suffix}")
    os.rename(f"a.{suffix}", "nameless")
    found, expected = (gr.read_table(name, header=True) for name in ("nameless", "a.csv"))
    assert (found.format, found.columns) == (suffix, expected.columns)
    for cell, other in zip(np.ravel(found.rows), np.ravel(expected.rows), strict=True):
        assert cell == other or float(cell) == pytest.approx(float(other), abs=1e-9)


def test_a_format_that_cannot_be_written_is_refused(gramian, books):
    assert "cannot be written as .xls" in gramian("nearest s.tsv -o a.xls", fails=True).err
    assert not Path("a.xls").exists()


def test_a_name_is_not_taken_for_an_option(gramian, books):
    assert "Wrote alpha=0.5.gramian" in gramian("train s.tsv -o alpha=0.5.gramian").err


def test_control_characters_leave_an_svg_well_formed(gramian):
    Path("a.csv").write_text(
        "name,label,text\n" + "".join(f"n\x1b{i},l\x1b{i % 2},ab{i}c\n" for i in range(4))
    )
    gramian("gram a.csv --plot a.svg --dendrogram b.svg")
    gramian("embed a.csv --plot c.svg")
    gramian("tree a.csv --unit char -m spectrum -n 1 --rounds 3 --plot d.svg")
    Path("a.fa").write_text(
        "".join(f">s\x1b{i} {i % 2}\n{'ACGGT'[i % 2 :] * 8}\n" for i in range(6))
    )
    gramian("train a.fa -o m")
    gramian("positions m a.fa --plot e.svg")
    for name in "abcde":
        assert ElementTree.parse(f"{name}.svg").getroot().tag.endswith("svg")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("option", ["--plot t.pdf", "-o t.xlsx", "-o t.parquet", "-o t.csv.gz"])
def test_a_full_disk_is_one_line(gramian, sentences, option):
    sentences("s.tsv", 9)
    os.symlink("/dev/full", name := option.split()[1])
    assert (
        gramian(f"gram s.tsv {option}", fails=True).err
        == f"Error: {name}: No space left on device.\n"
    )


def test_an_interrupted_matrix_is_unmapped_before_its_file_goes(gramian, sentences, monkeypatch):
    def interrupted(self, X, Y=None, *, out):
        raise KeyboardInterrupt

    def unlink(path, missing_ok):
        maps.extend(
            x for x in gc.get_objects() if isinstance(x, np.memmap) and x.filename == str(path)
        )
        os.remove(path)

    maps = []
    sentences("a.tsv", 400)
    monkeypatch.setattr(gr.Intersection, "__call__", interrupted)
    monkeypatch.setattr(Path, "unlink", unlink)
    assert gramian("gram a.tsv --working-memory 1 -o K.npy", fails=True).status == 130
    assert (maps, os.listdir()) == ([], ["a.tsv"])


def test_a_closed_pipe_as_windows_reports_it(monkeypatch):
    from gramian._runtime.files import naming

    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(BrokenPipeError), naming("standard output"):
        raise OSError(errno.EINVAL, "Invalid argument")
