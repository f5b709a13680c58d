"""Print the longest wait for Ctrl-C in each family of measures, on large real input (Linux).

python benches/interrupts.py DATA [WORD ...]

A timer signal arrives every 10 ms, and its handler runs exactly where Ctrl-C's would. The longest
gap between two runs of the handler, on one thread, is the longest that any phase is deaf. Then
the call is interrupted for real on all cores, which adds the time to stop threads and free memory.
"""

import argparse
import contextlib
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import corpora
import numpy as np
from sklearn.base import clone

import gramian as gr
from gramian._runtime import job as _job

# A call that takes longer than this is cut short.
PATIENCE = 8.0


def longest_gap(call: Callable[[], Any]) -> tuple[float, str, float]:
    """The longest gap, the phase in which it ended, and how long the call ran."""
    # Processor time, so that other programs on the machine do not count.
    start, last = time.process_time(), time.thread_time()
    worst, phase = (0.0, ""), "reading"

    def note_phase(_: object, name: str, done: int, total: int) -> None:
        nonlocal phase
        phase = name

    def tick(*_: object) -> None:
        nonlocal last, worst
        now = time.thread_time()
        worst, last = max(worst, (now - last, phase)), now

    def tick_or_stop(*_: object) -> None:
        tick()
        if time.process_time() - start > PATIENCE:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    _job.Running._show = note_phase
    signal.signal(signal.SIGALRM, tick_or_stop)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    with contextlib.suppress(KeyboardInterrupt):
        result = call()  # noqa: F841 (freeing it is the caller's time)
        signal.setitimer(signal.ITIMER_REAL, 0)
    tick()
    return *worst, time.process_time() - start


def time_to_stop(call: Callable[[], Any], after: float) -> float:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    due = time.perf_counter() + after
    try:
        signal.setitimer(signal.ITIMER_REAL, after)
        call()
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        return time.perf_counter() - due
    return 0.0


def workloads(data: Path) -> dict[str, tuple[Any, Callable[[Any], Any]]]:
    books = corpora.books(data, "italian-authors")[0]
    whole, words = " ".join(books), corpora.words("ngerman")
    passages = [whole[i : i + 1000] for i in range(0, 10_000_000, 1000)]
    cosine = gr.Spectrum(n=3, normalize=True)

    def square(strings: list[str]) -> Callable[[Any], Any]:
        return lambda measure: measure(strings)

    def fitted(strings: list[str]) -> Callable[[Any], Any]:
        return lambda measure: measure.fit(strings).transform(strings[:3])

    def halves(measure: gr.Measure) -> Any:
        return measure([whole[: len(whole) // 2], whole[len(whole) // 2 :]])

    return {
        "counts, books": (gr.Intersection(n=(4, 8)), square(books)),
        "counts, two huge strings": (gr.Spectrum(n=12), halves),
        "counts, passages": (gr.Intersection(n=5), square(passages)),
        "counts, words": (cosine, lambda m: m.fit(words * 3).nearest()),
        "word n-grams": (gr.Presence(n=(1, 3), unit="word"), fitted(books)),
        "features": (
            gr.Intersection(n=6),
            lambda m: (m.fit(books).features(books), m.feature_names()),
        ),
        "explain": (gr.Spectrum(n=7), lambda m: m.explain(whole[:4_000_000], books)),
        "all substrings": (gr.Spectrum(n=(1, None), decay=0.5), fitted(books[:16])),
        "distributions": (gr.JensenShannon(n=5), square(passages)),
        "with a prior": (gr.KLDivergence(n=8), lambda m: m.fit(books).diag(books)),
        "parsing, books": (gr.ZivMerhav(), square(books)),
        "parsing, two huge strings": (gr.ZivMerhav("modified"), halves),
        "parsing, fitted": (gr.ZivMerhav("match-length"), fitted(books)),
        "block sorting": (gr.BlockSorting(), halves),
        "deflate": (gr.NCD("deflate"), halves),
        "zstd": (gr.NCD("zstd"), halves),
        "bzip2": (gr.Zipping("bzip2"), halves),
        "xz": (gr.NCD("xz"), halves),
        "mixture": (gr.CompressionJS(), halves),
        "sampled": (gr.CompressionJS("sampled"), halves),
        "shared segments": (gr.ContextJensenShannon(), fitted(books)),
        "cellwise": (gr.Exp(gr.Distance(cosine), t="median") + cosine, square(passages)),
        "cellwise, words": (gr.Distance(cosine), lambda m: m.fit(words).nearest()),
        "cellwise, within": (gr.Exp(cosine), lambda m: m.fit(passages).within(threshold=1.6)),
        "centred": (gr.Centered(gr.Hellinger()), square(passages)),
        "repaired": (gr.Definite(gr.Hellinger()), square(passages[:4000])),
        "Nyström": (cosine, lambda m: gr.Nystroem(m, 2000).fit_transform(words[::4])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    print("| workload | ran for | longest gap | in or after | longer of two stops |")
    print("|---|---|---|---|---|")
    for name, (measure, use) in workloads(arguments.data).items():
        if arguments.words and not any(word in name for word in arguments.words):
            continue
        alone = clone(measure).set_params(n_jobs=1)
        gap, phase, ran = longest_gap(lambda: use(alone))  # noqa: B023
        moments = np.array([0.1, 0.3]) * ran
        stop = max(time_to_stop(lambda: use(clone(measure)), at) for at in moments)  # noqa: B023
        print(f"| {name} | {ran:.1f} s | {gap:.2f} s | {phase} | {stop:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
