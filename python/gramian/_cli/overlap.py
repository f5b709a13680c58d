"""Files that two arguments share, as in `novels novels/disputed`."""

import os
import unicodedata
from pathlib import Path

from gramian._cli.input import Texts
from gramian._cli.messages import note
from gramian._runtime.errors import counted


def apart(first: Texts, second: Texts | None) -> tuple[Texts, Texts | None]:
    """Leave the files of an argument that lies inside the other to the inner one alone."""
    if second is None:
        return first, None
    return _without_inner(first, second), _without_inner(second, first)


def _without_inner(outer: Texts, inner: Texts) -> Texts:
    parts = _path_inside(outer.path, inner.path)
    # Names leave out a folder that only wraps all the rest.
    for start in range(len(parts)):
        path = "/".join(parts[start:])
        below = (f"{path}/", f"{path}:")
        rows = [i for i, name in enumerate(outer.names) if name == path or name.startswith(below)]
        if rows and len(rows) < len(outer):
            note(f"Left the {counted(len(rows), 'text')} of {inner.path} out of {outer.path}.")
            return outer.without(rows)
    return outer


def _path_inside(outer: str, inner: str) -> tuple[str, ...]:
    for full in (os.path.abspath, os.path.realpath):
        above, below = (
            Path(unicodedata.normalize("NFC", full(os.path.expanduser(path))))
            for path in (outer, inner)
        )
        if below.is_relative_to(above):
            return below.relative_to(above).parts
    return ()
