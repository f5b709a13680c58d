"""Points in the plane, coloured by label and named."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from gramian._runtime.errors import InputError
from gramian.plot import _common
from gramian.plot._common import INK
from gramian.plot._names import Names

_MOST_NAMES = 150
# A coloured cloud says more without names strewn over it.
_MOST_NAMES_IN_COLOUR = 100


def embedding(
    coordinates: ArrayLike,
    labels: Iterable[object] | None = None,
    names: Iterable[object] | None = None,
    *,
    new: ArrayLike | None = None,
    new_names: Iterable[object] | None = None,
    explained: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw strings as points, with names that never cover each other.

    A name moves aside, on a thin line, until it finds room, and is left out if there is none.
    That is settled each time the figure is drawn, so zooming in brings out more names. Of more
    than 150 strings, an even spread is named; of more than 100 with labels, none is.

    Parameters
    ----------
    coordinates : array of shape (strings, 2 or more)
        As from `KernelPCA`. The first two columns are drawn.
    labels, names : iterable, optional
        One for each string. Each label gets a colour and a marker; an empty one or None is grey.
    new : array of shape (new strings, 2 or more), optional
        Unseen strings in the same space. They are drawn as stars, and named first.
    new_names : iterable, optional
        One for each of `new`.
    explained : array of shape (2 or more,), optional
        Each component's share of the variance, from 0 to 1, for the axes' labels.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = embedding([[0, 0], [1, 2]], names=["US$", "AU$"], new=[[1, 1]], new_names=["NZ$"])
    >>> [text.get_text() for text in ax.texts]
    ['NZ$', 'US$', 'AU$']
    """
    points = _plane("coordinates", coordinates)
    stars = np.empty((0, 2)) if new is None else _plane("new", new)
    groups = _common.as_texts("labels", labels, len(points)) or [""] * len(points)
    texts = _common.as_texts("names", names, len(points))
    star_texts = _common.as_texts("new_names", new_names, len(stars))
    shares = ["", ""]
    if explained is not None:
        ratios = np.asarray(explained, dtype=np.float64).ravel()[:2]
        if len(ratios) < 2 or not np.all((ratios >= 0) & (ratios <= 1 + 1e-6)):
            raise InputError("explained must hold a share from 0 to 1 for each of two components.")
        shares = [f" ({ratio:.1%} of the variance)" for ratio in ratios]
    ax = ax or _common.new_axes(9, 6.5)

    styles = _common.styles(groups)
    size = float(np.clip(15_000 / len(points), 3, 36))
    in_group = np.array(groups, dtype=object)
    # Small groups go on top, where large ones cannot bury them.
    for label in sorted(set(groups), key=lambda g: (g != "", -np.sum(in_group == g), g)):
        colour, marker = styles[label]
        x, y = points[in_group == label].T
        dots = ax.scatter(x, y, s=size, c=colour, marker=marker, lw=0)
        opacity = 0.9 if size > 20 else 0.7 if label else 0.35
        dots.set(alpha=opacity, zorder=2, rasterized=len(points) > 5000)
    legend = [(label, *style) for label, style in styles.items() if label]
    if len(stars):
        star_size = float(np.clip(6000 / len(stars), 12, 130))
        x, y = stars.T
        ax.scatter(x, y, s=star_size, c=INK, marker="*", edgecolors="white", lw=0.5, zorder=3)
        legend.append(("new", INK, "*"))
    _common.add_legend(ax, legend)

    placer = Names(ax, np.vstack([stars, points]))
    if star_texts:
        for i in _spread(stars):
            placer.add(star_texts[i], stars[i], INK, "bold")
    if texts and (len(points) <= _MOST_NAMES_IN_COLOUR or not any(groups)):
        for i in sorted(_spread(points), key=lambda i: not groups[i]):
            placer.add(texts[i], points[i], styles[groups[i]][0] if groups[i] else "#444444")
    ax.margins(0.14 if ax.texts else 0.04)
    ax.set(xlabel=f"component 1{shares[0]}", ylabel=f"component 2{shares[1]}")
    ax.tick_params(labelsize=8, colors="#555555")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color("#999999")
    return ax


def _plane(name: str, coordinates: ArrayLike) -> NDArray[np.float64]:
    points = _common.as_matrix(name, coordinates)
    if points.shape[1] < 2:
        raise InputError(f"{name} has one column, and a picture needs two components.")
    return points[:, :2].astype(np.float64)


def _spread(points: NDArray[np.float64]) -> list[int]:
    """The points to name: each the farthest from those before it."""
    if len(points) <= _MOST_NAMES:
        return list(range(len(points)))
    scaled = points / (np.ptp(points, axis=0) + np.finfo(float).tiny)
    gaps = np.linalg.norm(scaled - scaled.mean(axis=0), axis=1)
    chosen: list[int] = []
    while len(chosen) < _MOST_NAMES and (not chosen or gaps.max() > 0.04):
        chosen.append(int(gaps.argmax()))
        to_last = np.linalg.norm(scaled - scaled[chosen[-1]], axis=1)
        gaps = np.minimum(gaps, to_last) if len(chosen) > 1 else to_last
    return chosen
