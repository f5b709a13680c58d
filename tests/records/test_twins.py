"""Each step of linking against its definition."""

import random

import naive_records as naive
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

import gramian as gr
from gramian import _core
from gramian._records import search
from gramian._records.encoding import Encoding
from gramian._records.tables import Source, chosen_columns

pytestmark = pytest.mark.filterwarnings("ignore::gramian.Notice")


def job(threads=1):
    return _core.Job(threads, 1 << 30, None)


def as_block(matrix, keys):
    sparse = csr_array(matrix)
    entries = np.column_stack([sparse.indices, sparse.data]).astype(np.uint32).ravel()
    return search.Block((sparse.indptr.astype(np.uintp), entries), keys.astype(np.uint32))


def as_matrix(block, terms):
    offsets, entries = block.vectors
    parts = entries[1::2].astype(float), entries[::2].astype(int), offsets.astype(int)
    return csr_array(parts, shape=(len(offsets) - 1, terms)).toarray()


def encoded(rows):
    columns = chosen_columns([Source(naive.table(rows), "rows")], None, None, None, None)
    return Encoding(columns, True, [], job()).left


@pytest.mark.parametrize(("targets", "terms"), [(1, 5), (65, 40), (3_000, 60)])
@pytest.mark.parametrize(("k", "keys"), [(1, 0), (7, 2), (40, 1)])
def test_the_shortlists_are_exact(targets, terms, k, keys):
    rng = np.random.default_rng(targets)
    Q, T = (
        rng.integers(4, size=(n, terms)) * (rng.random((n, terms)) < 0.2) for n in (70, targets)
    )
    down, across = (rng.integers(3, size=(n, keys)) for n in (70, targets))
    allowed = ((down[:, None] == across) | (down[:, None] * across == 0)).all(axis=2)
    products = np.pad(Q @ T.T * allowed, ((0, 0), (0, k)))
    best = np.argsort(-products, axis=1, kind="stable")[:, :k]
    expected = np.take_along_axis(products, best, axis=1)
    for threads in (1, 3):
        index = as_block(T, across).indexed(terms, job(threads))
        values, found = search.shortlists(index, as_block(Q, down), k, job(threads))
        np.testing.assert_array_equal(values, expected)
        np.testing.assert_array_equal(found, np.where(expected > 0, best, -1))


def test_row_vectors_and_their_cosines_follow_the_definition():
    rows = naive.people(600)
    side, expected = encoded(rows), naive.vectors(rows)
    a, b = np.random.default_rng(0).integers(600, size=(2, 1500), dtype=np.uint32)
    a.sort()
    cosines = [
        sum(w * expected[j].get(term, 0) for term, w in expected[i].items())
        for i, j in zip(a, b, strict=True)
    ]
    np.testing.assert_allclose(side.table.cosines(a, side.table, b, job(3)), cosines, atol=1e-3)


@pytest.mark.parametrize("budget", [1, 60, 400, 10**9])
def test_a_query_keeps_its_rarest_terms(budget, monkeypatch):
    monkeypatch.setattr(search, "_ALL_POSTINGS", 0)
    monkeypatch.setattr(search, "_MIN_POSTINGS", budget)
    side = encoded(naive.people(300))
    targets = search.Targets(side, side.all, job())
    whole = as_matrix(targets.block(side.all, job()), targets.terms)
    kept = as_matrix(targets.queries(side, side.all, job()), targets.terms)
    counts = (whole > 0).sum(axis=0)
    for row, found in zip(whole, kept, strict=True):
        own = np.sort(counts[row > 0])
        most = max(own[3], *(c for c in [0, *own] if own[own <= c].sum() <= budget))
        np.testing.assert_array_equal(found, row * (counts <= most))


