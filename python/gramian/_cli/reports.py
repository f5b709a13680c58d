"""The tables of `gramian evaluate`."""

from collections import Counter
from typing import Any

import gramian
from gramian._cli.answers import label_set
from gramian._cli.output import aligned

# Of mistakes, of confused pairs, and of labels in a confusion matrix.
_MOST_SHOWN = 20


def predictions_table(
    names: list[str], truth: list[Any], assessed: "gramian.Assessment"
) -> tuple[list[str], list[Any]]:
    columns: dict[str, Any] = {"name": names, "label": truth}
    if isinstance(assessed.predicted, list):
        columns |= {"label": map(label_set, truth), "predicted": map(label_set, assessed.predicted)}
    else:
        columns["predicted"] = assessed.predicted.tolist()
        if assessed.classes is not None:
            columns["margin"] = assessed.margins.round(6).tolist()
        if assessed.probabilities is not None:
            columns["probability"] = assessed.probabilities.max(axis=1).round(6).tolist()
    return list(columns), list(zip(*columns.values(), strict=True))


def tables(result: "gramian.Evaluation", predictions: list[Any]) -> list[str]:
    scores = result.to_dict()
    if result.confusion is None:
        return [_by_label(scores)] if result.labels else []
    mistakes = [row[:4] for row in predictions if row[1] != row[2]]
    return [_by_label(scores), *_confusions(scores, mistakes)]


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
