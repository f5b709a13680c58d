"""The one way in which a file is written: whole or not at all, and never over the call's input."""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, TypeAlias

from gramian._runtime.errors import InputError

PathName: TypeAlias = str | os.PathLike[str]

_DESCRIPTOR = re.compile(r"/(?:dev|proc/(?:self|\d+))/fd/(\d+)|/dev/std(?:(out)|err)")
# By device and inode, or by real path if it is new: a file's name, and whether it is an output.
_in_use: ContextVar[dict[object, tuple[str, bool]]] = ContextVar("files in use")


@contextmanager
def sparing_inputs() -> Iterator[None]:
    """Within this, no file is both read and written, under whatever names and in either order."""
    token = _in_use.set({})
    try:
        with suppress(OSError, ValueError, AttributeError):
            _claim(sys.stdout.fileno(), "standard output", is_output=True)
        yield
    finally:
        _in_use.reset(token)


def _claim(file: int | Path, name: str, is_output: bool) -> str | None:
    """Returns the name under which the file is already an output, if it is."""
    if (in_use := _in_use.get(None)) is None:
        return None
    try:
        status = os.stat(file)
        identity: object = (status.st_dev, status.st_ino)
        if not stat.S_ISREG(status.st_mode):
            return None
    except FileNotFoundError:
        identity = os.path.normcase(os.path.realpath(str(file)))
    if identity not in in_use:
        in_use[identity] = (name, is_output)
        return None
    other, was_output = in_use[identity]
    if was_output != is_output:
        output, source = (name, other) if is_output else (other, name)
        same = "an input too" if output == source else f"the same file as {source}"
        raise InputError(f"{output} is {same}, and would be overwritten. Choose another name.")
    return other if is_output else None


def open_input(path: PathName | None) -> AbstractContextManager[IO[bytes]]:
    """A file to read, or standard input for None."""
    if path is not None:
        _claim(file := Path(os.path.expanduser(path)), os.fspath(path), is_output=False)
        return file.open("rb")
    with suppress(OSError):
        _claim(sys.stdin.fileno(), "standard input", is_output=False)
    return nullcontext(sys.stdin.buffer)


def reserve_output(path: PathName) -> None:
    """Refuse before the work what could not be written after it."""
    if _claim(_writable(path), os.fspath(path), is_output=True) not in (None, "standard output"):
        raise InputError(
            f"{os.fspath(path)} is named twice, and would be overwritten. Choose another name."
        )


def _writable(path: PathName) -> Path:
    name, file = os.fspath(path), Path(os.path.expanduser(path))
    folder = Path(os.path.realpath(file)).parent
    if file.is_dir() or name.endswith(("/", os.sep)):
        raise IsADirectoryError(errno.EISDIR, "this is a folder, so name a file in it", name)
    if not file.exists() and not folder.is_dir():
        raise FileNotFoundError(errno.ENOENT, f"there is no folder {file.parent}", name)
    needed = [file] * file.exists() + [folder] * is_replaceable(path)
    if not all(os.access(each, os.W_OK) for each in needed):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)
    return file


def is_replaceable(path: PathName) -> bool:
    """Whether this is a file of its own, unlike a device, a pipe or one of our descriptors."""
    file = Path(os.path.expanduser(path))
    return _descriptor(file) is None and (file.is_file() or not file.exists())


def _descriptor(file: Path) -> int | None:
    if found := _DESCRIPTOR.fullmatch(os.path.abspath(file)):
        return int(found[1]) if found[1] else 1 if found[2] else 2
    return (
        _descriptor(file.parent / file.readlink()) if file.is_symlink() and file.exists() else None
    )


@contextmanager
def whole_file(path: PathName) -> Iterator[IO[bytes]]:
    """A file to write to, which takes the place of `path` only if the block succeeds.

    "-" is standard output.
    """
    if path == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.flush()
        return
    file = _writable(path)
    _claim(file, os.fspath(path), is_output=True)
    target = Path(os.path.realpath(file))
    partial = target.with_name(f".gramian-{os.urandom(6).hex()}.partial")
    with naming(os.fspath(path), file, partial):
        if not is_replaceable(file):
            # To open /dev/stdout anew would empty the file that the shell is appending to.
            descriptor = _descriptor(file)
            with open(file if descriptor is None else os.dup(descriptor), "wb") as stream:
                yield stream
            return
        try:
            with _created(partial, target) as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def _created(partial: Path, target: Path) -> Iterator[IO[bytes]]:
    """A new file that nobody can open who could not open the `target`."""
    old = target.stat() if target.exists() else None
    first = 0o600 if old else 0o666
    with open(partial, "x+b", opener=lambda name, flags: os.open(name, flags, first)) as stream:
        if old:
            if sys.platform != "win32":
                for owner in (old.st_uid, -1), (-1, old.st_gid):
                    with suppress(OSError):
                        os.fchown(stream.fileno(), *owner)
            # Some file systems have no modes.
            with suppress(PermissionError):
                partial.chmod(stat.S_IMODE(old.st_mode))
        yield stream


@contextmanager
def naming(name: str, *written: Path) -> Iterator[None]:
    """A failed write names no file. An error that names another one is the input's."""
    try:
        yield
    except OSError as error:
        if error.errno is None or str(error.filename) not in ("None", *map(str, written)):
            raise
        # That is how Windows says that the reader of a pipe has gone.
        is_closed = sys.platform == "win32" and error.errno == errno.EINVAL and not written
        raise OSError(errno.EPIPE if is_closed else error.errno, error.strerror, name) from None
