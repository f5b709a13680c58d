"""What the pictures share: their input checks, colours and text."""

import colorsys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from gramian._runtime.errors import InputError
from gramian.plot._fonts import plain

GREY = "#8a8a8a"
INK = "#222222"
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#b5508f", "#c28a00", "#5e3c99", "#2a9fc9", "#8c510a"),
    *("#6b8e23", "#c1121f", "#1b3a5c"),
)
_MARKERS = "os^DvP<X>h"
_LONGEST_TEXT = 32
LONGEST_LEGEND = 40


def new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def as_matrix(name: str, values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != 2 or not array.size or array.dtype.kind not in "fiub":
        raise InputError(
            f"{name} must be a 2-D array of numbers that is not empty, but has shape "
            f"{array.shape} and dtype {array.dtype}. For strings X and a measure m, pass m(X)."
        )
    if not np.isfinite([array.min(), array.max()]).all():
        raise InputError(f"{name} holds NaN or infinity.")
    return array


def as_texts(name: str, values: Iterable[object] | None, count: int) -> list[str] | None:
    if values is None:
        return None
    texts = ["" if value is None else str(value) for value in values]
    if len(texts) != count:
        raise InputError(f"{name} has {len(texts):,} entries, but needs {count:,}, one a string.")
    return texts


def shortened(text: str) -> str:
    line = "".join(c if c.isprintable() else "\ufffd" for c in " ".join(text.split()))
    return line if len(line) <= _LONGEST_TEXT else f"{line[: _LONGEST_TEXT - 1]}…"


def is_similarity(square: NDArray[Any]) -> bool:
    """Whether strings score more with themselves than with the others."""
    return bool(square.diagonal().mean() >= square.mean())


def styles(labels: Iterable[str]) -> dict[str, tuple[str, str]]:
    """A colour of its own for each label, and grey for none.

    Past the first few, two colours can be hard to tell apart, so each label has a marker too.
    """
    pairs = zip(chain(COLOURS, _more_colours()), cycle(_MARKERS))
    return dict(zip(sorted(set(labels) - {""}), pairs, strict=False)) | {"": (GREY, "o")}


def _more_colours() -> Iterator[str]:
    """Steps of an irrational share of the hues and of the shades never come back to one colour."""
    for step in count():
        yield to_hex(colorsys.hls_to_rgb(step * 0.618034 % 1, 0.28 + step * 0.414214 % 1 / 4, 0.7))


def add_legend(ax: Axes, entries: Sequence[tuple[str, str, str]]) -> None:
    """A legend beside the axes, of (text, colour, marker), unless it would swamp them."""
    if not 0 < len(entries) <= LONGEST_LEGEND:
        return
    side = "right" if ax.yaxis.get_ticks_position() == "right" else "left"
    handles = [Line2D([], [], color=colour, marker=marker, ls="") for _, colour, marker in entries]
    # The texts are set afterwards because a legend drops those that start with "_".
    legend = ax.legend(
        handles,
        ["?"] * len(handles),
        loc="upper left" if side == "left" else "upper right",
        bbox_to_anchor=(1.01, 1) if side == "left" else (-0.01, 1),
        borderaxespad=0,
        handletextpad=0.2,
        frameon=False,
        fontsize=9 if len(entries) <= 25 else 7,
    )
    for text, (words, _, _) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=shortened(words), **plain([words]))
