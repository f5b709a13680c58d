"""The odds that a row's best candidate is its match, without labels.

A row has one match at most, so its runner-up is a decoy: what chance gives. How far runners-up
lead the third candidates tells how far a best candidate leads by chance. The scores of chance
have a hazard, constant within steps, and those of matches are normal. EM fits both.
"""

from dataclasses import dataclass

import numpy as np

from gramian._records.encoding import Scores

_EDGES = np.linspace(0, 1, 26)
_STEP = _EDGES[1]
_MIDDLES = _EDGES[:-1] + _STEP / 2
_ROUNDS = 15
_MAX_ROWS = 50_000
# Where no decoy has come, one in e gets another tenth higher.
_PRIOR_HAZARD = 10.0
_PRIOR_MATCHES, _PRIOR_MEAN, _MIN_DEVIATION = 5, 0.85, 0.1
# Only one decoy for so many matches may score above the usual match. Otherwise the highest scores
# of chance could pass for matches.
_MATCHES_PER_DECOY = 12
# Where matches are rare, only clear ones can be told from what chance gives once in a while.
_RARE_MEAN = 0.72


@dataclass(frozen=True)
class Mixture:
    hazards: list[float]
    share: float
    """Of the rows that have a match."""
    mean: float
    deviation: float

    def log_odds(self, scores: Scores, thirds: Scores, monotone: bool = True) -> Scores:
        """Of a match against none, for scores in rows whose third candidates score `thirds`."""
        totals = np.append(0, np.cumsum(self.hazards) * _STEP)
        lead = np.interp(scores, _EDGES, totals) - np.interp(thirds, _EDGES, totals)
        chance = np.log(2 * np.interp(scores, _MIDDLES, self.hazards)) - np.maximum(lead, 0)
        match = self._bell(np.minimum(scores, self.mean) if monotone else scores)
        match -= np.log(np.exp(self._bell(_MIDDLES)).mean())
        odds: Scores = np.log(self.share / (1 - self.share)) + match - chance
        return odds

    def _bell(self, scores: Scores) -> Scores:
        return -0.5 * ((scores - self.mean) / self.deviation) ** 2


def fit(tops: Scores) -> Mixture:
    """`tops` has the three best scores of each row."""
    from scipy.special import expit

    first, second, third = tops[:: 1 + len(tops) // _MAX_ROWS].T
    passed = np.minimum(second[:, None], _EDGES[1:]) - np.maximum(third[:, None], _EDGES[:-1])
    passed = np.maximum(passed, 0)
    ends = _smooth(np.histogram(second, _EDGES)[0] * 1.0)
    descending = np.append(np.sort(second)[::-1], 0)
    matched = np.full(len(first), 0.9)
    for _ in range(_ROUNDS):
        # Without a match, the runner-up is the lower of two scores of chance.
        exposure = _smooth(np.einsum("r,rs->s", 2 - matched, passed))
        count = matched.sum() + _PRIOR_MATCHES
        mean = ((matched * first).sum() + _PRIOR_MATCHES * _PRIOR_MEAN) / count
        squares = (matched * (first - mean) ** 2).sum() + _PRIOR_MATCHES * (1 - _PRIOR_MEAN) ** 2
        share = float((matched.sum() + 1) / (len(first) + 2))
        least = max(descending[int(matched.sum() / _MATCHES_PER_DECOY)], _RARE_MEAN * (1 - share))
        mixture = Mixture(
            ((ends + 1) / (exposure + 1 / _PRIOR_HAZARD)).tolist(),
            share,
            max(float(mean), float(least)),
            max(float(np.sqrt(squares / count)), _MIN_DEVIATION),
        )
        matched = expit(np.logaddexp(*(mixture.log_odds(s, third, False) for s in (first, second))))
    return mixture


def _smooth(counts: Scores) -> Scores:
    return np.convolve(counts, [0.25, 0.5, 0.25], "same")
