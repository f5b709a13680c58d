"""FASTA and FASTQ: sequences in upper case.

Biopython reads both, but would be a compiled dependency for every user, and names no line at fault.
"""

import re
from collections.abc import Iterator
from itertools import islice

from gramian._io.genomes import joined_contigs
from gramian._io.options import AS_LINES, Options
from gramian._io.records import Records
from gramian._io.sequence_headers import Headers
from gramian._io.text import Text
from gramian._runtime.errors import InputError

_NOT_RESIDUE = re.compile(r"[^A-Za-z*.?~-]")
# GenBank numbers its lines at the start and EMBL at the end, and both set blanks between blocks.
_LAYOUT = re.compile(r"^\d+\s|\s+\d+$|\s+")
_RESIDUES = re.compile(r"(\d+\s+)?([A-Za-z*.-]{10} )*[A-Za-z*.-]+(\s+\d+)?")
_FASTQ = re.compile(r"\s*@.*\n([A-Za-z*.-]*[ \t]*\n)+\+.*\n[!-~]*[ \t]*(\n|$)")


def looks_like_fasta(head: str) -> bool:
    lines = (line[0].strip() for line in re.finditer(r"(?m)^[^\S\n]*[^\s;#].*", head))
    header, *body = [*islice(lines, 3)] or [""]
    return (
        header.startswith(">")
        and bool(body and _RESIDUES.fullmatch(body[0]))
        and all(line.startswith((">", "//")) or _RESIDUES.fullmatch(line) for line in body[1:])
    )


def looks_like_fastq(head: str) -> bool:
    return _FASTQ.match(head) is not None


def read_sequences(format: str, text: Text, options: Options) -> Iterator[Records]:
    entries = _fasta_entries(text) if format == "fasta" else _fastq_entries(text)
    headers = None
    for group in text.grouped(entries):
        lines = [header for header, _ in group]
        headers = headers or Headers(format, lines, text.where, options)
        texts = [sequence.upper() for _, sequence in group]
        labels, names = headers.labels(lines), headers.names(lines)
        yield Records(format, texts, labels, names, (), headers.guess, headers.groups(lines))


def as_document(text: Text) -> str:
    """A file as one string. That of FASTA is its sequence, without headers or line ends."""
    if not looks_like_fasta(text.head):
        return text.whole()
    return joined_contigs([sequence.upper() for _, sequence in _fasta_entries(text)])


def _fasta_entries(text: Text) -> Iterator[tuple[str, str]]:
    header, pieces = None, list[str]()
    for number, raw in _fasta_lines(text):
        line = raw.strip()
        if line.startswith(">"):
            if header is not None:
                yield header, "".join(pieces)
            header, pieces = line[1:].strip(), []
        elif line and line != "//" and not line.startswith((";", "#")):
            if header is None:
                raise InputError(
                    f"{text.where}, line {number}: {line[:40]!r} stands before the first '>' "
                    f"header. Remove it or, ",
                    *AS_LINES,
                )
            if not _is_letters(line) and _NOT_RESIDUE.search(line):
                line = _LAYOUT.sub("", line)
                if stray := _NOT_RESIDUE.search(line):
                    raise InputError(
                        f"{text.where}, line {number}: {stray[0]!r} cannot be part of a sequence. "
                        f"If a header starts there, put it on a line of its own, after '>'."
                    )
            pieces.append(line)
    if header is not None:
        yield header, "".join(pieces)


def _fasta_lines(text: Text) -> Iterator[tuple[int, str]]:
    """Each line's number and content, with the lines of a plain sequence as one."""
    number = 1
    for block in text.blocks():
        for i, part in enumerate(block.removesuffix("\n").split("\n>")):
            first, wrapped, rest = part.partition("\n")
            yield number, ">" + first if i else first
            if _is_letters(letters := rest.replace("\n", "")) and rest[0] != "\n":
                yield number + 1, letters
            elif wrapped:
                yield from enumerate(rest.split("\n"), number + 1)
            number += 1 + part.count("\n")


def _is_letters(text: str) -> bool:
    return text.isascii() and text.encode().isalpha()


def _fastq_entries(text: Text) -> Iterator[tuple[str, str]]:
    """Qualities may start with '@' or '+', so only their number tells where a read ends."""
    lines = ((number, line.strip()) for number, line in text.lines())
    for start, header in lines:
        if not header:
            continue
        if not header.startswith("@"):
            raise InputError(
                f"{text.where}, line {start}: a read must start with '@', but {header[:40]!r} "
                f"does not. Mend the file or, ",
                *AS_LINES,
            )
        pieces, line = [], ""
        for number, line in lines:
            if line.startswith("+"):
                break
            if stray := _NOT_RESIDUE.search(line):
                raise InputError(
                    f"{text.where}, line {number}: {stray[0]!r} cannot be part of a sequence. "
                    f"The read from line {start} may lack its '+' line."
                )
            pieces.append(line)
        sequence, qualities = "".join(pieces), 0
        while qualities < len(sequence) and (following := next(lines, None)):
            qualities += len(following[1])
        if qualities != len(sequence) or not line.startswith("+"):
            raise InputError(
                f"{text.where}, line {start}: the read {header[:40]!r} does not have one quality "
                f"for each of its {len(sequence):,} bases. The file is damaged or cut short."
            )
        yield header[1:].strip(), sequence
