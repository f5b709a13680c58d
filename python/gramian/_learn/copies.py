"""Equal and nearly equal strings, which count as one text and are held out together."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gramian import _core
from gramian._base.measure import Measure
from gramian._base.wrapper import nested
from gramian._learn.targets import Rows, Targets
from gramian._runtime.errors import Notice, warn

# From the least that counts as a copy (0) towards equal strings (1).
_CLOSENESS = [0.0, 0.4, 0.75]
# More distinct strings than this follow a template, and have to be closer to be copies.
_MOST_LOOSE_COPIES = 20
_FEWEST_IN_A_PANEL = 10
_WORTH_A_NOTICE = 0.05


def copies_of(strings: _core.Strings, targets: Targets, measure: Measure, job: _core.Job) -> Rows:
    """For each string, a number that it shares with its copies."""
    equal, levels = clusters(strings, measure, job)
    answers = targets.codes if targets.codes is not None else numbered(map(bytes, targets.columns))
    distinct = np.unique(equal, return_index=True)[1]
    copies, is_open = np.arange(len(distinct)), np.ones(len(distinct), bool)
    for step, level in enumerate(levels[:, distinct].astype(np.intp), 1):
        is_split = _is_panel(level, answers[distinct], targets.codes is not None)
        if step < len(levels):
            is_split |= np.bincount(level)[level] > _MOST_LOOSE_COPIES
        settled = is_open & ~is_split
        copies[settled] = step * len(equal) + level[settled]
        is_open &= is_split
    return renumbered(copies[equal])


def clusters(
    strings: _core.Strings, measure: Measure, job: _core.Job
) -> tuple[Rows, NDArray[np.uint32]]:
    """A number for each distinct string, and a row of clusters for each degree of closeness."""
    units = sorted({str(getattr(part, "unit", "")) for part in nested(measure)} - {""})
    unit = units[0] if len(units) == 1 and units[0] not in ("word", "byte") else "char"
    folded = _core.folded_texts(strings, (True, True, True), False, job)
    levels = _core.near_copies(folded, unit, _CLOSENESS, job).reshape(len(_CLOSENESS), -1)
    return numbered(folded.items), levels


def _is_panel(cluster: Rows, answers: Rows, are_labels: bool) -> NDArray[np.bool_]:
    """Whether a string is one of many variants, to tell which apart is the task itself."""
    width = answers.max() + 1
    pairs, alike = np.unique(cluster * width + answers, return_counts=True)
    sizes, commonest = np.bincount(cluster), np.zeros(cluster.max() + 1, np.intp)
    np.maximum.at(commonest, pairs // width, alike)
    is_panel = sizes - commonest > 1
    if are_labels:
        is_panel[pairs[2 * alike > np.bincount(answers)[pairs % width]] // width] = True
    found: NDArray[np.bool_] = is_panel & (sizes >= _FEWEST_IN_A_PANEL) | (2 * sizes > len(cluster))
    return found[cluster]


def held_together(copies: Rows, groups: Rows | None, items: tuple[Any, ...]) -> Rows:
    """The caller's groups, joined where they have copies of one text."""
    if groups is not None and groups.max() + 1 == len(groups):
        return groups
    distinct = len(set(items)) if copies.max() + 1 < len(copies) else len(copies)
    if distinct - (copies.max() + 1) >= _WORTH_A_NOTICE * len(copies):
        warn(
            f"{np.sum(np.bincount(copies)[copies] > 1):,} of the {len(copies):,} strings overlap "
            f"or nearly equal another, so they are held out together.",
            kind=Notice,
        )
    if groups is None:
        return copies
    size = len(copies)
    links = coo_array((np.ones(size), (groups, copies + size)), shape=(2 * size, 2 * size))
    joined = renumbered(connected_components(links, directed=False)[1][groups])
    # A stock phrase that every group has would leave nothing to hold out.
    return joined if 2 * np.bincount(joined).max() <= size else groups


def repeated(
    new: tuple[Any, ...], known: tuple[Any, ...], measure: Measure, job: _core.Job
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which of `new` equal one of `known` but for spelling, and which are at least a copy."""
    equal, levels = clusters(_core.Strings(new + known, "X"), measure, job)
    is_equal = np.isin(equal[: len(new)], equal[len(new) :])
    is_copy, distinct = is_equal.copy(), np.unique(equal, return_index=True)[1]
    for step, level in enumerate(levels, 1):
        own, sizes = level[: len(new)], np.bincount(level[distinct], minlength=len(level))
        is_loose = (sizes[own] > _MOST_LOOSE_COPIES) & (step < len(levels))
        is_copy |= np.isin(own, level[len(new) :]) & ~is_loose
    return is_equal, is_copy


def numbered(values: Iterable[Hashable]) -> Rows:
    """Equal values get one number, in the order in which they first come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)


def renumbered(numbers: NDArray[Any]) -> Rows:
    """`numbered`, for an array."""
    _, first, inverse = np.unique(numbers, return_index=True, return_inverse=True)
    ranks: Rows = np.argsort(np.argsort(first))[inverse]
    return ranks
