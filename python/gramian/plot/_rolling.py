"""Each candidate's score along a text, above a band of its segments."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from gramian._authorship.rolling import Rolling
from gramian._runtime.errors import InputTypeError
from gramian.plot import _common
from gramian.plot._common import GREY

_IN_COLOUR = 4


def rolling(found: Rolling, *, ax: Axes | None = None) -> Axes:
    """Draw what `gramian.rolling` found, with each window's scores at its middle.

    The labels of the segments and their closest rivals are in colour, and the others grey.

    Parameters
    ----------
    found : Rolling
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import gramian as gr, numpy as np
    >>> found = gr.Rolling(np.arange(2), 1, np.eye(2), np.array(["A", "B"]), [(0, 2, None)])
    >>> [text.get_text() for text in rolling(found).get_legend().get_texts()]
    ['A', 'B', 'nobody named']
    """
    if not isinstance(found, Rolling):
        raise InputTypeError("found must come from gramian.rolling(model, text).")
    ax, labels = ax or _common.new_axes(10, 3.8), found.labels.tolist()
    named = {labels.index(label) for _, _, label in found.segments if label is not None}
    ranked = sorted(range(len(labels)), key=lambda i: (i not in named, -found.scores[:, i].max()))
    shown = sorted(ranked[: max(_IN_COLOUR, len(named))])
    styles = _common.styles(str(labels[i]) for i in shown)
    middles = found.starts + found.size / 2
    if others := np.setdiff1d(ranked, shown).tolist():
        ax.plot(middles, found.scores[:, others], c=GREY, lw=0.6, alpha=0.4)
    for i in shown:
        marker = "." if len(middles) < 20 else ""
        ax.plot(middles, found.scores[:, i], c=styles[str(labels[i])][0], lw=1.5, marker=marker)
    for start, stop, label in found.segments:
        colour = GREY if label is None else styles[str(label)][0]
        ax.barh(-0.08, stop - start, 0.07, left=start, color=colour)
        if start:
            ax.axvline(start, c=GREY, lw=0.8, ls="--")
    legend = [(str(labels[i]), styles[str(labels[i])][0], "s") for i in shown]
    if any(label is None for _, _, label in found.segments):
        legend.append(("nobody named", GREY, "s"))
    _common.add_legend(ax, legend)
    ax.set(xlim=(0, found.segments[-1][1]), ylim=(-0.13, 1.03), yticks=np.linspace(0, 1, 5))
    ax.set(xlabel="position in the text", ylabel="score of the window")
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.tick_params(labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
