"""Where the scores of chance end.

Most candidates are no matches. Their scores make a hump whose upper side falls about
exponentially, and the matches, if there are any, lie spread out above it. The threshold is the
foot of that slope. Nothing here assumes that there is a second hump.
"""

import numpy as np

from gramian._records.comparison import Comparison, Pairs, Scores, ranks

# Rows that differ more than they agree are never matched unasked.
LEAST = 0.5
_STEPS = 100
# The slope is still steep while its density is this many times the mean density above it.
_STEEP = 3
# The slope has ended once it loses less than this share in a step, smoothed over a few steps.
_FLAT, _SMOOTHING = 0.08, 3.5
# Imagined matches, so that a slope with nothing above it ends too.
_IMAGINED = 2
_SAMPLE = 256


def automatic(comparison: Comparison, pairs: Pairs, k: int) -> float:
    start = round(_STEPS * _on_the_hump(comparison, pairs, k))
    if comparison.left is comparison.right:
        ends = np.minimum(pairs.a, pairs.b).astype(np.int64) << 32 | np.maximum(pairs.a, pairs.b)
        every = deciding = pairs.score[np.unique(ends, return_index=True)[1]]
    else:
        every, deciding = pairs.score, pairs.firsts().score
    return foot(_histogram(deciding), knee(_histogram(every), min(start, _STEPS - 1))) / _STEPS


def _histogram(scores: Scores) -> Scores:
    # Equal rows say nothing about how alike the unequal matches are.
    return np.histogram(scores[scores < 1], _STEPS, (0, 1))[0].astype(np.float64)


def _on_the_hump(comparison: Comparison, pairs: Pairs, k: int) -> float:
    """The usual score of a row's last candidate, unless even those are matches."""
    last = pairs.score[ranks(pairs.a) == k - 1]
    usual = float(np.median(np.pad(last, (0, max(len(comparison.left.all), 1) - len(last)))))
    if usual <= LEAST or _in_tight_clusters(comparison, pairs.at(pairs.score >= LEAST)):
        return LEAST
    return usual


def _in_tight_clusters(comparison: Comparison, pairs: Pairs) -> bool:
    """Whether connected rows are alike too. Chance connects rows that have nothing in common."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = comparison.right.stop
    graph = coo_array((pairs.score, (pairs.a, pairs.b)), shape=(count, count))
    components = connected_components(graph, directed=False)[1][pairs.a]
    rng = np.random.default_rng(0)
    first, second = (np.lexsort((rng.random(len(components)), components)) for _ in range(2))
    sample = rng.integers(len(components), size=_SAMPLE)
    scores = comparison.scores(pairs.a[first[sample]], pairs.b[second[sample]])
    return bool(np.median(scores) >= LEAST)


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
