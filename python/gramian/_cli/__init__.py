"""The `gramian` command."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

from gramian import _core
from gramian._cli import messages
from gramian._cli.classify import classify
from gramian._cli.demo import demo
from gramian._cli.embed import embed
from gramian._cli.evaluate import evaluate
from gramian._cli.gram import gram
from gramian._cli.measures import measures
from gramian._cli.nearest import nearest


@click.group(
    commands=[demo, gram, nearest, evaluate, classify, embed, measures],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(_core.__version__, prog_name="gramian")
def commands() -> None:
    """Compare, classify and embed strings with string kernels and compression divergences.

    \b
    Examples:
      gramian demo
      gramian evaluate novels/
      gramian classify novels/ anonymous.txt
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command and exit: 0 on success, 1 on an error, 2 on wrong usage, 130 on Ctrl-C."""
    messages.use_utf8()
    # Leaving by an exception lets a half-written file be removed.
    with messages.handling(lambda number, _: sys.exit(128 + number), "SIGTERM", "SIGHUP"):
        status = _run(list(sys.argv[1:] if arguments is None else arguments))
    sys.exit(status)


def _run(arguments: list[str]) -> int:
    try:
        with warnings.catch_warnings(), messages.notes():
            warnings.showwarning = lambda message, *_, **__: messages.note(f"Warning: {message}")
            with commands.make_context("gramian", arguments or ["--help"]) as context:
                commands.invoke(context)
            sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "gramian"
        return messages.fail(f"{error.format_message()} See '{command} --help'.", 2)
    except KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader has what it wants, as with `head`. Python must not flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        named = f"{error.filename}: {error.strerror}." if error.filename else error.strerror
        return messages.fail(named or str(error))
    except (ValueError, TypeError, OverflowError, ImportError, MemoryError) as error:
        return messages.fail(str(error) or "Out of memory.")
    return 0
