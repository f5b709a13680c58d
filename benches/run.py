"""Run the benchmarks beside their peers, check the answers, and print a Markdown table.

python benches/run.py DATA [WORD ...] [--quick]

With words, only the benchmarks whose `module.name.` contains one of them run.
"""

import argparse
import importlib
import sys
import warnings
from pathlib import Path

from harness import FORK, Benchmark, hurry, show

import gramian


def print_rows(benchmark: Benchmark, data: Path) -> None:
    # A dictionary has words that are shorter than n.
    warnings.filterwarnings("ignore", ".*no evidence of likeness")
    for row in benchmark(data):
        print(show(row), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("words", nargs="*")
    parser.add_argument("--quick", action="store_true", help=hurry.__doc__)
    arguments = parser.parse_args()
    if arguments.quick:
        hurry()
    # Names are imported on first use, which would count as the memory of a first call.
    for public in gramian.__all__:
        getattr(gramian, public)
    print("| workload | gramian | baseline | its time, memory | ratio | target | note |")
    print("|---|---|---|---|---|---|---|", flush=True)
    failed = []
    for path in sorted(Path(__file__).parent.glob("speed_*.py")):
        for benchmark in importlib.import_module(path.stem).BENCHMARKS:
            name = f"{path.stem}.{benchmark.__name__}."
            if not arguments.words or any(word in name for word in arguments.words):
                # A process of its own, so that no benchmark inherits another's memory or state.
                process = FORK.Process(target=print_rows, args=(benchmark, arguments.data))
                process.start()
                process.join()
                if process.exitcode:
                    failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
