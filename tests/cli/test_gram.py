import csv
import io
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_svmlight_file

import gramian as gr

MEASURES = gr.measures()
LINES = ["homer simpson ", "Lenny  Leonard", "hans moleman", "marge simpson"]


@pytest.fixture(autouse=True)
def lines(gramian):
    Path("a.txt").write_text("\n".join(LINES))


@pytest.mark.parametrize(
    ("options", "measure"),
    [
        ("", gr.Intersection()),
        ("--measure intersection -n 3-5 --normalize", gr.Intersection(n=(3, 5), normalize=True)),
        ("-m presence --normalize jaccard", gr.Presence(normalize="jaccard")),
        ("--normalize=containment", gr.Intersection(normalize="containment")),
        ("--normalize Cosine", gr.Intersection(normalize=True)),
        ("--normalize jaccard --no-normalize", gr.Intersection()),
        ("-m Spectrum -n 2- --decay 0.5", gr.Spectrum(n=(2, None), decay=0.5)),
        ("-m presence -n 1 --unit word", gr.Presence(n=1, unit="word")),
        (
            "-m jensen-tsallis --q 1.5 --weighting counts",
            gr.JensenTsallis(q=1.5, weighting="counts"),
        ),
        (
            "-m bhattacharyya --smoothing 1 --posterior",
            gr.Bhattacharyya(smoothing=1, posterior=True),
        ),
        ("-m kl-divergence --centered", gr.Centered(gr.KLDivergence())),
        ("-m js-divergence --exp median", gr.Exp(gr.JSDivergence(), t="median")),
        ("-m kl-divergence --exp 2 --definite clip", gr.Definite(gr.Exp(gr.KLDivergence(), t=2))),
        ("-m ziv-merhav --method modified --lookahead 3", gr.ZivMerhav("modified", lookahead=3)),
        (
            "-m compression-js --method sampled --order none",
            gr.CompressionJS("sampled", order=None),
        ),
        ("--distance --dtype float32", gr.Distance(gr.Intersection(), dtype=np.float32)),
    ],
)
def test_options_name_the_measure(gramian, options, measure):
    result = gramian(f"gram a.txt {options} -o K.npy")
    assert result.out == ""
    assert_array_equal(np.load("K.npy"), measure(LINES), strict=True)


@pytest.mark.parametrize("name", MEASURES)
def test_every_measure_works_in_every_command(gramian, sentences, name):
    texts, labels = sentences("train.tsv", 12)
    measure, listed = MEASURES[name](), name
    if name == "mash-distance":
        measure, name = gr.MashDistance(3, unit="char"), f"{name} -n 3 --unit char"
    gramian(f"gram train.tsv -m {name} -o K.npy")
    assert_allclose(np.load("K.npy"), measure(texts))
    assert len(gramian(f"nearest train.tsv -m {name}").rows) == 12
    assert len(gramian(f"embed train.tsv train.tsv -m {name}").rows) == 24
    for learner in ("ridge", "svm", "vote"):
        assert (
            "accuracy" in gramian(f"evaluate train.tsv -m {name} --learner {learner} --folds 2").out
        )
        rows = gramian(f"classify train.tsv train.tsv -m {name} --learner {learner}").rows
        assert {row["label"] for row in rows} <= set(labels)
    assert listed in gramian("measures").out


def test_a_wrapped_measure_is_described_as_python(gramian, sentences):
    sentences("a.tsv", 6)
    out = gramian("evaluate a.tsv -m ziv-merhav --centered -j 1 --dtype float32").out
    assert "Centered(measure=ZivMerhav())\n" in out


def test_an_empty_text_is_named_where_the_measure_cannot_take_it(gramian):
    Path("a.csv").write_text("id,text\nfirst,hello\nsecond,\n")
    assert "'second' is empty" in gramian("gram a.csv -m ncd --exp 1", fails=True).err
    assert "empty: 'second'" in gramian("gram a.csv").err


def test_csv_has_names_and_exact_values(gramian):
    header, *rows = csv.reader(
        io.StringIO(gramian("gram - a.txt --normalize", stdin="simpson").out)
    )
    assert header == ["name", *LINES]
    expected = gr.Intersection(normalize=True)(["simpson"], LINES)
    assert [[row[0], *map(float, row[1:])] for row in rows] == [["simpson", *expected[0]]]


def test_names_do_not_become_formulas(gramian):
    Path("a.txt").write_text("=1+1\n@SUM(A1)\n-2+3\n +x\n-1\nplain\n")
    header, *rows = csv.reader(io.StringIO(gramian("gram a.txt -n 1").out))
    safe = ["'=1+1", "'@SUM(A1)", "'-2+3", "' +x", "-1", "plain"]
    assert header[1:] == [row[0] for row in rows] == safe


def test_libsvm_files_of_train_and_test_agree_on_labels(gramian, sentences):
    train, _ = sentences("train.tsv", 6)
    test, labels = sentences("test.tsv", 1, seed=1)
    result = gramian("gram test.tsv train.tsv -o test.libsvm")
    cells, numbers = load_svmlight_file("test.libsvm", zero_based=True)
    assert_array_equal(cells.toarray(), [[1, *gr.Intersection()(test, train)[0]]])
    assert (labels, list(numbers)) == (["en"], [2])
    assert "1 is de, 2 is en, 3 is it" in result.err


def test_a_large_npy_is_filled_on_disk(gramian, sentences, monkeypatch):
    texts, _ = sentences("train.tsv", 400)
    monkeypatch.setattr(np.lib.format, "write_array", None)
    gramian("gram train.tsv --working-memory 1 -o K.npy")
    assert_array_equal(np.load("K.npy"), gr.Intersection()(texts))


def test_pictures(gramian, sentences):
    sentences("train.tsv", 9)
    assert gramian("gram train.tsv --plot m.png --dendrogram d.svg").out == ""
    gramian("gram train.tsv a.txt -m hellinger --plot r.pdf")
    starts = [Path(name).read_bytes()[:4] for name in ("m.png", "d.svg", "r.pdf")]
    assert starts == [b"\x89PNG", b"<?xm", b"%PDF"]


def test_a_bare_normalize_leaves_the_file_after_it_alone(gramian):
    gramian("gram --normalize a.txt -o K.npy")
    assert_array_equal(np.load("K.npy"), gr.Intersection(normalize=True)(LINES))


def test_nearest_by_jaccard_needs_no_measure(gramian):
    gramian("nearest a.txt -k 1 -n 3 --normalize jaccard -o near.csv")
    expected = gr.Intersection(n=3, normalize="jaccard").pair(LINES[0], LINES[3])
    with open("near.csv") as file:
        assert float(next(csv.DictReader(file))["similarity"]) == pytest.approx(expected, abs=1e-3)
