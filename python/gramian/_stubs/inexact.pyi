from typing import final

from gramian._core import Measure

@final
class Inexact:
    @staticmethod
    def gapped_kmer(
        n: int, gaps: int, max_mismatches: int | None, unit: str, normalize: bool
    ) -> Inexact: ...
    @staticmethod
    def mismatch(
        n: int, mismatches: int, alphabet_size: int | None, unit: str, normalize: bool
    ) -> Inexact: ...
    @staticmethod
    def weighted_degree(n: int, shift: int, unit: str, normalize: bool) -> Inexact: ...
    @staticmethod
    def subsequence(
        n: tuple[int, int | None], decay: float, gap_decay: float, unit: str, normalize: bool
    ) -> Inexact: ...
    @staticmethod
    def local_alignment(
        beta: float,
        gap_open: float,
        gap_extend: float,
        scores: tuple[float, float] | tuple[list[bytes], list[float]] | None,
        unit: str,
        normalize: bool,
    ) -> Inexact: ...
    def measure(self, route: str = "cheapest") -> Measure: ...

def gappy_pair(n: int, max_gap: int, unit: str, normalize: bool) -> Measure: ...
