"""`gramian evaluate`."""

import json
from collections import Counter
from dataclasses import replace
from itertools import groupby

import click

import gramian
from gramian._cli.input import Reading, Texts, naming_texts, reading_options
from gramian._cli.learning import Learning, learning_options
from gramian._cli.measuring import Measuring, measure_options
from gramian._cli.messages import note
from gramian._cli.options import Command
from gramian._cli.output import check_outputs, plotting, save_picture, write_table
from gramian._cli.reports import of_labels, of_numbers, of_sets
from gramian._runtime.errors import some

_FOLDS = 5
_FEW_TEXTS = 200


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

    Without TEST, each text of DATA is predicted from the others. Prints the accuracy, the scores
    of each label and the confusion matrix, and with two labels the area under the ROC curve. For
    numbers it prints R² and the errors.

    \b
    Examples:
      gramian evaluate novels/
      gramian evaluate train.csv test.csv --text sentence --label dialect --json
      gramian evaluate sites.fasta --plot reliability.png
    """
    if (test is not None) + (folds is not None) + leave_one_out > 1:
        raise click.UsageError("Choose one of TEST, --folds and --leave-one-out.")
    check_outputs([data, test], predictions, plot)
    kind = learning.kind(measuring)
    train, unseen = reading.load(data, test, measuring.build(), to_learn=True, to_score=True)
    learning.settle_task(train, kind)
    if plot and (kind == "vote" or learning.regression):
        raise click.UsageError("--plot shows probabilities, which a vote or a regression lacks.")
    if not (learning.regression or learning.multi_label):
        _check_labels(
            train.required_labels(), unseen.required_labels() if unseen else None, train.path
        )
    works, together = len(train), {}
    if samples:
        train, together["groups"] = _sampled(train, samples)
        works, unseen = len(set(together["groups"])), unseen and _sampled(unseen, samples)[0]
    scored = unseen or train
    truth = learning.targets(scored)
    model = learning.estimator(kind, measuring)
    if unseen:
        model.fit(train.texts, learning.targets(train), **{} if kind == "vote" else together)
        with naming_texts(X=unseen):
            assessed = model.assess(unseen.texts)
        method = "test set"
    else:
        few = folds is None and works <= _FEW_TEXTS
        count = works if leave_one_out or few else min(folds or _FOLDS, works)
        assessed = model.held_out(train.texts, truth, folds=count, **together)
        method = "leave-one-out" if count == works else f"{count}-fold cross-validation"
    reporter = of_numbers if learning.regression else of_sets if learning.multi_label else of_labels
    report = reporter(scored.names, truth, assessed)
    about = {"method": method, "measure": assessed.measure, "learner": assessed.learner}
    if predictions:
        write_table(predictions, report.header, report.rows)
    if plot:
        ax = plotting().reliability(report.confidence, report.is_right)
        save_picture(plot, ax, f"{method}, {len(scored):,} texts")
    # The summary comes last, where a long report leaves it on the screen.
    summary = "\n".join([*report.summary, *(f"{key:10}{value}" for key, value in about.items())])
    click.echo(
        json.dumps(report.scores | about) if as_json else "\n\n".join([*report.parts, summary])
    )


def _sampled(whole: Texts, length: int) -> tuple[Texts, list[int]]:
    with naming_texts(X=whole):
        texts, found = gramian.equal_samples(whole.texts, length)
    works, labels = list(map(int, found)), whole.required_labels()
    names = [
        f"{whole.names[work]} #{i + 1}" for work, own in groupby(works) for i, _ in enumerate(own)
    ]
    return replace(whole, texts=texts, labels=[labels[work] for work in works], names=names), works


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
