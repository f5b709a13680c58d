"""The rows or columns of a block, with whatever has been worked out about them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from gramian import _core

Values: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.int64]
T = TypeVar("T")


class Batch:
    """Some strings, which may be a part of a larger batch.

    `notes` holds plain data under the key of the formula that noted it. The notes of the fitted
    strings are what a wrapper learns and pickles. Indexes go into a cache that is never pickled.
    """

    def __init__(self, strings: _core.Strings, notes: dict[str, Any] | None = None) -> None:
        self.strings = strings
        self.notes = {} if notes is None else notes
        self.positions: Positions = np.arange(len(strings))
        self._whole: Batch | None = None
        self._cache: dict[tuple[str, str], Any] = {}

    @classmethod
    def of(cls, *items: Any) -> "Batch":
        return cls(_core.Strings(items, "strings"))

    def __len__(self) -> int:
        return len(self.strings)

    @property
    def whole(self) -> "Batch":
        """The batch that `positions` refers to."""
        return self if self._whole is None else self._whole

    def slice(self, span: slice) -> "Batch":
        if span.start == 0 and span.stop >= len(self):
            return self
        return self._part(self.strings.slice(span.start, span.stop), self.positions[span])

    def take(self, chosen: Positions) -> "Batch":
        return self._part(self.pick(chosen), self.positions[chosen])

    def pick(self, chosen: Positions) -> _core.Strings:
        return _core.Strings(tuple(map(self.strings.items.__getitem__, chosen.tolist())), "strings")

    def _part(self, strings: _core.Strings, positions: Positions) -> "Batch":
        part = Batch(strings)
        part._whole, part.positions = self.whole, positions
        return part

    def noted(self, key: str, work_out: Callable[[], T]) -> T:
        if key not in self.notes:
            self.notes[key] = work_out()
        note: T = self.notes[key]
        return note

    def per_string(self, key: str, work_out: Callable[["Batch"], Values]) -> Values:
        """A value for each string, worked out once for the whole batch."""
        values = self.whole.noted(key, lambda: work_out(self.whole))
        return values if self._whole is None else values[self.positions]

    def cached(self, key: str, what: str, build: Callable[[], T]) -> T:
        if (key, what) not in self._cache:
            self._cache[key, what] = build()
        built: T = self._cache[key, what]
        return built

    def find(self, other: "Batch") -> Positions:
        """Where each string of `other` first occurs here, or -1."""
        first = self._first_positions
        return np.fromiter((first.get(s, -1) for s in other.strings.items), np.int64, len(other))

    @cached_property
    def _first_positions(self) -> dict[Any, int]:
        return dict(zip(reversed(self.strings.items), reversed(range(len(self))), strict=True))
