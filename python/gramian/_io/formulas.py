"""Keeping a spreadsheet from running the cells of a CSV file as formulas."""

import re

from gramian._io.text import even_line_ends

_SIGN = "=+\\-@＝＋－＠"
# An amount or a phone number, or a sign alone: there is nothing in it to compute or to call.
_NUMBER = r"[-+][\d .,'’()\u00a0\u202f$€£¥%]*+(?:(?<=\d)[eE][-+]?\d+)?"
_FORMULA = re.compile(rf"\t|\s*(?!{_NUMBER}\Z)[{_SIGN}]")
# A spreadsheet that expects another separator splits our cells, whether they are quoted or not.
_INNER_FORMULA = {
    separator: re.compile(rf'([;\n{other}])(?=[" ]*+[{_SIGN}])(?! *{_NUMBER}(\Z|\1))')
    for separator, other in ((",", "\t"), ("\t", ","))
}
_SUSPECT = re.compile(rf"[{_SIGN}\t\r]")


def inert(text: str, separator: str) -> str:
    """Text with an apostrophe before whatever would be a formula."""
    if not _SUSPECT.search(text):
        return text
    text = _INNER_FORMULA[separator].sub(r"\1'", even_line_ends(text))
    return f"'{text}" if _FORMULA.match(text) else text
