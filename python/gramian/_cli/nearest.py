"""`gramian nearest`."""

import click

from gramian._cli.input import Reading, reading_options
from gramian._cli.measuring import Measuring, measure_options
from gramian._cli.options import Command
from gramian._cli.output import check_outputs, table_output, write_table


@reading_options
@measure_options
@click.command(cls=Command)
@click.argument("reference")
@click.argument("queries", required=False)
@click.option(
    "-k", type=click.IntRange(1), default=1, metavar="N", help="Neighbours for each.  [default: 1]"
)
@table_output
def nearest(
    reference: str,
    queries: str | None,
    k: int,
    output: str | None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Find the texts of REFERENCE that are closest to each of QUERIES, best first.

    Without QUERIES, each text of REFERENCE is compared with the others. The search is exact, and
    never holds the whole matrix.

    \b
    Examples:
      gramian nearest novels/ anonymous.txt -k 3
      gramian nearest novels/ --measure ziv-merhav --centered
      echo recieve | gramian nearest words.txt - -n 1-2 -k 5
    """
    check_outputs([reference, queries], output)
    measure = measuring.build()
    known, asked = reading.load(reference, queries, measure)
    if asked is None and len(known) < 2:
        raise ValueError(f"{known.path} has one text, and nothing to compare it with. Add QUERIES.")
    k = min(k, len(known) - (asked is None))
    values, indices = measure.fit(known.texts).nearest(asked.texts if asked else None, k)
    asked = asked or known
    header = ["name", "label", "rank", "neighbour", "neighbour_label"]
    header.append("similarity" if measure.is_kernel else "divergence")
    own, theirs = asked.labels or [""] * len(asked), known.labels or [""] * len(known)
    rows = (
        [asked.names[i], own[i], rank + 1, known.names[j], theirs[j], values[i, rank]]
        for i in range(len(asked))
        for rank, j in enumerate(indices[i])
    )
    write_table(output, header, rows)
