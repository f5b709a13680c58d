"""Where inside a text its author changes."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian._authorship.verifier import FewRivalsWarning, Verifier
from gramian._base.arithmetic import spans
from gramian._base.batch import Positions, Values
from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Notice, Setting, warn
from gramian._runtime.naming import public
from gramian._runtime.types import String

_STEPS_A_WINDOW = 5
_SYMBOLS_AT_ONCE = 1 << 24
# The most that one window can say against a label, in units of the windows' own noise.
_MAX_WINDOW_PENALTY = 4.0
# A verifier's windows are nobody's where no standing reaches this share of its bar.
_ABSTAIN_SHARE = 0.6
_MOST_NOISE = 3.0
_PLACES_TRIED = 400


@public
@dataclass(frozen=True, eq=False)
class Rolling:
    """What `rolling` returns. `gramian.plot.rolling` draws it.

    Attributes
    ----------
    starts : ndarray of int
        Where each window starts. The last one ends with the text.
    size : int
    scores : ndarray of shape (windows, labels)
        A classifier's probabilities, or a verifier's scores.
    labels : ndarray
        The model's ``classes_``.
    segments : list of (start, stop, label)
        They cover the text, and neighbours differ. A verifier's label may be None.
    """

    starts: NDArray[np.int64]
    size: int
    scores: Values
    labels: NDArray[Any]
    segments: list[tuple[int, int, Any]]


@public
def rolling(
    model: Any,
    text: String,
    *,
    size: int = 5000,
    step: int | None = None,
    abstain: bool = False,
    original: str | None = None,
) -> Rolling:
    """Attribute each window of one text, and find where the author changes.

    The segments are the best path through the windows when each switch has a cost, so one odd
    window is no switch, and a passage needs about twice `size` to be found. A border lies where
    the overlapping windows' scores best fit a change. With `abstain`, a verifier then judges each
    segment whole.

    Parameters
    ----------
    model : Classifier or Verifier
        Fitted. Any classifier of strings with ``predict_proba`` will do.
    text : str, bytes or list of tokens
    size : int, default=5000
        The length of a window, in the items of `text`.
    step : int, optional
        From one window's start to the next: at most `size`, and by default a fifth of it.
    abstain : bool, default=False
        Whether a verifier may give a segment to nobody. Turn it on if an author may be missing
        from the candidates. Many true authors of short segments then go unnamed.
    original : str, optional
        `text` before its case or white space was normalised. The result then has positions in it.

    Returns
    -------
    Rolling

    Examples
    --------
    >>> import random, gramian as gr
    >>> def write(author, work):
    ...     habits = random.Random(author).choices(range(1, 4), k=200)
    ...     return " ".join(map(str, random.Random(work).choices(range(200), habits, k=5000)))
    >>> authors = list("ABCDEFGH") * 2
    >>> verifier = gr.Verifier().fit(map(write, authors, range(16)), authors)
    >>> found = gr.rolling(verifier, write("C", 20)[:15_000] + write("A", 21))
    >>> [(round(start, -3), label) for start, stop, label in found.segments]
    [(0, 'C'), (15000, 'A')]
    """
    size = checks.integer("size", size, 1)
    step = max(1, size // _STEPS_A_WINDOW) if step is None else checks.integer("step", step, 1)
    abstain = checks.flag("abstain", abstain) and isinstance(model, Verifier)
    if step > size:
        raise InputError(
            Setting("step", step),
            " would skip text. It must be at most ",
            Setting("size", size),
            ".",
        )
    if not isinstance(model, Verifier) and not hasattr(model, "predict_proba"):
        raise InputTypeError(Setting("model", model), " must be a fitted Classifier or Verifier.")
    if not isinstance(text, str | bytes | list | tuple | np.ndarray):
        raise InputTypeError(Setting("text", text), " must be one str, bytes or list of tokens.")
    if not len(text):
        raise InputError("text is empty.")
    if len(text) < 2 * size:
        warn(
            f"The text has a length of {len(text):,}, less than two windows of ",
            Setting("size", size),
            ", so no change of author can be found in it.",
        )
    size = min(size, len(text))
    starts = np.append(np.arange(0, len(text) - size, step), len(text) - size)
    batches = spans(len(starts), _SYMBOLS_AT_ONCE // size)
    judged = [_window_scores(model, [text[i : i + size] for i in starts[some]]) for some in batches]
    scores, support = (np.vstack(arrays) for arrays in zip(*judged, strict=True))
    if abstain:
        nobody = np.full(len(starts), _ABSTAIN_SHARE * model._calibration.bar(size))
        support = np.column_stack([support, nobody])

    behind = (support - support.max(axis=1, keepdims=True)) / _noise(support, -(-size // step))
    votes = np.maximum(behind, -_MAX_WINDOW_PENALTY) * step / size
    # A longer text has more chances of a run of odd windows.
    switch = max(1.0, np.log(len(text) / size) / 2)
    runs = _without_short_runs(_viterbi(votes, switch), votes, size / step)
    borders = [0]
    for (first, middle, left), (_, last, right) in pairwise(runs):
        near = np.arange(first, last)
        near = near[np.abs(starts[near] - starts[middle]) <= 3 * size]
        lead = support[near, right] - support[near, left]
        guess = (starts[middle - 1] + starts[middle] + size) // 2
        low = max(borders[-1] + 1, guess - size)
        high = min(guess + size, (starts[middle] + starts[last - 1] + size) // 2)
        borders.append(_border(starts[near], size, lead, int(low), int(max(low, high))))
    stretches = list(pairwise([*borders, len(text)]))
    if abstain:
        labels = [verdict.author for verdict in model.verify([text[a:b] for a, b in stretches])]
        for caution in model._rival_warnings():
            warn(caution, kind=FewRivalsWarning)
        if set(labels) == {None}:
            warn(
                "No part of the text is closer to a candidate than strangers get. For the closest "
                "candidate of each part, pass ",
                Setting("abstain", False),
                ".",
                kind=Notice,
            )
    else:
        labels = np.asarray(model.classes_)[[state for _, _, state in runs]].tolist()
    segments: list[tuple[int, int, Any]] = []
    for (start, stop), label in zip(stretches, labels, strict=True):
        continues = bool(segments) and segments[-1][2] == label
        segments.append((segments.pop()[0] if continues else start, stop, label))
    if original is not None:
        moved = _positions_in(original, text)
        starts = np.array(list(map(moved, starts.tolist())))
        segments = [(moved(start), moved(stop), label) for start, stop, label in segments]
    return Rolling(starts, size, scores, np.asarray(model.classes_), segments)


def _positions_in(original: str, text: Any) -> Callable[[int], int]:
    """From a position in the normalised `text` to the same word in `original`."""
    seen, read = (
        [word.start() for word in re.finditer(r"\S+", s)] if isinstance(s, str) else None
        for s in (text, original)
    )
    if seen is None or read is None or len(seen) != len(read):
        raise InputError(Setting("original"), " must be a str with the same words as the text.")

    def moved(position: int) -> int:
        word = bisect_right(seen, position) - 1
        if position >= len(text):
            return len(original)
        if position == 0 or word < 0:
            return position
        return min(read[word] + position - seen[word], len(original))

    return moved


def _window_scores(model: Any, windows: list[Any]) -> tuple[Values, Values]:
    """The scores to show, and the support for each label: a standing or a log-probability."""
    if isinstance(model, Verifier):
        scores, standing, _ = model._examine(windows)
        return scores, standing
    probabilities = np.asarray(model.predict_proba(windows), dtype=np.float64)
    if probabilities.ndim != 2 or not np.allclose(probabilities.sum(axis=1), 1, atol=1e-4):
        raise InputError("model gives a text several labels. Fit it with one author for each text.")
    return probabilities, np.log(np.maximum(probabilities, 1e-100))


def _noise(support: Values, lag: int) -> float:
    """How much the two best labels' difference moves between windows that do not overlap.

    A model that is unsure of every window can still be steady. The limit keeps real changes,
    if they are frequent, from passing for noise.
    """
    if len(support) < 3 * lag or support.shape[1] < 2:
        return 1.0
    best = np.argsort(support[lag:] + support[:-lag], axis=1)[:, -2:]
    moves = np.take_along_axis(support[lag:] - support[:-lag], best, axis=1)
    return float(np.clip(np.median(np.abs(np.diff(moves))), 1e-6, _MOST_NOISE))


def _viterbi(votes: Values, switch: float) -> Positions:
    """Viterbi's algorithm, with one cost for every switch."""
    totals, origins = np.zeros(votes.shape[1]), np.empty(votes.shape, np.int64)
    states = np.arange(votes.shape[1])
    for window, row in enumerate(votes):
        switched = totals.max() - switch
        origins[window] = np.where(totals >= switched, states, totals.argmax())
        totals = np.maximum(totals, switched) + row
    path = np.full(len(votes), totals.argmax())
    for window in range(len(votes) - 1, 0, -1):
        path[window - 1] = origins[window, path[window]]
    return path


def _without_short_runs(path: Positions, votes: Values, least: float) -> list[tuple[int, int, int]]:
    """The runs of `path` as (first, stop, state). Up to `least` windows join a neighbour."""
    while True:
        edges = [0, *(np.flatnonzero(np.diff(path)) + 1).tolist(), len(path)]
        runs = [(first, stop, int(path[first])) for first, stop in pairwise(edges)]
        first, stop, _ = min(runs, key=lambda run: run[1] - run[0])
        if len(runs) == 1 or stop - first > least:
            return runs
        neighbours = [path[i] for i in (first - 1, stop) if 0 <= i < len(path)]
        path[first:stop] = neighbours[votes[first:stop, neighbours].sum(axis=0).argmax()]


def _border(starts: Positions, size: int, lead: Values, low: int, high: int) -> int:
    """Where a change best explains `lead`, which grows with a window's share beyond it."""
    places = np.unique(np.linspace(low, high, _PLACES_TRIED).astype(np.int64))
    shares = np.clip((starts + size - places[:, None]) / size, 0, 1)
    shares -= shares.mean(axis=1, keepdims=True)
    fit = shares @ lead / np.maximum(np.linalg.norm(shares, axis=1), 1e-9)
    return int(places[fit.argmax()])
