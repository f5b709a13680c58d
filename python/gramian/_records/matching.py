"""From candidates to matches and groups, and from nodes back to rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._records.comparison import Comparison, Pairs, Positions, Scores, Side, ranks
from gramian._records.result import Linkage


class Partners(NamedTuple):
    """A right row and a score for each left row, or -1 and NaN."""

    rows: Positions
    scores: Scores

    def where(self, which: NDArray[np.bool_], otherwise: "Partners") -> "Partners":
        return Partners(*(np.where(which, *both) for both in zip(self, otherwise, strict=True)))


def linked(
    comparison: Comparison, pairs: Pairs, threshold: float, one_to_one: bool
) -> tuple[Partners, NDArray[np.bool_]]:
    """Each left row's match or else its closest candidate, and which are matches."""
    best = _first_partners(comparison, pairs)
    if not one_to_one:
        return best, best.scores >= threshold
    assigned = _assigned(comparison, pairs.at(pairs.score >= threshold))
    return assigned.where(assigned.rows >= 0, best), assigned.rows >= 0


def link_details(
    comparison: Comparison,
    pairs: Pairs,
    threshold: float,
    best: Partners,
    matched: NDArray[np.bool_],
) -> Linkage:
    first = _first_partners(comparison, pairs)
    # The second row is a copy of the first, if that has one.
    second = _first_partners(comparison, pairs.at(ranks(pairs.a) == 1))
    copy = Partners(_other_copies(comparison.right, first.rows), first.scores)
    runner_up = first.where(first.rows != best.rows, copy.where(copy.rows >= 0, second))
    return Linkage(threshold, matched, *best, _column_scores(comparison, best), *runner_up)


def _assigned(comparison: Comparison, pairs: Pairs) -> Partners:
    left, right = comparison.left, comparison.right
    edges = pairs.a, pairs.b - np.uint32(right.start), pairs.score
    counts = _core.assign_records(left.copies, right.copies, edges, comparison.job)
    pairs = pairs.at(np.arange(len(counts)).repeat(counts))
    rows = left.row(pairs.a, ranks(pairs.a))
    order = np.lexsort((rows, pairs.b))
    assigned = _nobody(len(left.nodes))
    assigned.rows[rows[order]] = right.row(pairs.b[order], ranks(pairs.b[order]))
    assigned.scores[rows] = pairs.score
    return assigned


def grouped(
    comparison: Comparison, pairs: Pairs, threshold: float, k: int
) -> tuple[Positions, Pairs]:
    """The group of each row, and all the candidates that it took to find them."""
    side = comparison.left
    groups, latest = comparison.groups(pairs, threshold), pairs
    # Where a row's candidates are all in its group, there may be more: look past the group.
    while True:
        inside = np.bincount(latest.a[groups[latest.a] == groups[latest.b]], minlength=len(groups))
        crowded = np.unique(groups[inside == k])
        leaders = np.unique(groups)
        if not len(crowded):
            break
        latest = comparison.candidates(crowded, leaders, k)
        pairs = Pairs.joined([pairs, latest]).best_first()
        groups = comparison.groups(pairs, threshold)
        if len(np.unique(groups)) >= len(leaders):
            break

    # Equal rows with too little in them to match each other stay apart.
    alone = side.all[(np.bincount(groups, minlength=len(groups))[groups] == 1) & (side.copies > 1)]
    own = comparison.scores(alone, alone)
    apart = np.flatnonzero(np.isin(side.nodes, alone[(own < threshold) | (own == 0)]))
    labels = groups[side.nodes].astype(np.int64)
    labels[apart] = len(groups) + apart
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse], pairs


def group_details(
    comparison: Comparison, pairs: Pairs, threshold: float, groups: Positions
) -> Linkage:
    side = comparison.left
    pairs = Pairs.joined([pairs, Pairs(pairs.b, pairs.a, pairs.score)])
    pairs = pairs.at(np.unique(pairs.a.astype(np.int64) << 32 | pairs.b, return_index=True)[1])
    pairs = pairs.best_first()
    same = groups[side.row(pairs.a)] == groups[side.row(pairs.b)]
    outside = pairs.at(~same)
    inner, first, second = (
        _first_partners(comparison, some)
        for some in (pairs.at(same), outside, outside.at(ranks(outside.a) == 1))
    )
    own = comparison.scores(side.all, side.all)[side.nodes]
    copy = Partners(_other_copies(side, np.arange(len(groups))), own)
    has_copy = (copy.rows >= 0) & (own > 0)
    matched = np.bincount(groups)[groups] > 1
    best = copy.where(has_copy, inner.where(matched, first))
    runner_up = first.where(matched | has_copy, second)
    return Linkage(threshold, matched, *best, _column_scores(comparison, best), *runner_up, groups)


def _nobody(count: int) -> Partners:
    return Partners(np.full(count, -1, np.int64), np.full(count, np.nan))


def _first_partners(comparison: Comparison, pairs: Pairs) -> Partners:
    firsts, of_node = pairs.firsts(), _nobody(len(comparison.left.all))
    of_node.rows[firsts.a], of_node.scores[firsts.a] = comparison.right.row(firsts.b), firsts.score
    return Partners(of_node.rows[comparison.left.nodes], of_node.scores[comparison.left.nodes])


def _other_copies(side: Side, rows: Positions) -> Positions:
    """The first other row that is equal to each of `rows`, or -1."""
    others, which = np.full(len(rows), -1, np.int64), np.flatnonzero(rows >= 0)
    which = which[side.copies[side.nodes[rows[which]] - side.start] > 1]
    nodes = side.nodes[rows[which]]
    others[which] = side.row(nodes, side.row(nodes) == rows[which])
    return others


def _column_scores(comparison: Comparison, best: Partners) -> dict[Any, Scores]:
    found = best.rows >= 0
    scores = np.full((len(comparison.names), len(found)), np.nan)
    ends = comparison.left.nodes[found], comparison.right.nodes[best.rows[found]]
    scores[:, found] = comparison.column_scores(*ends).T
    return dict(zip(comparison.names, scores, strict=True))
