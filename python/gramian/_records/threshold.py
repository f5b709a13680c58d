"""Where the scores of chance end.

Most candidates are no matches. Their scores make a hump whose upper side falls about
exponentially, and the matches, if there are any, lie spread out above it. The threshold is the
foot of that slope. Nothing here assumes that there is a second hump.
"""

import numpy as np

from gramian._records.comparison import Comparison, Pairs, Scores, ranks
from gramian._records.result import DOUBT

# Rows that differ more than they agree are never matched unasked.
LEAST = 0.5
# So few rows show no hump, and chance, such as a shared surname, reaches further than half.
_FEW_ROWS, _LEAST_OF_FEW = 30, 0.6
_STEPS = 100
# The slope is still steep while its density is this many times the mean density above it.
_STEEP = 3
# The slope has ended once it loses less than this share in a step, smoothed over a few steps.
_FLAT, _SMOOTHING = 0.08, 3.5
# Imagined matches, so that a slope with nothing above it ends too.
_IMAGINED = 2
_SAMPLE = 256


def automatic(comparison: Comparison, pairs: Pairs, k: int) -> float:
    few = len(comparison.left.all) < _FEW_ROWS
    start = round(_STEPS * max(_on_the_hump(comparison, pairs, k), _LEAST_OF_FEW if few else LEAST))
    if comparison.left is comparison.right:
        ends = np.minimum(pairs.a, pairs.b).astype(np.int64) << 32 | np.maximum(pairs.a, pairs.b)
        every = deciding = pairs.score[np.unique(ends, return_index=True)[1]]
    else:
        every, deciding = pairs.score, pairs.firsts().score
    step = foot(_histogram(deciding), knee(_histogram(every), min(start, _STEPS - 1)))
    # A ragged slope can seem to end early. Then the pairs above make long chains, not groups.
    while step < _STEPS - 1 and not _in_tight_clusters(comparison, pairs, step / _STEPS):
        step += 1
    return step / _STEPS


def announcement(comparison: Comparison, pairs: Pairs, threshold: float) -> str:
    """The threshold in words, with a caution where the scores hardly support it."""
    if len(comparison.left.all) < _FEW_ROWS:
        return f"Threshold {threshold:g}: a guess, from so few rows. Check the scores."
    best = pairs.firsts().score
    near = np.count_nonzero((np.abs(best - threshold) < DOUBT) & (best < 1))
    if near > max(_FEW_ROWS, np.count_nonzero(best >= threshold) / 4):
        return (
            f"Threshold {threshold:g}, chosen from the scores, but {near:,} rows score close to "
            f"it: matches and chance overlap. Compare more columns, or review the doubtful rows."
        )
    return f"Threshold {threshold:g}, chosen from the scores."


def _histogram(scores: Scores) -> Scores:
    # Equal rows say nothing about how alike the unequal matches are.
    return np.histogram(scores[scores < 1], _STEPS, (0, 1))[0].astype(np.float64)


def _on_the_hump(comparison: Comparison, pairs: Pairs, k: int) -> float:
    """The usual score of a row's last candidate, unless even those are matches."""
    last = pairs.score[ranks(pairs.a) == k - 1]
    usual = float(np.median(np.pad(last, (0, max(len(comparison.left.all), 1) - len(last)))))
    if usual <= LEAST or _in_tight_clusters(comparison, pairs, LEAST):
        return LEAST
    return usual


def _in_tight_clusters(comparison: Comparison, pairs: Pairs, threshold: float) -> bool:
    """Whether rows that pairs above `threshold` connect are mostly alike themselves."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs, count = pairs.at(pairs.score >= threshold), comparison.right.stop
    if not len(pairs.a):
        return True
    graph = coo_array((pairs.score, (pairs.a, pairs.b)), shape=(count, count))
    components = connected_components(graph, directed=False)[1][pairs.a]
    rng = np.random.default_rng(0)
    first, second = (np.lexsort((rng.random(len(components)), components)) for _ in range(2))
    sample = rng.integers(len(components), size=_SAMPLE)
    scores = comparison.scores(pairs.a[first[sample]], pairs.b[second[sample]])
    return bool(np.median(scores) >= max(threshold - DOUBT, LEAST))


def knee(counts: Scores, start: int) -> int:
    """The first step from `start` at which the counts stop being steep, beyond doubt.

    It works on cumulative counts, so a bump on the slope does not stop it.
    """
    above = counts[::-1].cumsum()[::-1] + _IMAGINED
    room = (1 - np.arange(_STEPS) / _STEPS) ** _STEEP
    best = start
    for step in range(start + 1, _STEPS):
        share = room[step] / room[best]
        surplus = above[step] - share * above[best]
        if surplus < 0:
            best = step
        elif surplus > 2 * np.sqrt(above[best] * share * (1 - share)):
            break
    return best


def foot(counts: Scores, step: int) -> int:
    """The first step from `step` at which the smoothed counts no longer fall."""
    reach = round(4 * _SMOOTHING)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / _SMOOTHING) ** 2)
    smooth = np.convolve(np.pad(counts, reach, "symmetric"), bell / bell.sum(), "valid")
    smooth += _IMAGINED / _STEPS
    while step < _STEPS - 1 and smooth[step] < smooth[step - 1] * (1 - _FLAT):
        step += 1
    return step
