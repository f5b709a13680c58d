"""What the closest pairs of rows show about the columns.

Which get swapped, which say nothing, and in which a difference means another thing.
"""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from gramian._records.comparison import Comparison, Difference, Pairs, Reasons, ranks
from gramian._records.encoding import Scores
from gramian._runtime.cells import heading_key

_MAX_CELLS, _MIN_PAIRS = 300_000, 1000
# The other columns of a pair agree if their mean score reaches _AGREE, and are alike from _CLOSE.
_AGREE, _CLOSE = 0.85, 0.5
# A swap must be seen in this share of the rows.
_MIN_SWAPPED = 0.002
# Columns identify a row if they weigh nearly as much as one unique value.
_IDENTIFIES = 0.8
# A column with no more values than this is a category, such as sex or a journal, and no name.
_MAX_CATEGORIES = 12
_NAME = re.compile("name|naam|navn|namn|nom|given|first|apellido")
# A column may have this many times the mistakes of the others.
_TOLERANCE = 3
# What is left of the score of two rows that are surely relatives.
_APART = 0.35
_LEAST_MISTAKEN = 0.1


def learned(comparison: Comparison, pairs: Pairs, labels: Pairs) -> Comparison:
    """`comparison` with the swaps, weights and penalties that its candidates `pairs` suggest."""
    is_one_table = comparison.left is comparison.right
    pairs = sampled(comparison, pairs.undirected() if is_one_table else pairs)
    comparison = comparison.with_scoring(swaps=_swaps(comparison, pairs))
    reasons = comparison.reasons(pairs.a, pairs.b)
    if not is_one_table:
        order = np.lexsort((-reasons.score, pairs.a))
        reasons = reasons.at(order[ranks(pairs.a[order]) == 0])
    comparison = comparison.with_scoring(weights=_weights(comparison, reasons))
    mistaken = _mistaken(comparison, reasons)

    reviewed = comparison.reasons(labels.a, labels.b)
    is_close = _rest(reviewed, comparison.scoring.weights)[0] >= _CLOSE
    for kind in Difference:
        seen = (reviewed.differences == kind) & (is_close | (len(mistaken) == 1))
        same = (labels.score[:, None] * seen).sum(axis=0)
        shares = (2 * mistaken[:, kind] + same) / (2 + seen.sum(axis=0))
        mistaken[:, kind] = np.maximum(mistaken[:, kind], shares)
    return comparison.with_scoring(penalties=(1 - (1 - _APART) * (1 - mistaken)).tolist())


def unrelated(penalty: Scores) -> Scores:
    """The probability that pairs with that penalty are no relatives. Some doubt always remains."""
    return np.clip(1 - (1 - penalty) / (1 - _APART), _LEAST_MISTAKEN, 1)


def sampled(comparison: Comparison, pairs: Pairs) -> Pairs:
    """The pairs of as many left rows as are enough to learn from."""
    share = max(_MAX_CELLS / len(comparison.scoring.weights), _MIN_PAIRS) / max(len(pairs.a), 1)
    return pairs.at((np.random.default_rng(0).random(comparison.left.stop) < share)[pairs.a])


def _rest(reasons: Reasons, weights: list[float]) -> tuple[Scores, Scores]:
    """By pair and column, the mean score of the other columns, and their weight."""
    weight = reasons.rarities * weights
    agreed = weight * np.nan_to_num(reasons.scores)
    others = weight.sum(axis=1, keepdims=True) - weight
    return (agreed.sum(axis=1, keepdims=True) - agreed) / np.maximum(others, 1e-9), others


def _swaps(comparison: Comparison, pairs: Pairs) -> list[tuple[int, int]]:
    """Columns whose values turn up in each other's place, in rows that agree otherwise.

    Payer and payee have the same values anyway, so that a value there is never out of place.
    """
    encoding, found = comparison.encoding, Counter[tuple[int, int]]()
    columns = [c for c, type in enumerate(encoding.types) if type == "text"]
    if len(columns) < 2:
        return []
    x, y = (encoding.same_text[encoding.cells[ends][:, columns]] for ends in pairs[:2])
    # Each misplaced value is found by sorting, since comparing all columns would be quadratic.
    offsets = np.arange(len(x))[:, None] << 32
    places = [np.flatnonzero((x != y) & (side > 0)) for side in (x, y)]
    _, ours, theirs = np.intersect1d(
        (offsets | x).flat[places[0]], (offsets | y).flat[places[1]], return_indices=True
    )
    (rows, c), d = np.divmod(places[0][ours], len(columns)), places[1][theirs] % len(columns)
    found.update(zip(np.minimum(c, d).tolist(), np.maximum(c, d).tolist(), strict=True))
    swaps = []
    for (one, other), _ in found.most_common(min(len(columns), 10)):
        seen = pairs.at(np.unique(rows[(np.minimum(c, d) == one) & (np.maximum(c, d) == other)]))
        swap = columns[one], columns[other]
        reasons = comparison.with_scoring(swaps=[swap]).reasons(seen.a, seen.b)
        is_swapped = reasons.partners[:, swap[0]] == swap[1]
        agree = np.nan_to_num(reasons.scores, nan=1).min(axis=1) >= 0.5
        seen = seen.at(is_swapped & agree & (reasons.score >= _AGREE))
        enough = len(seen.a) > _MIN_SWAPPED * len(np.unique(pairs.a))
        if enough and _are_distinct(comparison, swap, seen):
            swaps.append(swap)
    return swaps


