"""The two forms of a linear model: a table of n-grams, and a weighted sum over kept strings."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._learn.evidence import symbol_evidence
from gramian._runtime.errors import InputTypeError

if TYPE_CHECKING:
    from gramian._base.measure import Measure

Shares: TypeAlias = list[tuple[Any, float]]
Values: TypeAlias = NDArray[np.float64]

_CELLS_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class Tables:
    """The weighted sum of some tables: one, or one for each partition of the training strings."""

    tables: tuple[_core.WeightTable, ...]
    weights: tuple[float, ...] = (1.0,)

    @property
    def outputs(self) -> int:
        return self.tables[0].outputs

    def scores(self, strings: _core.Strings, job: _core.Job | None) -> tuple[Values, Values]:
        if len(self.tables) == 1:
            return self.tables[0].scores(strings, job)
        total, evidence = np.zeros((len(strings), self.outputs)), np.zeros((len(strings), 2))
        for table, weight in zip(self.tables, self.weights, strict=True):
            scores, found = table.scores(strings, job)
            total += weight * scores
            np.maximum(evidence, found, out=evidence)
        return total, evidence

    def explain(self, string: _core.Strings, weights: Values, job: _core.Job) -> Shares:
        totals: dict[Any, float] = {}
        for table, weight in zip(self.tables, self.weights, strict=True):
            for part in table.explain(string, (weight * weights).tolist(), job):
                for ngram, gap, share in zip(*part, strict=True):
                    name = _with_gap(ngram, gap)
                    totals[name] = totals.get(name, 0.0) + share
        return list(totals.items())

    def state(self) -> dict[str, Any]:
        return {"tables": [table.to_bytes() for table in self.tables], "weights": self.weights}


def _with_gap(ngram: Any, gap: int) -> Any:
    half = len(ngram) // 2
    return (ngram[:half], gap, ngram[half:]) if gap else ngram


@dataclass(frozen=True)
class KeptStrings:
    measure: Measure
    """Fitted on the strings."""
    coefficients: Values
    """A row for each of them."""
    symbols: frozenset[Any]

    @property
    def outputs(self) -> int:
        return int(self.coefficients.shape[1])

    def scores(self, strings: _core.Strings, job: _core.Job | None) -> tuple[Values, Values]:
        from gramian._base.arithmetic import product

        items, evidence = strings.items, symbol_evidence(strings.items, self.symbols)
        scores = np.zeros((len(items), self.outputs))
        # A string without a known symbol needs no score, and some measures refuse an empty one.
        asked, step = np.flatnonzero(evidence[:, 0]), _CELLS_AT_ONCE // len(self.coefficients) + 1
        for rows in (asked[start : start + step] for start in range(0, len(asked), step)):
            some = tuple(items[row] for row in rows)
            values = np.asarray(self.measure.transform(some), np.float64)
            scores[rows] = product(values, self.coefficients)
            evidence[rows] = symbol_evidence(some, self.symbols, values)
        return scores, evidence

    def explain(self, string: _core.Strings, weights: Values, job: _core.Job) -> Shares:
        explain = getattr(self.measure, "explain", None)
        if explain is None:
            raise InputTypeError(
                f"{self.measure!r} is not a sum over n-grams, so its scores cannot be explained "
                f"by them. Use a kernel such as Spectrum or Intersection."
            )
        return list(explain(string.items[0], self.measure.strings_, self.coefficients @ weights))

    def state(self) -> dict[str, Any]:
        symbols = sorted(self.symbols, key=repr)
        return {"measure": self.measure, "coefficients": self.coefficients, "symbols": symbols}


Scorer: TypeAlias = Tables | KeptStrings


def restored_scorer(state: dict[str, Any]) -> Scorer:
    if "tables" in state:
        return Tables(tuple(map(_core.WeightTable, state["tables"])), tuple(state["weights"]))
    return KeptStrings(state["measure"], state["coefficients"], frozenset(state["symbols"]))
