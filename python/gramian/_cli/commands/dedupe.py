"""`gramian dedupe`."""

from collections import Counter

import click

import gramian
from gramian._cli.input import Tables, table_options
from gramian._cli.linking import Linking, linking_options
from gramian._cli.options import Command
from gramian._runtime.errors import counted


@table_options
@linking_options
@click.command(cls=Command)
@click.argument("table")
def dedupe(table: str, linking: Linking, tables: Tables) -> None:
    """Group the rows of TABLE that are the same thing.

    The output is TABLE with more columns: the row's group and its size, the number of the closest
    other row in it (from 1, without the header), their score and probability, each column's
    score, and the closest row outside the group. No row is removed.

    \b
    Examples:
      gramian dedupe customers.csv --on name,street,city -o grouped.csv
      gramian dedupe names.txt --threshold 0.8 --plot scores.png
    """
    linking.check()
    records = tables.read(table)
    compared, truth = linking.without_truth(records, table)
    found = gramian.dedupe(compared, details=True, **linking.options(records, table, tables))
    assert found.groups is not None
    sizes = Counter(found.groups.tolist())
    summary = (
        f"Found {counted(len(sizes), 'group')} in {counted(len(records), 'row')}; "
        f"the largest has {max(sizes.values(), default=0):,}."
    )
    linking.report(found, [records], [truth], summary)
