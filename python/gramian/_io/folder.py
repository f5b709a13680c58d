"""Folders, on disk or in an archive: which files count, and how they are labelled."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from gramian._io import genomes, shards
from gramian._io.archives import ARCHIVE_SUFFIXES
from gramian._io.compression import decompress, stem_and_suffix
from gramian._io.formats import FORMAT_OF_SUFFIX, check_suffix, format_of_records
from gramian._io.options import Options
from gramian._io.records import Block, Records, joined_records
from gramian._io.sequences import as_document
from gramian._io.text import Text
from gramian._io.views import as_records
from gramian._runtime.errors import InputError, Notice, some, warn
from gramian._runtime.files import open_input

# Files by their path inside the folder: the content, or where on disk it is.
Files: TypeAlias = dict[str, bytes | Path]
FileReader: TypeAlias = Callable[[bytes | Path, str, Options], Iterator[Block]]

_LITTER = re.compile(
    r"\..*|__macosx|thumbs\.db|desktop\.ini|icon\r|~\$.*|.*~"
    r"|_success|_(common_)?metadata|_(started|committed)_\d+",
    re.IGNORECASE,
)
_ABOUT = re.compile(r"readme|licen[cs]e|copying", re.IGNORECASE)
_SPLITS = ("train", "training", "dev", "val", "valid", "validation", "test", "testing")
_SPLIT = re.compile(rf"(?:^|[._/-])({'|'.join(_SPLITS)})(?=$|[._/-])", re.IGNORECASE)
_SEQUENCES = ("fasta", "fastq")
_PLAIN_TEXT = (".txt", ".text", ".md", "")


def walk(folder: Path) -> Files:
    return dict(_walk(folder, "", frozenset()))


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


def tidy(files: Mapping[str, bytes | Path]) -> Files:
    """The files without what operating systems and editors leave, in the order of their paths."""
    kept = (path for path in files if not any(map(_LITTER.fullmatch, path.split("/"))))
    by_path: Files = {}
    for composed, path in sorted((unicodedata.normalize("NFC", path), path) for path in kept):
        if composed in by_path:
            raise InputError(f"Two files are named {composed!r}, but for accents. Rename one.")
        by_path[composed] = files[path]
    return by_path


def below(files: Files, folder: str) -> Files:
    prefix = f"{folder}/"
    return {path.removeprefix(prefix): files[path] for path in files if path.startswith(prefix)}


def unwrapped(files: Files, is_archive: bool) -> Files:
    """Step into a folder that holds everything, unless on disk it is the only label."""
    while paths := [path for path in files if not _is_about(path)]:
        top = paths[0].split("/")[0]
        if not all(path.startswith(f"{top}/") for path in paths):
            break
        if not is_archive and all(path.count("/") == 1 for path in paths):
            break
        files, is_archive = below(files, top), False
    return files


def _is_about(path: str) -> bool:
    return _ABOUT.fullmatch(stem_and_suffix(path)[0]) is not None and "/" not in path


def content(file: bytes | Path, where: str, options: Options) -> bytes:
    if isinstance(file, Path):
        with open_input(file) as stream:
            file = stream.read()
    return decompress(file, where, options)


def read_folder(files: Files, where: str, options: Options, read: FileReader) -> Iterator[Block]:
    files = unwrapped(tidy(files), False)
    paths = [path for path in files if not _is_about(path)]
    chosen, are_documents = (paths, False) if options.whole_rows else _choose(files, paths, options)
    if not options.whole_rows and (left_out := sorted(files.keys() - chosen)):
        warn(
            f"{where}: left out {len(left_out)} file(s) that are not of the same kind or in the "
            f"same place as the others: {some(left_out)}."
        )
    if are_documents:
        documents = _documents(files, chosen, where, options)
        places = (f"{where}/{path}" for path in chosen)
        if options.format or not chosen or not all(map(format_of_records, documents.texts, places)):
            options.formats_read.add("document")
            yield documents
            return
    tables = defaultdict(list)
    for path in chosen:
        tables[shards.table_of(path)].append(path)

    def table(paths: list[str]) -> Iterator[Block]:
        parts = ((p, read(files[p], f"{where}/{p}", options)) for p in shards.in_order(paths))
        return shards.one_table(parts, where)

    if len(tables) == 1 and options.per_file is not True:
        yield from table(chosen)
    elif options.whole_rows:
        choice = f" Name one, as in {where}/{paths[0]}." if paths else ""
        raise InputError(f"{where} holds {len(paths):,} files, and not one table.{choice}")
    elif tables:
        parts = {}
        for name in sorted(tables, key=_split_order):
            shown = tables[name][0] if len(tables[name]) == 1 else name
            if records := list(as_records(table(tables[name]), f"{where}/{shown}", options)):
                parts[name] = joined_records(records)
        if _are_genomes(parts, options):
            names = list(parts)
            # One at a time, so that no sequence is held twice.
            yield genomes.one_set((genomes.as_genome(parts.pop(p), p) for p in names), names)
        else:
            yield _joined(parts, where, options)


def _are_genomes(parts: dict[str, Records], options: Options) -> bool:
    if options.per_file != "auto":
        return bool(options.per_file and parts) and all(
            p.format in _SEQUENCES for p in parts.values()
        )
    are_records = options.asked or any(map(_SPLIT.search, parts)) or len(parts) < 2
    return not are_records and all(map(genomes.is_genome, parts.values()))


def _choose(files: Files, paths: list[str], options: Options) -> tuple[list[str], bool]:
    """The files of the kind that most are, and whether each is one document."""
    suffixes = {path: stem_and_suffix(path)[1] for path in paths}
    on_disk = (path for path in paths if isinstance(files[path], Path))
    archives = [path for path in on_disk if suffixes[path] in ARCHIVE_SUFFIXES]
    data_files = [path for path in paths if suffixes[path] in FORMAT_OF_SUFFIX]
    texts = [path for path in paths if suffixes[path] in _PLAIN_TEXT]
    if options.format not in (None, "document"):
        return paths, False
    if options.format is None and len(texts) < len(archives) + len(data_files):
        splits = [path for path in data_files if _SPLIT.search(path)]
        sequences = [path for path in data_files if FORMAT_OF_SUFFIX[suffixes[path]] in _SEQUENCES]
        return splits or archives or sequences or data_files, False
    documents = texts if ".txt" in suffixes.values() else paths
    return [path for path in documents if "/" in path] or documents, True


def _documents(files: Files, paths: list[str], where: str, options: Options) -> Records:
    labels = [path.split("/")[0] for path in paths if "/" in path]
    if {label.lower() for label in labels} <= set(_SPLITS) and any(p.count("/") > 1 for p in paths):
        raise InputError(
            f"{where} is split into {some(sorted(set(labels)))}, which are not labels. Name one "
            f"part, as in {where}/{labels[-1]}."
        )
    texts = []
    for path in paths:
        check_suffix(place := f"{where}/{path}", options)
        text = Text([content(files[path], place, options)], place, options)
        texts.append(as_document(text) if options.format else text.head)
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
    labels, names = [], []
    for path, part in parts.items():
        group, own = groups[path], part.labels
        # Headers that never repeat are descriptions, and those that always do say nothing.
        described = part.format == "fasta" and options.label is None and group
        if own is None or (described and not 1 < len(set(own)) <= len(own) / 2):
            own = [group] * len(part.texts)
        elif are_tasks:
            own = [f"{group}:{label}" for label in own]
        labels += own
        names += [f"{path}:{name}" for name in part.names or range(1, len(part.texts) + 1)]
    if are_tasks:
        warn(
            f"{where} holds several data sets, read here as one with labels such as "
            f"{some(labels[:1])}. To read one, name its file, as in {where}/{next(iter(parts))}."
        )
    format = next((part.format for part in parts.values()), "lines")
    whole = joined_records(list(parts.values())) if parts else Records(format, [])
    if whole.rows and any(part.columns != whole.columns for part in parts.values()):
        raise InputError(f"{where} holds tables with different columns. Name one file.")
    columns = whole.columns if whole.rows else ()
    labelled = labels if any(labels) else None
    return replace(whole, labels=labelled, names=names, columns=columns, guesses=())
