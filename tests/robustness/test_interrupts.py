"""Ctrl-C. How soon it takes effect is measured by benches/interrupts.py."""

import signal
import threading

import numpy as np
import pytest
import sklearn
from all_measures import FAMILIES, affordable, changed
from calls import CALLS
from numpy.testing import assert_array_equal
from samples import texts

import gramian as gr
from gramian import _core

STRINGS = texts(140, 200, "etaoin shrdlu", shortest=30)
JOB = _core.Job


class Watch:
    """Sees each check for Ctrl-C in the core, and can press it at one of them."""

    def __init__(self, monkeypatch, press_at=None):
        self.checks, self.jobs, self.press_at = [], [], press_at
        monkeypatch.setattr(_core, "Job", self._job)

    def _job(self, threads, budget, progress):
        self.jobs.append(JOB.polling_always(budget, self._check))
        return self.jobs[-1]

    def _check(self, phase, done, total):
        self.checks.append(phase)
        if len(self.checks) - 1 == self.press_at:
            self.phases_when_pressed = self.phases()
            signal.raise_signal(signal.SIGINT)

    def phases(self):
        return [phase for job in self.jobs for phase, *_ in job.timings()]


@pytest.fixture(autouse=True)
def _ctrl_c_raises():
    """A shell starts background commands with the signal ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def press_in_every_phase(call, monkeypatch):
    whole = Watch(monkeypatch)
    expected = call()
    assert set(whole.phases()) <= set(whole.checks), "a phase never looks for Ctrl-C"
    firsts = {whole.checks.index(phase) for phase in set(whole.checks)}
    for check in firsts | {len(whole.checks) // 2, len(whole.checks) - 1}:
        watch = Watch(monkeypatch, press_at=check)
        with pytest.raises(KeyboardInterrupt):
            call()
        assert watch.phases() == watch.phases_when_pressed, "the work went on"
    monkeypatch.undo()
    assert_array_equal(call(), expected)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("measure", FAMILIES.values(), ids=FAMILIES)
def test_every_phase_stops_and_the_next_call_works(measure, call, monkeypatch):
    press_in_every_phase(lambda: call(measure, affordable(measure, STRINGS)), monkeypatch)


@pytest.mark.parametrize(
    "call",
    [
        lambda: gr.Nystroem(gr.Spectrum(), 20, 0).fit_transform(STRINGS),
        lambda: gr.Intersection().fit(STRINGS).features(STRINGS).data,
        lambda: [share for _, share in gr.Spectrum().explain(STRINGS[0], STRINGS)],
        lambda: gr.jensen_shannon(STRINGS),
        lambda: gr.CompressionJS().among(STRINGS[:9]),
        lambda: gr.mixture_sample(STRINGS, 1000),
        lambda: gr.lcp_array("".join(STRINGS)),
        lambda: gr.cross_phrases("".join(STRINGS), STRINGS[0]),
        lambda: gr.entropy_rate("".join(STRINGS)),
    ],
    ids=lambda call: call.__code__.co_names[1],
)
def test_so_do_the_other_calls(call, monkeypatch):
    press_in_every_phase(call, monkeypatch)


def test_so_do_the_routes_for_long_ngrams(monkeypatch):
    strings, kernel = texts(1400, 400, "abcdefgh", shortest=390), gr.Presence(21, normalize=True)
    press_in_every_phase(lambda: kernel(["".join(strings), strings[0]]), monkeypatch)
    press_in_every_phase(lambda: kernel.fit(strings).within(threshold=0.8).indptr, monkeypatch)


@pytest.mark.parametrize("measure", FAMILIES.values(), ids=FAMILIES)
def test_an_interrupted_call_leaves_the_fit_as_it_was(measure, monkeypatch):
    expected, fitted = measure(STRINGS[:9], STRINGS[:20]), changed(measure)
    fitted.fit_transform(STRINGS[:20])
    for call in fitted.fit, fitted.fit_transform, fitted.transform:
        with monkeypatch.context() as patch:
            Watch(patch, press_at=0)
            with pytest.raises(KeyboardInterrupt):
                call(STRINGS[50:])
        assert_array_equal(fitted.transform(STRINGS[:9]), expected)


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("measure", [gr.JensenShannon(), gr.Exp(gr.JSDivergence())], ids=repr)
def test_a_real_signal_stops_the_threads_long_before_the_end(measure, n_jobs, tmp_path):
    strings = texts(300, 300, "etaoin shrdlu", shortest=200)
    rows, columns = strings * 60, strings * 40
    out = np.memmap(tmp_path / "out", np.float32, "w+", shape=(len(rows), len(columns)))
    main, ended = threading.get_ident(), threading.Event()

    def press_once_values_appear():
        while not ended.wait(0.002):
            if out[::100, 0].any():
                return signal.pthread_kill(main, signal.SIGINT)

    threading.Thread(target=press_once_values_appear).start()
    try:
        with sklearn.config_context(working_memory=16), pytest.raises(KeyboardInterrupt):
            changed(measure, n_jobs=n_jobs)(rows, columns, out=out)
    finally:
        ended.set()
    assert not out[::100, 0].all()
