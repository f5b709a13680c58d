"""`dedupe`: average linkage of the candidates, cut where the merges are thinnest."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gramian._records.comparison import Comparison, Pairs
from gramian._records.encoding import Numbers, Positions, Scores
from gramian._records.search import Targets
from gramian._runtime.errors import InputError, Setting

_THRESHOLDS = np.arange(36, 100) / 100
# The merges are followed this far down, to see the slope below the lowest threshold.
_FLOOR = 0.28
# What is assumed of the threshold, and the width over which merges are counted.
_USUAL, _DEVIATION, _BANDWIDTH = 0.58, 0.2, 0.045
_PSEUDOCOUNT = 2.0
# What it costs, in the logarithm of the merges' density, to cut through every group, and to get
# one reviewed pair wrong.
_CUT_COST, _LABEL_COST = 8.0, 0.1
_MIN_SLOPE, _MAX_SLOPE = 18.0, 40.0
_RANDOM_PAIRS = 200


class Grouping(NamedTuple):
    groups: Numbers
    """For each node, the first node of its group."""
    pairs: Pairs
    """All that were scored, each once."""
    threshold: float
    even: float
    slope: float
    """The log odds of a pair are ``slope * (score - even)``."""


def group(
    comparison: Comparison,
    pairs: Pairs,
    labels: Pairs,
    threshold: float | None,
    k: int,
    targets: Callable[[Numbers], Targets],
) -> Grouping:
    """`pairs` are the `k` scored candidates of each node."""
    count, nothing = len(comparison.left.all), Pairs.joined([])
    same, apart = labels.at(labels.score > 0), labels.at(labels.score == 0)
    if _breaks(components(same, count), apart):
        raise InputError(
            Setting("labels"),
            " call two rows different that a chain of other labels calls the same. Check them.",
        )
    floor = _FLOOR if threshold is None else min(threshold, _FLOOR)
    pairs = _past_large_groups(
        comparison, pairs, _USUAL if threshold is None else threshold, k, targets
    )
    merges = comparison.merges(pairs, nothing, floor)
    even = _valley(comparison, pairs, merges, labels)
    slope, threshold = _slope(merges, even), even if threshold is None else threshold

    if len(apart.a):
        merges = comparison.merges(pairs, apart, threshold)
    groups = components(Pairs.joined([merges.at(merges.score >= threshold), same]), count)
    if len(same.a) and (_breaks(groups, apart) or _mixes_keys(comparison, groups)):
        forced = Pairs.joined([same._replace(score=same.score * np.inf), pairs])
        groups = components(comparison.merges(forced, apart, threshold), count)
    reviewed = comparison.scored(same.at(same.a != same.b))
    return Grouping(groups, Pairs.joined([pairs, reviewed]).distinct(), threshold, even, slope)


def components(edges: Pairs, count: int) -> Numbers:
    """For each node, the first that `edges` connect it with."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(edges.a), bool), (edges.a, edges.b)), shape=(count, count))
    numbers = connected_components(graph, directed=False)[1]
    first: Numbers = np.unique(numbers, return_index=True)[1].astype(np.uint32)[numbers]
    return first


def _breaks(groups: Numbers, apart: Pairs) -> bool:
    return bool((groups[apart.a] == groups[apart.b]).any())


def _mixes_keys(comparison: Comparison, groups: Numbers) -> bool:
    for keys in comparison.left.keys.T:
        both = np.unique(groups[keys > 0].astype(np.int64) << 32 | keys[keys > 0])
        if len(np.unique(both >> 32)) < len(both):
            return True
    return False


