"""Texts as rows of numbers for scikit-learn: a kernel's dense matrix, or Nyström features."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sklearn

import gramian
from gramian import _core
from gramian._base.measure import Measure
from gramian._cli.measures import describe, wrapped
from gramian._runtime.types import Floats

# The matrix, a fold of it, and the solver's copy.
_COPIES = 3
# From here on, single precision halves the time and memory, and does not change the answers.
_MANY_TEXTS = 3000

NYSTROEM_HELP = (
    "Approximate the kernel with N landmarks, such as 1000, for more texts than a dense matrix "
    "can hold."
)


def precision_for(count: int) -> str:
    return "float32" if count > _MANY_TEXTS else "float64"


class Space:
    def __init__(self, measure: Measure, landmarks: int | None, seed: int, repair: str) -> None:
        """`repair` is how a divergence becomes a kernel on the dense route."""
        if not measure.is_psd:
            repair = "clip" if measure.is_kernel or landmarks else repair
            measure = wrapped(gramian.Definite, measure, repair=repair)
        self.measure, self._landmarks, self._seed = measure, landmarks, seed
        self.is_dense = landmarks is None

    @property
    def description(self) -> str:
        inner = describe(self.measure)
        return inner if self.is_dense else f"Nystroem({inner}, n_components={self._landmarks})"

    def fit_transform(self, texts: list[str]) -> Floats:
        width = min(self._landmarks or len(texts), len(texts))
        size = _COPIES * len(texts) * width
        size *= np.dtype(self.measure.dtype).itemsize
        if size > _core.available_memory():
            way_out = "Pass --nystroem 1000 to approximate the kernel"
            raise MemoryError(
                f"Learning from {len(texts):,} texts takes about {size / 1e9:,.1f} GB, more than "
                f"the memory that is left. {way_out if self.is_dense else 'Lower --nystroem'}."
            )
        self._map: Any = self.measure
        if not self.is_dense:
            self._map = gramian.Nystroem(self.measure, width, random_state=self._seed)
        self._width = width
        matrix: Floats = self._map.fit_transform(texts)
        return matrix

    def transform(self, texts: list[str]) -> Iterator[Floats]:
        """The rows of new texts, in batches that fit the working memory."""
        step = max(1, int(sklearn.get_config()["working_memory"] * 2**20) // (8 * self._width))
        for start in range(0, len(texts), step):
            yield self._map.transform(texts[start : start + step])

    def explain(self, text: str, coefficients: Floats) -> list[tuple[Any, float]]:
        """The n-grams' shares of the product of `text`'s row with `coefficients`."""
        measure: Any = self.measure
        if self.is_dense:
            return list(measure.explain(text, measure.strings_, coefficients))
        weights = self._map.normalization_ @ coefficients
        return list(measure.explain(text, self._map.components_, weights))
