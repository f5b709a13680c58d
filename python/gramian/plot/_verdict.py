"""One text's scores, beside what strangers and true authors score."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from gramian._authorship.verifier import Verifier
from gramian.plot import _common
from gramian.plot._common import GREY, INK, PLAIN, shortened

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
    row = np.asarray(scores, dtype=np.float64).squeeze()
    if row.shape != verifier.classes_.shape:
        raise ValueError(
            f"scores has shape {np.shape(scores)}, but must be one row of decision_function, "
            f"with {len(verifier.classes_):,} candidates."
        )
    best = np.argsort(-row, kind="stable")[:_MOST_CANDIDATES]
    ax = ax or _common.new_axes(8, 1.9 + 0.3 * len(best))
    colours = [_PASSES if row[i] >= verifier.threshold_ else GREY for i in best]
    ax.barh(range(len(best)), row[best], 0.7, color=colours)
    ticks = {float(y): shortened(str(verifier.classes_[i])) for y, i in enumerate(best)}
    references = [
        ("known works, as strangers", verifier.stranger_scores_, "#d55e00"),
        ("known works, own author", verifier.own_scores_, _PASSES),
    ]
    for title, values, colour in references:
        if len(values):
            y = max(ticks) + 1.5
            jitter = np.random.default_rng(0).uniform(-0.35, 0.35, len(values))
            ax.scatter(values, y + jitter, s=12, c=colour, alpha=0.6, lw=0)
            ticks[y] = title
    ax.axvline(verifier.threshold_, c=INK, lw=1, ls="--")
    ax.set(xlim=(0, 1), ylim=(max(ticks) + 0.8, -0.7))
    ax.set_xlabel(f"score (dashed: the threshold, {verifier.threshold_:.2f})")
    ax.set_yticks(list(ticks), list(ticks.values()), fontsize=9, **PLAIN)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
