"""From a stream, compressed or not, to chunks of what it holds."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import PurePath
from typing import IO, Any

from gramian._io.options import Options
from gramian._runtime.errors import InputError

CHUNK = 1 << 20
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz")
_GZIP, _XZ = b"\x1f\x8b", b"\xfd7zXZ\x00"
_BZIP2 = re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")
# What `xz -9` needs to be read.
_XZ_MEMORY = 2**27


def stem_and_suffix(path: str) -> tuple[str, str]:
    """A file's name and its lower-case suffix, both without the suffix of a compression."""
    file = PurePath(path)
    if file.suffix.lower() in COMPRESSION_SUFFIXES:
        file = PurePath(file.stem)
    return file.stem, file.suffix.lower()


def is_compressed(start: bytes) -> bool:
    return start.startswith((_GZIP, _XZ)) or _BZIP2.match(start) is not None


class _Resumed(io.RawIOBase):
    """A stream with its start put back, since a pipe cannot seek."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def read(self, size: int = -1) -> bytes:
        data = self._start.read(size)
        return data + self._rest.read(size - len(data))


def chunks(start: bytes, rest: IO[bytes], where: str, options: Options) -> Iterator[bytes]:
    """What a stream holds, in chunks of one size. Its `start` has already been taken."""
    stream: Any = _Resumed(start, rest)
    if start.startswith(_GZIP):
        stream = gzip.GzipFile(fileobj=stream)
    elif is_compressed(start):
        xz = partial(lzma.LZMADecompressor, lzma.FORMAT_XZ, max(options.max_bytes, _XZ_MEMORY))
        yield from _streams(stream, xz if start.startswith(_XZ) else bz2.BZ2Decompressor, where)
        return
    try:
        yield from iter(partial(stream.read, CHUNK), b"")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise _damaged(where, error) from None


def _streams(
    file: IO[bytes], start: Callable[[], lzma.LZMADecompressor | bz2.BZ2Decompressor], where: str
) -> Iterator[bytes]:
    """Every stream of a file. `lzma.open` and `bz2.open` take padding or damage for the end."""
    decompressor, data, chunk = start(), b"", b""
    while True:
        if decompressor.eof:
            data = decompressor.unused_data.lstrip(b"\0")
            while not data and (more := file.read(CHUNK)):
                data = more.lstrip(b"\0")
            if not data:
                break
            decompressor = start()
        elif decompressor.needs_input and not (data := file.read(CHUNK)):
            raise _damaged(where, "it ends in the middle of a stream")
        try:
            chunk, data = chunk + decompressor.decompress(data, CHUNK - len(chunk)), b""
        except (OSError, lzma.LZMAError) as error:
            raise _damaged(where, error) from None
        if len(chunk) == CHUNK:
            yield chunk
            chunk = b""
    yield from filter(None, [chunk])


def _damaged(where: str, why: object) -> InputError:
    return InputError(f"{where} is damaged or cut short: {why}.")


def drain(expanding: Iterable[bytes], where: str, options: Options) -> bytes:
    whole = io.BytesIO()
    for chunk in expanding:
        options.expand(where, len(chunk), count_lines(chunk))
        whole.write(chunk)
    return whole.getvalue()


def decompress(data: bytes, where: str, options: Options) -> bytes:
    if not is_compressed(data):
        return data
    return drain(chunks(data, io.BytesIO(), where, options), where, options)


def count_lines(data: bytes) -> int:
    return max(data.count(b"\n"), data.count(b"\r"))
