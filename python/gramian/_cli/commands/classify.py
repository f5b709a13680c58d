"""`gramian classify`."""

import click

from gramian._cli.answers import Answers, shares_cell
from gramian._cli.input import Reading, Texts, naming_texts, reading_options
from gramian._cli.learning import Learning, learning_options
from gramian._cli.measuring import Measuring, describe, measure_options
from gramian._cli.messages import note, progress
from gramian._cli.options import Command
from gramian._cli.output import reserve, table_output, write_table
from gramian._cli.overlap import apart


@reading_options
@measure_options
@learning_options
@click.command(cls=Command)
@click.argument("train")
@click.argument("new")
@click.option(
    "--explain", is_flag=True, help="Show the words or n-grams that add most to each margin."
)
@click.option(
    "--top", type=click.IntRange(1), default=5, metavar="N", help="How many of them.  [default: 5]"
)
@table_output
def classify(
    train: str,
    new: str,
    explain: bool,
    top: int,
    output: str | None,
    learning: Learning,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Learn from the labelled texts of TRAIN, and label each text of NEW.

    The margin is the lead of the label's score over the runner-up's; near 0, it is a toss-up. If
    NEW lies inside TRAIN, it is left out of the training. To learn only once, see 'gramian train'.

    \b
    Examples:
      gramian classify novels/ anonymous.txt --explain
      gramian classify federalist/ federalist/disputed --exclude joint
      gramian classify train.fasta new.fasta -o labels.csv
    """
    reserve(output)
    kind = learning.kind(measuring)
    if explain:
        _check_explainable(kind, measuring)
    known, asked = apart(*reading.load(train, new, measuring.build(), group=learning.group))
    assert asked is not None
    _warn_of_seen(known, asked)
    y = learning.answers(known, kind)
    model = learning.estimator(kind, measuring, reading, known)
    with naming_texts(X=known):
        model.fit(known.texts, y, **{} if kind == "vote" else {"groups": known.group_ids})
    with naming_texts(X=asked):
        assessed = model.assess(asked.texts)
    note(f"Used {assessed.measure} and {assessed.learner}.")
    if learning.regression or learning.multi_label:
        table = Answers(model, explained=top * explain)
        write_table(output, table.header(assessed), table.rows(asked, assessed))
        return
    best, second = assessed.classes[assessed.ranked(2)].T.tolist()
    table_by_column = {
        "label": best,
        "margin": assessed.margins.round(6).tolist(),
        "runner_up": second,
    }
    if explain:
        table_by_column["evidence"] = [
            shares_cell(model.explain(text, top, label, against=other, readable=True))
            for text, label, other in progress(
                list(zip(asked.texts, best, second, strict=True)), "explaining"
            )
        ]
    if assessed.probabilities is not None:
        table_by_column["probability"] = assessed.probabilities.max(axis=1).round(6).tolist()
    cells = zip(*table_by_column.values(), strict=True)
    rows = (
        [name, *([None] * len(row) if reason else row), reason]
        for name, row, reason in zip(asked.names, cells, assessed.abstentions(), strict=True)
    )
    write_table(output, ["name", *table_by_column, "note"], rows)


def _check_explainable(kind: str, measuring: Measuring) -> None:
    if kind == "vote":
        raise click.UsageError("--explain needs a kernel with --learner ridge or svm, not a vote.")
    measure = measuring.build()
    if not hasattr(measure, "explain") or not measure.is_psd:
        raise click.UsageError(
            f"--explain needs a kernel that is a sum over n-grams, such as intersection or "
            f"spectrum. {describe(measure)} is not one."
        )


def _warn_of_seen(known: Texts, asked: Texts) -> None:
    new = set(asked.texts)
    if seen := [i for i, text in enumerate(known.texts) if text in new]:
        note(
            f"Warning: {len(seen):,} training text(s) are also among the new ones, such as "
            f"{known.names[seen[0]]!r}. To leave a label out, pass --exclude LABEL."
        )
