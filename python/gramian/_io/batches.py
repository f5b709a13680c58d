"""`read_batches`: input of any length in bounded memory."""

import os
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import accumulate, chain, islice
from pathlib import Path

from gramian._io import bytes as packing
from gramian._io.corpus import Corpus, as_corpus
from gramian._io.file import binary_format, check_suffix, read_text
from gramian._io.folder import archive_around, read_expanded, read_path
from gramian._io.options import MAX_BYTES, Format, Options
from gramian._io.records import Records
from gramian._io.source import naming_memory, place
from gramian._io.text import Text
from gramian._io.tidy import Tidier
from gramian._runtime import checks
from gramian._runtime.naming import public

# Ten thousand genomes would not be a bounded batch.
_MOST_CHARACTERS = 2**26


@public
def read_batches(
    path: str | os.PathLike[str],
    *,
    size: int = 10_000,
    format: Format | None = None,
    text: str | int | Sequence[str | int] | None = None,
    label: str | int | None = None,
    name: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    quoted: bool | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    lowercase: bool = False,
    collapse_whitespace: bool = False,
    merge_labels: bool = False,
    strict: bool = True,
    max_bytes: int = MAX_BYTES,
) -> Iterator[Corpus]:
    """Read what `read` reads, a batch at a time.

    Lines, fastText, CSV, TSV, JSON Lines, FASTA and FASTQ take the same memory at any length,
    also when compressed or on standard input. Their first MiB settles the format, the header and
    the columns, and a fault further on is raised when its turn comes. Any other source is read
    whole before its first batch.

    Parameters
    ----------
    path : str or path
        As in `read`.
    size : int, default=10_000
        Texts in a batch. The last has fewer, as has one that reaches 2**26 characters.
    format, text, label, name, header, separator, quoted, sheet, encoding
        As in `read`.
    lowercase, collapse_whitespace, merge_labels, strict
        As in `read`.
    max_bytes : int, default=2**30
        The limit on one line, and on the expansion of a source that is read whole.

    Yields
    ------
    Corpus
        Texts without a name are numbered through all the batches.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "words.txt")
    ...     _ = file.write_text("one\\ntwo\\nthree\\n")
    ...     [(batch.texts, batch.names) for batch in read_batches(file, size=2)]
    [(['one', 'two'], ['1', '2']), (['three'], ['3'])]
    """
    options = Options(
        format=format,
        text=text,
        label=label,
        name=name,
        header=header,
        separator=separator,
        quoted=quoted,
        sheet=sheet,
        encoding=encoding,
        max_bytes=max_bytes,
    )
    file, where = place(path)
    tidier = Tidier(where, options, lowercase, collapse_whitespace, merge_labels)
    groups = _tidy_groups(file, tidier, checks.flag("strict", strict))
    return _batches(groups, checks.integer("size", size, 1), options)


def _groups(file: Path | None, where: str, options: Options) -> Iterator[Records]:
    if file and (file.is_dir() or archive_around(file)):
        yield read_path(file, where, options)
        return
    check_suffix(where, options)
    with file.open("rb") if file else nullcontext(sys.stdin.buffer) as stream:
        start = stream.read(packing.CHUNK)
        chunks = packing.chunks(start, stream, where)
        first = next(chunks, b"")
        chunks = chain([first], chunks)
        if not (
            packing.is_archive(first)
            or first.startswith(b"PAR1\x15")
            or binary_format(first, where, options)
            or packing.stem_and_suffix(where)[1] in packing.ARCHIVE_SUFFIXES
        ):
            yield from read_text(Text(chunks, where, options), options)
        elif packing.is_compressed(start):
            yield read_expanded(packing.drain(chunks, where, options), where, options)
        else:
            yield read_expanded(b"".join(chunks), where, options)


def _tidy_groups(file: Path | None, tidier: Tidier, strict: bool) -> Iterator[Records]:
    where, options = tidier.where, tidier.options
    with naming_memory(where):
        groups = (group for group in _groups(file, where, options) if group.texts)
        firsts = list(islice(groups, 2))
        if not firsts:
            raise ValueError(f"{where} holds no texts.")
        if strict:
            options.refuse_unused(where)
        is_all = len(firsts) == 1
        for group in chain(firsts, groups):
            yield tidier(group, is_all)


def _batches(groups: Iterator[Records], size: int, options: Options) -> Iterator[Corpus]:
    parts: list[Records] = []
    count = characters = done = 0
    for group in groups:
        start = 0
        while start < len(group.texts):
            texts = group.texts[start : start + size - count]
            totals = list(accumulate(map(len, texts), initial=characters))
            taken = min(bisect_left(totals, _MOST_CHARACTERS), len(texts))
            parts.append(_part(group, slice(start, start + taken)))
            start, count, characters = start + taken, count + taken, totals[taken]
            if count == size or characters >= _MOST_CHARACTERS:
                yield as_corpus(_joined(parts), options, done)
                parts, count, characters, done = [], 0, 0, done + count
    if parts:
        yield as_corpus(_joined(parts), options, done)


def _part(group: Records, rows: slice) -> Records:
    labels, names = group.labels and group.labels[rows], group.names and group.names[rows]
    return replace(group, texts=group.texts[rows], labels=labels, names=names)


def _joined(parts: list[Records]) -> Records:
    return replace(
        parts[0],
        texts=[text for part in parts for text in part.texts],
        labels=[label for part in parts for label in part.labels or ()] or None,
        names=[name for part in parts for name in part.names or ()] or None,
    )
