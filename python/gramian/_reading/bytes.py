"""From bytes to text, and from an archive's bytes to those of its files."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from pathlib import PurePath

from gramian._reading.records import Options

_COMPRESSIONS = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz")
ARCHIVE_SUFFIXES = (".tar", ".tgz", ".tbz2", ".txz", ".zip")
# zipfile raises RuntimeError for a password and for an unknown method.
_DAMAGE = (
    OSError,
    EOFError,
    KeyError,
    RuntimeError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)
_CHUNK = 1 << 24


def stem_and_suffix(path: str) -> tuple[str, str]:
    """A file's name and its lower-case suffix, both without the suffix of a compression."""
    file = PurePath(path)
    if file.suffix.lower() in _COMPRESSION_SUFFIXES:
        file = PurePath(file.stem)
    return file.stem, file.suffix.lower()


def decompress(data: bytes, where: str, options: Options) -> bytes:
    for magic, opener in _COMPRESSIONS.items():
        if re.match(magic, data):
            try:
                with opener(io.BytesIO(data)) as stream:  # type: ignore[operator]
                    return _drain(stream, where, options)
            except _DAMAGE as error:
                raise ValueError(f"{where} is damaged or cut short: {error}") from None
    return data


def _drain(stream: io.BufferedIOBase, where: str, options: Options) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        options.expand(len(chunk), where)
        whole.write(chunk)
    return whole.getvalue()


def decode(data: bytes, where: str, options: Options) -> str:
    try:
        text = data.decode(options.encoding)
    except UnicodeDecodeError as error:
        before = even_line_ends(data[: error.start].decode(options.encoding, "replace"))
        line = before.count("\n") + 1
        raise ValueError(
            f"{where}, line {line}: byte 0x{data[error.start]:02x} at offset {error.start} is not "
            f"{options.encoding.upper()}. Name the file's encoding, such as encoding='cp1252' "
            f"(Windows) or encoding='utf-16' (Excel's Unicode text), or save it as UTF-8."
        ) from None
    if 4 * text.count("\0") > len(text):
        raise ValueError(
            f"{where} is full of NUL bytes, so it is not {options.encoding.upper()} text. Name "
            f"its encoding, such as encoding='utf-16-le', or save it as UTF-8."
        )
    # Files that were joined end to end have a byte order mark at each joint.
    return even_line_ends(text).removeprefix("\ufeff").replace("\n\ufeff", "\n")


def even_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unpack(data: bytes, where: str, options: Options) -> dict[str, bytes] | None:
    """The files of a tar or zip archive by path, or None if `data` is neither."""
    try:
        if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            files = _zip_files(data, where, options)
        elif data[257:263] in (b"ustar\0", b"ustar "):
            files = _tar_files(data, where, options)
        else:
            return None
    except _DAMAGE as error:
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
    options.expand(sum(member.file_size for member in members), where)
    return [(member.filename, archive.open(member).read(member.file_size)) for member in members]


def _tar_files(data: bytes, where: str, options: Options) -> list[tuple[str, bytes]]:
    files = []
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for member in archive.getmembers():
            if stream := archive.extractfile(member):
                # Links and sparse files give more bytes than the archive holds.
                if member.issparse() or not member.isfile():
                    options.expand(stream.seek(0, io.SEEK_END), where)
                    stream.seek(0)
                files.append((member.name, stream.read()))
        # tarfile takes a cut or damaged header for the end of the archive.
        if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it is damaged or cut short")
    return files
