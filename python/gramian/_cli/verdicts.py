"""A model's answers as the cells of a table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian import Assessment

# A text this unfamiliar shares a stray blank or digit with the training texts, at most.
_LEAST_FAMILIARITY = 0.1
SET_SEPARATOR = ";"


def reasons(assessed: Assessment) -> list[str]:
    """Why each text gets no answer, or nothing."""
    words = (
        "",
        "too little in common with the training texts",
        "nothing in common with the training texts",
    )
    familiarity = assessed.familiarity
    return [
        words[k] for k in ((familiarity < _LEAST_FAMILIARITY) * 1 + (familiarity == 0)).tolist()
    ]


def ranked(assessed: Assessment, count: int) -> NDArray[np.intp]:
    """The columns of each text's best labels."""
    if count == 1:
        return np.asarray(assessed.scores.argmax(axis=1, keepdims=True))
    return np.argsort(-assessed.scores, axis=1, kind="stable")[:, :count]


def picked(values: NDArray[np.float64], columns: NDArray[np.intp]) -> NDArray[np.float64]:
    return np.take_along_axis(values, columns, axis=1)


def margins(assessed: Assessment) -> list[float]:
    """The lead of each text's best score over its second best."""
    best, second = picked(assessed.scores, ranked(assessed, 2)).T
    return list((best - second).round(6).tolist())


def label_set(labels: set[Any]) -> str:
    return SET_SEPARATOR.join(sorted(map(str, labels)))


def evidence(shares: list[tuple[Any, float]], top: int, either_way: bool = False) -> str:
    """The largest shares. Of "the" and " the ", which tell one thing, only the longer is shown."""
    shown: dict[Any, float] = {}
    # Single letters have large shares because every text has many, and tell a reader nothing.
    telling = [(g, s) for g, s in shares if not (isinstance(g, str) and len(g) < 2 and g.isascii())]
    for ngram, share in telling or shares:
        if len(shown) == top or (share <= 0 and not either_way):
            break
        if ngram and not any(_is_part(ngram, other) for other in shown):
            shown = {g: s for g, s in shown.items() if not _is_part(g, ngram)} | {ngram: share}
    return "  ".join(f"{_quoted(ngram)} {share:+.2g}" for ngram, share in shown.items())


def _is_part(part: Any, whole: Any) -> bool:
    if isinstance(part, str) != isinstance(whole, str):
        return False
    return any(whole[i : i + len(part)] == part for i in range(len(whole)))


def _quoted(ngram: Any) -> str:
    if isinstance(ngram, bytes):
        return repr(ngram)
    text = ngram if isinstance(ngram, str) else " ".join(map(str, ngram))
    return f"[{text}]"
