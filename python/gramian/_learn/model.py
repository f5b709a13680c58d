"""A fitted model as plain data: from a scorer's sums to scores, probabilities and answers."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._learn.evidence import coverage
from gramian._learn.familiarity import likeness
from gramian._learn.scorers import Scorer, Shares, restored_scorer
from gramian._runtime.errors import InputError, Setting, some
from gramian._runtime.text import normalize_text

Task: TypeAlias = Literal["one label", "label sets", "label matrix", "number", "numbers"]
Values: TypeAlias = NDArray[np.float64]


class Folding(NamedTuple):
    """Which aspects of spelling are folded away."""

    case: bool = False
    form: bool = False
    white_space: bool = False


@dataclass(frozen=True)
class Preparation:
    """What is done to every text, in training and afterwards."""

    lowercase: bool = False
    collapse_whitespace: bool = False
    folding: tuple[bool, bool, bool] = (False, False, False)
    marks_start: bool = False
    """Whether a line break is put first, so that the first word has n-grams of its own."""

    def strings(self, items: tuple[Any, ...], job: _core.Job | None = None) -> _core.Strings:
        if self.lowercase or self.collapse_whitespace:
            items = tuple(
                normalize_text(x, self.lowercase, self.collapse_whitespace) for x in items
            )
        strings = _core.Strings(items, "X")
        if any(self.folding) or self.marks_start:
            return _core.folded_texts(strings, self.folding, self.marks_start, job)
        return strings

    def evidence(self, found: Values) -> Values:
        """Without the mark, which every string has."""
        return np.maximum(found - 1, 0) if self.marks_start else found


@dataclass(frozen=True)
class Calibration:
    """How much a score is worth, given how many of its string's n-grams are known.

    Files hold these fields by name.
    """

    knots: Values
    """Logs of numbers of known n-grams."""
    log_sharpness: Values
    """At each knot, the log of the inverse temperature, which turns scores into log-odds."""
    powers: Values
    """At each knot, that factor grows with this power of the best score's lead."""
    least_usual_share: float
    least_usual_total: float = 0.0
    shift_when_short: Values = field(default_factory=lambda: np.zeros(1))
    """What the intercepts gain as a string's length falls from a usual one to nothing."""
    usual_signs: tuple[Values, Values, Values] | None = None
    """For `likeness`."""

    def shifts(self, evidence: Values) -> Values:
        shifts: Values = (
            shortness(evidence, self.least_usual_total)[:, None] * self.shift_when_short
        )
        return shifts

    def inverse_temperature(self, evidence: Values, leads: Values) -> Values:
        known = np.log(np.maximum(evidence[:, 0], 1))
        # With less evidence than was ever seen, confidence falls as its square root.
        shortfall = np.minimum(known - self.knots[0], 0) / 2
        level, power = (np.interp(known, self.knots, x) for x in (self.log_sharpness, self.powers))
        factors: Values = np.exp(level + power * leads + shortfall)
        return factors


def shortness(evidence: Values, usual_total: float) -> Values:
    """A crop's cosine with any string falls about as the square root of its length."""
    missing: Values = 1 - np.sqrt(np.minimum(evidence[:, 1] / max(usual_total, 1), 1))
    return missing


def log_leads(scores: Values, is_multi_label: bool) -> Values:
    if is_multi_label:
        return np.zeros(len(scores))
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    leads: Values = np.log(best - second + 0.1)
    return leads


def softmax(logits: Values) -> Values:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities: Values = odds / odds.sum(axis=1, keepdims=True)
    return probabilities


def sigmoid(logits: Values) -> Values:
    probabilities: Values = np.exp(-np.logaddexp(0, -logits))
    return probabilities


