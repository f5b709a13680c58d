"""The ways to solve one problem: without the matrix, with it, and through landmarks."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from gramian import _core
from gramian._base.arithmetic import abandonable, product
from gramian._base.interface import learns
from gramian._base.measure import Measure
from gramian._base.wrapper import checked_copy
from gramian._learn import solvers
from gramian._learn.evidence import symbol_evidence, symbols_of
from gramian._learn.model import Values
from gramian._learn.scorers import KeptStrings, Scorer, Tables
from gramian._learn.targets import Rows
from gramian._runtime.errors import InputWarning, Setting, silenced, warn
from gramian._runtime.job import counting
from gramian._wrappers import Nystroem

NO_ROWS: Rows = np.empty(0, np.intp)
# Up to here the matrix costs little, and solving with it is exact however ill-conditioned.
MOST_FOR_DIRECT_SOLVING = 400


class _StoppedShort(InputWarning, ConvergenceWarning):  # type: ignore[misc]
    pass


class Options(NamedTuple):
    loss: str
    alpha: float
    idf: bool


@dataclass(frozen=True)
class Trial:
    options: Options
    weights: Values
    """0 for the strings that it does not learn from."""
    scored: Rows
    """Some of those, in ascending order."""
    crops: Rows
    is_rough: bool = False
    """Whether it only serves to compare options."""


class Solved(NamedTuple):
    coefficients: NDArray[Any]
    """Only of use if no string was held out."""
    intercepts: Values
    scores: Values
    """Of the trial's strings, and then of its crops."""


@dataclass(frozen=True)
class Crops:
    """Parts of training strings, in the form that a route scores."""

    rows: Any
    evidence: Values


class Route(ABC):
    evidence: Values
    """Of each training string, as if it were new."""

    @abstractmethod
    def spread(self, idf: bool) -> float:
        """The strings' mean squared distance from their mean, which is the scale of `alpha`."""

    @abstractmethod
    def read(self, crops: tuple[Any, ...]) -> Crops: ...

    @abstractmethod
    def solve(self, targets: solvers.Columns, trials: list[Trial], crops: Crops) -> list[Solved]:
        pass

    @abstractmethod
    def scorer(self, coefficients: NDArray[Any], idf: bool) -> Scorer: ...

    @abstractmethod
    def matrices(self, idf: bool) -> tuple[Values, Values] | None:
        """The kernel matrix, and the same with each row's string as if new; if there is room."""


def has_room_for_matrices(strings: int, count: int) -> bool:
    return strings < 2000 or 8 * count * strings**2 < 0.8 * _core.available_memory()


