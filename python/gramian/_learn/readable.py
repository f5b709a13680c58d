"""From the shares of all a string's n-grams to the few that tell a reader something."""

import re
from collections import Counter
from typing import Any

from gramian._learn.scorers import Shares

# A word, with the marks and apostrophes inside it, or one sign of punctuation.
_LETTERS = r"[^\s!-/:-@\[-`{-~\u00a1\u00ab\u00bb\u00bf\u2010-\u2027]+"
_TOKEN = re.compile(rf"{_LETTERS}(?:['\u2019]{_LETTERS})*|\S")
# With fewer words or longer ones, a string is a name, a sequence or in a script without blanks.
_FEWEST_WORDS, _LONGEST_MEAN = 4, 15


def telling(
    shares: Shares, item: Any, top: int | None, either_way: bool
) -> list[tuple[Any, float, int | None]]:
    """Words or n-grams of the prepared `item`, with their shares and, for words, their counts."""
    words = item.split() if isinstance(item, str) else []
    is_prose = len(words) >= max(_FEWEST_WORDS, len(item) / _LONGEST_MEAN)
    if is_prose and all(isinstance(ngram, str) for ngram, _ in shares):
        counts = Counter(_TOKEN.findall(item))
        if by_word := _by_word(dict(shares), counts):
            ranked = [(w, s) for w, s in largest_first(by_word, either_way) if either_way or s > 0]
            return [(word, share, counts[word]) for word, share in ranked[:top]]
    shown = _longest(largest_first(shares, either_way), top, either_way)
    phrases = {g: _times(g, tuple(words)) for g, _ in shown if isinstance(g, tuple)}
    return [(ngram, share, phrases.get(ngram) or None) for ngram, share in shown]


def largest_first(shares: Shares, either_way: bool) -> Shares:
    return sorted(shares, key=lambda x: -abs(x[1]) if either_way else -x[1])


def _by_word(shares: dict[str, float], counts: Counter[str]) -> Shares:
    """Each n-gram's share is divided among the words that have it, with a blank at either end."""
    sizes = sorted(set(map(len, shares)))
    inside, totals = {}, Counter[str]()
    for word, count in counts.items():
        padded = f" {word} "
        ngrams = (padded[i : i + n] for n in sizes for i in range(len(padded) - n + 1))
        if own := [ngram for ngram in ngrams if ngram in shares and ngram != " "]:
            inside[word] = own
        for ngram in own:
            totals[ngram] += count
    return [(w, counts[w] * sum(shares[g] / totals[g] for g in own)) for w, own in inside.items()]


def _longest(shares: Shares, top: int | None, either_way: bool) -> Shares:
    """Of "the" and " the ", which tell one thing, only the longer is kept."""
    shown: dict[Any, float] = {}
    # Single letters have large shares because every text has many, and tell a reader nothing.
    longer = [(g, s) for g, s in shares if not (isinstance(g, str) and len(g) < 2 and g.isascii())]
    for ngram, share in longer or shares:
        if len(shown) == top or (share <= 0 and not either_way):
            break
        if not any(_times(ngram, other) for other in shown):
            shown = {g: s for g, s in shown.items() if not _times(g, ngram)} | {ngram: share}
    return list(shown.items())


def _times(part: Any, whole: Any) -> int:
    return sum(whole[i : i + len(part)] == part for i in range(len(whole)))
