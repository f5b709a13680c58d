"""Gaussian processes on strings, with scikit-learn."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.gaussian_process.kernels import GenericKernelMixin, Hyperparameter, Kernel

from gramian._base.interface import learns
from gramian._base.measure import Measure, Pickled
from gramian._base.state import Signature, signature
from gramian._base.wrapper import check_measure, checked_copy
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.inputs import as_items
from gramian._runtime.types import Strings

__all__ = ["StringKernel"]

_Bounds: TypeAlias = tuple[float, float] | Literal["fixed"]
_Values: TypeAlias = NDArray[np.float64]

# In the logarithm of a decay. It balances rounding against the curvature of long matches.
_STEP = 2.0**-19


class _Training(NamedTuple):
    strings: tuple[Any, ...]
    parameters: Signature
    matrix: _Values


class StringKernel(Pickled, GenericKernelMixin, Kernel):  # type: ignore[misc]
    """A measure as the covariance of scikit-learn's Gaussian processes.

    It composes with `ConstantKernel`, `WhiteKernel` and other string kernels by ``+`` and ``*``.
    Its hyperparameters are each `gap_decay` in `measure`, and each `decay` over a range of `n`.
    Each costs two more matrices for a gradient, which is a second-order difference.

    Parameters
    ----------
    measure : Measure
        A positive semi-definite kernel that learns nothing from its columns. It is never fitted
        or changed: the tuned values are in the `measure` of the process's ``kernel_``.
    decay_bounds : (float, float) or "fixed", default=(0.01, 10.0)
        Where `decay` is sought. With no upper end to `n`, it is sought up to 1 at most.
    gap_decay_bounds : (float, float) or "fixed", default=(0.01, 1.0)
        Where `gap_decay` is sought.

    Examples
    --------
    >>> import gramian as gr
    >>> from sklearn.gaussian_process import GaussianProcessRegressor
    >>> kernel = StringKernel(gr.Spectrum(n=1))
    >>> process = GaussianProcessRegressor(kernel).fit(["aa", "ab"], [2.0, 4.0])
    >>> mean, deviation = process.predict(["bb", "ac"], return_std=True)
    >>> mean.round(3), deviation.round(3)
    (array([6., 1.]), array([0., 1.]))
    """

    def __init__(
        self,
        measure: Measure,
        *,
        decay_bounds: _Bounds = (0.01, 10.0),
        gap_decay_bounds: _Bounds = (0.01, 1.0),
    ) -> None:
        self.measure = measure
        self.decay_bounds = decay_bounds
        self.gap_decay_bounds = gap_decay_bounds

    def __call__(
        self, X: Strings, Y: Strings | None = None, eval_gradient: bool = False
    ) -> _Values | tuple[_Values, _Values]:
        """Return the matrix and, with `eval_gradient`, its derivative by each of `theta`.

        The derivatives have shape ``(len(X), len(X), len(theta))``, and need `Y` to be None.
        """
        measure = self._covariance()
        if Y is not None:
            if eval_gradient:
                raise InputError("A gradient is of the matrix of X with itself. Leave out Y.")
            return np.asarray(measure(X, Y))
        strings = as_items(X, "X")
        training = self._matrix_of(measure, strings)
        matrix = training.matrix
        if not eval_gradient:
            return matrix
        # An optimiser that moves only other kernels' hyperparameters will ask for it again.
        self._training = training
        free = self._free()
        gradient = np.empty((*matrix.shape, len(free)))
        for axis, (name, value) in enumerate(free.items()):
            # Both steps go down, because a decay may stand at the largest value that it can take.
            near, far = (
                matrix - _changed(measure, {name: value * np.exp(-steps * _STEP)})(strings)
                for steps in (1, 2)
            )
            gradient[:, :, axis] = (4 * near - far) / (2 * _STEP)
        return matrix.copy(), gradient

    def diag(self, X: Strings) -> _Values:
        """Return the prior variance of each string."""
        return np.asarray(self._covariance().diag(X))

    def is_stationary(self) -> bool:
        """Return False, as strings have no differences to depend on."""
        return False

    @property
    def hyperparameters(self) -> list[Hyperparameter]:
        """The decays that shape the kernel, under their names in `get_params`."""
        return [
            Hyperparameter(f"measure__{name}", "numeric", bounds) for name, bounds in self._decays()
        ]

    @property
    def theta(self) -> _Values:
        """The logarithms of the hyperparameters that are not fixed."""
        return np.log(np.array(list(self._free().values()), dtype=np.float64))

    @theta.setter
    def theta(self, theta: _Values) -> None:
        names = self._free()
        if len(theta) != len(names):
            raise InputError(f"theta has {len(theta)} entries, but {self!r} needs {len(names)}.")
        if names:
            values = dict(zip(names, np.exp(theta).tolist(), strict=True))
            self.measure = _changed(self.measure, values)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters and, if `deep`, those of the measure as ``measure__name``."""
        parameters: dict[str, Any] = super().get_params(deep)
        if deep and isinstance(self.measure, Measure):
            parameters |= {f"measure__{k}": v for k, v in self.measure.get_params().items()}
        return parameters

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StringKernel) and (
            signature(self.get_params(deep=False)) == signature(other.get_params(deep=False))
        )

    def __sklearn_clone__(self) -> "StringKernel":
        # A process clones its kernel, which must not cost an Aligned its weights.
        measure = checked_copy(check_measure("measure", self.measure))
        return type(self)(**self.get_params(deep=False) | {"measure": measure})

    def __repr__(self) -> str:
        if not isinstance(self.measure, Measure):
            return f"StringKernel({self.measure!r})"
        # Three digits, as scikit-learn's kernels show.
        short = {name: float(f"{value:.3g}") for name, value in self._free().items()}
        return f"StringKernel({_changed(self.measure, short) if short else self.measure!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: v for name, v in super().__getstate__().items() if name != "_training"}

    def _decays(self) -> Iterator[tuple[str, _Bounds]]:
        parameters = check_measure("measure", self.measure).get_params()
        for name in parameters:
            own_name = name.rpartition("__")[2]
            orders = parameters.get(name.removesuffix(own_name) + "n")
            if own_name == "gap_decay":
                yield name, _checked_bounds("gap_decay_bounds", self.gap_decay_bounds)
            elif own_name == "decay" and isinstance(orders, tuple | list) and len(set(orders)) > 1:
                bounds = _checked_bounds("decay_bounds", self.decay_bounds)
                if bounds != "fixed" and orders[-1] is None:
                    bounds = min(bounds[0], 1.0), min(bounds[1], 1.0)
                yield name, bounds

    def _free(self) -> dict[str, float]:
        names = [name for name, bounds in self._decays() if bounds != "fixed"]
        parameters = self.measure.get_params()
        return {name: checks.positive(name, parameters[name]) for name in names}

    def _covariance(self) -> Measure:
        """A copy of the measure in float64, which a Cholesky factor needs."""
        measure = _changed(check_measure("measure", self.measure), {"dtype": np.float64})
        features = "a DotProduct kernel on the features of Nystroem"
        if not measure.is_psd:
            what = "not positive semi-definite" if measure.is_kernel else "a divergence"
            raise InputError(
                f"A covariance must be a positive semi-definite kernel, and {self.measure!r} is "
                f"{what}. Choose one whose is_psd is True, such as Exp(JSDivergence()), or use "
                f"{features}(Definite(measure))."
            )
        if learns(measure):
            raise InputError(
                f"{self.measure!r} learns from its columns, so training and prediction would use "
                f"different covariances. Give what it learns as a parameter (t for Exp, "
                f"alphabet_size for Mismatch), or use {features}(measure)."
            )
        return measure

    def _matrix_of(self, measure: Measure, strings: tuple[Any, ...]) -> _Training:
        """Takes the last gradient's matrix if it fits. Either way, that is no longer kept."""
        known: _Training | None = self.__dict__.pop("_training", None)
        parameters = signature(measure)
        if known is None or known.parameters != parameters or not _same(known.strings, strings):
            return _Training(strings, parameters, np.asarray(measure(strings)))
        return known


def _changed(measure: Measure, parameters: dict[str, Any]) -> Measure:
    copy: Measure = checked_copy(measure).set_params(**parameters)
    return copy


def _same(known: tuple[Any, ...], strings: tuple[Any, ...]) -> bool:
    """Lists of tokens never count as the same, because they can change in place."""
    return all(isinstance(s, str | bytes) for s in (*known, *strings)) and known == strings


def _checked_bounds(name: str, bounds: Any) -> _Bounds:
    if isinstance(bounds, str) and bounds == "fixed":
        return "fixed"
    if np.shape(bounds) != (2,):
        raise InputError(Setting(name, bounds), " must be (low, high) or 'fixed'.")
    low, high = (checks.positive(f"{name}[{end}]", bounds[end]) for end in (0, 1))
    if high < low:
        raise InputError(Setting(name, bounds), f" ends below its start. Pass ({high}, {low}).")
    return low, high
