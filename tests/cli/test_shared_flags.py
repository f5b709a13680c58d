"""The flags that commands share reach each command, and no flag is left out of the tests."""

import re
from pathlib import Path

import click
import numpy as np
import pytest
import xlsxwriter

import gramian as gr
from gramian._cli.dispatch import commands

ARGUMENTS = {
    **dict.fromkeys(["evaluate", "tree", "nearest", "embed", "gram", "dedupe"], "a.csv"),
    **dict.fromkeys(["near-duplicates", "passages"], "a.csv"),
    **dict.fromkeys(["classify", "verify", "rolling", "link"], "a.csv b.csv"),
    **dict.fromkeys(["predict", "positions"], "model a.csv"),
    "train": "a.csv -o new",
}
SEQUENCES = ["ACACAC", "GGTTGG", "CACAAC", "TGTGGT", "ACCACA", "GTGTTG"]


def options_of(name):
    command = commands.get_command(None, name)
    # Some options are only added when a line is parsed.
    command.make_context(name, [], resilient_parsing=True)
    return [p for p in command.params if isinstance(p, click.Option)]


def test_every_flag_is_in_a_test():
    sources = [path.read_text("utf-8") for path in Path(__file__).parents[1].rglob("*.py")]
    missing = []
    for name in commands.list_commands(None):
        own = "\n".join(source for source in sources if re.search(f'"{name}[ "]', source))
        for option in options_of(name):
            # One function reads each of these for all commands.
            is_shared = hasattr(option, "section") or option.name == "title"
            tests = "\n".join(sources) if is_shared else own
            flags = "|".join(option.opts + option.secondary_opts)
            if not re.search(rf"(?<![\w-])({flags})(?![\w-])", tests):
                missing.append(f"{name} {option.opts[-1]}")
    assert not missing
    reading = {n for n in commands.list_commands(None) for o in options_of(n) if o.name == "sheet"}
    assert reading == ARGUMENTS.keys()


class Reached(BaseException):
    pass


@pytest.mark.parametrize("command", ARGUMENTS)
def test_the_reading_flags_reach_the_reader(gramian, monkeypatch, command):
    def reader(path, **options):
        raise Reached(options)

    for name in "read", "read_batches", "read_table":
        monkeypatch.setattr(gr, name, reader)
    if "model" in ARGUMENTS[command]:
        gr.Classifier(gr.Spectrum(2)).fit(SEQUENCES, [0, 1] * 3).save("model")
    flags = "--format tsv --no-header --separator tab --no-quoted --sheet 2 --encoding cp1252"
    expected = {"format": "tsv", "header": False, "separator": "tab", "quoted": False, "sheet": 2}
    expected |= {"encoding": "cp1252", "max_bytes": 9}
    if command not in ("link", "dedupe"):
        flags += " --text body --label 2 --name id --merge-labels"
        expected |= {"text": "body", "label": 2, "name": "id", "merge_labels": True}
    with pytest.raises(Reached) as reached:
        gramian(f"{command} {ARGUMENTS[command]} {flags} --max-bytes 9")
    assert expected.items() <= reached.value.args[0].items()


@pytest.mark.parametrize(
    ("content", "flags", "names"),
    [
        (b"x,aa\ny,ab\n", "--format lines", ["x,aa", "y,ab"]),
        (b"x,aa\ny,ab\nz,ac\n", "--header --text 2", ["ab", "ac"]),
        (b"id,text\ny,ab\n", "--no-header --text 2", ["text", "ab"]),
        (b"id:text\nx:aa\ny:ab\n", "--separator :", ["x", "y"]),
        (b'text\n"aa"\n"ab"\n', "--quoted", ["aa", "ab"]),
        (b'text\n"aa"\n"ab"\n', "--no-quoted", ['"aa"', '"ab"']),
        (b"text\na\xe9\nab\n", "--encoding cp1252", ["aé", "ab"]),
        (b"text,code\naa,x\nab,y\n", "--name code", ["x", "y"]),
    ],
)
def test_what_the_reading_flags_do(gramian, content, flags, names):
    Path("a.csv").write_bytes(content)
    assert [row["name"] for row in gramian(f"embed a.csv -d 1 {flags}").rows] == names


