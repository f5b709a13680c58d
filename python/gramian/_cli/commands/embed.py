"""`gramian embed`."""

from typing import Any

import click
import numpy as np

import gramian
from gramian._cli.input import Reading, per_file_option, reading_options
from gramian._cli.measuring import NYSTROEM_HELP, Measuring, in_words, measure_options
from gramian._cli.messages import note
from gramian._cli.options import Command
from gramian._cli.output import plotting, reserve, save_picture, write_array, write_table
from gramian._cli.overlap import apart


@reading_options
@measure_options
@click.command(cls=Command)
@click.argument("data")
@click.argument("new", required=False)
@click.option(
    "-d",
    "--components",
    type=click.IntRange(1),
    default=2,
    metavar="N",
    help="Coordinates for each text.  [default: 2]",
)
@click.option("--nystroem", type=click.IntRange(1), metavar="N", help=NYSTROEM_HELP)
@click.option("--plot", metavar="FILE", help="Draw the first two, as .png, .svg or .pdf.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="A .csv, .tsv or .npy file.  [default: CSV on standard output]",
)
@per_file_option
def embed(
    data: str,
    new: str | None,
    components: int,
    nystroem: int | None,
    plot: str | None,
    output: str | None,
    per_file: Any,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Find the kernel PCA coordinates of the texts of DATA.

    The texts of NEW are placed in the same space without changing it, and come last. A divergence
    is first turned into a kernel, as by --definite clip.

    \b
    Examples:
      gramian embed novels/ anonymous.txt --plot map.png
      gramian embed words.txt -n 2-4 -d 50 --nystroem 1000 -o vectors.npy
    """
    is_array = (output or "").lower().endswith(".npy")
    reserve(None if is_array else output, pictures=[plot], other=output if is_array else None)
    if plot and components < 2:
        raise click.UsageError("--plot needs two components or more.")
    known, unseen = apart(*reading.load(data, new, measuring.chosen(), per_file=per_file))
    found = gramian.embed(
        known.texts,
        unseen.texts if unseen else None,
        components=components,
        measure=measuring.chosen_for(known.texts),
        nystroem=nystroem,
        random_state=measuring.seed,
        n_jobs=measuring.jobs,
        dtype=measuring.dtype,
    )
    explained, coordinates = found.explained, np.vstack([found.points, found.new])
    shares = ", ".join(f"{share:.1%}" for share in explained[:3]) + ", ..." * (components > 3)
    note(f"The components explain {min(explained.sum(), 1):.1%} of the variance: {shares}.")

    if is_array:
        write_array(output, coordinates)
    else:
        sets = {"data": known} | ({"new": unseen} if unseen else {})
        starts = (
            (name, label, role)
            for role, texts in sets.items()
            for name, label in zip(texts.names, texts.labels or [""] * len(texts), strict=True)
        )
        rows = ([*start, *row] for start, row in zip(starts, coordinates, strict=True))
        write_table(
            output, ["name", "label", "set", *(f"pc{i + 1}" for i in range(components))], rows
        )
    if plot:
        stars = {"new": found.new, "new_names": unseen.captions} if unseen else {}
        # The colour already tells the label that a file's path starts with.
        labels = known.groups or [""] * len(known)
        names = map(str.removeprefix, known.captions, (f"{label}/" for label in labels))
        ax = plotting().embedding(found.points, labels, names, explained=explained, **stars)
        save_picture(plot, ax, in_words(found.measure) + f", {nystroem} landmarks" * bool(nystroem))
