"""The ways to solve one problem: without the matrix, with it, and through landmarks."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from gramian import _core
from gramian._base.arithmetic import abandonable, product
from gramian._base.measure import Measure
from gramian._base.wrapper import checked_copy
from gramian._learn import solvers
from gramian._learn.model import Values
from gramian._learn.scorers import KeptStrings, Scorer, Tables, symbol_evidence, symbols_of
from gramian._learn.targets import Rows
from gramian._runtime.errors import warn
from gramian._runtime.job import counting
from gramian._wrappers import Nystroem

NO_ROWS: Rows = np.empty(0, np.intp)
# Up to here the matrix costs little, and solving with it is exact however ill-conditioned.
MOST_FOR_DIRECT_SOLVING = MOST_TO_EVEN_OUT = 400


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
    pieces: Rows
    evens_out: bool
    """Whether to undo the lead of the labels that have more strings."""
    is_rough: bool = False
    """Whether it only serves to compare options."""


class Solved(NamedTuple):
    coefficients: NDArray[Any]
    """Only of use if no string was held out."""
    intercepts: Values
    scores: Values
    """Of the trial's strings, and then of its pieces."""


@dataclass(frozen=True)
class Pieces:
    """Parts of training strings, in the form that a route scores."""

    rows: Any
    evidence: Values


class Route(ABC):
    evidence: Values
    """Of each training string, as if it were new."""
    evens_out = False
    """Whether its strings are few enough for a trial to even out their labels."""

    @abstractmethod
    def spread(self, idf: bool) -> float:
        """The strings' mean squared distance from their mean, which is the scale of `alpha`."""

    @abstractmethod
    def read(self, pieces: tuple[Any, ...]) -> Pieces: ...

    @abstractmethod
    def solve(self, targets: solvers.Columns, trials: list[Trial], pieces: Pieces) -> list[Solved]:
        pass

    @abstractmethod
    def scorer(self, coefficients: NDArray[Any], idf: bool) -> Scorer: ...

    @abstractmethod
    def matrix(self, idf: bool) -> Values | None:
        """A copy of the kernel matrix, if there is room for it."""


def has_room_for_matrices(strings: int, count: int) -> bool:
    return strings < 2000 or 8 * count * strings**2 < 0.8 * _core.available_memory()


def _solved_on(matrix: Values, of_pieces: Values, targets: solvers.Columns, trial: Trial) -> Solved:
    rows = np.flatnonzero(trial.weights)
    ridges = trial.options.alpha / trial.weights[rows]
    own = matrix.copy() if len(rows) == len(matrix) else matrix[np.ix_(rows, rows)]
    duals = np.zeros(targets.shape)
    solve = partial(solvers.on_matrix, own, targets[rows], ridges, trial.options.loss)
    duals[rows], intercepts = abandonable(solve, len(rows) ** 3, own.nbytes // 8)
    sizes = (targets[rows] > 0).sum(axis=0)
    is_even = (sizes == len(rows) / max(len(sizes), 2)).all()
    if trial.evens_out and not is_even:
        intercepts = intercepts - solvers.halfway(matrix[np.ix_(rows, rows)], targets[rows], ridges)
    asked = np.vstack([matrix[trial.scored], of_pieces[trial.pieces]])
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
        self,
        families: list[_core.Family],
        strings: _core.Strings,
        idfs: list[bool],
        seed: int,
        job: _core.Job,
    ) -> None:
        self._design = _core.Design(families, strings, (False in idfs, True in idfs), job)
        self._count, self._seed, self._job = len(strings), seed, job
        self.evidence = self._design.evidence()
        is_small = self._count <= MOST_FOR_DIRECT_SOLVING
        self.evens_out = is_small
        self._matrices = {idf: self._gram(None, idf) for idf in idfs if is_small}

    def spread(self, idf: bool) -> float:
        return self._design.spread(idf)

    def read(self, pieces: tuple[Any, ...]) -> Pieces:
        rows = self._design.read(_core.Strings(pieces, "X"), self._job)
        matrices = {idf: self._gram(rows, idf).T for idf in self._matrices}
        return Pieces(matrices or rows, rows.evidence())

    def solve(self, targets: solvers.Columns, trials: list[Trial], pieces: Pieces) -> list[Solved]:
        if self._matrices:
            return [
                _solved_on(self._matrices[idf], pieces.rows[idf], targets, trial)
                for trial in trials
                for idf in [trial.options.idf]
            ]
        problems = [self._problem(targets, trial) for trial in trials]
        solutions = self._design.solve(pieces.rows, problems, self._seed, self._job)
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
                    f"Learning stopped short of the best model at alpha={trial.options.alpha:g}. "
                    f"Raise it, or normalise the kernel.",
                    kind=ConvergenceWarning,
                )
        return solved

    def scorer(self, coefficients: NDArray[Any], idf: bool) -> Scorer:
        duals = np.ascontiguousarray(coefficients, np.float32)
        return Tables((self._design.table(duals, idf, self._job),))

    def matrix(self, idf: bool) -> Values | None:
        if self._matrices:
            return self._matrices[idf].copy()
        return self._gram(None, idf) if has_room_for_matrices(self._count, 2) else None

    def _gram(self, others: _core.Pieces | None, idf: bool) -> Values:
        return self._design.gram(others, idf, self._job).reshape(self._count, -1)

    def _problem(self, targets: solvers.Columns, trial: Trial) -> _Problem:
        loss, alpha, idf = trial.options
        ridges = np.full(self._count, np.inf)
        np.divide(alpha, trial.weights, out=ridges, where=trial.weights > 0)
        # Where an epoch costs next to nothing, there is no reason to stop early.
        tolerance = 1e-4 * min(max(self._design.entries / 2e6, 1e-2), 1) ** 3
        tolerance = 1e-3 if trial.is_rough else tolerance
        return _Problem(targets, ridges, loss == "hinge", idf, tolerance, trial.pieces.tolist())


