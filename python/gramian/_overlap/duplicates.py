"""`near_duplicates` and its result."""

import sys
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gramian._overlap.units import OverlapUnit, check_units, overlap
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.inputs import as_strings
from gramian._runtime.job import Running, check_job_parameters
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption, Strings


@public
@dataclass(frozen=True, eq=False)
class NearDuplicates:
    """What `near_duplicates` returns. Each array has an entry for each text of `X`.

    Attributes
    ----------
    match : ndarray of int
        The position of the text that it repeats, among those of `Y` or else of `X`. It is the
        closest, and of equals the first. It is -1 for a text that is kept.
    score : ndarray of float
        Its exact likeness to that text, or 0.
    """

    match: NDArray[np.int64]
    score: NDArray[np.float64]

    @property
    def keep(self) -> NDArray[np.bool_]:
        """Whether each text repeats none."""
        return self.match < 0


@dataclass(frozen=True)
class DuplicateSearch:
    """The checked parameters of a search."""

    threshold: float
    n: int
    unit: str
    by: str
    fold: bool
    n_jobs: int | None
    progress: ProgressOption

    def __post_init__(self) -> None:
        if not 0 < checks.number("threshold", self.threshold) <= 1:
            raise InputError(
                Setting("threshold", self.threshold), " must be above 0, and at most 1."
            )
        checks.integer("n", self.n, 1)
        checks.choice("by", self.by, ("jaccard", "containment"))
        check_units(self.unit, self.fold)
        check_job_parameters(self.n_jobs, self.progress)

    def run(
        self, X: Strings, Y: Strings | None = None, dropped: Any = ()
    ) -> tuple[NearDuplicates, NDArray[np.uint64]]:
        """Also each text's number of n-grams. The texts that are `dropped` match none."""
        rows, columns = as_strings(X, "X"), None if Y is None else as_strings(Y, "Y")
        with Running(self.n_jobs, self.progress) as job:
            match, score, sizes = overlap(rows, columns, self.unit, self.fold, job).near_duplicates(
                min(int(self.n), sys.maxsize),
                self.by == "containment",
                float(self.threshold),
                np.asarray(dropped, bool),
                job,
            )
        return NearDuplicates(match, score), sizes


@public
def near_duplicates(
    X: Strings,
    Y: Strings | None = None,
    *,
    threshold: float = 0.8,
    n: int = 5,
    unit: OverlapUnit = "word",
    by: Literal["jaccard", "containment"] = "jaccard",
    fold: bool = True,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> NearDuplicates:
    """Find the texts that repeat an earlier one, exactly: no pair is missed, and none is estimated.

    Texts are taken in order, and one is dropped if it reaches `threshold` with a text that was
    kept. So no chain of small edits joins unlike texts.

    Parameters
    ----------
    X : iterable of strings
    Y : iterable of strings, optional
        With it, a text is dropped if it repeats one of `Y`, and never for another of `X`.
    threshold : float, default=0.8
    n : int, default=5
        A text is its set of n-grams. One with fewer units is its own only n-gram, and one without
        any is always kept.
    unit : {"word", "char"}, default="word"
        Lists of tokens are taken as they are.
    by : {"jaccard", "containment"}, default="jaccard"
        The shared n-grams as a share of both texts' or, for containment, of this text's. The
        largest texts then come first, so that the fuller one is kept.
    fold : bool, default=True
        Ignore letter case, accents, Unicode form, punctuation and white space. In scripts without
        blanks, each character is then a word.
    n_jobs, progress
        As in `Measure`.

    Returns
    -------
    NearDuplicates
        With `keep`, `match` and `score`.

    Examples
    --------
    >>> import gramian as gr
    >>> found = gr.near_duplicates(["To be, or not to be", "Something else", "to be or NOT to be!"])
    >>> found.keep.tolist(), found.match.tolist()
    ([True, True, False], [-1, -1, 0])
    """
    return DuplicateSearch(threshold, n, unit, by, fold, n_jobs, progress).run(X, Y)[0]
