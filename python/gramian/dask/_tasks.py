"""What a worker does with blocks of strings. Nothing here needs Dask itself."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import sklearn
from numpy.typing import NDArray

from gramian import _core
from gramian._base.arithmetic import rounded
from gramian._base.batch import Batch, Positions, Values
from gramian._base.formula import Formula
from gramian._runtime.errors import MemoryLimitError
from gramian._runtime.job import Running
from gramian._runtime.outputs import Query, Selected, try_to_allocate
from gramian._runtime.selection import best_k, unmatched
from gramian._runtime.types import Floats
from gramian._wrappers.centered import LessColumnMeans, means

Neighbours: TypeAlias = tuple[Floats, Positions]
T = TypeVar("T")


class Block:
    """Some strings of X or Y. As a plain class, it is not searched by Dask for keys."""

    def __init__(
        self, items: tuple[Any, ...], name: str, first: int, notes: dict[str, Any] | None = None
    ) -> None:
        self.items, self.name, self.first, self.notes = items, name, first, notes or {}

    def __sizeof__(self) -> int:
        """Lets the scheduler weigh moving the strings against moving the work."""
        return sum(item.__sizeof__() for item in self.items)

    def batch(self) -> Batch:
        return Batch(_core.Strings(self.items, self.name, self.first), dict(self.notes))


class _Kept(threading.local):
    """A thread's last block of columns, with its indexes, until Dask drops that block."""

    def __init__(self) -> None:
        self._batches = WeakKeyDictionary[Block, Batch]()

    def batch(self, block: Block) -> Batch:
        if block not in self._batches:
            self._batches.clear()
            self._batches[block] = block.batch()
        return self._batches[block]


_kept = _Kept()


class Work:
    """A formula with the caller's settings."""

    def __init__(self, formula: Formula, n_jobs: int | None, dtype: np.dtype[Any]) -> None:
        self.formula, self.n_jobs, self.dtype = formula, n_jobs, dtype
        self.float32 = dtype.itemsize == 4
        self.working_memory = sklearn.get_config()["working_memory"]

    @contextmanager
    def on(self, rows: Block, columns: Block) -> Iterator[tuple[Batch, Batch, _core.Job]]:
        across = _kept.batch(columns)
        same = (rows.name, rows.first, rows.items) == (columns.name, columns.first, columns.items)
        down = across if same and rows.notes.keys() == columns.notes.keys() else rows.batch()
        with (
            sklearn.config_context(working_memory=self.working_memory),
            Running(self.n_jobs, progress=False) as job,
        ):
            yield down, across, job

    def query(self, k: int, choices: int, skip_diagonal: bool = False) -> Query:
        return Query(min(k, choices - skip_diagonal), 0.0, skip_diagonal, self.float32)

    def neighbours(self, selected: Selected, query: Query, columns: Block) -> Neighbours:
        values, indices, offsets = selected
        shape = (len(offsets) - 1, query.k or 0)
        return rounded(values, self.float32).reshape(shape), indices.reshape(shape) + columns.first


def strip(
    steps: list[Callable[[Work, Block, Block], T]], work: Work, rows: list[Block], columns: Block
) -> list[T]:
    """Take each step with its block of rows, against columns that are indexed once for all."""
    return [step(work, block, columns) for step, block in zip(steps, rows, strict=True)]


def matrix(work: Work, rows: Block, columns: Block) -> Floats:
    shape = (len(rows.items), len(columns.items))
    out = try_to_allocate(shape, work.dtype)
    if out is None:
        raise MemoryLimitError(
            f"A block of {shape[0]:,} by {shape[1]:,} values does not fit in this worker's "
            f"memory. Lower chunks."
        )
    with work.on(rows, columns) as (down, across, job):
        work.formula.write_to(down, across, _core.Sink.dense(out), job)
    return out


def best(work: Work, rows: Block, columns: Block, k: int, skip_diagonal: bool) -> Neighbours:
    query = work.query(k, len(columns.items), skip_diagonal)
    if query.k == 0:
        return np.empty((len(rows.items), 0), work.dtype), np.empty((len(rows.items), 0), np.int64)
    with work.on(rows, columns) as (down, across, job):
        return work.neighbours(work.formula.select(down, across, query, job), query, columns)


def best_both_ways(work: Work, rows: Block, columns: Block, k: int) -> list[Neighbours]:
    """The best of `columns` for `rows` and of `rows` for `columns`, from one pass."""
    with work.on(rows, columns) as (down, across, job):
        there, back = work.query(k, len(across)), work.query(k, len(down))
        for_rows = there.sink((len(down), len(across)), work.formula.is_kernel)
        for_columns = back.sink((len(across), len(down)), work.formula.is_kernel)
        for tile in work.formula.tiles(down, across, job):
            for_rows.put(tile.rows.start, tile.columns.start, tile.values, job)
            for_columns.put(tile.rows.start, tile.columns.start, tile.values, job, mirrored=True)
        return [
            work.neighbours(for_rows.take(job), there, columns),
            work.neighbours(for_columns.take(job), back, rows),
        ]


def merged(parts: list[Neighbours], k: int, largest: bool) -> Neighbours:
    values, indices = (np.hstack(arrays) for arrays in zip(*parts, strict=True))
    return best_k(values, indices, k, largest=largest)


def matched(found: Neighbours, featureless: NDArray[np.bool_]) -> Neighbours:
    return unmatched(*found, featureless)


def sums(work: Work, centring: str, fitted: Block, columns: Block, own: Positions) -> Values:
    centrings = (f for f in work.formula.walk() if isinstance(f, LessColumnMeans))
    formula = next(f for f in centrings if f.path.key == centring)
    with work.on(fitted, columns) as (down, across, job):
        return formula.sums(down, across, own - fitted.first, job)


def centred(block: Block, centring: str, parts: list[Values], own: Positions, count: int) -> Block:
    offsets = means(np.sum(parts, axis=0), own, count)
    return Block(block.items, block.name, block.first, block.notes | {centring: offsets})
