"""`gramian predict`."""

from dataclasses import replace
from itertools import chain, islice

import click

import gramian
from gramian._cli.answers import Answers
from gramian._cli.input import Reading, reading_options
from gramian._cli.messages import note
from gramian._cli.options import Command, jobs_option
from gramian._cli.output import reserve, table_output, write_table

# A model of texts this long is asked about documents, and not about their lines.
_DOCUMENT = 2000
_EXPLAINED = 5


@reading_options
@click.command(cls=Command)
@click.argument("model")
@click.argument("new", default="-")
@click.option(
    "--top", type=click.IntRange(1), default=1, metavar="N", help="The N best labels.  [default: 1]"
)
@click.option(
    "--min-probability",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Leave the label empty below this probability.",
)
@click.option(
    "--explain", is_flag=True, help="Show the words or n-grams that add most to each answer."
)
@click.option("--probabilities", is_flag=True, help="Add every label's probability.")
@click.option("--scores", is_flag=True, help="Add every label's score.")
@jobs_option
@table_output
def predict(
    model: str,
    new: str,
    top: int,
    min_probability: float | None,
    explain: bool,
    probabilities: bool,
    scores: bool,
    jobs: int | None,
    output: str | None,
    reading: Reading,
) -> None:
    """Label each text of NEW, or of standard input, with a MODEL from 'gramian train'.

    The texts are read in batches, so there can be any number of them. One that fits no label,
    such as a text in another language, gets none, and a note that says so.

    \b
    Examples:
      gramian predict languages.gramian sentences.txt -o labels.csv
      echo "Dobar dan" | gramian predict languages.gramian --top 3
      gramian predict reviews.gramian new.csv --min-probability 0.9 --explain
    """
    reserve(output)
    predictor = gramian.load(model, light=True)
    predictor.n_jobs = jobs
    wants_labels = top > 1 or min_probability is not None or probabilities or scores
    if predictor.task.startswith("number") and wants_labels:
        raise click.UsageError(f"{model} predicts numbers, so the options for labels do not apply.")
    if predictor.task != "one label" and top > 1:
        raise click.UsageError(
            f"{model} gives several labels, so use --min-probability, not --top."
        )
    is_plain = reading.format is None and new.lower().endswith(".txt")
    if is_plain and predictor.typical_length > _DOCUMENT:
        note(f"Taking {new} as one document. For a text a line, pass --format lines.")
        reading = replace(reading, format="document")
    table = Answers(predictor, top, min_probability, _EXPLAINED * explain, probabilities, scores)
    batches = reading.stream(new)
    first = list(islice(batches, 2))
    rows = (
        row
        for texts in chain(first, batches)
        for row in table.rows(texts, predictor.assess(texts.texts))
    )
    write_table(output, table.header(predictor.assess([])), rows, align=len(first) < 2)
