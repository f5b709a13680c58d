"""`gramian demo`: a first look, on built-in names."""

import importlib.util
import tempfile
from pathlib import Path

import click
import numpy as np

import gramian
from gramian._cli.output import aligned, plotting, save_picture

# fmt: off
NAMES = (
    "bouvier patty", "bouvier selma", "brockman kent", "burns charles montgomery", "carlson carl",
    "chalmers gary", "flanders ned", "flanders rod", "flanders todd", "frink prof. john",
    "gumbel barney", "hibbert dr. julius", "krabappel edna", "leonard lenny", "lovejoy helen",
    "lovejoy timothy", "mann otto", "moleman hans", "muntz nelson", "nahasapeemapetilon apu",
    "prince martin", "qumby joe", "riviera dr. nick", "simpson bart", "simpson homer",
    "simpson lisa", "simpson maggie", "simpson marge", "skinner agnes", "skinner seymour",
    "smithers waylon", "sylack moe", "van houten luann", "van houten milhouse", "wiggum clancy",
    "wiggum ralph",
)
# fmt: on
_FAMILIES = ("Bouvier", "Flanders", "Lovejoy", "Simpson", "Skinner", "van Houten", "Wiggum")
_LABELS = [next((f for f in _FAMILIES if name.startswith(f.lower())), "") for name in NAMES]
_UNSEEN = (
    *("bouvier jacqueline", "flanders maude", "lovejoy jessica", "simpson abe"),
    *("skinner sheldon", "van houten kirk", "wiggum sarah"),
)
_FIGURES = ("matrix.png", "embedding.png", "families.png", "dendrogram.png")
_SHADES = " .:o#"


@click.command()
@click.argument("names", nargs=-1)
@click.option(
    "-o",
    "--output",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to draw the figures.  [default: a new temporary folder]",
)
@click.option("--force", is_flag=True, help="Replace figures that are already in FOLDER.")
def demo(names: tuple[str, ...], output: Path | None, force: bool) -> None:
    """Show how alike 36 names are, and where NAMES that were never seen belong.

    The names are those of C. Bauckhage's note "Intersection String Kernels for Language
    Processing". With Matplotlib installed, its figures are drawn too.

    \b
    Examples:
      gramian demo
      gramian demo "mona simpson" -o figures
    """
    if output and not force and (there := [f for f in _FIGURES if (output / f).exists()]):
        raise ValueError(f"{output / there[0]} exists. Pass --force, or choose another folder.")
    unseen = [name.lower() for name in names] or list(_UNSEEN)
    kernel = gramian.Intersection(n=2, normalize=True)
    click.echo("How alike are 36 names? By the pairs of letters that they share:\n")
    for name, row in zip(NAMES, kernel.fit_transform(NAMES), strict=True):
        shades = (_SHADES[min(int(value * 8), len(_SHADES) - 1)] for value in row)
        click.echo(f"{name:>24} {' '.join(shades)}".rstrip())
    click.echo("\n# marks a similarity of 0.5 or more. Each block on the diagonal is a family.")
    click.echo("\nWhere does a name belong that was never seen?\n")
    values, indices = kernel.nearest(unseen, k=1)
    rows = [
        [name, NAMES[i] if value else "(none)", value, _LABELS[i] if value else ""]
        for name, (i,), (value,) in zip(unseen, indices, values, strict=True)
    ]
    click.echo(aligned([["new name", "nearest", "similarity", "family"], *rows]))
    click.echo(
        "\nIn Python:\n\n"
        "    k = gramian.Intersection(n=2, normalize=True)\n"
        "    K = k.fit_transform(names)\n"
        "    values, indices = k.nearest(new_names, k=1)\n"
    )
    if importlib.util.find_spec("matplotlib") is None and output is None:
        click.echo("For the figures, run 'pip install matplotlib' and then 'gramian demo' again.")
        return
    plotting()
    folder = output or Path(tempfile.mkdtemp(prefix="gramian-demo-"))
    folder.mkdir(parents=True, exist_ok=True)
    _draw(folder, unseen)


def _draw(folder: Path, unseen: list[str]) -> None:
    from sklearn.decomposition import KernelPCA
    from sklearn.pipeline import make_pipeline

    plot = plotting()
    matrix = gramian.Intersection(n=2, normalize=True)(NAMES)
    # A plane has room for three families. Seven components, fanned out, show all seven.
    angles = np.linspace(0, 2 * np.pi, len(_FAMILIES), endpoint=False)
    fan = np.column_stack([np.cos(angles), np.sin(angles)])
    maps = []
    for kernel, directions in (
        (gramian.Intersection(n=2), np.eye(2)),
        (gramian.Intersection(n=(2, 3), normalize=True), fan),
    ):
        pca = make_pipeline(kernel, KernelPCA(len(directions), kernel="precomputed"))
        points, new = pca.fit_transform(NAMES) @ directions, pca.transform(unseen) @ directions
        maps.append(plot.embedding(points, _LABELS, NAMES, new=new, new_names=unseen))
    maps[1].set(xlabel="", ylabel="", xticks=[], yticks=[])
    pictures = {
        "Shared pairs of letters: seven families": plot.matrix(matrix, _LABELS, NAMES),
        "Kernel PCA of 36 names, and where unseen names land": maps[0],
        "Seven kernel PCA components, fanned out: unseen names land with their families": maps[1],
        "The names as a tree": plot.dendrogram(matrix, _LABELS, NAMES),
    }
    for file, (title, ax) in zip(_FIGURES, pictures.items(), strict=True):
        save_picture(str(folder / file), ax, title)
