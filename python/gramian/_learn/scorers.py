"""The two forms of a linear model: a table of n-grams, and a weighted sum over kept strings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian import _core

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
            values = np.asarray(self.measure.transform([items[row] for row in rows]), np.float64)
            scores[rows] = product(values, self.coefficients)
            evidence[rows[~values.any(axis=1)], 0] = 0
        return scores, evidence

    def explain(self, string: _core.Strings, weights: Values, job: _core.Job) -> Shares:
        explain = getattr(self.measure, "explain", None)
        if explain is None:
            raise TypeError(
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


def _folded(item: Any) -> Any:
    """Some units are blind to case."""
    return item.upper() if isinstance(item, str | bytes) else item


def symbols_of(items: Iterable[Any]) -> frozenset[Any]:
    return frozenset().union(*map(_folded, items))


def symbol_evidence(items: tuple[Any, ...], symbols: frozenset[Any]) -> Values:
    """Where there are no n-grams to count: how many symbols are known, and of how many."""
    evidence = np.empty((len(items), 2))
    for row, item in zip(evidence, map(_folded, items), strict=True):
        is_familiar = symbols.issuperset(item)
        row[:] = len(item) if is_familiar else sum(map(symbols.__contains__, item)), len(item)
    return evidence
