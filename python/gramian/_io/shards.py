"""One table in many files, as Spark, Dask, pyarrow and the Hugging Face Hub write it."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from gramian._io.compression import stem_and_suffix
from gramian._io.formats import FORMAT_OF_SUFFIX
from gramian._io.records import Block, Cells
from gramian._runtime.errors import InputError, some

_NUMBERING = re.compile(
    r"[-_.]?\d+[-_]of[-_]\d+.*"
    r"|(^|[-_.])(part|shard|chunk|batch)([-_.][mr])?[-_.]?\d+.*"
    r"|^(data|export)[-_.]\d+.*"
    r"|(^|[-_.])0\d{3,}([-_.].*)?"
    r"|^(\d+[-_.])?[0-9a-f]{8}[0-9a-f-]{24,}.*",
    re.IGNORECASE,
)
_PARTITION = re.compile(r"([^=/]+)=([^/]*)/")


def table_of(path: str) -> str:
    """What the paths of one table's shards share. For any other file, it is the path."""
    folder, slash, _ = path.rpartition("/")
    stem, suffix = stem_and_suffix(path)
    # Files of sequences are numbered by their accessions and samples.
    if FORMAT_OF_SUFFIX.get(suffix) in ("fasta", "fastq"):
        return path
    bare = _NUMBERING.sub("", stem, 1)
    if bare == stem and not _PARTITION.search(path):
        return path
    return _PARTITION.sub("", folder + slash) + bare + suffix


def in_order(paths: Iterable[str]) -> list[str]:
    """Part 9 comes before part 10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path))


def one_table(shards: Iterable[tuple[str, Iterable[Block]]], where: str) -> Iterator[Block]:
    """The shards' blocks, with the first one's columns. A folder such as `lang=en` adds one."""
    first: tuple[str, list[str]] | None = None
    for path, blocks in shards:
        keys = {key: unquote(value) for key, value in _PARTITION.findall(path)}
        for block in blocks:
            if not isinstance(block, Cells):
                yield block
                continue
            header = list(block.header or (str(i + 1) for i in range(len(block.columns))))
            added = {key: value for key, value in keys.items() if key not in header}
            filled = [[_partition(value)] * len(block.columns[0]) for value in added.values()]
            header = [*header, *added]
            first = first or (path, header)
            if sorted(header) != sorted(first[1]):
                raise InputError(
                    f"{where} holds the parts of one table, but {first[0]} has the columns "
                    f"{some(first[1], 20)}, and {path} has {some(header, 20)}. Name one file."
                )
            is_same = header == first[1]
            order = range(len(header)) if is_same else list(map(header.index, first[1]))
            columns, values = [*block.columns, *filled], [*(block.values or ()), *filled]
            yield Cells(
                block.format,
                first[1] if block.header or added else None,
                [columns[i] for i in order],
                block.require_strings if is_same else None,
                block.values and [values[i] for i in order],
            )


def _partition(value: str) -> str:
    return "" if value == "__HIVE_DEFAULT_PARTITION__" else value
