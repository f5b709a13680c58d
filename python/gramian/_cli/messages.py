"""What goes to standard error."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from gramian._runtime.errors import Item, Message, Setting

T = TypeVar("T")

_held: list[str] = []
_KEYWORD = re.compile(r"(?<![\w'/=-])([a-z][a-z_]*)=(True|False|'[^']*'|\(.*?\)|-?\d[\d.]*(?<!\.))")
_FLAGS = {"n_jobs": "--jobs", "n_components": "--nystroem", "random_state": "--seed"}


def use_utf8() -> None:
    """Data is UTF-8 wherever it is sent, as the files that we read are."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def printable(text: str) -> str:
    """Users' text on one line, with nothing that a terminal would act on."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda found: repr(found[0])[1:-1], text)


@contextmanager
def notes() -> Iterator[None]:
    """Off a terminal, notes wait for success, so that a failure is one line."""
    _held.clear()
    yield
    for message in _held:
        click.echo(message, err=True)


def note(message: str) -> None:
    line = printable(_as_options(message))
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.write(line, sys.stderr)
    elif line not in _held:
        _held.append(line)


def fail(message: str, status: int = 1) -> int:
    click.echo(f"Error: {printable(_as_options(message))}", err=True)
    return status


def spelt(message: object, item: Callable[[Item], str] = str) -> str:
    """The library's error or warning, with the options of the command line for its parameters."""
    return message.render(_option, item) if isinstance(message, Message) else str(message)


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


def _as_options(message: str) -> str:
    """The library's `encoding='cp1252'` as the command line spells it."""
    return _KEYWORD.sub(_as_option, message)


def _as_option(keyword: re.Match[str]) -> str:
    name, value = keyword.groups()
    before = keyword.string[: keyword.start()]
    if before.count("(") > before.count(")"):
        return keyword[0]
    flag = _FLAGS.get(name, f"-{name}" if name in ("n", "k") else f"--{name.replace('_', '-')}")
    if value in ("True", "False"):
        return flag if value == "True" else f"--no-{flag[2:]}"
    if value.startswith("("):
        return f"{flag} {value[1:-1].replace(', ', '-').replace('None', '')}"
    is_word = re.fullmatch(r"'[\w-]+'", value)
    return f"{flag} {value[1:-1] if is_word else value}"


def progress(steps: Iterable[T], title: str) -> Iterable[T]:
    from tqdm import tqdm

    return tqdm(steps, title, leave=False, disable=None, delay=1)
