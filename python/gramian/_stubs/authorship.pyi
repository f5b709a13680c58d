from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from gramian._core import Job, Measure, Strings

@final
class Delta:
    def __new__(
        cls, most_frequent: int, method: str, n: tuple[int, int], unit: str, culling: float
    ) -> Delta: ...
    def measure(self) -> Measure: ...
    def learn(self, strings: Strings, job: Job) -> tuple[WordList, NDArray[np.float64]]: ...
    def word_list(self, learned_state: bytes, job: Job) -> WordList: ...

@final
class WordList:
    def names(self) -> list[Any]: ...
    def z_scores(self, strings: Strings, job: Job) -> NDArray[np.float64]: ...
