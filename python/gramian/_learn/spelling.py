"""Whether letter case, Unicode form or white space tell the answers, or may be folded away."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np

from gramian import _core
from gramian._base.measure import Measure
from gramian._learn.model import Folding, Values
from gramian._learn.ridge import KernelRidge
from gramian._learn.targets import Rows, Targets
from gramian._runtime.errors import silenced

_SAMPLE, _MOST_LABELS, _LONGEST = 400, 20, 400
# Spelling is only tried if it explains this share of the variance of some label or target.
_LEAST_EXPLAINED = 0.25
# It is kept if it takes away this share of the errors, beyond so many standard errors.
_LEAST_GAIN, _LEAST_ERRORS = 0.3, 1.6
_BLANKS = [re.compile(kind) for kind in ("  ", r"\t", r"[\r\n]", r"[^\S \t\r\n]", r"^\s", r"\s\Z")]


def chosen_folding(
    items: tuple[Any, ...],
    targets: Targets,
    wanted: Folding,
    measure: Measure,
    seed: int,
    job: _core.Job,
) -> Folding:
    """`wanted`, but for the aspects without which held-out strings get clearly worse answers."""
    rows = _sample(targets, seed)
    sample, columns = (
        tuple(items[row][:_LONGEST] for row in rows),
        targets.columns[rows].astype(float),
    )
    columns = columns[:, np.ptp(columns, axis=0) > 0]
    texts = [text if isinstance(text, str) else text.decode("latin-1") for text in sample]
    rival = Folding._make(
        is_wanted
        and _explained(np.array([profile(t) for t in texts], float), columns) < _LEAST_EXPLAINED
        for is_wanted, profile in zip(wanted, _PROFILES, strict=True)
    )
    groups = np.unique(targets.copies[rows], return_inverse=True)[1]
    if rival == wanted or groups.max() < 2:
        return wanted

    def errors(folding: Folding) -> Values:
        with silenced():
            kernel = np.asarray(
                measure(_core.folded_texts(strings, folding, True, job).items), float
            )
        spread = max(kernel.diagonal().mean() - kernel.mean(), 1e-6)
        scores = KernelRidge(kernel, columns, 0.2 * spread).left_out(groups)
        if targets.classes is None:
            return np.asarray(((scores - columns) ** 2).mean(axis=1))
        if targets.codes is None or columns.shape[1] == 1:
            return np.asarray(((scores > 0) != (columns > 0)).any(axis=1), float)
        return np.asarray(scores.argmax(axis=1) != columns.argmax(axis=1), float)

    strings = _core.Strings(sample, "X")
    folded = errors(wanted)
    gains = folded - errors(rival)
    least = max(_LEAST_GAIN * folded.sum(), _LEAST_ERRORS * np.sqrt(np.sum(gains**2)))
    return rival if gains.sum() > least and gains.mean() > 0.02 else wanted


def _sample(targets: Targets, seed: int) -> Rows:
    """As many strings of each label as of any other, where it has them."""
    random = np.random.default_rng(seed)
    rows = random.permutation(len(targets))
    if targets.codes is None:
        return rows[:_SAMPLE]
    labels = random.permutation(np.unique(targets.codes))[:_MOST_LABELS]
    codes = targets.codes[rows]
    return np.concatenate([rows[codes == label][: _SAMPLE // len(labels)] for label in labels])


def _explained(profiles: Values, columns: Values) -> float:
    """The largest share of a column's variance that one measurement explains."""
    profiles, columns = profiles - profiles.mean(axis=0), columns - columns.mean(axis=0)
    norms = np.outer((profiles**2).sum(axis=0), (columns**2).sum(axis=0))
    products = np.einsum("ij,ik->jk", profiles, columns)
    return float(np.max(products**2 / np.maximum(norms, 1e-12), initial=0))


def _case(text: str) -> list[float]:
    words, capitals = text.split() or [""], sum(map(str.isupper, text)) / max(len(text), 1)
    initials = sum(word[:1].isupper() for word in words) / len(words)
    shouts = any(len(word) > 2 and word.isupper() for word in words)
    return [capitals, capitals > 0, initials, words[0][:1].isupper(), shouts]


def _form(text: str) -> list[float]:
    return [unicodedata.is_normalized(form, text) for form in ("NFC", "NFKC")]


def _white_space(text: str) -> list[float]:
    counts = [len(kind.findall(text)) for kind in _BLANKS]
    return [value for count in counts for value in (count > 0, count / max(len(text), 1))]


_PROFILES: list[Callable[[str], list[float]]] = [_case, _form, _white_space]
