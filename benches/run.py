"""Run the benchmarks beside their peers, check the answers, and print a Markdown table.

python benches/run.py DATA [WORD ...] [--quick] [--record]

With words, only the benchmarks whose `module.name.` contains one of them run.
"""

import argparse
import datetime
import importlib
import importlib.metadata
import json
import platform
import subprocess
import sys
import warnings
from dataclasses import asdict, replace
from pathlib import Path

from harness import FORK, Benchmark, Row, hurry, show
from peers import CORES
from report import RESULTS

import gramian
from gramian import _core

PACKAGES = "numpy scipy scikit-learn sparse_dot_topn sp_matmul_rs vclust gaoya rensa FastSketchLSH"


def record(name: str, rows: list[Row]) -> None:
    """Keep the results in results.json, which report.py makes the docs' tables from."""
    results = json.loads(RESULTS.read_text("utf-8")) if RESULTS.exists() else {"benchmarks": {}}
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.split(": ")[1] for line in lines if "model name" in line), "")
    results["machine"] = f"{CORES} cores of {processor}, with {_core.simd_path().upper()}"
    mash = subprocess.run(["mash", "--version"], capture_output=True, text=True, check=True)
    results["versions"] = {"gramian": gramian.__version__, "CPython": platform.python_version()}
    results["versions"] |= {name: importlib.metadata.version(name) for name in PACKAGES.split()}
    results["versions"]["Mash"] = mash.stdout.strip()
    kept = [asdict(replace(row, ours=None, peer=None)) for row in rows]
    for fields, row in zip(kept, rows, strict=True):
        fields["ratio"] = float(f"{row.ratio:.4g}")
        for side, run in [("ours", row.ours), ("peer", row.peer)]:
            fields[side] = run and {
                "seconds": float(f"{run.seconds:.4g}"),
                "megabytes": round(run.megabytes),
            }
    results["benchmarks"][name] = {"date": str(datetime.date.today()), "rows": kept}
    RESULTS.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", "utf-8")


def print_rows(benchmark: Benchmark, data: Path, recorded_as: str | None) -> None:
    # A dictionary has words that are shorter than n.
    warnings.simplefilter("ignore", gramian.InputWarning)
    rows = []
    for row in benchmark(data):
        print(show(row), flush=True)
        rows.append(row)
    if recorded_as:
        record(recorded_as, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("words", nargs="*")
    parser.add_argument("--quick", action="store_true", help=hurry.__doc__)
    parser.add_argument("--record", action="store_true", help=record.__doc__)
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
                process = FORK.Process(
                    target=print_rows,
                    args=(benchmark, arguments.data, name[:-1] if arguments.record else None),
                )
                process.start()
                process.join()
                if process.exitcode:
                    failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
