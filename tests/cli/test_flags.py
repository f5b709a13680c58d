"""Each flag of verify, rolling, tree, nearest and embed, and of a measure, has its effect."""

import inspect
import random
from pathlib import Path

import numpy as np
import pytest
from writers import library, write

import gramian as gr
from gramian._cli.dispatch import commands

WORDS = ["walked the dog", "walks a dog", "printed the page", "prints a page", "jump the gate"]
pytestmark = pytest.mark.filterwarnings("ignore::gramian.InputWarning")


def numbers(rows, column):
    return [float(row[column]) for row in rows]


@pytest.fixture
def words(gramian):
    Path("words.txt").write_text("\n".join(WORDS))


@pytest.fixture
def known(gramian):
    texts, authors = library(works=2)
    rows = (f"{author}\t{text}\n" for author, text in zip(authors, texts, strict=True))
    Path("known.tsv").write_text("label\ttext\n" + "".join(rows))
    return texts, authors


@pytest.mark.parametrize(
    ("command", "function"),
    [
        ("verify", gr.Verifier),
        ("rolling", gr.rolling),
        ("tree", gr.consensus_tree),
        ("nearest", gr.nearest),
        ("embed", gr.embed),
    ],
)
def test_the_defaults_are_pythons(command, function):
    arguments = ["a", "b"] if command in ("verify", "rolling") else ["a"]
    given = commands.get_command(None, command).make_context(command, arguments).params
    given |= {"random_state": given["seed"], "per_text": given.get("per_text") or 1}
    python = {name: p.default for name, p in inspect.signature(function).parameters.items()}
    shared = given.keys() & python.keys() - {"measure", "dtype", "text"}
    assert shared
    assert {name: given[name] for name in shared} == {name: python[name] for name in shared}


JS = gr.JSDivergence(2)
OPTIONS = {
    "": gr.Bhattacharyya(n=(1, 6), normalize=True),
    "-n 2": gr.Bhattacharyya(n=2, normalize=True),
    "-n 2-3 --decay 0.5": gr.Bhattacharyya(n=(2, 3), decay=0.5, normalize=True),
    "--unit word": gr.Bhattacharyya(n=(1, 2), unit="word", normalize=True),
    "--smoothing 1 --posterior": gr.Bhattacharyya.suggested(smoothing=1, posterior=True),
    "-m spectrum -n 2- --no-normalize": gr.Spectrum((2, None)),
    "-m spectrum -n 2 --distance": gr.Distance(gr.Spectrum(2, normalize=True)),
    "-m js-divergence -n 2 --centered": gr.Centered(JS),
    "-m js-divergence -n 2 --exp 3": gr.Exp(JS, 3),
    "-m js-divergence -n 2 --exp median": gr.Exp(JS, "median"),
    "-m ncd --definite clip": gr.Definite(gr.NCD(), "clip"),
    "-m ncd --definite shift": gr.Definite(gr.NCD(), "shift"),
    "-m compression-js --method sampled --seed 4": gr.CompressionJS("sampled", random_state=4),
    "-m mismatch -n 3 --measure-mismatches 2": gr.Mismatch(3, 2, normalize=True),
}


