"""Forks, threads, and input that changes during a call."""

import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from all_measures import FAMILIES, affordable, changed
from numpy.testing import assert_array_equal
from samples import texts
from sklearn.base import clone

import gramian as gr
from gramian import _core

every_family = pytest.mark.parametrize("measure", FAMILIES.values(), ids=FAMILIES)
# Enough for the work to be shared among threads.
MANY = texts(160, 1200, "etaoin shrdlu", shortest=30)
FEW = texts(20, 100, "etaoin shrdlu", seed=1, shortest=30)
JOB = _core.Job


def in_a_fork(call):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(call()), daemon=True)
    child.start()
    sender.close()
    try:
        assert receiver.poll(120), "the child hangs"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


forks = pytest.mark.skipif(sys.platform != "linux", reason="fork is the default only on Linux")


@forks
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@every_family
def test_compute_fork_compute(measure):
    fitted, strings = changed(measure, n_jobs=3), affordable(measure, MANY)
    square, rows = fitted.fit_transform(strings), fitted.transform(FEW)
    in_child = in_a_fork(lambda: (fitted(strings), fitted.transform(FEW)))
    assert_array_equal(in_child[0], square)
    assert_array_equal(in_child[1], rows)


@forks
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_another_thread_uses_the_measure():
    fitted, stop = gr.Intersection(n=(3, 5), n_jobs=2).fit(MANY), threading.Event()
    expected = fitted.transform(MANY)

    def keep_busy():
        while not stop.is_set():
            fitted.transform(MANY)

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        try:
            for _ in range(5):
                assert_array_equal(in_a_fork(lambda: fitted.transform(MANY)), expected)
        finally:
            stop.set()
        busy.result()


@every_family
@pytest.mark.parametrize("state", ["fitted", "yet to build its index"])
def test_threads_share_one_fitted_measure(measure, state):
    calls = [
        lambda m: m.transform(FEW),
        lambda m: m.transform(FEW[:1]),
        lambda m: m.nearest(FEW, k=3),
        lambda m: m.nearest(k=3),
        lambda m: m.diag(FEW),
        lambda m: m.pair(*FEW[:2]),
        lambda m: m(FEW),
        lambda m: pickle.loads(pickle.dumps(m)).transform(FEW),
    ]
    alone, shared = clone(measure).fit(MANY[:12]), clone(measure).fit(MANY[:12])
    if state != "fitted":
        shared = pickle.loads(pickle.dumps(shared))
    together = threading.Barrier(len(calls))

    def run(call):
        together.wait()
        return call(shared)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(len(calls)) as pool:
            results = list(pool.map(run, calls))
    finally:
        sys.setswitchinterval(interval)
    for call, result in zip(calls, results, strict=True):
        assert_array_equal(result, call(alone))


def at_every_check(monkeypatch, act):
    """Run `act` in the midst of the core's work, as another thread might."""
    monkeypatch.setattr(_core, "Job", lambda _, budget, __: JOB.polling_always(budget, act))


@every_family
@pytest.mark.parametrize("kind", [str, list, lambda s: bytearray(s.encode())])
def test_input_that_changes_during_a_call_is_read_as_it_was(measure, kind, monkeypatch):
    rows, columns = [kind(s) for s in FEW[:9]], [kind(s) for s in FEW]
    expected = measure(rows, columns)

    def empty_everything(*_):
        for strings in rows, columns:
            while strings:
                if not isinstance(string := strings.pop(), str):
                    string.clear()

    at_every_check(monkeypatch, empty_everything)
    assert_array_equal(measure(rows, columns), expected)
    assert not columns


def test_a_list_that_a_token_empties_as_it_is_read():
    class Token:
        def __index__(self):
            tokens.clear()
            return 7

    tokens = [7, Token(), 7]
    assert gr.Spectrum(n=1)([tokens]).tolist() == [[9]]


def test_two_calls_cannot_fill_one_out(monkeypatch):
    out, refusals = np.zeros((20, 20)), set()

    def fill_it_too(phase, *_):
        if phase == "pairs":
            monkeypatch.undo()
            with pytest.raises(ValueError, match="another call") as refusal:
                gr.Presence()(FEW, out=out)
            refusals.add(refusal.type)

    at_every_check(monkeypatch, fill_it_too)
    gr.Spectrum()(FEW, out=out)
    assert refusals
    assert_array_equal(out, gr.Spectrum()(FEW))


def test_python_can_exit_while_a_daemon_thread_computes():
    program = """
import threading, time, gramian as gr
strings = [str(7 ** i) for i in range(2000)]
def work():
    while True:
        gr.JensenShannon(n_jobs=2)(strings)
        gr.Spectrum().pair("abc", "abcd")
threading.Thread(target=work, daemon=True).start()
time.sleep(0.3)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
