"""The score and the probability of each candidate of `link`, learned from the tables themselves.

Self-training: the probabilities of `decoys` label the candidates, a logistic regression learns
from those which kinds of agreement count, and its score gives better probabilities.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian._records import columns, decoys
from gramian._records.comparison import Comparison, Difference, Pairs, Reasons, order_within, ranks
from gramian._records.encoding import Positions, Scores

MATCH = 1 / 3
"""The least probability of a match. F1 gains by a pair whose probability exceeds half of F1."""

_ROUNDS, _MAX_TRAINING_PAIRS, _LABEL_WEIGHT = 3, 20_000, 3
# What is assumed before anything is learned: even odds at this score, and their logarithm's slope.
_EVEN, _SLOPE = 0.62, 12.0
# With so many rows in the smaller table, what is learned counts as much as what is assumed.
_ENOUGH_ROWS = 20
# A runner-up that scores this, with conflicts in under a quarter of its columns, is no decoy but
# a second copy of the match. It has at least these odds.
_EVIDENT, _EVIDENT_ODDS = 0.8, 3.0
_MIN_SHARING = 0.02
_MAX_LOG_ODDS = 25.0


class Candidates(NamedTuple):
    """Pairs in order of `a`, best first, with what the probabilities need of them."""

    pairs: Pairs
    """Their scores are without the penalties, which would open gaps that chance did not."""
    plain: Scores
    """The weighted mean of the columns' scores."""
    penalty: Scores
    is_evident: NDArray[np.bool_]
    mistaken: Scores
    """The probability that the rows are not relatives, or NaN if the columns cannot tell."""

    def at(self, which: Any) -> "Candidates":
        return Candidates._make([self.pairs.at(which), *(part[which] for part in self[1:])])

    def best_first(self) -> tuple["Candidates", Positions]:
        order = order_within(self.pairs.a, self.pairs.b, -self.pairs.score)
        return self.at(order), order


@dataclass(frozen=True)
class Model:
    weights: list[float]
    """Of the `_features`, in the score."""
    mixture: decoys.Mixture
    trust: float
    """How much the mixture counts against the assumed odds."""
    shift: float = 0.0
    """What the labels add to the log odds."""

    def odds(self, found: Candidates) -> Scores:
        """Of each pair against no match, as if no other left row were there."""
        rows, tops = _tops(found)
        learned = self.mixture.log_odds(found.pairs.score, tops[rows, 2])
        learned = np.where(found.is_evident, np.maximum(learned, np.log(_EVIDENT_ODDS)), learned)
        assumed = _SLOPE * (found.plain - _EVEN)
        # Rows that differ more than they agree match only in tables where many rows do.
        learned += np.minimum(assumed, 0) * (1 - self.mixture.share) ** 3
        both = self.trust * learned + (1 - self.trust) * assumed
        odds: Scores = np.exp(np.minimum(both + self.shift, _MAX_LOG_ODDS))
        return odds

    def final_scores(self, found: Candidates) -> Scores:
        """With the penalties. One that the columns leave open shrinks where most rows match."""
        waived = np.isnan(found.mistaken) * self.trust * self.mixture.share
        scores: Scores = found.pairs.score * (1 - (1 - found.penalty) * (1 - waived))
        return scores

    def capped(self, found: Candidates, odds: Scores) -> Scores:
        """However far a pair leads, what its odds owe to a relative counts for no match."""
        mistaken = np.nan_to_num(found.mistaken, nan=self.mixture.share)
        return odds * mistaken / _totals(found.pairs, odds * (1 - mistaken))


@dataclass(frozen=True)
class Rivalry:
    """How strongly the fitted left rows claim each right row, where few share a partner.

    This is belief propagation for a matching, in which a second claim is only improbable.
    """

    keys: Positions
    """Of the claims' pairs, in ascending order."""
    claims: Scores
    sharing: float
    """What is left of the odds for a row that another has surely taken."""
    usual: float
    """What is left of the odds of a decoy, on average."""

    @staticmethod
    def fit(pairs: Pairs, odds: Scores, trust: float) -> "Rivalry":
        taken = pairs.b[odds / _totals(pairs, odds) > 0.8]
        sharing = 2 * (1 - len(np.unique(taken)) / max(len(taken), 1))
        sharing = float(np.clip(sharing, _MIN_SHARING, 1) ** trust)
        left = np.ones(len(odds))
        for _ in range(3):
            claims = odds / np.maximum(_totals(pairs, odds * left) - odds * left, 1)
            left = _left(np.bincount(pairs.b, claims)[pairs.b] - claims, sharing)
        of_decoys, order = left[ranks(pairs.a) > 0], order_within(pairs.a, pairs.b)
        usual = float((of_decoys.sum() + 1) / (len(of_decoys) + 1))
        return Rivalry(pairs.keys[order], claims[order], sharing, usual)

    def applied(self, pairs: Pairs, odds: Scores, fitted: Positions) -> Scores:
        """`fitted` has, for each pair, the fitted left node that equals its own, or -1."""
        if not len(self.keys) or not len(odds):
            return odds
        totals: Any = np.bincount(self.keys & 0xFFFFFFFF, self.claims, int(pairs.b.max()) + 1)
        keys = fitted << 32 | pairs.b
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        own = np.where(self.keys[places] == keys, self.claims[places], 0)
        return _left(totals[pairs.b] - own, self.sharing) * odds / self.usual


