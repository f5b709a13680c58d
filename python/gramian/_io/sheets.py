"""Spreadsheets, which `workbook` reads in a process of its own.

calamine holds a sheet as a rectangle, and aborts if it cannot get the memory. A few hundred bytes
can ask for any amount, in each of four formats, and only a limit on a process catches them all.
"""

import io
import marshal
import re
import subprocess
import sys
import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gramian._io.archives import DAMAGE, member_chunks
from gramian._io.extras import library
from gramian._io.header import Row
from gramian._io.options import Options
from gramian._io.records import Cells
from gramian._io.rows import tabulate
from gramian._runtime.errors import InputError, Setting, some, warn

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
# What calamine needs for each byte of a full sheet's markup.
_OVERHEAD = 8
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*><[fvi]')
_CHILD = "import sys; sys.path[:] = sys.argv[1:]; from gramian._io.workbook import serve; serve()"


def is_workbook(data: bytes) -> bool:
    if data.startswith(b"PK"):
        with suppress(zipfile.BadZipFile, NotImplementedError, ValueError):
            return not _WORKBOOK_PARTS.isdisjoint(zipfile.ZipFile(io.BytesIO(data)).namelist())
    return data.startswith(OLD_OFFICE)


def sheet_cells(data: bytes, where: str, options: Options) -> Iterator[Cells]:
    library("python_calamine", where)
    memory = options.max_bytes + _OVERHEAD * _unpacked_size(data, where, options)
    rows: list[Row] = []
    for kind, *news in in_child(data, options.sheet, memory):
        match kind, news:
            case "rows", [batch]:
                options.expand(where, sum(sum(map(len, cells)) for _, cells in batch), len(batch))
                rows += map(Row._make, batch)
            case "others", [chosen, others, number]:
                warn(
                    f"{where}: read the sheet {chosen!r}, and not {some(others)}. Choose one by "
                    f"name or number, as with ",
                    Setting("sheet", number),
                    ".",
                )
            case "missing", [names]:
                raise InputError(
                    Setting("sheet", options.sheet),
                    f", but the sheets of {where} are {some(names, 20)}.",
                )
            case "password", _:
                raise _locked(where)
            case "damaged", [why]:
                raise _unreadable(where, why)
            case _:
                raise options.too_large(
                    f"{where} has a sheet that {_reach(data)}expands to more than "
                    f"{options.max_bytes:,} bytes, or than the memory that is left. Delete any "
                    f"stray cell far from the table"
                )
    return tabulate("xlsx", iter([rows]), where, options)


def _unpacked_size(data: bytes, where: str, options: Options) -> int:
    if data.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise _locked(where)
        return len(data)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        size = sum(member.file_size for member in archive.infolist())
        # The markup and the cells that come of it are the same expansion.
        if size > options.max_bytes:
            options.expand(where, size)
        # A member that is larger than it claims fails its checksum.
        for member in archive.infolist():
            deque(member_chunks(archive, member), 0)
    except DAMAGE as error:
        raise _unreadable(where, error) from None
    return size


def _reach(data: bytes) -> str:
    """Words for the farthest row and column with a value, if the file is an xlsx that shows it."""
    column, row = (0, b""), 0
    if not data.startswith(OLD_OFFICE):
        archive = zipfile.ZipFile(io.BytesIO(data))
        sheets = (m for m in archive.infolist() if m.filename.startswith("xl/worksheets/"))
        for chunk in (chunk for sheet in sheets for chunk in member_chunks(archive, sheet)):
            for letters, number in _FILLED_CELL.findall(chunk):
                column, row = max(column, (len(letters), letters)), max(row, int(number))
    return f"reaches to the cell {column[1].decode()}{row}, and " if row else ""


def _locked(where: str) -> InputError:
    return InputError(f"{where} is protected by a password. Save a copy without one.")


def _unreadable(where: str, why: object) -> InputError:
    return InputError(f"{where} cannot be read as a spreadsheet ({why}). Save it as CSV (UTF-8).")


def in_child(data: bytes, sheet: str | int | None, memory: int) -> Iterator[tuple[Any, ...]]:
    """The messages of `workbook.messages`, and ("aborted",) if they stop short."""
    command = [sys.executable, "-c", _CHILD, *map(str, sys.path)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child:
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            with child.stdin:
                marshal.dump((data, sheet, memory), child.stdin)
            while message := marshal.loads(marshal.load(child.stdout)):
                yield message
        except (EOFError, OSError):
            yield ("aborted",)
        finally:
            child.kill()
