"""`shared_passages` and its result."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian._overlap.report import page
from gramian._overlap.units import OverlapUnit, check_units, overlap
from gramian._runtime import checks
from gramian._runtime.errors import InputError
from gramian._runtime.inputs import as_items, as_strings
from gramian._runtime.job import Running, check_job_parameters
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption, Strings

Integers: TypeAlias = NDArray[np.int64]


@public
@dataclass(frozen=True, eq=False)
class Passages:
    """What `shared_passages` returns. Its passages are in the order of row, start and column.

    Attributes
    ----------
    start, stop : ndarray of int
        With the array ``row``, each passage is ``X[row][start:stop]``.
    column, column_start, column_stop : ndarray of int
        Its first place in a text of `Y`, or else of `X`.
    first_unit, length : ndarray of int
        The words, or other units, of the row that stand before it and in it.
    row_lengths : ndarray of int
        The units of each text of `X`.
    """

    row: Integers
    start: Integers
    stop: Integers
    column: Integers
    column_start: Integers
    column_stop: Integers
    first_unit: Integers = field(repr=False)
    length: Integers
    row_lengths: Integers = field(repr=False)

    def __len__(self) -> int:
        return len(self.row)

    @property
    def coverage(self) -> NDArray[np.float64]:
        """For each text of `X`, the share of its units that stand in some passage."""
        starts = (self.row_lengths.cumsum() - self.row_lengths)[self.row] + self.first_unit
        reach = np.maximum.accumulate(np.append(0, starts + self.length))
        new = np.maximum(reach[1:] - np.maximum(reach[:-1], starts), 0)
        covered = np.bincount(self.row, new, len(self.row_lengths))
        return np.asarray(covered / np.maximum(self.row_lengths, 1))

    @classmethod
    def joined(cls, parts: Iterable[tuple[int, "Passages"]]) -> "Passages":
        """Return the passages in a large `Y`, from those in its parts and where each part starts.

        Examples
        --------
        >>> X, Y = ["a b c d"], ["a b", "x", "c d"]
        >>> parts = ((i, shared_passages(X, Y[i : i + 2], min_length=2)) for i in (0, 2))
        >>> whole = Passages.joined(parts)
        >>> whole.column, whole.coverage
        (array([0, 2]), array([1.]))
        """
        shifted = [replace(part, column=part.column + first) for first, part in parts]
        if not shifted or any(
            not np.array_equal(p.row_lengths, shifted[0].row_lengths) for p in shifted
        ):
            raise InputError("parts must be one or more results for the same X.")
        arrays = {name: np.concatenate([getattr(p, name) for p in shifted]) for name in BY_PASSAGE}
        order = np.lexsort([arrays[name] for name in ("column", "first_unit", "row")])
        ordered = {name: array[order] for name, array in arrays.items()}
        return cls(**ordered, row_lengths=shifted[0].row_lengths)

    def report(
        self,
        X: Strings,
        Y: Sequence[str] | None = None,
        *,
        names: Sequence[object] | None = None,
        column_names: Sequence[object] | None = None,
    ) -> str:
        """Return one HTML page with the texts side by side, and their passages marked and linked.

        It has the 200 pairs that share most. Passages a few words apart read as one.

        Parameters
        ----------
        X, Y : sequences of str
            The texts that were searched. Of `Y`, only those with a passage are looked up, so a
            dict of those will do.
        names, column_names : sequences, optional
            By default, the texts' positions.
        """
        rows = as_items(X, "X")
        if len(rows) != len(self.row_lengths) or not all(isinstance(text, str) for text in rows):
            raise InputError(f"X must be the {len(self.row_lengths):,} texts that were searched.")
        places = [getattr(self, name) for name in BY_PASSAGE if name != "first_unit"]
        if Y is None:
            return page(places, self.coverage, (rows, names), None)
        columns = Y if isinstance(Y, dict) else as_items(Y, "Y")
        return page(places, self.coverage, (rows, names), (columns, column_names))


BY_PASSAGE = [each.name for each in fields(Passages) if each.name != "row_lengths"]


@public
def shared_passages(
    X: Strings,
    Y: Strings | None = None,
    *,
    min_length: int = 13,
    unit: OverlapUnit = "word",
    fold: bool = True,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> Passages:
    """Find each longest stretch of a text of `X` that also stands in a text of `Y`.

    A stretch is listed for each text that has it. If more than 100 do, it may be listed for the
    first few only.

    Parameters
    ----------
    X, Y : iterables of strings
        Without `Y`, each text is compared with the others.
    min_length : int, default=13
        The fewest units of a passage.
    unit, fold, n_jobs, progress
        As in `near_duplicates`. Offsets are into the strings as given, from the first letter of a
        passage to its last.

    Returns
    -------
    Passages

    Examples
    --------
    >>> import gramian as gr
    >>> X = ["She said: 'The rain in Spain!' and left."]
    >>> found = gr.shared_passages(X, ["the rain in spain stays in the plain"], min_length=3)
    >>> X[0][found.start[0] : found.stop[0]], found.coverage
    ('The rain in Spain', array([0.5]))
    """
    least = min(checks.integer("min_length", min_length, 1), sys.maxsize)
    check_units(unit, fold)
    check_job_parameters(n_jobs, progress)
    rows, columns = as_strings(X, "X"), None if Y is None else as_strings(Y, "Y")
    with Running(n_jobs, progress) as job:
        found, lengths = overlap(rows, columns, unit, fold, job).shared_passages(least, job)
    row, start, stop, column, its_start, its_stop, first, last = found
    return Passages(
        row, start, stop, column, its_start, its_stop, first, last - first, lengths.astype(np.int64)
    )