def _are_distinct(comparison: Comparison, swap: tuple[int, int], swapped: Pairs) -> bool:
    """Whether most values of the right table keep to one of two columns."""
    right, encoding = comparison.right, comparison.encoding
    kept = right.cells
    if comparison.left is right:
        kept = np.delete(kept, swapped.b, axis=0)
    one, other = (Counter(encoding.same_text[kept[:, c][kept[:, c] > 0]].tolist()) for c in swap)
    return (one & other).total() < min(one.total(), other.total()) / 3


def _weights(comparison: Comparison, reasons: Reasons) -> list[float]:
    """Less weight for notes, ids and timestamps, which hardly ever agree where the others do.

    A name that never agrees is that of a spouse, and the date of a payment that of the next one.
    """
    weights, encoding = comparison.scoring.weights, comparison.encoding
    rest, evidence = _rest(reasons, weights)
    sure = (rest >= _AGREE) & (evidence >= _IDENTIFIES * encoding.rarest * max(weights))
    agreeing = _shares(reasons.scores >= _CLOSE, sure & ~np.isnan(reasons.scores), 1)
    is_text = np.array(encoding.types) == "text"
    may_be_noise = np.where(is_text, encoding.is_prose, not _are_events(comparison))
    factors = np.where(may_be_noise, np.minimum(2 * agreeing, 1) ** 2, 1)
    found: list[float] = (factors * weights).tolist()
    return found


def _are_events(comparison: Comparison) -> bool:
    """Whether the rows have a date and an amount, as payments and orders do."""
    return {"date", "number"} <= set(comparison.encoding.types)


def _shares(which: NDArray[np.bool_], among: NDArray[np.bool_], prior: float = 0) -> Scores:
    found: Scores = ((which & among).sum(axis=0) + prior) / (among.sum(axis=0) + 1)
    return found


def _mistaken(comparison: Comparison, reasons: Reasons) -> Scores:
    """By column and `Difference`, the share of close pairs that owe it to a mistake.

    Spouses differ in a name, neighbours in a number and monthly payments in a date, and in little
    else. Mistakes fall in all columns alike, so the other columns tell how many to expect.
    """
    weights, kinds = np.array(comparison.scoring.weights), _telling(comparison)
    conflicts = reasons.conflicts & (weights >= weights.max() / 10)
    rest, evidence = _rest(reasons, comparison.scoring.weights)
    sure = (rest >= _AGREE) & ~np.isnan(reasons.scores)
    rates = _shares(conflicts, sure)
    slips = _shares(reasons.differences == Difference.SPELLING, sure | (evidence == 0))
    # A move changes the town and the street. Relatives differ in one text, whatever their codes.
    in_texts = conflicts & _open_texts(comparison)
    close = (rest >= _CLOSE) | (np.count_nonzero(weights) == 1)
    close &= in_texts.sum(axis=1, keepdims=True) == in_texts

    mistaken = np.ones(kinds.shape)
    for c, kind in np.argwhere(kinds).tolist():
        others = np.delete(rates, c)[np.delete(sure.any(axis=0), c)]
        rate = _TOLERANCE * float(np.quantile(others, 0.5, method="lower")) if len(others) else 0
        # A slip of the hand can hit a digit, but does not make another name.
        rate += slips[c] / 2 * (kind == Difference.NUMBER)
        seen = np.count_nonzero(close[:, c] & conflicts[:, c] & (reasons.differences[:, c] == kind))
        expected = rate * np.count_nonzero(
            close[:, c] & ~conflicts[:, c] & (reasons.scores[:, c] > 0)
        )
        mistaken[c, kind] = min((expected + 0.1) / max(seen, 0.1), 1)
    if np.count_nonzero(weights) == 1 and comparison.encoding.types[weights.argmax()] != "text":
        # With nothing else to go by, the next number is not the same one mistyped.
        mistaken[:, Difference.SPELLING] = 0
    return mistaken


def _telling(comparison: Comparison) -> NDArray[np.bool_]:
    """By column, the kinds of `Difference` that could tell relatives apart."""
    types = np.array(comparison.encoding.types)
    kinds = np.zeros((len(types), len(Difference)), bool)
    kinds[:, Difference.NAME] = _names(comparison)
    kinds[:, Difference.NUMBER] = kinds[:, Difference.MODEL] = types == "text"
    if comparison.left is comparison.right and _are_events(comparison):
        kinds[:, Difference.VALUE] = (types == "number") | (types == "date")
    return kinds


def _names(comparison: Comparison) -> NDArray[np.bool_]:
    """The columns that name a thing, and do not merely describe it.

    No statistic tells another given name from another job. So these are the columns whose headings
    say so or, failing that, the texts before the first column with digits.
    """
    encoding = comparison.encoding
    is_text = _open_texts(comparison)
    headed = is_text & [bool(_NAME.search(heading_key(name))) for name in encoding.names]
    if headed.any():
        return headed
    begun = np.cumsum(is_text) > 0
    ended = np.cumsum(begun & encoding.has_digits) > 0
    found: NDArray[np.bool_] = is_text & (~ended | (np.cumsum(is_text) == 1))
    return found


def _open_texts(comparison: Comparison) -> NDArray[np.bool_]:
    """The columns of text that are no categories."""
    encoding = comparison.encoding
    ends = [*encoding.texts.starts, len(encoding.texts.texts)]
    is_open = np.diff(ends) > min(_MAX_CATEGORIES, len(encoding.cells) / 5)
    found: NDArray[np.bool_] = is_open & (np.array(encoding.types) == "text")
    return found
