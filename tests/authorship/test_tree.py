"""Consensus trees and equal samples."""

import dataclasses
from collections import Counter

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from writers import library, write

import gramian as gr

TEXTS, AUTHORS = library("ABCD")
BY_AUTHOR = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (9, 10, 11)]


@pytest.mark.parametrize(
    "measure",
    [None, gr.Delta(method="eder"), gr.Spectrum(n=4, normalize=True), gr.ZivMerhav()],
    ids=repr,
)
def test_authors_are_branches(measure):
    tree = gr.consensus_tree(TEXTS, measure=measure, rounds=10)
    # On halves of such short texts, the parse is less sure than the counts.
    least = 0.7 if isinstance(measure, gr.ZivMerhav) else 1
    assert min(tree.support[group] for group in BY_AUTHOR) >= least
    assert gr.consensus_tree(TEXTS, measure=measure, rounds=10, n_jobs=3).newick() == tree.newick()


@pytest.mark.parametrize(
    ("method", "metric", "linkage"),
    [("cosine", "cosine", "ward"), ("burrows", "cityblock", "complete")],
)
def test_support_against_a_plain_bootstrap(method, metric, linkage):
    texts = [write(author, work, 100) for author in "ABC" for work in range(3)]
    delta = gr.Delta(40, method)
    scores, draw, votes = delta.fit(texts).z_scores(texts), np.random.default_rng(3), Counter()
    for _ in range(30):
        distances = pdist(scores[:, draw.integers(40, size=40)], metric)
        draw.permutation(9)
        merges = hierarchy.linkage(np.sqrt(distances) if linkage == "ward" else distances, linkage)
        nodes = hierarchy.to_tree(merges, rd=True)[1][9:-1]
        votes.update(tuple(sorted(node.pre_order())) for node in nodes)
    for least, needed in (0.5, 16), (0.7, 21):
        tree = gr.consensus_tree(
            texts, measure=delta, linkage=linkage, rounds=30, min_support=least, random_state=3
        )
        assert tree.support == {group: won / 30 for group, won in votes.items() if won >= needed}
        assert tree.support or least > 0.5


def test_copies_are_left_unresolved():
    tree = gr.consensus_tree([TEXTS[0]] * 4 + [TEXTS[3]] * 2)
    assert tree.newick() == "((0,1,2,3)100,(4,5)100);"
    named = dataclasses.replace(tree, names=[*"aAabbc"])
    assert named.newick() == "((a,A,a,b)100,(b,c)100);"
    assert named.newick(numbered=True) == "((a,'A_2','a_3',b)100,('b_2',c)100);"


def test_newick_quotes_what_would_be_syntax():
    names = ("it's (1), a:b;", "snake_case", "two\nlines", "Ann/1.txt", "")
    tree = gr.ConsensusTree(names, {(0, 3): 0.875, (0, 1, 3): 0.6}, gr.Delta())
    assert tree.newick() == "((('it''s (1), a:b;',Ann/1.txt)87.5,'snake_case')60,'two lines','');"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": TEXTS[:2]}, "from 3"),
        ({"X": ["a"] * 3}, "all alike"),
        ({"names": ["a"]}, "names has 1"),
        ({"min_support": 0.3}, "min_support=0.3"),
        ({"linkage": "median"}, "linkage="),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gr.consensus_tree(**{"X": TEXTS} | arguments)


@pytest.mark.parametrize("most", [None, 1, 2, 3, 50])
def test_samples_are_equal_and_never_overlap(most):
    texts = [list(range(100 * size, 101 * size)) for size in (7, 8, 13, 14, 20, 22, 59)]
    samples, works = gr.equal_samples(texts, 7, most=most)
    assert np.bincount(works).tolist() == [min(len(text) // 7, most or 99) for text in texts]
    assert len({token for sample in samples for token in sample}) == 7 * len(samples)
    for sample, work in zip(samples, works, strict=True):
        assert list(sample) == texts[work][texts[work].index(sample[0]) :][:7]


def test_a_short_text_gives_no_sample():
    with pytest.warns(UserWarning, match=r"X\[0\], of length 1"):
        samples, works = gr.equal_samples([b"a", b"b  c\nd"], 2, unit="word")
    assert (samples, works.tolist()) == ([b"b c"], [1])
    with pytest.raises(ValueError, match="longest has 3"):
        gr.equal_samples(["abc"], 4)
