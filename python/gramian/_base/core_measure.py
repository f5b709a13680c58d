"""Measures that the Rust core computes from start to end."""

from abc import abstractmethod
from typing import cast

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._base.copies import WORTH_LOOKING, Copies
from gramian._base.measure import Measure
from gramian._runtime.outputs import Query, Selected
from gramian._runtime.types import String


class CoreMeasure(Measure):
    """A measure that only has to say which measure of the core it is."""

    @abstractmethod
    def _build(self) -> _core.Measure:
        """Check the parameters and return the core's measure."""

    def pair(self, s: String, t: String) -> float:
        cache = self._cache
        measure = cache.get("taught")
        if measure is not None and (value := measure.tiny_pair(s, t)) is not None:
            return self._rounded(value)
        return super().pair(s, t)

    def _check(self) -> None:
        self._built()

    def _built(self) -> _core.Measure:
        cache = self._cache
        if "built" not in cache:
            cache["built"] = self._build()
        return cast(_core.Measure, cache["built"])

    def _learned_state(self, job: _core.Job) -> bytes | None:
        """What the fitted measure learned, for `taught` in any process with this release."""
        return (
            cast(_core.Index, self._fitted_index(job)).learned_state(job) if self._learns else None
        )

    def _taught(self, job: _core.Job) -> _core.Measure:
        """The core's measure with what it learns fixed by the fitted strings."""
        cache = self._cache
        if "taught" not in cache:
            learned_state = self._learned_state(job)
            cache["taught"] = (
                self._built()
                if learned_state is None
                else self._built().with_learned(learned_state)
            )
        return cast(_core.Measure, cache["taught"])

    def _index(self, columns: _core.Strings, job: _core.Job) -> _core.Index:
        return self._built().index(columns, job)

    def _selected(self, rows: _core.Strings | None, query: Query, job: _core.Job) -> Selected:
        width = len(self.strings_)
        if (
            query.k is not None
            and min(width, width if rows is None else len(rows)) >= WORTH_LOOKING
        ):
            copies = Copies(self.strings_, query.k)
            if copies.are_many:
                return copies.nearest(self._taught(job), rows, query, self.is_kernel, job)
        return super()._selected(rows, query, job)

    def _pair(self, s: String, t: String, job: _core.Job) -> float:
        return self._taught(job).pair(s, t, job)

    def _diag(self, strings: _core.Strings, job: _core.Job) -> NDArray[np.float64]:
        return self._taught(job).diag(strings, job)
