"""Scoring cells by a measure of the caller's choice."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from gramian import _core
from gramian._base.batch import Batch
from gramian._base.formula import NodePath
from gramian._base.measure import Measure
from gramian._base.wrapper import check_measure, checked_copy, formula_of

_REMEMBERED_PAIRS = 1 << 16


def cell_scores(
    measure: Any, texts: _core.Strings, job: _core.Job
) -> tuple[Measure, Callable[[int, int], float]]:
    """A copy of `measure` to search with, and its cosine of two of `texts`, within [0, 1]."""
    kernel = checked_copy(check_measure("measure", measure))
    if not kernel.is_kernel:
        raise ValueError(
            f"measure={kernel!r} is a divergence, but a score must grow with likeness. "
            f"Pass gramian.Exp(measure), or a kernel."
        )
    if not kernel.get_params(deep=False).get("normalize", True):
        # Otherwise the longest rows would be everyone's candidates.
        kernel.set_params(normalize=True)
    items = texts.items
    formula = formula_of(kernel, NodePath("", Batch(_core.Strings(items[1:], "cells"))), job)
    formula.prepare(job)

    @lru_cache(len(items))
    def own(s: int) -> float:
        return formula.pair(items[s], items[s], job)

    @lru_cache(_REMEMBERED_PAIRS)
    def compare(s: int, t: int) -> float:
        if own(s) <= 0 or own(t) <= 0:
            return 0.0
        cosine = formula.pair(items[s], items[t], job) / math.sqrt(own(s)) / math.sqrt(own(t))
        return min(max(cosine, 0.0), 1.0)

    return checked_copy(kernel), compare
