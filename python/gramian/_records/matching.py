"""From scored pairs of nodes to each row's match, its runner-up and the reasons."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._records import columns, grouping
from gramian._records.comparison import Comparison, Pairs, ranks
from gramian._records.encoding import Positions, Scores, Side
from gramian._records.labels import Labels
from gramian._records.outcome import ScoredPairs
from gramian._records.result import Linkage


class Partners(NamedTuple):
    """A right row, a score and a probability for each left row, or -1 and NaN."""

    rows: Positions
    scores: Scores
    probabilities: Scores

    @staticmethod
    def nobody(count: int) -> "Partners":
        return Partners(np.full(count, -1, np.int64), *np.full((2, count), np.nan))

    def where(self, which: NDArray[np.bool_], otherwise: "Partners") -> "Partners":
        return Partners(*(np.where(which, *both) for both in zip(self, otherwise, strict=True)))


class Judged(NamedTuple):
    """Pairs in order of `a`, best first, and their probabilities."""

    pairs: Pairs
    probabilities: Scores

    def at(self, which: Any) -> "Judged":
        return Judged(self.pairs.at(which), self.probabilities[which])

    def partners(self, comparison: Comparison, rank: int = 0) -> Partners:
        """For each left row, the first right row of its node's pair of that rank."""
        (a, b, scores), probabilities = self.at(ranks(self.pairs.a) == rank)
        of_node = Partners.nobody(len(comparison.left.all))
        of_node.rows[a], of_node.scores[a] = comparison.right.row(b), scores
        of_node.probabilities[a] = probabilities
        return Partners._make(part[comparison.left.nodes] for part in of_node)

    def of_rows(self, comparison: Comparison) -> ScoredPairs:
        """Every left row's pairs, each with the first of the equal right rows."""
        nodes = comparison.left.nodes
        sizes = np.bincount(self.pairs.a, minlength=len(comparison.left.all))
        left = np.arange(len(nodes)).repeat(sizes[nodes])
        (_, b, scores), probabilities = self.at((sizes.cumsum() - sizes)[nodes[left]] + ranks(left))
        return ScoredPairs(left, comparison.right.row(b), scores, probabilities)


def linked(
    comparison: Comparison,
    judged: Judged,
    eligible: NDArray[np.bool_],
    labels: Labels,
    one_to_one: bool,
) -> tuple[Partners, NDArray[np.bool_]]:
    """Each left row's match or else its closest candidate, and which are matches."""
    left, right = comparison.left, comparison.right
    chosen, same = judged.at(eligible), labels.at(labels.same)
    same = same.at(np.unique(same.left, return_index=True)[1])
    found = _assigned(comparison, chosen, same) if one_to_one else chosen.partners(comparison)
    if len(labels.left):
        # Labels speak of rows, and the pairs only of nodes.
        refused = (labels.left << 32 | labels.right)[~labels.same]
        wrong = np.isin(np.arange(len(left.nodes)) << 32 | found.rows, refused)
        found = Partners.nobody(len(wrong)).where(wrong, found)
        keys, order = (
            left.nodes[same.left] << 32 | right.nodes[same.right],
            judged.pairs.keys.argsort(),
        )
        places = order[np.searchsorted(judged.pairs.keys[order], keys)]
        found.rows[same.left], found.scores[same.left] = same.right, judged.pairs.score[places]
        found.probabilities[same.left] = 1
    return found.where(found.rows >= 0, judged.partners(comparison)), found.rows >= 0


def _assigned(comparison: Comparison, judged: Judged, taken: Labels) -> Partners:
    """The matching of largest total score among the rows that are not `taken`."""
    left, right = comparison.left, comparison.right
    (lefts, left_counts), (rights, right_counts) = (
        _free(left, taken.left),
        _free(right, taken.right),
    )
    pairs = judged.pairs
    edges = pairs.a, pairs.b - np.uint32(right.start), pairs.score
    counts = _core.assign_records(left_counts, right_counts, edges, comparison.job)
    (a, b, scores), probabilities = judged.at(np.arange(len(counts)).repeat(counts))
    rows = lefts[np.searchsorted(left.nodes[lefts], a) + ranks(a)]
    order = np.lexsort((rows, b))
    assigned = Partners.nobody(len(left.nodes))
    places = np.searchsorted(right.nodes[rights], b[order]) + ranks(b[order])
    assigned.rows[rows[order]] = rights[places]
    assigned.scores[rows], assigned.probabilities[rows] = scores, probabilities
    return assigned


def _free(side: Side, taken: Positions) -> tuple[Positions, NDArray[np.uint32]]:
    """The other rows in the order of their nodes, and how many each node has."""
    rows = np.setdiff1d(np.arange(len(side.nodes)), taken)
    counts = np.bincount(side.nodes[rows] - side.start, minlength=len(side.all))
    return rows[np.argsort(side.nodes[rows], kind="stable")], counts.astype(np.uint32)


