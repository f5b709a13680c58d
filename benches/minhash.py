"""The MinHash libraries, from raw strings to the pairs whose estimate reaches a threshold."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from peers import CORES

PERMUTATIONS = 128
# Bands that find about 95% of the pairs at each threshold.
BANDS = {0.8: 16, 0.5: 32}
Pairs = set[tuple[int, int]]


def shingles(text: str, n: int, unit: str) -> list[str]:
    if unit == "char":
        return [text[at : at + n] for at in range(len(text) - n + 1)]
    words = text.split()
    return list(map(" ".join, zip(*(words[at:] for at in range(n)), strict=False)))


def _batches(texts: list[str], n: int, unit: str) -> Iterator[list[list[str]]]:
    """Small batches stay in the cache, and all shingles at once would take gigabytes."""
    for first in range(0, len(texts), 200):
        yield [shingles(text, n, unit) for text in texts[first : first + 200]]


def _pairs(matches: Iterable[Iterable[int]]) -> list[tuple[int, int]]:
    return [(row, other) for row, found in enumerate(matches) for other in found if other < row]


def gaoya(texts: list[str], n: int, unit: str, threshold: float) -> Pairs:
    from gaoya.minhash import MinHashStringIndex

    bands = BANDS[threshold]
    index = MinHashStringIndex(
        32, threshold, bands, PERMUTATIONS // bands, analyzer=unit, ngram_range=(n, n)
    )
    index.par_bulk_insert_docs(list(range(len(texts))), texts)
    return set(_pairs(index.par_bulk_query(texts)))


def rensa(texts: list[str], n: int, unit: str, threshold: float) -> Pairs:
    from rensa import RMinHash, RMinHashLSH

    sketches: list[Any] = []
    for batch in _batches(texts, n, unit):
        sketches += RMinHash.from_token_sets(batch, PERMUTATIONS, 0)
    index = RMinHashLSH(threshold, PERMUTATIONS, BANDS[threshold])
    index.insert_many(sketches)
    candidates = _pairs(index.query_all(sketches))
    return {(a, b) for a, b in candidates if sketches[a].jaccard(sketches[b]) >= threshold}


def fastsketchlsh(texts: list[str], n: int, unit: str, threshold: float) -> Pairs:
    from FastSketchLSH import LSH, FastSimilaritySketch

    sketcher = FastSimilaritySketch(size=PERMUTATIONS, seed=0)
    sketches: NDArray[np.uint64] = np.vstack(
        [sketcher.batch(batch, num_threads=CORES) for batch in _batches(texts, n, unit)]
    )
    index = LSH(PERMUTATIONS, BANDS[threshold], num_threads=CORES)
    index.insert(sketches)
    pairs = np.array(_pairs(index.query(sketches))).reshape(-1, 2)
    estimates = (sketches[pairs[:, 0]] == sketches[pairs[:, 1]]).mean(axis=1)
    return set(map(tuple, pairs[estimates >= threshold].tolist()))


LIBRARIES: dict[str, Callable[[list[str], int, str, float], Pairs]] = {
    "gaoya": gaoya,
    "rensa": rensa,
    "FastSketchLSH": fastsketchlsh,
}
