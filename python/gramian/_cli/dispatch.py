"""The list of commands, and what becomes of their errors."""

import importlib
import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import Any

import click

import gramian
from gramian._cli import messages
from gramian._runtime.files import naming, sparing_inputs

# Each is imported only to run it.
SECTIONS = {
    "Label texts": {
        "train": "Learn from labelled texts, and save the model.",
        "predict": "Label new texts with a saved model.",
        "evaluate": "Measure how well the texts can be classified.",
        "classify": "Learn and label new texts in one step.",
    },
    "Authorship": {
        "verify": "Ask whether a text's author is among the candidates.",
        "rolling": "Find where the author changes inside a text.",
        "tree": "Group texts in a tree, with support values.",
    },
    "Sequences": {
        "positions": "Score each position of a sequence, and every substitution.",
        "kmers": "List the weights of all k-mers, as deltaSVM takes them.",
    },
    "Records": {
        "link": "Match the rows of one table with those of another.",
        "dedupe": "Group the rows of a table that are the same thing.",
    },
    "Clean a corpus": {
        "near-duplicates": "Remove the texts that repeat others.",
        "passages": "Find the passages that texts share.",
    },
    "Compare texts": {
        "nearest": "Find what each text is closest to.",
        "embed": "Give each text coordinates, and draw them.",
        "gram": "Compute the matrix of all pairs.",
    },
    "Look around": {
        "demo": "See what gramian does, on built-in examples.",
        "measures": "List the measures and their options.",
    },
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in SECTIONS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(
            importlib.import_module(f"gramian._cli.commands.{name}"), name
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(n.ljust(width), line) for n, line in section.items()])


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(gramian.__version__, prog_name="gramian")
def commands() -> None:
    """Classify, compare and link strings with string kernels and compression divergences.

    \b
    Examples:
      gramian demo
      gramian evaluate novels/
      gramian classify novels/ anonymous.txt
    """


def run(arguments: list[str]) -> int:
    messages.use_utf8()
    try:
        with warnings.catch_warnings(), messages.notes(), sparing_inputs():
            warnings.showwarning = _show_warning
            with commands.make_context("gramian", arguments or ["--help"]) as context:
                commands.invoke(context)
            with naming("standard output"):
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
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        named = f"{error.filename}: {error.strerror}." if error.filename else error.strerror
        return messages.fail(named or str(error))
    except (ValueError, TypeError, OverflowError, ImportError, MemoryError) as error:
        return messages.fail(messages.spelt(error) or "Out of memory.")
    return 0


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    messages.note(
        "Warning: " * (not issubclass(category, gramian.Notice)) + messages.spelt(message)
    )
