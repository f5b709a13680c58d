"""One file that is not an archive: its format and its records."""

import re
from collections.abc import Iterator

from gramian._io.binary import format_of_bytes, parquet_cells, sheet_cells
from gramian._io.bytes import stem_and_suffix
from gramian._io.columns import is_heading, is_record_heading, pick
from gramian._io.delimited import delimited_cells
from gramian._io.fasttext import looks_like_fasttext, read_fasttext
from gramian._io.jsonl import json_cells
from gramian._io.options import Options
from gramian._io.records import Cells, Records
from gramian._io.sequences import looks_like_fasta, looks_like_fastq, read_sequences
from gramian._io.text import Text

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
_SAVE_AS = {
    **dict.fromkeys((".numbers", ".feather", ".arrow"), "CSV (UTF-8)"),
    **dict.fromkeys((".docx", ".doc", ".odt", ".rtf", ".pdf", ".epub"), "plain text (UTF-8)"),
    **dict.fromkeys((".gb", ".gbk", ".bam"), "FASTA"),
    **dict.fromkeys((".7z", ".rar", ".zst"), "zip, gzip or xz"),
}
# Formats whose lines would pass for texts: how each starts, and what to save it as.
_UNREAD = {
    "GenBank": (r"LOCUS {2,}\S", "FASTA"),
    "EMBL or UniProt": (r"ID {3}\S.*;", "FASTA"),
    "SAM": (r"@(HD|SQ)\t[A-Z]{2}:", "FASTQ"),
    "Clustal": (r"CLUSTAL.*alignment", "FASTA"),
    "Stockholm": (r"# STOCKHOLM \d", "FASTA"),
    "NEXUS": (r"#NEXUS\s", "FASTA"),
    "ARFF": (r"(%.*\s+)*+(?i:@relation)\s", "CSV"),
    "RTF": (r"\{\\rtf\d", "plain text"),
}


def check_suffix(path: str, options: Options) -> None:
    suffix = stem_and_suffix(path)[1]
    if suffix in _SAVE_AS and options.format is None:
        raise ValueError(f"{path}: {suffix} files cannot be read. Save it as {_SAVE_AS[suffix]}.")


def binary_format(data: bytes, where: str, options: Options) -> str | None:
    named = options.format or FORMAT_OF_SUFFIX.get(stem_and_suffix(where)[1])
    return named if named in _BINARY else format_of_bytes(data)


def read_file(data: bytes, where: str, options: Options) -> Records:
    if format := binary_format(data, where, options):
        options.formats_read.add(format)
        groups = pick(format, _BINARY[format](data, where, options), where, options)
    else:
        groups = read_text(Text([data], where, options), options)
    return next(groups, Records("lines", []))


def read_text(text: Text, options: Options) -> Iterator[Records]:
    """The records of each block."""
    format = _format(text, options)
    match format:
        case "csv" | "tsv":
            return pick(format, delimited_cells(format, text, options), text.where, options)
        case "jsonl":
            return pick(format, json_cells(text, options), text.where, options)
        case "fasta" | "fastq":
            return read_sequences(format, text, options)
        case "fasttext":
            return read_fasttext(text, options)
        case "document":
            name = re.split(r"[/\\]", text.where)[-1]
            return iter([Records(format, [text.whole()], names=[name])])
    return (Records(format, list(filter(str.strip, block.split("\n")))) for block in text.blocks())


def read_cells(data: bytes, where: str, options: Options) -> tuple[str, Cells | None]:
    """A file's format and all its cells. What is not a table has its texts as columns."""
    if format := binary_format(data, where, options):
        options.formats_read.add(format)
        return format, next(_BINARY[format](data, where, options), None)
    text = Text([data], where, options)
    format = _format(text, options)
    if format in ("csv", "tsv"):
        return format, next(delimited_cells(format, text, options), None)
    if format == "jsonl":
        return format, next(json_cells(text, options), None)
    found = next(read_text(text, options), None)
    if found is None or not found.texts:
        return format, None
    named = {"name": found.names, "label": found.labels, "text": found.texts}
    columns = {heading: cells for heading, cells in named.items() if cells}
    return format, Cells([*columns] if len(columns) > 1 else None, [*columns.values()])


def format_of_records(head: str) -> str | None:
    """The formats that no prose looks like."""
    if looks_like_fastq(head):
        return "fastq"
    if looks_like_fasta(head):
        return "fasta"
    return "fasttext" if "__label__" in head and looks_like_fasttext(_first_lines(head)) else None


def _format(text: Text, options: Options) -> str:
    format = options.format
    if format is None:
        named = FORMAT_OF_SUFFIX.get(stem_and_suffix(text.where)[1])
        shown = format_of_records(text.head)
        # A table may have fastText's labels in a column of their own.
        if named and shown == "fasttext" and not re.match(r"\s*__label__[^\s,;|]+ ", text.head):
            shown = None
        format = shown or named or _format_of_content(text, options)
    options.formats_read.add(format)
    return format


def _first_lines(head: str) -> list[str]:
    return [line.strip() for line in head[: 2**22].split("\n", 200)[:200] if line.strip()]


def _format_of_content(text: Text, options: Options) -> str:
    for kind, (start, other) in _UNREAD.items():
        if re.match(rf"\s*{start}", text.head):
            raise ValueError(
                f"{text.where} is in the {kind} format, which cannot be read. Save it as {other} "
                f"or, for one string a line, pass format='lines'."
            )
    if re.match(r'\s*(\[\s*)?\{\s*"', text.head):
        return "jsonl"
    lines = _first_lines(text.head)
    # A title or a row with an empty cell has no tab inside it.
    if 2 * sum("\t" in line for line in lines) > len(lines):
        return "tsv"
    table_options = (options.text, options.label, options.separator, options.header, options.quoted)
    is_table = any(option is not None for option in table_options)
    return "csv" if is_table or _starts_with_csv_header(lines, options) else "lines"


def _starts_with_csv_header(lines: list[str], options: Options) -> bool:
    rows = [re.split("[,;|]", line[:1000]) for line in lines]
    known = sum(is_heading(cell) or is_record_heading(cell) for row in rows[:1] for cell in row)
    narrowest = min(map(len, rows), default=0)
    if options.whole_rows:
        return narrowest > 2 or (known > 0 and len(rows[0]) > 1)
    return known > 1 or (known == 1 and narrowest > 1 and " " not in lines[0])
