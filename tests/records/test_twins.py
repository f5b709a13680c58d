"""Each step of linking against its definition."""

import random

import naive_records as naive
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

import gramian as gr
from gramian import _core


def as_sets(matrix):
    sparse = csr_array(matrix)
    return sparse.indptr.astype(np.uintp), sparse.indices.astype(np.uint32)


@pytest.mark.parametrize(
    ("targets", "terms", "density"),
    [
        (1, 5, 1),
        (63, 8, 1),
        (65, 40, 2),
        (8_192, 12, 2),
        (8_193, 60, 3),
        (40_000, 100, 4),
        (9, 40_000, 20_000),
    ],
)
@pytest.mark.parametrize("k", [1, 7])
def test_the_search_is_exact(targets, terms, density, k):
    rng = np.random.default_rng(targets)
    chances = np.minimum(density / np.arange(2, terms + 2), 0.7)
    Q, T = (
        rng.random((n, terms), np.float32) < chances for n in (70 if terms < 1000 else 4, targets)
    )
    masses = rng.integers(1, 2**24, terms).astype(np.uint32)
    found = [
        _core.nearest_records(as_sets(Q), as_sets(T), masses, k, _core.Job(threads, 1 << 30, None))
        for threads in (1, 3)
    ]
    weighted = T * masses.astype(float)
    norms = np.sqrt(Q @ masses.astype(float))[:, None] * np.sqrt(weighted.sum(1))
    cosines = Q @ weighted.T / np.maximum(norms, 1)
    best = np.argsort(-cosines, axis=1, kind="stable")[:, :k]
    expected = [(i, j, cosines[i, j]) for i, row in enumerate(best) for j in row if cosines[i, j]]
    assert list(zip(*found[0], strict=True)) == list(zip(*found[1], strict=True)) == expected


def test_a_shared_trigram_counts_with_the_smaller_weight():
    texts = _core.Strings(("", "a", "b"), "cells")
    cells = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [2, 0, 0]], np.uint32)
    weights = [1.0, 0.25, 0.5]
    starts, terms, masses = _core.record_terms(texts, cells.ravel(), weights, _core.Job(1, 1, None))
    rows = np.split(terms, starts[1:-1].astype(int))
    shared = [[masses[np.intersect1d(a, b)].sum() / 2**20 for b in rows[:3]] for a in rows[:3]]
    np.testing.assert_allclose(shared, np.minimum.outer(weights, weights) * np.log(1 + 4 / 3), 1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_scores_follow_their_definition(seed):
    rng = random.Random(seed)
    right = naive.people(14, seed)
    left = []
    for row in right[:10]:
        cells = [cell if rng.random() < 0.7 else "" for cell in naive.mistyped(row, rng)]
        c, d = rng.choices(range(4), k=2)
        cells[c], cells[d] = cells[d], cells[c]
        left.append(tuple(cells))
    left = [row for row in dict.fromkeys(left) if any(row)]
    on = {name: rng.choice([1, 2, 5]) for name in naive.table([])}
    found = gr.link(
        naive.table(left), naive.table(right), on=on, threshold=0, candidates=14, details=True
    )
    score = naive.scorer(left + right, list(on.values()))
    for i, row in enumerate(left):
        total, parts = score(row, right[found.best[i]])
        assert found.score[i] == pytest.approx(total, abs=1e-6)
        assert total == max(score(row, other)[0] for other in right)
        ours = [column[i] for column in found.column_scores.values()]
        np.testing.assert_allclose(ours, np.array(parts, float), atol=1e-6)
        if found.runner_up[i] >= 0:
            second = score(row, right[found.runner_up[i]])[0]
            assert found.runner_up_score[i] == pytest.approx(second, abs=1e-6)


@pytest.mark.parametrize("seed", range(30))
def test_one_to_one_is_optimal_with_copies(seed):
    rng = random.Random(seed)
    left, right = (
        ["xx " + "".join(rng.choices("ab", k=rng.randint(1, 4))) for _ in range(rng.randint(1, 25))]
        for _ in range(2)
    )
    threshold = rng.choice([0.1, 0.45, 0.65])
    i, j, scores = gr.link(left, right, threshold=threshold, one_to_one=True, candidates=25)
    score = naive.scorer([(s,) for side in (left, right) for s in set(side)], [1])
    matrix = np.array([[score((s,), (t,))[0] for t in right] for s in left])
    matrix[matrix < threshold] = 0
    assert len(set(i)) == len(set(j)) == len(i)
    np.testing.assert_allclose(scores, matrix[i, j], atol=1e-6)
    assert scores.sum() == pytest.approx(matrix[linear_sum_assignment(-matrix)].sum(), abs=1e-4)


def test_a_measure_gives_its_own_normalised_values():
    rng = random.Random(0)
    right = [" ".join(row) for row in naive.people(30)]
    left = [naive.mistyped((text,), rng)[0] for text in right[:20]]
    kernel = gr.Spectrum(n=2)
    i, j, scores = gr.link(left, right, measure=kernel, threshold=0.1)
    values, indices = gr.Spectrum(n=2, normalize=True).fit(right).nearest(left, 1)
    assert (i.tolist(), j.tolist()) == (list(range(20)), indices.ravel().tolist())
    np.testing.assert_allclose(scores, values.ravel())
    assert not kernel.normalize


@pytest.mark.parametrize("measure", [None, gr.Exp(gr.JSDivergence(n=2))])
def test_dask_gives_the_local_result(measure):
    import dask

    from gramian import dask as spread

    rng = random.Random(0)
    rows = naive.people(40 if measure is None else 8)
    left, right = (
        naive.table([naive.mistyped(r, rng) for r in rows * 2]),
        naive.table(rows + rows[:3]),
    )
    options = {"measure": measure, "details": True, "threshold": 0.7}
    with dask.config.set(scheduler="threads"):
        results = [
            (gr.link(left, right, **options), spread.link(left, right, chunks=(17, 3), **options)),
            (gr.dedupe(left, **options), spread.dedupe(left, chunks=(-1, 11), **options)),
        ]
    for local, distributed in results:
        assert local.matched.any()
        np.testing.assert_equal(vars(distributed), vars(local))


def test_a_task_takes_arrays_as_the_network_leaves_them():
    from gramian.dask import _records as spread

    def received(array):
        return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)

    block = spread._Block(as_sets(np.eye(2)), slice(0, 2))
    block.sets = tuple(map(received, block.sets))
    found = spread._best(block, block, received(np.ones(2, np.uint32)), 1, 1)
    assert found.b.tolist() == [0, 1]