def _solved_on(
    matrix: Values, as_new: Values, of_crops: Values, targets: solvers.Columns, trial: Trial
) -> Solved:
    rows = np.flatnonzero(trial.weights)
    ridges = trial.options.alpha / trial.weights[rows]
    own = matrix.copy() if len(rows) == len(matrix) else matrix[np.ix_(rows, rows)]
    duals = np.zeros(targets.shape)
    solve = partial(solvers.on_matrix, own, targets[rows], ridges, trial.options.loss)
    duals[rows], intercepts = abandonable(solve, len(rows) ** 3, own.nbytes // 8)
    asked = np.vstack([as_new[trial.scored], of_crops[trial.crops]])
    return Solved(duals, intercepts, product(asked, duals) + intercepts)


class _Problem(NamedTuple):
    targets: solvers.Columns
    ridges: Values
    hinge: bool
    idf: bool
    tolerance: float
    pieces: list[int]


class Explicit(Route):
    """The core's feature space and solver."""

    def __init__(
        self, design: _core.Design, count: int, idfs: list[bool], seed: int, job: _core.Job
    ) -> None:
        self._design, self._count, self._seed, self._job = design, count, seed, job
        self.evidence = design.evidence()
        is_small = count <= MOST_FOR_DIRECT_SOLVING
        self._matrices = {idf: self._grams(idf) for idf in idfs if is_small}

    def spread(self, idf: bool) -> float:
        return self._design.spread(idf)

    def read(self, crops: tuple[Any, ...]) -> Crops:
        rows = self._design.read(_core.Strings(crops, "X"), self._job)
        matrices = {idf: self._gram(rows, True, idf).T for idf in self._matrices}
        return Crops(matrices or rows, rows.evidence())

    def solve(self, targets: solvers.Columns, trials: list[Trial], crops: Crops) -> list[Solved]:
        if self._matrices:
            return [
                _solved_on(*self._matrices[idf], crops.rows[idf], targets, trial)
                for trial in trials
                for idf in [trial.options.idf]
            ]
        problems = [self._problem(targets, trial) for trial in trials]
        solutions = self._design.solve(crops.rows, problems, self._seed, self._job)
        solved = []
        for trial, (duals, intercepts, scores, converged) in zip(trials, solutions, strict=True):
            held_out = np.flatnonzero(trial.weights == 0)
            wanted = [
                np.searchsorted(held_out, trial.scored),
                np.arange(len(held_out), len(scores)),
            ]
            solved.append(Solved(duals, intercepts, scores[np.hstack(wanted)].astype(np.float64)))
            if not converged and not len(held_out):
                warn(
                    "Learning stopped short of the best model at ",
                    Setting("alpha", trial.options.alpha),
                    ". Raise it, or normalise the kernel.",
                    kind=_StoppedShort,
                )
        return solved

    def scorer(self, coefficients: NDArray[Any], idf: bool) -> Scorer:
        duals = np.ascontiguousarray(coefficients, np.float32)
        return Tables((self._design.table(duals, idf, self._job),))

    def matrices(self, idf: bool) -> tuple[Values, Values] | None:
        if self._matrices:
            return self._matrices[idf]
        return self._grams(idf) if has_room_for_matrices(self._count, 3) else None

    def _grams(self, idf: bool) -> tuple[Values, Values]:
        return self._gram(None, False, idf), self._gram(None, True, idf)

    def _gram(self, others: _core.Pieces | None, as_new: bool, idf: bool) -> Values:
        return self._design.gram(others, as_new, idf, self._job).reshape(self._count, -1)

    def _problem(self, targets: solvers.Columns, trial: Trial) -> _Problem:
        loss, alpha, idf = trial.options
        ridges = np.full(self._count, np.inf)
        np.divide(alpha, trial.weights, out=ridges, where=trial.weights > 0)
        # Where an epoch costs next to nothing, there is no reason to stop early.
        work = self._design.entries * (targets.shape[1] // 16 + 1)
        tolerance = 1e-4 * min(max(work / 2e6, 1e-2), 1) ** 3
        tolerance = 1e-3 if trial.is_rough else tolerance
        return _Problem(targets, ridges, loss == "hinge", idf, tolerance, trial.crops.tolist())


class _OnStrings(Route):
    """A route whose model keeps strings."""

    def __init__(self, transformer: Any, items: tuple[Any, ...]) -> None:
        self._transformer, self._symbols = transformer, symbols_of(items)
        self._rows = np.asarray(transformer.fit_transform(items), np.float64)
        self.evidence = symbol_evidence(items, self._symbols, self._rows)

    def read(self, crops: tuple[Any, ...]) -> Crops:
        # The crops are ours, and so is any complaint that they are short.
        with silenced():
            rows = np.asarray(self._transformer.transform(crops), np.float64)
        return Crops(rows, symbol_evidence(crops, self._symbols, rows))

    def solve(self, targets: solvers.Columns, trials: list[Trial], crops: Crops) -> list[Solved]:
        solved = []
        with counting("learning", len(trials)) as advance:
            for trial in trials:
                solved.append(self._solve_one(targets, trial, crops.rows))
                advance()
        return solved

    @abstractmethod
    def _solve_one(self, targets: solvers.Columns, trial: Trial, of_crops: Values) -> Solved: ...


class WithMatrix(_OnStrings):
    _transformer: Measure

    def spread(self, idf: bool) -> float:
        return float(self._rows.diagonal().mean() - self._rows.mean())

    def _solve_one(self, targets: solvers.Columns, trial: Trial, of_crops: Values) -> Solved:
        return _solved_on(self._rows, self._rows, of_crops, targets, trial)

    def scorer(self, coefficients: NDArray[Any], idf: bool) -> Scorer:
        measure, needed = self._transformer, np.flatnonzero(coefficients.any(axis=1))
        if learns(measure) or len(needed) in (0, len(coefficients)):
            return KeptStrings(measure, coefficients, self._symbols)
        support = checked_copy(measure).fit([measure.strings_[row] for row in needed])
        return KeptStrings(support, coefficients[needed], self._symbols)

    def matrices(self, idf: bool) -> tuple[Values, Values] | None:
        return self._rows, self._rows


class WithLandmarks(_OnStrings):
    _transformer: Nystroem

    def spread(self, idf: bool) -> float:
        return float(self._rows[:: len(self._rows) // 5000 + 1].var(axis=0).sum())

    def _solve_one(self, targets: solvers.Columns, trial: Trial, of_crops: Values) -> Solved:
        rows, (loss, alpha, _) = np.flatnonzero(trial.weights), trial.options
        ridges = alpha / trial.weights[rows]
        own = self._rows[rows]
        solve = partial(solvers.on_features, own, targets[rows], ridges, loss)
        weights, intercepts = abandonable(solve, own.size * own.shape[1], own.nbytes)
        asked = np.vstack([self._rows[trial.scored], of_crops[trial.crops]])
        return Solved(weights, intercepts, product(asked, weights) + intercepts)

    def scorer(self, coefficients: NDArray[Any], idf: bool) -> Scorer:
        landmarks = self._transformer
        return KeptStrings(
            landmarks.measure_, landmarks.normalization_ @ coefficients, self._symbols
        )

    def matrices(self, idf: bool) -> tuple[Values, Values] | None:
        if not has_room_for_matrices(len(self._rows), 2):
            return None
        matrix = self._rows @ self._rows.T
        return matrix, matrix
