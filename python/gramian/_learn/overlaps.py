"""Nucleotide sequences that are cut from one region, and so must be held out together."""

import warnings

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gramian._base.measure import Measure
from gramian._base.wrapper import job_parameters, nested
from gramian._learn.targets import Rows
from gramian._measures.ngram import Presence
from gramian._runtime.errors import Notice, warn
from gramian._runtime.types import String

# Unrelated sequences share no 20-mer, and a common repeat makes few of them share a quarter.
_N, _LEAST_SHARED = 20, 0.25
_NEIGHBOURS = 8
# Fewer overlapping sequences than this share hardly move a score.
_FEWEST = 0.05
# Where near-copies differ in their labels, as variants do, telling them apart is the task.
_AGREEING = 0.9
_FEWEST_REGIONS = 10
# The search may compare all pairs, which beyond these sizes can take longer than learning does.
_MOST_STRINGS, _MOST_LETTERS = 50_000, 20_000_000


def regions(items: tuple[String, ...], codes: Rows | None, measure: Measure) -> Rows | None:
    """A group for each sequence, or None if random folds will do."""
    units = (getattr(part, "unit", None) for part in nested(measure))
    if (
        codes is None
        or not any(unit in ("dna", "dna-canonical") for unit in units)
        or not _FEWEST_REGIONS < len(items) <= _MOST_STRINGS
        or sum(map(len, items)) > _MOST_LETTERS
    ):
        return None
    n_jobs, _ = job_parameters(measure)
    shared = Presence(_N, unit="dna-canonical", normalize=True, n_jobs=n_jobs, progress=False)
    # That some sequences are shorter than these n-grams is no concern of the caller's.
    with warnings.catch_warnings(action="ignore"):
        values, others = shared.fit(items).nearest(k=_NEIGHBOURS)
    rows, ranks = np.nonzero(values >= _LEAST_SHARED)
    others, overlapping = others[rows, ranks], len(np.unique(rows))
    if overlapping < _FEWEST * len(items) or np.mean(codes[rows] == codes[others]) < _AGREEING:
        return None
    links = coo_array((np.ones(len(rows)), (rows, others)), shape=(len(items),) * 2)
    groups: Rows = connected_components(links, directed=False)[1].astype(np.intp)
    # A label that is a few regions, such as the reads of one gene, is found by its overlaps.
    labels_of_regions = np.unique(np.column_stack([groups, codes]), axis=0)[:, 1]
    if np.bincount(labels_of_regions).min() < _FEWEST_REGIONS:
        return None
    warn(
        f"{overlapping:,} of the {len(items):,} sequences overlap another, so the sequences of one "
        f"region are held out together.",
        kind=Notice,
    )
    return groups
