"""Whether probabilities mean what they say."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.stats import beta

from gramian._runtime import checks
from gramian._runtime.errors import InputError
from gramian.plot._common import GREY, new_axes


def reliability(
    probabilities: ArrayLike, outcomes: ArrayLike, *, bins: int = 10, ax: Axes | None = None
) -> Axes:
    """Draw how often each probability came true. Honest ones lie on the diagonal.

    Each point has the number of its strings, and a 95% interval that is wide where they are few.

    Parameters
    ----------
    probabilities : array of shape (strings,)
        Such as ``model.predict_proba(X).max(axis=1)``.
    outcomes : array of bool
        Such as ``model.predict(X) == y``.
    bins : int, default=10
    ax : matplotlib Axes, default=a new figure
    """
    said, true = np.asarray(probabilities, float), np.asarray(outcomes, bool)
    if said.ndim != 1 or said.shape != true.shape or not ((said >= 0) & (said <= 1)).all():
        raise InputError(
            f"probabilities has shape {said.shape} and outcomes {true.shape}. Pass one number from "
            f"0 to 1, and one True or False, for each string."
        )
    places = np.minimum(said * checks.integer("bins", bins, 1), bins - 1).astype(int)
    used = np.unique(places)
    counts, hits, sums = (np.bincount(places, weights)[used] for weights in (None, true, said))
    shares, means = hits / counts, sums / counts
    low, high = beta.interval(0.95, hits + 0.5, counts - hits + 0.5)
    ax = ax or new_axes(4.8, 4.8)
    ax.plot([0, 1], [0, 1], color=GREY, lw=1, ls="--")
    bars = np.maximum([shares - low, high - shares], 0)
    ax.errorbar(means, shares, bars, marker="o", color="#0072b2", elinewidth=1, clip_on=False)
    for mean, share, count in zip(means, shares, counts, strict=True):
        ax.annotate(f"{count:,}", (mean, share), (5, -10), textcoords="offset points", fontsize=8)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="stated probability", ylabel="share that came true")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
