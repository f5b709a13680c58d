"""`gramian link`."""

import click

import gramian
from gramian._cli.input import Tables, table_options
from gramian._cli.linking import Linking, column, linking_options, listed
from gramian._cli.options import Command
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
    header), its score and probability, each column's score, the runner-up, and the matching row's
    cells.

    \b
    Examples:
      gramian link orders.csv customers.xlsx --on name,street,city -o linked.csv
      gramian link a.csv b.csv --on name=2,city --one-to-one --review check.csv
      gramian link a.csv b.csv --exact country --types zip=code --labels checked.csv
    """
    if left == right == "-":
        raise click.UsageError("Only one of the two arguments can be standard input.")
    linking.check()
    ours, theirs = tables.read(left), tables.read(right)
    partners = [column(word, theirs, right) for word in listed(right_on, theirs)]
    compared, truths = zip(*map(linking.without_truth, (ours, theirs), (left, right)), strict=True)
    options = linking.options(ours, left, tables) | {"right_on": partners or None}
    found = gramian.link(*compared, one_to_one=one_to_one, details=True, **options)
    summary = f"Matched {found.matched.sum():,} of {counted(len(ours), 'row')}."
    linking.report(found, [ours, theirs], list(truths), summary)
