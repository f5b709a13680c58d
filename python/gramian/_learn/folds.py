"""Which strings to hold out, and the pieces of them that stand for short strings."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from gramian._learn.targets import Rows
from gramian._runtime import checks

_INNER_FOLDS = 5
# Enough held-out strings to tell options apart, and to calibrate.
_ENOUGH = 1000
_PLENTY = 2500
_SHORTEST_PIECE, _LONGEST_PIECE = 3, 10_000
_MOST_PIECES_A_STRING = 8


def group_numbers(groups: Any, count: int) -> Rows | None:
    if groups is None:
        return None
    given = np.asarray(groups)
    if given.shape != (count,):
        raise ValueError(
            f"groups has shape {given.shape}, but X has {count} strings. Pass one each."
        )
    return np.unique(given, return_inverse=True)[1]


def outer_folds(
    folds: Any, count: int, codes: Rows | None, groups: Rows | None, seed: int
) -> list[Rows]:
    """The caller's folds. None, or more than there can be, leaves out each string or group."""
    units = count if groups is None else len(np.unique(groups))
    if units < 2:
        raise ValueError(f"X has one {'string' if groups is None else 'group'}. Pass at least two.")
    if folds is not None and checks.integer("folds", folds, 2) < units:
        return list(_split(int(folds), count, codes, groups, seed))
    if groups is None:
        return list(np.arange(count)[:, None])
    return [np.flatnonzero(groups == group) for group in np.unique(groups)]


def inner_folds(count: int, codes: Rows | None, groups: Rows | None, seed: int) -> list[Rows]:
    """Folds until enough is held out. The last string or group of a label always stays in."""
    units = count if groups is None else len(np.unique(groups))
    folds: list[Rows] = []
    if units < 3:
        return folds
    for fold in _split(min(max(_INNER_FOLDS, count // _PLENTY), units), count, codes, groups, seed):
        if codes is not None:
            fold = fold[np.isin(codes[fold], np.delete(codes, fold))]
        folds += [fold] if len(fold) else []
        if sum(map(len, folds)) >= _ENOUGH:
            break
    return folds


def _split(
    folds: int, count: int, codes: Rows | None, groups: Rows | None, seed: int
) -> Iterator[Rows]:
    is_stratified = codes is not None and np.bincount(codes).max() >= folds
    kinds = (StratifiedKFold, StratifiedGroupKFold) if is_stratified else (KFold, GroupKFold)
    splitter = kinds[groups is not None](folds, shuffle=True, random_state=seed)
    splits = splitter.split(np.empty((count, 0)), codes, groups)
    while True:
        # That a label has fewer strings than there are folds does no harm here.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            split = next(splits, None)
        if split is None:
            return
        if len(split[1]):
            yield split[1]


def cut_pieces(items: tuple[Any, ...], rows: Rows, seed: int) -> tuple[tuple[Any, ...], Rows]:
    """Pieces of every order of length from some strings, and the row that each comes from."""
    random = np.random.default_rng(seed)
    rows = rows[[len(items[row]) > _SHORTEST_PIECE for row in rows]]
    owners = np.repeat(rows, min(_PLENTY // max(len(rows), 1) + 1, _MOST_PIECES_A_STRING))
    whole = np.array([len(items[row]) for row in owners], np.intp)
    ends = np.log(_SHORTEST_PIECE), np.log(np.minimum(whole, _LONGEST_PIECE))
    lengths = np.exp(random.uniform(*ends)).astype(np.intp)
    # Half are beginnings, as titles and cut-off texts are.
    starts = random.integers(whole - lengths + 1) * random.integers(2, size=len(owners))
    spans = zip(owners.tolist(), starts.tolist(), lengths.tolist(), strict=True)
    return tuple(items[row][start : start + length] for row, start, length in spans), owners
