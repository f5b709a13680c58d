"""A real cluster of processes on the loopback interface, and each worker's share of the cores."""

import importlib
import multiprocessing
import os
import threading
import time

import dask
import joblib
import numpy as np
import psutil
import pytest
import zarr
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from wrapper_twins import words

import gramian as gr
import gramian.dask as gd
from gramian._runtime import job
from gramian._runtime.job import _worker_share, thread_count

STRINGS = words(400, seed=1, shortest=5, longest=40)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        dask.config.set({"temporary-directory": str(tmp_path_factory.mktemp("dask"))}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # The scheduler serves a health page even without a dashboard.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_what_is_learned_reaches_the_workers(client):
    measure = gr.Exp(gr.Centered(gr.KLDivergence(n=2)), t="median") + gr.Fisher(n=2)
    matrix = gd.gram(measure, STRINGS[:50], STRINGS, chunks=(30, 150))
    assert_allclose(matrix.compute(scheduler=client), measure(STRINGS[:50], STRINGS), atol=1e-10)


def test_neighbours(client):
    measure = gr.Intersection(n=3, normalize=True)
    found = dask.compute(*gd.nearest(measure, STRINGS, chunks=90), scheduler=client)
    assert_array_equal(found, clone(measure).fit(STRINGS).nearest())


def test_a_task_gets_one_thread_unless_it_asks(client):
    assert client.submit(_worker_share).result() == 1
    assert client.submit(thread_count, 3).result() == 3


def test_a_killed_worker_leaves_the_zarr_array_whole(client, tmp_path):
    measure, store, gate = gr.Intersection(n=(2, 3)), tmp_path / "gram.zarr", tmp_path / "open"

    def held_back(block, block_id):
        if sum(block_id) % 8 == 7 and not gate.exists():
            (tmp_path / f"waiting-{os.getpid()}").touch()
            while not gate.exists():
                time.sleep(0.01)
        return block

    matrix = gd.gram(measure, STRINGS, chunks=50).map_blocks(held_back, meta=np.empty((0, 0)))
    writing = client.compute(matrix.to_zarr(store, compute=False))
    while not (waiting := list(tmp_path.glob("waiting-*"))):
        assert not writing.done()
        time.sleep(0.01)
    victim = psutil.Process(int(waiting[0].name.removeprefix("waiting-")))
    assert victim in psutil.Process().children(recursive=True)
    assert zarr.open_array(store).nchunks_initialized < 64
    victim.kill()
    gate.touch()
    writing.result()
    assert_array_equal(zarr.open_array(store)[:], measure(STRINGS))


@pytest.mark.parametrize(("scheduler", "share"), [("processes", 1), ("synchronous", None)])
def test_the_share_under_dasks_own_schedulers(scheduler, share):
    assert dask.delayed(_worker_share)().compute(scheduler=scheduler, num_workers=1) == share
    assert _worker_share() is None


def test_another_child_process_keeps_all_cores_although_dask_is_imported():
    context = multiprocessing.get_context("spawn")
    with context.Pool(1, importlib.import_module, ("dask.multiprocessing",)) as pool:
        assert pool.apply(_worker_share) is None


def test_calls_on_dasks_threads_share_the_cores(monkeypatch):
    monkeypatch.setattr(job, "_cores", lambda: 12)
    all_running = threading.Barrier(4, timeout=60)

    def share(_):
        with job.Running(None, False):
            all_running.wait()
            threads = thread_count(None)
            all_running.wait()
        return threads

    tasks = map(dask.delayed(share), range(4))
    assert dask.compute(*tasks, scheduler="threads", num_workers=4) == (3,) * 4
    assert thread_count(None) == 12


def test_joblibs_setting_limits_the_default_threads(monkeypatch):
    monkeypatch.setattr(job, "_cores", lambda: 12)
    for n_jobs, threads in (1, 1), (5, 5), (-2, 11), (40, 12):
        with joblib.parallel_config(n_jobs=n_jobs):
            assert (thread_count(None), thread_count(3)) == (threads, 3)


def test_the_share_under_joblib(monkeypatch):
    def shares(**options):
        with joblib.parallel_config(**options):
            assert _worker_share() is None
            return set(joblib.Parallel()(joblib.delayed(_worker_share)() for _ in range(2)))

    monkeypatch.setenv("OMP_NUM_THREADS", "6")
    assert shares(n_jobs=1) == {None}
    assert shares(n_jobs=2, backend="threading") == {1}
    assert shares(n_jobs=2, backend="loky", inner_max_num_threads=3) == {3}
