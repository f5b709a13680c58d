from collections.abc import Callable
from typing import TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from gramian._core import Job, Strings

_Numbers: TypeAlias = NDArray[np.uint32]
_Sets: TypeAlias = tuple[NDArray[np.uintp], _Numbers]
_Edges: TypeAlias = tuple[_Numbers, _Numbers, NDArray[np.float64]]

def record_terms(
    texts: Strings, cells: _Numbers, weights: list[float], job: Job
) -> tuple[NDArray[np.uintp], _Numbers, _Numbers]: ...
def nearest_records(
    queries: _Sets, targets: _Sets, masses: _Numbers, k: int, job: Job
) -> _Edges: ...
def assign_records(left: _Numbers, right: _Numbers, pairs: _Edges, job: Job) -> _Numbers: ...

@final
class RecordScorer:
    def __new__(
        cls,
        texts: Strings,
        cells: _Numbers,
        weights: NDArray[np.float64],
        columns: int,
        enough: float,
        compare: Callable[[int, int], float] | None,
        job: Job,
    ) -> RecordScorer: ...
    def scores(
        self, a: _Numbers, b: _Numbers, by_column: bool, job: Job
    ) -> NDArray[np.float64]: ...
    def groups(self, pairs: _Edges, threshold: float, job: Job) -> _Numbers: ...
