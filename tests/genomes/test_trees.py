"""Neighbour joining, its support values and its Newick text."""

import io
from itertools import combinations

import numpy as np
import pytest
from evolution import evolve, inner_branches, mutated, other_strand, spelt

import gramian as gr
from gramian import _core
from gramian._runtime.job import Running
from gramian._trees.joining import rooted_tree

pytestmark = pytest.mark.filterwarnings("ignore::gramian.Notice")


def naive_joining(matrix):
    """The textbook's steps, which give the length above each group."""
    nodes = [frozenset([i]) for i in range(len(matrix))]
    d = {(a, b): matrix[min(a), min(b)] for a in nodes for b in nodes}
    lengths = {}
    while len(nodes) > 2:
        far = {a: sum(d[a, b] for b in nodes) / (len(nodes) - 2) for a in nodes}
        a, b = min(combinations(nodes, 2), key=lambda p: d[p] - far[p[0]] - far[p[1]])
        lengths[a], lengths[b] = ((d[a, b] + s * (far[a] - far[b])) / 2 for s in (1, -1))
        nodes = [c for c in nodes if c not in (a, b)]
        for c in nodes:
            d[a | b, c] = d[c, a | b] = (d[a, c] + d[b, c] - d[a, b]) / 2
        d[a | b, a | b] = 0
        nodes.append(a | b)
    return lengths | {nodes[0]: d[nodes[0], nodes[1]]}


def by_side(lengths, count):
    found = {}
    for group, length in lengths:
        side = frozenset(range(count)) - set(group) if 0 in group else frozenset(group)
        found[side] = found.get(side, 0) + length
    return found


@pytest.mark.parametrize("count", [3, 4, 5, 9, 30])
def test_the_joins_are_the_textbooks(count):
    points = np.random.default_rng(count).random((count, 6))
    matrix = np.linalg.norm(points[:, None] - points, axis=2)
    with Running(1, False) as job:
        joins = _core.neighbour_joining(matrix, job)
    groups, found = [{i} for i in range(count)], []
    for nodes, lengths in joins:
        found += zip([groups[node] for node in nodes], lengths, strict=True)
        groups.append(groups[nodes[0]] | groups[nodes[1]])
    assert by_side(found, count) == pytest.approx(by_side(naive_joining(matrix).items(), count))


def test_the_root_is_halfway_between_the_farthest_leaves():
    matrix = np.array([[0, 3, 8, 13], [3, 0, 9, 14], [8, 9, 0, 13], [13, 14, 13, 0.0]])
    with Running(1, False) as job:
        found = rooted_tree(matrix, job)
    assert found == {0b1: 1, 0b10: 2, 0b11: 3, 0b100: 4, 0b111: 2, 0b1000: 7}


@pytest.fixture(scope="module")
def evolved():
    genomes, truth = evolve(12, 16_000, 0)
    return list(map("N".join, genomes)), truth


def test_the_default_finds_the_true_branches(evolved):
    X, truth = evolved
    tree = gr.consensus_tree(X)
    assert inner_branches(tree.support, 12) == truth
    assert np.median(list(tree.support.values())) == 1


def test_strand_case_order_and_threads_change_nothing(evolved):
    X, _ = evolved
    tree = gr.consensus_tree(X, rounds=10, n_jobs=1)
    assert (
        gr.consensus_tree([other_strand(x).lower() for x in X], rounds=10).newick() == tree.newick()
    )
    backwards = gr.consensus_tree(X[::-1], rounds=1).lengths
    turned = {tuple(sorted(11 - i for i in group)): x for group, x in backwards.items()}
    assert turned == pytest.approx(tree.lengths)


