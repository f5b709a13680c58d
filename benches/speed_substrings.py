"""The all-substrings kernel, against R's kernlab (Debian: r-cran-kernlab) and as strings grow."""

import random
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import corpora
import numpy as np
from harness import Row, Run, measure
from workloads import WORKLOADS

import gramian as gr

# kernlab's lambda is one over our decay, and it ends every string with a newline.
KERNLAB = """
library(kernlab)
input <- file("stdin")
texts <- readLines(input)
close(input)
kernel <- stringdot(type = "exponential", lambda = 2, normalized = FALSE)
seconds <- system.time(values <- kernelMatrix(kernel, as.list(texts)))[["elapsed"]]
cat(sprintf("%.17g", c(seconds, values)))
"""
KERNEL = gr.Spectrum(n=(1, None), decay=0.5)


def pairs(count: int) -> int:
    return count * (count + 1) // 2


def kernlab(data: Path) -> Iterator[Row]:
    strings = corpora.sample(WORKLOADS["reuters"].load(data), 2_000)
    some = strings[:150]
    lines = "".join(f"{s}\n" for s in some)
    printed = subprocess.check_output(["Rscript", "-e", KERNLAB], input=lines, text=True)
    seconds, *values = map(float, printed.split())
    ours = measure(lambda: KERNEL([s + "\n" for s in strings]), lambda k: k[:150, :150].ravel())
    np.testing.assert_allclose(ours.answer, values, rtol=1e-8)
    peer = Run(seconds / pairs(len(some)) * pairs(len(strings)), 0, None)
    name, note = f"2,000 of reuters-r8, `{KERNEL!r}`", "kernlab's time scaled up from 150 strings"
    yield Row(name, ours, "kernlab", peer, peer.seconds / ours.seconds, 200, note=note)


def growth(data: Path) -> Iterator[Row]:
    short, long = (corpora.passages(data, 100, length) for length in (5_000, 50_000))
    small, large = measure(lambda: KERNEL(short), len), measure(lambda: KERNEL(long), len)
    name = f"100 passages of 50,000, `{KERNEL!r}`"
    yield Row(name, large, "of 5,000: time", small, large.seconds / small.seconds, 15, True)
    yield Row(name, large, "of 5,000: memory", small, large.megabytes / small.megabytes, 11, True)


def near_duplicates(data: Path) -> Iterator[Row]:
    count, length, rng = 500, 2_000, random.Random(0)
    unrelated = ["".join(rng.choices("ACGT", k=length)) for _ in range(count)]
    base = unrelated[0]
    places = rng.sample(range(length), count)
    panels = {
        "one-letter variants": [
            base[:i] + rng.choice("ACGT".replace(base[i], "")) + base[i + 1 :] for i in places
        ],
        "prefixes": [base[:end] for end in range(length - count, length)],
    }
    for kernel in gr.Spectrum(n=(1, None)), gr.Intersection(n=(1, None)):
        peer = measure(partial(kernel, unrelated), len, 3)
        for name, strings in panels.items():
            ours = measure(partial(kernel, strings), len, 3)
            name = f"{count} {name} of {length:,} bases, `{kernel!r}`"
            yield Row(name, ours, "unrelated: time", peer, ours.seconds / peer.seconds, 2, True)
            ratio = ours.megabytes / peer.megabytes
            yield Row(name, ours, "unrelated: memory", peer, ratio, 2, True)


BENCHMARKS = [kernlab, growth, near_duplicates]
