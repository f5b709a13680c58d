"""Text in any script, as far as some installed font has its letters."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.ft2font import FT2Font


def plain(texts: Iterable[str]) -> dict[str, Any]:
    """The settings for users' text, which is never TeX."""
    settings: dict[str, Any] = {"parse_math": False, "usetex": False}
    letters = {ord(letter) for text in texts if not text.isascii() for letter in text}
    if not letters:
        return settings
    missing = letters - _letters_of(font_manager.findfont(font_manager.FontProperties()))
    families = list(matplotlib.rcParams["font.family"])
    for name, file in _installed() if missing else ():
        if found := missing & _letters_of(file):
            families.append(name)
            if not (missing := missing - found):
                break
    return settings | {"fontfamily": families}


def title(ax: Axes, text: str) -> Axes:
    """Give a picture a title, in any script. It is never read as TeX.

    Examples
    --------
    >>> from gramian.plot import matrix
    >>> title(matrix([[1, 0], [0, 1]]), "From $5 to $6").get_title("left")
    'From $5 to $6'
    """
    line = "".join(letter if letter.isprintable() else " " for letter in text)
    ax.set_title(line, fontsize=10, loc="left", **plain([line]))
    return ax


def _installed() -> list[tuple[str, str]]:
    """One upright font of each family. Matplotlib's own have placeholders and mathematics."""
    fonts = font_manager.fontManager.ttflist
    usual = (f for f in fonts if f.style == "normal" and "mpl-data" not in f.fname)
    by_weight = sorted(usual, key=lambda font: font.weight in (400, "normal"))
    families = {font.name: font.fname for font in by_weight}
    return sorted(families.items(), key=lambda font: ("Sans" not in font[0], font[0]))


@cache
def _letters_of(file: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):
        return frozenset(FT2Font(str(file)).get_charmap())
    return frozenset()
