"""One file that is not an archive: its format and its records."""

import re

from gramian._reading.bytes import decode, stem_and_suffix
from gramian._reading.columns import KNOWN, fold
from gramian._reading.fasta import looks_like_fasta, read_fasta
from gramian._reading.jsonl import read_jsonl
from gramian._reading.records import Options, Records
from gramian._reading.table import read_table

FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".fasta", ".fa", ".fna", ".faa", ".fas", ".ffn", ".fsa"), "fasta"),
}
_SAVE_AS = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers", ".parquet"), "CSV (UTF-8)"),
    **dict.fromkeys((".docx", ".doc", ".odt", ".rtf", ".pdf", ".epub"), "plain text (UTF-8)"),
    **dict.fromkeys((".fastq", ".fq", ".gb", ".gbk"), "FASTA"),
    **dict.fromkeys((".7z", ".rar", ".zst"), "zip, gzip or xz"),
}


def check_suffix(path: str, options: Options) -> None:
    suffix = stem_and_suffix(path)[1]
    if suffix in _SAVE_AS and options.format is None:
        raise ValueError(f"{path}: {suffix} files cannot be read. Save it as {_SAVE_AS[suffix]}.")


def read_file(data: bytes, where: str, options: Options) -> Records:
    text = decode(data, where, options)
    format = (
        options.format
        or FORMAT_OF_SUFFIX.get(stem_and_suffix(where)[1])
        or _format_of_content(text, options)
    )
    match format:
        case "csv" | "tsv":
            return read_table(format, text, where, options)
        case "jsonl":
            return read_jsonl(text, where, options)
        case "fasta":
            return read_fasta(text, where, options)
        case "document":
            return Records(format, [text], names=[re.split(r"[/\\]", where)[-1]])
    return Records(format, [line for line in text.split("\n") if line.strip()])


def _format_of_content(text: str, options: Options) -> str:
    if looks_like_fasta(text):
        return "fasta"
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return "jsonl"
    lines = [line.strip() for line in text.split("\n", 200)[:200] if line.strip()]
    # A title or a row with an empty cell has no tab inside it.
    if 2 * sum("\t" in line for line in lines) > len(lines):
        return "tsv"
    table_options = (options.text, options.label, options.separator, options.header, options.quoted)
    is_table = any(option is not None for option in table_options)
    return "csv" if is_table or _starts_with_csv_header(lines) else "lines"


def _starts_with_csv_header(lines: list[str]) -> bool:
    headings = re.split("[,;]", lines[0][:1000]) if lines else []
    return sum(fold(heading) in KNOWN for heading in headings) > 1
