"""Blocks of any format as records, or as the cells of a table."""

from collections.abc import Iterator
from itertools import chain

from gramian._io.columns import pick
from gramian._io.options import Options
from gramian._io.records import Block, Cells, Records, joined_cells
from gramian._runtime.errors import InputError


def as_records(blocks: Iterator[Block], where: str, options: Options) -> Iterator[Records]:
    """None is empty. Unless streaming, all of a table's rows have a say in its columns' roles."""
    for first in blocks:
        alike = _alike(first, blocks, where)
        if isinstance(first, Cells):
            tables = (block for block in alike if isinstance(block, Cells) and block.columns)
            yield from pick(_gathered(tables, options), where, options)
        else:
            yield from (block for block in alike if isinstance(block, Records) and block.texts)


def _gathered(tables: Iterator[Cells], options: Options) -> Iterator[Cells]:
    if options.streaming:
        yield from tables
    elif parts := list(tables):
        whole = joined_cells(parts)
        del parts
        yield whole


def as_cells(blocks: Iterator[Block], where: str) -> Iterator[Cells]:
    """What is not a table has its names, labels and texts as columns."""
    for first in blocks:
        for block in _alike(first, blocks, where):
            if isinstance(block, Cells):
                yield block
            elif block.texts:
                assert isinstance(first, Records)
                fields = {"name": "names", "label": "labels", "text": "texts"}
                header = [name for name, field in fields.items() if getattr(first, field)]
                columns = [
                    getattr(block, fields[name]) or [""] * len(block.texts) for name in header
                ]
                yield Cells(block.format, header if len(header) > 1 else None, columns)


def _alike(first: Block, rest: Iterator[Block], where: str) -> Iterator[Block]:
    for block in chain([first], rest):
        if type(block) is not type(first):
            raise InputError(
                f"{where} has parts in {first.format} and in {block.format}. Read them one by one."
            )
        yield block
