"""What is done to the records of every format."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice

from gramian._io.options import Options
from gramian._io.records import LABEL_SEPARATOR, ListCell, Records
from gramian._io.text import even_line_ends
from gramian._runtime import checks
from gramian._runtime.errors import Notice, Setting, some, warn
from gramian._runtime.labels import near_twins, plain
from gramian._runtime.text import normalize_text


@dataclass
class Tidier:
    """Tidies one source's records, a group at a time, and numbers those without a name."""

    where: str
    options: Options
    lowercase: bool
    collapse_whitespace: bool
    merge_labels: bool
    count: int = field(init=False, default=0)
    _spellings: dict[str, str] = field(init=False, default_factory=dict)
    _has_merged: bool = field(init=False, default=False)

    def __post_init__(self) -> None:
        for switch in ("lowercase", "collapse_whitespace", "merge_labels"):
            checks.flag(switch, getattr(self, switch))

    def __call__(self, records: Records, is_all: bool) -> Records:
        numbers = range(self.count + 1, self.count + len(records.texts) + 1)
        self.count += len(numbers)
        names = records.names and [
            name or str(number)
            for number, name in zip(numbers, _tidied(records.names), strict=True)
        ]
        if empty := [i for i, text in enumerate(records.texts) if not text or text.isspace()]:
            named = some(names[i] if names else str(numbers[i]) for i in empty)
            count = f"{len(empty):,}" if is_all else f"{len(empty):,} or more"
            self.options.warn_once(
                "empty", f"{self.where}: kept {count} text(s) that are empty: {named}."
            )
        labels = records.labels and self._label_cells(records.labels)
        if is_all and not any(labels or ()):
            labels = None
        groups = records.groups and _tidied(records.groups)
        texts = self._texts(records.texts)
        return replace(records, texts=texts, labels=labels, names=names, groups=groups)

    def _texts(self, texts: Iterable[str]) -> list[str]:
        texts = map(even_line_ends, texts)
        if self.lowercase or self.collapse_whitespace:
            texts = (normalize_text(x, self.lowercase, self.collapse_whitespace) for x in texts)
        return [unicodedata.normalize("NFC", text) for text in texts]

    def _label_cells(self, cells: list[str]) -> list[str]:
        if ListCell not in set(map(type, cells)):
            return self._labels(_tidied(cells))
        lists = [cell.items if isinstance(cell, ListCell) else [cell] for cell in cells]
        labels = iter(self._labels(_tidied([label for own in lists for label in own])))
        return [_as_one(sorted(set(islice(labels, len(own))) - {""})) for own in lists]

    def _labels(self, labels: list[str]) -> list[str]:
        twins = near_twins(labels)
        if not self.merge_labels:
            for kept in list(twins.values())[:1]:
                alike = [kept, *(twin for twin in twins if twins[twin] == kept)]
                self.options.warn_once(
                    "twins",
                    f"{self.where} has the labels {some(alike)}, which count as "
                    f"{'two' if len(alike) == 2 else len(alike)}. If they are one, pass ",
                    Setting("merge_labels", True),
                    ".",
                )
            return labels
        # A spelling that an earlier batch has used stays.
        kept_as = {
            label: self._spellings.setdefault(plain(label), twins.get(label, label))
            for label in dict.fromkeys(labels)
        }
        merged = [f"{label!r} as {kept!r}" for label, kept in kept_as.items() if label != kept]
        if merged and not self._has_merged:
            self._has_merged = True
            more = ", ..." * (len(merged) > 10)
            warn(f"{self.where}: read the label {', '.join(merged[:10])}{more}.", kind=Notice)
        return [kept_as[label] for label in labels]


def _as_one(labels: list[str]) -> str:
    if len(labels) < 2:
        return "".join(labels)
    cell = ListCell(LABEL_SEPARATOR.join(labels))
    cell.items = labels
    return cell


def _tidied(cells: list[str]) -> list[str]:
    return [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
