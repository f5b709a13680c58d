"""From files of genomes to matrices, neighbours and trees."""

import re
from pathlib import Path

import numpy as np
import pytest
from evolution import evolve, fasta, other_strand

import gramian as gr


@pytest.fixture
def genomes(gramian):
    genomes, _ = evolve(5, 3000, 0, 0.02)
    Path("genomes").mkdir()
    for i, contigs in enumerate(genomes):
        Path(f"genomes/g{i}.fna").write_text(fasta(contigs))
    Path("all.fa").write_text("".join(f">g{i}\n{'N'.join(x)}\n" for i, x in enumerate(genomes)))
    return genomes


@pytest.mark.parametrize("line", ["gram {} -n 15", "nearest {}", "embed {}", "tree {} --rounds 5"])
def test_each_file_is_one_genome_on_both_strands(gramian, genomes, line):
    result = gramian(line.format("genomes"))
    assert "took each file for one genome" in result.err
    assert "DNA sequences, so they are compared by k-mers on both strands" in result.err
    unlabelled = re.sub(r"(g\d),\1,", r"\1,,", gramian(line.format("all.fa")).out)
    assert result.out == unlabelled
    Path("genomes/g2.fna").write_text(fasta(map(other_strand, genomes[2][::-1]), 80).lower())
    assert gramian(line.format("genomes")).out == result.out


def test_no_kmer_spans_two_contigs(gramian, genomes):
    rows = gramian("gram genomes -m presence -n 21").rows
    assert int(rows[0]["g0"]) == sum(max(len(contig) - 20, 0) for contig in genomes[0])


@pytest.mark.parametrize("command", ["gram", "nearest", "embed", "tree"])
def test_the_switches_for_either_reading(gramian, genomes, command):
    contigs = sum(map(len, genomes))
    line = f"{command} genomes --per-record -m spectrum -n 1" + " --rounds 1" * (command == "tree")
    assert f"Read {contigs} texts" in gramian(line).err
    for i in range(5):
        Path(f"genomes/g{i}.fna").write_text(fasta([genomes[i][0][:30] + "ACGT" * 9] * 60))
    assert "Read 300 texts" in gramian(line.replace("--per-record", "")).err
    assert "Read 5 texts" in gramian(line.replace("--per-record", "--per-file")).err


def test_read_offers_the_same(genomes):
    assert len(gr.read("genomes")) == sum(map(len, genomes))
    expected = gr.Corpus(list(map("N".join, genomes)), None, [f"g{i}" for i in range(5)])
    assert gr.read("genomes", per_file="auto") == gr.read("genomes", per_file=True) == expected
    assert gr.read("genomes/g1.fna", per_file=True).texts == expected.texts[1:2]
    Path("a.txt").write_text("words\n")
    with pytest.raises(ValueError, match="per_file=True does not apply"):
        gr.read("a.txt", per_file=True)


def test_a_fasta_document_is_its_sequence_however_it_is_wrapped(genomes):
    Path("wide.fna").write_text(fasta(genomes[0], 80))
    assert gr.read("wide.fna", format="document").texts == ["N".join(genomes[0])]
    assert gr.read("genomes", format="document").texts == list(map("N".join, genomes))


def test_a_draft_on_the_other_strand_finds_its_genome(gramian, genomes):
    Path("draft.fa").write_text(fasta(map(other_strand, sorted(genomes[3], key=len)[-4:])))
    (row,) = gramian("nearest genomes draft.fa").rows
    assert (row["name"], row["neighbour"], row["containment"]) == ("draft", "g3", "1.0")
    assert float(row["identity"]) == pytest.approx(1 - float(row["divergence"]), abs=1e-6)
    assert len(gramian("nearest genomes draft.fa --second-format fasta").rows) == 4


def test_a_unit_that_is_given_stays(gramian):
    Path("a.fa").write_text(f">a\n{'AAC' * 30}\n>b\n{'GTT' * 30}\n")
    for options, shared in ("", 88), ("--unit char", 0), ("-m weighted-degree", 0):
        assert float(gramian(f"gram a.fa {options}").rows[0]["b"]) == shared


def test_the_tree_is_pythons_and_has_lengths(gramian, genomes):
    corpus = gr.read("genomes", per_file=True)
    with pytest.warns(gr.Notice):
        expected = gr.consensus_tree(corpus.texts, corpus.names).newick()
    assert gramian("tree genomes").out == f"{expected}\n"
    assert ":0.0" in expected
    assert ":" not in gramian("tree genomes --linkage average --rounds 5").out


def test_phylip(gramian, genomes):
    gramian("gram genomes -o D.phy")
    expected = gr.MashDistance(11)(list(map("N".join, genomes)))
    assert np.loadtxt("D.phy", skiprows=1, usecols=range(1, 6)) == pytest.approx(expected, abs=1e-8)
    assert gramian("gram genomes --to phylip -m ncd").out.startswith("    5\ng0         0.0000")
    assert "--distance" in gramian("gram genomes --to phylip -m presence", fails=True).err


def test_a_title_is_words_and_can_be_set(gramian, genomes):
    gramian("tree genomes --rounds 2 --plot a.svg")
    assert "Mash Distance, runs of 11 bases on both strands; neighbour" in Path("a.svg").read_text()
    gramian("tree genomes --rounds 2 --plot a.svg --title", "Five $trains")
    assert "<!-- Five $trains -->" in Path("a.svg").read_text()
