"""Texts as rows of numbers for scikit-learn: a kernel's dense matrix, or Nyström features."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import gramian
from gramian._cli.measuring import describe, wrapped

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gramian import Measure

# From here on, single precision halves the time and memory, and does not change the answers.
_MANY_TEXTS = 3000

NYSTROEM_HELP = (
    "Approximate the kernel with N landmarks, such as 1000, for more texts than a dense matrix "
    "can hold."
)


def precision_for(count: int) -> str:
    return "float32" if count > _MANY_TEXTS else "float64"


class Space:
    def __init__(self, measure: Measure, landmarks: int | None, seed: int) -> None:
        if not measure.is_psd:
            measure = wrapped(gramian.Definite, measure, repair="clip")
        self.measure, self._landmarks, self._seed = measure, landmarks, seed
        self.is_dense = landmarks is None

    @property
    def description(self) -> str:
        inner = describe(self.measure)
        return inner if self.is_dense else f"Nystroem({inner}, n_components={self._landmarks})"

    def fit_transform(self, texts: list[str]) -> NDArray[Any]:
        width = min(self._landmarks or len(texts), len(texts))
        self._map: Any = self.measure
        if not self.is_dense:
            self._map = gramian.Nystroem(self.measure, width, random_state=self._seed)
        self._width = width
        try:
            matrix: NDArray[Any] = self._map.fit_transform(texts)
        except MemoryError:
            way_out = "Pass --nystroem 1000 to approximate the kernel"
            raise MemoryError(
                f"Comparing {len(texts):,} texts takes more than the memory that is left. "
                f"{way_out if self.is_dense else 'Lower --nystroem'}."
            ) from None
        return matrix

    def transform(self, texts: list[str]) -> Iterator[NDArray[Any]]:
        """The rows of new texts, in batches that fit the working memory."""
        from sklearn import get_config

        step = max(1, int(get_config()["working_memory"] * 2**20) // (8 * self._width))
        for start in range(0, len(texts), step):
            yield self._map.transform(texts[start : start + step])
