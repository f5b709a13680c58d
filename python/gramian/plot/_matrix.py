"""A matrix as an image, ordered and marked by label."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike, NDArray

from gramian.plot import _common
from gramian.plot._common import shortened
from gramian.plot._fonts import plain

_MOST_CELLS = 1000
_MOST_TICKS = 60
_OUTLINE = "#d55e00"


def matrix(
    K: ArrayLike,
    labels: Iterable[object] | None = None,
    names: Iterable[object] | None = None,
    *,
    column_labels: Iterable[object] | None = None,
    column_names: Iterable[object] | None = None,
    is_kernel: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a matrix with the strings of each label together, and a frame around their block.

    Darker is more alike. The colours span the cells off the diagonal, since a string's value with
    itself would drown the others. Past 1,000 rows or columns, neighbouring cells are averaged.

    Parameters
    ----------
    K : array of shape (rows, columns)
        The values of a kernel or a divergence.
    labels, names : iterable, optional
        One for each row. Blocks are in the order of their labels. A row whose label is empty or
        None is in no block; if there is one, all keep the order in which they first appear. Up to
        60 names are shown; past that, the labels are.
    column_labels, column_names : iterable, optional
        One for each column. Without either, a square matrix has those of its rows.
    is_kernel : bool, optional
        Whether larger means more alike. By default a square matrix's diagonal tells, and any
        other is taken for a kernel.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = matrix([[3, 0, 2], [0, 3, 1], [2, 1, 3]], ["a", "b", "a"], ["x", "y", "z"])
    >>> [tick.get_text() for tick in ax.get_yticklabels()]
    ['x', 'z', 'y']
    """
    values = _common.as_matrix("K", K)
    height, width = values.shape
    is_own = height == width and column_labels is None and column_names is None
    rows = _Side(_common.as_texts("labels", labels, height), "names", names, height)
    columns = rows
    if not is_own:
        texts = _common.as_texts("column_labels", column_labels, width)
        columns = _Side(texts, "column_names", column_names, width)
    if is_kernel is None:
        is_kernel = not is_own or _common.is_similarity(values)
    ax = ax or _common.new_axes(8.5, 7.5)

    cells = _ordered_means(values, rows.order, columns.order)
    shown = cells[~np.eye(len(cells), dtype=bool)] if is_own and height > 1 else cells.ravel()
    # In a large matrix, a few near-duplicates would otherwise take the whole scale.
    low, high = np.quantile(shown, (0.001, 0.999) if shown.size > 20_000 else (0, 1))
    if low == high:
        low, high = cells.min(), cells.max()
    image = ax.imshow(
        cells,
        cmap="Blues" if is_kernel else "Blues_r",
        vmin=low,
        vmax=high,
        extent=(0, width, height, 0),
        aspect="equal" if 0.5 <= height / width <= 2 else "auto",
        interpolation="nearest" if max(cells.shape) <= 200 else "antialiased",
    )
    beyond = int(cells.min() < low) + 2 * int(cells.max() > high)
    bar = ax.figure.colorbar(
        image,
        ax=ax,
        shrink=0.6,
        aspect=30,
        pad=0.02,
        extend=("neither", "min", "max", "both")[beyond],
    )
    bar.ax.tick_params(labelsize=8)
    for label, (top, bottom) in rows.blocks.items():
        left, right = columns.blocks.get(label, (0, 0))
        if (bottom - top) * (right - left) > 1:
            frame = Rectangle((left, top), right - left, bottom - top, fill=False, zorder=3)
            frame.set(edgecolor=_OUTLINE, lw=1.4 if len(rows.blocks) <= 40 else 0.4, clip_on=False)
            ax.add_patch(frame)
    rows.mark(ax.yaxis, 0, False)
    columns.mark(ax.xaxis, 90, is_own and "" not in (rows.labels or [""]))
    ax.spines[:].set_color("#cccccc")
    return ax


class _Side:
    """The rows or the columns, in the order in which they are drawn."""

    def __init__(
        self, labels: list[str] | None, argument: str, names: Iterable[object] | None, count: int
    ) -> None:
        self.labels = labels
        self.names = _common.as_texts(argument, names, count)
        self.order = np.arange(count)
        self.blocks: dict[str, tuple[int, int]] = {}
        if labels is None:
            return
        first: dict[str, int] = {}
        ranks = [first.setdefault(label, i) if label else i for i, label in enumerate(labels)]
        self.order = np.argsort(labels if all(labels) else ranks, kind="stable")
        start = 0
        for label, members in groupby(labels[i] for i in self.order):
            end = start + len(list(members))
            if label:
                self.blocks[label] = (start, end)
            start = end

    def mark(self, axis: Axis, rotation: int, prefer_labels: bool) -> None:
        count = len(self.order)
        ticks: dict[float, str] = {}
        if self.names and count <= _MOST_TICKS and not prefer_labels:
            ticks = {place + 0.5: self.names[i] for place, i in enumerate(self.order)}
        elif self.blocks:
            # Where the labels of small blocks would overlap, the larger block's is shown.
            for label, (start, end) in sorted(self.blocks.items(), key=lambda b: b[1][0] - b[1][1]):
                if all(abs((start + end) / 2 - taken) >= count / _MOST_TICKS for taken in ticks):
                    ticks[(start + end) / 2] = label
        size = 9 if max(len(ticks), min(count, _MOST_TICKS) * (len(ticks) > 12)) <= 40 else 7
        places = sorted(ticks)
        texts = [shortened(ticks[place]) for place in places]
        axis.set_ticks(places, texts, rotation=rotation, fontsize=size, **plain(texts))
        axis.set_tick_params(length=0 if len(ticks) == count else 2)


def _ordered_means(
    values: NDArray[Any], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[np.float64]:
    """The reordered matrix, shrunk a band at a time, so that a memory map is never copied whole."""
    cuts, edges = (
        np.linspace(0, len(side), min(len(side), _MOST_CELLS) + 1).round().astype(int)
        for side in (rows, columns)
    )
    bands = np.split(rows, cuts[1:-1])
    means = (values[band].mean(axis=0, dtype=np.float64)[columns] for band in bands)
    return np.array([np.add.reduceat(mean, edges[:-1]) / np.diff(edges) for mean in means])
