"""What goes to standard error."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from gramian._runtime.errors import Item, Message, Setting

T = TypeVar("T")

_held: list[str] = []
# For each of the library's arguments, such as X: the file, and the names of its texts.
_names: dict[str, tuple[str, Sequence[str]]] = {}
_FLAGS = {"n_jobs": "--jobs", "n_components": "--nystroem", "random_state": "--seed"}


def use_utf8() -> None:
    """Data is UTF-8 wherever it is sent, as the files that we read are."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def printable(text: str) -> str:
    """Users' text on one line, with nothing that a terminal would act on."""
    return re.sub(
        r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]",
        lambda found: repr(found[0])[1:-1],
        text,
    )


@contextmanager
def notes() -> Iterator[None]:
    """Off a terminal, notes wait for success, so that a failure is one line."""
    _held.clear()
    _names.clear()
    yield
    for message in _held:
        click.echo(message, err=True)


def note(message: str) -> None:
    line = printable(message)
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.write(line, sys.stderr)
    elif line not in _held:
        _held.append(line)


def fail(message: str, status: int = 1) -> int:
    click.echo(f"Error: {printable(message)}", err=True)
    return status


@contextmanager
def naming_items(names: dict[str, tuple[str, Sequence[str]]]) -> Iterator[None]:
    before = _names.copy()
    _names.update(names)
    yield
    # Not after an error, which is still to be spelt.
    _names.clear()
    _names.update(before)


def spelt(message: object) -> str:
    """The library's error or warning, with options for its parameters and names for its rows."""
    return message.render(_option, _item) if isinstance(message, Message) else str(message)


def _item(item: Item) -> str:
    where, names = _names.get(item.argument, ("", ()))
    return f"{names[item.row]!r} of {where}" if item.row < len(names) else str(item)


def _option(setting: Setting) -> str:
    name, value = setting
    flag = _FLAGS.get(name, f"-{name}" if name in ("n", "k") else f"--{name.replace('_', '-')}")
    if isinstance(value, bool):
        return flag if value else f"--no-{flag[2:]}"
    return flag if value is ... else f"{flag} {_typed(value)}"


def _typed(value: Any) -> str:
    if isinstance(value, tuple):
        return "-".join("" if end is None else str(end) for end in value)
    is_word = not isinstance(value, str) or re.fullmatch(r"[\w-]+", value)
    return str(value) if is_word else repr(value)


def progress(steps: Iterable[T], title: str) -> Iterable[T]:
    from tqdm import tqdm

    return tqdm(steps, title, leave=False, disable=None, delay=1)
