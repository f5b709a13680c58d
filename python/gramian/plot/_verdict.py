"""One text's scores, beside what strangers and true authors score."""

import html
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from gramian._authorship.verifier import Verifier
from gramian._runtime.errors import InputError
from gramian.plot import _common
from gramian.plot._common import GREY, INK, shortened
from gramian.plot._fonts import plain

_MOST_CANDIDATES = 6
_PASSES = "#0072b2"


def verdict(verifier: Verifier, scores: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw a text's six best candidates and the threshold, above the known works' own scores.

    The more the two rows of dots overlap, the less the verifier can tell on these works.

    Parameters
    ----------
    verifier : Verifier
        Fitted.
    scores : array of shape (candidates,)
        The text's row of ``verifier.decision_function``.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import gramian as gr
    >>> texts = [f"{word} {other} " * 2000 for word in "abcdefgh" for other in "yz"]
    >>> verifier = gr.Verifier().fit(texts, [text[0] for text in texts])
    >>> ax = verdict(verifier, verifier.decision_function(["c x " * 2000])[0])
    >>> ax.get_yticklabels()[0].get_text()
    'c'
    """
    rows = _rows(verifier, scores)
    ax = ax or _common.new_axes(8, 1.0 + 0.3 * rows[-1].y)
    for row in rows:
        if row.is_bar:
            ax.barh(row.y, row.values, 0.7, color=row.colour)
        else:
            ax.scatter(row.values, row.heights(), s=12, c=row.colour, alpha=0.6, lw=0)
    ax.axvline(verifier.threshold_, c=INK, lw=1, ls="--")
    ax.set(xlim=(0, 1), ylim=(rows[-1].y + 0.8, -0.7), xlabel=_axis_title(verifier))
    ax.set_yticks(
        [row.y for row in rows],
        [row.title for row in rows],
        fontsize=9,
        **plain(row.title for row in rows),
    )
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def verdict_svg(verifier: Verifier, scores: ArrayLike) -> str:
    """The same picture for a page. Names stay text, for the browser to find a font for.

    Matplotlib does that only under settings and warning filters that the whole process shares.
    """
    rows = _rows(verifier, scores)
    left, width, step, top = 230, 550, 28, 20
    bottom, threshold = top + step * (rows[-1].y + 0.8), left + width * verifier.threshold_
    shapes = [
        f'<path d="M{left} 0V{bottom:g}h{width}" fill="none" stroke="{INK}"/>',
        f'<path d="M{threshold:.1f} 0V{bottom:g}" stroke="{INK}" stroke-dasharray="5 3"/>',
    ]
    texts = [(left + width * x / 5, bottom + 16, "middle", f"{x / 5:.1f}") for x in range(6)]
    texts.append((left + width / 2, bottom + 36, "middle", _axis_title(verifier)))
    for row in rows:
        texts.append((left - 8, top + step * row.y + 4, "end", row.title))
        for value, height in zip(row.values, top + step * row.heights(), strict=True):
            bar = f'rect x="{left}" y="{height - 10:g}" width="{width * value:.1f}" height="20"'
            dot = f'circle cx="{left + width * value:.1f}" cy="{height:.1f}" r="2.5" opacity=".6"'
            shapes.insert(0, f'<{bar if row.is_bar else dot} fill="{row.colour}"/>')
    shapes += (
        f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{html.escape(words)}</text>'
        for x, y, anchor, words in texts
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="800" height="{bottom + 44:g}" '
        f'font-family="sans-serif" font-size="13">{"".join(shapes)}</svg>'
    )


class _Row(NamedTuple):
    y: float
    title: str
    values: NDArray[np.float64]
    colour: str
    is_bar: bool

    def heights(self) -> NDArray[np.float64]:
        jitter = np.random.default_rng(0).uniform(-0.35, 0.35, len(self.values))
        return self.y + jitter * (not self.is_bar)


def _rows(verifier: Verifier, scores: ArrayLike) -> list[_Row]:
    """A bar for each of the best candidates, and then the dots of the known works."""
    values = np.asarray(scores, dtype=np.float64).squeeze()
    if values.shape != verifier.classes_.shape:
        raise InputError(
            f"scores has shape {np.shape(scores)}, but must be one row of decision_function, "
            f"with {len(verifier.classes_):,} candidates."
        )
    rows = []
    for y, i in enumerate(np.argsort(-values, kind="stable")[:_MOST_CANDIDATES]):
        colour = _PASSES if values[i] >= verifier.threshold_ else GREY
        rows.append(_Row(y, shortened(str(verifier.classes_[i])), values[[i]], colour, True))
    for title, known, colour in (
        ("known works, as strangers", verifier.stranger_scores_, "#d55e00"),
        ("known works, own author", verifier.own_scores_, _PASSES),
    ):
        if len(known):
            rows.append(_Row(rows[-1].y + 1.5, title, known, colour, False))
    return rows


def _axis_title(verifier: Verifier) -> str:
    return f"score (dashed: the threshold, {verifier.threshold_:.2f})"