def test_a_branch_that_chance_made_has_little_support():
    rng, supports = np.random.default_rng(0), []
    for _ in range(8):
        ancestor = rng.integers(0, 4, 8000)
        star = [spelt(mutated(ancestor, 0.02, rng)) for _ in range(6)]
        tree = gr.consensus_tree(star, rounds=50)
        supports += [share for group, share in tree.support.items() if len(group) < 5]
    assert np.mean(supports) < 0.75
    assert np.mean(np.array(supports) >= 0.95) < 0.15
    kept = gr.consensus_tree(star, rounds=50, min_support=0.9).support
    assert kept == {group: share for group, share in tree.support.items() if share >= 0.9}


def test_copies_of_a_sequence_form_no_groups_among_themselves(evolved):
    X, _ = evolved
    tree = gr.consensus_tree([X[0]] * 4 + X[1:4], rounds=10)
    assert tree.monophyletic("aaaabcd") == {"a": True}
    assert not [group for group in tree.support if set(group) < {0, 1, 2, 3}]
    assert gr.consensus_tree([X[0]] * 3, [*"abc"], rounds=2).newick() == "(a:0,b:0,c:0);"


@pytest.mark.parametrize("linkage", ["nj", "average"])
def test_another_measure_compares_the_same_passages_of_each_sequence(linkage):
    rng = np.random.default_rng(0)
    ancestor = rng.integers(0, 4, 3200)
    parents = [mutated(ancestor, 0.01, rng) for _ in range(3)]
    X = [spelt(mutated(parent, 0.002, rng)) for parent in parents for _ in range(2)]
    measure = gr.Presence(15, unit="dna", normalize=True)
    support = gr.consensus_tree(X, measure=measure, linkage=linkage, rounds=20).support
    assert all(support.get(pair, 1) == 1 for pair in [(0, 1), (2, 3), (4, 5)])
    assert inner_branches(support, 6) == inner_branches([(0, 1), (2, 3), (4, 5)], 6)


def test_proteins_get_a_tree_too():
    rng, residues = np.random.default_rng(0), np.array(list("ACDEFGHIKLMNPQRSTVWY"))

    def child(protein):
        return np.where(rng.random(400) < 0.05, rng.choice(residues, 400), protein)

    ancestor = rng.choice(residues, 400)
    X = ["".join(child(parent)) for parent in map(child, [ancestor] * 3) for _ in range(2)]
    tree = gr.consensus_tree(X, rounds=5)
    assert (tree.measure.unit, tree.monophyletic("aabbcc")) == (
        "protein",
        dict.fromkeys("abc", True),
    )


def test_a_sequence_without_a_kmer_is_named(evolved):
    with pytest.raises(gr.InputError, match=r"X\[2\] has no 12-gram"):
        gr.consensus_tree([*evolved[0][:2], "ACGT"])


def test_other_programs_read_the_files(evolved, tmp_path):
    dendropy, phylo = pytest.importorskip("dendropy"), pytest.importorskip("Bio.Phylo")
    X, names = evolved[0][:6], ["E. coli", "E. coli", "e. coli", "a_b", "it's (x:1),[y];", "é"]
    tree = gr.consensus_tree(X, names, rounds=5)
    read = dendropy.Tree.get(data=tree.newick(), schema="newick")
    taxa = [
        read.taxon_namespace.get_taxon(x)
        for x in (*names[:1], "E. coli_2", "e. coli_3", *names[3:])
    ]
    paths, matrix = read.phylogenetic_distance_matrix(), tree.measure(X)
    assert np.array([[paths(a, b) for a in taxa] for b in taxa]) == pytest.approx(matrix, abs=0.002)
    assert phylo.read(io.StringIO(tree.newick()), "newick").count_terminals() == 6

    gr.write_phylip(tmp_path / "D.phy", matrix, names)
    count, *rows = (line.split() for line in (tmp_path / "D.phy").read_text("utf-8").splitlines())
    assert (count, len({row[0].lower() for row in rows})) == (["6"], 6)
    assert np.array([row[1:] for row in rows], float) == pytest.approx(matrix, abs=1e-8)