def _left(others: Scores, sharing: float) -> Scores:
    left: Scores = (1 + sharing * np.maximum(others, 0)) / (1 + np.maximum(others, 0))
    return left


def _totals(pairs: Pairs, odds: Scores) -> Scores:
    return (1 + np.bincount(pairs.a, odds)[pairs.a]).astype(np.float64)


def probabilities(found: Candidates, odds: Scores) -> Scores:
    """Copies of one thing do not compete: each has the probability of them all."""
    pooled = np.bincount(found.pairs.a, odds * found.is_evident)[found.pairs.a]
    is_copy = found.is_evident & (odds >= 1)
    return np.where(is_copy, pooled, odds) / _totals(found.pairs, odds)


def scored(
    comparison: Comparison, pairs: Pairs, weights: list[float], every: bool = False
) -> Candidates:
    """The pairs that have anything in common, or `every` one."""
    parts = [
        (_score(_features(comparison, reasons), weights), *_about(comparison, reasons))
        for reasons in comparison.reasons_in_runs(pairs.a, pairs.b)
    ]
    score, plain, *rest = map(np.concatenate, zip(*parts, strict=True))
    pairs = pairs._replace(score=np.where(plain == 1, 1, np.minimum(score, np.nextafter(1, 0))))
    return Candidates(pairs, plain, *rest).at((plain > 0) | every).best_first()[0]


def with_labelled(
    comparison: Comparison, found: Candidates, labels: Pairs, weights: list[float]
) -> Candidates:
    """`found` and the pairs that the labels call the same."""
    lacking = labels.at((labels.score > 0) & ~np.isin(labels.keys, found.pairs.keys))
    if not len(lacking.a):
        return found
    more = scored(comparison, lacking, weights, every=True)
    rest: Any = map(np.concatenate, zip(found[1:], more[1:], strict=True))
    both = Candidates(Pairs.joined([found.pairs, more.pairs]), *rest)
    return both.at(np.argsort(both.pairs.a, kind="stable")).best_first()[0]


def fit(comparison: Comparison, pairs: Pairs, labels: Pairs) -> tuple[Model, Rivalry, Candidates]:
    rows = min(len(comparison.left.filled), len(comparison.right.filled))
    trust = rows**2 / (rows**2 + _ENOUGH_ROWS**2)
    weights = trust * _self_trained(comparison, columns.sampled(comparison, pairs), labels, trust)
    weights[0] += 1 - trust
    found = scored(comparison, pairs, weights.tolist())
    model = Model(weights.tolist(), decoys.fit(_tops(found)[1]), trust)
    rivalry = Rivalry.fit(found.pairs, model.capped(found, model.odds(found)), trust)
    if len(labels.a):
        odds = rivalry.applied(found.pairs, model.odds(found), found.pairs.a.astype(np.int64))
        _, ours, theirs = np.intersect1d(found.pairs.keys, labels.keys, return_indices=True)
        shift = _shift(probabilities(found, model.capped(found, odds))[ours], labels.score[theirs])
        model = replace(model, shift=shift)
        odds = obeying(found.pairs, model.capped(found, model.odds(found)), labels)
        rivalry = Rivalry.fit(found.pairs, odds, trust)
    return model, rivalry, found


def obeying(pairs: Pairs, odds: Scores, labels: Pairs) -> Scores:
    same = np.isin(pairs.keys, labels.keys[labels.score > 0])
    ruled_out = np.isin(pairs.keys, labels.keys) | np.isin(pairs.a, pairs.a[same])
    return np.where(same, np.exp(_MAX_LOG_ODDS), np.where(ruled_out, 0, odds))


