"""`gramian embed`."""

from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from gramian._cli.input import Reading, reading_options
from gramian._cli.measuring import Measuring, measure_options
from gramian._cli.messages import note, solving
from gramian._cli.options import Command
from gramian._cli.output import check_outputs, plotting, save_picture, write_array, write_table
from gramian._cli.overlap import apart
from gramian._cli.space import NYSTROEM_HELP, Space, precision_for


@reading_options
@measure_options
@click.command(cls=Command)
@click.argument("data")
@click.argument("new", required=False)
@click.option(
    "-d",
    "--components",
    type=click.IntRange(1),
    default=2,
    metavar="N",
    help="Coordinates for each text.  [default: 2]",
)
@click.option("--nystroem", type=click.IntRange(1), metavar="N", help=NYSTROEM_HELP)
@click.option("--plot", metavar="FILE", help="Draw the first two, as .png, .svg or .pdf.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="A .csv, .tsv or .npy file.  [default: CSV on standard output]",
)
def embed(
    data: str,
    new: str | None,
    components: int,
    nystroem: int | None,
    plot: str | None,
    output: str | None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Find the kernel PCA coordinates of the texts of DATA.

    The texts of NEW are placed in the same space without changing it, and come last. A divergence
    is first turned into a kernel, as by --definite clip.

    \b
    Examples:
      gramian embed novels/ anonymous.txt --plot map.png
      gramian embed words.txt -n 2-4 -d 50 --nystroem 1000 -o vectors.npy
    """
    check_outputs([data, new], output, plot)
    if plot and components < 2:
        raise click.UsageError("--plot needs two components or more.")
    known, unseen = apart(*reading.load(data, new, measuring.build()))
    if components > min(len(known), nystroem or len(known)):
        limit = f"{len(known)} text(s)" if components > len(known) else f"{nystroem} landmark(s)"
        raise ValueError(f"{limit} cannot give {components} components. Lower --components.")
    space = Space(measuring.build(dtype=precision_for(len(known))), nystroem, measuring.seed)
    matrix = space.fit_transform(known.texts)
    pca = _analysis(space.is_dense, len(known), components, measuring.seed)
    variance = _total_variance(matrix, space.is_dense)
    with solving("finding components"):
        parts = [pca.fit_transform(matrix)]
    explained = np.minimum(parts[0].var(axis=0, dtype=np.float64) / max(variance, 1e-300), 1)
    shares = ", ".join(f"{share:.1%}" for share in explained[:3]) + ", ..." * (components > 3)
    note(f"The components explain {min(explained.sum(), 1):.1%} of the variance: {shares}.")
    parts += map(pca.transform, space.transform(unseen.texts if unseen else []))
    coordinates = np.vstack(parts)

    if output and output.lower().endswith(".npy"):
        write_array(output, coordinates)
    else:
        sets = {"data": known} | ({"new": unseen} if unseen else {})
        starts = (
            (name, label, role)
            for role, texts in sets.items()
            for name, label in zip(texts.names, texts.labels or [""] * len(texts), strict=True)
        )
        rows = ([*start, *row] for start, row in zip(starts, coordinates, strict=True))
        write_table(
            output, ["name", "label", "set", *(f"pc{i + 1}" for i in range(components))], rows
        )
    if plot:
        stars = {"new": coordinates[len(known) :], "new_names": unseen.captions} if unseen else {}
        # The colour already tells the label that a file's path starts with.
        labels = known.groups or [""] * len(known)
        names = map(str.removeprefix, known.captions, (f"{label}/" for label in labels))
        ax = plotting().embedding(parts[0], labels, names, explained=explained, **stars)
        save_picture(plot, ax, space.description)


def _total_variance(matrix: NDArray[Any], is_kernel: bool) -> float:
    """The texts' mean squared distance from their centre."""
    if is_kernel:
        return float(matrix.diagonal().mean(dtype=np.float64) - matrix.mean(dtype=np.float64))
    centre = matrix.mean(axis=0, dtype=np.float64)
    squares = np.einsum("ij,ij->", matrix, matrix, dtype=np.float64)
    return float(squares / len(matrix) - centre @ centre)


def _analysis(is_dense: bool, count: int, components: int, seed: int) -> Any:
    from sklearn.decomposition import PCA, KernelPCA

    if not is_dense:
        return PCA(components, svd_solver="covariance_eigh", copy=False)
    solver = "arpack" if count > max(500, 10 * components) else "dense"
    return KernelPCA(
        components, kernel="precomputed", eigen_solver=solver, random_state=seed, copy_X=False
    )
