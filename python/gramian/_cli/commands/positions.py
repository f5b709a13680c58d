"""`gramian positions`."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import click

import gramian
from gramian._cli.input import Reading, reading_options
from gramian._cli.messages import note
from gramian._cli.options import Command, jobs_option
from gramian._cli.output import plotting, reserve, save_picture, table_output, write_table
from gramian._runtime.errors import some

label_option = click.option(
    "--of", metavar="LABEL", help="Whose score.  [default: of two labels, the second's]"
)


class _Scored(NamedTuple):
    name: str
    label: Any
    letters: str
    scores: Any
    effects: dict[str, Any]


def model_label(predictor: Any, typed: str | None) -> Any:
    """The label or target that was typed, or of two labels the second; else None."""
    if predictor.task.startswith("number"):
        labels = list(range(predictor.assess([]).scores.shape[1]))
    else:
        labels = predictor.classes_.tolist()
    if typed is None and predictor.task == "one label" and len(labels) == 2:
        note(f"Positive scores speak for {labels[1]!r}. For {labels[0]!r}, name it with --of.")
        return labels[1]
    named = {str(label): label for label in labels}
    if typed is not None and typed not in named:
        raise ValueError(f"--of {typed!r} is not one of the model's: {some(named)}.")
    return None if typed is None else named[typed]


def _region(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, int | None]:
    if value is None:
        return 0, None
    first, dash, last = value.replace(",", "").partition("-")
    last = last if dash else first
    if not (first.isdecimal() and last.isdecimal() and 1 <= int(first) <= int(last)):
        raise click.BadParameter(f"{value!r} is not a position or a range, such as 51 or 40-60.")
    return int(first) - 1, int(last)


@reading_options
@click.command(cls=Command)
@click.argument("model")
@click.argument("new", default="-")
@click.option("--effects", is_flag=True, help="Add a column for each letter put in that place.")
@click.option(
    "--region", callback=_region, metavar="FROM-TO", help="Only these positions, counted from 1."
)
@label_option
@click.option("--plot", metavar="FILE", help="Draw the first sequence, with its substitutions.")
@jobs_option
@table_output
def positions(
    model: str,
    new: str,
    effects: bool,
    region: tuple[int, int | None],
    of: str | None,
    plot: str | None,
    jobs: int | None,
    output: str | None,
    reading: Reading,
) -> None:
    """Score each position of the sequences in NEW with a MODEL from 'gramian train'.

    A sequence's scores add up to its score in 'gramian predict --scores'. Of more than two labels,
    each sequence is scored for its best. An effect is the change of the whole sequence's score
    under one substitution.

    \b
    Examples:
      gramian positions ctcf.gramian peak.fasta --plot peak.png
      gramian positions ctcf.gramian variants.fasta --effects --region 51 -o effects.csv
    """
    reserve(output, pictures=[plot])
    predictor = gramian.load(model, light=True)
    predictor.n_jobs = jobs
    chosen, (start, stop) = model_label(predictor, of), region

    def scored() -> Iterator[_Scored]:
        pairs = (
            p for batch in reading.stream(new) for p in zip(batch.names, batch.texts, strict=True)
        )
        for number, (name, text) in enumerate(pairs):
            if len(text) <= start:
                note(f"{name!r} has no position {start + 1:,}, and is left out.")
                continue
            label, end, changes = chosen, min(stop or len(text), len(text)), {}
            if label is None and not predictor.task.startswith("number"):
                label = predictor.classes_.tolist()[predictor.assess([text]).scores.argmax()]
            scores = gramian.position_scores(predictor, text, label)[start:end]
            if effects or (plot and not number):
                changes = gramian.substitution_effects(
                    predictor, text, label, start=start, stop=end
                )
            yield _Scored(name, label, text[start:end], scores, changes)

    sequences = scored()
    if (first := next(sequences, None)) is None:
        raise ValueError("No sequence has such positions.")
    letters = list(first.effects) if effects else []
    if plot:
        ax = plotting().positions(first.letters, first.scores, first.effects, first=start + 1)

        save_picture(plot, ax, first.name[:80])
    rows = (
        [each.name, each.label, position, letter, *(float(f"{value:.6g}") for value in values)]
        for each in chain([first], sequences)
        for position, (letter, *values) in enumerate(
            zip(each.letters, each.scores, *map(each.effects.get, letters), strict=True), start + 1
        )
    )
    write_table(output, ["name", "label", "position", "letter", "score", *letters], rows)