@pytest.mark.parametrize(("options", "measure"), OPTIONS.items(), ids=OPTIONS)
def test_the_measure_options(gramian, words, options, measure):
    rows = gramian(f"nearest words.txt -k 2 {options}").rows
    values, indices = measure.fit(WORDS).nearest(k=2)
    assert [row["neighbour"] for row in rows] == [WORDS[i] for i in indices.ravel()]
    column = "similarity" if measure.is_kernel else "divergence"
    np.testing.assert_allclose(numbers(rows, column), values.ravel(), rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("measure", ["", "-m spectrum --distance"])
def test_the_options_of_the_job(gramian, words, monkeypatch, measure):
    jobs, job = set(), gr._core.Job
    monkeypatch.setattr(gr._core, "Job", lambda *given: jobs.add(given[:2]) or job(*given))
    gramian(f"embed words.txt -j 3 --working-memory 7 --dtype float32 -o v.npy {measure}")
    assert (3, 7 << 20) in jobs
    assert np.load("v.npy").dtype == np.float32


def test_measures_lists_each_with_its_defaults(gramian):
    lines = gramian("measures").out.splitlines()
    assert sorted(line.split()[0] for line in lines[::3]) == list(gr.measures())
    options = lines[lines.index("kl-divergence (divergence)") + 2]
    assert "--smoothing 0.01" in options
    assert "--n-jobs" not in options


def test_nearest_writes_a_file(gramian, words):
    printed = gramian("nearest words.txt").out
    assert not gramian("nearest words.txt -o n.csv").out
    assert Path("n.csv").read_text("utf-8-sig").splitlines() == printed.splitlines()


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("", {}),
        ("-d 3", {"components": 3}),
        ("--nystroem 3", {"nystroem": 3}),
        ("--nystroem 3 --seed 2", {"nystroem": 3, "random_state": 2}),
    ],
)
def test_embed(gramian, words, options, settings):
    Path("new.txt").write_text("walk the dog\n")
    gramian(f"embed words.txt new.txt -o v.npy {options}")
    found = gr.embed(WORDS, ["walk the dog"], **settings)
    np.testing.assert_allclose(np.load("v.npy"), np.vstack([found.points, found.new]))


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("", {}),
        ("--rounds 7 --seed 3", {"rounds": 7, "random_state": 3}),
        ("--false-alarms 0", {"false_alarms": 0}),
        ("--most-frequent 20", {"measure": gr.Delta(20)}),
    ],
)
def test_verify(gramian, known, options, settings):
    text = f"{write('A', 'new', 600)} {write('B', 'new', 600)}"
    gramian(f"verify known.tsv - -o v.csv {options}", stdin=text)
    verifier = gr.Verifier(**settings).fit(*known)
    (verdict,) = verifier.verify([text])
    expected = verdict.score, verifier.threshold_, verdict.standing, verdict.stability
    written = Path("v.csv").read_text().splitlines()[1].split(",")[-4:]
    np.testing.assert_allclose(np.array(written, float), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("", {}),
        ("--size 1500", {"size": 1500}),
        ("--size 1500 --step 1400", {"size": 1500, "step": 1400}),
        ("--size 1500 --abstain", {"size": 1500, "abstain": True}),
    ],
)
def test_rolling(gramian, known, options, settings):
    text = f"{write('C', 'new', 2500)} {write('stranger', 'new', 2500)}"
    Path("joint.txt").write_text(text)
    gramian(f"rolling known.tsv joint.txt -o r.tsv {options}")
    rows = [line.split("\t") for line in Path("r.tsv").read_text().splitlines()[1:]]
    segments = gr.rolling(gr.Verifier().fit(*known), text, **settings).segments
    assert [(int(row[0]), int(row[1]), row[3] or None) for row in rows] == segments
    assert (segments[-1][2] is None) == ("abstain" in settings)


TREES = {
    "": {},
    "--linkage single": {"linkage": "single"},
    "--rounds 9": {"rounds": 9},
    "--min-support 0.8": {"min_support": 0.8},
    "--seed 1": {"random_state": 1},
    "--samples 300": {"samples": 300},
    "--samples 300 --per-text 2": {"samples": 300, "per_text": 2},
    "--method eder": {"measure": gr.Delta(method="eder")},
}


def test_tree(gramian):
    draw, names = random.Random(0), [f"t{i}" for i in range(9)]
    habits = [random.Random(i % 3).choices([2, 3], k=30) for i in range(9)]
    texts = [" ".join(f"w{i}" for i in draw.choices(range(30), own, k=600)) for own in habits]
    rows = (f"{name}\t{text}\n" for name, text in zip(names, texts, strict=True))
    Path("a.tsv").write_text("name\ttext\n" + "".join(rows))
    printed = [gramian(f"tree a.tsv --name name {options}").out.strip() for options in TREES]
    assert printed == [gr.consensus_tree(texts, names, **s).newick() for s in TREES.values()]
    assert len(set(printed)) == len(TREES)
