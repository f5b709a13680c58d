"""The `gramian` command."""

import sys
from collections.abc import Sequence
from typing import NoReturn

from gramian._cli import signals


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command and exit: 0 on success, 1 on an error, 2 on wrong usage, 130 on Ctrl-C."""
    with signals.exiting_at_once():
        # Only now, so that Ctrl-C is already handled while the rest is imported.
        from gramian._cli.dispatch import run

        status = run(list(sys.argv[1:] if arguments is None else arguments))
    sys.exit(status)
