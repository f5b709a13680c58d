"""What calamine does not give of an xlsx sheet: the zeros before a code, and dates before 1900."""

import datetime
import io
import re
import zipfile
from collections import defaultdict
from functools import cached_property
from typing import Any
from xml.etree import ElementTree

from gramian._runtime.cells import stored_text

_TOKEN = re.compile(r'\\(.)|"([^"]*)"|\[[^]]*\]|(.)')
# Digits with at least two zeros, and nothing between them but the marks of a postcode or a phone.
_CODE = re.compile(r'(?=.*0.*0)([0 ()/+-]|\\.|"[^"]*"|\[\$-\w+\])+')
_REFERENCE = re.compile(r"([A-Z]+)(\d+)")


class NumberFormats:
    def __init__(self, data: bytes, sheet: str) -> None:
        self._sheet, self._codes = sheet, dict[str, str]()
        self._archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        styles = self._part("xl/styles.xml")
        formats = styles.iterfind("{*}numFmts/{*}numFmt")
        known = {format.get("numFmtId"): format.get("formatCode", "") for format in formats}
        for style, element in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            code = known.get(element.get("numFmtId"), "").partition(";")[0]
            if _CODE.fullmatch(code):
                self._codes[str(style)] = code
        self.has_codes = bool(self._codes)

    def apply(self, row: int, margin: int, values: list[Any], cells: list[str]) -> None:
        """Put what the sheet shows into `cells`."""
        for column, number, code in self._numbers.get(row, ()):
            if not 0 <= (at := column - margin) < len(cells):
                continue
            if code and cells[at].isdecimal():
                cells[at] = _padded(cells[at], code)
            elif isinstance(values[at], datetime.time) and number < 0:
                cells[at] = stored_text(
                    self._epoch + datetime.timedelta(seconds=round(86400 * number))
                )

    def _part(self, name: str) -> ElementTree.Element:
        if self._archive is None or name not in self._archive.namelist():
            return ElementTree.Element("missing")
        return ElementTree.fromstring(self._archive.read(name))

    @cached_property
    def _epoch(self) -> datetime.datetime:
        settings = self._part("xl/workbook.xml").iterfind("{*}workbookPr")
        is_mac = any(each.get("date1904") in ("1", "true") for each in settings)
        return datetime.datetime(1904, 1, 1) if is_mac else datetime.datetime(1899, 12, 30)

    @cached_property
    def _numbers(self) -> dict[int, list[tuple[int, float, str | None]]]:
        """By row: the column, value and format of each number that is a code or is negative."""
        sheets = self._part("xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
        own = [
            v
            for s in sheets
            if s.get("name") == self._sheet
            for k, v in s.items()
            if k.endswith("}id")
        ]
        links = self._part("xl/_rels/workbook.xml.rels")
        found = defaultdict(list)
        for target in (link.get("Target", "") for link in links if link.get("Id") in own):
            assert self._archive is not None
            row = -1
            stream = self._archive.open(target[1:] if target.startswith("/") else f"xl/{target}")
            for _, element in ElementTree.iterparse(stream):
                if not element.tag.endswith("}row"):
                    continue
                row, column = int(element.get("r", row + 2)) - 1, -1
                for cell in element:
                    place = _REFERENCE.fullmatch(cell.get("r", ""))
                    column = _column_number(place[1]) if place else column + 1
                    value, code = cell.findtext("{*}v"), self._codes.get(cell.get("s", "0"))
                    if value and cell.get("t", "n") == "n" and (code or value.startswith("-")):
                        found[row].append((column, float(value), code))
                element.clear()
        return found


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters))) - 1


def _padded(digits: str, code: str) -> str:
    """Digits fill the zeros of a format from the right, and the first zero takes any surplus."""
    tokens = _TOKEN.findall(code)
    if not (places := sum(plain == "0" for *_, plain in tokens)):
        return digits
    digits = digits.zfill(places)
    first = len(digits) - places + 1
    parts = iter([digits[:first], *digits[first:]])
    return "".join(next(parts) if token[2] == "0" else "".join(token) for token in tokens)
