"""A consensus tree with the support of each group."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from gramian._runtime.errors import InputTypeError
from gramian._trees.tree import ConsensusTree
from gramian.plot import _common
from gramian.plot._common import GREY, INK
from gramian.plot._dendrogram import MOST_NAMES, axes_for_leaves, name_leaves


def tree(
    consensus: ConsensusTree, labels: Iterable[object] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw a tree with each group's support in percent, and to scale if its branches have lengths.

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
    rows: dict[tuple[int, ...], float] = {(leaf,): row for row, leaf in enumerate(leaves)}

    def colour(group: tuple[int, ...]) -> str:
        kinds = {groups[i] for i in group}
        return styles[kinds.pop()][0] if len(kinds) == 1 else GREY

    depths = _depths(consensus, branches)
    lines = []
    colours: list[str] = []
    for group, children in branches.items():
        x, ys = depths[group], [rows[child] for child in children]
        rows[group] = (min(ys) + max(ys)) / 2
        lines += [[(depths[child], rows[child]), (x, rows[child])] for child in children]
        lines.append([(x, min(ys)), (x, max(ys))])
        colours += map(colour, [*children, group])
        if group in consensus.support and count <= MOST_NAMES:
            percent, place = f"{100 * consensus.support[group]:.0f}", (x, rows[group])
            beside: Any = (
                {"xytext": (-2, 2), "ha": "right"} if consensus.lengths else {"xytext": (2, 2)}
            )
            ax.annotate(percent, place, textcoords="offset points", size=7, c=INK, **beside)
    width = 1.3 if count <= MOST_NAMES else 0.5
    ax.add_collection(LineCollection(lines, colors=colours, lw=width, capstyle="projecting"))
    far = max(depths.values()) or 1.0
    ax.set(xlim=(0, 1.02 * far), ylim=(count - 0.3, -0.7), yticks=[])
    ax.spines[:].set_visible(False)
    caption = "numbers: the percentage of rounds that found the group"
    if consensus.lengths:
        dotted = [[(depths[leaf,], row), (1.02 * far, row)] for row, leaf in enumerate(leaves)]
        ax.add_collection(LineCollection(dotted, colors=GREY, lw=0.4, ls=":"))
        ax.set_xlim(left=-0.02 * far)
        ax.yaxis.tick_right()
        ax.spines["bottom"].set_visible(True)
        ax.tick_params(axis="x", labelsize=8)
        caption = f"distance from the midpoint; {caption}"
    else:
        ax.set_xticks([])
    ax.set_xlabel(caption, fontsize=9)
    name_leaves(ax, leaves, list(consensus.names), groups, edge=bool(consensus.lengths))
    return ax


def _depths(
    consensus: ConsensusTree, branches: dict[tuple[int, ...], list[tuple[int, ...]]]
) -> dict[tuple[int, ...], float]:
    """Each node's distance from the root or, without lengths, its steps from the leaves."""
    if consensus.lengths:
        depths = {tuple(range(len(consensus.names))): 0.0}
        for group, children in reversed(branches.items()):
            depths |= {child: depths[group] + consensus.lengths[child] for child in children}
        return depths
    depths = {(leaf,): 0.0 for leaf in range(len(consensus.names))}
    for group, children in branches.items():
        depths[group] = 1 + max(depths[child] for child in children)
    return depths
