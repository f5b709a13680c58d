"""The `path` that a reader is given."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def place(path: Any) -> tuple[Path | None, str]:
    """The path, or None for standard input, and what messages call it."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path is a {type(path).__name__}. Pass a path, or '-' for standard input.")
    if path == "":
        raise ValueError("path is empty. Name a file or a folder; '.' is the current one.")
    if path == "-":
        return None, "standard input"
    return Path(os.path.expanduser(path)), os.fspath(path).rstrip("/") or "/"


@contextmanager
def naming_memory(where: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise MemoryError(f"{where} does not fit in memory. Read it in smaller parts.") from None
