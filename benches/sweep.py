"""Where does the engine choose a route that takes over 1.5 times as long as the best one?

python benches/sweep.py DATA [WORD ...] [--all]

Each case is run as the engine likes, and then with each way of counting and of searching forced.
A forced route is stopped once it has lost. Times are the processor's, on one thread. With words,
only the cases whose description has all of them run.
"""

import argparse
import signal
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import corpora
import numpy as np

import gramian as gr
from gramian import _core

LIMIT = 1.5
# A shorter difference, in seconds, is noise.
NOTICEABLE = 0.03
# The number of strings and their length.
SHAPES = [(100, 30_000), (1_000, 3_000), (4_000, 800), (15_000, 100)]
ORDERS = {"char": (3, 5, 8, 13), "word": (1, 5), "dna-canonical": (8, 21)}
ASKS = ("matrix", "nearest", 0.45, 0.67, 0.9)


# The phases that tell routes apart.
PHASES = {
    "collecting counts": "tables",
    "partitioning": "long",
    "layout": "postings",
    "prefixes": "(trial)",
    "joining": "join",
    "ranking": "ranked",
    "planning": "cells",
}


class Case(NamedTuple):
    count: int
    length: int
    unit: str
    n: int
    ask: str | float

    def __str__(self) -> str:
        ask = self.ask if isinstance(self.ask, str) else f"within {self.ask}"
        return f"{self.count}x{self.length} {self.unit} n={self.n} {ask}"


class LostError(Exception):
    pass


def give_up(*_: Any) -> None:
    raise LostError


def cases() -> Iterator[Case]:
    for unit, orders in ORDERS.items():
        for (count, length), n, ask in product(SHAPES, orders, ASKS):
            # Nearly all pairs of such strings are within the lowest threshold.
            if (unit, n, ask) == ("char", 3, 0.45):
                continue
            if count <= 10_000 if ask == "matrix" else count > 1_000 or ask == 0.9:
                yield Case(count, length, unit, n, ask)
    yield from (Case(20_000, 1_000, "char", 5, threshold) for threshold in (0.49, 0.67, 0.89))


def routes(case: Case) -> list[tuple[str, str]]:
    counting = ["tables", "buckets", "shared", *["pairs"] * (case.count <= 1_000)]
    # Counting does not depend on the threshold.
    counting *= case.ask in ("matrix", 0.9)
    searches = (
        []
        if case.ask == "matrix" or case.count < 1_000
        else [("", s) for s in ("cells", "lists", "bounds")]
    )
    joins = [] if isinstance(case.ask, str) else [("shared", "join")]
    return [(route, "") for route in counting] + searches + joins


def run(case: Case, strings: _core.Strings, route: tuple[str, str]) -> tuple[float, Any, str]:
    start, job = time.process_time(), _core.Job.forcing(1, 1 << 30, *route)
    index = gr.Presence(case.n, unit=case.unit, normalize=True)._build().index(strings, job)
    shape = (case.count, case.count)
    if case.ask == "matrix":
        answer = np.empty(shape, np.float32)
        index.fill(None, _core.Sink.dense(answer), job)
    else:
        k, threshold = (10, 0.0) if case.ask == "nearest" else (None, case.ask)
        sink = _core.Sink.select(shape, k, threshold, True, True, False)
        index.fill(None, sink, job)
        answer = sink.take(job)[0]
    taken = dict.fromkeys(PHASES[phase] for phase, *_ in job.timings() if phase in PHASES)
    return time.process_time() - start, answer, " ".join(taken)


def race(case: Case, strings: _core.Strings) -> tuple[float, str, float, str]:
    """The time and the steps of the engine's choice, then the best route's time and name."""
    chosen, expected, taken = run(case, strings, ("", ""))
    best, name = chosen, "its own"
    for route in routes(case):
        try:
            signal.setitimer(signal.ITIMER_PROF, best / 1.2)
            seconds, answer, _ = run(case, strings, route)
            signal.setitimer(signal.ITIMER_PROF, 0)
        except LostError:
            continue
        assert np.array_equal(answer, expected), f"{route} differs in {case}"
        best, name = min((best, name), (seconds, " ".join(route).strip()))
    if chosen > LIMIT * best:
        # The first run may have paid for memory that the machine had not used lately.
        chosen = min(chosen, run(case, strings, ("", ""))[0])
    return chosen, taken, best, name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("words", nargs="*")
    parser.add_argument("--all", action="store_true", help="also list the good choices")
    arguments = parser.parse_args()
    signal.signal(signal.SIGPROF, give_up)
    novels, genomes = corpora.books(arguments.data, "english-novels")[0], corpora.bacteria()
    print("| case | chosen | its steps | best | its route | ratio |\n|---|---|---|---|---|---|")
    tried = slow = 0
    for case in cases():
        if not set(arguments.words) <= set(str(case).split()):
            continue
        whole = genomes if case.unit == "dna-canonical" else novels
        strings = _core.Strings(tuple(corpora.pieces(whole, case.count, case.length)), "X")
        chosen, taken, best, name = race(case, strings)
        is_slow = chosen > LIMIT * best and chosen - best > NOTICEABLE
        tried, slow = tried + 1, slow + is_slow
        if is_slow or arguments.all:
            cells = (case, f"{chosen:.2f} s", taken, f"{best:.2f} s", name, f"{chosen / best:.1f}")
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print(f"\n{slow} of {tried} choices take over {LIMIT} times as long as the best route.")


if __name__ == "__main__":
    main()
