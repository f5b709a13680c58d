"""How well a model's answers agree with the truth."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from gramian._base.interface import running
from gramian._learn.answers import Assessment
from gramian._learn.copies import repeated
from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Item, Setting, renamed, some, warn
from gramian._runtime.inputs import as_items
from gramian._runtime.labels import as_answers, as_numbers, encode_labels
from gramian._runtime.naming import public
from gramian._runtime.types import Strings

_FOLDS, _FEW_TEXTS = 5, 200
_BINS = 10
_TITLES = {
    "macro_f1": "macro F1",
    "micro_f1": "micro F1",
    "auc": "ROC AUC",
    "r2": "R²",
    "mae": "MAE",
    "rmse": "RMSE",
    "spearman": "Spearman",
}


@public
@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The result of `evaluate`. What does not apply to the task is None, and `str` sums it up.

    Attributes
    ----------
    accuracy, correct, total
        The share and the number of the scored strings whose label, or whole set of labels, is
        right; and the number of them all.
    macro_f1, micro_f1, auc : float
        `micro_f1` is for several labels a string, and the area under the ROC curve for two labels.
    labels : dict
        For each label its "precision", "recall", "f1" and number of "texts".
    confusion : list of lists of int
        A row for each true label and a column for each predicted one, in the order of `labels`.
    calibration_error : float
        The mean distance between a probability and how often it comes true, in ten bins.
    r2, mae, rmse, spearman : float
        Of a regression. With several targets, the means over them.
    test_in_training, test_near_training : int
        How many test strings equal a training string but for case, Unicode form and white space;
        and how many equal or nearly equal one. They are scored like the others.
    method, measure, learner : str
    assessment : Assessment
        All that the model said about the scored strings.
    reliability : pair of arrays
        The stated probabilities and whether each came true, for `gramian.plot.reliability`.
    """

    accuracy: float | None = None
    correct: int | None = None
    total: int
    macro_f1: float | None = None
    micro_f1: float | None = None
    labels: dict[Any, dict[str, float]] | None = field(default=None, repr=False)
    confusion: list[list[int]] | None = field(default=None, repr=False)
    auc: float | None = None
    calibration_error: float | None = None
    r2: float | None = None
    mae: float | None = None
    rmse: float | None = None
    spearman: float | None = None
    test_in_training: int | None = None
    test_near_training: int | None = None
    method: str
    measure: str
    learner: str
    assessment: Assessment = field(repr=False, compare=False)
    reliability: tuple[NDArray[np.float64], NDArray[np.bool_]] | None = field(
        default=None, repr=False, compare=False
    )

    def to_dict(self) -> dict[str, Any]:
        """Return what applies, as ``gramian evaluate --json`` prints it."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        return {name: value for name, value in values.items() if value is not None}

    def __str__(self) -> str:
        lines, digits = {}, ".4g" if self.accuracy is None else ".4f"
        if self.accuracy is not None:
            lines["accuracy"] = f"{self.accuracy:.4f}  ({self.correct:,} of {self.total:,})"
        lines |= {_TITLES[k]: f"{v:{digits}}" for k, v in self.to_dict().items() if k in _TITLES}
        if self.calibration_error is not None:
            lines["ECE"] = f"{self.calibration_error:.4f}  (probabilities are off by this much)"
        if self.test_near_training is not None and self.test_in_training is not None:
            lines["overlap"] = (
                f"{self.test_in_training:,} of the test texts are also training texts, and "
                f"{self.test_near_training - self.test_in_training:,} more nearly are"
            )
        lines |= {"method": self.method, "measure": self.measure, "learner": self.learner}
        return "\n".join(f"{title:10}{text}" for title, text in lines.items())


@public
def evaluate(
    model: Any,
    X: Strings,
    y: Any,
    *,
    test: tuple[Strings, Any] | None = None,
    folds: int | Literal["auto"] | None = "auto",
    groups: Any = None,
) -> Evaluation:
    """Learn from `X` and `y`, and score the answers for strings that the model has not seen.

    Parameters
    ----------
    model : Classifier, Regressor or Vote
        It is never fitted or changed. Its `n_jobs` and `progress` apply.
    X, y
        As in its `fit`.
    test : (strings, answers), default=None
        Without it, each of `X` is predicted from the others, but never from a copy of itself.
    folds : int, None or "auto", default="auto"
        The number of stratified folds. None leaves out one string or group at a time, as "auto"
        does for up to 200 of them. For more, it takes 5.
    groups : array of shape (len(X),), default=None
        Strings of one group are never on both sides of a split.

    Examples
    --------
    >>> import gramian as gr
    >>> texts = ["the cat sat", "the dog ran", "on the mat", "der Hund", "die Katze", "der Mann"]
    >>> test = ["the hat", "der Mund", "THE CAT SAT"], ["en", "de", "en"]
    >>> result = gr.evaluate(gr.Classifier(), texts, ["en"] * 3 + ["de"] * 3, test=test)
    >>> result.accuracy, result.test_in_training
    (1.0, 1)
    """
    if isinstance(model, type) or not hasattr(model, "held_out"):
        raise InputTypeError(
            Setting("model"), f" is {model!r:.60}. Pass a Classifier(), a Regressor() or a Vote()."
        )
    items, about = as_items(X, "X"), dict[str, Any]()
    y = as_answers(y, len(items))
    if test is None:
        units = len(items if groups is None else encode_labels(groups, len(items), "groups")[0])
        if isinstance(folds, str):
            checks.choice("folds", folds, ["auto"])
            folds = None if units <= _FEW_TEXTS else _FOLDS
        count = None if folds is None or checks.integer("folds", folds, 2) >= units else folds
        _check_learnable(model, y)
        assessed, truth = model.held_out(items, y, folds=count, groups=groups), y
        about["method"] = "leave-one-out" if count is None else f"{count}-fold cross-validation"
    else:
        if folds != "auto":
            raise InputError(
                Setting("folds", folds), " splits X, so it does not go with a test set."
            )
        if not isinstance(test, tuple | list) or len(test) != 2:
            raise InputTypeError(
                Setting("test"), " must be a pair: the strings, and their answers."
            )
        if not (new := as_items(test[0], "test")):
            raise InputError(Setting("test"), " has no strings.")
        truth = as_answers(test[1], len(new), "test")
        together = (
            {"groups": groups} if groups is not None and has_fit_parameter(model, "groups") else {}
        )
        fitted = clone(model).fit(items, y, **together)
        with renamed("X", "test"):
            assessed = fitted.assess(new)
        with running(fitted.measure_) as job:
            equal, near = (int(found.sum()) for found in repeated(new, items, fitted.measure_, job))
        about = {"method": "test set", "test_in_training": equal, "test_near_training": near}
    if assessed.classes is None:
        scores = _of_numbers(as_numbers(truth, len(truth)), assessed)
    elif isinstance(assessed.predicted, list) or assessed.predicted.ndim > 1:
        scores = _of_sets(truth, assessed)
    else:
        scores = _of_labels(truth, assessed, has_test=test is not None)
    if "reliability" in scores:
        stated, came_true = scores["reliability"]
        gaps = np.bincount(np.minimum(stated * _BINS, _BINS - 1).astype(int), stated - came_true)
        scores["calibration_error"] = float(np.abs(gaps).sum() / len(stated))
    about |= {"measure": assessed.measure, "learner": assessed.learner, "total": len(truth)}
    return Evaluation(**scores, **about, assessment=assessed)


def _check_learnable(model: Any, y: Any) -> None:
    are_names = is_classifier(model) and all(isinstance(label, str) for label in y)
    if are_names and len(set(y)) == len(y) > 1:
        raise InputError(
            f"No two texts have the same label ({some(map(str, y), 3)}), so none can be predicted "
            f"from the others. Choose another column of labels."
        )


def _of_labels(truth: Any, assessed: Assessment, has_test: bool) -> dict[str, Any]:
    known, (given, codes) = np.asarray(assessed.classes).tolist(), encode_labels(truth, len(truth))
    if isinstance(given[0], str) != isinstance(known[0], str):
        raise InputTypeError(
            Setting("test"),
            f" has labels such as {some(given.tolist(), 2)}, but y has {some(known, 2)}. Give both "
            f"one type.",
        )
    truth, predicted = given[codes].tolist(), assessed.predicted.tolist()
    counts = Counter(truth)
    hopeless = counts.keys() - set(known) if has_test else [x for x in counts if counts[x] == 1]
    if hopeless:
        warn(f"With nothing to learn from, these always fail: {some(sorted(hopeless))}.")
    labels = {label: code for code, label in enumerate(sorted({*truth, *predicted}))}
    pair = [labels[x] for x in truth], [labels[x] for x in predicted]
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, pair, 1)
    scores = _agreement(np.equal(*pair), list(labels), *pair) | {"confusion": confusion.tolist()}
    if len(known) == 2 and counts.keys() == set(known):
        lead = assessed.scores[:, 1] - assessed.scores[:, 0]
        scores["auc"] = float(metrics.roc_auc_score([x == known[1] for x in truth], lead))
    if assessed.probabilities is not None:
        scores["reliability"] = assessed.probabilities.max(axis=1), np.equal(*pair)
    return scores


def _of_sets(truth: Any, assessed: Assessment) -> dict[str, Any]:
    labels = known = np.asarray(assessed.classes).tolist()
    pair = [truth, assessed.predicted]
    if isinstance(assessed.predicted, list):
        for row in (i for i, own in enumerate(truth) if isinstance(own, str | bytes)):
            raise InputTypeError(
                Item("test", row), f" is {truth[row]!r:.40}. Make it a set of labels."
            )
        labels = sorted(set(known).union(*truth))
        pair = [[[label in own for label in labels] for own in map(set, sets)] for sets in pair]
    true, predicted = (np.array(table, int) for table in pair)
    # With one column, scikit-learn would count the 0s as a label.
    padded = [np.pad(table, ((0, 0), (0, 1))) for table in (true, predicted)]
    scores = _agreement((true == predicted).all(axis=1), labels, *padded)
    has_label = true[:, [labels.index(label) for label in known]].ravel() == 1
    return scores | {
        "micro_f1": float(metrics.f1_score(*padded, average="micro", zero_division=0)),
        "reliability": (np.ravel(np.asarray(assessed.probabilities)), has_label),
    }


def _of_numbers(truth: NDArray[np.float64], assessed: Assessment) -> dict[str, Any]:
    truth, predicted = truth.reshape(len(truth), -1), assessed.scores
    correlations = [
        np.corrcoef(rankdata(a), rankdata(b))[0, 1] if np.ptp(a) and np.ptp(b) else 0.0
        for a, b in zip(truth.T, predicted.T, strict=True)
    ]
    return {
        "r2": float(metrics.r2_score(truth, predicted)) if len(truth) > 1 else 0.0,
        "mae": float(metrics.mean_absolute_error(truth, predicted)),
        "rmse": float(metrics.root_mean_squared_error(truth, predicted)),
        "spearman": float(np.mean(correlations)),
    }


def _agreement(is_right: NDArray[np.bool_], labels: list[Any], *pair: Any) -> dict[str, Any]:
    by_label = metrics.precision_recall_fscore_support(
        *pair, labels=range(len(labels)), average=None, zero_division=0
    )
    return {
        "accuracy": float(is_right.mean()),
        "correct": int(is_right.sum()),
        "macro_f1": float(by_label[2].mean()),
        "labels": {
            label: {"precision": float(p), "recall": float(r), "f1": float(f), "texts": int(n)}
            for label, p, r, f, n in zip(labels, *by_label, strict=True)
        },
    }
