"""NumPy work on blocks: on the job's threads, open to Ctrl-C, and never overflowing in silence."""

import mmap
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from gramian import _core
from gramian._base.batch import Values
from gramian._runtime.errors import InputError, MemoryLimitError, Setting
from gramian._runtime.types import Floats

T = TypeVar("T")

# A strip stays in cache from one NumPy call to the next.
_STRIP_CELLS = 1 << 17
_STRIPS_WORTH_THREADS = 8
_STEPS_WORTH_A_THREAD = 1 << 28
# Under a limit on the address space, a Python thread that finds no room can hang its starter, and
# OpenBLAS ends the process. These are generous sizes for a stack with a heap, and for its buffers.
_ROOM_FOR_A_THREAD = 192 << 20
_ROOM_FOR_BLAS = 160 << 20


def spans(length: int, most: int) -> list[slice]:
    """Cut `range(length)` into the fewest near-equal slices of at most `most`."""
    count = -(-length // max(most, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def in_strips(block: Values, work: Callable[[slice], object], job: _core.Job) -> None:
    """Call `work` on slices that cover the rows of `block`."""

    def checked(strip: slice) -> None:
        with finite():
            work(strip)

    strips = spans(len(block), _STRIP_CELLS // max(block.shape[1], 1))
    worth_threads = job.threads > 1 and len(strips) >= _STRIPS_WORTH_THREADS
    if not (worth_threads and _has_room(job.threads * _ROOM_FOR_A_THREAD)):
        for strip in strips:
            checked(strip)
        return
    pool = ThreadPoolExecutor(job.threads)
    try:
        list(pool.map(checked, strips))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def finite() -> Iterator[None]:
    try:
        with np.errstate(over="raise", under="ignore"):
            yield
    except FloatingPointError:
        raise InputError(
            "A value overflows: it is too large for the result's dtype. Give the kernel ",
            Setting("normalize", True),
            ", or lower t or the factor that scales it.",
        ) from None


def rounded(values: Values, float32: bool) -> Floats:
    with finite():
        return values.astype(np.float32) if float32 else values


def _has_room(size: int) -> bool:
    """Whether so many bytes of address space are free. They are never touched."""
    try:
        mmap.mmap(-1, size, access=mmap.ACCESS_COPY).close()
    except OSError:
        return False
    return True


def abandonable(work: Callable[[], T], steps: int, size: int) -> T:
    """Run linear algebra, which cannot be interrupted, on a thread that Ctrl-C leaves behind.

    It takes about so many `steps`, and allocates `size` bytes.
    """

    def checked() -> T:
        if not _has_room(size + _ROOM_FOR_BLAS):
            raise MemoryLimitError(
                f"out of memory: could not get another {(size + _ROOM_FOR_BLAS) / 1e6:,.0f} MB for "
                f"linear algebra. Fit fewer strings, or lower n_components."
            )
        return work()

    if steps < _STEPS_WORTH_A_THREAD or not _has_room(_ROOM_FOR_A_THREAD):
        return checked()
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(checked())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not outcome.done():
        wait([outcome], timeout=0.05)
    return outcome.result()


def product(left: Values, right: Values) -> Values:
    cells = len(left) * right.shape[1]
    return abandonable(lambda: left @ right, cells * len(right) // 8, 8 * cells)


def least_eigenvalue(matrix: Values) -> float:
    """The least eigenvalue, or 0 if none is negative."""
    values = abandonable(lambda: np.linalg.eigvalsh(matrix), len(matrix) ** 3, matrix.nbytes)
    return float(values.min(initial=0))


def positive_eigenpairs(matrix: Values) -> tuple[Values, Values]:
    """The eigenvalues that are positive beyond rounding, and their vectors as columns."""
    values, vectors = abandonable(
        lambda: np.linalg.eigh(matrix), len(matrix) ** 3, 4 * matrix.nbytes
    )
    kept = values > 1e-10 * values.max(initial=0)
    return values[kept], np.ascontiguousarray(vectors[:, kept])
