"""`gramian train`."""

import re

import click

from gramian._cli import signals
from gramian._cli.input import Reading, naming_texts, reading_options
from gramian._cli.learning import Learning, learning_options
from gramian._cli.measuring import Measuring, measure_options
from gramian._cli.messages import note
from gramian._cli.options import Command
from gramian._cli.output import reserve


def _size(_: click.Context, __: click.Parameter, value: str | None) -> int | None:
    if value is None:
        return None
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) *([kmg]?)b?", value.strip().lower())):
        raise click.BadParameter(f"{value!r} is not a size such as 500kB or 10MB.")
    return int(float(found[1]) * 1000 ** " kmg".index(found[2] or " "))


@reading_options
@measure_options
@learning_options
@click.command(cls=Command)
@click.argument("data")
@click.option("-o", "--output", required=True, metavar="FILE", help="Where to save the model.")
@click.option(
    "--max-size",
    callback=_size,
    metavar="SIZE",
    help="Prune the model to this size, such as 10MB, and say what that costs.",
)
@click.option(
    "--with-strings",
    is_flag=True,
    help="Save a model that needs its training texts, which anyone can then read from the file.",
)
def train(
    data: str,
    output: str,
    max_size: int | None,
    with_strings: bool,
    learning: Learning,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Learn from the labelled texts of DATA, and save the model for 'gramian predict'.

    No option is needed: the measure suits text, DNA or proteins, and the rest is chosen on texts
    that are held out. 'gramian evaluate' tells how good the model is.

    \b
    Examples:
      gramian train sentences.tsv -o languages.gramian
      gramian train reviews.csv --text review --label stars --regression -o stars.gramian
      gramian train sentences.tsv -o small.gramian --max-size 5MB
    """
    if output == "-":
        raise click.UsageError("A model goes to a file, not to standard output.")
    reserve(other=output)
    if learning.learner == "vote" or learning.k:
        raise click.UsageError("A vote has no model to save. Use 'gramian classify', or ridge.")
    kind = learning.kind(measuring).replace("vote", "auto")
    known, _ = reading.load(data, None, measuring.build(), group=learning.group)
    y = learning.answers(known, kind)
    model = learning.estimator(kind, measuring, reading, known)
    if not with_strings:
        model.check_savable(known.texts)
    with naming_texts(X=known):
        model.fit(known.texts, y, groups=known.group_ids)
    note(f"Used {model.description_}.")
    with signals.unwinding():
        saved = model.save(output, max_size, with_strings=with_strings)
    if saved.pruned_score is not None:
        note(
            f"Pruning takes the {'R²' if learning.regression else 'accuracy'} on held-out texts "
            f"from {saved.full_score:.4f} to {saved.pruned_score:.4f}."
        )
    note(f"Wrote {output} ({saved.size / 1e6:,.2f} MB).")
