"""The one choice of a file's format, and so of its reader."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from gramian._io.compression import stem_and_suffix
from gramian._io.delimited import delimited_cells, looks_delimited
from gramian._io.fasttext import looks_like_fasttext, read_fasttext
from gramian._io.jsonl import json_cells
from gramian._io.options import AS_LINES, Options
from gramian._io.parquet import parquet_cells
from gramian._io.records import Block, Records
from gramian._io.sequences import as_document, looks_like_fasta, looks_like_fastq, read_sequences
from gramian._io.sheets import is_workbook, sheet_cells
from gramian._io.text import Text
from gramian._runtime.errors import InputError

FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "xlsx"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".fasta", ".fa", ".fna", ".faa", ".fas", ".ffn", ".fsa"), "fasta"),
    **dict.fromkeys((".fastq", ".fq"), "fastq"),
}
_BINARY = {"xlsx": sheet_cells, "parquet": parquet_cells}
SAVE_AS = {
    **dict.fromkeys((".numbers", ".feather", ".arrow"), "CSV (UTF-8)"),
    **dict.fromkeys((".docx", ".doc", ".odt", ".rtf", ".pdf", ".epub"), "plain text (UTF-8)"),
    **dict.fromkeys((".gb", ".gbk", ".bam"), "FASTA"),
    **dict.fromkeys((".7z", ".rar", ".zst"), "zip, gzip or xz"),
}
# Formats that would pass for lines of text or for FASTA: how each starts, and what to save it as.
_UNREAD = {
    "GenBank": (r"LOCUS {2,}\S", "FASTA"),
    "EMBL or UniProt": (r"ID {3}\S.*;", "FASTA"),
    "SAM": (r"@(HD|SQ)\t[A-Z]{2}:", "FASTQ"),
    "Clustal": (r"CLUSTAL.*alignment", "FASTA"),
    "Stockholm": (r"# STOCKHOLM \d", "FASTA"),
    "NEXUS": (r"#NEXUS\s", "FASTA"),
    "PIR": (r">(P1|F1|D[LC1]|R[LC]|N[13]|XX);[^=\n]*\n.*\n[^>*]*+\*", "FASTA"),
    "QUAL": (r">.*\n[ \t]*\d{1,3}([ \t]+\d{1,3})++[ \t]*(\n|$)", "FASTQ, with its sequences,"),
    "ARFF": (r"(%.*\s+)*+(?i:@relation)\s", "CSV"),
    "RTF": (r"\{\\rtf\d", "plain text"),
}


def check_suffix(path: str, options: Options) -> None:
    suffix = stem_and_suffix(path)[1]
    if suffix in SAVE_AS and options.format is None:
        raise InputError(f"{path}: {suffix} files cannot be read. Save it as {SAVE_AS[suffix]}.")


def binary_format(data: bytes, where: str, options: Options) -> str | None:
    """The format, if it is one that is read from the whole of its bytes."""
    named = options.format or FORMAT_OF_SUFFIX.get(stem_and_suffix(where)[1])
    if named in _BINARY:
        return named
    return "parquet" if data.startswith(b"PAR1\x15") else "xlsx" if is_workbook(data) else None


def parse(first: bytes, rest: Iterable[bytes], where: str, options: Options) -> Iterator[Block]:
    """A file's blocks, given its chunks. A binary format has them all in the `first`."""
    if format := binary_format(first, where, options):
        options.formats_read.add(format)
        return _BINARY[format](first, where, options)
    text = Text(chain([first], rest), where, options)
    format = _text_format(text, options)
    options.formats_read.add(format)
    match format:
        case "csv" | "tsv":
            return delimited_cells(format, text, options)
        case "jsonl":
            return json_cells(text, options)
        case "fasta" | "fastq":
            return read_sequences(format, text, options)
        case "fasttext":
            return read_fasttext(text, options)
        case "document":
            return iter(
                [Records(format, [as_document(text)], names=[re.split(r"[/\\]", where)[-1]])]
            )
    lines = (line for block in text.blocks() for line in filter(str.strip, block.split("\n")))
    return (Records(format, block) for block in text.grouped(lines))


def format_of_records(head: str, where: str) -> str | None:
    """The formats that no prose looks like."""
    for kind, (start, other) in _UNREAD.items():
        if re.match(rf"\s*{start}", head):
            raise InputError(
                f"{where} is in the {kind} format, which cannot be read. Save it as {other} or, ",
                *AS_LINES,
            )
    if looks_like_fastq(head):
        return "fastq"
    if looks_like_fasta(head):
        return "fasta"
    return "fasttext" if "__label__" in head and looks_like_fasttext(_first_lines(head)) else None


def _text_format(text: Text, options: Options) -> str:
    if options.format not in (None, "fasta"):
        return str(options.format)
    named = FORMAT_OF_SUFFIX.get(stem_and_suffix(text.where)[1])
    shown = format_of_records(text.head, text.where)
    # A table may have fastText's labels in a column of their own.
    if named and shown == "fasttext" and not re.match(r"\s*__label__[^\s,;|]+ ", text.head):
        shown = None
    if format := options.format or shown or named:
        return format
    if re.match(r'\s*(\[\s*)?\{\s*"', text.head):
        return "jsonl"
    lines = _first_lines(text.head)
    # A title or a row with an empty cell has no tab inside it.
    if 2 * sum("\t" in line for line in lines) > len(lines):
        return "tsv"
    of_tables = (options.text, options.label, options.separator, options.header, options.quoted)
    is_table = any(option is not None for option in of_tables)
    return "csv" if is_table or looks_delimited(text.head, options) else "lines"


def _first_lines(head: str) -> list[str]:
    return [line.strip() for line in head[: 2**22].split("\n", 200)[:200] if line.strip()]
