"""`gramian rolling`."""

from dataclasses import replace

import click

import gramian
from gramian._cli.commands.verify import fitted_verifier
from gramian._cli.input import Reading, reading_options
from gramian._cli.measuring import Measuring, measure_options
from gramian._cli.options import Command
from gramian._cli.output import plotting, reserve, save_picture, table_output, write_table
from gramian._runtime.errors import counted

_OPENING = 40


@reading_options
@measure_options
@click.command(cls=Command)
@click.argument("known")
@click.argument("document", metavar="TEXT")
@click.option(
    "--size",
    type=click.IntRange(1),
    default=5000,
    metavar="N",
    help="Characters in a window.  [default: 5000]",
)
@click.option(
    "--step",
    type=click.IntRange(1),
    metavar="N",
    help="From one window to the next.  [default: a fifth of the size]",
)
@click.option(
    "--abstain/--no-abstain",
    help="Allow for passages by none of the known authors.  [default: off]",
)
@click.option("--plot", metavar="FILE", help="Draw the scores, as .png, .svg or .pdf.")
@table_output
def rolling(
    known: str,
    document: str,
    size: int,
    step: int | None,
    abstain: bool,
    plot: str | None,
    output: str | None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Find where the author of TEXT changes, among the authors of KNOWN.

    It lists the segments, with their characters and first line in TEXT as it was read. A passage
    needs about twice the window's size to be found. The measure is that of `gramian verify`.

    \b
    Examples:
      gramian rolling novels/ collaboration.txt --plot authors.png
      gramian rolling novels/ collaboration.txt --abstain --size 10000
    """
    reserve(output, pictures=[plot])
    if step is not None and step > size:
        raise click.UsageError(f"--step {step} would skip text. It must be at most --size {size}.")
    measure = measuring.chosen("delta")
    if reading.second_format is None and not document.lower().endswith((".csv", ".tsv", ".jsonl")):
        reading = replace(reading, second_format="document")
    works, asked = reading.load(known, document, measure, to_learn=True)
    assert asked is not None
    if len(asked) != 1:
        raise ValueError(f"{asked.path} has {counted(len(asked), 'text')}. Give one document.")
    model, original = fitted_verifier(works, asked, measure, measuring), asked.corpus.texts[0]
    found = gramian.rolling(
        model, asked.texts[0], size=size, step=step, abstain=abstain, original=original
    )
    if plot:
        save_picture(plot, plotting().rolling(found), f"{asked.names[0]}, windows of {size:,}")
    rows = (
        [start, stop, 1 + original.count("\n", 0, start), label or "", _opening(original, start)]
        for start, stop, label in found.segments
    )
    write_table(output, ["start", "stop", "line", "author", "begins"], rows)


def _opening(text: str, start: int) -> str:
    return " ".join(text[start : start + 10 * _OPENING].split())[:_OPENING]
