"""`gramian gram`."""

from __future__ import annotations

import sys
import traceback
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click
import numpy as np
from numpy.typing import NDArray

import gramian
from gramian._cli.input import Reading, Texts, naming_texts, per_file_option, reading_options
from gramian._cli.measuring import Measuring, in_words, measure_options
from gramian._cli.messages import progress
from gramian._cli.options import Command
from gramian._cli.output import (
    TABLE_FORMATS,
    binary_output,
    plotting,
    reserve,
    save_picture,
    write_array,
    write_table,
    writing,
)
from gramian._runtime.errors import MemoryLimitError
from gramian._runtime.files import is_replaceable

if TYPE_CHECKING:
    from gramian import Measure

_KIND_OF_SUFFIX = {".npy": "npy", ".libsvm": "libsvm", ".svm": "libsvm"} | dict.fromkeys(
    (".phy", ".phylip", ".dist"), "phylip"
)


@reading_options
@measure_options
@click.command(cls=Command)
@click.argument("data")
@click.argument("columns", required=False)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help=f"A .npy, .libsvm, .phy, {TABLE_FORMATS} file.  "
    "[default: CSV on standard output, unless drawing]",
)
@click.option(
    "--to",
    type=click.Choice(["npy", "csv", "libsvm", "phylip"]),
    help="The format, whatever the suffix.",
)
@click.option("--plot", metavar="FILE", help="Draw the matrix, as .png, .svg or .pdf.")
@click.option("--dendrogram", metavar="FILE", help="Draw the tree of its clusters.")
@click.option(
    "--linkage",
    type=click.Choice(["average", "ward", "complete", "single"], case_sensitive=False),
    help="How the dendrogram joins clusters.  [default: average]",
)
@click.option("--targets", is_flag=True, help="For LIBSVM: the labels are numbers to predict.")
@per_file_option
def gram(
    data: str,
    columns: str | None,
    output: str | None,
    to: str | None,
    plot: str | None,
    dendrogram: str | None,
    linkage: str | None,
    targets: bool,
    per_file: Any,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Compute the matrix with a row for each text of DATA and a column for each of COLUMNS.

    COLUMNS defaults to DATA. Each is a folder, an archive, a file, or - for standard input. A .npy
    file that is larger than the working memory is filled on disk, and may be larger than RAM.

    \b
    Examples:
      gramian gram lines.txt --measure intersection -n 3-5 --normalize -o K.npy
      gramian gram test.tsv train.tsv -o test.libsvm
      gramian gram novels/ -m bhattacharyya -n 4 --plot matrix.png --dendrogram tree.png
    """
    reserve(pictures=[plot, dendrogram], other=output)
    kind = to or _kind(output or "-")
    if kind == "npy" and output in (None, "-") and sys.stdout.isatty():
        raise click.UsageError("A .npy file cannot be shown on a terminal. Pass -o K.npy.")
    if dendrogram and columns:
        raise click.UsageError("--dendrogram compares DATA with itself, so it takes no COLUMNS.")
    if linkage and not dendrogram:
        raise click.UsageError("--linkage is for the tree. Add --dendrogram tree.png.")
    if kind == "phylip" and columns:
        raise click.UsageError("PHYLIP's matrix compares DATA with itself, so it takes no COLUMNS.")
    rows, others = reading.load(data, columns, measuring.build(plain=True), per_file=per_file)
    measure = _measure(measuring, (others or rows).texts, kind == "phylip")
    size = len(rows) * len(others or rows) * np.dtype(measure.dtype).itemsize
    can_be_on_disk = kind == "npy" and output not in (None, "-") and is_replaceable(str(output))
    matrix = (
        None if can_be_on_disk and size > _working_memory() else _in_memory(measure, rows, others)
    )
    if matrix is not None:
        if output or to or not (plot or dendrogram):
            _write(output, kind, matrix, rows, others or rows, targets)
    elif can_be_on_disk:
        matrix = _fill_on_disk(str(output), measure, rows, others)
    else:
        raise MemoryError(
            f"The matrix takes {size / 1e9:,.1f} GB, more than the memory that is left. Pass "
            f"-o K.npy to fill it on disk, or find the best pairs with 'gramian nearest'."
        )
    if plot:
        of_columns = (
            {"column_labels": others.groups, "column_names": others.captions} if others else {}
        )
        ax = plotting().matrix(
            matrix, rows.groups, rows.captions, is_kernel=measure.is_kernel, **of_columns
        )
        save_picture(plot, ax, in_words(measure))
    if dendrogram:
        ax = plotting().dendrogram(
            matrix,
            rows.groups,
            rows.captions,
            method=linkage or "average",
            is_kernel=measure.is_kernel,
        )
        save_picture(dendrogram, ax, in_words(measure))


def _measure(measuring: Measuring, texts: list[str], for_a_tree: bool) -> Measure:
    suited = measuring.suited_to(texts, "intersection")
    if for_a_tree and suited.unit and not measuring.is_chosen:
        n = gramian.kmer_length(texts, cast("Any", suited.unit))
        suited = replace(suited, measure="mash-distance", n=n)
    measure = suited.build(plain=True)
    if for_a_tree and (measure.is_kernel or not measure.is_symmetric):
        raise click.UsageError(
            "PHYLIP's matrix holds symmetric distances. Pass -m mash-distance or -m ncd, or add "
            "--distance to a kernel."
        )
    return measure


def _kind(output: str) -> str:
    suffix = Path(output).suffix.lower()
    if suffix in _KIND_OF_SUFFIX or output == "-":
        return _KIND_OF_SUFFIX.get(suffix, "table")
    # A matrix is seldom wanted as CSV, so that is not what an unknown suffix gets.
    if gramian.table_format(output) == "csv" and ".csv" not in output.lower():
        raise click.UsageError(
            f"{output} is not a .npy, .libsvm, .phy, {TABLE_FORMATS} file. Pass --to."
        )
    return "table"


def _working_memory() -> float:
    from sklearn import get_config

    return float(get_config()["working_memory"] * 2**20)


def _in_memory(measure: Measure, rows: Texts, others: Texts | None) -> NDArray[Any] | None:
    """The matrix, or None if there is no room for it."""
    try:
        with naming_texts(X=rows, Y=others or rows):
            return measure(rows.texts, others.texts if others else None)
    except MemoryLimitError:
        return None


def _fill_on_disk(path: str, measure: Measure, rows: Texts, others: Texts | None) -> NDArray[Any]:
    def fill(name: str) -> None:
        shape = (len(rows), len(others or rows))
        mapped = np.lib.format.open_memmap(name, "w+", measure.dtype, shape)
        with naming_texts(X=rows, Y=others or rows):
            measure(rows.texts, others.texts if others else None, out=mapped)
        mapped.flush()

    with binary_output(path) as file:
        try:
            fill(file.name)
        except BaseException as error:
            # Windows cannot remove a file that is mapped, and the traceback holds the map.
            traceback.clear_frames(error.__traceback__)
            raise
    matrix: NDArray[Any] = np.load(Path(path).expanduser(), mmap_mode="r")
    return matrix


def _write(
    path: str | None, kind: str, matrix: NDArray[Any], rows: Texts, columns: Texts, targets: bool
) -> None:
    if kind == "npy":
        write_array(path, matrix)
        return
    if kind == "phylip":
        with writing(path := path or "-"):
            gramian.write_phylip(path, matrix, rows.captions)
        return
    cells = map(_numbers, progress(matrix, "writing"))
    if kind == "libsvm":
        with writing(path := path or "-"):
            gramian.write_libsvm(
                path, cells, rows.labels, training_labels=columns.labels, targets=targets
            )
        return
    named = ([name, *row] for name, row in zip(rows.names, cells, strict=True))
    format = "csv" if kind == "csv" and not str(path).lower().endswith(".tsv") else None
    write_table(path, ["name", *columns.names], named, align=False, format=format)


def _numbers(row: NDArray[Any]) -> list[object]:
    """Numbers that print in the fewest digits that read back exactly."""
    if (row % 1 == 0).all() and np.abs(row).max() < 2**53:
        return list(row.astype(np.int64).tolist())
    return list(row.tolist() if row.dtype == np.float64 else row)