@dataclass(frozen=True)
class Model:
    task: Task
    scorer: Scorer
    intercepts: Values
    scales: Values
    """What the scorer's sums are multiplied by: for a regression, the targets' deviations."""
    classes: NDArray[Any] | None
    prior: Values
    """The labels' shares, or the targets' means."""
    calibration: Calibration
    preparation: Preparation
    measure: str
    learner: str
    typical_length: int
    private: bool = False
    """Whether it has neither strings nor the long n-grams of a single text."""

    @property
    def description(self) -> str:
        return f"{self.measure} and {self.learner}"

    @property
    def is_binary(self) -> bool:
        return self.task == "one label" and len(self.prior) == 2

    def sums(self, strings: _core.Strings, job: _core.Job | None) -> tuple[Values, Values]:
        """The scorer's sums and the evidence, for strings that are prepared."""
        raw, found = self.scorer.scores(strings, job)
        return raw, self.preparation.evidence(found)

    def scores(self, raw: Values, evidence: Values) -> Values:
        """A column for each label or target."""
        scores = raw * self.scales + self.intercepts
        if evidence[:, 1].min(initial=np.inf) < self.calibration.least_usual_total:
            scores += self.calibration.shifts(evidence)
        if self.is_binary:
            scores = np.hstack([-scores, scores])
        if not evidence[:, 0].all():
            scores[evidence[:, 0] == 0] = self.prior if self.classes is None else 2 * self.prior - 1
        return scores

    def familiarity(self, scores: Values, evidence: Values) -> Values:
        familiarity = coverage(evidence, self.calibration.least_usual_share)
        if (usual := self.calibration.usual_signs) is not None:
            familiarity *= likeness(usual, scores if self.task == "one label" else None, evidence)
        return familiarity

    def probabilities(self, scores: Values, evidence: Values) -> Values | None:
        if self.classes is None:
            return None
        leads = log_leads(scores, self.task != "one label")
        logits = scores * self.calibration.inverse_temperature(evidence, leads)[:, None]
        trust = self.familiarity(scores, evidence)[:, None]
        if self.task == "one label":
            # Equal shares keep the labels in the order of their scores.
            probabilities = trust * softmax(logits) + (1 - trust) / len(self.prior)
        else:
            probabilities = trust * sigmoid(logits) + (1 - trust) * self.prior
        probabilities[evidence[:, 0] == 0] = self.prior
        return probabilities

    def answers(self, scores: Values, probabilities: Values | None) -> Any:
        if self.classes is None:
            return scores[:, 0] if self.task == "number" else scores
        if self.task == "one label":
            return self.classes[scores.argmax(axis=1)]
        chosen = np.asarray(probabilities) >= 0.5
        if self.task == "label matrix":
            return chosen.astype(np.int64)
        return [set(self.classes[row].tolist()) for row in chosen]

    def direction(self, scores: Values, label: Any, against: Any) -> Values:
        """The weights of one string's scores in what is to be explained."""
        direction = np.zeros(len(scores))
        best = 0 if self.classes is None else scores.argmax()
        direction[best if label is None else self._column("label", label)] = 1
        if against is not None:
            direction[self._column("against", against)] -= 1
        return direction

    def explain(self, item: Any, direction: Values, job: _core.Job) -> Shares:
        strings = self.preparation.strings((item,), job)
        shares = self.scorer.explain(strings, self.weights(direction), job)
        if not self.preparation.marks_start:
            return shares
        # The mark is ours, so an n-gram with it counts for the one without, which may be empty.
        start, totals = strings.items[0], dict[Any, float]()
        for ngram, share in shares:
            plain = ngram[1:] if start.startswith(ngram) else ngram
            totals[plain] = totals.get(plain, 0.0) + share
        return list(totals.items())

    def weights(self, direction: Values) -> Values:
        """`direction` as weights of the scorer's sums."""
        return self._of_outputs(direction) * self.scales

    def constant(self, direction: Values, evidence: Values) -> float:
        """What one string's score has beside the shares of its n-grams."""
        intercepts = self.intercepts + self.calibration.shifts(evidence[None])[0]
        return float(self._of_outputs(direction) @ intercepts)

    def _of_outputs(self, direction: Values) -> Values:
        return np.diff(direction) if self.is_binary else direction

    def _column(self, name: str, label: Any) -> int:
        known = list(range(len(self.prior))) if self.classes is None else self.classes.tolist()
        if label not in known:
            raise InputError(
                Setting(name, label), f" is not one of the model's: {some(known, 10)}."
            )
        return known.index(label)

    def state(self) -> dict[str, Any]:
        """Pickles and model files hold this, so its keys never change."""
        parts = {"calibration": asdict(self.calibration), "preparation": asdict(self.preparation)}
        return vars(self) | parts | {"scorer": self.scorer.state()}

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Model":
        parts: dict[str, Any] = {
            "calibration": Calibration(**state["calibration"]),
            "preparation": Preparation(**state["preparation"]),
            "scorer": restored_scorer(state["scorer"]),
        }
        model = cls(**state | parts)
        outputs, labels = model.scorer.outputs, len(model.prior)
        if {len(model.intercepts), len(model.scales), labels - model.is_binary} != {outputs} or (
            model.classes is not None and len(model.classes) != labels
        ):
            raise ValueError("its parts disagree about the number of labels")
        return model
