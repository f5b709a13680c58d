"""What texts by other hands score, at each length, and the bar that follows from it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._authorship.ridge import AuthorRidge
from gramian._authorship.spaces import FeatureSpace, MeasureSpace
from gramian._base.batch import Positions, Values
from gramian._runtime.samples import spread

_SHORTER_BY = 3
_SHORTEST = 500
_CROPS_A_LENGTH = 300
# The spread that all candidates have in common counts as much as this many rivals' works.
_PRIOR_WORKS = 5
_LEAST_SPREAD = 0.01
# Without one of two candidates nothing is left to learn from, so no stranger can be tried. These
# two let a text pass whose cosine with a candidate's direction is above 0.3.
_SPREAD_OF_TWO = 0.1
_BAR_OF_TWO = 3.0
_LOWEST_BAR = 2.0
# The standing that gives a closeness of one half.
_HALF_SCORE_STANDING = 3.0


class Calibration(NamedTuple):
    lengths: Values
    """Ascending. The last is the median of the known works."""
    means: Values
    """Of rivals' scores: (lengths, candidates)."""
    spreads: Values
    bars: Values
    """The standing that few strangers reach, at each length."""

    def standing(self, scores: Values, lengths: Values) -> Values:
        """By how many standard deviations `scores` exceed rivals'. Texts are the first axis."""
        shape = (len(lengths), *[1] * (scores.ndim - 2), scores.shape[-1])
        means, spreads = (
            np.stack([self._at(lengths, column) for column in table.T], axis=1).reshape(shape)
            for table in (self.means, self.spreads)
        )
        standing: Values = (scores - means) / spreads
        return standing

    def closeness(self, standing: Values, lengths: Values) -> Values:
        """From 0 to 1, and `threshold` at the bar of each length."""
        bars = _positive(self.bars)
        scaled = _positive(standing) * (bars[-1] / self._at(lengths, bars))[:, None]
        closeness: Values = scaled / (scaled + _HALF_SCORE_STANDING)
        return closeness

    def bar(self, length: int) -> float:
        return float(self._at(np.array([length]), self.bars)[0])

    @property
    def threshold(self) -> float:
        return float(self.closeness(self.bars[-1:, None], self.lengths[-1:])[0, 0])

    def _at(self, lengths: Values, values: Values) -> Values:
        return np.interp(np.log(np.maximum(lengths, 1)), np.log(self.lengths), values)


def calibrate(
    space: FeatureSpace | MeasureSpace,
    ridge: AuthorRidge,
    own_rows: Values,
    texts: Sequence[Any],
    authors: Positions,
    works: Positions,
    false_alarms: float,
    job: _core.Job,
) -> tuple[Calibration, Values, Values]:
    """Also returns the closeness of the works as strangers, and held out from their own author."""
    median = int(np.median(list(map(len, texts))))
    *whole, strangers, own = _trial(ridge, own_rows, np.arange(len(texts)), authors, works)
    steps = [(median, *whole, _bar(strangers, false_alarms))]
    for length, crops, sources in _crops(texts, median):
        rows = space.rows(_core.Strings(crops, "crops"), job)
        *cropped, absent, _ = _trial(ridge, rows, sources, authors, works)
        steps.insert(0, (length, *cropped, _bar(absent, false_alarms)))
    calibration = Calibration(*(np.array(column, float) for column in zip(*steps, strict=True)))
    strangers, own = (
        calibration.closeness(standing[None], calibration.lengths[-1:])[0]
        for standing in (strangers, own[_have_other_works(authors, works)[authors]])
    )
    return calibration, strangers, own


def _trial(
    ridge: AuthorRidge, rows: Values, sources: Positions, authors: Positions, works: Positions
) -> tuple[Values, Values, Values, Values]:
    """Rivals' mean and spread; each row's best standing as a stranger, and with its own author."""
    counts = np.bincount(authors)
    is_rival = authors[sources, None] != np.arange(len(counts))
    scores = ridge.held_out(rows, sources, works)
    if len(counts) == 2:
        mean, deviation = counts / len(authors), _SPREAD_OF_TWO * ridge.reach
        strangers = np.empty(0)
        if _have_other_works(authors, works).all():
            # Halfway between the two, however unequal their numbers of works.
            mean = (scores.mean(axis=0, where=is_rival) + scores.mean(axis=0, where=~is_rival)) / 2
    else:
        mean = scores.mean(axis=0, where=is_rival)
        variance, rivals = scores.var(axis=0, where=is_rival), len(authors) - counts
        variance = (rivals * variance + _PRIOR_WORKS * variance.mean()) / (rivals + _PRIOR_WORKS)
        deviation = np.maximum(np.sqrt(variance), _LEAST_SPREAD * ridge.reach)
        absent = (ridge.held_out(rows, sources, authors) - mean) / deviation
        strangers = absent.max(axis=1, where=is_rival, initial=-np.inf)
    return mean, deviation, strangers, ((scores - mean) / deviation)[~is_rival]


def _have_other_works(authors: Positions, works: Positions) -> NDArray[np.bool_]:
    return np.bincount(authors[np.unique(works, return_index=True)[1]]) > 1


def _bar(strangers: Values, false_alarms: float) -> float:
    if not len(strangers):
        return _BAR_OF_TWO
    return max(_LOWEST_BAR, float(np.quantile(strangers, 1 - false_alarms, method="weibull")))


def _positive(standing: Values) -> Values:
    positive: Values = np.logaddexp(0, standing)
    return positive


def _crops(texts: Sequence[Any], longest: int) -> Iterator[tuple[int, tuple[Any, ...], Positions]]:
    """Ever shorter passages of each text, with their length and their sources."""
    length = longest // _SHORTER_BY
    while length >= _SHORTEST:
        each = max(1, min(_CROPS_A_LENGTH // len(texts), longest // length // 2))
        counts = [max(1, min(each, len(text) // length)) for text in texts]
        crops = (spread(text, length, count) for text, count in zip(texts, counts, strict=True))
        sources = np.repeat(np.arange(len(texts)), counts)
        yield length, tuple(crop for some in crops for crop in some), sources
        length //= _SHORTER_BY
