"""Names beside their points, moved apart each time that the axes are drawn."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation
from numpy.typing import NDArray

from gramian.plot._common import shortened
from gramian.plot._fonts import plain

# Lengths are in points.
_FONT_SIZE = 8.5
_DOT = 3.5
_GAP = 1.2
_RADII = np.arange(5, 170, 4.0)
_NEEDS_A_LINE = 8
_ANGLES = np.radians(np.arange(0, 360, 15))
# In a denser cloud no name would find room, so there names may cover points.
_MOST_AVOIDED = 300


class Names(Artist):
    """Draws nothing itself. It comes first in the drawing order and places the names."""

    zorder = -100

    def __init__(self, ax: Axes, points: NDArray[np.float64]) -> None:
        super().__init__()
        self._ax = ax
        self._points = points if len(points) <= _MOST_AVOIDED else points[:0]
        self._radii = _RADII if len(points) <= _MOST_AVOIDED else _RADII[:2]
        self._names: list[Annotation] = []
        self._lines = LineCollection([], linewidths=0.5, alpha=0.45, zorder=1)
        for artist in (self, self._lines):
            artist.set_in_layout(False)
        ax.add_collection(self._lines, autolim=False)
        ax.add_artist(self)

    def add(
        self, text: str, point: NDArray[np.float64], colour: str, weight: str = "normal"
    ) -> None:
        name = self._ax.annotate(
            shortened(text),
            (point[0], point[1]),
            (0, 0),
            textcoords="offset points",
            **plain([text]),
        )
        name.set(color=colour, weight=weight, size=_FONT_SIZE, ha="center", va="center", zorder=4)
        name.set_in_layout(False)
        self._names.append(name)

    def draw(self, renderer: RendererBase) -> None:
        pixels = float(renderer.points_to_pixels(1.0))  # type: ignore[arg-type]
        frame = self._ax.bbox.get_points() / pixels
        to_points = self._ax.transData.transform
        # Each box is its centre and its half sizes.
        centres = to_points(self._points) / pixels
        halves = np.full_like(centres, _DOT)
        lines, colours = [], []
        for name in self._names:
            anchor = to_points(np.array(name.xy)) / pixels
            name.set_visible(bool(np.all((frame[0] <= anchor) & (anchor <= frame[1]))))
            if not name.get_visible():
                continue
            half = np.array(name.get_window_extent(renderer).size) / pixels / 2 + _GAP
            places, ends = _places(anchor, half, self._radii)
            inside = np.all((frame[0] <= places - half) & (places + half <= frame[1]), axis=1)
            touching = np.abs(places[:, None] - centres) < half + halves
            free = np.flatnonzero(inside & ~touching.all(axis=2).any(axis=1))
            name.set_visible(bool(free.size))
            if not free.size:
                continue
            place, end = places[free[0]], ends[free[0]]
            name.set_position(tuple(place - anchor))
            centres, halves = np.vstack([centres, place]), np.vstack([halves, half])
            if np.linalg.norm(end - anchor) > _NEEDS_A_LINE:
                lines.append(
                    self._ax.transData.inverted().transform(np.array([anchor, end]) * pixels)
                )
                colours.append(name.get_color())
        self._lines.set(segments=lines, color=colours)


def _places(
    anchor: NDArray[np.float64], half: NDArray[np.float64], radii: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Centres for a box, nearest first, and where on its edge a line from `anchor` ends."""
    angles = _ANGLES[np.argsort(np.abs(np.sin(_ANGLES)).round(6), kind="stable")]
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    ends = anchor + radii[:, None, None] * directions
    places = ends + half * np.clip(directions * (4, 1.5), -1, 1)
    return places.reshape(-1, 2), ends.reshape(-1, 2)
