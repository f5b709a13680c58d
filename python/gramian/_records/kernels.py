"""Scoring cells by a measure of the caller's choice."""

import math
from functools import lru_cache
from typing import Any

from gramian import _core
from gramian._base.batch import Batch
from gramian._base.formula import NodePath
from gramian._base.wrapper import check_measure, checked_copy, formula_of
from gramian._records.comparison import Kernel
from gramian._runtime.errors import InputError, Setting

_REMEMBERED_PAIRS = 1 << 16


def cell_scores(measure: Any, texts: list[str], job: _core.Job) -> Kernel:
    """A copy of `measure` to search with, and its cosine of two texts, within [0, 1]."""
    kernel = checked_copy(check_measure("measure", measure))
    if not kernel.is_kernel:
        raise InputError(
            Setting("measure", kernel),
            " is a divergence, but a score must grow with likeness. "
            "Pass gramian.Exp(measure), or a kernel.",
        )
    if not kernel.get_params(deep=False).get("normalize", True):
        # Otherwise the longest rows would be everyone's candidates.
        kernel.set_params(normalize=True)
    formula = formula_of(kernel, NodePath("", Batch(_core.Strings(tuple(texts), "cells"))), job)
    formula.prepare(job)

    @lru_cache(len(texts))
    def own(s: str) -> float:
        return formula.pair(s, s, job)

    @lru_cache(_REMEMBERED_PAIRS)
    def compare(s: str, t: str) -> float:
        if own(s) <= 0 or own(t) <= 0:
            return 0.0
        cosine = formula.pair(s, t, job) / math.sqrt(own(s)) / math.sqrt(own(t))
        return min(max(cosine, 0.0), 1.0)

    return Kernel(checked_copy(kernel), compare)
