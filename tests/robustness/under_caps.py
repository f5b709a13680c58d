"""Run calls under many limits on the address space, and print how each ended, as lines of JSON.

    python under_caps.py [KIB_A_STEP]

Each attempt is a fork of this process, which has computed nothing, so that the limit also meets
the first threads and the first linear algebra. The limit rises until the call succeeds or, with a
step, on to 600 MB for every kind of call, which takes long.
"""

import json
import os
import resource
import signal
import sys
import traceback
from functools import partial
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from all_measures import FAMILIES, affordable, changed
from calls import CALLS
from samples import texts

import gramian as gr

OUTCOMES = {0: "result", 10: "MemoryError", 11: "another exception", 12: "no recovery"}


def attempt(call, room):
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return OUTCOMES.get(code, f"exit code {code}")
    signal.alarm(60)  # ends a child that hangs
    code, before = 0, resource.getrlimit(resource.RLIMIT_AS)
    try:
        limit = psutil.Process().memory_info().vms + room
        try:
            resource.setrlimit(resource.RLIMIT_AS, (limit, before[1]))
            call()
        finally:
            resource.setrlimit(resource.RLIMIT_AS, before)
    except MemoryError:
        code = 12
        if gr.Spectrum(n=2)(["abab"]).tolist() == [[5]]:
            code = 10
    except BaseException:
        traceback.print_exc()
        code = 11
    finally:
        os._exit(code)


def outcomes(call, rooms, go_on):
    found = {}
    for room in rooms:
        found[room] = attempt(call, room)
        if found[room] == "result" and not go_on:
            break
    return found


def main(step=None):
    strings = texts(1100, 300, "etaoin shrdlu", shortest=30)
    calls = {
        f"{family}, {name}": partial(
            CALLS[name], changed(measure, n_jobs=2), affordable(measure, strings)
        )
        for family, measure in FAMILIES.items()
        for name in (CALLS if step else ["selection"])
    }
    calls["Nystroem"] = partial(gr.Nystroem(gr.Spectrum(n_jobs=2), 500).fit_transform, strings)
    calls["features"] = lambda: gr.Spectrum(n=(1, 6), n_jobs=2).fit(strings).feature_names()
    # Just past the core's margin of 32 MB, its work runs out of room at every stage in turn.
    quick = [0, 4, 32, 33, 34, 36, 40, 48, 64, 100, 170, 200, 260, 400, 800]
    rooms = (
        [kib << 10 for kib in range(0, 600 << 10, int(step))]
        if step
        else [mb << 20 for mb in quick]
    )
    for name, call in calls.items():
        print(json.dumps([name, outcomes(call, rooms, go_on=bool(step))]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
