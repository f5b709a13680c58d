"""The groups of texts that survive resampling of the evidence."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from gramian import _core
from gramian._base.batch import Values
from gramian._base.measure import Measure
from gramian._base.wrapper import check_measure, checked_copy
from gramian._measures.delta import Delta
from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.inputs import as_items, as_strings
from gramian._runtime.job import Running, check_job_parameters, counting
from gramian._runtime.naming import public
from gramian._runtime.samples import equal_samples
from gramian._runtime.types import ProgressOption, Seed, Strings
from gramian._sequences.genomes import genome_distance
from gramian._sequences.units import is_of_sequences, sequence_unit
from gramian._trees.joining import rooted_tree, splits
from gramian._trees.resampling import distances
from gramian._trees.tree import ConsensusTree

_MOST_TEXTS = 5000
_LINKAGES = ("nj", "ward", "average", "complete", "single")


@public
def consensus_tree(
    X: Strings,
    names: Iterable[object] | None = None,
    *,
    measure: Measure | None = None,
    samples: int | None = None,
    per_text: int = 1,
    linkage: Literal["nj", "ward", "average", "complete", "single"] | None = None,
    rounds: int = 100,
    min_support: float | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> ConsensusTree:
    """Cluster texts many times, and keep the groups that most rounds agree on.

    A dendrogram joins everything, however weak the evidence. This tree leaves open what is open.
    For DNA and proteins it is the neighbour-joining tree of the whole sequences, with its branches'
    lengths, and the rounds only say how well each branch is supported.

    Parameters
    ----------
    X : iterable of strings
        From 3 to 5,000 texts.
    names : iterable, optional
        By default, the texts' positions.
    measure : Measure, optional
        By default ``Delta(2000)`` or, for DNA, RNA and proteins, `MashDistance` with the n of
        `kmer_length`. For these two the texts are counted once, and each round draws features anew.
        Any other is computed in each round, on the same random half of 16 passages of each text.
    samples : int, optional
        Compare `equal_samples` of so many symbols, so that the texts' length tells nothing.
    per_text : int, default=1
        The most samples from one text. Their names then end in a number.
    linkage : {"nj", "ward", "average", "complete", "single"}, optional
        By default neighbour joining if the measure's unit is that of sequences, and else Ward's.
        Ward's takes a divergence for a squared distance, as R's ``ward.D`` does.
    rounds : int, default=100
    min_support : float, optional
        The least share of rounds that a group needs, from 0.5 to 1. Except in neighbour joining,
        it always needs a majority.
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
    if linkage is not None:
        checks.choice("linkage", linkage, _LINKAGES)
    rounds = checks.integer("rounds", rounds, 1)
    if min_support is not None and not 0.5 <= checks.number("min_support", min_support) <= 1:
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

    method = linkage or ("nj" if is_of_sequences(measure) else "ward")
    votes: Counter[int] = Counter()
    everyone = (1 << count) - 1
    with Running(n_jobs, progress) as job:
        between = distances(measure, texts, draw, job)
        branches = rooted_tree(between.whole(), job) if method == "nj" else {}
        with counting("rounds", rounds) as count_one:
            for _ in range(rounds):
                values = between.resampled()
                if method == "nj":
                    sides = set(splits(values, draw, job))
                    votes.update(b for b in branches if b in sides or b ^ everyone in sides)
                else:
                    is_squared = method == "ward" and not measure.is_kernel
                    votes.update(_groups(np.sqrt(values) if is_squared else values, method, draw))
                count_one()
                _core.pulse(job)
    # Every tree parts one text from all the others.
    votes.update(dict.fromkeys((b for b in branches if b.bit_count() == count - 1), rounds))
    candidates = branches or [members for members, won in votes.items() if 2 * won > rounds]
    kept = [b for b in candidates if b.bit_count() > 1 and votes[b] / rounds >= (min_support or 0)]

    def group(members: int) -> tuple[int, ...]:
        return tuple(i for i in range(count) if members >> i & 1)

    ordered = sorted((b.bit_count(), group(b), b) for b in kept)
    support = {members: votes[bits] / rounds for _, members, bits in ordered}
    lengths = {group(b): branches[b] for b in (*kept, *(1 << i for i in range(count))) if branches}
    return ConsensusTree(leaves, support, measure, sources, lengths)


def _default_measure(items: tuple[Any, ...]) -> Measure:
    unit = sequence_unit(items)
    return Delta(2000) if unit is None else genome_distance(items, unit)


def _groups(distances: Values, linkage: Any, draw: np.random.Generator) -> Iterator[int]:
    """The clusters of one tree, as sets of bits. A random order keeps ties from gaining support."""
    order = draw.permutation(len(distances))
    merges = hierarchy.linkage(squareform(distances[np.ix_(order, order)], checks=False), linkage)
    members = [1 << i for i in order.tolist()]
    for first, second in merges[:-1, :2].astype(int):
        members.append(members[first] | members[second])
        yield members[-1]
