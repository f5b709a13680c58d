"""NumPy work on blocks: on the job's threads, open to Ctrl-C, and never overflowing in silence."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from gramian import _core
from gramian._types import Floats
from gramian._wrappers._batch import Values

T = TypeVar("T")

# A strip stays in cache from one NumPy call to the next.
_STRIP_CELLS = 1 << 17
_STRIPS_WORTH_THREADS = 8
_STEPS_WORTH_A_THREAD = 1 << 28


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
    if job.threads == 1 or len(strips) < _STRIPS_WORTH_THREADS:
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
        raise ValueError(
            "A value overflows: it is too large for the result's dtype. Give the kernel "
            "normalize=True, or lower t or the factor that scales it."
        ) from None


def rounded(values: Values, float32: bool) -> Floats:
    with finite():
        return values.astype(np.float32) if float32 else values


def abandonable(work: Callable[[], T], steps: int) -> T:
    """Run linear algebra, which cannot be interrupted, on a thread that Ctrl-C leaves behind."""
    if steps < _STEPS_WORTH_A_THREAD:
        return work()
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not outcome.done():
        wait([outcome], timeout=0.05)
    return outcome.result()


def product(left: Values, right: Values) -> Values:
    return abandonable(lambda: left @ right, left.size * right.shape[1] // 8)


def positive_eigenpairs(matrix: Values) -> tuple[Values, Values]:
    """The eigenvalues that are positive beyond rounding, and their vectors as columns."""
    values, vectors = abandonable(lambda: np.linalg.eigh(matrix), len(matrix) ** 3)
    kept = values > 1e-10 * values.max(initial=0)
    return values[kept], np.ascontiguousarray(vectors[:, kept])
