"""Without the whole matrix: nearest neighbours, one new sentence, and tiny inputs."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import corpora
import numpy as np
import peers
import sp_matmul_rs
from harness import Row, Run, measure, timed
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn
from workloads import WORKLOADS

import gramian as gr
from gramian._cli.commands.demo import NAMES


def each(call: Callable[[Any], Any], arguments: list[Any]) -> Run:
    """The mean time of one call, and all the answers."""
    run = measure(lambda: [call(argument) for argument in arguments])
    return Run(run.seconds / len(arguments), 0, np.array(run.answer))


def nearest_words(_: Path) -> Iterator[Row]:
    words, kernel = corpora.words(), gr.Spectrum(n=3, normalize=True, dtype=np.float32)

    def top_n(product: Callable[..., Any]) -> Any:
        rows = normalize(peers.features(kernel, words))
        return product(rows, rows.T.tocsr(), 11, sort=True, n_threads=peers.CORES)

    def without_self(found: Any) -> np.ndarray:
        values = np.zeros((len(words), 11), np.float32)
        values[np.arange(11) < np.diff(found.indptr)[:, None]] = found.data
        return values[:, 1:]

    ours = measure(lambda: kernel.fit(words).nearest(k=10)[0])
    name = f"ten nearest of {len(words):,} words, normalised `Spectrum(n=3)`"
    rivals = [
        ("sp_matmul_rs", sp_matmul_rs.sp_matmul_topn, 8),
        ("sparse_dot_topn", sp_matmul_topn, 10),
    ]
    for rival, product, target in rivals:
        peer = measure(partial(top_n, product), without_self)
        np.testing.assert_allclose(ours.answer, peer.answer, atol=1e-6)
        yield Row(name, ours, rival, peer, peer.seconds / ours.seconds, target)


def names(count: int) -> list[str]:
    """Pairs of the dictionary's proper names, a few of them common and most of them rare."""
    rng = random.Random(0)
    proper = [word for word in corpora.words() if word.istitle() and "'" not in word]
    rng.shuffle(proper)
    first, last = (
        rng.choices(pool, [1 / (rank + 30) for rank in range(len(pool))], k=count)
        for pool in (proper[:5000], proper[::-1])
    )
    return [f"{a} {b}" for a, b in zip(first, last, strict=True)]


def within_names(_: Path) -> Iterator[Row]:
    strings, stride = names(1_000_000), 100
    kernel = gr.Spectrum(n=3, normalize=True, dtype=np.float32)
    ours = measure(lambda: kernel.fit(strings).within(threshold=0.8), lambda m: m[::stride])
    # Enough for every row, with the string itself and those just below the threshold.
    most = 2 * int(np.diff(ours.answer.indptr).max()) + 100

    def some_rows() -> tuple[float, Any]:
        counting, rows = timed(lambda: normalize(peers.features(kernel, strings)))
        turning, columns = timed(lambda: rows.T.tocsr())
        options = {"threshold": 0.7999, "n_threads": peers.CORES}
        multiplying, found = timed(lambda: sp_matmul_topn(rows[::stride], columns, most, **options))
        return counting + turning + stride * multiplying, found

    seconds, found = measure(some_rows, repeats=1).answer
    found[np.arange(found.shape[0]), np.arange(0, len(strings), stride)] = 0
    # The peer's rounding decides the pairs that are at the threshold.
    differences = abs(found - ours.answer).data
    assert ((differences < 1e-6) | (abs(differences - 0.8) < 2e-4)).all()
    name = "pairs within 0.8 among a million generated names, normalised `Spectrum(n=3)`"
    note = f"the peer's product is scaled up from one row in {stride}"
    peer = Run(seconds, 0, None)
    yield Row(name, ours, "sparse_dot_topn", peer, seconds / ours.seconds, 20, note=note)


def nearest_passages(data: Path) -> Iterator[Row]:
    passages, kernel = corpora.passages(data, 70_000, 1_000), WORKLOADS["passages"].kernel()
    dense = measure(lambda: kernel(passages[:10_000]), len)
    ours = measure(lambda: kernel.fit(passages).nearest(k=10)[0], lambda best: best[:20].copy())
    rows = measure(lambda: kernel(passages[:20], passages), repeats=1).answer
    np.fill_diagonal(rows, 0)
    np.testing.assert_array_equal(ours.answer, -np.sort(-rows)[:, :10])
    name, ratio = "ten nearest of 70,000 passages", ours.seconds / 7**2 / dense.seconds
    yield Row(name, ours, "the dense 10,000, for each pair", dense, ratio, 1, at_most=True)


def one_sentence(data: Path) -> Iterator[Row]:
    fitted, kernel = WORKLOADS["dsl"].load(data), gr.Intersection(n=(3, 5), dtype=np.float32)
    new = [
        " ".join(s.split()) for s in corpora.sample(corpora.rows(data, "dsl2015", "test")[0], 300)
    ]
    counter = peers.vectorizer(kernel)
    counts = counter.fit_transform(fitted)
    most = peers.most_of(counts)
    starts = np.cumsum(most, dtype=np.int32) - most
    columns = peers.unary(counts, most).T.tocsr()
    peer = each(
        lambda s: (peers.unary(counter.transform([s]), most, starts) @ columns).toarray(), new
    )
    kernel.fit(fitted)
    ours = each(lambda s: kernel.transform([s]), new)
    np.testing.assert_array_equal(ours.answer, peer.answer)
    name = "one sentence against dsl2015 train, `Intersection(n=(3, 5))`"
    yield Row(name, ours, "fitted `CountVectorizer`, SciPy", peer, peer.seconds / ours.seconds, 5)


def tiny(_: Path) -> Iterator[Row]:
    def histogram(s: str) -> Counter[str]:
        return Counter(s[i : i + 2] for i in range(len(s) - 1))

    def one_liner(s: str, t: str) -> int:
        return sum((histogram(s) & histogram(t)).values())

    def counted_once(names: tuple[str, ...]) -> list[list[int]]:
        histograms = [histogram(name) for name in names]
        return [[sum((a & b).values()) for b in histograms] for a in histograms]

    kernel, pairs = gr.Intersection(n=2), [(s, t) for s in NAMES for t in NAMES] * 10
    ours, peer = each(lambda p: kernel.pair(*p), pairs), each(lambda p: one_liner(*p), pairs)
    np.testing.assert_array_equal(ours.answer, peer.answer)
    yield Row("`pair` of two names", ours, "`Counter`", peer, peer.seconds / ours.seconds, 2)
    ours, peer = each(kernel, [NAMES] * 100), each(counted_once, [NAMES] * 100)
    np.testing.assert_array_equal(ours.answer, peer.answer)
    baseline = "`Counter`, each name counted once"
    yield Row("36 by 36 names", ours, baseline, peer, peer.seconds / ours.seconds, 30)


BENCHMARKS = [nearest_words, within_names, nearest_passages, one_sentence, tiny]
