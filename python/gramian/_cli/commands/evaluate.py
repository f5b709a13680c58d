"""`gramian evaluate`."""

import json
from dataclasses import replace
from itertools import groupby
from typing import Any

import click

import gramian
from gramian._cli.input import Reading, Texts, naming_texts, reading_options
from gramian._cli.learning import Learning, learning_options
from gramian._cli.measuring import Measuring, measure_options
from gramian._cli.options import Command
from gramian._cli.output import plotting, reserve, save_picture, write_table
from gramian._cli.reports import predictions_table, tables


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
    help="Stratified cross-validation.  [default: 5, for more than 200 texts]",
)
@click.option(
    "--leave-one-out",
    is_flag=True,
    help="One fold a text.  [default for up to 200 texts]",
)
@click.option(
    "--samples",
    type=click.IntRange(1),
    metavar="LENGTH",
    help="Cut long texts into samples of so many characters. Those of one text stay together.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option("--predictions", metavar="FILE", help="Write each text's predicted label as CSV.")
@click.option("--plot", metavar="FILE", help="Draw how often each probability comes true.")
def evaluate(
    data: str,
    test: str | None,
    folds: int | None,
    leave_one_out: bool,
    samples: int | None,
    as_json: bool,
    predictions: str | None,
    plot: str | None,
    learning: Learning,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Learn from the labelled texts of DATA, and score the labels predicted for those of TEST.

    Without TEST, each text of DATA is predicted from the others, but never from its copies. Prints
    the accuracy, the scores of each label and the confusion matrix, and with two labels the area
    under the ROC curve. For numbers it prints R² and the errors.

    \b
    Examples:
      gramian evaluate novels/
      gramian evaluate train.csv test.csv --text sentence --label dialect --json
      gramian evaluate sites.fasta --plot reliability.png
    """
    if (test is not None) + (folds is not None) + leave_one_out > 1:
        raise click.UsageError("Choose one of TEST, --folds and --leave-one-out.")
    reserve(predictions, pictures=[plot])
    kind = learning.kind(measuring)
    train, unseen = reading.load(data, test, measuring.build(), to_score=True, group=learning.group)
    y = learning.answers(train, kind)
    groups: list[Any] | None = train.group_ids
    if plot and (kind == "vote" or learning.regression):
        raise click.UsageError("--plot shows probabilities, which a vote or a regression lacks.")
    if samples:
        (train, works), unseen = _sampled(train, samples), unseen and _sampled(unseen, samples)[0]
        y, groups = [y[work] for work in works], [groups[w] for w in works] if groups else works
    scored = unseen or train
    truth = learning.answers(unseen, kind) if unseen else y
    with naming_texts(X=train, y=train, test=scored):
        result = gramian.evaluate(
            learning.estimator(kind, measuring, reading, train),
            train.texts,
            y,
            test=(unseen.texts, truth) if unseen else None,
            folds=None if leave_one_out else folds or "auto",
            groups=groups,
        )
    header, rows = predictions_table(scored.names, truth, result.assessment)
    if predictions:
        write_table(predictions, header, rows)
    if plot and result.reliability:
        ax = plotting().reliability(*result.reliability)
        save_picture(plot, ax, f"{result.method}, {len(scored):,} texts")
    # The summary comes last, where a long report leaves it on the screen.
    report = [json.dumps(result.to_dict())] if as_json else [*tables(result, rows), str(result)]
    click.echo("\n\n".join(report))


def _sampled(whole: Texts, length: int) -> tuple[Texts, list[int]]:
    with naming_texts(X=whole):
        texts, found = gramian.equal_samples(whole.texts, length)
    works, labels = list(map(int, found)), whole.required_labels()
    names = [
        f"{whole.names[work]} #{i + 1}" for work, own in groupby(works) for i, _ in enumerate(own)
    ]
    return replace(whole, texts=texts, labels=[labels[work] for work in works], names=names), works