@pytest.mark.parametrize(
    ("flags", "measure"),
    [
        (
            "local-alignment --beta 0.3 --gap-open 5 --gap-extend 2",
            gr.LocalAlignment(beta=0.3, gap_open=5, gap_extend=2),
        ),
        ("gappy-pair --max-gap 1", gr.GappyPair(max_gap=1)),
        ("gapped-kmer -n 5 --gaps 2 --max-mismatches 1", gr.GappedKmer(5, 2, max_mismatches=1)),
        ("subsequence --gap-decay 0.9", gr.Subsequence(gap_decay=0.9)),
        ("weighted-degree --shift 2", gr.WeightedDegree(shift=2)),
        ("heat --t 3", gr.Heat(t=3)),
        ("delta --unit char --culling 1", gr.Delta(unit="char", culling=1)),
        ("zipping --compressor zstd --probe-length 5", gr.Zipping("zstd", probe_length=5)),
        ("ziv-merhav --dictionary-size 4", gr.ZivMerhav(dictionary_size=4)),
        (
            "block-sorting --segment-length 3 --alphabet-size 9",
            gr.BlockSorting(segment_length=3, alphabet_size=9),
        ),
        ("compression-js --form kl", gr.CompressionJS(form="kl")),
        ("compression-js --estimator lempel-ziv", gr.CompressionJS(estimator="lempel-ziv")),
    ],
)
@pytest.mark.filterwarnings("ignore::gramian.InputWarning")
def test_the_flags_of_single_measures(gramian, flags, measure):
    texts = ["ACDEFACDEFAAC", "CDEFFACDAAEFC", "AADEFCDGFACDE"]
    Path("a.txt").write_text("\n".join(texts))
    gramian(f"gram a.txt -o K.npy -m {flags}")
    np.testing.assert_allclose(np.load("K.npy"), measure(texts))


def test_an_unknown_substitution_matrix_is_named(gramian):
    error = gramian("gram - -m local-alignment --substitution own", stdin="AC", fails=True).err
    assert "--substitution" in error
    assert "blosum62" in error


def test_a_sheet_by_name_or_number(gramian):
    with xlsxwriter.Workbook("a.xlsx") as book:
        for name in "one", "two":
            book.add_worksheet(name).write_column(0, 0, ["text", name, f"{name}s"])
    for sheet in "two", 2:
        rows = gramian(f"embed a.xlsx -d 1 --sheet {sheet}").rows
        assert [row["name"] for row in rows] == ["two", "twos"]


def test_labels_and_white_space(gramian):
    Path("a.csv").write_text("text,label\na b,pos\na   b,pos\nc d,Pos\n")
    first, second, third = gramian("embed a.csv -d 1 --merge-labels --collapse-whitespace").rows
    assert float(first["pc1"]) == pytest.approx(float(second["pc1"]))
    assert third["label"] == "pos"
    first, second, third = gramian("embed a.csv -d 1").rows
    assert float(first["pc1"]) != pytest.approx(float(second["pc1"]))
    assert third["label"] == "Pos"


@pytest.mark.parametrize("command", ["near-duplicates", "passages"])
def test_the_threads_of_the_cleaning_commands(gramian, monkeypatch, command):
    jobs, job = set(), gr._core.Job
    monkeypatch.setattr(gr._core, "Job", lambda *given: jobs.add(given[0]) or job(*given))
    Path("a.txt").write_text("one two\nthree four\n")
    gramian(f"{command} a.txt -j 3")
    assert 3 in jobs


def test_libsvm_targets(gramian):
    Path("a.csv").write_text("text,label\naa,2.5\nab,-1\n")
    lines = gramian("gram a.csv --to libsvm --targets").out.splitlines()
    assert [float(line.split()[0]) for line in lines] == [2.5, -1]
