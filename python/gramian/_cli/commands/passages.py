"""`gramian passages`."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import click

import gramian
from gramian._cli.input import Reading, reading_options
from gramian._cli.messages import note
from gramian._cli.options import Command, overlap_options
from gramian._cli.output import reserve, table_output, text_output, write_table
from gramian._runtime.errors import counted
from gramian._runtime.files import open_input

_WRAPPED = 100


@reading_options
@click.command(cls=Command)
@click.argument("texts")
@click.argument("sources", required=False)
@click.option(
    "--min-length",
    type=int,
    default=13,
    metavar="N",
    help="The fewest words, or other units, of a passage.  [default: 13]",
)
@overlap_options
@table_output
@click.option(
    "--coverage", metavar="FILE", help="Write the share of each text that is in passages."
)
@click.option("--report", metavar="FILE", help="Write the texts side by side, as one .html page.")
def passages(
    texts: str,
    sources: str | None,
    output: str | None,
    coverage: str | None,
    report: str | None,
    jobs: int | None,
    reading: Reading,
    **options: Any,
) -> None:
    """List the passages of TEXTS that also stand in SOURCES, or else in another of TEXTS.

    Offsets count characters from 0, and lines count from 1. SOURCES is read in batches, and can be
    of any size.

    \b
    Examples:
      gramian passages essays/ --report passages.html
      gramian passages benchmark.jsonl corpus.jsonl.gz -o passages.csv --coverage coverage.csv
    """
    reserve(output or "-", coverage, page=report)
    gramian.shared_passages([], **options)
    if sources is None:
        own, _ = reading.load(texts, None)
        found = gramian.shared_passages(own.texts, n_jobs=jobs, **options)
        theirs: Any = own.texts
        their_names: Any = own.names
    else:
        formats = (reading.format or _if_prose(texts), reading.second_format or _if_prose(sources))
        reading = replace(reading, format=formats[0], second_format=formats[1])
        own, batches = reading.load_beside(texts, sources)
        # Only the sources that have a passage are remembered.
        parts, theirs, their_names, first = [], {}, {}, 0
        for batch in batches:
            part = gramian.shared_passages(own.texts, batch.texts, n_jobs=jobs, **options)
            for i in set(part.column.tolist()):
                theirs[first + i], their_names[first + i] = batch.texts[i], batch.names[i]
            parts.append((first, part))
            first += len(batch)
        found = gramian.Passages.joined(parts)
    shares = found.coverage.round(4).tolist()
    if coverage:
        write_table(coverage, ["name", "coverage"], zip(own.names, shares, strict=True))
    if report:
        page = found.report(
            own.texts, sources and theirs, names=own.names, column_names=their_names
        )
        with text_output(report) as out:
            out.write(page)
    with_some = counted(len(set(found.row.tolist())), "text")
    note(f"Found {counted(len(found), 'passage')} in {with_some} of {len(own):,}.")

    def rows() -> Iterator[list[Any]]:
        our_line, their_line = _line_finder(own.texts), _line_finder(theirs)
        arrays = found.row, found.start, found.stop, found.column, found.column_start
        for i, start, stop, j, its_start, its_stop, length in zip(
            *(array.tolist() for array in (*arrays, found.column_stop, found.length)), strict=True
        ):
            ours = [own.names[i], start, stop, our_line(i, start)]
            source = [their_names[j], its_start, its_stop, their_line(j, its_start)]
            yield [*ours, *source, length, shares[i], own.texts[i][start:stop]]

    places = ["start", "stop", "line"]
    header = ["name", *places, "source", *(f"source_{name}" for name in places)]
    header += ["words" if options["unit"] == "word" else "characters", "coverage", "passage"]
    write_table(output, header, rows())


def _if_prose(path: str) -> str | None:
    """A passage runs on across the lines of a wrapped text, so such a file is one document."""
    if not (path.lower().endswith((".txt", ".md")) and Path(path).expanduser().is_file()):
        return None
    with open_input(path) as file:
        lines = file.read(2**16).strip().splitlines()
    if all(map(bytes.strip, lines)) and max(map(len, lines), default=0) > _WRAPPED:
        return None
    note(f"Taking {path} as one document. For a text a line, name the format 'lines'.")
    return "document"


def _line_finder(texts: Any) -> Callable[[int, int], int]:
    @lru_cache(1024)
    def line_ends(text: int) -> list[int]:
        return [found.start() for found in re.finditer("\n", texts[text])]

    return lambda text, offset: 1 + bisect_left(line_ends(text), offset)
