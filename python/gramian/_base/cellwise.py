"""Formulas that map each cell of another, and their selection where the map keeps the order."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from gramian import _core
from gramian._base.arithmetic import finite, in_strips, spans
from gramian._base.batch import Batch, Positions, Values
from gramian._base.formula import Formula, NodePath
from gramian._runtime.outputs import Query, Selected
from gramian._runtime.selection import best_k, costs
from gramian._runtime.types import Floats, String

# Changes values in place. The other two arguments index a vector over the rows and a vector over
# the columns so that both broadcast against the values.
CellMap: TypeAlias = Callable[[Values, Any, Any], object]

_ALL = slice(None)
_CANDIDATES_AT_ONCE = 1 << 19


def _nowhere() -> Positions:
    return np.empty(0, np.int64)


@dataclass
class Order:
    """A promise that a worse inner value never maps to a better value."""

    bound: Callable[[Values], Values]
    """The best value of any cell whose inner value is no better than the given one."""
    odd_rows: Positions = field(default_factory=_nowhere)
    """Rows that the promise leaves out."""
    odd_columns: Positions = field(default_factory=_nowhere)
    """Columns that it leaves out. Their inner value is 0, and in each row they all tie."""
    odd_bound: float = 0.0
    """The best value of an odd column outside the odd rows."""


class Cellwise(Formula):
    def __init__(self, path: NodePath, inner: Formula, *, is_kernel: bool, symmetric: bool) -> None:
        super().__init__(path, inner, is_kernel=is_kernel, symmetric=symmetric)
        self.inner = inner

    @abstractmethod
    def cell_map(self, rows: Batch, columns: Batch, job: _core.Job) -> CellMap: ...

    def order(self, rows: Batch, columns: Batch, job: _core.Job) -> Order | None:
        return None

    def fill(self, rows: Batch, columns: Batch, out: Values, job: _core.Job) -> None:
        self.inner.fill(rows, columns, out, job)
        self.finish(rows, columns, out, job)

    def finish(self, rows: Batch, columns: Batch, out: Values, job: _core.Job) -> None:
        apply = self.cell_map(rows, columns, job)
        in_strips(out, lambda strip: apply(out[strip], (strip, None), _ALL), job)

    def pair(self, s: String, t: String, job: _core.Job) -> float:
        value = np.array([[self.inner.pair(s, t, job)]])
        self.finish(Batch.of(s), Batch.of(t), value, job)
        return float(value[0, 0])

    def diag(self, strings: Batch, job: _core.Job) -> Values:
        values, apply = self.inner.diag(strings, job).copy(), self.cell_map(strings, strings, job)
        with finite():
            apply(values, _ALL, _ALL)
        return values

    def selects_directly(self, rows: Batch, columns: Batch, job: _core.Job) -> bool:
        directly = self.inner.selects_directly(rows, columns, job)
        return directly and self.order(rows, columns, job) is not None

    def select(self, rows: Batch, columns: Batch, query: Query, job: _core.Job) -> Selected:
        if len(rows) and len(columns) and self.selects_directly(rows, columns, job):
            search = _Search(self, rows, columns, query, job)
            selected = search.within() if query.k is None else search.nearest(query.k)
            if selected is not None:
                return selected
        return super().select(rows, columns, query, job)


class _Search:
    """Selects by the inner values, and proves that the mapped matrix would give the same.

    Rounding can map different inner values to one value, and that tie must go to the lower index.
    A row whose candidates do not settle this gets more of them, and at last all its cells.
    """

    def __init__(
        self, formula: Cellwise, rows: Batch, columns: Batch, query: Query, job: _core.Job
    ) -> None:
        order = formula.order(rows, columns, job)
        assert order is not None
        self.formula, self.order, self.query, self.job = formula, order, query, job
        self.rows, self.columns = rows, columns
        self.apply = formula.cell_map(rows, columns, job)

    def nearest(self, k: int) -> Selected | None:
        count, width = len(self.rows), len(self.columns)
        first_try = k + 4 + k // 4
        if first_try >= width:
            return None
        self.values, self.indices = np.empty((count, k)), np.empty((count, k), np.int64)
        found = self._candidates(self.rows, first_try, self.query.skip_diagonal)
        pending = self._settle(np.arange(count), *found, k)
        pending = np.setdiff1d(pending, self.order.odd_rows)
        for wanted in (8 * first_try, 64 * first_try):
            if len(pending) and 4 * wanted < width:
                parts = [pending[s] for s in spans(len(pending), 4 * _CANDIDATES_AT_ONCE // wanted)]
                left = [
                    self._settle(part, *self._candidates(self.rows.take(part), wanted, False), k)
                    for part in parts
                ]
                pending = np.concatenate(left)
        pending = np.union1d(pending, self.order.odd_rows)
        if len(pending):
            values, indices, _ = self._from_all_cells(pending, replace(self.query, k=k + 1))
            self._keep_best(pending, values.reshape(-1, k + 1), indices.reshape(-1, k + 1), k)
        return self.values.ravel(), self.indices.ravel(), np.arange(count + 1) * k

    def _candidates(self, rows: Batch, wanted: int, skip: bool) -> tuple[Values, Positions]:
        query = Query(wanted, 0.0, skip, float32=False)
        values, indices, _ = self.formula.inner.select(rows, self.columns, query, self.job)
        return values.reshape(-1, wanted), indices.reshape(-1, wanted)

    def _settle(self, rows: Positions, inner: Values, indices: Positions, k: int) -> Positions:
        """Answer `rows` from their candidates, and return those whose answer may be wrong."""
        odd = self.order.odd_columns[: k + 1]
        unsure = []
        for span in spans(len(rows), _CANDIDATES_AT_ONCE // inner.shape[1]):
            these = rows[span]
            values = np.pad(inner[span], ((0, 0), (0, len(odd))))
            seen = np.hstack([indices[span], np.broadcast_to(odd, (len(these), len(odd)))])
            with finite():
                self.apply(values, these[:, None], seen)
            if len(odd):
                seen[:, : -len(odd)][np.isin(indices[span], odd)] = len(self.columns)
            self._keep_best(these, values, seen, k)
            last, last_index = self._costs(self.values[these, -1]), self.indices[these, -1]
            unseen = self._bound_costs(inner[span, -1])
            lower_seen = (seen < last_index[:, None]).sum(axis=1)
            if self.query.skip_diagonal:
                lower_seen += these < last_index
            unsure.append(these[(unseen < last) | ((unseen == last) & (lower_seen < last_index))])
        return np.concatenate(unsure)

    def _keep_best(self, rows: Positions, values: Values, indices: Positions, k: int) -> None:
        """An index past the last column marks a cell to ignore, as the diagonal's are made to."""
        if self.query.skip_diagonal:
            indices[indices == rows[:, None]] = len(self.columns)
        self.values[rows], self.indices[rows] = best_k(
            values,
            indices,
            k,
            largest=self.formula.is_kernel,
            float32=self.query.float32,
            ignored=indices == len(self.columns),
        )

    def within(self) -> Selected | None:
        limit = self._costs(np.array([self.query.threshold]))[0]
        odd_cost = self._costs(np.array([self.order.odd_bound]))[0]
        if len(self.order.odd_columns) and odd_cost <= limit:
            return None
        query = replace(self.query, threshold=self._inner_threshold(limit), float32=False)
        values, indices, offsets = self.formula.inner.select(
            self.rows, self.columns, query, self.job
        )
        rows = np.repeat(np.arange(len(self.rows)), np.diff(offsets))
        with finite():
            self.apply(values, rows, indices)
        kept, odd = self._costs(values) <= limit, self.order.odd_rows
        if len(odd):
            more_values, more_indices, offsets = self._from_all_cells(odd, self.query)
            more_rows = np.repeat(odd, np.diff(offsets))
            more_kept = (more_rows != more_indices) | (not self.query.skip_diagonal)
            kept = np.concatenate([kept & ~np.isin(rows, odd), more_kept])
            rows = np.concatenate([rows, more_rows])
            values = np.concatenate([values, more_values])
            indices = np.concatenate([indices, more_indices])
        cells = np.flatnonzero(kept)
        cells = cells[np.argsort(rows[cells], kind="stable")]
        offsets = np.searchsorted(rows[cells], np.arange(len(self.rows) + 1))
        return values[cells], indices[cells], offsets

    def _inner_threshold(self, limit: float) -> float:
        """The worst inner value that can cost at most `limit`, by bisection over all floats."""
        sign = 1.0 if self.formula.inner.is_kernel else -1.0

        def value(rank: int) -> Values:
            return np.array([abs(rank)]).view(np.float64) * (sign if rank >= 0 else -sign)

        passes = int(np.finfo(np.float64).max.view(np.int64))
        fails = -passes - 1
        while passes - fails > 1:
            middle = (passes + fails) // 2
            if self._bound_costs(value(middle))[0] <= limit:
                passes = middle
            else:
                fails = middle
        return float(value(passes)[0])

    def _from_all_cells(self, rows: Positions, query: Query) -> Selected:
        query = replace(query, skip_diagonal=False)
        return Formula.select(self.formula, self.rows.take(rows), self.columns, query, self.job)

    def _bound_costs(self, inner: Values) -> Floats:
        with np.errstate(over="ignore", under="ignore"):
            return self._costs(self.order.bound(inner))

    def _costs(self, values: Values) -> Floats:
        return costs(values, self.formula.is_kernel, self.query.float32)
