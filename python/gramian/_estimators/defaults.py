"""What an estimator does with strings that come without a measure."""

from typing import Any

from gramian import _core
from gramian._base.measure import Measure
from gramian._base.wrapper import check_measure, checked_copy
from gramian._learn.model import Folding
from gramian._measures.ngram import Bhattacharyya
from gramian._runtime.errors import InputError, InputTypeError, Setting
from gramian._runtime.inputs import as_items
from gramian._runtime.types import Strings
from gramian._sequences.presets import preset_for

ALL_SPELLING, NO_SPELLING = Folding(True, True, True), Folding(False, False, False)


def training_strings(X: Strings) -> _core.Strings:
    if isinstance(X, str | bytes):
        raise InputTypeError(
            Setting("X"), " is a single string, not a collection of them. Pass a list."
        )
    strings = _core.Strings(as_items(X, "X"), "X")
    if not len(strings):
        raise InputError("X has 0 samples. Pass strings to learn from.")
    return strings


def measure_for(
    estimator: Any, items: tuple[Any, ...], needs_table: bool = False
) -> tuple[Measure, Folding]:
    """A measure of the estimator's own, and the spelling that need not matter to it."""
    measure, folding = _chosen(estimator.measure, items, needs_table)
    if estimator.n_jobs is not None:
        measure.set_params(n_jobs=estimator.n_jobs)
    if estimator.progress != "auto":
        measure.set_params(progress=estimator.progress)
    return measure, folding


def _chosen(
    given: Measure | None, items: tuple[Any, ...], needs_table: bool
) -> tuple[Measure, Folding]:
    if given is not None:
        return checked_copy(check_measure("measure", given)), NO_SPELLING
    if not isinstance(items[0], str | bytes):
        return Bhattacharyya(n=(1, 2), normalize=True), NO_SPELLING
    if (preset := preset_for(items, needs_table)) is not None:
        return preset, NO_SPELLING
    return Bhattacharyya(n=(1, 6), normalize=True), ALL_SPELLING
