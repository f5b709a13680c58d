"""`gramian link`."""

import click

import gramian
from gramian._cli.input import Tables, table_options
from gramian._cli.linking import (
    Linking,
    cells,
    column,
    evidence,
    evidence_headings,
    headings,
    linking_options,
    listed,
)
from gramian._cli.options import Command
from gramian._cli.output import write_table
from gramian._runtime.errors import counted


@table_options
@linking_options
@click.command(cls=Command)
@click.argument("left")
@click.argument("right")
@click.option(
    "--right-on",
    multiple=True,
    metavar="COLUMN",
    help="What RIGHT calls the columns of --on, in their order.",
)
@click.option("--one-to-one", is_flag=True, help="Use no row of RIGHT twice.")
def link(
    left: str,
    right: str,
    right_on: tuple[str, ...],
    one_to_one: bool,
    linking: Linking,
    tables: Tables,
) -> None:
    """Find, for each row of LEFT, the row of RIGHT that is the same thing.

    The output is LEFT with more columns: the number of the matching row (from 1, without the
    header), its score, each column's score, the runner-up, and the matching row's cells.

    \b
    Examples:
      gramian link orders.csv customers.xlsx --on name,street,city -o linked.csv
      gramian link a.csv b.csv --on name=2,city --one-to-one --review check.csv
    """
    if left == right == "-":
        raise click.UsageError("Only one of the two arguments can be standard input.")
    if right_on and not linking.on:
        raise click.UsageError("--right-on names the partners of the columns of --on. Add --on.")
    linking.check(left, right)
    ours, theirs = tables.read(left), tables.read(right)
    options = linking.options(ours, left)
    partners = [column(word, theirs, right) for word in listed(right_on, theirs)] or None
    if partners and len(partners) != len(options["on"]):
        raise click.UsageError("--right-on must name as many columns as --on.")
    found = gramian.link(
        ours, theirs, right_on=partners, one_to_one=one_to_one, details=True, **options
    )
    added = [*evidence_headings(found), *(f"match_{name.strip()}" for name in theirs.columns)]
    rows = (
        [*row, *reasons, *cells(theirs, best if matched else -1)]
        for row, reasons, best, matched in zip(
            ours.rows, evidence(found), found.best, found.matched, strict=True
        )
    )
    summary = f"Matched {found.matched.sum():,} of {counted(len(ours), 'row')}."
    linking.report(found, ours, theirs, summary)
    write_table(linking.output, headings(ours.columns, added), rows)
