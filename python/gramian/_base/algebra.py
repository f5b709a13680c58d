"""Sums and products of measures and numbers."""

from numbers import Real
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gramian import _core
from gramian._base.arithmetic import finite, in_strips
from gramian._base.batch import Batch, Values
from gramian._base.cellwise import CellMap, Cellwise, Order
from gramian._base.formula import Formula, NodePath
from gramian._base.measure import OPERATORS, WRAP_IT, Measure
from gramian._base.wrapper import Wrapper, checked_copy, formula_of
from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Setting
from gramian._runtime.inputs import as_items
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption, String, Strings

Operand: TypeAlias = Measure | float
Shares: TypeAlias = list[tuple[Any, float]]


def add(left: Operand, right: Operand) -> Measure:
    # The built-in `sum` starts from 0.
    if type(left) is int and left == 0 and isinstance(right, Measure):
        return right
    return _combined(Sum, left, right)


def multiply(left: Operand, right: Operand) -> Measure:
    return _combined(Product, left, right)


OPERATORS.update({"+": add, "*": multiply})


def _combined(kind: type["_Combination"], left: Operand, right: Operand) -> Measure:
    if any(hasattr(operand, "hyperparameters") for operand in (left, right)):
        raise InputTypeError(f"To join a measure to a Gaussian process's kernel, {WRAP_IT}.")
    if not all(isinstance(operand, Measure | Real) for operand in (left, right)):
        return NotImplemented  # type: ignore[no-any-return]
    combination = kind(left, right)
    combination._check_parts()
    return combination


class _Combination(Wrapper):
    _part_names = ("k1", "k2")
    _operation: ClassVar[np.ufunc]
    _symbol: ClassVar[str]

    def __init__(
        self,
        k1: Operand,
        k2: Operand,
        *,
        n_jobs: int | None = None,
        dtype: DTypeLike | None = None,
        progress: ProgressOption = "auto",
    ) -> None:
        self.k1 = k1
        self.k2 = k2
        self.n_jobs = n_jobs
        self.dtype = dtype
        self.progress = progress

    @property
    def is_kernel(self) -> bool:
        return all(part.is_kernel for part in self._parts)

    @property
    def is_symmetric(self) -> bool:
        return all(part.is_symmetric for part in self._parts)

    @property
    def is_psd(self) -> bool:
        return all(part.is_psd for part in self._parts)

    @property
    def _is_negative_type(self) -> bool:
        return all(part._is_negative_type for part in self._parts)

    @property
    def _number(self) -> float | None:
        numbers = (operand for operand in (self.k1, self.k2) if not isinstance(operand, Measure))
        return next(map(float, numbers), None)

    def _shown(self, most: int) -> str:
        if self.n_jobs is not None or self.dtype is not None or self.progress != "auto":
            return super()._shown(most)

        def shown(operand: Operand, brackets: type[Wrapper] | tuple[type[Wrapper], ...]) -> str:
            return f"({operand!r})" if isinstance(operand, brackets) else str(operand)

        looser = Sum if isinstance(self, Product) else ()
        return f"{shown(self.k1, looser)} {self._symbol} {shown(self.k2, (Sum, type(self)))}"

    def _check_parts(self) -> None:
        for name in self._part_names:
            operand = getattr(self, name)
            if isinstance(operand, Measure):
                continue
            if not isinstance(operand, Real):
                raise InputTypeError(Setting(name, operand), " must be a measure or a number.")
            if checks.number(name, operand) < 0:
                raise InputError(
                    Setting(name, operand),
                    " must not be negative: that would reverse a measure's meaning, or cost a "
                    "kernel its positive semi-definiteness. Exp and Distance turn divergences and "
                    "kernels into each other.",
                )
        if not self._parts:
            raise InputTypeError(
                f"k1={self.k1} and k2={self.k2} are both numbers. Make one a measure."
            )
        if len({part.is_kernel for part in self._parts}) > 1:
            divergence, kernel = sorted(self._parts, key=lambda part: part.is_kernel)
            raise InputError(
                f"{kernel!r} is a kernel, which grows with likeness, and {divergence!r} is a "
                f"divergence, which shrinks with it, so they cannot be combined with "
                f"{self._symbol}. Wrap the divergence in Exp, or the kernel in Distance."
            )

    def _formula(self, path: NodePath, job: _core.Job) -> Formula:
        parts = [
            formula_of(operand, path.below(name), job)
            for name in self._part_names
            if isinstance(operand := getattr(self, name), Measure)
        ]
        if (number := self._number) is not None:
            return _WithNumber(path, parts[0], self._operation, number)
        return _OfTwo(path, parts[0], parts[1], self._operation)

    def _explained(self, part: Any, s: String, Y: Strings, weights: ArrayLike | None) -> Shares:
        if not hasattr(part, "explain"):
            raise InputTypeError(f"{part!r} is not a sum over n-grams, so it cannot be explained.")
        shares: Shares = self._fitted_alike(checked_copy(part)).explain(s, Y, weights)
        return shares


