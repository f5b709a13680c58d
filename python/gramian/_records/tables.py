"""From the caller's tables to the columns that are compared, as text."""

import re
from collections.abc import Hashable, Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

from gramian._records.values import TYPES
from gramian._runtime import checks
from gramian._runtime.cells import find_columns
from gramian._runtime.errors import InputError, InputTypeError, Item, Notice, Setting, some, warn
from gramian._runtime.frames import as_table

On: TypeAlias = Hashable | Sequence[Hashable] | Mapping[Any, float]

_ROW_NUMBER = re.compile(r"(?i:(.*[\W_])?id|index|key|row|no\.?|#|unnamed: 0|)|.*[a-z]I[Dd]")
_MOST_NAMES_SHOWN = 20
_LONGEST_CELL = 1_000_000


class Source:
    """A table of any kind, or strings, which are a table with the one column "text"."""

    def __init__(self, data: Any, name: str) -> None:
        if isinstance(data, str | bytes | PathLike):
            raise InputTypeError(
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
        if not found and not self.is_table:
            raise InputError(f"{self.name} holds strings, so it has no column {column!r}.")
        if not found:
            raise InputError(
                f"{self.name} has no column {column!r}. Its columns are {_listed(self.columns)}."
            )
        if len(found) > 1:
            raise InputError(f"{self.name} has several columns called {column!r}. Rename one.")
        texts = self._table.texts(self.columns.index(found[0]))
        if len(longest := max(texts, key=len, default="")) > _LONGEST_CELL:
            place = f"{self.name}[{found[0]!r}]" if self.is_table else self.name
            raise InputError(
                Item(place, texts.index(longest)),
                f" has {len(longest):,} characters, and a cell may have {_LONGEST_CELL:,}. "
                f"Compare whole documents with a measure's nearest().",
            )
        return texts

    def all_texts(self) -> list[tuple[Any, list[str]]]:
        return [(name, self._table.texts(c)) for c, name in enumerate(self.columns)]

    def starts_with_an_id(self) -> bool:
        if not _ROW_NUMBER.fullmatch(str(self.columns[0])):
            return False
        texts = self.texts(self.columns[0])
        return len(set(texts)) == len(texts)


class Columns(NamedTuple):
    """The columns that are compared, and those that must be equal."""

    names: list[Any]
    weights: list[float]
    """The largest is 1."""
    types: list[str | None]
    texts: list[list[list[str]]]
    """By table, column and row."""
    exact_names: list[Any]
    exact_types: list[str | None]
    exact: list[list[list[str]]]

    @property
    def lengths(self) -> list[int]:
        return [len(table[0]) for table in self.texts]

    def of(self, source: Source) -> "Columns":
        """The same columns of another left table."""
        names = ["text"] if not source.is_table and len(self.names) == 1 else self.names
        if len(source.columns) == len(names) == 1:
            names = source.columns
        texts, exact = _read(source, names, self.exact_names)
        return self._replace(texts=[texts], exact=[exact])


def chosen_columns(
    sources: list[Source], on: On, right_on: On, types: Mapping[Any, str] | None, exact: On
) -> Columns:
    names, right_names = _compared(sources, on, right_on)
    weights = [_weight(on[name], name) if isinstance(on, Mapping) else 1.0 for name in names]
    if not any(weights):
        raise InputError(Setting("on"), " gives every column the weight 0. Give one more.")
    exact_names = [] if exact is None else _names(exact, "exact", may_be_empty=True)
    partners = [
        [right_names[c] for c in find_columns(names, name)] or [name] for name in exact_names
    ]
    given = _types(types, [*names, *exact_names])
    used = [c for c, weight in enumerate(weights) if weight]

    tables = []
    both = [(names, exact_names), (right_names, [found[0] for found in partners])]
    for source, (own, own_exact) in zip(sources, both, strict=False):
        if on is not None and not source.is_table and len(own) == 1 and sources[-1].is_table:
            own = ["text"]
        tables.append(_read(source, [own[c] for c in used], own_exact))
    return Columns(
        [names[c] for c in used],
        [weights[c] / max(weights) for c in used],
        [given[c] for c in used],
        [table[0] for table in tables],
        exact_names,
        given[len(names) :],
        [table[1] for table in tables],
    )


def _compared(sources: list[Source], on: On, right_on: On) -> tuple[list[Any], list[Any]]:
    if on is None and right_on is not None:
        raise InputError(
            Setting("right_on"), " names the partners of the columns in ", Setting("on"),
            ". Pass that too.",
        )  # fmt: skip
    if on is None:
        lone = all(len(source.columns) == 1 for source in sources)
        names = sources[0].columns if lone else _shared_columns(sources)
        return names, sources[-1].columns if lone else names
    names = _names(on, "on")
    right_names = names if right_on is None else _names(right_on, "right_on")
    if len(right_names) != len(names) or isinstance(right_on, Mapping):
        raise InputError(
            Setting("right_on"), f" must list one column for each of the {len(names)} in ",
            Setting("on"), ".",
        )  # fmt: skip
    if not sources[-1].is_table and sources[0].is_table and len(names) == 1:
        return names, ["text"]
    return names, right_names


def _read(
    source: Source, names: list[Any], exact: list[Any]
) -> tuple[list[list[str]], list[list[str]]]:
    texts = [source.texts(name) for name in (*names, *exact)]
    if len(lengths := sorted(set(map(len, texts)))) > 1:
        raise InputError(
            f"The columns of {source.name} have from {lengths[0]} to {lengths[-1]} cells. "
            f"Give each one cell a row, with None for a missing one."
        )
    return texts[: len(names)], texts[len(names) :]


def _types(types: Any, names: list[Any]) -> list[str | None]:
    given: list[str | None] = [None] * len(names)
    if types is not None and not isinstance(types, Mapping):
        raise InputTypeError(Setting("types", types), " must be a dict, as {'price': 'number'}.")
    for name, type in (types or {}).items():
        if not isinstance(type, str) or type not in TYPES:
            raise InputError(
                Setting("types"), f" calls {name!r} a {type!r}. The types are {some(TYPES)}."
            )
        if not (found := find_columns(names, name)):
            raise InputError(
                Setting("types"), f" names {name!r}, but the columns are {_listed(names)}."
            )
        for c in found:
            given[c] = type
    return given


def _weight(value: Any, column: Any) -> float:
    weight = checks.number(f"on[{column!r}]", value)
    if weight < 0:
        raise InputError(Setting("on"), f": the weight of {column!r} must not be negative.")
    return weight


def _names(on: Any, argument: str, may_be_empty: bool = False) -> list[Any]:
    names = [on] if isinstance(on, str) or not hasattr(on, "__iter__") else list(on)
    if not names and not may_be_empty:
        raise InputError(Setting(argument), " is empty. Name at least one column.")
    for name in names:
        if argument == "on" and names.count(name) > 1:
            raise InputError(Setting("on"), f" names {name!r} twice. Give it the weight 2 instead.")
    return names


def _shared_columns(sources: list[Source]) -> list[Any]:
    names = [name for name in sources[0].columns if sources[-1].find(name)]
    if not names:
        found = "; ".join(
            f"{s.name} has {_listed(s.columns) if s.is_table else 'only strings'}" for s in sources
        )
        raise InputError(
            f"There is no shared column to compare: {found}. Name them in ", Setting("on"), "."
        )
    first = names[0]
    if len(names) > 1 and all(
        s.find(first) == s.columns[:1] and s.starts_with_an_id() for s in sources
    ):
        names = names[1:]
        warn(
            f"Left out {first!r}, which looks like a row id. To use it, name it in ",
            Setting("on"),
            ".",
            kind=Notice,
        )
    return names


def _listed(names: list[Any]) -> str:
    return some(names, _MOST_NAMES_SHOWN) or "none"