def _past_large_groups(
    comparison: Comparison,
    pairs: Pairs,
    threshold: float,
    k: int,
    targets: Callable[[Numbers], Targets],
) -> Pairs:
    """Where a row's candidates are all in its group, there may be more: look past the group."""
    side, latest = comparison.left, pairs
    pairs, before = pairs.undirected(), len(side.all) + 1
    while (np.bincount(latest.a[latest.score >= threshold]) == k).any():
        groups = components(comparison.merges(pairs, Pairs.joined([]), threshold), len(side.all))
        inside = np.bincount(latest.a[groups[latest.a] == groups[latest.b]], minlength=len(groups))
        crowded, leaders = np.unique(groups[inside == k]), np.unique(groups[side.filled])
        if not len(crowded) or len(leaders) >= before:
            break
        latest = comparison.scored(comparison.candidates(crowded, targets(leaders), k))
        pairs, before = Pairs.joined([pairs, latest]).undirected(), len(leaders)
    return pairs.at(pairs.score > 0)


def _density(merges: Pairs, scores: Scores) -> Scores:
    """The logarithm of how many merges are near each score."""
    counts, edges = np.histogram(merges.score, 200, (0, 1))
    middles = edges[:-1] + edges[1] / 2
    bell = np.exp(-0.5 * ((scores[:, None] - middles) / _BANDWIDTH) ** 2)
    density: Scores = np.log((bell * counts).sum(axis=1) + _PSEUDOCOUNT)
    return density


def _valley(comparison: Comparison, pairs: Pairs, merges: Pairs, labels: Pairs) -> float:
    """The height between the merges of copies and those of chance.

    Few merges are no valley if they only carve up a continuum, in which rows are as close to
    other groups as to their own, or if any two rows score nearly as much.
    """
    count = len(comparison.left.all)
    density = _density(merges, _THRESHOLDS)
    # Above the last copies it is thin too, but that is no valley.
    costs = density - np.maximum.accumulate(density[::-1])[::-1] / 3
    costs += 0.5 * ((_THRESHOLDS - _USUAL) / _DEVIATION) ** 2
    steps = _THRESHOLDS[::3]
    cut, made = np.zeros(len(steps)), -1
    for i, step in enumerate(steps):
        if made != (made := int(np.count_nonzero(merges.score >= step))):
            groups = components(merges.at(slice(made)), count)
        close = pairs.at(pairs.score >= step)
        cut[i] = np.count_nonzero(groups[close.a] != groups[close.b]) / (len(close.a) + 10)
        wrong = np.count_nonzero((groups[labels.a] == groups[labels.b]) != labels.score)
        cut[i] = _CUT_COST * cut[i] ** 2 + _LABEL_COST * wrong
    costs += np.interp(_THRESHOLDS, steps, cut)
    return float(_THRESHOLDS[np.where(_least(comparison) <= _THRESHOLDS, costs, np.inf).argmin()])


def _least(comparison: Comparison) -> float:
    """A third of the way up from what any two rows score, unless all are copies of one."""
    nodes = comparison.left.filled
    if len(nodes) < 10:
        return 0.0
    a, b = np.random.default_rng(0).choice(nodes, (2, _RANDOM_PAIRS))
    usual = float(np.median(comparison.scores(a[a != b], b[a != b])))
    return usual + (1 - usual) / 3 if usual < 0.7 else 0.0


def _slope(merges: Pairs, threshold: float) -> float:
    """The steeper the valley's sides, the faster one kind of pair gives way to the other."""
    below, at, above = _density(merges, threshold + np.array([-0.1, 0, 0.1]))
    return float(np.clip((below + above - 2 * at) / 0.1, _MIN_SLOPE, _MAX_SLOPE))


def row_groups(comparison: Comparison, grouping: Grouping, labels: Pairs) -> Positions:
    """The group of each row. Equal rows with too little in them to match each other stay apart."""
    side, groups = comparison.left, grouping.groups
    alone = side.all[(np.bincount(groups, minlength=len(groups))[groups] == 1) & (side.copies > 1)]
    own = comparison.scores(alone, alone)
    thin = np.setdiff1d(alone[(own < grouping.threshold) | (own == 0)], labels.a[labels.score > 0])
    apart = np.flatnonzero(np.isin(side.nodes, thin))
    numbers = groups[side.nodes].astype(np.int64)
    numbers[apart] = len(groups) + apart
    _, first, inverse = np.unique(numbers, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
