"""Folders, on disk or in an archive: which files count, and how they are labelled."""

import os
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from gramian._io.bytes import ARCHIVE_SUFFIXES, decompress, stem_and_suffix, unpack
from gramian._io.file import (
    FORMAT_OF_SUFFIX,
    binary_format,
    check_suffix,
    format_of_records,
    read_file,
)
from gramian._io.options import Options
from gramian._io.records import Records, some
from gramian._io.text import Text
from gramian._runtime.errors import Notice, warn

# Files by their path inside the folder: the content, or where on disk it is.
Files: TypeAlias = Mapping[str, bytes | Path]

_LITTER = re.compile(r"\..*|__macosx|thumbs\.db|desktop\.ini|icon\r|~\$.*|.*~", re.IGNORECASE)
_ABOUT = re.compile(r"readme|licen[cs]e|copying", re.IGNORECASE)
_SPLITS = ("train", "training", "dev", "val", "valid", "validation", "test", "testing")
_SPLIT = re.compile(rf"(?:^|[._/-])({'|'.join(_SPLITS)})(?=$|[._/-])", re.IGNORECASE)
_SEQUENCES = ("fasta", "fastq")
_PLAIN_TEXT = (".txt", ".text", ".md", "")


def read_path(path: Path | None, where: str, options: Options) -> Records:
    """Read a folder, a file, an archive, a path that goes on inside one, or standard input."""
    found = _open(path, where, options)
    if isinstance(found, bytes):
        return read_file(found, where, options)
    return _read_folder(found, where, options)


def read_expanded(data: bytes, where: str, options: Options) -> Records:
    """Read a file or an archive that is not compressed, or no longer."""
    files = _unpacked(data, where, options)
    return read_file(data, where, options) if files is None else _read_folder(files, where, options)


def one_file(path: Path | None, where: str, options: Options) -> tuple[bytes, str]:
    """The content and the name of a file, which may be the only one in a folder or an archive."""
    found = _open(path, where, options)
    if isinstance(found, bytes):
        return found, where
    files = _tidy(found)
    paths = [path for path in files if not _is_about(path)]
    if len(paths) != 1:
        choice = f" Name one, as in {where}/{paths[0]}." if paths else ""
        raise ValueError(f"{where} holds {len(paths):,} files, and not one table.{choice}")
    return _content(files, paths[0], where, options), f"{where}/{paths[0]}"


def archive_around(path: Path) -> Path | None:
    return next((parent for parent in path.parents if parent.is_file()), None)


def _open(path: Path | None, where: str, options: Options) -> bytes | Files:
    if path and path.is_dir():
        return dict(_walk(path, "", frozenset()))
    if path and (archive := archive_around(path)):
        return _inside(archive, path, options)
    check_suffix(where, options)
    data = decompress(path.read_bytes() if path else sys.stdin.buffer.read(), where, options)
    files = _unpacked(data, where, options)
    return data if files is None else files


def _inside(archive: Path, path: Path, options: Options) -> bytes | Files:
    data = decompress(archive.read_bytes(), str(archive), options)
    files = _tidy(unpack(data, str(archive), options) or {})
    inner = unicodedata.normalize("NFC", path.relative_to(archive).as_posix())
    for tree in (files, _unwrapped(files, True)):
        if inner in tree:
            return _content(tree, inner, str(archive), options)
        if below := _below(tree, inner):
            return below
    tops = sorted({name.split("/")[0] for name in _unwrapped(files, True)})
    raise FileNotFoundError(
        f"{archive} has no {inner!r} in it. It holds {some(tops) or 'no files'}."
    )


def _unpacked(data: bytes, where: str, options: Options) -> Files | None:
    """The files of an archive, or None for a single file. A spreadsheet only looks like a zip."""
    is_named_archive = stem_and_suffix(where)[1] in ARCHIVE_SUFFIXES
    if not is_named_archive and binary_format(data, where, options):
        return None
    files = unpack(data, where, options)
    if files is None and is_named_archive:
        raise ValueError(f"{where} is not the archive that its name says. It may be damaged.")
    return None if files is None else _unwrapped(_tidy(files), True)


