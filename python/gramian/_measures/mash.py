"""The Mash distance, from the exact sets of n-grams."""

from typing import ClassVar

import numpy as np
from numpy.typing import DTypeLike

from gramian import _core
from gramian._base.batch import Batch, Values
from gramian._base.cellwise import CellMap, Cellwise, Order
from gramian._base.formula import Formula, NodePath
from gramian._base.measure import Measure
from gramian._base.wrapper import Wrapper, formula_of
from gramian._measures.ngram import Presence
from gramian._runtime import checks
from gramian._runtime.naming import public
from gramian._runtime.types import UNITS, ProgressOption, Unit


@public
class MashDistance(Wrapper):
    """The share of bases in which two genomes differ: ``−ln(2J / (1 + J)) / n``, at most 1.

    J is the Jaccard index of their sets of n-grams (Ondov and others, 2016). Mash estimates it from
    a sketch; here it is exact. A string without n-grams is at 1 from all.

    Parameters
    ----------
    n : int, default=21
        Short or distant sequences need less: see `kmer_length`.
    unit : str, default="dna-canonical"
        As in `Presence`.
    n_jobs, dtype, progress
        As in `Measure`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.MashDistance(n=4)(["AACAGATC"], ["GATCTGTT", "AACAGATT", "CCCCC"]).round(3)
    array([[0.   , 0.056, 1.   ]])
    """

    _part_names: ClassVar[tuple[str, ...]] = ()
    suggested_n: ClassVar[dict[str, int]] = {"protein": 9}

    def __init__(
        self,
        n: int = 21,
        *,
        unit: Unit = "dna-canonical",
        n_jobs: int | None = None,
        dtype: DTypeLike = np.float64,
        progress: ProgressOption = "auto",
    ) -> None:
        self.n = n
        self.unit = unit
        self.n_jobs = n_jobs
        self.dtype = dtype
        self.progress = progress

    @property
    def is_kernel(self) -> bool:
        return False

    @property
    def is_symmetric(self) -> bool:
        return True

    @property
    def is_psd(self) -> bool:
        return False

    @property
    def _parts(self) -> list[Measure]:
        return [Presence(self.n, unit=self.unit, normalize="jaccard")]

    def _check_parts(self) -> None:
        checks.integer("n", self.n, 1)
        checks.choice("unit", self.unit, UNITS)

    def _formula(self, path: NodePath, job: _core.Job) -> Formula:
        return _Mash(path, formula_of(self._parts[0], path.below("jaccard"), job), int(self.n))


def mash_distance(jaccard: Values, n: int) -> Values:
    # From here down the distance is past 1, and the quotient could overflow.
    index = np.clip(jaccard, 1e-300, 1)
    distance = np.minimum(np.log1p((1 - index) / (2 * index)) / n, 1)
    return np.where(jaccard > 0, distance, 1.0)


class _Mash(Cellwise):
    def __init__(self, path: NodePath, inner: Formula, n: int) -> None:
        super().__init__(path, inner, is_kernel=False, symmetric=True)
        self._n = n

    def cell_map(self, rows: Batch, columns: Batch, job: _core.Job) -> CellMap:
        return lambda values, *_: np.copyto(values, mash_distance(values, self._n))

    def order(self, rows: Batch, columns: Batch, job: _core.Job) -> Order:
        return Order(lambda values: mash_distance(values, self._n))
