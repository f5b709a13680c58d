"""Labels and names from the headers of sequences."""

import re
from collections import Counter
from collections.abc import Callable

from gramian._io.columns import is_numeric
from gramian._io.options import Column, Options
from gramian._runtime.cells import heading_key
from gramian._runtime.errors import InputError, Setting, some

_KEYED = re.compile(r"\b(\w+)=(.*?)(?=\s+\[?\w+=|[|;\]]|$)")
_BOUNDARY = re.compile(r"(\s*\|\s*|\s+)")


class Headers:
    """Which part of a header is the label and which the name, as settled on the `first` ones."""

    def __init__(self, format: str, first: list[str], where: str, options: Options) -> None:
        self._where, self._options = where, options
        self._places: dict[str, tuple[int, str]] = {}
        if options.separator and not any(isinstance(c, int) for c in options.asked):
            raise InputError(
                Setting("separator", options.separator),
                f" divides the headers of {where} into fields. Say which is wanted, as with ",
                Setting("label", 2),
                ".",
            )
        ids = Counter(map(_identifier, first))
        self._has_names = (
            format == "fastq" or len(ids) == len(first) or len(ids) > max(2, len(first) / 2)
        )
        self.guess: tuple[str, ...] = ()
        self._label = None if options.label else self._find_label(format, first, ids)

    def labels(self, headers: list[str]) -> list[str] | None:
        if self._options.label:
            return self._fields(headers, "label", self._options.label)
        return None if self._label is None else list(map(self._label, headers))

    def names(self, headers: list[str]) -> list[str] | None:
        if self._options.name:
            return self._fields(headers, "name", self._options.name)
        return list(map(_identifier, headers)) if self._has_names else None

    def groups(self, headers: list[str]) -> list[str] | None:
        return self._fields(headers, "group", self._options.group) if self._options.group else None

    def _find_label(
        self, format: str, headers: list[str], ids: Counter[str]
    ) -> Callable[[str], str] | None:
        for key in ("label", "class"):
            if all(key in _keyed(header) for header in headers):
                return lambda header: _keyed(header).get(key, "")
        if format == "fastq":
            return None
        if self._has_names and any(map(_description, headers)):
            self.guess = ("what follows each header's first word for the labels",)
            return _description
        repeated = [word for word, count in ids.items() if count > 1]
        has_bars = any("|" in word for word in ids)
        if repeated and not has_bars:
            if 2 * sum(ids[word] for word in repeated) <= len(headers):
                self._options.warn_once(
                    "ids",
                    f"{self._where}: took the headers for names and not for labels, though "
                    f"{some(repeated)} came more than once. If they are labels, pass ",
                    Setting("label", 1),
                    ".",
                )
                return None
            if len(ids) == len(headers) - 1 and not is_numeric(repeated):
                self._options.warn_once(
                    "ids",
                    f"{self._where}: took the headers for labels, since {some(repeated)} came "
                    f"twice. If they are names, make them differ.",
                )
        part = "what follows the last bar of each identifier" if has_bars else "the identifiers"
        self.guess = (f"{part} for the labels",)
        return lambda header: _identifier(header).rsplit("|", 1)[-1]

    def _fields(self, headers: list[str], role: str, column: Column) -> list[str]:
        return [self._field(header, role, column) for header in headers]

    def _field(self, header: str, role: str, column: Column) -> str:
        separator = self._options.separator
        if isinstance(column, str):
            if heading_key(column) in (keyed := _keyed(header)):
                return keyed[heading_key(column)]
        elif separator:
            if column <= len(fields := header.split(None if separator == " " else separator)):
                return fields[column - 1]
        elif 2 * column - 1 <= len(parts := _BOUNDARY.split(header)):
            self._check_place(header, role, column, parts)
            return parts[2 * column - 2]
        between = repr(separator) if separator else "blanks or bars"
        raise InputError(
            Setting(role, column),
            f", but the header {'>' + header[:60]!r} in {self._where} has no such "
            f"field. Give the number of a field between {between}, or the KEY of a KEY=value.",
        )

    def _check_place(self, header: str, role: str, column: int, parts: list[str]) -> None:
        """Blanks between bars shift the fields, and by a different number in each header."""
        are_bars = ["|" in boundary for boundary in parts[1::2]]
        bars = sum(are_bars[: column - 1])
        first_bars, first = self._places.setdefault(role, (bars, header))
        if bars != first_bars:
            trouble = f"lands in different places of the headers {some([first, header])}"
        elif True in are_bars[column - 1 :] and False in are_bars[are_bars.index(True) : column]:
            trouble = f"is {parts[2 * column - 2]!r} in the header {some([header])}"
        else:
            return
        self._options.warn_once(
            role,
            f"{self._where}: ",
            Setting(role, column),
            f" {trouble}, since blanks divide fields too. To count only bars, pass ",
            Setting("separator", "|"),
            ".",
        )


def _identifier(header: str) -> str:
    return "".join(header.split(None, 1)[:1])


def _description(header: str) -> str:
    return "".join(header.split(None, 1)[1:])


def _keyed(header: str) -> dict[str, str]:
    return (
        {heading_key(key): value for key, value in _KEYED.findall(header)} if "=" in header else {}
    )
