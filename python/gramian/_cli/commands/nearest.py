"""`gramian nearest`."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import click

import gramian
from gramian._cli.input import Reading, naming_texts, per_file_option, reading_options
from gramian._cli.measuring import Measuring, measure_options
from gramian._cli.options import Command
from gramian._cli.output import reserve, table_output, write_table
from gramian._cli.overlap import apart


@reading_options
@measure_options
@click.command(cls=Command)
@click.argument("reference")
@click.argument("queries", required=False)
@click.option(
    "-k", type=click.IntRange(1), default=1, metavar="N", help="Neighbours for each.  [default: 1]"
)
@table_output
@per_file_option
def nearest(
    reference: str,
    queries: str | None,
    k: int,
    output: str | None,
    per_file: Any,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Find the texts of REFERENCE that are closest to each of QUERIES, best first.

    Without QUERIES, each text of REFERENCE is compared with the others. The search is exact, and
    never holds the whole matrix. A query that shares nothing with REFERENCE gets no neighbour,
    and a further column, "note", says why. For genomes, the estimated identity and the share of the
    query that the neighbour contains are given too.

    \b
    Examples:
      gramian nearest novels/ anonymous.txt -k 3
      gramian nearest novels/ --measure ziv-merhav --centered
      echo recieve | gramian nearest words.txt - -n 1-2 -k 5
    """
    reserve(output)
    known, asked = apart(*reading.load(reference, queries, measuring.chosen(), per_file=per_file))
    with naming_texts(X=asked or known, Y=known):
        found = gramian.nearest(
            known.texts,
            asked.texts if asked else None,
            k=k,
            measure=measuring.chosen_for(known.texts),
            n_jobs=measuring.jobs,
            dtype=measuring.dtype,
        )
    asked, values, indices, reasons = asked or known, found.values, found.indices, found.reasons
    header = ["name", "label", "rank", "neighbour", "neighbour_label"]
    header += ["similarity" if found.measure.is_kernel else "divergence"]
    figures = [values]
    if found.identity is not None and found.containment is not None:
        header += ["identity", "containment"]
        figures += [found.identity.round(6), found.containment.round(6)]
    header += ["note"] * bool(reasons)
    own, theirs = asked.labels or [""] * len(asked), known.labels or [""] * len(known)

    def rows(i: int) -> Iterator[list[Any]]:
        if i in reasons:
            yield [asked.names[i], own[i], None, "", "", *[None] * len(figures), reasons[i]]
            return
        for rank, j in enumerate(indices[i]):
            row = [asked.names[i], own[i], rank + 1, known.names[j], theirs[j]]
            row += [figure[i, rank] for figure in figures]
            yield [*row, ""] if reasons else row

    write_table(output, header, chain.from_iterable(map(rows, range(len(asked)))))
