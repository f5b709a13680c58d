"""What the commands read and write, and queries that have no answer."""

import os
import subprocess
import sys
import zipfile
from dataclasses import fields
from pathlib import Path

import pytest

from gramian._cli.input import Reading
from gramian._cli.output import aligned, text_output
from gramian._io.libsvm import label_numbers

PEOPLE = "rec_id,given,surname\nr1,anna,rossi\nr2,anna,bianchi\nr3,ugo,rossi\n"


def save(**files):
    for name, content in files.items():
        path = Path(name.replace("__", "/").replace("_", "."))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, "utf-8")


def test_several_text_options_join_their_columns(gramian):
    save(a_csv=PEOPLE, b_txt="ugo rossi\n")
    (row,) = gramian("nearest a.csv b.txt --text given --text 3").rows
    assert (row["neighbour"], row["similarity"]) == ("r3", "1.0")


def test_an_option_must_apply_to_one_of_the_arguments(gramian):
    save(docs__a__1_txt="anna", docs__b__2_txt="ugo", a_csv=PEOPLE, b_txt="ugo\n")
    assert len(gramian("nearest docs a.csv --text given").rows) == 3
    assert len(gramian("nearest a.csv docs --text given --label surname").rows) == 2
    assert len(gramian("nearest docs - --text given", stdin=PEOPLE).rows) == 3
    assert "--label x does not apply to docs" in gramian("nearest docs --label x", fails=True).err
    assert "--name applies neither" in gramian("nearest docs b.txt --name id", fails=True).err


def test_guessed_columns_are_announced(gramian, sentences):
    sentences("a.tsv", 6)
    assert "took column 2 for the texts and column 1 for the labels" in gramian("gram a.tsv").err
    assert "took" not in gramian("gram a.tsv --text 2 --label 1").err


def test_labels_are_merged_across_the_arguments(gramian):
    save(a_csv="label,text\npos,good\nPos,fine\npos,nice\n", b_csv="label,text\nPOS.,fine\n")
    assert "pass --merge-labels" in gramian("nearest a.csv b.csv").err
    (row,) = gramian("nearest a.csv b.csv --merge-labels").rows
    assert (row["label"], row["neighbour_label"]) == ("pos", "pos")


def test_a_stream_is_evened_numbered_and_filtered(gramian):
    long = "Word  " * 20
    save(a_csv="label,text\n" + f"a,{long}\n" * 2 + f"b,{long}\n" * 3)
    settings = dict.fromkeys(field.name for field in fields(Reading))
    settings |= {"text": (), "exclude": ("a",), "encoding": "utf-8", "max_bytes": 2**30}
    reading = Reading(**settings | {"lowercase": True, "merge_labels": False})
    parts = list(reading.stream("a.csv", to_learn=True, size=2))
    assert [[name[:2] for name in part.names] for part in parts] == [["3:", "4:"], ["5:"]]
    assert parts[1].texts == [" ".join(["word"] * 20)]


@pytest.mark.parametrize("measure", ["bhattacharyya", "heat", "hellinger --exp 1", "ziv-merhav"])
def test_another_script_has_no_neighbour(gramian, measure):
    save(a_csv='label,text\nbg,"Всички хора, 1948"\nen,"All human beings, 1948"\n')
    result = gramian(f"nearest a.csv - -k 2 -m {measure}", stdin="人人生而自由, 1948\nAll humans\n")
    foreign, *others = result.rows
    assert [*foreign.values()][2:] == ["", "", "", "", "shares no letter with the reference"]
    assert [(row["neighbour_label"], row["note"]) for row in others] == [("en", ""), ("bg", "")]
    assert "found no neighbour for 1 text" in result.err


@pytest.mark.parametrize(
    ("options", "texts"),
    [
        ("-m heat -n 2", ["abc", "bcd", "a", "b", "dca"]),
        ("-m js-divergence -n 1 --unit word", ["a b", "b c", "ab", "ba", "cc"]),
        ("-n 3 --unit dna-canonical", ["aaac", "GTTT", "ANAA", "CGCG", "NNN"]),
    ],
)
def test_texts_without_a_common_ngram_have_no_neighbour(gramian, options, texts):
    rows = gramian(f"nearest - {options}", stdin="\n".join(texts)).rows
    assert [row["neighbour"] for row in rows] == [texts[1], texts[0], "", "", ""]
    assert all("-gram with the reference" in row["note"] for row in rows[2:])


