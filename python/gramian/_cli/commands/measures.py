"""`gramian measures`."""

from typing import Any

import click

import gramian
from gramian._cli.measuring import flag, settable


@click.command()
def measures() -> None:
    """List the measures, and their options with the defaults.

    Where a command has an option of the same name, the measure's is spelt --measure-NAME.

    \b
    Example of their use:
      gramian nearest novels/ --measure ziv-merhav --method modified --centered
    """
    for name, kind in sorted(gramian.measures().items(), key=lambda item: not item[1]().is_kernel):
        summary = (kind.__doc__ or "").partition("\n")[0].replace("`", "")
        options = "  ".join(_usage(key, default) for key, default in settable(name).items())
        click.echo(f"{name} ({'kernel' if kind().is_kernel else 'divergence'})")
        click.echo(f"    {summary}\n    {options}")


def _usage(key: str, default: Any) -> str:
    if isinstance(default, bool):
        return flag(f"no_{key}" if default else key)
    if isinstance(default, tuple):
        default = ("-" if key == "n" else ",").join(map(str, default))
    return f"{flag(key)} {'N' if default is None else default}"
