"""Which letters of a sequence matter."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from gramian._runtime.errors import InputError
from gramian.plot._common import GREY, INK, as_matrix, new_axes
from gramian.plot._fonts import plain

_BASES = {"A": "#009e73", "C": "#0072b2", "G": "#c28a00", "T": "#d55e00", "U": "#d55e00"}
_RESIDUES = {
    letter: colour
    for letters, colour in {"DE": "#d55e00", "HKR": "#0072b2", "CGNQSTY": "#009e73"}.items()
    for letter in letters
}
# Beyond this, letters are too narrow to read, and the scores are drawn as an area.
_MOST_LETTERS = 400


def positions(
    sequence: str | bytes,
    scores: ArrayLike,
    effects: Mapping[str, ArrayLike] | None = None,
    *,
    first: int = 1,
    ax: Axes | None = None,
) -> Axes:
    """Draw each letter as tall as its score and, below, what every substitution would change.

    Parameters
    ----------
    sequence : str or bytes
    scores : array of shape (len(sequence),)
        From `gramian.position_scores`.
    effects : mapping from letter to array, default=None
        From `gramian.substitution_effects`. Red raises the decision, and blue lowers it.
    first : int, default=1
        The number of the first position.
    ax : matplotlib Axes, default=a new figure
        With `effects`, it becomes the frame of two panels, which are its ``child_axes``.
    """
    text = sequence.decode("latin-1") if isinstance(sequence, bytes) else sequence
    rows = [np.asarray(row, float) for row in (scores, *(effects or {}).values())]
    if not text or {row.shape for row in rows} != {(len(text),)}:
        raise InputError(
            f"sequence has {len(text):,} letters, and scores and each row of effects need a number "
            f"for each. They have the shapes {sorted({row.shape for row in rows})}."
        )
    values, edges = as_matrix("scores or effects", rows), np.arange(len(text) + 1) + first - 0.5
    map_height = min(0.25 * len(rows), 3) if effects else 0
    frame = ax = ax or new_axes(float(np.clip(0.09 * len(text), 7, 20)), 2.2 + map_height)
    split = map_height / (1.8 + map_height)
    if effects:
        frame.set_axis_off()
        ax = frame.inset_axes((0, split + 0.03, 1, 0.97 - split))
    if len(text) <= _MOST_LETTERS:
        _draw_letters(ax, text, values[0], edges)
    else:
        ax.stairs(values[0], edges, fill=True, color="#0072b2")
    low, high = min(values[0].min(), 0), max(values[0].max(), 0)
    margin = 0.04 * (high - low) or 1
    ax.axhline(0, color=GREY, lw=0.5)
    ax.set(xlim=edges[[0, -1]], ylim=(low - margin, high + margin), ylabel="score")
    ax.spines[["top", "right"]].set_visible(False)
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    lowest = ax
    if effects:
        lowest = frame.inset_axes((0, 0, 1, split), sharex=ax)
        ax.tick_params(labelbottom=False)
        _draw_effects(lowest, list(effects), values[1:], edges)
    lowest.set_xlabel("position")
    return frame


def _draw_letters(ax: Axes, text: str, scores: np.ndarray, edges: np.ndarray) -> None:
    colours = _BASES if set(text.upper()) <= {*_BASES, "N"} else _RESIDUES
    outlines = {letter: _outline(letter) for letter in set(text)}
    for letter, score, left in zip(text, scores, edges[:-1], strict=True):
        place = Affine2D().scale(0.9, abs(score)).translate(left + 0.05, min(score, 0))
        colour = colours.get(letter.upper(), INK)
        ax.add_artist(PathPatch(place.transform_path(outlines[letter]), color=colour, lw=0))


def _outline(letter: str) -> Path:
    """A letter that fills the unit square, or that square if it has no shape."""
    font = FontProperties(family="DejaVu Sans Mono", weight="bold")
    if not (letter.isascii() and letter.isprintable() and letter.strip()):
        return Path.unit_rectangle()
    vertices, codes = text_to_path.get_text_path(font, letter.upper(), ismath=False)
    outline = Path(vertices, codes)
    left, bottom, width, height = outline.get_extents().bounds
    return outline.transformed(Affine2D().translate(-left, -bottom).scale(1 / width, 1 / height))


def _draw_effects(ax: Axes, letters: list[str], effects: np.ndarray, edges: np.ndarray) -> None:
    most, extent = np.abs(effects).max() or 1, (edges[0], edges[-1], len(letters) - 0.5, -0.5)
    image = ax.imshow(
        effects,
        "RdBu_r",
        aspect="auto",
        interpolation="nearest",
        vmin=-most,
        vmax=most,
        extent=extent,
    )
    ax.set_yticks(range(len(letters)), letters, fontsize=8, **plain(letters))
    ax.set_ylabel("changed to")
    ax.figure.colorbar(image, ax.inset_axes((1.01, 0, 0.012, 1)), label="effect")
