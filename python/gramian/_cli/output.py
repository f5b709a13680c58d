"""Tables, arrays and pictures, in files that appear whole or not at all."""

import csv
import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, TextIO

import click

from gramian._cli import signals
from gramian._cli.messages import note, printable

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# A spreadsheet that expects another separator splits our cells, whether they are quoted or not.
_INNER_FORMULA = {
    delimiter: re.compile(
        rf'([;\n{other}])(?=[" ]*[=+\-@＝＋－＠])(?! *[-+][0-9]+(\.[0-9]+)?(\Z|\1))'
    )
    for delimiter, other in ((",", "\t"), ("\t", ","))
}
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
def _naming(name: str, written: Path | None = None) -> Iterator[None]:
    """A failed write names no file. An error that names another one is the input's."""
    try:
        yield
    except OSError as error:
        if error.errno is None or str(error.filename) not in ("None", str(written)):
            raise
        raise OSError(error.errno, error.strerror, name) from None


@contextmanager
def _standard_output() -> Iterator[TextIO]:
    try:
        with _naming("standard output"):
            yield sys.stdout
            sys.stdout.flush()
    except OSError as error:
        if error.filename == "standard output":
            # Or Python would fail once more, on what is left to flush at exit.
            with suppress(OSError), open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), sys.stdout.fileno())
        raise


@contextmanager
def whole_file(path: str) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block succeeds."""
    if _is_device(path):
        with _naming(path, Path(path)):
            yield Path(path)
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".gramian-{os.urandom(6).hex()}.partial")
    with signals.unwinding(), _naming(path, partial):
        try:
            partial.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, partial)
            yield partial
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    note(f"Wrote {path}.")


@contextmanager
def text_output(path: str | None) -> Iterator[TextIO]:
    if path is None or path == "-":
        with _standard_output() as out:
            yield out
    else:
        with (
            whole_file(path) as partial,
            partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            yield file


def write_table(
    path: str | None, header: Sequence[str], rows: Iterable[Sequence[Any]], align: bool = True
) -> None:
    """CSV, or aligned columns on a terminal. A cell is users' text, a number, or None if empty."""
    with text_output(path) as out:
        if out.isatty() and align:
            out.write(aligned([header, *rows]) + "\n")
            return
        delimiter = "\t" if (path or "").lower().endswith(".tsv") else ","
        writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
        is_terminal = out.isatty()

        def guard(text: str) -> str:
            return printable(_inert(text, delimiter)) if is_terminal else _inert(text, delimiter)

        writer.writerow(map(guard, header))
        writer.writerows([guard(c) if isinstance(c, str) else c for c in row] for row in rows)


def write_array(path: str | None, array: Any) -> None:
    import numpy as np

    with ExitStack() as stack:
        if path is None or path == "-":
            file = stack.enter_context(_standard_output()).buffer
        else:
            file = stack.enter_context(stack.enter_context(whole_file(path)).open("wb"))
        # Given a real file, NumPy seeks in a pipe, and hides why a write has failed.
        np.lib.format.write_array(SimpleNamespace(write=file.write), np.asarray(array))


def _inert(text: str, delimiter: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = _INNER_FORMULA[delimiter].sub(r"\1'", text.replace("\r", " "))
    return f"'{text}" if _FORMULA.match(text) and not NUMBER.fullmatch(text) else text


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

    if title:
        ax.set_title(title, fontsize=10, loc="left", parse_math=False)
    with whole_file(path) as partial:
        ax.figure.savefig(partial, format=Path(path).suffix[1:].lower(), dpi=150)
    pyplot.close(ax.figure)


table_output = click.option(
    "-o", "--output", metavar="FILE", help="Write CSV (or .tsv) here, not to standard output."
)
