"""Help, errors, interruptions and the demo."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import gramian as gr
from gramian import _core
from gramian._cli.dispatch import commands
from gramian._runtime import outputs

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")


@pytest.mark.parametrize("name", ["", *commands.list_commands(None)])
def test_help_shows_an_example(gramian, name):
    assert "Example" in gramian(f"{name} --help").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gram missing.txt", "missing.txt: No such file"),
        ("gram a.tsv -m spektrum", "'spektrum' is not one of"),
        ("gram a.tsv -n five", "not a length (5), a range (3-5)"),
        ("gram a.tsv -n 5-3", "-n 5-3"),
        ("gram a.tsv --q 2", "--q does not apply to intersection"),
        ("gram a.tsv -m hellinger --normalize", "--normalize does not apply"),
        ("gram a.tsv -o no/K.npy", "there is no folder no"),
        ("gram a.tsv -o a.tsv", "would be overwritten"),
        ("gram a.tsv -o K.mat", "Pass --to"),
        ("gram a.tsv -o K.npy --plot K.bmp", "must end in .png"),
        ("gram - -", "Only one"),
        ("gram latin.txt", "line 1: byte 0xe9 at offset 3 is not UTF-8"),
        ("gram latin.txt", "--encoding cp1252"),
        ("gram a.tsv --text 7", "--text 7, but a.tsv has only 2"),
        ("evaluate words.txt", "words.txt has no labels"),
        ("evaluate a.tsv --exclude fr", "'fr' is not a label"),
        ("evaluate a.tsv --exclude de --exclude it", "only the label 'en'"),
        ("evaluate a.tsv a.tsv --folds 3", "Choose one of"),
        ("evaluate a.tsv -C 1 -k 3", "-C with svm"),
        ("evaluate a.tsv -C nan", "not a positive number"),
        ("classify a.tsv words.txt -m heat --explain", "sum over n-grams"),
        ("classify a.tsv words.txt -k 1 --explain", "not a vote"),
        ("embed words.txt -d 5", "cannot give 5 components"),
        ("frobnicate", "No such command"),
    ],
)
def test_an_error_is_one_line_and_leaves_no_file(gramian, sentences, line, message):
    sentences("a.tsv", 6)
    Path("words.txt").write_text("one\ntwo\n")
    Path("latin.txt").write_bytes(b"caf\xe9\n")
    result = gramian(line, fails=True)
    assert message in result.err
    assert result.out == ""
    assert sorted(os.listdir()) == ["a.tsv", "latin.txt", "words.txt"]


@pytest.mark.parametrize(
    ("line", "way_out"),
    [
        ("embed a.tsv", "--nystroem"),
        ("gram a.tsv", "-o K.npy"),
    ],
)
def test_too_little_memory_points_to_the_way_out(gramian, sentences, monkeypatch, line, way_out):
    sentences("a.tsv", 300)
    monkeypatch.setattr(outputs, "WORTH_CHECKING", 0)
    monkeypatch.setattr(_core, "available_memory", lambda: 500_000)
    assert way_out in gramian(line, fails=True).err
    gramian(f"{line} {way_out} {'20' * (way_out == '--nystroem')}")


def test_ctrl_c_keeps_the_old_file_and_leaves_no_other(gramian, sentences, monkeypatch):
    def interrupted(self, X, Y=None, *, out):
        out[0] = 1
        raise KeyboardInterrupt

    sentences("a.tsv", 400)
    Path("K.npy").write_text("old")
    monkeypatch.setattr(gr.Intersection, "__call__", interrupted)
    assert gramian("gram a.tsv --working-memory 1 -o K.npy", fails=True).status == 130
    assert (sorted(os.listdir()), Path("K.npy").read_text()) == (["K.npy", "a.tsv"], "old")


def started(line):
    command = [sys.executable, "-m", "gramian", *line.split()]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@posix_only
def test_a_closed_pipe_is_quiet(sentences):
    sentences("a.tsv", 400)
    with started("gram a.tsv --normalize") as process:
        assert process.stdout.readline().startswith("name,")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@posix_only
def test_being_terminated_while_writing_leaves_no_file(sentences):
    sentences("a.tsv", 2000)
    with started("gram a.tsv --normalize -o K.csv") as process:
        while len(os.listdir()) == 1:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 128 + signal.SIGTERM
    assert os.listdir() == ["a.tsv"]


def test_the_demo_puts_unseen_names_with_their_families(gramian, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = gramian("demo")
    assert result.out.split("\nsimpson abe")[1].split("\n")[0].endswith("Simpson")
    (folder,) = tmp_path.iterdir()
    assert len(list(folder.glob("*.png"))) == 4
    assert str(folder) in result.err
    assert "--force" in gramian("demo -o", str(folder), fails=True).err


def test_without_matplotlib(gramian, sentences, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "gramian.plot", raising=False)
    monkeypatch.delattr(gr, "plot", raising=False)
    out = gramian("demo", "Mona Simpson").out
    assert "Simpson\n" in out
    assert "pip install matplotlib" in out
    assert "pip install matplotlib" in gramian("embed a.tsv --plot a.png", fails=True).err
    assert os.listdir() == []
