"""Which strings to hold out, and the crops of them that stand for short strings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gramian._learn.model import Preparation
from gramian._learn.targets import Rows
from gramian._runtime import checks
from gramian._runtime.errors import InputError

_INNER_FOLDS = 5
# Enough held-out strings to tell options apart, and to calibrate.
_ENOUGH = 1000
_PLENTY = 2500
_SHORTEST_CROP, _LONGEST_CROP = 3, 10_000
_MOST_CROPS_A_STRING = 8


def outer_folds(folds: Any, codes: Rows | None, groups: Rows, seed: int) -> list[Rows]:
    """The caller's folds. None, or more than there can be, leaves out each group."""
    units = len(np.unique(groups))
    if units < 2:
        raise InputError(
            "The strings are all in one group, or copies of one text, so none can be predicted "
            "from the others. Pass different ones."
        )
    count = units if folds is None else min(checks.integer("folds", folds, 2), units)
    return list(_stratified(count, codes, groups, seed))


def inner_folds(codes: Rows | None, groups: Rows, seed: int) -> list[Rows]:
    """Folds until enough is held out. The last group of a label always stays in."""
    units = len(np.unique(groups))
    folds: list[Rows] = []
    if units < 3:
        return folds
    for fold in _stratified(min(max(_INNER_FOLDS, units // _PLENTY), units), codes, groups, seed):
        if codes is not None:
            is_last = ~np.isin(codes[fold], np.delete(codes, fold))
            fold = fold[~np.isin(groups[fold], groups[fold[is_last]])]
        folds += [fold] if len(fold) else []
        held = np.concatenate([fold[:0], *folds])
        if len(held) >= _ENOUGH and 2 * len(np.unique(groups[held])) >= _ENOUGH:
            break
    return folds


def _stratified(count: int, codes: Rows | None, groups: Rows, seed: int) -> Iterator[Rows]:
    """Deals out the groups of each label in turn, the largest first."""
    random = np.random.default_rng(seed)
    _, first, group, sizes = np.unique(groups, True, True, True)
    labels = np.zeros(len(first), np.intp) if codes is None else codes[first]
    order = np.lexsort((random.permutation(len(first)), -sizes, labels))
    fold = np.empty(len(first), np.intp)
    fold[order] = (np.arange(len(first)) + random.integers(count)) % count
    rows = np.argsort(fold[group], kind="stable")
    yield from np.split(rows, np.cumsum(np.bincount(fold[group], minlength=count))[:-1])


def cropped(
    items: tuple[Any, ...], rows: Rows, seed: int, preparation: Preparation
) -> tuple[tuple[Any, ...], Rows]:
    """Crops of every order of length from some strings, and the row that each comes from."""
    random, mark = np.random.default_rng(seed), int(preparation.marks_start)
    rows = rows[[len(items[row]) - mark > _SHORTEST_CROP for row in rows]]
    owners = np.repeat(rows, min(_PLENTY // max(len(rows), 1) + 1, _MOST_CROPS_A_STRING))
    whole = np.array([len(items[row]) - mark for row in owners], np.intp)
    ends = np.log(_SHORTEST_CROP), np.log(np.minimum(whole, _LONGEST_CROP))
    lengths = np.exp(random.uniform(*ends)).astype(np.intp)
    # Half are beginnings, as titles and cut-off texts are.
    starts = mark + random.integers(whole - lengths + 1) * random.integers(2, size=len(owners))
    spans = zip(owners.tolist(), starts.tolist(), lengths.tolist(), strict=True)
    return tuple(
        items[row][:mark] + items[row][start : start + length] for row, start, length in spans
    ), owners
