"""Reviewed pairs, from three sequences or from a review table."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian._records.comparison import Pairs
from gramian._records.encoding import Positions, Side
from gramian._records.tables import Source
from gramian._runtime.cells import cell_text
from gramian._runtime.errors import InputError, InputTypeError, Item, Setting

_VERDICTS = dict.fromkeys(["yes", "y", "true", "1", "same"], True)
_VERDICTS |= dict.fromkeys(["no", "n", "false", "0", "different"], False)
_OUR_COLUMN = re.compile(r"(accepted|match|runner_up|score|probability|swapped)(_.*)?")


class Labels(NamedTuple):
    """Rows, and whether they are the same thing."""

    left: Positions
    right: Positions
    same: NDArray[np.bool_]

    def at(self, which: Any) -> "Labels":
        return Labels(*(part[which] for part in self))

    def carried(self, nodes: Positions, equals: Positions) -> "Labels":
        """For new left rows, from each old row's node and the old node that each new one equals."""
        rows = np.flatnonzero(np.isin(equals, nodes[self.left]))
        new, label = np.nonzero(equals[rows, None] == nodes[self.left])
        return Labels(rows[new], self.right[label], self.same[label])

    def nodes(self, left: Side, right: Side) -> Pairs:
        """Each pair of nodes once, with the score 1 if any of its rows are the same, or else 0."""
        a, b = left.nodes[self.left].astype(np.uint32), right.nodes[self.right].astype(np.uint32)
        return (
            Pairs(a, b, self.same.astype(float))
            .at(np.argsort(~self.same, kind="stable"))
            .distinct()
        )


def read_labels(labels: Any, lengths: list[int]) -> Labels:
    """`lengths` are those of the tables. A pair without a verdict is left out."""
    if labels is None:
        labels = [], [], []
    if isinstance(labels, tuple | list) and not any(isinstance(part, dict) for part in labels):
        if len(labels) != 3 or not all(hasattr(part, "__len__") for part in labels):
            raise InputTypeError(
                Setting("labels"),
                " must be three sequences (left, right, same), or a review table.",
            )
        columns, first = [[cell_text(cell) or "" for cell in part] for part in labels], 0
    else:
        columns, first = _review_columns(Source(labels, "labels")), 1
    if len(set(map(len, columns))) > 1:
        raise InputError(Setting("labels"), " must have as many left rows as right and same.")

    verdicts: dict[tuple[int, int], bool] = {}
    for i, (one, other, word) in enumerate(zip(*columns, strict=True)):
        if not (word := word.strip().lower()):
            continue
        if word not in _VERDICTS:
            raise InputError(Item("labels", i), f" has the verdict {word!r}. Write yes or no.")
        a, b = _row(one, first, lengths[0], i), _row(other, first, lengths[-1], i)
        if len(lengths) == 1:
            a, b = min(a, b), max(a, b)
        usual = True if len(lengths) == 1 and a == b else _VERDICTS[word]
        if verdicts.setdefault((a, b), usual) != _VERDICTS[word]:
            raise InputError(
                Item("labels", i),
                f" contradicts what is known of rows {one} and {other}. Keep one verdict.",
            )
    left, right = np.array(list(verdicts), np.int64).reshape(-1, 2).T
    return Labels(left, right, np.array(list(verdicts.values()), bool))


def _row(cell: str, first: int, length: int, i: int) -> int:
    number = cell.strip().removesuffix(".0")
    if not number.isdecimal() or not first <= int(number) < first + length:
        raise InputError(
            Item("labels", i),
            f" names the row {cell!r}, but that table's rows are {first} to {first + length - 1}. "
            f"Use the tables that were reviewed.",
        )
    return int(number) - first


def _review_columns(table: Source) -> list[list[str]]:
    names = list(map(str, table.columns))

    def last(name: str) -> list[int]:
        # Our column got a number if the reviewed table had one of that name.
        return [c for c, own in enumerate(names) if re.fullmatch(rf"{name}(_\d)?", own, re.I)][-1:]

    row = last("row")
    match = [c for c, own in enumerate(names) if row and c > row[0] and own.startswith("match")][:1]
    ours = range(row[0], match[0] + 1) if match else range(0)
    added = [c for c, own in enumerate(names) if c >= ours.stop and not _OUR_COLUMN.fullmatch(own)]
    verdict = added[-1:] or last("same")
    if not (row and match and verdict):
        raise InputError(
            Setting("labels"),
            " needs the columns 'row' and 'match', as the review table has them, and one more, "
            "'same', with yes or no.",
        )
    return [table.texts(table.columns[c]) for c in (*row, *match, *verdict)]
