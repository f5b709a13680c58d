"""Dask's results against the local ones, and what its tasks are given."""

import gc
import inspect
import pickle

import dask
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from wrapper_twins import WRAPPERS, words

import gramian as gr
import gramian.dask as gd
from gramian._base.wrapper import Wrapper
from gramian.dask import _plan, _tasks

pytestmark = pytest.mark.filterwarnings("ignore:.*not normalised", "ignore:.*no n-grams")

Y = words(45, seed=1, shortest=2)
X = [*words(20, seed=2, alphabet="abcd", shortest=2), Y[30]]
COSINE = gr.Spectrum(n=2, normalize=True)
PLAIN = [
    kind()
    for _, kind in inspect.getmembers(gr)
    if isinstance(kind, type) and issubclass(kind, gr.Measure) and kind is not gr.Measure
    if not issubclass(kind, Wrapper)
]


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize("measure", PLAIN + WRAPPERS, ids=repr)
def test_results_are_the_local_ones(measure):
    def close(actual, expected):
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        assert_allclose(actual, expected, rtol=1e-10, atol=1e-7)

    square, rows, fitted = measure(Y), measure(X, Y), clone(measure).fit(Y)
    close(gd.gram(measure, Y, chunks=22).compute(), square)
    close(gd.gram(measure, Y, chunks=(30, 16)).compute(), square)
    close(gd.gram(measure, X, Y, chunks=(8, 22)).compute(), rows)
    for arguments, query, matrix in ((Y,), None, square), ((X, Y), X, rows):
        values, indices = dask.compute(*gd.nearest(measure, *arguments, k=4, chunks=22))
        close(values, fitted.nearest(query, k=4)[0])
        close(np.where(indices < 0, np.nan, np.take_along_axis(matrix, indices, axis=1)), values)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("measure", [COSINE, gr.Centered(gr.Distance(gr.Presence(n=2)))], ids=repr)
@pytest.mark.parametrize(("chunks", "k"), [(4, 7), (4, 44), (20, 1), (-1, 3)])
def test_ties_across_blocks_go_to_the_lower_index(measure, dtype, chunks, k):
    strings, measure = words(45, 3, "ab", 2, 4), clone(measure).set_params(dtype=dtype)
    fitted = clone(measure).fit(strings)
    for arguments, query in ((strings,), None), ((strings, strings), strings), ((X, strings), X):
        found = dask.compute(*gd.nearest(measure, *arguments, k=k, chunks=chunks))
        for actual, expected in zip(found, fitted.nearest(query, k=k), strict=True):
            assert_array_equal(actual, expected, strict=True)


def test_it_is_lazy_and_computes_each_pair_of_blocks_once(monkeypatch):
    on, pairs = _tasks.Work.on, []

    def recorded(work, rows, columns):
        pairs.append((rows.first, columns.first))
        return on(work, rows, columns)

    monkeypatch.setattr(_tasks.Work, "on", recorded)
    gd.gram(gr.Centered(gr.Hellinger()), Y, chunks=20)
    for lazy in (
        [gd.gram(gr.Exp(gr.KLDivergence()), Y, chunks=20)],
        gd.nearest(COSINE, Y, chunks=20),
    ):
        assert not pairs
        dask.compute(*lazy)
        assert sorted(pairs) == [(0, 0), (20, 0), (20, 20), (40, 0), (40, 20), (40, 40)]
        pairs.clear()


def test_a_thread_keeps_the_index_of_its_last_columns(monkeypatch):
    index, indexed = gr.Spectrum._index, []

    def recorded(measure, columns, job):
        indexed.append(len(columns))
        return index(measure, columns, job)

    expected = COSINE(X, Y)
    monkeypatch.setattr(gr.Spectrum, "_index", recorded)
    monkeypatch.setattr(_plan, "CPU_COUNT", 64)
    lazy = gd.gram(COSINE, X, Y, chunks=(3, -1))
    assert_array_equal(lazy.compute(scheduler="synchronous"), expected)
    assert indexed == [45]
    assert len(_tasks._kept._batches) == 1
    del lazy
    gc.collect()
    assert len(_tasks._kept._batches) == 0


@pytest.mark.parametrize(("threads", "side"), [(1, 12), (4, 8), (64, 4)])
def test_blocks_span_several_chunks_while_every_thread_has_work(monkeypatch, threads, side):
    on, sides = _tasks.Work.on, set()

    def recorded(work, rows, columns):
        sides.update((len(rows.items), len(columns.items)))
        return on(work, rows, columns)

    monkeypatch.setattr(_tasks.Work, "on", recorded)
    monkeypatch.setattr(_plan, "CPU_COUNT", threads)
    matrix, (values, indices) = gd.gram(COSINE, Y, chunks=4), gd.nearest(COSINE, Y, k=3, chunks=4)
    assert matrix.chunks[0] == matrix.chunks[1] == indices.chunks[0] == (4,) * 11 + (1,)
    assert_array_equal(matrix.compute(), COSINE(Y))
    assert_array_equal(dask.compute(values, indices), clone(COSINE).fit(Y).nearest(k=3))
    assert max(sides) == side


def test_a_task_is_given_only_the_strings_of_its_blocks():
    strings = [f"<string {i:02}>" for i in range(30)]
    measure = gr.Exp(gr.Centered(gr.KLDivergence(n=2)), t="median")
    graph = dict(gd.gram(measure, strings, chunks=10).dask)
    holders = [pickle.dumps(node).count(b"<string") for node in graph.values()]
    assert sorted(count for count in holders if count) == [10, 10, 10]


def test_chunks_and_empty_sides():
    assert gd.gram(COSINE, Y, chunks=(40, 15)).chunks == ((40, 5), (15, 15, 15))
    assert gd.gram(COSINE, [], Y).compute().shape == (0, 45)
    assert gd.gram(COSINE, Y, []).compute().shape == (45, 0)
    assert gd.nearest(COSINE, [], Y, k=2, chunks=9)[1].compute().shape == (0, 2)


@pytest.mark.parametrize(
    ("call", "error", "reason"),
    [
        (lambda: gd.gram(2 * gr.Definite(COSINE), Y), ValueError, "whole rows"),
        (lambda: gd.nearest(gr.Definite(COSINE), Y), ValueError, "whole rows"),
        (lambda: gd.gram(Y, COSINE), TypeError, "measure="),
        (lambda: gd.gram(gr.Spectrum(n=0), Y), ValueError, "n=0"),
        (lambda: gd.gram(COSINE, Y, chunks=0), ValueError, "chunks=0"),
        (lambda: gd.gram(COSINE, Y, chunks="1GB"), TypeError, "chunks='1GB'"),
        (lambda: gd.gram(COSINE, X, [*Y, b"a"], chunks=5), TypeError, r"Y\[45\]"),
        (lambda: gd.nearest(COSINE, Y, k=45), ValueError, "only 44 other"),
    ],
)
def test_refusals_come_before_any_task(call, error, reason):
    with pytest.raises(error, match=reason):
        call()
