"""The groups of texts that survive resampling of the evidence."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from gramian import _core
from gramian._base.batch import Values
from gramian._base.interface import index_of
from gramian._base.measure import Measure
from gramian._base.wrapper import check_measure, checked_copy
from gramian._measures.delta import Delta, core_delta
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.inputs import as_items, as_strings
from gramian._runtime.job import Running, check_job_parameters, counting
from gramian._runtime.naming import public
from gramian._runtime.outputs import dense_sink
from gramian._runtime.samples import equal_samples, parts
from gramian._runtime.types import ProgressOption, Seed, Strings
from gramian._sequences.units import sequence_unit

_MOST_TEXTS = 5000
_PASSAGES = 16


@public
@dataclass(frozen=True)
class ConsensusTree:
    """What `consensus_tree` returns. `gramian.plot.tree` draws it.

    Attributes
    ----------
    names : tuple of str
        One for each text.
    support : dict
        From each group, as a sorted tuple of its texts' positions, to the share of rounds that
        had it. Smaller groups come first. Single texts and the whole are not listed.
    measure : Measure
    sources : tuple of int
        For each of `names`, the position of the text that it is, or is a sample of.
    """

    names: tuple[str, ...]
    support: dict[tuple[int, ...], float]
    measure: Measure
    sources: tuple[int, ...] = ()

    def monophyletic(self, labels: Iterable[Any]) -> dict[Any, bool]:
        """Return, for each label of several texts, whether just those form one branch.

        `labels` has an entry for each of `names`. None and "" are no label.
        """
        members = defaultdict(list)
        for position, (_, label) in enumerate(zip(self.names, labels, strict=True)):
            members[label].append(position)
        return {
            label: tuple(group) in self.support
            for label, group in members.items()
            if label not in (None, "") and len(group) > 1
        }

    def branches(self) -> dict[tuple[int, ...], list[tuple[int, ...]]]:
        """Return each group with the groups and single texts right below it. The whole is last."""
        tops: list[tuple[int, ...]] = [(i,) for i in range(len(self.names))]
        below = {}
        for group in [*self.support, tuple(range(len(tops)))]:
            below[group] = sorted({tops[i] for i in group})
            for i in group:
                tops[i] = group
        return below

    def newick(self) -> str:
        """Return the tree in Newick format, with support in percent as the inner nodes' labels."""
        written: dict[tuple[int, ...], str] = {(i,): _quoted(s) for i, s in enumerate(self.names)}
        for group, children in self.branches().items():
            support = f"{100 * self.support[group]:.4g}" if group in self.support else ";"
            written[group] = f"({','.join(map(written.pop, children))}){support}"
        return written.popitem()[1]


