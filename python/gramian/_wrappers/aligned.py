"""A sum of kernels whose weights are learned from the targets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.optimize import nnls
from scipy.sparse import csr_array

from gramian import _core
from gramian._base.algebra import Product, Shares, Sum
from gramian._base.arithmetic import finite, spans
from gramian._base.batch import Batch, Values
from gramian._base.formula import Formula, NodePath
from gramian._base.measure import Measure
from gramian._base.wrapper import Wrapper, check_measure, checked_copy, formula_of
from gramian._runtime.errors import InputError, InputTypeError, Item, Setting, warn
from gramian._runtime.inputs import as_items
from gramian._runtime.job import counting
from gramian._runtime.labels import as_answers, as_numbers, encode_labels
from gramian._runtime.naming import public
from gramian._runtime.types import Floats, ProgressOption, String, Strings

# What centring leaves of a constant matrix, relative to its size, is below this.
_ROUNDING = 1e-12


@public
class Aligned(Wrapper):
    """A sum of kernels, weighted to agree best with the targets.

    ``fit(X, y)`` finds the non-negative weights that maximise the centred alignment, which is the
    correlation between the sum's matrix and the targets' (Cortes, Mohri and Rostamizadeh, 2012).
    It visits every pair of `X` under each kernel, in blocks. From then on the weights count as
    parameters: calls, wrappers and a `fit` without `y` keep them. `sklearn.base.clone` drops
    them, and without them the kernels weigh the same, with a warning.

    Parameters
    ----------
    measures : list of Measure
        Kernels, on any scales. They are never fitted or changed.
    n_jobs, dtype, progress
        As for `Measure`. Left at their defaults, they follow `measures`.

    Attributes
    ----------
    weights_ : ndarray of shape (len(measures),)
        They add up to 1, so a sum of normalised kernels is normalised.
    measure_ : Measure
        The same kernel as a plain sum, without the parts of weight 0.

    Examples
    --------
    >>> from gramian import Spectrum
    >>> kernel = Aligned([Spectrum(n=1), Spectrum(n=2)])
    >>> kernel.fit(["abc", "abca", "cba", "cbaa"], ["up", "up", "down", "down"]).weights_
    array([0., 1.])
    """

    _part_names = ("measures",)
    _from_targets = ("weights_",)
    weights_: Values

    def __init__(
        self,
        measures: Sequence[Measure],
        *,
        n_jobs: int | None = None,
        dtype: DTypeLike | None = None,
        progress: ProgressOption = "auto",
    ) -> None:
        self.measures = measures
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
        return all(part.is_psd for part in self._parts)

    @property
    def measure_(self) -> Measure:
        self.weights_  # noqa: B018 (an AttributeError until there are weights)
        return checked_copy(self._sum())

    def fit(self, X: Strings, y: object = None) -> Self:
        """Learn `weights_` from `y`, and index `X` as the columns of later calls.

        `y` holds a label or a number for each string, or a row of numbers. Floats are numbers.
        Integers are labels, unless most of them differ.
        """
        items = as_items(X, "X")
        with self._weighted_for(items, y):
            return super().fit(items)

    def fit_transform(self, X: Strings, y: object = None, *, out: Floats | None = None) -> Floats:
        """Fit `X` and `y`, and return the matrix of `X` with itself."""
        items = as_items(X, "X")
        with self._weighted_for(items, y):
            return self._fit_transform(items, out)

    def explain(self, s: String, Y: Strings, weights: ArrayLike | None = None) -> Shares:
        """List n-grams with their share of ``sum(weights[j] * k(s, Y[j]))``, largest first."""
        self._check()
        shares: Shares = self._fitted_alike(self._sum()).explain(s, Y, weights)
        return shares

    def _check_parts(self) -> None:
        if not isinstance(self.measures, list | tuple):
            raise InputTypeError(Setting("measures", self.measures), " must be a list of kernels.")
        if not self.measures:
            raise InputError("measures is empty. Pass a list of at least one kernel.")
        for position, part in enumerate(self.measures):
            if not check_measure(f"measures[{position}]", part).is_kernel:
                raise InputError(
                    Item("measures", position),
                    f" is the divergence {part!r}, but Aligned adds kernels. Wrap it in Exp or "
                    "Definite.",
                )

    def _sum(self) -> Sum | Product:
        count = len(self.measures)
        if (weights := getattr(self, "weights_", None)) is None:
            warn(
                "Aligned has seen no targets, so its kernels weigh the same. Call fit(X, y) first, "
                "and pass its measure_ to whatever clones it."
            )
            weights = np.full(count, 1 / count)
        if len(weights) != count:
            raise InputError(
                f"weights_ was learned for {len(weights)} kernels, but measures now has {count}. "
                f"Call fit(X, y) again."
            )
        terms: list[Sum | Product] = [
            Product(float(weight), part)
            for weight, part in zip(weights, self.measures, strict=True)
            if weight
        ]
        # In pairs, so that hundreds of kernels make a shallow tree.
        while len(terms) > 1:
            odd = terms[len(terms) // 2 * 2 :]
            terms = [*map(Sum, terms[::2], terms[1::2]), *odd]
        return terms[0]

    def _formula(self, path: NodePath, job: _core.Job) -> Formula:
        return formula_of(self._sum(), path, job)

    @contextmanager
    def _weighted_for(self, items: tuple[Any, ...], y: object) -> Iterator[None]:
        """Take on the weights for `y`, and go back to the old ones if the fit then fails."""
        before = dict(vars(self))
        try:
            if y is not None:
                self.weights_ = self._learned_weights(items, y)
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _learned_weights(self, items: tuple[Any, ...], y: object) -> Values:
        with self._running() as job:
            strings = Batch(_core.Strings(items, "X"))
            targets = _as_columns(y, len(items))
            parts = [
                formula_of(part, NodePath(str(position), strings), job)
                for position, part in enumerate(map(checked_copy, self.measures))
            ]
            with finite():
                weights = _best_weights(*_centred_products(parts, strings, targets, job))
            if not weights.any():
                warn("None of measures agrees with y at all, so they weigh the same.")
                weights += 1
        return np.asarray(weights / weights.sum())


def _as_columns(y: Any, count: int) -> "csr_array[np.float64]":
    """A matrix whose rows' dot products are the targets' kernel."""
    answers = as_answers(y, count)
    is_column = np.shape(answers[:1])[1:] in ((), (1,))
    if is_column:
        classes, codes = encode_labels(answers, count)
        are_many = classes.dtype.kind in "iu" and len(classes) > max(count / 2, 3)
        if len(classes) > 1 and classes.dtype.kind != "f" and not are_many:
            return csr_array((np.ones(count), (np.arange(count), codes)))
        numbers = classes[codes, None].astype(float) if len(classes) > 1 else np.zeros((count, 1))
    else:
        numbers = as_numbers(answers, count)
    if not count or (numbers == numbers[0]).all():
        raise InputError("y must have at least two different values to weigh the kernels by.")
    centred = numbers - numbers.mean(axis=0)
    return csr_array(centred / np.abs(centred).max())


def _centred_products(
    parts: list[Formula], strings: Batch, targets: "csr_array[np.float64]", job: _core.Job
) -> tuple[Values, Values]:
    """The inner products of the centred matrices with each other, and with the targets' matrix.

    A band of whole rows is centred along them at once. The columns' means are taken off at the end.
    """
    count = len(strings)
    products, with_targets = np.zeros((len(parts), len(parts))), np.zeros(len(parts))
    column_sums, largest = np.zeros((len(parts), count)), np.zeros(len(parts))
    blocks = len(parts) + 2 + max(part.spare_blocks for part in parts)
    bands = spans(count, max(job.working_memory // (8 * blocks * count), 16))
    target_means: Values = np.asarray(targets.mean(axis=0))
    with counting("aligning", len(bands) * len(parts)) as advance:
        for band in bands:
            rows = strings.slice(band)
            values = np.empty((len(parts), len(rows), count))
            centred_targets = targets[band].toarray() - target_means
            for position, (part, block) in enumerate(zip(parts, values, strict=True)):
                part.fill(rows, strings, block, job)
                largest[position] = max(largest[position], block.max(), -block.min())
                block -= block.mean(axis=1, keepdims=True)
                with_targets[position] += np.vdot(np.asarray(block @ targets), centred_targets)
                advance()
            column_sums += values.sum(axis=1)
            flat = values.reshape(len(parts), -1)
            products += flat @ flat.T
    before = products.diagonal().copy()
    products -= column_sums @ column_sums.T / count
    constant = products.diagonal() <= _ROUNDING * before + (_ROUNDING * count * largest) ** 2
    products[constant] = products[:, constant] = 0
    return products, with_targets


def _best_weights(products: Values, with_targets: Values) -> Values:
    """The `v` that is not negative and minimises ``v @ products @ v - 2 * v @ with_targets``."""
    weights = np.zeros(len(products))
    useful = np.flatnonzero(products.diagonal())
    if len(useful):
        sizes = np.sqrt(products.diagonal()[useful])
        correlations = products[np.ix_(useful, useful)] / np.outer(sizes, sizes)
        # The ridge makes equal kernels share their weight.
        root = np.linalg.cholesky(correlations + 1e-9 * np.eye(len(useful)))
        weights[useful] = (
            nnls(root.T, np.linalg.solve(root, with_targets[useful] / sizes))[0] / sizes
        )
    return weights
