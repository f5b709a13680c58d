"""Near-duplicates and shared passages among partitions that only the workers read."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from dask.base import compute
from dask.delayed import delayed
from numpy.typing import NDArray

from gramian._overlap import passages
from gramian._overlap.duplicates import DuplicateSearch, NearDuplicates
from gramian._overlap.passages import BY_PASSAGE, Passages
from gramian._overlap.units import OverlapUnit
from gramian._runtime.errors import InputTypeError
from gramian._runtime.inputs import as_items

# Until the partitions' lengths are known, a text's id is its partition and its place in that.
_PLACE_BITS = 32


class _Block(NamedTuple):
    texts: tuple[Any, ...]
    ids: NDArray[np.int64]

    def take(self, places: Any) -> "_Block":
        return _Block(tuple(self.texts[place] for place in places), self.ids[places])


def near_duplicates(
    X: Any,
    Y: Any = None,
    *,
    threshold: float = 0.8,
    n: int = 5,
    unit: OverlapUnit = "word",
    by: Literal["jaccard", "containment"] = "jaccard",
    fold: bool = True,
    n_jobs: int | None = None,
) -> NearDuplicates:
    """Return `gramian.near_duplicates` of the texts in a Dask bag or series.

    The client gets two numbers a text, and never the texts. A worker holds two partitions at a
    time, and each partition is compared with what was kept of every one before it.

    Examples
    --------
    >>> import dask.bag
    >>> texts = dask.bag.from_sequence(["one two", "three", "One, two!"], npartitions=2)
    >>> with dask.config.set(scheduler="sync"):
    ...     near_duplicates(texts).match
    array([-1, -1,  0])
    """
    search = DuplicateSearch(threshold, n, unit, by, fold, n_jobs, False)
    rows, columns = _partitions(X, "X"), [] if Y is None else _partitions(Y, "Y")
    lengths = [delayed(_length)(block) for block in (rows if Y is None else columns)]
    if Y is None and by == "containment":
        rows = _largest_first(rows, search)
    results = []
    for block in rows:
        best = delayed(_unmatched)(block)
        for other in columns:
            best = delayed(_against)(search, block, other, best)
        if Y is None:
            best = delayed(_within)(search, block, best)
            columns.append(delayed(_kept)(block, best))
        results.append((delayed(_ids)(block), best))
    results, lengths = compute(results, lengths)  # type: ignore[no-untyped-call]
    order = np.argsort(np.concatenate([ids for ids, _ in results]))
    match = np.concatenate([best.match for _, best in results])[order]
    score = np.concatenate([best.score for _, best in results])[order]
    firsts, found = np.cumsum([0, *lengths]), match >= 0
    match[found] = firsts[match[found] >> _PLACE_BITS] + match[found] % 2**_PLACE_BITS
    return NearDuplicates(match, score)


def shared_passages(
    X: Any,
    Y: Any = None,
    *,
    min_length: int = 13,
    unit: OverlapUnit = "word",
    fold: bool = True,
    n_jobs: int | None = None,
) -> Passages:
    """Return `gramian.shared_passages` of the texts in a Dask bag or series.

    The client gets the offsets, and never the texts. Each partition is compared with every other.
    A stretch that very many texts have may be listed for a few of each partition.

    Examples
    --------
    >>> import dask.bag
    >>> texts = dask.bag.from_sequence(["a b c", "x", "b c d"], npartitions=2)
    >>> with dask.config.set(scheduler="sync"):
    ...     shared_passages(texts, min_length=2).column
    array([2, 0])
    """
    options: dict[str, Any] = {
        "min_length": min_length,
        "unit": unit,
        "fold": fold,
        "n_jobs": n_jobs,
    }
    passages.shared_passages([], **options)
    rows = _partitions(X, "X")
    columns = rows if Y is None else _partitions(Y, "Y")
    grid = [
        [delayed(_passages)(own, None if own is other else other, options) for other in columns]
        for own in rows
    ]
    grid, lengths = compute(grid, [delayed(_length)(block) for block in columns])  # type: ignore[no-untyped-call]
    firsts = np.cumsum([0, *lengths[:-1]]).tolist()
    strips = [Passages.joined(zip(firsts, parts, strict=True)) for parts in grid]
    tops = np.cumsum([0, *(len(strip.row_lengths) for strip in strips[:-1])])
    strips = [replace(s, row=s.row + top) for s, top in zip(strips, tops, strict=True)]
    names = (*BY_PASSAGE, "row_lengths")
    return Passages(*(np.concatenate([getattr(s, name) for s in strips]) for name in names))


def _partitions(texts: Any, name: str) -> list[Any]:
    if not hasattr(texts, "to_delayed"):
        raise InputTypeError(
            f"{name} must be a Dask bag or series, such as dask.bag.read_text(files). For texts in "
            f"memory, use the function of this name in gramian, or dask.bag.from_sequence."
        )
    return [delayed(_read)(part, i, name) for i, part in enumerate(texts.to_delayed())]


def _read(partition: Any, number: int, name: str) -> _Block:
    texts = as_items(partition, name)
    return _Block(texts, (number << _PLACE_BITS) + np.arange(len(texts), dtype=np.int64))


def _length(block: _Block) -> int:
    return len(block.texts)


def _ids(block: _Block) -> NDArray[np.int64]:
    return block.ids


def _largest_first(blocks: list[Any], search: DuplicateSearch) -> list[Any]:
    """As many blocks, each with smaller texts than the one before it."""
    sizes = compute(*(delayed(_sizes)(search, block) for block in blocks))  # type: ignore[no-untyped-call]
    order = np.argsort(-np.concatenate(sizes), kind="stable")
    strata = np.empty(len(order), np.int64)
    strata[order] = np.arange(len(order)) * len(blocks) // max(len(order), 1)
    own = np.split(strata, np.cumsum(list(map(len, sizes[:-1])), dtype=np.int64))
    pieces = (
        [
            delayed(_Block.take)(b, np.flatnonzero(s == stratum))
            for b, s in zip(blocks, own, strict=True)
        ]
        for stratum in range(len(blocks))
    )
    return list(map(delayed(_gathered), pieces))


def _sizes(search: DuplicateSearch, block: _Block) -> NDArray[np.int64]:
    return search.run(block.texts, ())[1].astype(np.int64)


def _gathered(pieces: list[_Block]) -> _Block:
    texts = tuple(text for piece in pieces for text in piece.texts)
    return _Block(texts, np.concatenate([piece.ids for piece in pieces]))


def _unmatched(block: _Block) -> NearDuplicates:
    return NearDuplicates(np.full(len(block.ids), -1, np.int64), np.zeros(len(block.ids)))


def _against(
    search: DuplicateSearch, block: _Block, other: _Block, best: NearDuplicates
) -> NearDuplicates:
    return _better(best, search.run(block.texts, other.texts)[0], other)


def _within(search: DuplicateSearch, block: _Block, best: NearDuplicates) -> NearDuplicates:
    return _better(best, search.run(block.texts, dropped=~best.keep)[0], block)


def _better(best: NearDuplicates, found: NearDuplicates, among: _Block) -> NearDuplicates:
    ids = np.append(among.ids, -1)[found.match]
    wins = (found.score > best.score) | ((found.score == best.score) & (ids < best.match))
    return NearDuplicates(np.where(wins, ids, best.match), np.maximum(found.score, best.score))


def _kept(block: _Block, best: NearDuplicates) -> _Block:
    return block.take(np.flatnonzero(best.keep))


def _passages(own: _Block, other: _Block | None, options: dict[str, Any]) -> Passages:
    return passages.shared_passages(own.texts, other and other.texts, progress=False, **options)
