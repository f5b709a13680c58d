"""A consensus tree with the support of each group."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from gramian._runtime.errors import InputTypeError
from gramian._trees.consensus import ConsensusTree
from gramian.plot import _common
from gramian.plot._common import GREY, INK
from gramian.plot._dendrogram import MOST_NAMES, axes_for_leaves, name_leaves


def tree(
    consensus: ConsensusTree, labels: Iterable[object] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw a consensus tree. Each group shows its support in percent; lengths mean nothing.

    Parameters
    ----------
    consensus : ConsensusTree
    labels : iterable, optional
        One for each text. A branch of one label has that label's colour.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure as tall as the leaves need.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import gramian as gr
    >>> ax = tree(gr.consensus_tree(["a b c d e", "v w x y z", "a b c d e e"]))
    >>> [text.get_text() for text in ax.texts]
    ['100']
    """
    if not isinstance(consensus, ConsensusTree):
        raise InputTypeError(
            "consensus must come from consensus_tree. For a matrix, use dendrogram."
        )
    count, branches = len(consensus.names), consensus.branches()
    groups = _common.as_texts("labels", labels, count) or [""] * count
    ax, styles = ax or axes_for_leaves(count), _common.styles(groups)

    leaves: list[int] = []
    pending = [tuple(range(count))]
    while pending:
        group = pending.pop()
        pending += reversed(branches.get(group, []))
        leaves += group if len(group) == 1 else ()
    places: dict[tuple[int, ...], tuple[float, float]]
    places = {(leaf,): (0, row) for row, leaf in enumerate(leaves)}

    def colour(group: tuple[int, ...]) -> str:
        kinds = {groups[i] for i in group}
        return styles[kinds.pop()][0] if len(kinds) == 1 else GREY

    lines = []
    colours: list[str] = []
    for group, children in branches.items():
        xs, ys = zip(*(places[child] for child in children), strict=True)
        x = max(xs) + 1
        places[group] = (x, (min(ys) + max(ys)) / 2)
        lines += [[(start, y), (x, y)] for start, y in zip(xs, ys, strict=True)]
        lines.append([(x, min(ys)), (x, max(ys))])
        colours += map(colour, [*children, group])
        if group in consensus.support and count <= MOST_NAMES:
            percent = f"{100 * consensus.support[group]:.0f}"
            ax.annotate(percent, places[group], (2, 2), textcoords="offset points", size=7, c=INK)
    width = 1.3 if count <= MOST_NAMES else 0.5
    ax.add_collection(LineCollection(lines, colors=colours, lw=width, capstyle="projecting"))
    ax.set(xlim=(0, 1.02 * x), ylim=(count - 0.3, -0.7), xticks=[], yticks=[])
    ax.set_xlabel("numbers: the percentage of rounds that found the group", fontsize=9)
    name_leaves(ax, leaves, list(consensus.names), groups)
    ax.spines[:].set_visible(False)
    return ax
