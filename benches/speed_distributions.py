"""The measures on distributions, as multiples of `Intersection`'s time and against SciPy."""

from collections import Counter
from collections.abc import Iterator
from math import log, sqrt
from pathlib import Path

import corpora
import numpy as np
from harness import Row, measure
from scipy.spatial.distance import pdist, squareform
from sklearn.feature_extraction.text import CountVectorizer
from workloads import WORKLOADS

import gramian as gr

TARGETS = [
    (gr.Bhattacharyya(n=5), 4),
    (gr.KLDivergence(n=5), 4),
    (gr.JensenShannon(n=5), 3),
    (gr.JensenShannon(n=5, weighting="length"), 6),
    (gr.JensenShannon(n=5, weighting="counts"), 6),
    (gr.JensenTsallis(n=5, q=1.5), 6),
]


def by_definition(kind: gr.Measure, s: Counter[str], t: Counter[str], cells: int) -> float:
    total_s, total_t = s.total(), t.total()
    shared = [(s[gram], t[gram]) for gram in s.keys() & t.keys()]
    if isinstance(kind, gr.Bhattacharyya):
        return sum(sqrt(a * b / total_s / total_t) for a, b in shared)
    if isinstance(kind, gr.KLDivergence):
        grams, prior = list(s.keys() | t.keys()), kind.smoothing
        p, q = (np.array([c[g] for g in grams] + [0]) + prior for c in (s, t))
        p, q = p / (total_s + prior * cells), q / (total_t + prior * cells)
        return float(p * np.log(p / q) @ np.append(np.ones(len(grams)), cells - len(grams)))
    both, power = total_s + total_t, getattr(kind, "q", 1)
    divisors = {"uniform": (2 * total_s, 2 * total_t), "length": (both, both), "counts": (1, 1)}
    masses = np.array(shared).reshape(-1, 2) / divisors[kind.weighting]

    def entropy(x: float) -> float:
        return x * log(x) if power == 1 else x**power / (power - 1)

    return sum(entropy(x + y) - entropy(x) - entropy(y) for x, y in masses)


def multiples(data: Path) -> Iterator[Row]:
    strings = WORKLOADS["reuters"].load(data)
    counts = [Counter(s[i : i + 5] for i in range(len(s) - 4)) for s in strings]
    cells = len(set().union(*counts)) + 1
    for kind, target in TARGETS:
        name = f"7,674 articles, `{kind!r}`"
        kind.set_params(dtype=np.float32)
        base = measure(lambda: WORKLOADS["reuters"].kernel()(strings), len)
        run = measure(lambda kind=kind: kind(strings), lambda matrix: matrix[::500, 1::500].copy())
        expected = [
            [by_definition(kind, s, t, cells) for t in counts[1::500]] for s in counts[::500]
        ]
        np.testing.assert_allclose(run.answer, expected, rtol=1e-6, atol=1e-9)
        yield Row(name, run, "`Intersection`", base, run.seconds / base.seconds, target, True)


def scipy_pdist(data: Path) -> Iterator[Row]:
    strings = corpora.sample(WORKLOADS["reuters"].load(data), 2_000)
    counter = CountVectorizer(analyzer="char", ngram_range=(2, 2), lowercase=False, dtype=float)
    histograms = counter.fit_transform(strings).toarray()
    peer = measure(lambda: pdist(histograms, "jensenshannon"))
    ours = measure(lambda: gr.JSDivergence(n=2)(strings))
    np.testing.assert_allclose(ours.answer, squareform(peer.answer) ** 2, rtol=1e-10, atol=1e-12)
    name = "2,000 of reuters-r8, `JSDivergence(n=2)`"
    yield Row(name, ours, "`pdist` on ready histograms", peer, peer.seconds / ours.seconds, 30)


BENCHMARKS = [multiples, scipy_pdist]
