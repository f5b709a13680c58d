"""Cutting a matrix into blocks, and the tasks that compute them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from operator import getitem
from typing import Any, TypeAlias
from uuid import uuid4

import numpy as np
from dask.array.core import Array
from dask.system import CPU_COUNT

from gramian import _core
from gramian._base.arithmetic import spans
from gramian._base.batch import Batch
from gramian._base.formula import BothWays, NodePath
from gramian._base.interface import featureless, warn_of_selection
from gramian._base.measure import Measure
from gramian._base.wrapper import (
    check_measure,
    checked_copy,
    formula_of,
    job_parameters,
    nested,
    result_type,
)
from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Setting
from gramian._runtime.inputs import as_strings
from gramian._runtime.job import Running
from gramian._runtime.types import Strings
from gramian._wrappers.centered import LessColumnMeans
from gramian._wrappers.definite import Definite
from gramian.dask import _tasks

Chunks: TypeAlias = int | tuple[int, int]
_Key: TypeAlias = tuple[str, int]
# A task computes at most this many chunks of the matrix, and unless it is one, this many bytes.
_MOST_CHUNKS = 9
_MOST_BYTES = 512 << 20


class Plan:
    """The graph's common start: the blocks of strings and what the measure learns."""

    def __init__(
        self, measure: Measure, X: Strings, Y: Strings | None, chunks: Chunks, k: int | None = None
    ) -> None:
        measure = _checked(measure)
        height, width = _checked_chunks(chunks)
        square = Y is None or Y is X
        rows = Batch(as_strings(X, "X"))
        columns = rows if Y is None or square else Batch(as_strings(Y, "Y"))
        self.dtype = result_type(measure)
        n_jobs, progress = job_parameters(measure)
        with Running(n_jobs, progress) as job:
            if k is not None:
                checks.neighbours(k, len(columns), others=Y is None)
                warn_of_selection(measure)
                self.featureless = featureless(measure, rows.strings, job)
            formula = formula_of(measure, NodePath("", columns), job)
            work = _tasks.Work(formula.detached(job), n_jobs, self.dtype)

        self._token = uuid4().hex
        self.work = (self.name("measure"), 0)
        self.graph: dict[Any, Any] = {self.work: work}
        self.asked_sizes = _sizes(len(rows), height), _sizes(len(columns), width)
        self.mirrors = square and formula.symmetric
        self.chunk_sizes = self.asked_sizes
        if self.mirrors or (square and k is not None):
            self.chunk_sizes = (min(self.asked_sizes),) * 2
        chunk_bytes = self.dtype.itemsize * self.chunk_sizes[0][0] * self.chunk_sizes[1][0]
        # Neighbours are too small for their bytes to matter.
        fitting = _MOST_BYTES // max(chunk_bytes, 1) if k is None else _MOST_CHUNKS
        self._most_chunks, self._threads = min(fitting, _MOST_CHUNKS), _threads()
        # Every block reads its strings again, so it spans several chunks each way if it can.
        self._side = next(filter(self._is_suited, (3, 2)), 1)
        self.row_sizes, self.column_sizes = (
            tuple(sum(sizes[at : at + self._side]) for at in range(0, len(sizes), self._side))
            for sizes in self.chunk_sizes
        )
        self.columns = self._blocks("columns", columns.strings, self.column_sizes, square)
        shared = square and self.row_sizes == self.column_sizes
        self.rows = self._blocks("rows", rows.strings, self.row_sizes, True) if not shared else []
        turned = {f for top in formula.walk() if isinstance(top, BothWays) for f in top.walk()}
        for centring in (f for f in formula.walk() if isinstance(f, LessColumnMeans)):
            key = centring.path.key
            if self.rows and centring in turned:
                self.rows = self._with_offsets(key, self.rows, self.row_sizes, columns.find(rows))
            self.columns = self._with_offsets(
                key, self.columns, self.column_sizes, columns.positions
            )
        self.rows = self.rows or self.columns

    def name(self, what: str) -> str:
        return f"gramian-{what}-{self._token}"

    def _is_suited(self, side: int) -> bool:
        down, across = (-(-len(sizes) // side) for sizes in self.chunk_sizes)
        blocks = down * (down + 1) // 2 if self.mirrors else down * across
        return side**2 <= self._most_chunks and blocks >= 3 * self._threads

    def chunks_of(self, axis: int, block: int) -> Iterator[tuple[int, slice]]:
        """The number of each chunk along one axis of a block, and its place in the block."""
        first = block * self._side
        return enumerate(_spans_of(self.chunk_sizes[axis][first : first + self._side]), first)

    def compute(
        self, name: str, step: Callable[[int, int], Callable[..., Any]]
    ) -> Iterator[tuple[int, int]]:
        """Enter `step(i, j)` of each pair of blocks that is no mirror image as ``(name, i, j)``."""
        below = [range(j if self.mirrors else 0, len(self.rows)) for j in range(len(self.columns))]
        # Longer strips index the columns less often, but every thread should get two tasks.
        longest = self._most_chunks // self._side**2
        length = max(min(sum(map(len, below)) // (2 * self._threads), longest), 1)
        strips = self.name("strip")
        for j, rows in enumerate(below):
            for span in spans(len(rows), length):
                chosen, key = rows[span], (strips, rows[span].start, j)
                steps = [step(i, j) for i in chosen]
                self.graph[key] = (
                    _tasks.strip,
                    steps,
                    self.work,
                    self.rows[chosen.start : chosen.stop],
                    self.columns[j],
                )
                for position, i in enumerate(chosen):
                    self.graph[name, i, j] = (getitem, key, position)
                    yield i, j

    def array(self, name: str, sizes: tuple[tuple[int, ...], ...], dtype: np.dtype[Any]) -> Array:
        meta = np.empty((0, 0), dtype)
        return Array(self.graph, name, sizes, meta=meta)  # type: ignore[no-untyped-call]

    def _blocks(
        self, side: str, strings: _core.Strings, sizes: tuple[int, ...], of_x: bool
    ) -> list[_Key]:
        keys = [(self.name(side), i) for i in range(len(sizes))]
        for key, span in zip(keys, _spans_of(sizes), strict=True):
            self.graph[key] = _tasks.Block(strings.items[span], "X" if of_x else "Y", span.start)
        return keys

    def _with_offsets(
        self, centring: str, blocks: list[_Key], sizes: tuple[int, ...], own: Any
    ) -> list[_Key]:
        """`blocks` with their means over all columns noted. `own` finds each among the columns."""
        sums, noted = (self.name(f"{what}-{len(self.graph)}") for what in ("sums", "centred"))
        count = sum(self.column_sizes)
        for j, span in enumerate(_spans_of(sizes)):
            parts = [(sums, i, j) for i in range(len(self.columns))]
            for part, fitted in zip(parts, self.columns, strict=True):
                self.graph[part] = (_tasks.sums, self.work, centring, fitted, blocks[j], own[span])
            self.graph[noted, j] = (_tasks.centred, blocks[j], centring, parts, own[span], count)
        return [(noted, j) for j in range(len(blocks))]


def _threads() -> int:
    """About how many tasks will run at once."""
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            return int(max(sum(distributed.default_client().nthreads().values()), CPU_COUNT))
    return int(CPU_COUNT)


def _checked(measure: Measure) -> Measure:
    measure = checked_copy(check_measure("measure", measure))
    if any(isinstance(part, Definite) for part in nested(measure)):
        raise InputError(
            "Definite needs the whole training matrix and whole rows, and a Dask task has only a "
            "block. Compute the measure inside it here and repair the result yourself, or use "
            "Nystroem(Definite(measure)), which repairs a sample."
        )
    return measure


def _checked_chunks(chunks: Any) -> tuple[int, int]:
    both = chunks if isinstance(chunks, tuple | list) and len(chunks) == 2 else (chunks, chunks)
    if not all(isinstance(size, int | np.integer) and not isinstance(size, bool) for size in both):
        raise InputTypeError(
            Setting("chunks", chunks), " must be a number of strings, or (rows, columns)."
        )
    if any(size < 1 and size != -1 for size in both):
        raise InputError(
            Setting("chunks", chunks), " must be at least 1, or -1 for all the strings."
        )
    return int(both[0]), int(both[1])


def _sizes(count: int, size: int) -> tuple[int, ...]:
    if size == -1 or size >= count:
        return (count,)
    return tuple(min(size, count - start) for start in range(0, count, size))


def _spans_of(sizes: tuple[int, ...]) -> list[slice]:
    return [slice(i * sizes[0], i * sizes[0] + size) for i, size in enumerate(sizes)]
