"""`MashDistance`, and the neighbours of genomes."""

import math
import pickle

import numpy as np
import pytest
from evolution import evolve, mutated, other_strand, spelt

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore::gramian.Notice")


def kmers(text, n):
    windows = (text[i : i + n] for i in range(len(text) - n + 1))
    return {min(w, other_strand(w)) for w in windows if "N" not in w}


def naive(s, t, n):
    index = len(kmers(s, n) & kmers(t, n)) / max(len(kmers(s, n) | kmers(t, n)), 1)
    return min(-math.log(2 * index / (1 + index)) / n, 1) if index else 1


@pytest.mark.filterwarnings("ignore:.*no n-grams")
@pytest.mark.parametrize("n", [1, 5, 21, 33])
def test_every_route_gives_the_definition(n):
    X = [*map("N".join, evolve(12, 600, n, 0.02)[0]), "ACGT" * 20, ""]
    expected = np.array([[naive(s, t, n) for t in X] for s in X])
    mash = gr.MashDistance(n)
    assert mash(X) == pytest.approx(expected, abs=1e-12)
    assert mash.pair(X[0], X[1]) == pytest.approx(expected[0, 1])
    assert mash.diag(X).tolist() == [0] * 13 + [1]
    fitted = pickle.loads(pickle.dumps(mash.fit(X)))
    assert fitted.transform(X[:3]) == pytest.approx(expected[:3], abs=1e-12)
    assert fitted.nearest(X[:5], k=2)[0] == pytest.approx(np.sort(expected[:5])[:, :2], abs=1e-12)
    assert fitted.within(X[:5], 0.05).nnz == (expected[:5] <= 0.05).sum()


def test_the_nearest_genome_comes_with_identity_and_containment():
    rng = np.random.default_rng(0)
    one, other, stranger = rng.integers(0, 4, (3, 20_000))
    queries = [other_strand(spelt(mutated(other, 0.02, rng))), spelt(one[:5000]), "A" * 2000]
    with pytest.warns(gr.InputWarning, match="found no neighbour for 1 text"):
        found = gr.nearest([spelt(one), spelt(other), spelt(stranger)], queries)
    assert found.indices.ravel().tolist() == [1, 0, -1]
    assert found.identity[0, 0] == pytest.approx(0.98, abs=0.003)
    own, theirs = (kmers(text, found.measure.n) for text in (queries[0], spelt(other)))
    assert found.containment[:2, 0] == pytest.approx([len(own & theirs) / len(own), 1])
    assert np.isnan(found.containment[2, 0])