def link_details(
    comparison: Comparison,
    judged: Judged,
    threshold: float,
    best: Partners,
    matched: NDArray[np.bool_],
) -> Linkage:
    first, second = judged.partners(comparison), judged.partners(comparison, 1)
    # The second row is a copy of the first, if that has one.
    copy = first._replace(rows=_other_copies(comparison.right, first.rows))
    runner_up = first.where(first.rows != best.rows, copy.where(copy.rows >= 0, second))
    return _linkage(comparison, threshold, matched, best, runner_up, judged.of_rows(comparison))


def group_details(
    comparison: Comparison, found: grouping.Grouping, groups: Positions, labels: Pairs
) -> Linkage:
    side, pairs = comparison.left, found.pairs
    once = Judged(pairs, _group_probabilities(comparison, found, pairs, labels))
    both = Pairs.joined([pairs, Pairs(pairs.b, pairs.a, pairs.score)])
    probabilities = np.tile(once.probabilities, 2)
    same = groups[side.row(both.a)] == groups[side.row(both.b)]
    order = np.lexsort((both.b, -both.score, -np.where(same, 0, probabilities), both.a))
    judged, same = Judged(both, probabilities).at(order), same[order]
    inner, outside = judged.at(same).partners(comparison), judged.at(~same)
    first, second = outside.partners(comparison), outside.partners(comparison, 1)

    copied = side.all[side.copies > 1]
    selves = Pairs(copied, copied, comparison.scores(copied, copied))
    own = Judged(selves, _group_probabilities(comparison, found, selves, labels))
    copy = own.at(selves.score > 0).partners(comparison)
    has_copy = copy.rows >= 0
    copy = copy._replace(rows=_other_copies(side, np.arange(len(groups))))
    matched = np.bincount(groups)[groups] > 1
    best = copy.where(has_copy, inner.where(matched, first))
    runner_up = first.where(matched | has_copy, second)

    later = np.flatnonzero(has_copy & (copy.rows < np.arange(len(groups))))
    distinct = side.row(pairs.a), side.row(pairs.b), pairs.score, once.probabilities
    equal = copy.rows[later], later, copy.scores[later], copy.probabilities[later]
    every = [np.concatenate(parts) for parts in zip(distinct, equal, strict=True)]
    order = np.lexsort((-every[2], every[0]))
    scored = ScoredPairs(*(part[order] for part in every))
    return _linkage(comparison, found.threshold, matched, best, runner_up, scored, groups)


def _group_probabilities(
    comparison: Comparison, found: grouping.Grouping, pairs: Pairs, labels: Pairs
) -> Scores:
    penalty = np.ones(len(pairs.a))
    if np.min(comparison.scoring.penalties) < 1:
        runs = comparison.reasons_in_runs(pairs.a, pairs.b)
        penalty = np.concatenate(list(map(comparison.scoring.penalty, runs)))
    odds = np.exp(found.slope * (pairs.score / penalty - found.even))
    probabilities: Scores = columns.unrelated(penalty) * odds / (1 + odds)
    probabilities[np.isin(pairs.keys, labels.keys)] = 0
    probabilities[np.isin(pairs.keys, labels.keys[labels.score > 0])] = 1
    return probabilities


def _other_copies(side: Side, rows: Positions) -> Positions:
    """The first other row that is equal to each of `rows`, or -1."""
    others, which = np.full(len(rows), -1, np.int64), np.flatnonzero(rows >= 0)
    which = which[side.copies[side.nodes[rows[which]] - side.start] > 1]
    nodes = side.nodes[rows[which]]
    others[which] = side.row(nodes, side.row(nodes) == rows[which])
    return others


def _linkage(
    comparison: Comparison,
    threshold: float,
    matched: NDArray[np.bool_],
    best: Partners,
    runner_up: Partners,
    pairs: ScoredPairs,
    groups: Positions | None = None,
) -> Linkage:
    encoding, found = comparison.encoding, best.rows >= 0
    ends = comparison.left.nodes[found], comparison.right.nodes[best.rows[found]]
    places = np.arange(len(encoding.names))
    runs = [(r.scores.copy(), r.partners != places) for r in comparison.reasons_in_runs(*ends)]
    scores, swapped = (
        np.full((len(found), len(places)), np.nan),
        np.zeros((len(found), len(places)), bool),
    )
    scores[found], swapped[found] = map(np.concatenate, zip(*runs, strict=True))
    return Linkage(
        threshold=threshold,
        matched=matched,
        best=best.rows,
        score=best.scores,
        probability=best.probabilities,
        column_scores=dict(zip(encoding.names, scores.T, strict=True)),
        swapped={encoding.names[c]: swapped[:, c] for c in np.flatnonzero(swapped.any(axis=0))},
        runner_up=runner_up.rows,
        runner_up_score=runner_up.scores,
        runner_up_probability=runner_up.probabilities,
        types=dict(zip(encoding.names, encoding.types, strict=True)),
        pairs=pairs,
        groups=groups,
    )
