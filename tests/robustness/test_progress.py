"""The progress bar appears when it is wanted, moves forward, and leaves nothing behind."""

import sys

import pytest
from all_measures import FAMILIES, changed
from samples import texts

import gramian as gr
from gramian import _core
from gramian._runtime import job as _job

STRINGS = texts(140, 200, "etaoin shrdlu", shortest=30)


@pytest.fixture(autouse=True)
def _report_every_step(monkeypatch):
    job = _core.Job

    def eager(threads, budget, progress):
        return job.polling_always(budget, progress) if progress else job(threads, budget, None)

    monkeypatch.setattr(_core, "Job", eager)


@pytest.mark.parametrize(
    ("progress", "where", "slow", "shown"),
    [
        ("auto", "terminal", True, True),
        ("auto", "notebook", True, True),
        ("auto", "terminal", False, False),
        ("auto", "log", True, False),
        (True, "log", False, True),
        (False, "terminal", True, False),
    ],
)
def test_when_it_appears(progress, where, slow, shown, monkeypatch, capsys):
    monkeypatch.setattr(_job, "_AUTO_DELAY", 0 if slow else 1e9)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: where == "terminal")
    if where == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", object())
    gr.Spectrum(progress=progress)(STRINGS)
    output = capsys.readouterr()
    assert output.out == ""
    assert "pairs:" in output.err if shown else output.err == ""


@pytest.mark.parametrize("measure", FAMILIES.values(), ids=FAMILIES)
def test_every_family_names_its_phases_and_moves(measure, monkeypatch):
    steps = []
    monkeypatch.setattr(_job.Running, "_show", lambda _, *step: steps.append(step))
    changed(measure, progress=True)(STRINGS)
    assert all(phase and 0 <= done <= total for phase, done, total in steps)
    assert any(0 < done < total for _, done, total in steps)


def test_the_line_is_cleared_after_an_error_too(capsys):
    with pytest.raises(ValueError, match="overflows"):
        gr.Exp(gr.Spectrum(n=1), progress=True)(STRINGS)
    *drawn, last, after = capsys.readouterr().err.split("\r")
    assert "%" in drawn[-1]
    assert last.strip() + after == ""


def test_a_program_without_standard_error_gets_its_result(monkeypatch):
    monkeypatch.setattr(_job, "_AUTO_DELAY", 0)
    monkeypatch.setattr(sys, "stderr", None)
    for progress in "auto", True:
        assert gr.Spectrum(n=2, progress=progress)(["abab"]).tolist() == [[5]]
