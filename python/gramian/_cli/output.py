"""Tables, arrays and pictures, in files that appear whole or not at all."""

import csv
import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, TextIO

import click

from gramian._cli import signals
from gramian._cli.messages import note, printable

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".webp")


def check_outputs(inputs: Iterable[str | None], output: str | None, *pictures: str | None) -> None:
    """Refuse before the work what could not be written after it."""
    taken = {os.path.realpath(path) for path in inputs if path not in (None, "-")}
    for path in (output, *pictures):
        if path is None or path == "-":
            continue
        real = Path(os.path.realpath(path))
        if str(real) in taken:
            raise ValueError(
                f"{path} is named twice, and would be overwritten. Choose another name."
            )
        taken.add(str(real))
        if real.is_dir():
            raise ValueError(f"{path} is a folder. Name a file.")
        if not _is_device(path) and not real.parent.is_dir():
            raise ValueError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
        if not os.access(path if os.path.exists(path) else real.parent, os.W_OK):
            raise ValueError(f"Cannot write {path}: permission denied.")
    for path in pictures:
        if path is not None:
            plotting()
            if Path(path).suffix.lower() not in _PICTURES:
                raise ValueError(f"A picture's name must end in .png, .svg or .pdf, unlike {path}.")


def _is_device(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def whole_file(path: str) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block succeeds."""
    if _is_device(path):
        yield Path(path)
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".gramian-{os.urandom(6).hex()}.partial")
    with signals.unwinding():
        try:
            partial.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, partial)
            yield partial
            partial.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), path) from None
        finally:
            partial.unlink(missing_ok=True)
    note(f"Wrote {path}.")


@contextmanager
def text_output(path: str | None) -> Iterator[TextIO]:
    if path is None or path == "-":
        yield sys.stdout
    else:
        with (
            whole_file(path) as partial,
            partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            yield file


def write_table(
    path: str | None, header: Sequence[str], rows: Iterable[Sequence[Any]], align: bool = True
) -> None:
    """CSV, or aligned columns on a terminal. Cells are users' text if `str`, and else numbers."""
    with text_output(path) as out:
        if out.isatty() and align:
            out.write(aligned([header, *rows]) + "\n")
            return
        delimiter = "\t" if (path or "").lower().endswith(".tsv") else ","
        writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
        guard = (lambda text: printable(_inert(text))) if out.isatty() else _inert
        writer.writerow(map(guard, header))
        writer.writerows([guard(c) if isinstance(c, str) else c for c in row] for row in rows)


def write_array(path: str | None, array: Any) -> None:
    import numpy as np

    if path is None or path == "-":
        # Without a file's `fileno`, NumPy does not try to seek in a pipe.
        np.lib.format.write_array(SimpleNamespace(write=sys.stdout.buffer.write), array)
    else:
        with whole_file(path) as partial, partial.open("wb") as file:
            np.save(file, array)


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = text.replace("\r", " ")
    return f"'{text}" if _FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def aligned(rows: Sequence[Sequence[Any]]) -> str:
    """A table for the eye, with text to the left and numbers to the right."""
    cells = [[_shown(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    is_text = [isinstance(cell, str) for cell in rows[-1]]
    return "\n".join(
        "  ".join(
            cell + " " * (width - _width(cell)) if left else " " * (width - _width(cell)) + cell
            for cell, width, left in zip(row, widths, is_text, strict=True)
        ).rstrip()
        for row in cells
    )


def _shown(cell: Any) -> str:
    if isinstance(cell, str):
        return printable(cell)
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

    if title:
        ax.set_title(title, fontsize=10, loc="left", parse_math=False)
    with whole_file(path) as partial:
        ax.figure.savefig(partial, format=Path(path).suffix[1:].lower(), dpi=150)
    pyplot.close(ax.figure)


table_output = click.option(
    "-o", "--output", metavar="FILE", help="Write CSV (or .tsv) here, not to standard output."
)
