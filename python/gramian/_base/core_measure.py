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
        # Two names take less time than setting up a job, once an earlier call has checked all.
        settings = self._settings()
        measure, dtype = settings.pointwise.value, settings.dtype.value
        if measure is None and self._last_fit is not None:
            measure = self._fitted().pointwise.value
        if measure is not None and dtype is not None:
            value = measure.tiny_pair(s, t)
            if value is not None:
                return float(np.float32(value)) if dtype.itemsize == 4 else value
        return super().pair(s, t)

    def _check(self) -> None:
        self._definition()

    def _definition(self) -> _core.Measure:
        return cast(_core.Measure, self._settings().definition.get(self._build))

    def _learned_state(self, job: _core.Job) -> bytes | None:
        """What the fitted measure learned, good in any process with this release."""
        if not self._learns:
            return None
        return cast(_core.Index, self._fitted_index(job)).learned_state(job)

    def _pointwise(self, job: _core.Job) -> _core.Measure:
        """The core's measure with what it learns fixed by the fitted strings."""
        if not self._learns:
            return self._settings().pointwise.get(self._definition)
        if self._last_fit is None and not self._needs_fit:
            return self._definition()
        return self._fitted().pointwise.get(lambda: self._knowing(self._learned_state(job)))

    def _knowing(self, learned_state: bytes | None) -> _core.Measure:
        measure = self._definition()
        return measure if learned_state is None else measure.with_learned(learned_state)

    def _index(self, columns: _core.Strings, job: _core.Job) -> _core.Index:
        return self._definition().index(columns, job)

    def _selected(self, rows: _core.Strings | None, query: Query, job: _core.Job) -> Selected:
        width = len(self.strings_)
        if (
            query.k is not None
            and min(width, width if rows is None else len(rows)) >= WORTH_LOOKING
            # Most strings have few copies, and a set is the quickest way to see that.
            and 3 * len(set(self.strings_)) < 2 * width
            and (copies := Copies(self.strings_, query.k)).are_many
        ):
            return copies.nearest(self._pointwise(job), rows, query, self.is_kernel, job)
        return super()._selected(rows, query, job)

    @property
    def _matches_featureless(self) -> bool:
        return not self.is_psd or self._learns

    def _featureless(self, strings: _core.Strings, job: _core.Job) -> NDArray[np.bool_]:
        counter = self._feature_counter()
        return np.zeros(len(strings), bool) if counter is None else counter.diag(strings, job) == 0

    def _feature_counter(self) -> _core.Measure | None:
        """A kernel under which just the strings without n-grams have 0 with themselves."""
        return None

    def _pair(self, s: String, t: String, job: _core.Job) -> float:
        return self._pointwise(job).pair(s, t, job)

    def _diag(self, strings: _core.Strings, job: _core.Job) -> NDArray[np.float64]:
        return self._pointwise(job).diag(strings, job)
