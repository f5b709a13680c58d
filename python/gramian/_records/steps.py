"""The steps of `link` and `dedupe`, for any way of searching."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from gramian import _core
from gramian._records import columns, grouping, matching, model
from gramian._records.comparison import Comparison, Kernel, Pairs, Scoring, order_within
from gramian._records.encoding import Encoding, Numbers, Positions, Scores, Side
from gramian._records.labels import Labels, read_labels
from gramian._records.model import Model, Rivalry
from gramian._records.result import Linkage
from gramian._records.search import Targets
from gramian._records.tables import Columns, On, Source, chosen_columns
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Notice, Setting, warn
from gramian._runtime.job import Running, check_job_parameters
from gramian._runtime.types import ProgressOption

Threshold: TypeAlias = float | Literal["auto"]
Links: TypeAlias = tuple[Positions, Positions, Scores]
Search: TypeAlias = Callable[[Side, Numbers, _core.Job], Targets]

_FEW_ROWS = 30
_LOW_PRECISION = 0.8


@dataclass(frozen=True)
class Fit:
    """All that `link` learns from two tables."""

    scoring: Scoring
    model: Model
    rivalry: Rivalry
    threshold: float


@dataclass
class Options:
    """The checked parameters of one call."""

    on: On
    right_on: On
    types: Mapping[Any, str] | None
    exact: On
    labels: Any
    measure: Any
    threshold: Threshold
    one_to_one: bool
    fold: bool
    candidates: int
    n_jobs: int | None
    progress: ProgressOption

    def __post_init__(self) -> None:
        if isinstance(self.threshold, str):
            fits = self.threshold == "auto"
        else:
            fits = 0 <= checks.number("threshold", self.threshold) <= 1
        if not fits:
            raise InputError(
                Setting("threshold", self.threshold), " must be 'auto' or a score from 0 to 1."
            )
        self.candidates = checks.integer("candidates", self.candidates, 2)
        checks.flag("fold", self.fold)
        checks.flag("one_to_one", self.one_to_one)
        check_job_parameters(self.n_jobs, self.progress)

    def read(self, **tables: Any) -> tuple[Columns, Labels]:
        sources = [Source(table, name) for name, table in tables.items()]
        chosen = chosen_columns(sources, self.on, self.right_on, self.types, self.exact)
        return chosen, read_labels(self.labels, chosen.lengths)

    def encoding(self, chosen: Columns, alone: list[int], job: _core.Job) -> Encoding:
        return Encoding(chosen, self.fold, alone, job)

    def kernel(self, encoding: Encoding, job: _core.Job) -> Kernel | None:
        if self.measure is None:
            return None
        # Measures import scikit-learn, which takes longer than linking most tables.
        from gramian._records.kernels import cell_scores

        return cell_scores(self.measure, encoding.texts.texts[1:], job)

    def comparison(self, chosen: Columns, alone: list[int], job: _core.Job) -> Comparison:
        encoding = self.encoding(chosen, alone, job)
        scoring, kernel = Scoring.initial(encoding), self.kernel(encoding, job)
        return Comparison(encoding, encoding.left, encoding.texts.texts, scoring, kernel, job)

    def link(self, left: Any, right: Any, details: bool, search: Search) -> Links | Linkage:
        checks.flag("details", details)
        chosen, labels = self.read(left=left, right=right)
        with Running(self.n_jobs, self.progress) as job:
            comparison = self.comparison(chosen, [], job)
            targets = search(comparison.right, comparison.right.filled, job)
            fit, found = self.fit(comparison, targets, labels)
            comparison = replace(comparison, scoring=fit.scoring)
            return self.answer(comparison, fit, found, comparison.left.all, labels, details)

    def fit(
        self, comparison: Comparison, targets: Targets, labels: Labels
    ) -> tuple[Fit, model.Candidates]:
        reviewed = labels.nodes(comparison.left, comparison.right)
        pairs = self.pairs(comparison, targets)
        comparison = columns.learned(comparison, pairs, reviewed)
        learned, rivalry, found = model.fit(comparison, pairs, reviewed)
        if self.threshold != "auto":
            return Fit(comparison.scoring, learned, rivalry, float(self.threshold)), found
        fit = Fit(comparison.scoring, learned, rivalry, 0.0)
        judged, eligible = self._judged(comparison, fit, found, comparison.left.all, reviewed)
        threshold = math.floor(100 * judged.pairs.score[eligible].min(initial=1)) / 100
        sure = judged.at(eligible).partners(comparison).probabilities
        rows = min(len(comparison.left.all), len(comparison.right.all))
        _announce(comparison, threshold, rows, sure[~np.isnan(sure)])
        return replace(fit, threshold=threshold), found

    def pairs(self, comparison: Comparison, targets: Targets) -> Pairs:
        # The probabilities need two decoys.
        return comparison.candidates(comparison.left.filled, targets, max(self.candidates, 3))

    def answer(
        self,
        comparison: Comparison,
        fit: Fit,
        found: model.Candidates,
        fitted: Any,
        labels: Labels,
        details: bool,
    ) -> Links | Linkage:
        """`fitted` has, for each left node, the fitted one that equals it, or -1."""
        reviewed = labels.nodes(comparison.left, comparison.right)
        judged, eligible = self._judged(comparison, fit, found, fitted, reviewed)
        best, matched = matching.linked(comparison, judged, eligible, labels, self.one_to_one)
        if details:
            return matching.link_details(comparison, judged, fit.threshold, best, matched)
        return np.flatnonzero(matched), best.rows[matched], best.scores[matched]

    def _judged(
        self, comparison: Comparison, fit: Fit, found: model.Candidates, fitted: Any, labels: Pairs
    ) -> tuple[matching.Judged, Any]:
        """The pairs, each row's best first, and which of them may be matches."""
        found = model.with_labelled(comparison, found, labels, fit.model.weights)
        scores = fit.model.final_scores(found) if self.measure is None else found.plain
        pairs = found.pairs._replace(score=scores)
        odds = fit.rivalry.applied(pairs, fit.model.odds(found), fitted[pairs.a].astype(np.int64))
        odds = model.obeying(pairs, fit.model.capped(found, odds), labels)
        judged = matching.Judged(pairs, model.probabilities(found, odds))
        if self.threshold != "auto":
            eligible = (pairs.score >= fit.threshold) & (odds > 0)
            eligible |= np.isin(pairs.keys, labels.keys[labels.score > 0])
            order = order_within(pairs.a, pairs.b, -pairs.score, ~eligible)
        else:
            # The assignment settles which of its likely partners a row gets.
            chances = odds / (1 + odds) if self.one_to_one else judged.probabilities
            eligible = chances >= model.MATCH
            order = order_within(pairs.a, -odds, ~eligible)
        return judged.at(order), eligible[order]

    def dedupe(self, records: Any, details: bool, search: Search) -> Positions | Linkage:
        checks.flag("details", details)
        chosen, labels = self.read(records=records)
        given = None if self.threshold == "auto" else float(self.threshold)
        with Running(self.n_jobs, self.progress) as job:
            # A row that was found to differ from another may yet have the same cells.
            differing = np.union1d(labels.left[~labels.same], labels.right[~labels.same])
            comparison = self.comparison(chosen, differing.tolist(), job)
            side = comparison.left
            reviewed = labels.nodes(side, side).undirected()
            pairs = comparison.candidates(
                side.filled, search(side, side.filled, job), self.candidates
            )
            comparison = columns.learned(comparison, pairs, reviewed)
            pairs = comparison.scored(pairs)
            found = grouping.group(
                comparison, pairs, reviewed, given, self.candidates, lambda n: search(side, n, job)
            )
            groups = grouping.row_groups(comparison, found, reviewed)
            if given is None or details:
                linkage = matching.group_details(comparison, found, groups, reviewed)
            if given is None:
                sure = linkage.probability[linkage.matched]
                _announce(comparison, found.threshold, len(side.all), sure)
        return linkage if details else groups


def _announce(comparison: Comparison, threshold: float, rows: int, probabilities: Scores) -> None:
    encoding = comparison.encoding
    typed = zip(encoding.names, encoding.types, strict=True)
    types = ", ".join(f"{name!r} as {type}s" for name, type in typed if type != "text")
    if not len(probabilities):
        words = "No pair is likely enough to be a match."
    elif rows < _FEW_ROWS:
        words = f"Threshold {threshold:g}: a guess, from so few rows. Check the scores."
    else:
        words = f"Threshold {threshold:g}, chosen from the scores."
        words += f" Expected precision {probabilities.mean():.3f}."
        if probabilities.mean() < _LOW_PRECISION:
            words += " Here matches and chance overlap: add columns, or review the doubtful rows."
    warn(words + (types and f" Read {types}."), kind=Notice)
