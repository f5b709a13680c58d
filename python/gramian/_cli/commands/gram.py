"""`gramian gram`."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np
from numpy.typing import NDArray

from gramian._cli.input import Reading, Texts, naming_texts, reading_options
from gramian._cli.libsvm import label_numbers
from gramian._cli.measuring import Measuring, describe, measure_options
from gramian._cli.messages import progress
from gramian._cli.options import Command
from gramian._cli.output import (
    check_outputs,
    plotting,
    save_picture,
    text_output,
    whole_file,
    write_array,
    write_table,
)

if TYPE_CHECKING:
    from gramian import Measure

_KIND_OF_SUFFIX = {
    ".npy": "npy",
    ".csv": "csv",
    ".tsv": "csv",
    ".libsvm": "libsvm",
    ".svm": "libsvm",
}


@reading_options
@measure_options
@click.command(cls=Command)
@click.argument("data")
@click.argument("columns", required=False)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="K.npy, K.csv, K.tsv or K.libsvm.  [default: CSV on standard output, unless drawing]",
)
@click.option(
    "--to", type=click.Choice(["npy", "csv", "libsvm"]), help="The format, whatever the suffix."
)
@click.option("--plot", metavar="FILE", help="Draw the matrix, as .png, .svg or .pdf.")
@click.option("--dendrogram", metavar="FILE", help="Draw the tree of its clusters.")
@click.option(
    "--linkage",
    type=click.Choice(["average", "ward", "complete", "single"], case_sensitive=False),
    help="How the dendrogram joins clusters.  [default: average]",
)
@click.option("--targets", is_flag=True, help="For LIBSVM: the labels are numbers to predict.")
def gram(
    data: str,
    columns: str | None,
    output: str | None,
    to: str | None,
    plot: str | None,
    dendrogram: str | None,
    linkage: str | None,
    targets: bool,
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
    check_outputs([data, columns], output, plot, dendrogram)
    kind = to or (
        "csv" if output in (None, "-") else _KIND_OF_SUFFIX.get(Path(str(output)).suffix.lower())
    )
    if kind is None:
        raise click.UsageError(f"{output} is not a .npy, .csv, .tsv or .libsvm file. Pass --to.")
    if kind == "npy" and output in (None, "-") and sys.stdout.isatty():
        raise click.UsageError("A .npy file cannot be shown on a terminal. Pass -o K.npy.")
    if dendrogram and columns:
        raise click.UsageError("--dendrogram compares DATA with itself, so it takes no COLUMNS.")
    if linkage and not dendrogram:
        raise click.UsageError("--linkage is for the tree. Add --dendrogram tree.png.")
    measure = measuring.build(plain=True)
    rows, others = reading.load(data, columns, measure)
    size = len(rows) * len(others or rows) * np.dtype(measure.dtype).itemsize
    is_file = output not in (None, "-") and (
        Path(str(output)).is_file() or not Path(str(output)).exists()
    )
    can_be_on_disk = kind == "npy" and is_file
    matrix = (
        None if can_be_on_disk and size > _working_memory() else _in_memory(measure, rows, others)
    )
    if matrix is not None:
        if output or to or not (plot or dendrogram):
            _write(output, kind, matrix, rows, others or rows, targets)
    elif can_be_on_disk:
        matrix = _fill_on_disk(str(output), measure, rows, others, size)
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
        save_picture(plot, ax, describe(measure))
    if dendrogram:
        ax = plotting().dendrogram(
            matrix,
            rows.groups,
            rows.captions,
            method=linkage or "average",
            is_kernel=measure.is_kernel,
        )
        save_picture(dendrogram, ax, describe(measure))


def _working_memory() -> float:
    from sklearn import get_config

    return float(get_config()["working_memory"] * 2**20)


def _in_memory(measure: Measure, rows: Texts, others: Texts | None) -> NDArray[Any] | None:
    """The matrix, or None if there is no room for it."""
    try:
        with naming_texts(X=rows, Y=others or rows):
            return measure(rows.texts, others.texts if others else None)
    except MemoryError as error:
        if "out=" not in str(error):
            raise
        return None


def _fill_on_disk(
    path: str, measure: Measure, rows: Texts, others: Texts | None, size: int
) -> NDArray[Any]:
    with whole_file(path) as partial:
        # A memory map that runs out of disk kills the process without a word.
        if size > (free := shutil.disk_usage(partial).free):
            raise ValueError(
                f"{path} would take {size / 1e9:,.1f} GB, and the disk has {free / 1e9:,.1f} GB. "
                f"Pass --dtype float32 for half, or find the best pairs with 'gramian nearest'."
            )
        shape = (len(rows), len(others or rows))
        mapped = np.lib.format.open_memmap(partial, "w+", measure.dtype, shape)
        with naming_texts(X=rows, Y=others or rows):
            measure(rows.texts, others.texts if others else None, out=mapped)
        mapped.flush()
        # Windows cannot rename a file that is mapped.
        del mapped
    matrix: NDArray[Any] = np.load(path, mmap_mode="r")
    return matrix


def _write(
    path: str | None, kind: str, matrix: NDArray[Any], rows: Texts, columns: Texts, targets: bool
) -> None:
    if kind == "npy":
        write_array(path, matrix)
        return
    cells = (_numbers(row) for row in progress(matrix, "writing"))
    if kind == "csv":
        named = ([name, *row] for name, row in zip(rows.names, cells, strict=True))
        write_table(path, ["name", *columns.names], named, align=False)
        return
    labels = (
        label_numbers(rows.labels, columns.labels or [], targets)
        if rows.labels
        else ["0"] * len(rows)
    )
    with text_output(path) as out:
        for number, (label, row) in enumerate(zip(labels, cells, strict=True), 1):
            values = " ".join(f"{j}:{value!s}" for j, value in enumerate(row, 1))
            out.write(f"{label} 0:{number} {values}\n")


def _numbers(row: NDArray[Any]) -> list[object]:
    """Numbers that print in the fewest digits that read back exactly."""
    if (row % 1 == 0).all() and np.abs(row).max() < 2**53:
        return list(row.astype(np.int64).tolist())
    return list(row.tolist() if row.dtype == np.float64 else row)
