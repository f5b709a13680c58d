"""A tree of texts, and its Newick form."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from gramian._base.measure import Measure
from gramian._runtime.cells import distinct
from gramian._runtime.naming import public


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
    lengths : dict
        After neighbour joining: from each group and each single text to the length of the branch
        above it. The root is halfway between the two farthest texts. Otherwise it is empty.
    """

    names: tuple[str, ...]
    support: dict[tuple[int, ...], float]
    measure: Measure
    sources: tuple[int, ...] = ()
    lengths: dict[tuple[int, ...], float] = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A tree that was pickled without lengths has none."""
        self.__dict__.update({"lengths": {}} | state)

    def monophyletic(self, labels: Iterable[Any]) -> dict[Any, bool]:
        """Return, for each label of several texts, whether just those form one branch.

        `labels` has an entry for each of `names`. None and "" are no label.
        """
        members = defaultdict(list)
        for position, (_, label) in enumerate(zip(self.names, labels, strict=True)):
            members[label].append(position)
        everyone = set(range(len(self.names)))

        def is_a_branch(group: list[int]) -> bool:
            rest = tuple(sorted(everyone.difference(group)))
            # Where the root is only a midpoint, a branch may have its group on either side.
            return tuple(group) in self.support or rest in self.lengths

        return {
            label: is_a_branch(group)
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

    def newick(self, *, numbered: bool | None = None) -> str:
        """Return the tree in Newick format, with support in percent as the inner nodes' labels.

        Many readers refuse a name that repeats, even in another case. With `numbered` the second
        gets ``_2``. That is the default for a tree with branch lengths, which other programs take.
        """
        lines = ["".join(c if c.isprintable() else " " for c in name) for name in self.names]
        is_numbered = bool(self.lengths) if numbered is None else numbered
        leaves = enumerate(distinct(lines, str.casefold) if is_numbered else lines)
        written: dict[tuple[int, ...], str] = {(i,): _quoted(name) for i, name in leaves}
        for group, children in self.branches().items():
            support = f"{100 * self.support[group]:.4g}" if group in self.support else ";"
            parts = (
                written.pop(child) + (f":{self.lengths[child]:.6g}" if self.lengths else "")
                for child in children
            )
            written[group] = f"({','.join(parts)}){support}"
        return written.popitem()[1]


def _quoted(name: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9./-]+", name):
        return name
    return "'" + name.replace("'", "''") + "'"
