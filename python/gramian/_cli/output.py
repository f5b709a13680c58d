"""Where a command's tables, arrays and pictures go."""

import codecs
import csv
import io
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import IO, Any

import click

import gramian
from gramian._cli import signals
from gramian._cli.messages import note, printable
from gramian._runtime.errors import InputError
from gramian._runtime.files import is_replaceable, naming, reserve_output, whole_file

TABLE_FORMATS = ".csv, .tsv, .jsonl, .xlsx or .parquet"
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".webp")


def reserve(
    *tables: str | None,
    pictures: Iterable[str | None] = (),
    page: str | None = None,
    other: str | None = None,
) -> None:
    """Refuse before the work what could not be written after it."""
    drawn = list(filter(None, pictures))
    paths = list(filter(None, (*tables, *drawn, page, other)))
    if paths.count("-") > 1:
        raise click.UsageError("Only one output can be standard output.")
    for path in paths:
        if path != "-":
            reserve_output(path)
    for path in filter(None, tables):
        gramian.table_format(path)
    for path in drawn:
        plotting()
        if Path(path).suffix.lower() not in _PICTURES:
            raise InputError(f"A picture's name must end in .png, .svg or .pdf, unlike {path}.")
    if page and not page.lower().endswith((".html", ".htm")):
        raise InputError(f"A report's name must end in .html, unlike {page}.")


@contextmanager
def writing(path: str) -> Iterator[None]:
    """Around a write: a signal leaves no half of a file, and a failure names it."""
    if path != "-":
        with signals.unwinding():
            yield
        if is_replaceable(path):
            note(f"Wrote {path}.")
        return
    try:
        with naming("standard output"):
            yield
            sys.stdout.flush()
    except OSError as error:
        if error.filename == "standard output":
            # Or Python would fail once more, on what is left to flush at exit.
            with suppress(OSError), open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), sys.stdout.fileno())
        raise


@contextmanager
def binary_output(path: str | None) -> Iterator[IO[bytes]]:
    with writing(path or "-"), whole_file(path or "-") as file:
        yield file


@contextmanager
def text_output(path: str | None) -> Iterator[codecs.StreamWriter]:
    with binary_output(path) as file:
        yield codecs.getwriter("utf-8")(file, "backslashreplace")


def write_table(
    path: str | None,
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    align: bool = True,
    format: Any = None,
) -> None:
    """In the format of the suffix or, on a terminal, for the eye. An empty number is None."""
    with writing(path := path or "-"):
        if path != "-" or not sys.stdout.isatty():
            gramian.write_table(path, rows, columns=header, format=format)
        elif align:
            sys.stdout.write(aligned([header, *rows]) + "\n")
        else:
            lines = (
                [printable(c) if isinstance(c, str) else c for c in row]
                for row in chain([header], rows)
            )
            csv.writer(sys.stdout, lineterminator="\n").writerows(lines)


def write_array(path: str | None, array: Any) -> None:
    import numpy as np

    with binary_output(path) as file:
        # Given a real file, NumPy seeks in a pipe, and hides why a write has failed.
        np.lib.format.write_array(SimpleNamespace(write=file.write), np.asarray(array))


def aligned(rows: Sequence[Sequence[Any]]) -> str:
    """A table for the eye, with text to the left and numbers to the right."""
    cells = [[_shown(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    is_text = [
        all(cell is None or isinstance(cell, str) for cell in column)
        for column in zip(*(rows[1:] or rows), strict=True)
    ]
    return "\n".join(
        "  ".join(
            cell + " " * (width - _width(cell)) if left else " " * (width - _width(cell)) + cell
            for cell, width, left in zip(row, widths, is_text, strict=True)
        ).rstrip()
        for row in cells
    )


def _shown(cell: Any) -> str:
    if cell is None or isinstance(cell, str):
        return printable(cell or "")
    return str(cell) if isinstance(cell, int) else f"{cell:.3f}"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in spacing)


def plotting() -> ModuleType:
    from gramian import plot

    import matplotlib  # isort: skip (after gramian.plot, whose error says how to get it)

    matplotlib.use("agg")
    return plot


def save_picture(path: str, ax: Any, title: str | None = None) -> None:
    from matplotlib import pyplot

    if title := click.get_current_context().meta.get("title", title):
        plotting().title(ax, title)
    # Matplotlib's PDF writer fails again, and at length, when it cleans up after a full disk.
    ax.figure.savefig(picture := io.BytesIO(), format=Path(path).suffix[1:].lower(), dpi=150)
    pyplot.close(ax.figure)
    with binary_output(path) as file:
        file.write(picture.getbuffer())


table_output = click.option(
    "-o",
    "--output",
    metavar="FILE",
    help=f"Write {TABLE_FORMATS}.  [default: CSV on standard output]",
)
