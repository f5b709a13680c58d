"""From the bytes of a tar or zip archive to those of its files."""

import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial

from gramian._io.compression import CHUNK, count_lines
from gramian._io.options import Options
from gramian._runtime.errors import InputError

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
# zipfile expands all that it has read of bzip2 or LZMA at once, whatever size the member claims.
_SAFE_READ = 64


def is_archive(data: bytes) -> bool:
    return data.startswith(_ZIP) or data[257:263] in (b"ustar\0", b"ustar ")


def unpack(data: bytes, where: str, options: Options) -> dict[str, bytes]:
    """The files of a tar or zip archive by path."""
    try:
        files = (_zip_files if data.startswith(_ZIP) else _tar_files)(data, where, options)
    except DAMAGE as error:
        raise InputError(f"{where} cannot be read as an archive: {error}") from None
    by_path: dict[str, bytes] = {}
    for stored, content in files:
        path = "/".join(part for part in re.split(r"[/\\]", stored) if part not in ("", ".", ".."))
        if by_path.setdefault(path, content) != content:
            raise InputError(f"{where} holds two different files named {path!r}. Remove one.")
    return by_path


def _zip_files(data: bytes, where: str, options: Options) -> list[tuple[str, bytes]]:
    try:
        # macOS writes UTF-8 names without the flag that says so.
        archive = zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8")
    except UnicodeDecodeError:
        archive = zipfile.ZipFile(io.BytesIO(data))
    members = [member for member in archive.infolist() if member.filename[-1:] not in "/\\"]
    options.expand(where, sum(member.file_size for member in members))
    files = [(member.filename, b"".join(member_chunks(archive, member))) for member in members]
    options.expand(where, 0, sum(count_lines(content) for _, content in files))
    return files


def member_chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """No more than the size that the member claims."""
    try:
        stream = archive.open(member)
    # A damaged header shows as a negative offset, or as a name that is not text.
    except ValueError as error:
        raise zipfile.BadZipFile(error) from None
    is_bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    stream.MIN_READ_SIZE = size = CHUNK if is_bounded else _SAFE_READ  # type: ignore[attr-defined]
    return iter(partial(stream.read1, size), b"")  # type: ignore[attr-defined]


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
