"""Where the time of each dense workload goes, and how much of it only one thread can do.

python benches/phases.py DATA [NAME ...]
"""

import argparse
import statistics
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import peers
from harness import timed
from workloads import WORKLOADS

import gramian as gr
from gramian import _core
from gramian._runtime.outputs import dense_sink

REPEATS = 5
PHASES = {
    "reading": ["reading", "symbols"],
    "counting": ["counting", "collecting counts"],
    "layout": ["postings", "layout", "planning"],
    "pairs and writing": ["pairs", "mirroring"],
    "freeing": ["freeing"],
}


def phases(kernel: gr.Measure, strings: list[str], threads: int) -> Counter[str]:
    start, job = time.perf_counter(), _core.Job(threads, 1 << 30, None)
    columns = _core.Strings(tuple(strings), "X")
    seconds = Counter(reading=time.perf_counter() - start)
    result = np.empty((len(strings),) * 2, np.float32)
    index = kernel._index(columns, job)
    index.fill(None, dense_sink(result, job), job)
    for phase, taken, shared in job.timings():
        seconds.update({phase: taken, f"shared {phase}": shared, "shared": shared})
    seconds["freeing"] = -time.perf_counter()
    del index, columns
    seconds["freeing"] += time.perf_counter()
    seconds["all"] = time.perf_counter() - start
    return seconds


def least_time(call: Callable[..., object], *arguments: object) -> float:
    return min(timed(partial(call, *arguments))[0] for _ in range(REPEATS))


def median(runs: list[Counter[str]], *names: str) -> float:
    return statistics.median(sum(run[name] for name in names) for run in runs)


def serial(runs: list[Counter[str]], names: list[str]) -> float:
    return statistics.median(sum(run[n] - run[f"shared {n}"] for n in names) for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS))
    arguments = parser.parse_args()
    columns = [*PHASES, "copy the input", "fill the result", "one thread", "serial share"]
    print("In brackets, a phase's serial time as a share of the whole call on one thread.\n")
    print(f"| workload (ms) | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name in arguments.names:
        workload = WORKLOADS[name]
        strings, kernel = workload.load(arguments.data), workload.kernel()
        runs, alone = (
            [phases(kernel, strings, n) for _ in range(REPEATS)] for n in (peers.CORES, 1)
        )
        whole = median(alone, "all")
        floors = (
            least_time(lambda texts: "".join(texts).encode(), strings),
            least_time(np.ones, (len(strings),) * 2, np.float32),
        )
        cells = [
            *(
                f"{median(runs, *names) * 1e3:.0f} ({serial(runs, names) / whole:.1%})"
                for names in PHASES.values()
            ),
            *(f"{seconds * 1e3:.0f}" for seconds in (*floors, whole)),
            f"{statistics.median(run['all'] - run['shared'] for run in runs) / whole:.1%}",
        ]
        print(f"| {workload} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