def _self_trained(comparison: Comparison, pairs: Pairs, labels: Pairs, trust: float) -> Scores:
    reasons = comparison.reasons(pairs.a, pairs.b)
    features = _features(comparison, reasons)
    prior = np.zeros(features.shape[1])
    prior[:2] = 0.5
    if not len(features):
        return prior
    weights, about = prior, _about(comparison, reasons)
    reviewed = _features(comparison, comparison.reasons(labels.a, labels.b))
    for _ in range(_ROUNDS):
        scores = _score(features, weights.tolist())
        found, order = Candidates(pairs._replace(score=scores), *about).best_first()
        odds = Model([], decoys.fit(_tops(found)[1]), trust).odds(found)
        nodes = found.pairs.a.astype(np.int64)
        odds = Rivalry.fit(found.pairs, odds, trust).applied(found.pairs, odds, nodes)
        chances = probabilities(found, odds)
        kept = np.flatnonzero(~np.isin(found.pairs.keys, labels.keys))
        kept = kept[:: 1 + len(kept) // _MAX_TRAINING_PAIRS]
        targets: Scores = np.append((chances[kept] > 0.5).astype(float), labels.score)
        sureness = np.maximum(chances, 1 - chances)[kept]
        sureness = np.append(sureness, np.full(len(reviewed), _LABEL_WEIGHT))
        examples = np.vstack([features[order[kept]], reviewed])
        weights = _regression(examples, targets, sureness, prior)
    return weights


def _regression(features: Scores, targets: Scores, sureness: Scores, prior: Scores) -> Scores:
    """A logistic regression without negative weights, drawn to `prior`. The weights sum to 1."""
    from scipy.optimize import minimize
    from scipy.special import expit

    def loss(parameters: Scores) -> tuple[float, Scores]:
        logits = np.einsum("pf,f->p", features, parameters[1:]) + parameters[0]
        errors, moved = sureness * (expit(logits) - targets), parameters[1:] - _SLOPE * prior
        value = (sureness * (np.logaddexp(0, logits) - targets * logits)).sum() + (
            moved**2
        ).sum() / 2
        return value, np.append(errors.sum(), np.einsum("p,pf->f", errors, features) + moved)

    start = np.append(-_SLOPE * _EVEN, _SLOPE * prior)
    bounds = [(None, None), *[(0, None)] * len(prior)]
    best = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}
    )
    return best.x[1:] / best.x[1:].sum() if best.x[1:].any() else prior


def _shift(chances: Scores, same: Scores) -> float:
    """What to add to the log odds to fit the labels, under a standard normal prior."""
    chances = np.clip(chances, 0.01, 0.99)
    shifts = np.linspace(-4, 4, 161)
    logits = np.log(chances / (1 - chances)) + shifts[:, None]
    losses = (np.logaddexp(0, logits) - same * logits).sum(axis=1) + shifts**2 / 2
    return float(shifts[losses.argmin()])


def _features(comparison: Comparison, reasons: Reasons) -> Scores:
    """Kinds of agreement, each from 0 to 1. The plain score stands in for what is missing."""
    plain = (reasons.score / comparison.scoring.penalty(reasons))[:, None]
    features = [plain, np.where(np.isnan(reasons.cosines), plain, reasons.cosines)]
    # Weights that the caller gave the columns are not learned again.
    if min(comparison.encoding.weights) == 1:
        scores, nearness = reasons.scores, reasons.nearness
        kinds = scores, nearness, np.minimum(2 * nearness, 1), scores == 1, ~reasons.conflicts
        used = np.flatnonzero(comparison.scoring.weights)
        features += [np.where(np.isnan(scores), plain, kind)[:, used] for kind in kinds]
    return np.hstack(features)


def _score(features: Scores, weights: list[float]) -> Scores:
    # Not by BLAS, whose rounding depends on a row's place in its batch.
    score: Scores = (np.ascontiguousarray(features) * weights).sum(axis=1)
    return score


def _about(
    comparison: Comparison, reasons: Reasons
) -> tuple[Scores, Scores, NDArray[np.bool_], Scores]:
    compared = (~np.isnan(reasons.scores)).sum(axis=1)
    is_evident = (reasons.score >= _EVIDENT) & (4 * reasons.conflicts.sum(axis=1) < compared)
    penalty = comparison.scoring.penalty(reasons)
    # A name alone has no other columns that would tell how many mistakes to expect.
    is_lone_name = (compared == 1) & (reasons.differences == Difference.NAME).any(axis=1)
    # Nor do the columns tell how often two shops describe one product in other words and numbers.
    is_open = is_lone_name | (reasons.differences == Difference.MODEL).any(axis=1)
    mistaken = np.where(is_open & (penalty < 1), np.nan, columns.unrelated(penalty))
    return reasons.score.copy(), penalty, is_evident, mistaken


def _tops(found: Candidates) -> tuple[Positions, Scores]:
    """The row of each pair, and each row's best score and those of its two best decoys."""
    is_best = ranks(found.pairs.a) == 0
    rows, kept = np.cumsum(is_best) - 1, is_best | ~found.is_evident
    places = ranks(rows[kept])
    tops = np.zeros((np.count_nonzero(is_best), 3))
    tops[rows[kept][places < 3], places[places < 3]] = found.pairs.score[kept][places < 3]
    return rows, tops