class _OnStrings(Route):
    """A route whose model keeps strings."""

    def __init__(self, transformer: Any, items: tuple[Any, ...]) -> None:
        self._transformer, self._symbols = transformer, symbols_of(items)
        self._rows = np.asarray(transformer.fit_transform(items), np.float64)
        self.evidence = symbol_evidence(items, self._symbols)

    def read(self, pieces: tuple[Any, ...]) -> Pieces:
        # The pieces are ours, and so is any complaint that they are short.
        with warnings.catch_warnings(action="ignore"):
            rows = np.asarray(self._transformer.transform(pieces), np.float64)
        evidence = symbol_evidence(pieces, self._symbols)
        evidence[~rows.any(axis=1), 0] = 0
        return Pieces(rows, evidence)

    def solve(self, targets: solvers.Columns, trials: list[Trial], pieces: Pieces) -> list[Solved]:
        solved = []
        with counting("learning", len(trials)) as advance:
            for trial in trials:
                solved.append(self._solve_one(targets, trial, pieces.rows))
                advance()
        return solved

    @abstractmethod
    def _solve_one(self, targets: solvers.Columns, trial: Trial, of_pieces: Values) -> Solved: ...


class WithMatrix(_OnStrings):
    _transformer: Measure

    def __init__(self, measure: Measure, items: tuple[Any, ...]) -> None:
        super().__init__(measure, items)
        self.evens_out = len(items) <= MOST_TO_EVEN_OUT

    def spread(self, idf: bool) -> float:
        return float(self._rows.diagonal().mean() - self._rows.mean())

    def _solve_one(self, targets: solvers.Columns, trial: Trial, of_pieces: Values) -> Solved:
        return _solved_on(self._rows, of_pieces, targets, trial)

    def scorer(self, coefficients: NDArray[Any], idf: bool) -> Scorer:
        measure, needed = self._transformer, np.flatnonzero(coefficients.any(axis=1))
        if measure._learns or len(needed) in (0, len(coefficients)):
            return KeptStrings(measure, coefficients, self._symbols)
        support = checked_copy(measure).fit([measure.strings_[row] for row in needed])
        return KeptStrings(support, coefficients[needed], self._symbols)

    def matrix(self, idf: bool) -> Values | None:
        return self._rows.copy()


class WithLandmarks(_OnStrings):
    _transformer: Nystroem

    def spread(self, idf: bool) -> float:
        return float(self._rows[:: len(self._rows) // 5000 + 1].var(axis=0).sum())

    def _solve_one(self, targets: solvers.Columns, trial: Trial, of_pieces: Values) -> Solved:
        rows, (loss, alpha, _) = np.flatnonzero(trial.weights), trial.options
        ridges = alpha / trial.weights[rows]
        own = self._rows[rows]
        solve = partial(solvers.on_features, own, targets[rows], ridges, loss)
        weights, intercepts = abandonable(solve, own.size * own.shape[1], own.nbytes)
        asked = np.vstack([self._rows[trial.scored], of_pieces[trial.pieces]])
        return Solved(weights, intercepts, product(asked, weights) + intercepts)

    def scorer(self, coefficients: NDArray[Any], idf: bool) -> Scorer:
        landmarks = self._transformer
        return KeptStrings(
            landmarks.measure_, landmarks.normalization_ @ coefficients, self._symbols
        )

    def matrix(self, idf: bool) -> Values | None:
        return self._rows @ self._rows.T if has_room_for_matrices(len(self._rows), 2) else None
