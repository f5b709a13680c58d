"""A measure with what it learns fixed, so that any block of its matrix can be had on its own.

A wrapper becomes a tree of formulas with plain measures at the leaves. The same tree fills a
matrix at once, works through it in tiles, or travels to the workers of a cluster.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gramian import _core
from gramian._base.arithmetic import in_strips, rounded, spans
from gramian._base.batch import Batch, Values
from gramian._base.core_measure import CoreMeasure
from gramian._base.measure import Measure
from gramian._base.state import Index
from gramian._runtime.job import counting
from gramian._runtime.outputs import WORTH_CHECKING, Query, Selected, is_on_disk
from gramian._runtime.types import String

# Smaller tiles would be all overhead, and larger ones are no faster.
_LEAST_CELLS = 1 << 12
_MOST_CELLS = 1 << 24
# Learning and answering both need the fitted strings' matrix. For this few it is computed once.
FEW_STRINGS = 1024


@dataclass(frozen=True)
class NodePath:
    """Where a formula stands: its path from the root of the tree, and what it learns from."""

    key: str
    fitted: Batch | None

    def below(self, step: str) -> "NodePath":
        return NodePath(f"{self.key}/{step}", self.fitted)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker gets the strings of its own blocks only.
        return NodePath, (self.key, None)


class Tile(NamedTuple):
    rows: slice
    columns: slice
    values: Values
    """Overwritten by the next tile."""
    mirrored: bool
    """Whether the transpose is a tile too."""


class Formula(ABC):
    """Methods that take `rows` and `columns` do half the work if these are the same object."""

    def __init__(self, path: NodePath, *parts: "Formula", is_kernel: bool, symmetric: bool) -> None:
        self.path, self.parts = path, parts
        self.is_kernel, self.symmetric = is_kernel, symmetric

    @abstractmethod
    def fill(self, rows: Batch, columns: Batch, out: Values, job: _core.Job) -> None: ...

    @abstractmethod
    def pair(self, s: String, t: String, job: _core.Job) -> float: ...

    @abstractmethod
    def diag(self, strings: Batch, job: _core.Job) -> Values: ...

    def prepare(self, job: _core.Job) -> None:
        """Learn and build now whatever the first few new rows would otherwise wait for."""
        for part in self.parts:
            part.prepare(job)

    @property
    def spare_blocks(self) -> int:
        """How many arrays like `out` are alive beside it during `fill`."""
        return max((part.spare_blocks for part in self.parts), default=0)

    @property
    def fitted(self) -> Batch:
        assert self.path.fitted is not None
        return self.path.fitted

    def walk(self) -> Iterator["Formula"]:
        """Every formula of the tree, each after its parts."""
        for part in self.parts:
            yield from part.walk()
        yield self

    def detached(self, job: _core.Job) -> "Formula":
        """A copy that holds what the leaves learn, and none of the fitted strings."""
        for formula in self.walk():
            if isinstance(formula, Leaf):
                formula.learn(job)
        return deepcopy(self)

    def block(self, rows: Batch, columns: Batch, job: _core.Job) -> Values:
        out = np.empty((len(rows), len(columns)))
        self.fill(rows, columns, out, job)
        return out

    def tiles(
        self, rows: Batch, columns: Batch, job: _core.Job, whole_rows: bool = False
    ) -> Iterator[Tile]:
        """Cover the matrix within the working memory, of which half is left to the leaves."""
        per_cell = 16 * (1 + self.spare_blocks)
        whole = per_cell * len(rows) * len(columns)
        cells = min(max(_budget(whole, job) // per_cell, _LEAST_CELLS), _MOST_CELLS)
        half = self.symmetric and rows is columns and not whole_rows
        # Bands of whole rows use the columns' own index. Square tiles read the fewest strings.
        reverses = any(isinstance(formula, BothWays) for formula in self.walk())
        if half or (reverses and not whole_rows):
            height = int(cells**0.5)
            width = max(height, cells // max(len(rows), 1)) if not half else height
        else:
            height, width = max(cells // max(len(columns), 1), 1), len(columns)
        buffer = np.empty(min(height, len(rows)) * min(width, len(columns)))
        downs, acrosses = spans(len(rows), height), spans(len(columns), width)
        count = len(downs) * (len(downs) + 1) // 2 if half else len(downs) * len(acrosses)
        with counting("blocks", count) as advance:
            for position, across in enumerate(acrosses):
                panel = columns.slice(across)
                for down in downs[: position + 1] if half else downs:
                    band = panel if rows is columns and down == across else rows.slice(down)
                    values = buffer[: len(band) * len(panel)].reshape(len(band), len(panel))
                    self.fill(band, panel, values, job)
                    yield Tile(down, across, values, half and down != across)
                    advance()

    def write_to(self, rows: Batch, columns: Batch, sink: _core.Sink, job: _core.Job) -> None:
        """Give `sink` every cell once."""
        array = sink.array
        on_disk = array is not None and is_on_disk(array, job)
        float32 = array is not None and array.dtype == np.float32
        if array is not None and array.size and not on_disk and not float32:
            spare = self.spare_blocks * array.nbytes
            if 2 * spare <= _budget(2 * spare, job, untouched=array.nbytes):
                return self.fill(rows, columns, np.asarray(array), job)
        for tile in self.tiles(rows, columns, job, whole_rows=on_disk):
            if float32:
                rounded(tile.values.max(keepdims=True), float32)
            sink.put(tile.rows.start, tile.columns.start, tile.values, job)
            if tile.mirrored:
                sink.put(tile.rows.start, tile.columns.start, tile.values, job, mirrored=True)

    def select(self, rows: Batch, columns: Batch, query: Query, job: _core.Job) -> Selected:
        sink = query.sink((len(rows), len(columns)), self.is_kernel)
        self.write_to(rows, columns, sink, job)
        return sink.take(job)

    def selects_directly(self, rows: Batch, columns: Batch, job: _core.Job) -> bool:
        """Whether `select` is left to the core, which need not visit every pair."""
        return False


class Leaf(Formula):
    """A measure that wraps no other."""

    def __init__(self, path: NodePath, measure: Measure) -> None:
        super().__init__(path, is_kernel=measure.is_kernel, symmetric=measure.is_symmetric)
        self._measure = measure
        self._learned_state: bytes | None = None
        self._pointwise: _core.Measure | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_pointwise": None}

    def learn(self, job: _core.Job) -> None:
        """Take from the fitted strings all that is needed to do without them."""
        can_learn = self.path.fitted is not None or self._measure._needs_fit
        if self._measure._learns and can_learn and self._learned_state is None:
            index = self._index(self.fitted, job)
            assert isinstance(index, _core.Index)
            self._learned_state = index.learned_state(job)

    def _core_measure(self, job: _core.Job) -> _core.Measure:
        if self._pointwise is None:
            self.learn(job)
            assert isinstance(self._measure, CoreMeasure)
            self._pointwise = self._measure._knowing(self._learned_state)
        return self._pointwise

    def _index(self, columns: Batch, job: _core.Job) -> Index:
        def build() -> Index:
            if self._measure._learns and columns is not self.path.fitted:
                return self._core_measure(job).index(columns.strings, job)
            return self._measure._index(columns.strings, job)

        return columns.cached(self.path.key, "index", build)

    def prepare(self, job: _core.Job) -> None:
        self._index(self.fitted, job).prepare(job)

    def write_to(self, rows: Batch, columns: Batch, sink: _core.Sink, job: _core.Job) -> None:
        self._index(columns, job).fill(None if rows is columns else rows.strings, sink, job)

    def fill(self, rows: Batch, columns: Batch, out: Values, job: _core.Job) -> None:
        def compute() -> Values:
            self.write_to(rows, columns, _core.Sink.dense(out), job)
            return out

        if rows is columns is self.path.fitted and len(rows) <= FEW_STRINGS:
            out[:] = rows.cached(self.path.key, "matrix", lambda: compute().copy())
        else:
            compute()

    def pair(self, s: String, t: String, job: _core.Job) -> float:
        if self._measure._learns:
            return self._core_measure(job).pair(s, t, job)
        return self._measure._pair(s, t, job)

    def diag(self, strings: Batch, job: _core.Job) -> Values:
        if self._measure._learns:
            return self._core_measure(job).diag(strings.strings, job)
        return self._measure._diag(strings.strings, job)

    def selects_directly(self, rows: Batch, columns: Batch, job: _core.Job) -> bool:
        return True


class BothWays(Formula):
    """d(s, t) + d(t, s)."""

    def __init__(self, inner: Formula) -> None:
        super().__init__(inner.path, inner, is_kernel=inner.is_kernel, symmetric=True)
        self._inner = inner

    @property
    def spare_blocks(self) -> int:
        return 1 + self._inner.spare_blocks

    def fill(self, rows: Batch, columns: Batch, out: Values, job: _core.Job) -> None:
        self._inner.fill(rows, columns, out, job)
        back = out.copy() if rows is columns else self._inner.block(columns, rows, job)
        in_strips(out, lambda strip: np.add(out[strip], back[:, strip].T, out=out[strip]), job)

    def pair(self, s: String, t: String, job: _core.Job) -> float:
        return self._inner.pair(s, t, job) + self._inner.pair(t, s, job)

    def diag(self, strings: Batch, job: _core.Job) -> Values:
        return 2 * self._inner.diag(strings, job)


def _budget(wanted: int, job: _core.Job, untouched: int = 0) -> int:
    """The working memory, or less if a container would not let us touch `wanted` bytes of it."""
    if wanted < WORTH_CHECKING:
        return job.working_memory
    return min(job.working_memory, max(_core.available_memory() - untouched, 0) // 2)


def symmetrised(formula: Formula) -> Formula:
    return formula if formula.symmetric else BothWays(formula)
