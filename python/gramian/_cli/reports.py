"""How well a model's answers agree with the truth, for `gramian evaluate`."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gramian import Assessment
from gramian._cli import verdicts
from gramian._cli.output import aligned

# Of mistakes, of confused pairs, and of labels in a confusion matrix.
_MOST_SHOWN = 20
_BINS = 10


@dataclass
class Report:
    scores: dict[str, Any]
    summary: list[str]
    header: list[str]
    rows: list[Any]
    parts: list[str] = field(default_factory=list)
    """Tables for the eye."""
    confidence: Any = None
    is_right: Any = None


def of_labels(names: list[str], truth: list[str], assessed: Assessment) -> Report:
    from sklearn import metrics

    assert assessed.classes is not None
    predicted, classes = assessed.predicted.tolist(), assessed.classes.tolist()
    labels = sorted({*truth, *predicted})
    codes = {label: code for code, label in enumerate(labels)}
    pair = [codes[x] for x in truth], [codes[x] for x in predicted]
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, pair, 1)
    scores = _agreement(int(confusion.trace()), len(truth), labels, *pair)
    scores["confusion"] = confusion.tolist()
    rows: list[Any] = list(zip(names, truth, predicted, verdicts.margins(assessed), strict=True))
    tables = [_by_label(scores), *_confusions(scores, [row for row in rows if row[1] != row[2]])]
    report = Report(
        scores, _summary(scores), ["name", "label", "predicted", "margin"], rows, tables
    )
    if len(classes) == 2 and set(truth) == set(classes):
        is_second = [label == classes[1] for label in truth]
        lead = assessed.scores[:, 1] - assessed.scores[:, 0]
        scores["auc"] = float(metrics.roc_auc_score(is_second, lead))
        report.summary.append(f"ROC AUC   {scores['auc']:.4f}")
    if assessed.probabilities is not None:
        confidence = assessed.probabilities.max(axis=1)
        _add_calibration(report, confidence, np.equal(*pair))
        report.header.append("probability")
        report.rows = [(*row, p) for row, p in zip(rows, confidence.round(6).tolist(), strict=True)]
    return report


def of_sets(names: list[str], truth: list[set[str]], assessed: Assessment) -> Report:
    from sklearn import metrics
    from sklearn.preprocessing import MultiLabelBinarizer

    assert assessed.classes is not None
    assert assessed.probabilities is not None
    labels = sorted(set(assessed.classes.tolist()).union(*truth))
    pair = [
        MultiLabelBinarizer(classes=labels).fit_transform(x) for x in (truth, assessed.predicted)
    ]
    scores = _agreement(int(np.equal(*pair).all(axis=1).sum()), len(truth), labels, *pair)
    scores["micro_f1"] = float(metrics.f1_score(*pair, average="micro", zero_division=0))
    summary = [*_summary(scores), f"micro F1  {scores['micro_f1']:.4f}"]
    sets = (map(verdicts.label_set, each) for each in (truth, assessed.predicted))
    rows = list(zip(names, *sets, strict=True))
    report = Report(scores, summary, ["name", "label", "predicted"], rows, [_by_label(scores)])
    has_label = pair[0][:, np.searchsorted(labels, assessed.classes)]
    _add_calibration(report, assessed.probabilities.ravel(), has_label.ravel())
    return report


def of_numbers(names: list[str], truth: list[float], assessed: Assessment) -> Report:
    from scipy.stats import rankdata
    from sklearn import metrics

    predicted = assessed.predicted
    varies = np.ptp(predicted) > 0 and np.ptp(truth) > 0
    scores = {
        "r2": metrics.r2_score(truth, predicted) if len(truth) > 1 else 0.0,
        "mae": metrics.mean_absolute_error(truth, predicted),
        "rmse": metrics.root_mean_squared_error(truth, predicted),
        "spearman": np.corrcoef(rankdata(truth), rankdata(predicted))[0, 1] if varies else 0.0,
    }
    titles = ("R²", "MAE", "RMSE", "Spearman")
    summary = [
        f"{title:10}{value:.4g}" for title, value in zip(titles, scores.values(), strict=True)
    ]
    rows = list(zip(names, truth, predicted.tolist(), strict=True))
    plain = {key: float(value) for key, value in scores.items()} | {"total": len(truth)}
    return Report(plain, summary, ["name", "label", "predicted"], rows)


def _agreement(correct: int, total: int, labels: list[str], *pair: Any) -> dict[str, Any]:
    from sklearn import metrics

    by_label = metrics.precision_recall_fscore_support(
        *pair, labels=range(len(labels)), average=None, zero_division=0
    )
    return {
        "accuracy": correct / total,
        "correct": correct,
        "total": total,
        "macro_f1": float(by_label[2].mean()),
        "labels": {
            label: {"precision": float(p), "recall": float(r), "f1": float(f), "texts": int(n)}
            for label, p, r, f, n in zip(labels, *by_label, strict=True)
        },
    }


def _add_calibration(report: Report, confidence: Any, is_right: Any) -> None:
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    error = float(np.abs(np.bincount(bins, confidence - is_right)).sum() / len(confidence))
    report.confidence, report.is_right = confidence, is_right
    report.scores["calibration_error"] = error
    report.summary.append(f"ECE       {error:.4f}  (probabilities are off by this much)")


def _summary(scores: dict[str, Any]) -> list[str]:
    return [
        f"accuracy  {scores['accuracy']:.4f}  ({scores['correct']:,} of {scores['total']:,})",
        f"macro F1  {scores['macro_f1']:.4f}",
    ]


def _by_label(scores: dict[str, Any]) -> str:
    rows = [[label, *own.values()] for label, own in scores["labels"].items()]
    return aligned([["label", "precision", "recall", "F1", "texts"], *rows])


def _confusions(scores: dict[str, Any], mistakes: list[Any]) -> list[str]:
    labels, parts = scores["labels"], []
    if len(labels) <= _MOST_SHOWN:
        short = sum(max(len(label), 4) + 2 for label in labels) <= 80
        heads = list(labels) if short else [f"({i})" for i in range(1, len(labels) + 1)]
        sides = labels if short else map("{} {}".format, heads, labels)
        rows = [[side, *row] for side, row in zip(sides, scores["confusion"], strict=True)]
        parts.append("Confusion matrix\n" + aligned([["true \\ predicted", *heads], *rows]))
    if 0 < len(mistakes) <= _MOST_SHOWN:
        parts.append("Mistakes\n" + aligned([["name", "true", "predicted", "margin"], *mistakes]))
    elif mistakes and len(labels) > _MOST_SHOWN:
        pairs = Counter(row[1:3] for row in mistakes).most_common(_MOST_SHOWN)
        rows = [[*pair, count] for pair, count in pairs]
        title = "Commonest confusions (--json has the whole matrix)\n"
        parts.append(title + aligned([["true", "predicted", "texts"], *rows]))
    return parts