def test_a_short_text_is_named_and_digits_are_evidence(gramian):
    save(a_txt="10115\n7\n20095\n")
    result = gramian("nearest a.txt - -n 2", stdin="D-10117")
    assert [*result.rows[0]][-1] == "similarity"
    assert result.rows[0]["neighbour"] == "10115"
    assert "'7' of a.txt has length 1" in result.err


@pytest.mark.parametrize("outer", ["books", "books.zip"])
@pytest.mark.parametrize("inner", ["new", "new/3.txt"])
def test_a_file_inside_both_arguments_is_not_its_own_neighbour(gramian, outer, inner):
    save(books__a__1_txt="one two", books__b__2_txt="one three", books__new__3_txt="one two")
    with zipfile.ZipFile("books.zip", "w") as archive:
        for path in Path("books").rglob("*.txt"):
            archive.write(path)
    rows = gramian(f"nearest {outer} {outer}/{inner} -k 3").rows
    assert [row["neighbour"] for row in rows] == ["a/1.txt", "b/2.txt"]
    rows = gramian(f"nearest {outer}/{inner} {outer}").rows
    assert [row["name"] for row in rows] == ["a/1.txt", "b/2.txt"]


@pytest.mark.parametrize(
    ("training", "test", "numbers"),
    [
        (["2", "10"], ["2", "10", "unknown"], ["2", "10", "11"]),
        (["-1", "+1"], ["+1", "", "5", "1"], ["+1", "0", "5", "6"]),
        (["0", "1"], ["", "0"], ["2", "0"]),
        (["0.5", "0.7"], ["0.7", "0.6", "0.5"], ["2", "0.6", "1"]),
        (["b", "a"], ["1", "b"], ["3", "2"]),
        ([str(i / 4) for i in range(30)], ["0.25", "0.3"], ["0.25", "0.3"]),
    ],
)
def test_a_label_has_one_number_in_both_libsvm_files(training, test, numbers):
    assert label_numbers(test, training) == numbers
    own = dict(zip(training, label_numbers(training, training), strict=True))
    assert all(own.get(label, n) == n for label, n in zip(test, numbers, strict=True))


def test_the_targets_of_a_regression_stay_as_they_are():
    assert label_numbers(["0.5", "0.7"], ["0.5", "0.7"], are_targets=True) == ["0.5", "0.7"]
    with pytest.raises(ValueError, match="unlike 'high'"):
        label_numbers(["high"], ["0.5"], are_targets=True)


def test_empty_cells_keep_a_column_aligned():
    assert aligned([["name", "rank"], ["a", 1], ["b", None]]) == "name  rank\na        1\nb"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_named_with_the_file(gramian, sentences):
    sentences("a.tsv", 300)
    for kind in ("npy", "csv", "libsvm"):
        error = gramian(f"gram a.tsv --to {kind} -o /dev/full", fails=True).err
        assert error == "Error: /dev/full: No space left on device.\n"
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "gramian", "nearest", "a.tsv"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, error.replace("/dev/full", "standard output"))


def test_a_write_that_stops_halfway_names_the_file_and_leaves_none(gramian, sentences):
    resource = pytest.importorskip("resource")
    sentences("a.tsv", 300)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        error = gramian("gram a.tsv -o K.npy", fails=True).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (error, os.listdir()) == ("Error: K.npy: File too large.\n", ["a.tsv"])


def test_an_input_that_is_missing_is_not_blamed_on_the_output(gramian):
    with pytest.raises(FileNotFoundError, match=r"missing\.txt"), text_output("a.csv"):
        Path("missing.txt").read_text()


def test_a_file_inside_both_arguments_is_drawn_once(gramian):
    save(books__a__1_txt="one two", books__b__2_txt="one three", books__new__3_txt="two")
    assert [row["set"] for row in gramian("embed books books/new").rows] == ["data", "data", "new"]


def test_libsvm_keeps_the_numbers_of_the_training_set(gramian):
    save(a_csv="label,text\n2,one\n10,two\n", b_csv="label,text\n2,one\n10,two\nunknown,six\n")
    lines = gramian("gram b.csv a.csv --to libsvm").out.splitlines()
    assert [line.split()[0] for line in lines] == ["2", "10", "11"]
