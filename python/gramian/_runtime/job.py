"""The threads, memory budget and progress bar of one public call."""

import itertools
import multiprocessing
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from types import TracebackType
from typing import Any

import joblib

from gramian import _core
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting, warn
from gramian._runtime.types import ProgressOption

_AUTO_DELAY = 2.0
# Threads beyond this many, or beyond the cores if there are more, would only use up memory.
_MOST_THREADS = 64
# Calls that run side by side, as under Dask's threads or in a server, share the cores.
_busy_threads: set[int] = set()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_busy_threads.clear)


def check_job_parameters(n_jobs: Any, progress: Any) -> None:
    if n_jobs is not None and checks.integer("n_jobs", n_jobs, -sys.maxsize) == 0:
        raise InputError(
            Setting("n_jobs", 0), " has no meaning. Use None for all cores, or a number of threads."
        )
    if not isinstance(progress, bool) and progress != "auto":
        raise InputError(Setting("progress", progress), " must be 'auto', True or False.")


def thread_count(n_jobs: int | None) -> int:
    if n_jobs is None:
        others = len(_busy_threads - {threading.get_ident()})
        share = _worker_share() or max(1, _cores() // (1 + others))
        _, configured = joblib.parallel.get_active_backend()
        return min(share, thread_count(configured)) if configured else share
    if n_jobs < 0:
        return max(1, _cores() + 1 + int(n_jobs))
    return (
        int(n_jobs) if n_jobs <= _MOST_THREADS else min(int(n_jobs), max(_MOST_THREADS, _cores()))
    )


def _cores() -> int:
    affinity = 0
    if sys.platform == "linux":
        affinity = len(os.sched_getaffinity(0))
    return _cores_given(affinity)


@lru_cache
def _cores_given(affinity: int) -> int:
    """Reading a container's quota is slow, so do it again only when the affinity changes."""
    return int(joblib.cpu_count())


def _worker_share() -> int | None:
    """The cores of one task inside a Dask or joblib worker, or None outside one."""
    if _in_dask_worker():
        return 1
    backend, _ = joblib.parallel.get_active_backend()
    if not backend.nesting_level:
        return 1 if _in_dask_process() else None
    if threading.current_thread() is not threading.main_thread():
        return 1
    # joblib tells a worker process its share through this variable.
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(share)) if share.isdecimal() else 1


def _in_dask_process() -> bool:
    """Dask's own scheduler starts a process for each core, and marks none of them."""
    if multiprocessing.parent_process() is None or "dask.multiprocessing" not in sys.modules:
        return False
    callers = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(frame.f_globals.get("__name__") == "dask.local" for frame in callers)


def _in_dask_worker() -> bool:
    """Dask gives a worker a thread for each of its cores, and runs a task on each."""
    if get_worker := getattr(sys.modules.get("distributed"), "get_worker", None):
        with suppress(ValueError):
            return get_worker() is not None
    return False


class _Count(threading.local):
    """How far this thread's call is through its blocks, if it works in blocks."""

    now: tuple[str, int, int] | None = None


_count = _Count()


@contextmanager
def counting(phase: str, total: int) -> Iterator[Callable[[], None]]:
    """Make the bar count `total` blocks, rather than start again for each phase of each."""
    if total < 2 or _count.now is not None:
        yield lambda: None
        return
    done = itertools.count(1)
    _count.now = (phase, 0, total)
    try:
        yield lambda: setattr(_count, "now", (phase, next(done), total))
    finally:
        _count.now = None


def silent(job: _core.Job) -> _core.Job:
    """A job for a side computation, whose progress and warnings are not the caller's concern."""
    return _core.Job(job.threads, job.working_memory, None)


class Running:
    """A context that gives a job, and at its end closes the bar and issues the job's warnings."""

    __slots__ = ("_bar", "_is_outermost", "_job", "_phase", "_progress", "_start")

    def __init__(self, n_jobs: int | None, progress: ProgressOption) -> None:
        self._progress = progress
        self._start = time.monotonic()
        self._bar: Any = None
        self._phase = ("", 0)
        budget = min(max(0, int(_working_memory() * 2**20)), sys.maxsize)
        self._job = _core.Job(thread_count(n_jobs), budget, self._show if progress else None)

    def __enter__(self) -> _core.Job:
        if self._progress is True:
            self._show("starting", 0, 0)
        self._is_outermost = threading.get_ident() not in _busy_threads
        _busy_threads.add(threading.get_ident())
        return self._job

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if self._is_outermost:
            _busy_threads.discard(threading.get_ident())
        messages = self._job.warnings()
        # The job refers back to this object, in a cycle that the collector cannot see.
        del self._job
        # An exception can leave a generator of blocks suspended in the middle of its count.
        _count.now = None
        if self._bar is not None:
            self._bar.close()
        if error is None:
            for message in messages:
                warn(*message.args)

    def _show(self, phase: str, done: int, total: int) -> None:
        if self._bar is None:
            waited = time.monotonic() - self._start >= _AUTO_DELAY
            wanted = self._progress is True or (waited and _is_interactive())
            if sys.stderr is None or not wanted:
                return
            self._bar = _open_bar()
        phase, done, total = _count.now or (phase, done, total)
        if (phase, total) != self._phase or done < self._bar.n:
            self._phase = (phase, total)
            self._bar.set_description_str(phase, refresh=False)
            self._bar.reset(total or 1)
        self._bar.update(done - self._bar.n)


def _working_memory() -> float:
    """scikit-learn's setting in MiB, without the second that importing it takes."""
    if "sklearn" not in sys.modules:
        return float(os.environ.get("SKLEARN_WORKING_MEMORY", 1024))
    import sklearn

    return float(sklearn.get_config()["working_memory"])


def _is_interactive() -> bool:
    return "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)()


def _open_bar() -> Any:
    from tqdm import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    return tqdm(total=1, leave=False, bar_format=layout)
