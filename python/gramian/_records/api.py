"""`link` and `dedupe`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

from gramian._records.encoding import Positions
from gramian._records.result import Linkage
from gramian._records.search import Targets
from gramian._records.steps import Links, Options, Threshold
from gramian._records.tables import On
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption

if TYPE_CHECKING:
    from gramian._base.measure import Measure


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
    types: Mapping[Any, str] | None = None,
    exact: On = None,
    labels: Any = None,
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

    The score of two rows lies in [0, 1], and is 1 for equal rows. It starts as the mean of their
    columns' scores, weighted by `on` and by how rare the values are. The tables themselves then
    teach which kinds of agreement count, and how probable each match is. A missing cell is no
    evidence, and a row with nothing matches nothing. Time and memory are linear in the rows.

    Parameters
    ----------
    left, right : strings or tables
        A table is from pandas, Polars, Arrow or `read_table`, or is a dict of columns or a list
        of dicts. None, NaN and blank cells are missing, and so are placeholders like "N/A".
    on : column, list of columns, or dict from column to weight, optional
        By default all the columns that the tables share, except a first one of row ids.
    right_on : column or list of columns, optional
        What `right` calls the columns in `on`.
    types : dict from column to {"text", "number", "date", "code"}, optional
        How to compare a column. A code is equal or not, up to one slip. By default the cells
        decide, except without `fold`, where all are text.
    exact : column or list of columns, optional
        Rows that both have a value there match only if it is equal.
    labels : (left, right, same) or table, optional
        Reviewed pairs, which are obeyed and learned from: two sequences of row positions and one
        of bools, or `Linkage.review` with one more column, of yes or no.
    measure : kernel, optional
        Finds the candidates and scores the cells of text, normalised. The default is much faster.
    threshold : float or "auto", default="auto"
        The least score of a match. "auto" goes by each pair's probability instead, and tells the
        least score that it accepted, the expected precision and the types in a `Notice`.
    one_to_one : bool, default=False
        Use no right row twice, with the largest total score that the candidates allow.
    fold : bool, default=True
        Ignore case, accents, punctuation and repeated spaces.
    candidates : int, default=5
        How many different right rows are scored for each left row: those with the largest
        tf-idf cosine, in whatever columns.
    details : bool, default=False
        Return a `Linkage`, with the probabilities, the columns' scores and the runners-up.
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
    options = Options(
        on, right_on, types, exact, labels, measure, threshold, one_to_one, fold, candidates,
        n_jobs, progress,
    )  # fmt: skip
    return options.link(left, right, details, Targets)


@overload
def dedupe(records: Any, *, details: Literal[False] = False, **options: Any) -> Positions: ...
@overload
def dedupe(records: Any, *, details: Literal[True], **options: Any) -> Linkage: ...
@public  # type: ignore[misc]
def dedupe(
    records: Any,
    *,
    on: On = None,
    types: Mapping[Any, str] | None = None,
    exact: On = None,
    labels: Any = None,
    measure: "Measure | None" = None,
    threshold: Threshold = "auto",
    fold: bool = True,
    candidates: int = 5,
    details: bool = False,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> Positions | Linkage:
    """Group the rows that are the same thing.

    The parameters are those of `link`. Two rows score the weighted mean of their columns' scores.
    Two groups join if the mean score between their rows reaches the threshold, so one weak link
    does not chain them. "auto" puts it where the fewest groups join. A group may be much larger
    than `candidates`.

    Returns
    -------
    groups : ndarray of int
        One number a row, counted from 0 in the order of the groups' first rows.

    Examples
    --------
    >>> dedupe(["Acme Ltd.", "Globex", "ACME ltd", "", "Globex Co", ""], threshold=0.6)
    array([0, 1, 0, 2, 1, 3])
    """
    options = Options(
        on,
        None,
        types,
        exact,
        labels,
        measure,
        threshold,
        False,
        fold,
        candidates,
        n_jobs,
        progress,
    )
    return options.dedupe(records, details, Targets)
