"""FASTA: sequences in upper case, with labels and names from their headers."""

import re

from gramian._reading.columns import fold
from gramian._reading.records import Column, Options, Records

_NOT_RESIDUE = re.compile(r"[^A-Za-z*.?~-]")
# GenBank's layout numbers its lines and sets blanks between blocks.
_LAYOUT = re.compile(r"^\s*\d+\s|\s+")
_KEYED = re.compile(r"(\w+)=(.*?)(?=\s+\[?\w+=|[|;\]]|$)")


def looks_like_fasta(text: str) -> bool:
    return (
        re.match(r"\s*(>.*\n\s*[A-Za-z*.-]+[ \t]*(\n\s*|$))(>|[A-Za-z*.-]+\s|$)", text) is not None
    )


def read_fasta(text: str, where: str, options: Options) -> Records:
    headers: list[str] = []
    pieces: list[list[str]] = []
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        if line.startswith(">"):
            headers.append(line[1:].strip())
            pieces.append([])
        elif line and not line.startswith((";", "#")):
            if not headers:
                raise ValueError(
                    f"{where}, line {number}: {line[:40]!r} stands before the first '>' header. "
                    f"Remove it or, for one sequence a line, pass format='lines'."
                )
            if _NOT_RESIDUE.search(line):
                line = _LAYOUT.sub("", line)
                if stray := _NOT_RESIDUE.search(line):
                    raise ValueError(
                        f"{where}, line {number}: {stray[0]!r} cannot be part of a sequence. If "
                        f"a header starts there, put it on a line of its own, after '>'."
                    )
            pieces[-1].append(line)
    labels, names = _labels_and_names(headers)
    if options.label is not None:
        labels = [_field(header, "label", options.label, where) for header in headers]
    if options.name is not None:
        names = [_field(header, "name", options.name, where) for header in headers]
    return Records("fasta", ["".join(lines).upper() for lines in pieces], labels, names)


def _labels_and_names(headers: list[str]) -> tuple[list[str] | None, list[str] | None]:
    words = [[*header.split(None, 1), "", ""] for header in headers]
    firsts, rests = [parts[0] for parts in words], [parts[1] for parts in words]
    distinct = len(set(firsts))
    names = firsts if distinct == len(firsts) or distinct > max(2, len(firsts) / 2) else None
    keyed = [_keyed(header) for header in headers]
    for key in ("label", "class"):
        if all(key in fields for fields in keyed):
            return [fields[key] for fields in keyed], names
    if names and any(rests):
        return rests, names
    return [first.rsplit("|", 1)[-1] for first in firsts], names


def _keyed(header: str) -> dict[str, str]:
    return {fold(key): value for key, value in _KEYED.findall(header)} if "=" in header else {}


def _field(header: str, role: str, column: Column, where: str) -> str:
    fields = re.split(r"\s*\|\s*|\s+", header)
    if isinstance(column, int) and column <= len(fields):
        return str(fields[column - 1])
    if isinstance(column, str) and fold(column) in (keyed := _keyed(header)):
        return keyed[fold(column)]
    raise ValueError(
        f"{role}={column!r}, but the header {'>' + header[:60]!r} in {where} has no such field. "
        f"Give the number of a field between blanks or bars, or the KEY of a KEY=value."
    )