@public
class Sum(_Combination):
    """``k1 + k2``: of two kernels, of two divergences, or of a kernel and a number.

    Parameters
    ----------
    k1, k2 : Measure or float
        Measures are never fitted or changed. A number must not be negative.
    n_jobs, dtype, progress
        As for `Measure`. Left at their defaults, they follow the parts.

    Examples
    --------
    >>> from gramian import Presence, Spectrum
    >>> (Spectrum(n=2) + Presence(n=1)).pair("abab", "bab")
    5.0
    """

    _operation = np.add
    _symbol = "+"

    def _check_parts(self) -> None:
        super()._check_parts()
        if self._number and not self.is_kernel:
            raise InputError(
                f"{self._parts[0]!r} is a divergence, and adding a number would only move equal "
                f"strings apart. Add it to a kernel, such as Exp of the divergence."
            )

    def explain(self, s: String, Y: Strings, weights: ArrayLike | None = None) -> Shares:
        """List n-grams with their share of ``sum(weights[j] * k(s, Y[j]))``, largest first.

        An n-gram that both parts count is listed once. An added number is the share of the
        empty n-gram, which all strings have.
        """
        self._check()
        columns = as_items(Y, "Y")
        shares: dict[Any, float] = {}
        for part in self._parts:
            for ngram, share in self._explained(part, s, columns, weights):
                shares[ngram] = shares.get(ngram, 0.0) + share
        if number := self._number:
            empty = "" if isinstance(s, str) else b"" if isinstance(s, bytes) else ()
            total = len(columns) if weights is None else float(np.asarray(weights, float).sum())
            shares[empty] = shares.get(empty, 0.0) + number * total
        return sorted(shares.items(), key=lambda item: -item[1])


@public
class Product(_Combination):
    """``k1 * k2``, cell by cell: of two kernels, or of a number and any measure.

    Parameters
    ----------
    k1, k2 : Measure or float
        Measures are never fitted or changed. A number must not be negative.
    n_jobs, dtype, progress
        As for `Measure`. Left at their defaults, they follow the parts.

    Examples
    --------
    >>> from gramian import Spectrum
    >>> (0.5 * Spectrum(n=2)).pair("abab", "bab")
    1.5
    """

    _operation = np.multiply
    _symbol = "*"

    def _check_parts(self) -> None:
        super()._check_parts()
        if self._number is None and not self.is_kernel:
            raise InputError(
                f"{self.k1!r} and {self.k2!r} are divergences, and their product is 0 or changes "
                f"sign wherever one of them does. Add them, or multiply their Exp kernels."
            )

    def explain(self, s: String, Y: Strings, weights: ArrayLike | None = None) -> Shares:
        """List n-grams with their share of ``sum(weights[j] * k(s, Y[j]))``, largest first.

        This works for a number times a kernel that can be explained.
        """
        self._check()
        if (number := self._number) is None:
            raise InputTypeError(
                f"{self!r} multiplies two kernels, so it is not a sum over n-grams and cannot be "
                f"explained. Sums and multiples of n-gram kernels can."
            )
        shares = self._explained(self._parts[0], s, Y, weights)
        return [(ngram, number * share) for ngram, share in shares]


class _WithNumber(Cellwise):
    def __init__(self, path: NodePath, inner: Formula, operation: np.ufunc, number: float) -> None:
        super().__init__(path, inner, is_kernel=inner.is_kernel, symmetric=inner.symmetric)
        self._operation, self._number = operation, number

    def cell_map(self, rows: Batch, columns: Batch, job: _core.Job) -> CellMap:
        return lambda values, *_: self._operation(values, self._number, out=values)

    def order(self, rows: Batch, columns: Batch, job: _core.Job) -> Order:
        return Order(lambda values: self._operation(values, self._number))


class _OfTwo(Formula):
    def __init__(
        self, path: NodePath, first: Formula, second: Formula, operation: np.ufunc
    ) -> None:
        symmetric = first.symmetric and second.symmetric
        super().__init__(path, first, second, is_kernel=first.is_kernel, symmetric=symmetric)
        self._first, self._second, self._operation = first, second, operation

    @property
    def spare_blocks(self) -> int:
        return max(self._first.spare_blocks, 1 + self._second.spare_blocks)

    def fill(self, rows: Batch, columns: Batch, out: Values, job: _core.Job) -> None:
        self._first.fill(rows, columns, out, job)
        other = self._second.block(rows, columns, job)
        in_strips(out, lambda strip: self._operation(out[strip], other[strip], out[strip]), job)

    def pair(self, s: String, t: String, job: _core.Job) -> float:
        values = [part.pair(s, t, job) for part in self.parts]
        with finite():
            return float(self._operation(*values))

    def diag(self, strings: Batch, job: _core.Job) -> Values:
        values = [part.diag(strings, job) for part in self.parts]
        with finite():
            return np.asarray(self._operation(*values))