def _walk(folder: Path, prefix: str, above: frozenset[str]) -> Iterator[tuple[str, Path]]:
    real = os.path.realpath(folder)
    if real in above:
        return
    for entry in folder.iterdir():
        if _LITTER.fullmatch(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(entry, f"{prefix}{entry.name}/", above | {real})
        elif entry.is_file() or not entry.exists():
            yield prefix + entry.name, entry


def _tidy(files: Files) -> Files:
    """The files without what operating systems and editors leave, in the order of their paths."""
    kept = (path for path in files if not any(map(_LITTER.fullmatch, path.split("/"))))
    tidy: dict[str, bytes | Path] = {}
    for composed, path in sorted((unicodedata.normalize("NFC", path), path) for path in kept):
        if composed in tidy:
            raise ValueError(f"Two files are named {composed!r}, but for accents. Rename one.")
        tidy[composed] = files[path]
    return tidy


def _below(files: Files, folder: str) -> Files:
    prefix = f"{folder}/"
    return {path.removeprefix(prefix): files[path] for path in files if path.startswith(prefix)}


def _unwrapped(files: Files, is_archive: bool) -> Files:
    """Step into a folder that holds everything, unless on disk it is the only label."""
    while paths := [path for path in files if not _is_about(path)]:
        top = paths[0].split("/")[0]
        if not all(path.startswith(f"{top}/") for path in paths):
            break
        if not is_archive and all(path.count("/") == 1 for path in paths):
            break
        files, is_archive = _below(files, top), False
    return files


def _is_about(path: str) -> bool:
    return _ABOUT.fullmatch(stem_and_suffix(path)[0]) is not None and "/" not in path


def _content(files: Files, path: str, where: str, options: Options) -> bytes:
    file = files[path]
    check_suffix(f"{where}/{path}", options)
    data = file.read_bytes() if isinstance(file, Path) else file
    return decompress(data, f"{where}/{path}", options)


def _read_folder(files: Files, where: str, options: Options) -> Records:
    files = _unwrapped(_tidy(files), False)
    paths = [path for path in files if not _is_about(path)]
    suffixes = {path: stem_and_suffix(path)[1] for path in paths}
    archives = [
        path
        for path in paths
        if suffixes[path] in ARCHIVE_SUFFIXES and isinstance(files[path], Path)
    ]
    data_files = [path for path in paths if suffixes[path] in FORMAT_OF_SUFFIX]
    texts = [path for path in paths if suffixes[path] in _PLAIN_TEXT]
    if options.format not in (None, "document"):
        chosen, are_documents = paths, False
    elif options.format is None and len(texts) < len(archives) + len(data_files):
        splits = [path for path in data_files if _SPLIT.search(path)]
        sequences = [path for path in data_files if FORMAT_OF_SUFFIX[suffixes[path]] in _SEQUENCES]
        chosen, are_documents = splits or archives or sequences or data_files, False
    else:
        chosen, are_documents = texts if ".txt" in suffixes.values() else paths, True
        loose = [path for path in chosen if "/" not in path]
        chosen = [path for path in chosen if "/" in path] or loose
    if left_out := sorted(files.keys() - chosen):
        warn(
            f"{where}: left out {len(left_out)} file(s) that are not of the same kind or in the "
            f"same place as the others: {some(left_out)}."
        )
    if are_documents:
        documents = _documents(files, chosen, where, options)
        if options.format or not chosen or not all(map(format_of_records, documents.texts)):
            options.formats_read.add("document")
            return documents
    parts = {}
    for path in sorted(chosen, key=_split_order):
        reader = read_expanded if path in archives else read_file
        parts[path] = reader(_content(files, path, where, options), f"{where}/{path}", options)
    return next(iter(parts.values())) if len(parts) == 1 else _joined(parts, where, options)


def _documents(files: Files, paths: list[str], where: str, options: Options) -> Records:
    labels = [path.split("/")[0] for path in paths if "/" in path]
    if {label.lower() for label in labels} <= set(_SPLITS) and any(p.count("/") > 1 for p in paths):
        raise ValueError(
            f"{where} is split into {some(sorted(set(labels)))}, which are not labels. Name one "
            f"part, as in {where}/{labels[-1]}."
        )
    texts = [
        Text([_content(files, path, where, options)], f"{where}/{path}", options).head
        for path in paths
    ]
    if labels or not (prefixes := _prefixes(paths, where)):
        return Records("document", texts, labels or None, paths)
    guess = "what precedes '_' in each file's name for the labels"
    return Records("document", texts, prefixes, paths, guesses=(guess,))


def _prefixes(names: list[str], where: str) -> list[str] | None:
    """The labels of files that are named as in stylo, `Author_title.txt`."""
    prefixes = [name.partition("_")[0] if "_" in name else "" for name in names]
    counts = Counter(filter(None, prefixes))
    if len(counts) < 2 or 2 * counts.total() <= len(names):
        return None
    repeat = len(counts) < counts.total()
    if not all(prefix[0].isalpha() if repeat else prefix[0].isupper() for prefix in counts):
        return None
    if not repeat or "" in prefixes:
        rest = f" {some(n for n in names if not n.partition('_')[1])} got none." * ("" in prefixes)
        warn(f"{where}: took the labels {some(counts)} from the files' names.{rest}", kind=Notice)
    return prefixes


def _split_order(path: str) -> tuple[str, int]:
    split = _SPLIT.search(path)
    return _without_split(path), _SPLITS.index(split[1].lower()) if split else 0


def _without_split(path: str) -> str:
    """What tells a file from the others, but for being the training or the test part."""
    folder, _, file = path.rpartition("/")
    return _SPLIT.sub("", f"{folder}/{stem_and_suffix(file)[0]}").strip("._/-").split("/")[0]


def _joined(parts: dict[str, Records], where: str, options: Options) -> Records:
    """Several files of records as one. A file without labels of its own is a label."""
    groups = {path: _without_split(path) for path in parts}
    are_tasks = len(set(groups.values())) > 1 and all(map(_SPLIT.search, parts))
    texts, labels, names = [], [], []
    for path, part in parts.items():
        group, own = groups[path], part.labels
        # Headers that never repeat are descriptions, and those that always do say nothing.
        described = part.format == "fasta" and options.label is None and group
        if own is None or (described and not 1 < len(set(own)) <= len(own) / 2):
            own = [group] * len(part.texts)
        elif are_tasks:
            own = [f"{group}:{label}" for label in own]
        texts += part.texts
        labels += own
        names += [f"{path}:{name}" for name in part.names or range(1, len(part.texts) + 1)]
    if are_tasks:
        warn(
            f"{where} holds several data sets, read here as one with labels such as "
            f"{some(labels[:1])}. To read one, name its file, as in {where}/{next(iter(parts))}."
        )
    format = next((part.format for part in parts.values()), "lines")
    return Records(format, texts, labels if any(labels) else None, names)
