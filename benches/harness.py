"""Timing and peak memory of one call, each contender in a process of its own (Linux only)."""

import ctypes
import gc
import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

FORK = multiprocessing.get_context("fork")
REPEATS = 11
# Slow contenders stop repeating once they have taken this long.
PATIENCE = 8.0
# A first call pays for memory that the machine has not used lately, so it counts only if it is
# so long that this hardly matters.
LONG = 30.0


@dataclass
class Run:
    seconds: float
    """The median."""
    megabytes: float
    """The first call's peak resident memory, less what was there before and less the result."""
    answer: Any


@dataclass
class Row:
    """One line of the table. `ratio` is what `target` bounds, from below unless `at_most`."""

    workload: str
    ours: Run
    peer_name: str
    peer: Run | None
    ratio: float
    target: float | None
    at_most: bool = False
    note: str = ""


Benchmark: TypeAlias = Callable[[Path], Iterator[Row]]


def hurry() -> None:
    """Repeat less, and take the first call of what lasts some seconds."""
    global PATIENCE, LONG
    PATIENCE, LONG = 5.0, 3.0


def measure(
    call: Callable[[], Any],
    keep: Callable[[Any], Any] = lambda result: result,
    repeats: int = REPEATS,
) -> Run:
    """Time `call` in a forked process, and return `keep` of its result for checking."""
    receiver, sender = FORK.Pipe(duplex=False)
    child = FORK.Process(target=lambda: sender.send(_measure_here(call, keep, repeats)))
    child.start()
    sender.close()
    run: Run = receiver.recv()
    child.join()
    return run


def _measure_here(call: Callable[[], Any], keep: Callable[[Any], Any], repeats: int) -> Run:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status("VmRSS")
    seconds, result = timed(call)
    extra = _status("VmHWM") - before - getattr(result, "nbytes", 0)
    answer = keep(result)
    del result
    times = [seconds] if repeats == 1 or seconds > LONG else []
    while len(times) < repeats and sum(times) < PATIENCE:
        times.append(timed(call)[0])
    return Run(statistics.median(times), max(extra, 0) / 1e6, answer)


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def _status(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def cost(run: Run) -> str:
    taken = f"{run.seconds * 1e6:.3g} µs" if run.seconds < 1e-3 else f"{run.seconds:.3g} s"
    return f"{taken}, {run.megabytes:.0f} MB" if run.megabytes else taken


def show(row: Row) -> str:
    peer = cost(row.peer) if row.peer else ""
    verdict = ""
    if row.target is not None:
        met = row.ratio <= row.target if row.at_most else row.ratio >= row.target
        verdict = f"{'≤' if row.at_most else '≥'} {row.target:g}: {'met' if met else 'MISSED'}"
    ours = cost(row.ours)
    cells = [row.workload, ours, row.peer_name, peer, f"{row.ratio:.3g}", verdict, row.note]
    return f"| {' | '.join(cells)} |"
