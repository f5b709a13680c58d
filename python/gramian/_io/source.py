"""From a path to the blocks of whatever is there: a file, an archive, a folder, standard input."""

import io
import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from gramian._io import compression, folder
from gramian._io.archives import ARCHIVE_SUFFIXES, is_archive, unpack
from gramian._io.folder import Files
from gramian._io.formats import binary_format, check_suffix, parse
from gramian._io.options import Options
from gramian._io.records import Block
from gramian._runtime.errors import InputError, InputTypeError, some
from gramian._runtime.files import open_input


def place(path: Any) -> tuple[Path | None, str]:
    """The path, or None for standard input, and what messages call it."""
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(
            f"path is a {type(path).__name__}. Pass a path, or '-' for standard input."
        )
    if path == "":
        raise InputError("The path is empty. Name a file or a folder; '.' is the current one.")
    if path == "-":
        return None, "standard input"
    return Path(os.path.expanduser(path)), os.fspath(path).rstrip("/") or "/"


@contextmanager
def naming_memory(where: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise MemoryError(f"{where} does not fit in memory. Read it in smaller parts.") from None


def blocks(path: Path | None, where: str, options: Options) -> Iterator[Block]:
    """The one way in, of which `read`, `read_batches` and `read_table` are views."""
    found: Files | bytes | Path | None = path
    if path and path.is_dir():
        found = folder.walk(path)
    elif path and (archive := next((above for above in path.parents if above.is_file()), None)):
        found = _inside(archive, path, options)
    if isinstance(found, dict):
        return folder.read_folder(found, where, options, _file_blocks)
    return _file_blocks(found, where, options)


def _file_blocks(file: bytes | Path | None, where: str, options: Options) -> Iterator[Block]:
    check_suffix(where, options)
    is_named_archive = compression.stem_and_suffix(where)[1] in ARCHIVE_SUFFIXES
    with io.BytesIO(file) if isinstance(file, bytes) else open_input(file) as stream:
        start = stream.read(compression.CHUNK)
        chunks = compression.chunks(start, stream, where, options)
        data = next(chunks, b"")
        is_text = not (is_named_archive or is_archive(data) or binary_format(data, where, options))
        if is_text and options.streaming:
            yield from parse(data, chunks, where, options)
            return
        if compression.is_compressed(start):
            data = compression.drain(chain([data], chunks), where, options)
        else:
            data += stream.read() if len(start) == compression.CHUNK else b""
    # A spreadsheet only looks like a zip.
    if is_named_archive or (is_archive(data) and not binary_format(data, where, options)):
        if isinstance(file, bytes):
            raise InputError(f"{where} is an archive inside an archive. Unpack the outer one.")
        if not is_archive(data):
            raise InputError(f"{where} is not the archive that its name says. It may be damaged.")
        files = folder.unwrapped(folder.tidy(unpack(data, where, options)), True)
        yield from folder.read_folder(files, where, options, _file_blocks)
    else:
        yield from parse(data, (), where, options)


def _inside(archive: Path, path: Path, options: Options) -> bytes | Path | Files:
    data = folder.content(archive, str(archive), options)
    files = folder.tidy(unpack(data, str(archive), options) if is_archive(data) else {})
    inner = unicodedata.normalize("NFC", path.relative_to(archive).as_posix())
    for tree in (files, folder.unwrapped(files, True)):
        if inner in tree:
            return tree[inner]
        if below := folder.below(tree, inner):
            return below
    tops = sorted({name.split("/")[0] for name in folder.unwrapped(files, True)})
    raise FileNotFoundError(
        f"{archive} has no {inner!r} in it. It holds {some(tops) or 'no files'}."
    )
