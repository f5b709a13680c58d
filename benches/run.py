"""Run the benchmarks beside their peers, check the answers, and print a Markdown table.

python benches/run.py DATA [WORD ...]

With words, only the benchmarks whose `module.name` contains one of them run.
"""

import argparse
import importlib
from pathlib import Path

from harness import show


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    print("| workload | gramian | baseline | its time, memory | ratio | target | note |")
    print("|---|---|---|---|---|---|---|", flush=True)
    for path in sorted(Path(__file__).parent.glob("speed_*.py")):
        for benchmark in importlib.import_module(path.stem).BENCHMARKS:
            name = f"{path.stem}.{benchmark.__name__}"
            if not arguments.words or any(word in name for word in arguments.words):
                for row in benchmark(arguments.data):
                    print(show(row), flush=True)


if __name__ == "__main__":
    main()
