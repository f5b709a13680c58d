"""`read_batches`: input of any length in bounded memory."""

import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from gramian._io.corpus import Corpus, as_corpus, tidy_records
from gramian._io.options import MAX_BYTES, Format, Options
from gramian._io.records import Records, joined_records
from gramian._io.source import place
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
    group: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    quoted: bool | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    lowercase: bool = False,
    collapse_whitespace: bool = False,
    merge_labels: bool = False,
    table: bool = False,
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
    format, text, label, name, group, header, separator, quoted, sheet, encoding
        As in `read`.
    lowercase, collapse_whitespace, merge_labels, table, strict
        As in `read`.
    max_bytes : int, default=2**30
        The limit on one record, and on the expansion of any other source.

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
        group=group,
        header=header,
        separator=separator,
        quoted=quoted,
        sheet=sheet,
        encoding=encoding,
        max_bytes=max_bytes,
        table=table,
        streaming=True,
    )
    file, where = place(path)
    tidier = Tidier(where, options, lowercase, collapse_whitespace, merge_labels)
    blocks = tidy_records(file, tidier, checks.flag("strict", strict))
    return _batches(blocks, checks.integer("size", size, 1), options)


def _batches(blocks: Iterator[Records], size: int, options: Options) -> Iterator[Corpus]:
    parts: list[Records] = []
    count = characters = done = 0
    for block in blocks:
        start = 0
        while start < len(block.texts):
            texts = block.texts[start : start + size - count]
            totals = list(accumulate(map(len, texts), initial=characters))
            taken = min(bisect_left(totals, _MOST_CHARACTERS), len(texts))
            parts.append(block.part(slice(start, start + taken)))
            start, count, characters = start + taken, count + taken, totals[taken]
            if count == size or characters >= _MOST_CHARACTERS:
                yield as_corpus(joined_records(parts), options, done)
                parts, count, characters, done = [], 0, 0, done + count
    if parts:
        yield as_corpus(joined_records(parts), options, done)
