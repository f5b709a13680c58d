"""`link` and `dedupe`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

import numpy as np

from gramian import _core
from gramian._records import matching
from gramian._records.comparison import Comparison, Pairs, Positions, Scores, Search
from gramian._records.result import Linkage
from gramian._records.tables import Columns, On, Source, chosen_columns
from gramian._records.threshold import announcement, automatic
from gramian._runtime import checks
from gramian._runtime.errors import Notice, warn
from gramian._runtime.job import Running, check_job_parameters
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption

if TYPE_CHECKING:
    from gramian._base.measure import Measure

Threshold: TypeAlias = float | Literal["auto"]
Links: TypeAlias = tuple[Positions, Positions, Scores]


@overload
def link(left: Any, right: Any, *, details: Literal[False] = False, **options: Any) -> Links: ...
@overload
def link(left: Any, right: Any, *, details: Literal[True], **options: Any) -> Linkage: ...
@public  # type: ignore[misc]
def link(
    left: Any,
    right: Any,
    *,
    on: On = None,
    right_on: On = None,
    measure: "Measure | None" = None,
    threshold: Threshold = "auto",
    one_to_one: bool = False,
    fold: bool = True,
    candidates: int = 5,
    details: bool = False,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> Links | Linkage:
    """Find, for each row of `left`, the row of `right` that is the same thing.

    The score of two rows lies in [0, 1]. It is the mean of their columns' scores, weighted by
    `on` and by how rare the values are. Two columns are read crosswise where they were swapped.
    A missing cell is left out of the mean; rows with too little left to tell by score lower, and
    a row with nothing matches nothing. Memory is linear in the rows.

    Parameters
    ----------
    left, right : strings or tables
        A table is from pandas, Polars, Arrow or `read_table`, or is a dict of columns or a list
        of dicts. Numbers and dates are compared as text. None, NaN and blank cells are missing.
    on : column, list of columns, or dict from column to weight, optional
        By default all the columns that the tables share, except a first one of row ids.
    right_on : column or list of columns, optional
        What `right` calls the columns in `on`.
    measure : kernel, optional
        Finds the candidates and scores the cells, normalised. The default, a cosine of 1- to
        3-grams in which rare ones count for more, is much faster.
    threshold : float or "auto", default="auto"
        The least score of a match. "auto" puts it where the scores of chance end, at 0.5 or
        above, and tells it in a `Notice`.
    one_to_one : bool, default=False
        Use no right row twice, with the largest total score that the candidates allow.
    fold : bool, default=True
        Ignore case, accents, punctuation and repeated spaces.
    candidates : int, default=5
        How many different right rows are scored for each left row: those with the largest
        cosine of trigrams, in whatever columns.
    details : bool, default=False
        Return a `Linkage`, with the threshold, the columns' scores and the runners-up.
    n_jobs : int, optional
    progress : "auto" or bool, default="auto"

    Returns
    -------
    left, right : ndarray of int
        The positions of the matching rows, in the order of `left`.
    score : ndarray of float

    Examples
    --------
    >>> orders = {"name": ["Zoe Muller", "Ann Lee", "J. Smith"], "city": ["koln", "Oslo", "York"]}
    >>> known = {"name": ["John Smith", "Zoë Müller"], "city": ["York", "Köln"]}
    >>> left, right, score = link(orders, known, on=["name", "city"], threshold=0.6)
    >>> left, right
    (array([0, 2]), array([1, 0]))
    """
    options = Options(measure, threshold, fold, candidates, details, n_jobs, progress)
    return options.link(left, right, on, right_on, one_to_one, Search())


@overload
def dedupe(records: Any, *, details: Literal[False] = False, **options: Any) -> Positions: ...
@overload
def dedupe(records: Any, *, details: Literal[True], **options: Any) -> Linkage: ...
@public  # type: ignore[misc]
def dedupe(
    records: Any,
    *,
    on: On = None,
    measure: "Measure | None" = None,
    threshold: Threshold = "auto",
    fold: bool = True,
    candidates: int = 5,
    details: bool = False,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> Positions | Linkage:
    """Group the rows that are the same thing.

    Rows are scored as in `link`, whose parameters these are. Best pair first, two groups join if
    the mean score between their rows reaches the threshold, so one weak link does not chain them.
    A group may be much larger than `candidates`.

    Returns
    -------
    groups : ndarray of int
        One number a row, counted from 0 in the order of the groups' first rows.

    Examples
    --------
    >>> dedupe(["Acme Ltd.", "Globex", "ACME ltd", "", "Globex Co", ""], threshold=0.6)
    array([0, 1, 0, 2, 1, 3])
    """
    options = Options(measure, threshold, fold, candidates, details, n_jobs, progress)
    return options.dedupe(records, on, Search())


@dataclass
class Options:
    """The checked parameters of one call, and its steps for any way of searching."""

    measure: Any
    threshold: Threshold
    fold: bool
    candidates: int
    details: bool
    n_jobs: int | None
    progress: ProgressOption

    def __post_init__(self) -> None:
        if isinstance(self.threshold, str):
            fits = self.threshold == "auto"
        else:
            fits = 0 <= checks.number("threshold", self.threshold) <= 1
        if not fits:
            raise ValueError(f"threshold={self.threshold!r} must be 'auto' or a score from 0 to 1.")
        self.candidates = checks.integer("candidates", self.candidates, 2)
        checks.flag("fold", self.fold)
        checks.flag("details", self.details)
        check_job_parameters(self.n_jobs, self.progress)

    def link(
        self, left: Any, right: Any, on: On, right_on: On, one_to_one: bool, search: Search
    ) -> Links | Linkage:
        checks.flag("one_to_one", one_to_one)
        columns = chosen_columns([Source(left, "left"), Source(right, "right")], on, right_on)
        with Running(self.n_jobs, self.progress) as job:
            comparison, pairs, threshold = self._compared(columns, search, job)
            best, matched = matching.linked(comparison, pairs, threshold, one_to_one)
            if self.details:
                return matching.link_details(comparison, pairs, threshold, best, matched)
        return np.flatnonzero(matched), best.rows[matched], best.scores[matched]

    def dedupe(self, records: Any, on: On, search: Search) -> Positions | Linkage:
        columns = chosen_columns([Source(records, "records")], on, None)
        with Running(self.n_jobs, self.progress) as job:
            comparison, pairs, threshold = self._compared(columns, search, job)
            groups, pairs = matching.grouped(comparison, pairs, threshold, self.candidates)
            if self.details:
                return matching.group_details(comparison, pairs, threshold, groups)
        return groups

    def _compared(
        self, columns: Columns, search: Search, job: _core.Job
    ) -> tuple[Comparison, Pairs, float]:
        comparison = Comparison(columns, self.measure, self.fold, search, job)
        pairs = comparison.candidates(comparison.left.all, comparison.right.all, self.candidates)
        if self.threshold != "auto":
            return comparison, pairs, float(self.threshold)
        threshold = automatic(comparison, pairs, self.candidates)
        warn(announcement(comparison, pairs, threshold), kind=Notice)
        return comparison, pairs, threshold
