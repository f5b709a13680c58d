"""Hierarchical clusters as a tree with its leaves coloured by label."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from gramian._runtime.errors import InputError
from gramian.plot import _common
from gramian.plot._common import COLOURS, GREY, INK, LONGEST_LEGEND, shortened
from gramian.plot._fonts import plain

MOST_NAMES = 200


def dendrogram(
    K: ArrayLike,
    labels: Iterable[object] | None = None,
    names: Iterable[object] | None = None,
    *,
    method: Literal["average", "complete", "single", "ward"] = "average",
    is_kernel: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the tree of hierarchical clusters. A branch of one label has that label's colour.

    A kernel becomes the distance ``√(k(s,s) + k(t,t) − 2·k(s,t))``. A divergence is averaged over
    both directions and, if it has negative values, shifted so that the smallest is 0.

    Parameters
    ----------
    K : array of shape (strings, strings)
        The values of a kernel, a divergence or a distance.
    labels, names : iterable, optional
        One for each string. Up to 200 leaves are named, by their labels if there are no names.
    method : {"average", "complete", "single", "ward"}, default="average"
        SciPy's linkage.
    is_kernel : bool, optional
        Whether larger means more alike. By default the diagonal tells.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure as tall as the leaves need.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = dendrogram([[3, 0, 2], [0, 3, 1], [2, 1, 3]], names=["x", "y", "z"])
    >>> [tick.get_text() for tick in ax.get_yticklabels()]
    ['y', 'x', 'z']
    """
    values = _common.as_matrix("K", K).astype(np.float64)
    count = len(values)
    if values.shape != (count, count) or count < 2:
        raise InputError(
            f"K has shape {values.shape}, but a tree needs m(X) of two or more strings."
        )
    groups = _common.as_texts("labels", labels, count) or [""] * count
    texts = _common.as_texts("names", names, count)
    if is_kernel is None:
        is_kernel = _common.is_similarity(values)
    values = (values + values.T) / 2
    if is_kernel:
        own = values.diagonal()
        values = np.sqrt(np.maximum(own[:, None] + own - 2 * values, 0))
    distances = squareform(values, checks=False)
    merges = hierarchy.linkage(distances - min(distances.min(), 0), method)
    leaves = hierarchy.leaves_list(merges)
    ax = ax or axes_for_leaves(count)

    # Texts are all far from each other, so an axis from 0 would leave the tree in one corner.
    lowest, highest = merges[:, 2].min(), merges[:, 2].max()
    base = max(0.0, lowest - 0.15 * (highest - lowest)) if highest > lowest else 0.0
    styles = _common.styles(groups)
    x, y, kinds = [base] * count, list(np.argsort(leaves).astype(float)), list(groups)
    branches, colours = [], []
    for first, second, height, _ in merges:
        a, b = int(first), int(second)
        kind = kinds[a] if kinds[a] == kinds[b] else ""
        branches += [[(x[i], y[i]), (height, y[i])] for i in (a, b)]
        branches.append([(height, y[a]), (height, y[b])])
        colours += [styles[k][0] if k else GREY for k in (kinds[a], kinds[b], kind)]
        x.append(height)
        y.append((y[a] + y[b]) / 2)
        kinds.append(kind)
    width = 1.3 if count <= MOST_NAMES else 0.5
    ax.add_collection(LineCollection(branches, colors=colours, lw=width, capstyle="projecting"))
    ax.set(xlim=(base, base + 1.02 * (highest - base or 1)), ylim=(count - 0.3, -0.7), yticks=[])
    ax.set_xlabel(f"distance ({method} linkage)")
    name_leaves(ax, leaves.tolist(), texts, groups)
    ax.tick_params(axis="x", labelsize=8)
    ax.spines[["top", "right", "left"]].set_visible(False)
    return ax


def axes_for_leaves(count: int) -> Axes:
    return _common.new_axes(8, max(3, 1 + 0.16 * count) if count <= MOST_NAMES else 8)


def name_leaves(
    ax: Axes, leaves: list[int], texts: list[str] | None, groups: list[str], edge: float = 0
) -> None:
    """`edge` is where the leaves are: 0 on the left of the axes, and 1 on the right."""
    count, styles = len(leaves), _common.styles(groups)
    labels = [label for label in styles if label]
    are_marked = len(labels) > len(COLOURS)
    are_named = all(map(str.__contains__, texts or groups, groups))
    if count <= MOST_NAMES:
        shown = [shortened(texts[i] if texts else groups[i] or str(i)) for i in leaves]
        if not are_named and len(labels) > LONGEST_LEGEND:
            pairs = zip(shown, (groups[i] for i in leaves), strict=True)
            shown = [f"{name} ({shortened(label)})" if label else name for name, label in pairs]
        ax.set_yticks(range(count), shown, fontsize=8.5, **plain(shown))
        for tick, i in zip(ax.get_yticklabels(), leaves, strict=True):
            tick.set_color(styles[groups[i]][0] if groups[i] else INK)
    for label in labels if are_marked else ():
        rows = [row for row, i in enumerate(leaves) if groups[i] == label]
        colour, marker = styles[label]
        beside: Any = {"transform": ax.get_yaxis_transform(), "clip_on": False, "scalex": False}
        ax.plot([edge] * len(rows), rows, marker, c=colour, ms=4, scaley=False, **beside)
    if count > MOST_NAMES or not are_named:
        marks = (styles[label][1] if are_marked else "s" for label in labels)
        _common.add_legend(ax, [(x, styles[x][0], m) for x, m in zip(labels, marks, strict=True)])
    ax.tick_params(axis="y", length=0, pad=6 if are_marked else 3.5)
