"""`gramian evaluate`."""

import json
from collections import Counter
from typing import Any

import click
import numpy as np

from gramian._cli.input import Reading, reading_options
from gramian._cli.learning import Learning, learning_options, verdicts
from gramian._cli.measuring import Measuring, measure_options
from gramian._cli.messages import note, some
from gramian._cli.options import Command
from gramian._cli.output import aligned, check_outputs, write_table

_FOLDS = 5
_FEW_TEXTS = 200
# Of mistakes, of confused pairs, and of labels in a confusion matrix.
_MOST_SHOWN = 20


@reading_options
@measure_options
@learning_options
@click.command(cls=Command)
@click.argument("data")
@click.argument("test", required=False)
@click.option(
    "--folds",
    type=click.IntRange(2),
    metavar="N",
    help=f"Stratified cross-validation.  [default: {_FOLDS}, for more than {_FEW_TEXTS} texts]",
)
@click.option(
    "--leave-one-out",
    is_flag=True,
    help=f"One fold a text.  [default for up to {_FEW_TEXTS} texts]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option("--predictions", metavar="FILE", help="Write each text's predicted label as CSV.")
def evaluate(
    data: str,
    test: str | None,
    folds: int | None,
    leave_one_out: bool,
    as_json: bool,
    predictions: str | None,
    learning: Learning,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Learn from the labelled texts of DATA, and score the labels predicted for those of TEST.

    Without TEST, each text of DATA is predicted from the others. Prints the accuracy, the scores
    of each label and the confusion matrix, and with two labels the area under the ROC curve.

    \b
    Examples:
      gramian evaluate novels/
      gramian evaluate train.csv test.csv --text sentence --label dialect --json
      gramian evaluate sites.fasta --unit dna-canonical -C 0.1,1,10
    """
    from sklearn import metrics

    from gramian._cli.learners import stratified_folds

    if (test is not None) + (folds is not None) + leave_one_out > 1:
        raise click.UsageError("Choose one of TEST, --folds and --leave-one-out.")
    check_outputs([data, test], predictions)
    learning.kind(measuring)
    train, held_out = reading.load(data, test, measuring.build(), to_learn=True, to_score=True)
    scored = held_out or train
    truth = scored.required_labels()
    _check_labels(train.required_labels(), truth if held_out else None, train.path)
    learner, measure = learning.start(train, measuring)
    if held_out:
        scores, method = learner.score(held_out.texts), "test set"
    else:
        few = folds is None and len(train) <= _FEW_TEXTS
        count = len(train) if leave_one_out or few else min(folds or _FOLDS, len(train))
        scores = learner.score_held_out(stratified_folds(learner.codes, count, measuring.seed))
        method = "leave-one-out" if count == len(train) else f"{count}-fold cross-validation"
    results = verdicts(scores)
    predicted = [learner.labels[best] for best, _, _ in results]
    report = _report(truth, predicted)
    if len(learner.labels) == 2 and set(truth) == set(learner.labels):
        is_second = np.array(truth, dtype=object) == learner.labels[1]
        report["auc"] = float(metrics.roc_auc_score(is_second, scores[:, 1] - scores[:, 0]))
    report |= {"method": method, "measure": measure, "learner": learner.description}
    rows = list(zip(scored.names, truth, predicted, (lead for *_, lead in results), strict=True))
    if predictions:
        write_table(predictions, ["name", "label", "predicted", "margin"], rows)
    mistakes = [row for row in rows if row[1] != row[2]]
    click.echo(json.dumps(report) if as_json else _as_text(report, mistakes))


def _check_labels(train: list[str], test: list[str] | None, path: str) -> None:
    counts = Counter(train)
    if test is None and len(counts) == len(train) > 1:
        raise ValueError(
            f"No two texts of {path} have the same label ({some(counts, 3)}), so none can be "
            f"predicted from the others. Choose the labels with --label."
        )
    hopeless = [x for x in counts if counts[x] == 1] if test is None else set(test) - counts.keys()
    if hopeless:
        note(f"Warning: with nothing to learn from, these always fail: {some(sorted(hopeless))}.")


def _report(truth: list[str], predicted: list[str]) -> dict[str, Any]:
    from sklearn import metrics

    labels = sorted({*truth, *predicted})
    codes = {label: code for code, label in enumerate(labels)}
    pair, every = ([codes[x] for x in truth], [codes[x] for x in predicted]), range(len(labels))
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, pair, 1)
    by_label = metrics.precision_recall_fscore_support(
        *pair, labels=every, average=None, zero_division=0
    )
    return {
        "accuracy": int(confusion.trace()) / len(truth),
        "correct": int(confusion.trace()),
        "total": len(truth),
        "macro_f1": float(by_label[2].mean()),
        "labels": {
            label: {"precision": float(p), "recall": float(r), "f1": float(f), "texts": int(n)}
            for label, p, r, f, n in zip(labels, *by_label, strict=True)
        },
        "confusion": confusion.tolist(),
    }


def _as_text(report: dict[str, Any], mistakes: list[tuple[str, str, str, float]]) -> str:
    summary = [
        f"accuracy  {report['accuracy']:.4f}  ({report['correct']:,} of {report['total']:,})",
        f"macro F1  {report['macro_f1']:.4f}",
        *([f"ROC AUC   {report['auc']:.4f}"] if "auc" in report else []),
        *(f"{key:10}{report[key]}" for key in ("method", "measure", "learner")),
    ]
    labels = report["labels"]
    by_label = [[label, *scores.values()] for label, scores in labels.items()]
    parts = [aligned([["label", "precision", "recall", "F1", "texts"], *by_label])]
    if len(labels) <= _MOST_SHOWN:
        short = sum(max(len(label), 4) + 2 for label in labels) <= 80
        heads = list(labels) if short else [f"({i})" for i in range(1, len(labels) + 1)]
        sides = labels if short else map("{} {}".format, heads, labels)
        rows = [[side, *row] for side, row in zip(sides, report["confusion"], strict=True)]
        parts.append("Confusion matrix\n" + aligned([["true \\ predicted", *heads], *rows]))
    if 0 < len(mistakes) <= _MOST_SHOWN:
        parts.append("Mistakes\n" + aligned([["name", "true", "predicted", "margin"], *mistakes]))
    elif mistakes and len(labels) > _MOST_SHOWN:
        pairs = Counter(row[1:3] for row in mistakes).most_common(_MOST_SHOWN)
        rows = [[*pair, count] for pair, count in pairs]
        title = "Commonest confusions (--json has the whole matrix)\n"
        parts.append(title + aligned([["true", "predicted", "texts"], *rows]))
    # The summary comes last, where a long report leaves it on the screen.
    return "\n\n".join([*parts, "\n".join(summary)])
