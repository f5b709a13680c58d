"""Errors and warnings that carry the parameter and the row they speak of.

A message is a sequence of parts: words, `Setting`s and `Item`s. Python spells a setting as a
keyword and the command line as an option, and neither has to parse the other's English.
"""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from gramian._runtime.naming import public

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class Setting(NamedTuple):
    """A parameter in a message: ``n=5`` with a value, and ``n`` without one."""

    parameter: str
    value: Any = ...

    def __str__(self) -> str:
        return self.parameter if self.value is ... else f"{self.parameter}={self.value!r:.99}"


class Item(NamedTuple):
    """One string or row of an argument in a message: ``X[3]``."""

    argument: str
    row: int

    def __str__(self) -> str:
        return f"{self.argument}[{self.row}]"


Part: TypeAlias = str | Setting | Item


class Message(Exception):
    """What gramian's errors and warnings share. Its arguments are the parts of its text."""

    def __str__(self) -> str:
        return self.render()

    def render(
        self, setting: Callable[[Setting], str] = str, item: Callable[[Item], str] = str
    ) -> str:
        """The text, with parameters and rows spelt by the given functions."""
        spell: dict[type, Callable[[Any], str]] = {Setting: setting, Item: item}
        return "".join(spell.get(type(part), str)(part) for part in self.args)

    @property
    def parameter(self) -> str | None:
        """The first parameter or argument that the message names."""
        return next((part[0] for part in self.args if isinstance(part, Setting | Item)), None)

    @property
    def row(self) -> int | None:
        """The position, from 0, of the first string or row that the message names."""
        return next((part.row for part in self.args if isinstance(part, Item)), None)


@public
class InputError(Message, ValueError):
    """A parameter, a string or a file that cannot be used. It has `parameter` and `row`."""


@public
class InputTypeError(InputError, TypeError):
    """An `InputError` about a value of the wrong type."""


@public
class MemoryLimitError(Message, MemoryError):
    """A result that would not fit in the memory that is left. It has `parameter` and `row`."""


@public
class InputWarning(Message, UserWarning):
    """Input that gives a result, but maybe not the one meant. It has `parameter` and `row`."""


@public
class Notice(Message, UserWarning):
    """Says what gramian chose for you. Nothing is wrong, and a warnings filter can silence it."""


# What `warn` does with its parts in this thread: it passes them on, changed or not, or drops them.
_relay = ContextVar[Callable[[tuple[Part, ...]], tuple[Part, ...]]]("relay", default=tuple)


@contextmanager
def _relaying(relay: Callable[[tuple[Part, ...]], tuple[Part, ...]]) -> Iterator[None]:
    outer = _relay.get()
    token = _relay.set(lambda parts: outer(relay(parts)))
    try:
        yield
    finally:
        _relay.reset(token)


def silenced() -> AbstractContextManager[None]:
    """For strings of our own making, about which `warn` says nothing. No other thread notices."""
    return _relaying(lambda _: ())


@contextmanager
def renamed(inner: str, outer: str) -> Iterator[None]:
    """Messages call the rows of the argument `inner` those of `outer`, as the caller knows it."""

    def relay(parts: tuple[Part, ...]) -> tuple[Part, ...]:
        return tuple(
            Item(outer, p.row) if isinstance(p, Item) and p.argument == inner else p for p in parts
        )

    try:
        with _relaying(relay):
            yield
    except Message as error:
        error.args = relay(error.args)
        raise


def warn(*parts: Part, kind: type[Warning] = InputWarning) -> None:
    """Warn at the first caller outside this package."""
    if not (parts := _relay.get()(parts)):
        return
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(kind(*parts), stacklevel=level)


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few of `items`, quoted, for a message."""
    shown = [item[:60] if isinstance(item, str) else item for item in islice(items, most + 1)]
    return ", ".join(map(repr, shown[:most])) + (", ..." if len(shown) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
