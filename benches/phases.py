"""Where the time of each dense workload goes, beside the least that the machine could take.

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
    "layout": ["postings", "layout"],
    "pairs and writing": ["pairs", "mirroring"],
}


def phases(kernel: gr.Measure, strings: list[str]) -> Counter[str]:
    start, job = time.perf_counter(), _core.Job(peers.CORES, 1 << 30, None)
    columns = _core.Strings(tuple(strings), "X")
    seconds = Counter(reading=time.perf_counter() - start)
    result = np.empty((len(strings),) * 2, np.float32)
    index = kernel._index(columns, job)
    index.fill(None, dense_sink(result, job), job)
    for phase, taken in job.timings():
        seconds[phase] += taken
    return seconds


def least_time(call: Callable[..., object], *arguments: object) -> float:
    return min(timed(partial(call, *arguments))[0] for _ in range(REPEATS))


def additions(kernel: gr.Measure, strings: list[str]) -> float:
    """Half the matrix, each feature by the fewer of scattered and 512-bit vector additions."""
    holders = np.bincount(kernel.fit(strings).features(strings).indices).astype(float)
    return float((holders * np.minimum(holders - 1, len(strings) / 512)).sum() / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--gigahertz", type=float, default=2.6, help="the processor's clock")
    arguments = parser.parse_args()
    columns = [*PHASES, "floor: copy the input", "floor: additions", "floor: fill the result"]
    print(f"| workload (ms) | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name in arguments.names:
        workload = WORKLOADS[name]
        strings, kernel = workload.load(arguments.data), workload.kernel()
        runs = [phases(kernel, strings) for _ in range(REPEATS)]
        seconds = [
            *(statistics.median(sum(run[p] for p in ps) for run in runs) for ps in PHASES.values()),
            least_time(lambda texts: "".join(texts).encode(), strings),
            additions(kernel, strings) / (arguments.gigahertz * 1e9 * peers.CORES),
            least_time(np.ones, (len(strings),) * 2, np.float32) / peers.CORES,
        ]
        print(f"| {workload} | {' | '.join(f'{s * 1e3:.0f}' for s in seconds)} |", flush=True)


if __name__ == "__main__":
    main()
