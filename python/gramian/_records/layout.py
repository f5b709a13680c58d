"""A result as tables for people, which count rows from 1."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian._records.outcome import Outcome, check_lengths
from gramian._records.tables import Source

Table: TypeAlias = dict[Any, list[Any]]
Column: TypeAlias = tuple[Any, list[Any]]


def table(found: Outcome, left: Any, right: Any) -> Table:
    own, theirs = _columns(found, left, right)
    added = _reasons(found, np.arange(len(found.matched)), found.matched)
    if found.groups is None:
        return _joined(
            *own, *added, *_cells(theirs, np.where(found.matched, found.best, -1), "match_")
        )
    sizes = np.bincount(found.groups)[found.groups]
    return _joined(*own, ("group", _numbers(found.groups)), ("group_size", sizes.tolist()), *added)


def review(found: Outcome, left: Any, right: Any) -> Table:
    own, theirs = _columns(found, left, right)
    rows = np.flatnonzero(found.doubtful)
    return _joined(
        *_cells(own, rows),
        ("row", _numbers(rows)),
        ("accepted", _verdicts(found.matched[rows])),
        *_reasons(found, rows, np.ones(len(rows), bool)),
        *_cells(theirs, found.best[rows], "match_"),
        *_cells(theirs, found.runner_up[rows], "runner_up_"),
    )


def pairs(found: Outcome) -> Table:
    left, right, score, probability = found.pairs
    if found.groups is None:
        # The match may be a later one of equal rows.
        is_best = (score == found.score[left]) & (right <= found.best[left])
        last = np.full(len(found.best), -1)
        np.maximum.at(last, left[is_best], right[is_best])
        accepted = found.matched[left] & (right == last[left])
        right = np.where(accepted, found.best[left], right)
    else:
        accepted = found.groups[left] == found.groups[right]
    return {
        "row": _numbers(left),
        "accepted": _verdicts(accepted),
        "match": _numbers(right),
        "score": _rounded(score),
        "probability": _rounded(probability),
    }


def _columns(found: Outcome, left: Any, right: Any) -> tuple[list[Column], list[Column]]:
    own = Source(left, "left").all_texts()
    theirs = own if right is None else Source(right, "right").all_texts()
    lengths = [len(columns[0][1]) if columns else 0 for columns in (own, theirs)]
    check_lengths(found, lengths[0], None if right is None else lengths[1])
    return own, theirs


def _reasons(found: Outcome, rows: NDArray[np.intp], shown: NDArray[np.bool_]) -> list[Column]:
    """Where the best candidate is not `shown` as a match, it is the runner-up."""

    def scores(values: NDArray[np.float64]) -> list[Any]:
        return _rounded(np.where(shown, values[rows], np.nan))

    swapped = [
        ", ".join(str(name) for name, flags in found.swapped.items() if flags[row] and is_shown)
        for row, is_shown in zip(rows.tolist(), shown.tolist(), strict=True)
        if found.swapped
    ]
    return [
        ("match", _numbers(np.where(shown, found.best[rows], -1))),
        ("score", scores(found.score)),
        ("probability", scores(found.probability)),
        *((f"score_{str(name).strip()}", scores(own)) for name, own in found.column_scores.items()),
        *([("swapped", swapped)] if found.swapped else []),
        ("runner_up", _numbers(np.where(shown, found.runner_up[rows], found.best[rows]))),
        (
            "runner_up_score",
            _rounded(np.where(shown, found.runner_up_score[rows], found.score[rows])),
        ),
    ]


def _cells(columns: list[Column], rows: NDArray[Any], prefix: str = "") -> list[Column]:
    chosen = rows.tolist()
    return [
        (
            prefix + str(name).strip() if prefix else name,
            [cells[r] if r >= 0 else "" for r in chosen],
        )
        for name, cells in columns
    ]


def _joined(*columns: Column) -> Table:
    """A name that is taken gets a number."""
    found: Table = {}
    for name, cells in columns:
        free, number = name, 1
        while free in found:
            number += 1
            free = f"{name}_{number}"
        found[free] = cells
    return found


def _numbers(rows: NDArray[Any]) -> list[int | None]:
    return [row + 1 if row >= 0 else None for row in rows.tolist()]


def _rounded(scores: NDArray[np.float64]) -> list[float | None]:
    return [score if score == score else None for score in scores.round(4).tolist()]


def _verdicts(accepted: NDArray[np.bool_]) -> list[str]:
    return ["yes" if flag else "no" for flag in accepted.tolist()]
