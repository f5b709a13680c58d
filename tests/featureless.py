"""Which strings `nearest` and `within` do not match, for measures on characters."""

import numpy as np

from gramian._base.wrapper import Wrapper, nested
from gramian._measures.ngram.counts import CountKernel


def unmatched(measure, strings):
    parts = list(nested(measure))
    leaves = [part for part in parts if not isinstance(part, Wrapper)]
    is_plain = all(
        isinstance(leaf, CountKernel) or (leaf.is_psd and not getattr(leaf, "smoothing", 0))
        for leaf in leaves
    )
    if is_plain and all(part.is_kernel for part in parts):
        return np.zeros(len(strings), bool)
    shortest = min(np.ravel(getattr(leaf, "n", 0))[0] for leaf in leaves)
    return np.array([len(string) < shortest for string in strings])
