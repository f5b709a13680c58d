"""Neighbour joining's tree as groups of leaves. A group is a set of bits."""

from collections.abc import Iterator

import numpy as np

from gramian import _core
from gramian._base.batch import Values

# Of the longest distance. Copies of a sequence are joined by branches of nothing but rounding.
_NO_LENGTH = 1e-12


def splits(distances: Values, draw: np.random.Generator, job: _core.Job) -> Iterator[int]:
    """One side of each inner branch. A random order keeps ties from gaining support."""
    order = draw.permutation(len(distances))
    members = [1 << i for i in order.tolist()]
    joins = _core.neighbour_joining(distances[np.ix_(order, order)], job)
    # The last two joins only put the three branches of one node together.
    for (first, second), _ in joins[:-2]:
        members.append(members[first] | members[second])
        yield members[-1]


def rooted_tree(distances: Values, job: _core.Job) -> dict[int, float]:
    """The length of the branch above each group, with the root at the longest path's middle."""
    count = len(distances)
    edges: list[dict[int, float]] = [{} for _ in range(2 * count - 1)]
    joins = _core.neighbour_joining(distances, job)
    for node, (children, lengths) in enumerate(joins[:-1], count):
        for child, length in zip(children, lengths, strict=True):
            edges[node][child] = edges[child][node] = length
    (first, second), halves = joins[-1]
    edges[first][second] = edges[second][first] = sum(halves)

    depths, _ = _walk(edges, 0)
    depths, parents = _walk(edges, max(range(count), key=depths.__getitem__))
    below = max((leaf for leaf in range(count) if leaf in parents), key=depths.__getitem__)
    middle = depths[below] / 2
    while parents[below] in parents and depths[parents[below]] > middle:
        below = parents[below]
    above, root = parents[below], len(edges) - 1
    whole, lower = edges[below].pop(above), depths[below] - middle
    del edges[above][below]
    for node, length in (below, lower), (above, whole - lower):
        edges[root][node] = edges[node][root] = length

    _, parents = _walk(edges, root)
    members = [1 << node if node < count else 0 for node in range(len(edges))]
    found, least = {}, _NO_LENGTH * distances.max()
    for node, parent in reversed(parents.items()):
        members[parent] |= members[node]
        if node < count or abs(edges[node][parent]) > least:
            found[members[node]] = max(edges[node][parent], 0.0)
    return found


def _walk(edges: list[dict[int, float]], start: int) -> tuple[dict[int, float], dict[int, int]]:
    """Each node's distance from `start`, and its neighbour towards it. Parents come first."""
    depths, parents, pending = {start: 0.0}, dict[int, int](), [start]
    for node in pending:
        for other, length in edges[node].items():
            if other not in depths:
                depths[other], parents[other] = depths[node] + max(length, 0.0), node
                pending.append(other)
    return depths, parents
