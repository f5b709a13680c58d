"""The rule by which case, accents and punctuation stop mattering."""

import re
import unicodedata

# Letters that Unicode does not take apart, and apostrophes, which stand inside a word.
_SPELLED = dict(zip("øłđðħıæœþ", ["o", "l", "d", "d", "h", "i", "ae", "oe", "th"], strict=True))
_SPELLED |= dict.fromkeys("'’‘ʼ`", "")
_FULL_STOP = re.compile(r"\.(?!\d)")


class _Replacements(dict[int, str]):
    def __missing__(self, code: int) -> str:
        symbol = chr(code)
        category = unicodedata.category(symbol)
        # The combining marks of other blocks are vowels and the like, as in Devanagari.
        if 0x300 <= code < 0x370 or category == "Cf":
            symbol = ""
        elif symbol in _SPELLED:
            symbol = _SPELLED[symbol]
        elif category[0] == "P" or category == "Cc":
            symbol = " "
        self[code] = symbol
        return symbol


_REPLACEMENTS = _Replacements()


def folded(text: str) -> str:
    """Lower-case words without accents, one space apart.

    >>> folded("  Zoë O'Brien-STRAßE, I.B.M. 1.5")
    'zoe obrien strasse ibm 1 5'
    """
    plain = unicodedata.normalize("NFKD", text.replace("´", "")).casefold()
    if "." in plain:
        plain = _FULL_STOP.sub("", plain)
    return " ".join(plain.translate(_REPLACEMENTS).split())
