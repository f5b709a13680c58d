"""`gramian positions`, `gramian kmers` and the picture."""

import csv
import random

import matplotlib
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gramian as gr
from gramian import plot
from gramian._cli import main

MOTIF = "CCAGCAGGGGGC"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line beside a model of a motif, and two new sequences."""
    monkeypatch.chdir(tmp_path)
    rng = random.Random(0)
    X = ["".join(rng.choices("ACGT", k=40)) for _ in range(62)]
    X[::2] = [s[:10] + MOTIF + s[22:] for s in X[::2]]
    kernel = gr.GappedKmer(6, 2, unit="dna-canonical", normalize=True)
    gr.Classifier(kernel).fit(X[2:], ["peak", "flank"] * 30).save("model", with_strings=True)
    gr.Classifier(kernel).fit(X[2:], ["peak", "a", "peak", "b"] * 15).save(
        "three", with_strings=True
    )
    (tmp_path / "new.fasta").write_text(f">$x^\n{X[0]}\n>short\n{X[1][:14]}\n")

    def run(line, status=0):
        with pytest.raises(SystemExit) as done:
            main(line.split())
        out, err = capsys.readouterr()
        assert done.value.code == status, err
        return err if status else out.splitlines()

    return run


def test_positions(run, tmp_path):
    rows = list(csv.DictReader(run("positions model new.fasta --plot a.png")))
    model, (bound, _) = gr.load("model"), gr.read("new.fasta").texts
    scores = [float(row["score"]) for row in rows if row["name"] == "$x^"]
    assert_allclose(sum(scores), model.decision_function([bound]), atol=1e-4)
    assert 10 <= np.argmax(scores) < 22
    assert (len(rows), list(rows[0])[-1], rows[0]["label"]) == (54, "score", "peak")
    assert (tmp_path / "a.png").stat().st_size
    (row,) = csv.DictReader(run("positions model new.fasta --effects --region 16 --of flank"))
    assert (row["position"], row["letter"], row["A"]) == ("16", "A", "0.0")
    before, after = model.decision_function([bound, bound[:15] + "T" + bound[16:]])
    assert_allclose(float(row["T"]), before - after, rtol=1e-5)
    assert next(csv.DictReader(run("positions three new.fasta")))["label"] == "peak"
    assert "such as 51" in run("positions model new.fasta --region 0-4", 2)
    assert "not one of" in run("positions model new.fasta --of x", 1)


def test_kmers(run):
    comment, *lines = run("kmers model")
    table = dict(line.split("\t") for line in lines)
    assert comment.startswith("#")
    expected = gr.kmer_weights(gr.load("model"))
    assert list(table) == list(expected)
    assert_allclose(list(map(float, table.values())), list(expected.values()), rtol=1e-5)
    for line in "kmers model --top 1", "kmers three --top 1 --of peak":
        (best,) = run(line)
        assert best[:6] in f"{MOTIF} GCCCCCTGCTGG"
    assert "--of" in run("kmers three", 2)


def test_kmers_of_one_strand_need_a_choice(run, tmp_path):
    X = ["AACG", "AAC", "GGCT", "GGT"]
    stranded = gr.Classifier(gr.Spectrum(n=2, unit="dna")).fit(X, [1, 1, 0, 0])
    stranded.save("one")
    assert "--strands mean for deltaSVM" in run("kmers one -k 2", 1)
    run("kmers one -k 2 --strands own -o own.txt")
    files = (tmp_path / "own.txt").read_text().splitlines(), run("kmers one -k 2 --strands mean")
    own, mean = ({k: float(w) for k, w in map(str.split, lines[1:])} for lines in files)
    assert own == pytest.approx(gr.kmer_weights(stranded, 2), rel=1e-5)
    assert (len(mean), "TT" in mean, own["AA"] != own["TT"]) == (10, False, True)
    assert mean["AA"] == pytest.approx((own["AA"] + own["TT"]) / 2, rel=1e-4)


@pytest.mark.parametrize("sequence", ["ACgtN", b"MK$_ \xff", "A" * 401])
def test_the_picture(sequence):
    matplotlib.use("agg")
    scores = np.linspace(-1, 2, len(sequence))
    ax = plot.positions(sequence, scores, {"A": scores, "$^$": -scores}, first=11)
    ax.figure.canvas.draw()
    upper, lower = ax.child_axes
    assert ax.figure.bbox.contains(*lower.get_tightbbox().min)
    assert upper.get_xlim() == (10.5, 10.5 + len(sequence))
    assert_allclose(lower.images[0].get_array(), [scores, -scores])
    if len(sequence) < 400:
        heights = [patch.get_path().get_extents().height for patch in upper.patches]
        assert_allclose(heights, abs(scores), atol=1e-9)
    with pytest.raises(ValueError, match="a number for each"):
        plot.positions(sequence, scores[1:])
    matplotlib.pyplot.close(ax.figure)
