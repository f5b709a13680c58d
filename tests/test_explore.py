"""`nearest` and `embed`, and strings without n-grams among the neighbours of any measure."""

import warnings

import numpy as np
import pytest
from sklearn import clone
from sklearn.decomposition import KernelPCA

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore::gramian.InputWarning")

KNOWN = ["x", "abcd", "abce", "z"]
MATCHING_NOTHING = [
    gr.JSDivergence(2),
    gr.Hellinger((2, 3)),
    gr.KLDivergence(n=2),
    gr.Heat(n=2),
    gr.Fisher(n=2),
    gr.Bhattacharyya(n=2, smoothing=1),
    gr.Delta(n=2, unit="char"),
    gr.Exp(gr.JSDivergence(2)),
    gr.Centered(gr.JSDivergence(2)),
    gr.Distance(gr.Spectrum(2)),
    gr.Distance(gr.Mismatch(3, 1)),
    gr.Distance(gr.GappedKmer(3, 1)),
]


@pytest.mark.parametrize("measure", MATCHING_NOTHING, ids=repr)
def test_a_string_without_ngrams_is_no_perfect_match(measure):
    fitted = clone(measure).fit(KNOWN)
    values, indices = fitted.nearest(["y", "abcd"], k=2)
    assert np.isnan(values[0]).all()
    assert indices[0].tolist() == [-1, -1]
    row = fitted.transform(["abcd"])[0]
    assert indices[1].tolist() == np.argsort(-row if measure.is_kernel else row)[:2].tolist()
    assert (fitted.nearest(k=1)[1].ravel() < 0).tolist() == [True, False, False, True]
    everything = -1e9 if measure.is_kernel else 1e9
    pairs = fitted.within(threshold=everything).tocoo()
    assert sorted(zip(*pairs.coords, strict=True)) == [(1, 2), (2, 1)]
    assert fitted.within(["y", "abcd"], everything).indices.tolist() == [1, 2]


def test_dask_agrees():
    dask = pytest.importorskip("dask")
    import gramian.dask

    lazy = gramian.dask.nearest(gr.JSDivergence(2), KNOWN, k=2, chunks=3)
    np.testing.assert_equal(dask.compute(*lazy), gr.JSDivergence(2).fit(KNOWN).nearest(k=2))


@pytest.mark.parametrize(
    "kernel", [gr.Spectrum(2), 2 * gr.Spectrum(2), gr.Mismatch(3, 1), gr.Exp(gr.Spectrum(2))]
)
def test_a_kernels_least_value_stays(kernel):
    least = kernel(KNOWN).min()
    np.testing.assert_equal(clone(kernel).fit(KNOWN).nearest(["y"], k=2), ([[least] * 2], [[0, 1]]))


def test_one_part_with_ngrams_is_enough():
    both = gr.JSDivergence(1) + gr.JSDivergence(3)
    assert both.fit(KNOWN).nearest(["z"], k=1)[1].tolist() == [[3]]
    assert gr.nearest(KNOWN, ["z", "q"], measure=both).indices.tolist() == [[3], [-1]]


def test_a_vote_on_such_a_string_is_finite_and_unfamiliar():
    found = gr.Vote(gr.JSDivergence(2)).fit(KNOWN, list("abab")).assess(["x", "abcd"])
    assert np.isfinite(found.scores).all()
    assert (found.familiarity > 0).tolist() == [False, True]


def test_nearest_says_why_there_is_no_neighbour():
    queries = ["abcf", " ", "人人, 1", "dcba"]
    measure = gr.Hellinger(2)
    with pytest.warns(gr.InputWarning, match="no neighbour for 3 texts") as caught:
        found = gr.nearest(["abcd, 1", "xyz"], queries, k=5, measure=measure)
    assert (caught[-1].message.parameter, caught[-1].message.row) == ("X", 1)
    assert found.indices.tolist() == [[0, 1], [-1, -1], [-1, -1], [-1, -1]]
    assert np.isnan(found.values).all(axis=1).tolist() == [False, True, True, True]
    assert found.reasons == {
        1: "is empty",
        2: "shares no letter with the reference",
        3: "shares no 2-gram with the reference",
    }
    assert not hasattr(measure, "strings_")


@pytest.mark.parametrize("unit", ["char", "word"])
@pytest.mark.parametrize("n", [1, 2, 3])
def test_the_reasons_are_those_of_sets(n, unit):
    draw = np.random.default_rng(n)
    glue = " " * (unit == "word")
    texts = [glue.join(draw.choice(list("abcdefghijkl"), draw.integers(1, 6))) for _ in range(14)]
    sets = [set(gr.ngrams(text, n, unit=unit)) for text in texts]
    measure = gr.JSDivergence(n, unit=unit)
    alone = [i for i, own in enumerate(sets) if not any(own & s for s in sets[:i] + sets[i + 1 :])]
    assert list(gr.nearest(texts, measure=measure).reasons) == alone
    apart = [i for i, own in enumerate(sets[3:]) if not any(own & s for s in sets[:3])]
    assert list(gr.nearest(texts[:3], texts[3:], measure=measure).reasons) == apart


def test_an_inexact_kernel_needs_no_common_ngram():
    found = gr.nearest(["abcde", "vwxyz"], ["abxde", "edcba"], measure=gr.GappedKmer(5, 1))
    assert found.indices.tolist() == [[0], [-1]]


def test_sequences_are_recognised():
    draw = np.random.default_rng(0)
    genes = ["".join(draw.choice(list("ACGT"), 300)) for _ in range(4)]
    mirrored = genes[2][::-1].translate(str.maketrans("ACGT", "TGCA"))
    with pytest.warns(gr.Notice, match="both strands"):
        found = gr.nearest(genes, [mirrored])
    assert (found.indices[0, 0], found.values[0, 0]) == (2, pytest.approx(1))
    with pytest.warns(gr.Notice, match="both strands"):
        tree = gr.consensus_tree([*genes, mirrored[:280], genes[0][20:]], rounds=20)
    assert tree.support[2, 4] == tree.support[0, 5] == 1


WORDS = [stem + end for stem in ("walk", "print", "jump") for end in ("", "s", "ed", "ing")]


@pytest.mark.parametrize("nystroem", [None, 12])
def test_embed_is_kernel_pca(nystroem):
    kernel, new = gr.Bhattacharyya(n=(1, 6), normalize=True), ["walker", "reprint"]
    pca = KernelPCA(3, kernel="precomputed")
    points = pca.fit_transform(kernel(WORDS))
    with warnings.catch_warnings(action="error"):
        found = gr.embed(WORDS, new, components=3, nystroem=nystroem)
    signs = np.sign((points * found.points).sum(axis=0))
    np.testing.assert_allclose(found.points * signs, points, atol=1e-7)
    np.testing.assert_allclose(found.new * signs, pca.transform(kernel(new, WORDS)), atol=1e-7)
    assert gr.embed(WORDS, components=11, nystroem=nystroem).explained.sum() == pytest.approx(1)


def test_embed_repairs_a_divergence_and_counts_its_components():
    found = gr.embed(WORDS, measure=gr.Hellinger(2), dtype=np.float32)
    assert isinstance(found.measure, gr.Definite)
    assert (found.points.dtype, found.new.shape) == (np.float32, (0, 2))
    with pytest.raises(gr.InputError, match="2 landmarks cannot give 3 components"):
        gr.embed(WORDS, components=3, nystroem=2)
