"""`Linker`: `link`, fitted once."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, Self, overload

from gramian import _core
from gramian._records import decoys, model
from gramian._records.comparison import Comparison, Scoring
from gramian._records.encoding import Encoding
from gramian._records.labels import read_labels
from gramian._records.result import Linkage
from gramian._records.search import Targets
from gramian._records.steps import Fit, Links, Options, Threshold
from gramian._records.tables import Columns, On, Source
from gramian._runtime import checks
from gramian._runtime.errors import InputError
from gramian._runtime.job import Running
from gramian._runtime.naming import public
from gramian._runtime.types import ProgressOption

_FORMAT = 1


@dataclass
class _Fitted:
    options: Options
    columns: Columns
    fit: Fit
    index: tuple[Encoding, Targets] | None = None


@public
@dataclass(kw_only=True, eq=False)
class Linker:
    """Learn from two tables once, and link new rows to the right one.

    The parameters are those of `link`. A row's answer does not depend on the rows that come with
    it, except under `one_to_one`, which holds within each call. A fitted linker can be pickled.
    The pickle holds the compared columns of both tables, and the index is built again at the
    first call.

    Attributes
    ----------
    threshold_ : float
        The least score of a match in the fitted tables.
    types_ : dict from column to str

    Examples
    --------
    >>> known = {"name": ["John Smith", "Zoë Müller"], "city": ["York", "Köln"]}
    >>> orders = {"name": ["Zoe Muller", "Ann Lee"], "city": ["koln", "Oslo"]}
    >>> linker = Linker(threshold=0.6).fit(orders, known)
    >>> linker.link({"name": ["Bo Li", "Jon Smith"], "city": ["Cork", "York"]})[:2]
    (array([1]), array([0]))
    """

    on: On = None
    right_on: On = None
    types: Mapping[Any, str] | None = None
    exact: On = None
    labels: Any = None
    measure: Any = None
    threshold: Threshold = "auto"
    one_to_one: bool = False
    fold: bool = True
    candidates: int = 5
    n_jobs: int | None = None
    progress: ProgressOption = "auto"

    def fit(self, left: Any, right: Any) -> Self:
        """Learn the columns' types, the weights and the probabilities, and index `right`.

        `left` should be like the rows to come, also in the share that have a match.
        """
        options = Options(**{field.name: getattr(self, field.name) for field in fields(self)})
        chosen, labels = options.read(left=left, right=right)
        with Running(self.n_jobs, self.progress) as job:
            comparison = options.comparison(chosen, [], job)
            targets = Targets(comparison.right, comparison.right.filled, job)
            fit = options.fit(comparison, targets, labels)[0]
        encoding = comparison.encoding
        options = replace(options, labels=tuple(part.tolist() for part in labels))
        self._fitted = _Fitted(options, chosen, fit, (encoding, targets))
        self.threshold_ = fit.threshold
        self.types_ = dict(zip(encoding.names, encoding.types, strict=True))
        return self

    @overload
    def link(self, left: Any, *, details: Literal[False] = False) -> Links: ...
    @overload
    def link(self, left: Any, *, details: Literal[True]) -> Linkage: ...
    def link(self, left: Any, *, details: bool = False) -> Links | Linkage:
        """Return what `gramian.link` does, for rows with the columns of the fitted left table.

        A row that equals a reviewed one gets its verdict.
        """
        if not hasattr(self, "_fitted"):
            raise InputError("This Linker is not fitted yet. Call fit(left, right) first.")
        checks.flag("details", details)
        options, fit = self._fitted.options, self._fitted.fit
        chosen = self._fitted.columns.of(Source(left, "left"))
        with Running(self.n_jobs, self.progress) as job:
            encoding, targets = self._index(job)
            side, texts, fitted = encoding.encode(chosen, job)
            kernel = options.kernel(encoding, job)
            comparison = Comparison(encoding, side, texts, fit.scoring, kernel, job)
            found = model.scored(comparison, options.pairs(comparison, targets), fit.model.weights)
            labels = read_labels(options.labels, self._fitted.columns.lengths)
            labels = labels.carried(encoding.left.nodes, fitted[side.nodes])
            return options.answer(comparison, fit, found, fitted, labels, details)

    def _index(self, job: _core.Job) -> tuple[Encoding, Targets]:
        fitted = self._fitted
        if fitted.index is None:
            encoding = fitted.options.encoding(fitted.columns, [], job)
            fitted.index = encoding, Targets(encoding.right, encoding.right.filled, job)
        return fitted.index

    def __getstate__(self) -> dict[str, Any]:
        """Plain values, so that a pickle names no private class."""
        state: dict[str, Any] = vars(self) | {"_format": _FORMAT}
        if fitted := state.get("_fitted"):
            state["_fitted"] = vars(fitted.options), fitted.columns._asdict(), asdict(fitted.fit)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if vars(self).pop("_format") > _FORMAT:
            raise InputError("This Linker was pickled by a later gramian. Upgrade gramian.")
        if "_fitted" in state:
            options, columns, fit = state["_fitted"]
            learned = fit["model"] | {"mixture": decoys.Mixture(**fit["model"]["mixture"])}
            scoring, rivalry = Scoring(**fit["scoring"]), model.Rivalry(**fit["rivalry"])
            fit = Fit(scoring, model.Model(**learned), rivalry, fit["threshold"])
            self._fitted = _Fitted(Options(**options), Columns(**columns), fit)