def test_slips_in_a_word_are_counted_as_edits():
    rng, seen = random.Random(0), set()
    for _ in range(80):
        word = other = "".join(rng.choices("aeiouñ", k=rng.randint(3, 16)))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(other))
            middle = rng.choice(["", "é", other[at] + "u", other[at : at + 2][::-1]])
            other = other[:at] + middle + other[at + max(len(middle), 1) :] or "a"
        count, length = naive.edits(word, other), max(len(word), len(other))
        # Without folding, so that some letters take two bytes.
        score = gr.dedupe([word, other], fold=False, details=True).column_scores["text"][0]
        if 0 < count <= (length + 1) // 4 and not np.isnan(score):
            assert score >= 1 - count / (length + 1) - 1e-9
            seen.add((count, score == pytest.approx(1 - count / (length + 1))))
    assert {(1, True), (2, True), (3, True)} <= seen


def test_the_score_is_the_mean_of_the_columns_by_rarity():
    rng, people = random.Random(0), naive.people(40)
    rows = list(dict.fromkeys(people + [naive.mistyped(row, rng) for row in people]))
    on = {"given": 1, "surname": 5, "city": 2}
    table = {name: naive.table(rows)[name] for name in on}
    distinct = list(dict.fromkeys(zip(*table.values(), strict=True)))
    found = gr.dedupe(naive.table(distinct, on), on=on, details=True)
    for i in np.flatnonzero(found.matched):
        counts = [
            max(sum(row[c] == distinct[end][c] for row in distinct) for end in (i, found.best[i]))
            for c in range(3)
        ]
        weights = np.log1p(len(distinct) / np.array(counts)) * list(on.values())
        scores = [column[i] for column in found.column_scores.values()]
        assert found.score[i] == pytest.approx(np.average(scores, weights=weights))
    assert found.matched.sum() > 40


def all_scores(found, shape):
    scores = np.zeros(shape)
    scores[found.pairs.left, found.pairs.right] = found.pairs.score
    return scores


@pytest.mark.parametrize("seed", range(10))
def test_groups_are_those_of_average_linkage(seed):
    rng = random.Random(seed)
    words = list({"qq" + "".join(rng.choices("abc", k=9)) for _ in range(7)})
    for threshold in (0.3, 0.5, 0.7):
        found = gr.dedupe(sorted(words), threshold=threshold, candidates=7, details=True)
        scores = all_scores(found, (len(words), len(words)))
        # Untie equal scores as the core does, by the first rows.
        scores = np.where(
            scores > 0, scores - 1e-12 * np.arange(scores.size).reshape(scores.shape), 0
        )
        assert found.groups.tolist() == naive.average_linkage(scores + scores.T, threshold)


@pytest.mark.parametrize("seed", range(20))
def test_one_to_one_is_optimal_with_copies(seed):
    rng = random.Random(seed)
    left, right = (
        ["xx " + "".join(rng.choices("ab", k=rng.randint(1, 4))) for _ in range(rng.randint(1, 25))]
        for _ in range(2)
    )
    threshold = rng.choice([0.1, 0.45, 0.65])
    found = gr.link(left, right, threshold=threshold, one_to_one=True, candidates=25, details=True)
    matrix = all_scores(found, (len(left), len(right)))[:, list(map(right.index, right))]
    matrix[matrix < threshold] = 0
    i, j, scores = (
        np.flatnonzero(found.matched),
        found.best[found.matched],
        found.score[found.matched],
    )
    assert len(set(j)) == len(j)
    np.testing.assert_array_equal(scores, matrix[i, j])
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
def test_dask_gives_the_local_result(measure, monkeypatch):
    import dask

    from gramian import dask as spread

    rng = random.Random(0)
    monkeypatch.setattr(search, "_ALL_POSTINGS", 0)
    monkeypatch.setattr(search, "_MIN_POSTINGS", 30)
    rows = naive.people(40 if measure is None else 8)
    left, right = (
        naive.table([naive.mistyped(r, rng) for r in rows * 2]),
        naive.table(rows + rows[:3]),
    )
    options = {"measure": measure, "details": True, "exact": None if measure else "city"}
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

    block = spread._Sent(as_block(np.eye(2), np.ones((2, 1))))
    block.arrays = list(map(received, block.arrays))
    assert spread._best(block, block, 0, 2, 1, 1)[1].tolist() == [[0], [1]]