@public
def consensus_tree(
    X: Strings,
    names: Iterable[object] | None = None,
    *,
    measure: Measure | None = None,
    samples: int | None = None,
    per_text: int = 1,
    linkage: Literal["ward", "average", "complete", "single"] = "ward",
    rounds: int = 100,
    min_support: float = 0.5,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> ConsensusTree:
    """Cluster texts many times, and keep the groups that most rounds agree on.

    A dendrogram joins everything, however weak the evidence. This tree leaves open what is open.

    Parameters
    ----------
    X : iterable of strings
        From 3 to 5,000 texts.
    names : iterable, optional
        By default, the texts' positions.
    measure : Measure, optional
        By default ``Delta(2000)``, on 6-mers if `X` is DNA or RNA and on 3-mers if it is proteins.
        For a `Delta` the texts are counted once, and each round draws features with replacement.
        Any other is computed in each round, on a random half of 16 passages of each text.
    samples : int, optional
        Compare `equal_samples` of so many symbols, so that the texts' length tells nothing.
    per_text : int, default=1
        The most samples from one text. Their names then end in a number.
    linkage : {"ward", "average", "complete", "single"}, default="ward"
        Ward's takes a divergence for a squared distance, as R's ``ward.D`` does.
    rounds : int, default=100
    min_support : float, default=0.5
        The least share of rounds that a group needs, from 0.5 to 1. It always needs a majority.
    random_state : int, RandomState, Generator or None, default=0
    n_jobs, progress
        As in `Measure`.

    Returns
    -------
    ConsensusTree

    Examples
    --------
    >>> import gramian as gr
    >>> texts = ["a b c d e", "v w x y z", "a b c d e e", "v w x y z z"]
    >>> gr.consensus_tree(texts, ["Ann 1", "Bob", "Ann 2", "Bo"]).newick()
    "(('Ann 1','Ann 2')100,(Bob,Bo)100);"
    """
    check_job_parameters(n_jobs, progress)
    checks.choice("linkage", linkage, ("ward", "average", "complete", "single"))
    rounds = checks.integer("rounds", rounds, 1)
    if not 0.5 <= checks.number("min_support", min_support) <= 1:
        raise InputError(
            Setting("min_support", min_support),
            " must be from 0.5 to 1: groups with less may overlap.",
        )
    draw = np.random.default_rng(checks.seed(random_state, 64))
    items = as_strings(X, "X").items
    measure = checked_copy(
        check_measure("measure", _default_measure(items) if measure is None else measure)
    )
    leaves = tuple(map(str, range(len(items)) if names is None else as_items(names, "names")))
    if len(leaves) != len(items):
        raise InputError(f"names has {len(leaves):,} entries, but X has {len(items):,} texts.")
    sources = tuple(range(len(items)))
    if samples is not None:
        length, most = (
            checks.integer("samples", samples, 1),
            checks.integer("per_text", per_text, 1),
        )
        cut, works = equal_samples(items, length, most=most)
        items, sources = tuple(cut), tuple(works.tolist())
        numbers = np.arange(len(works)) - works.searchsorted(works) + 1
        leaves = tuple(
            leaves[i] + f" #{n}" * (most > 1) for i, n in zip(sources, numbers, strict=True)
        )
    texts, count = _core.Strings(items, "X"), len(items)
    if not 3 <= count <= _MOST_TEXTS:
        raise InputError(f"A tree takes from 3 to {_MOST_TEXTS:,} texts, not {count:,}.")

    votes: Counter[int] = Counter()
    with Running(n_jobs, progress) as job:
        resampled = (
            _by_features(measure, texts, draw, job)
            if isinstance(measure, Delta)
            else _by_passages(measure, texts, draw, job)
        )
        with counting("rounds", rounds) as count_one:
            for _ in range(rounds):
                values = resampled()
                is_squared = linkage == "ward" and not measure.is_kernel
                votes.update(_groups(np.sqrt(values) if is_squared else values, linkage, draw))
                count_one()
                _core.pulse(job)
    support = {
        tuple(i for i in range(count) if members >> i & 1): won / rounds
        for members, won in votes.items()
        if 2 * won > rounds and won / rounds >= min_support
    }
    ordered = sorted(support, key=lambda group: (len(group), group))
    return ConsensusTree(leaves, {group: support[group] for group in ordered}, measure, sources)


def _default_measure(items: tuple[Any, ...]) -> Measure:
    unit = sequence_unit(items)
    return Delta(2000) if unit is None else Delta(2000, n=3 if unit == "protein" else 6, unit=unit)


def _by_features(
    delta: Delta, texts: _core.Strings, draw: np.random.Generator, job: _core.Job
) -> Callable[[], Values]:
    core = core_delta(delta)
    _, scores = core.learn(texts, job)
    if not scores.any():
        raise InputError(
            f"The texts are all alike under {delta!r}. Lower n or culling, or change the unit."
        )
    count, width = scores.shape

    def resampled() -> Values:
        ranks = draw.integers(0, width, (width,))
        if delta.method == "cosine":
            # One matrix product is several times faster than the core's sums, whose last bits a
            # tree does not need. It is rounded, so that copies of a text tie.
            drawn = scores[:, ranks]
            drawn /= np.maximum(np.linalg.norm(drawn, axis=1, keepdims=True), 1e-300)
            return np.asarray(np.maximum(1 - drawn @ drawn.T, 0).round(12))
        values: Values = np.empty((count, count))
        core.resampled(scores, ranks.tolist(), dense_sink(values, job), job)
        return values

    return resampled


def _by_passages(
    measure: Measure, texts: _core.Strings, draw: np.random.Generator, job: _core.Job
) -> Callable[[], Values]:
    passages = [parts(text, _PASSAGES) for text in texts.items]

    def halved(cut: list[Any]) -> Any:
        chosen = [cut[i] for i in sorted(draw.permutation(_PASSAGES)[: _PASSAGES // 2])]
        half = _joined(chosen)
        return half if len(half) else _joined(cut)

    def resampled() -> Values:
        values: Values = np.empty((len(texts), len(texts)))
        halves = _core.Strings(tuple(map(halved, passages)), "X")
        index_of(measure, halves, job).fill(None, dense_sink(values, job), job)
        values = (values + values.T) / 2
        if measure.is_kernel:
            own = values.diagonal()
            return np.sqrt(np.maximum(own[:, None] + own - 2 * values, 0))
        np.fill_diagonal(values, 0)
        values -= values.min()
        return values

    return resampled


def _joined(pieces: list[Any]) -> Any:
    if isinstance(pieces[0], str | bytes):
        return pieces[0][:0].join(pieces)
    return [token for piece in pieces for token in piece]


def _groups(distances: Values, linkage: Any, draw: np.random.Generator) -> Iterator[int]:
    """The clusters of one tree, as sets of bits. A random order keeps ties from gaining support."""
    order = draw.permutation(len(distances))
    merges = hierarchy.linkage(squareform(distances[np.ix_(order, order)], checks=False), linkage)
    members = [1 << i for i in order.tolist()]
    for first, second in merges[:-1, :2].astype(int):
        members.append(members[first] | members[second])
        yield members[-1]


def _quoted(name: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9./-]+", name):
        return name
    line = "".join(c if c.isprintable() else " " for c in name)
    return "'" + line.replace("'", "''") + "'"
