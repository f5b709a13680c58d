"""`gramian measures`."""

from typing import Any

import click

from gramian._cli.catalogue import catalogue
from gramian._cli.measuring import flag, settable


@click.command()
def measures() -> None:
    """List the measures, and their options with the defaults.

    Where a command has an option of the same name, the measure's is spelt --measure-NAME.

    \b
    Example of their use:
      gramian nearest novels/ --measure ziv-merhav --method modified --centered
    """
    for name, entry in sorted(catalogue().items(), key=lambda item: not item[1].is_kernel):
        options = "  ".join(_usage(key, default) for key, default in settable(name).items())
        click.echo(f"{name} ({'kernel' if entry.is_kernel else 'divergence'})")
        click.echo(f"    {entry.summary}\n    {options}")


def _usage(key: str, default: Any) -> str:
    if isinstance(default, bool):
        return flag(f"no_{key}" if default else key)
    if isinstance(default, tuple):
        default = ("-" if key == "n" else ",").join(map(str, default))
    return f"{flag(key)} {'N' if default is None else default}"
