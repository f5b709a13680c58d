"""From the bytes of a compressed file or an archive to those of its files."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import IO, BinaryIO

from gramian._io.options import Options

_COMPRESSIONS = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz")
ARCHIVE_SUFFIXES = (".tar", ".tgz", ".tbz2", ".txz", ".zip")
# zipfile raises RuntimeError for a password and for an unknown method, and
# UnicodeDecodeError for a name that is not the UTF-8 that it claims to be.
DAMAGE = (
    OSError,
    EOFError,
    KeyError,
    RuntimeError,
    UnicodeDecodeError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
CHUNK = 1 << 20


def stem_and_suffix(path: str) -> tuple[str, str]:
    """A file's name and its lower-case suffix, both without the suffix of a compression."""
    file = PurePath(path)
    if file.suffix.lower() in _COMPRESSION_SUFFIXES:
        file = PurePath(file.stem)
    return file.stem, file.suffix.lower()


def is_compressed(data: bytes) -> bool:
    return any(re.match(magic, data) for magic in _COMPRESSIONS)


def is_archive(data: bytes) -> bool:
    return data.startswith(_ZIP) or data[257:263] in (b"ustar\0", b"ustar ")


class _Resumed(io.RawIOBase):
    """A stream with its start put back, since a pipe cannot seek."""

    def __init__(self, start: bytes, rest: BinaryIO) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def read(self, size: int = -1) -> bytes:
        data = self._start.read(size)
        return data + self._rest.read(size - len(data))


def chunks(start: bytes, rest: BinaryIO, where: str) -> Iterator[bytes]:
    """What a stream holds, decompressed if need be. Its `start` has already been taken."""
    for magic, opener in _COMPRESSIONS.items():
        if re.match(magic, start):
            try:
                with opener(_Resumed(start, rest)) as stream:  # type: ignore[operator]
                    yield from iter(lambda: stream.read(CHUNK), b"")
            except DAMAGE as error:
                raise ValueError(f"{where} is damaged or cut short: {error}") from None
            return
    yield start
    yield from iter(lambda: rest.read(CHUNK), b"")


def decompress(data: bytes, where: str, options: Options) -> bytes:
    return drain(chunks(data, io.BytesIO(), where), where, options) if is_compressed(data) else data


def drain(expanding: Iterable[bytes], where: str, options: Options) -> bytes:
    whole = io.BytesIO()
    for chunk in expanding:
        options.expand(where, len(chunk), _count_lines(chunk))
        whole.write(chunk)
    return whole.getvalue()


def _count_lines(data: bytes) -> int:
    return max(data.count(b"\n"), data.count(b"\r"))


def unpack(data: bytes, where: str, options: Options) -> dict[str, bytes] | None:
    """The files of a tar or zip archive by path, or None if `data` is neither."""
    if not is_archive(data):
        return None
    try:
        files = (_zip_files if data.startswith(_ZIP) else _tar_files)(data, where, options)
    except DAMAGE as error:
        raise ValueError(f"{where} cannot be read as an archive: {error}") from None
    by_path: dict[str, bytes] = {}
    for stored, content in files:
        path = "/".join(part for part in re.split(r"[/\\]", stored) if part not in ("", ".", ".."))
        if by_path.setdefault(path, content) != content:
            raise ValueError(f"{where} holds two different files named {path!r}. Remove one.")
    return by_path


def _zip_files(data: bytes, where: str, options: Options) -> list[tuple[str, bytes]]:
    try:
        # macOS writes UTF-8 names without the flag that says so.
        archive = zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8")
    except UnicodeDecodeError:
        archive = zipfile.ZipFile(io.BytesIO(data))
    members = [member for member in archive.infolist() if member.filename[-1:] not in "/\\"]
    options.expand(where, sum(member.file_size for member in members))
    files = [
        (member.filename, open_member(archive, member).read(member.file_size)) for member in members
    ]
    options.expand(where, 0, sum(_count_lines(content) for _, content in files))
    return files


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo | str) -> IO[bytes]:
    try:
        return archive.open(member)
    # A damaged header shows as a negative offset, or as a name that is not text.
    except ValueError as error:
        raise zipfile.BadZipFile(error) from None


def _tar_files(data: bytes, where: str, options: Options) -> list[tuple[str, bytes]]:
    files = []
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for member in archive.getmembers():
            if stream := archive.extractfile(member):
                # Links and sparse files give more bytes than the archive holds.
                if member.issparse() or not member.isfile():
                    options.expand(where, stream.seek(0, io.SEEK_END))
                    stream.seek(0)
                files.append((member.name, stream.read()))
        # tarfile takes a cut or damaged header for the end of the archive.
        if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it is damaged or cut short")
    return files
