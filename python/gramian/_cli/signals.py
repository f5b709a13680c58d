"""What Ctrl-C and its like do, at each stage of a command."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NoReturn

_STOPS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


@contextmanager
def _handling(handler: Callable[[int, Any], Any] | signal.Handlers) -> Iterator[None]:
    """Handle the signals so for a while, unless they are being ignored, as under nohup."""
    heeded = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


def exiting_at_once() -> AbstractContextManager[None]:
    """The usual way. An exception would do harm: an import may swallow it, or report another."""
    return _handling(_exit)


def unwinding() -> AbstractContextManager[None]:
    """Leave by an exception, so that a half-written file can be removed."""
    return _handling(_raise)


def _exit(number: int, _: Any) -> NoReturn:
    try:
        if number == signal.SIGINT:
            os.write(2, b"\n" * os.isatty(2) + b"Interrupted.\n")
    finally:
        os._exit(128 + number)


def _raise(number: int, _: Any) -> NoReturn:
    if number == signal.SIGINT:
        raise KeyboardInterrupt
    sys.exit(128 + number)
