"""From a divergence or kernel to a kernel, by exponentiation."""

from typing import Literal, cast

import numpy as np
from numpy.typing import DTypeLike

from gramian import _core
from gramian._base.arithmetic import spans
from gramian._base.batch import Batch
from gramian._base.cellwise import CellMap, Cellwise, Order
from gramian._base.formula import FEW_STRINGS, Formula, NodePath, symmetrised
from gramian._base.interface import is_negative_type
from gramian._base.measure import Measure
from gramian._base.wrapper import Wrapper, check_measure, formula_of, sampling
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption

# Many small groups give a steadier median than one group with as many pairs.
_SAMPLED_STRINGS = 4096
_GROUP = 128


@public
class Exp(Wrapper):
    """The kernel ``exp(-t * d)`` of a divergence, or ``exp(t * k)`` of a kernel.

    A divergence that is not symmetric is first summed over both directions. The result is
    positive semi-definite for a kernel that is, and for a divergence of negative type such as
    `JSDivergence`, `Hellinger` or `Distance`. `Definite` repairs the others.

    Parameters
    ----------
    measure : Measure
        It is never fitted or changed.
    t : float or "median", default=1.0
        Greater than 0. For a divergence, "median" learns 1 / median of the absolute divergences
        between the fitted strings: from all pairs of up to 1,024 strings, else from a seeded
        sample of pairs.
    n_jobs, dtype, progress
        As for `Measure`. Left at their defaults, they follow `measure`.

    Attributes
    ----------
    t_ : float
        The `t` in use.

    Examples
    --------
    >>> from gramian import Spectrum
    >>> Exp(Spectrum(n=2), t=0.1)(["abab", "bab"]).round(3)  # of 5, 3, 3 and 2
    array([[1.649, 1.35 ],
           [1.35 , 1.221]])
    """

    def __init__(
        self,
        measure: Measure,
        t: float | Literal["median"] = 1.0,
        *,
        n_jobs: int | None = None,
        dtype: DTypeLike | None = None,
        progress: ProgressOption = "auto",
    ) -> None:
        self.measure = measure
        self.t = t
        self.n_jobs = n_jobs
        self.dtype = dtype
        self.progress = progress

    @property
    def is_kernel(self) -> bool:
        return True

    @property
    def is_symmetric(self) -> bool:
        return True

    @property
    def is_psd(self) -> bool:
        return self.measure.is_psd if self.measure.is_kernel else is_negative_type(self.measure)

    @property
    def t_(self) -> float:
        with self._running() as job:
            return abs(cast(_Exponential, self._fitted_formula(job)).rate)

    @property
    def _learns_itself(self) -> bool:
        return isinstance(self.t, str)

    def _check_parts(self) -> None:
        check_measure("measure", self.measure)
        if not isinstance(self.t, str):
            checks.positive("t", self.t, "the sign is chosen to suit the measure")
        elif self.t != "median":
            raise InputError(Setting("t", self.t), " must be a number greater than 0, or 'median'.")
        elif self.measure.is_kernel:
            raise InputError(
                Setting("t", "median"),
                f" scales a divergence, but {self.measure!r} is a kernel. Give t as a number, or "
                "use Exp(Distance(kernel), t='median').",
            )

    def _formula(self, path: NodePath, job: _core.Job) -> Formula:
        inner = symmetrised(formula_of(self.measure, path.below("measure"), job))
        if isinstance(self.t, str):
            with sampling(self, inner.fitted.strings, job):
                t = inner.fitted.noted(path.key, lambda: 1 / _median(inner, job))
        else:
            t = float(self.t)
        return _Exponential(path, inner, t if inner.is_kernel else -t)


class _Exponential(Cellwise):
    def __init__(self, path: NodePath, inner: Formula, rate: float) -> None:
        super().__init__(path, inner, is_kernel=True, symmetric=True)
        self.rate = rate

    def cell_map(self, rows: Batch, columns: Batch, job: _core.Job) -> CellMap:
        return lambda values, *_: np.exp(np.multiply(values, self.rate, out=values), out=values)

    def order(self, rows: Batch, columns: Batch, job: _core.Job) -> Order:
        return Order(lambda values: np.exp(values * self.rate))


def _median(divergence: Formula, job: _core.Job) -> float:
    fitted = divergence.fitted
    if len(fitted) < 2:
        raise InputError(
            Setting("t", "median"),
            " is learned from pairs of fitted strings, so it needs at least two, not "
            f"{len(fitted)}. Fit more strings, or give t as a number.",
        )
    groups = [fitted]
    if len(fitted) > FEW_STRINGS:
        # Unlike a Generator's, this stream is the same in every release of NumPy.
        chosen = np.random.RandomState(0).permutation(len(fitted))[:_SAMPLED_STRINGS]
        groups = [Batch(fitted.pick(chosen[span])) for span in spans(len(chosen), _GROUP)]
    cells = [divergence.block(g, g, job)[np.triu_indices(len(g), 1)] for g in groups]
    median = float(np.median(np.abs(np.concatenate(cells))))
    if median == 0:
        raise InputError(
            Setting("t", "median"),
            " would be infinite, because most pairs of the fitted strings have a divergence of 0. "
            "Remove duplicates, or give t as a number.",
        )
    return median
