"""The scores of a linkage, and its threshold."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from gramian._records import Linkage
from gramian._runtime.errors import InputTypeError, Setting
from gramian.plot._common import GREY, INK, new_axes


def link_scores(linkage: Linkage, *, ax: Axes | None = None) -> Axes:
    """Draw how many rows have each score, with the threshold.

    The matches should stand clear of the hump that chance makes. The runners-up show that hump
    even where every row has a match.

    Parameters
    ----------
    linkage : Linkage
        What `link` or `dedupe` returns for ``details=True``.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> from gramian import dedupe
    >>> found = dedupe(["Acme Ltd", "ACME Limited", "Globex"], threshold=0.5, details=True)
    >>> link_scores(found).get_xlabel()
    'score'
    """
    if not isinstance(linkage, Linkage):
        raise InputTypeError(
            Setting("linkage"), " must be what link or dedupe returns for details=True."
        )
    ax = ax or new_axes(7, 3.6)
    edges = np.linspace(0, 1, 51)
    matched, unmatched, runners_up = (
        np.histogram(scores[~np.isnan(scores)], edges)[0]
        for scores in (
            linkage.score[linkage.matched],
            linkage.score[~linkage.matched],
            linkage.runner_up_score,
        )
    )
    label = f"no match ({(~linkage.matched).sum():,})"
    ax.stairs(unmatched, edges, fill=True, color=GREY, alpha=0.6, label=label)
    label = f"matched ({linkage.matched.sum():,})"
    ax.stairs(
        unmatched + matched, edges, baseline=unmatched, fill=True, color="#0072b2", label=label
    )
    ax.stairs(runners_up, edges, color="#d55e00", label="runner-up")
    ax.axvline(
        linkage.threshold, color=INK, ls="--", lw=1, label=f"threshold {linkage.threshold:g}"
    )
    # On a linear scale, a few matches would vanish beside many rows without one.
    ax.set_yscale("symlog", linthresh=1, linscale=0.3)
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.set(xlim=(0, 1), xlabel="score", ylabel="rows")
    ax.set_ylim(0, 1.5 * max((matched + unmatched).max(), runners_up.max(), 1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False, fontsize=9)
    return ax
