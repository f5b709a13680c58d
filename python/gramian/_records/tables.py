"""From the caller's tables to the columns that are compared, as text."""

import re
from collections.abc import Hashable, Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

from gramian._runtime import checks
from gramian._runtime.cells import find_columns
from gramian._runtime.errors import Notice, warn
from gramian._runtime.frames import as_table

On: TypeAlias = Hashable | Sequence[Hashable] | Mapping[Any, float]

_ROW_NUMBER = re.compile(r"(?i:(.*[\W_])?id|index|key|row|no\.?|#|unnamed: 0|)|.*[a-z]I[Dd]")
_MOST_NAMES_SHOWN = 20
_LONGEST_CELL = 1_000_000


class Source:
    """A table of any kind, or strings, which are a table with the one column "text"."""

    def __init__(self, data: Any, name: str) -> None:
        if isinstance(data, str | bytes | PathLike):
            raise TypeError(
                f"{name} is one string or a path, not a table. Pass a list of strings or, for a "
                f"file, gramian.read_table(path)."
            )
        self.name = name
        self._table = as_table(data, name)
        self.columns, self.is_table = self._table.columns, self._table.has_header

    def find(self, column: Any) -> list[Any]:
        """The columns of that name or, failing that, of that name in another case or spacing."""
        return [self.columns[i] for i in find_columns(self.columns, column)]

    def texts(self, column: Any) -> list[str]:
        """The cells of a column, with "" for a missing one."""
        found = self.find(column)
        if not found:
            if not self.is_table:
                raise ValueError(
                    f"{self.name} holds strings, so it has no column {column!r}. Leave out on."
                )
            raise ValueError(
                f"{self.name} has no column {column!r}. Its columns are {_listed(self.columns)}."
            )
        if len(found) > 1:
            raise ValueError(f"{self.name} has several columns called {column!r}. Rename one.")
        column = found[0]
        place = f"{self.name}[{column!r}]" if self.is_table else self.name
        texts = self._table.texts(self.columns.index(column))
        if len(longest := max(texts, key=len, default="")) > _LONGEST_CELL:
            raise ValueError(
                f"{place}[{texts.index(longest)}] has {len(longest):,} characters, and a cell may "
                f"have {_LONGEST_CELL:,}. Compare whole documents with a measure's nearest()."
            )
        return texts

    def starts_with_an_id(self) -> bool:
        if not _ROW_NUMBER.fullmatch(str(self.columns[0])):
            return False
        texts = self.texts(self.columns[0])
        return len(set(texts)) == len(texts)


class Columns(NamedTuple):
    names: list[Any]
    weights: list[float]
    """The largest is 1."""
    texts: list[list[list[str]]]
    """By table, column and row."""


def chosen_columns(sources: list[Source], on: On, right_on: On) -> Columns:
    if on is None and right_on is not None:
        raise ValueError("right_on names the partners of the columns in on. Pass on too.")
    if on is None:
        lone = all(len(source.columns) == 1 for source in sources)
        names = sources[0].columns if lone else _shared_columns(sources)
        right_names = sources[-1].columns if lone else names
    else:
        names = _names(on, "on")
        right_names = names if right_on is None else _names(right_on, "right_on")
        if not sources[-1].is_table and sources[0].is_table and len(names) == 1:
            right_names = ["text"]
    if len(right_names) != len(names) or isinstance(right_on, Mapping):
        raise ValueError(f"right_on must list one column for each of the {len(names)} in on.")
    weights = [_weight(on[name], name) if isinstance(on, Mapping) else 1.0 for name in names]
    if not any(weights):
        raise ValueError("on gives every column the weight 0. Give one a positive weight.")
    used = [c for c, weight in enumerate(weights) if weight]
    texts = []
    for source, own in zip(sources, [names, right_names], strict=False):
        if on is not None and not source.is_table and len(own) == 1 and sources[-1].is_table:
            own = ["text"]
        texts.append([source.texts(own[c]) for c in used])
        if len(lengths := sorted(set(map(len, texts[-1])))) > 1:
            raise ValueError(
                f"The columns of {source.name} have from {lengths[0]} to {lengths[-1]} cells. "
                f"Give each one cell a row, with None for a missing one."
            )
    return Columns([names[c] for c in used], [weights[c] / max(weights) for c in used], texts)


def _weight(value: Any, column: Any) -> float:
    weight = checks.number(f"on[{column!r}]", value)
    if weight < 0:
        raise ValueError(f"on[{column!r}]={value!r} must not be negative.")
    return weight


def _names(on: Any, argument: str) -> list[Any]:
    names = [on] if isinstance(on, str) or not hasattr(on, "__iter__") else list(on)
    if not names:
        raise ValueError(f"{argument} is empty. Name at least one column.")
    for name in names:
        if argument == "on" and names.count(name) > 1:
            raise ValueError(f"on names {name!r} twice. For more weight, pass {{{name!r}: 2}}.")
    return names


def _shared_columns(sources: list[Source]) -> list[Any]:
    names = [name for name in sources[0].columns if sources[-1].find(name)]
    if not names:
        found = "; ".join(
            f"{s.name} has {_listed(s.columns) if s.is_table else 'only strings'}" for s in sources
        )
        raise ValueError(f"There is no shared column to compare: {found}. Name the columns.")
    first = names[0]
    if len(names) > 1 and all(
        s.find(first) == s.columns[:1] and s.starts_with_an_id() for s in sources
    ):
        names = names[1:]
        warn(
            f"Left out {first!r}, which looks like a row id. Name the columns to use it.",
            kind=Notice,
        )
    return names


def _listed(names: list[Any]) -> str:
    shown = ", ".join(map(repr, names[:_MOST_NAMES_SHOWN])) or "none"
    return shown + (", ..." if len(names) > _MOST_NAMES_SHOWN else "")
