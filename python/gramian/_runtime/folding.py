"""The rule by which case, accents, spelling variants and punctuation stop mattering."""

import re
import unicodedata

# Letters that Unicode does not take apart, and apostrophes, which stand inside a word.
_SPELLED = dict(zip("øłđðħıæœþ", ["o", "l", "d", "d", "h", "i", "ae", "oe", "th"], strict=True))
_SPELLED |= dict.fromkeys("'’‘ʼ`\u05f3\u05f4\N{ARABIC TATWEEL}", "")
# Arabic, Persian and Urdu keyboards have their own yeh, kaf and heh. Hebrew has final forms.
_SPELLED |= dict.fromkeys("\u0649\u06cc\u06d0\u06d2", "\N{ARABIC LETTER YEH}")
_SPELLED |= dict.fromkeys("\u06a9\u06aa", "\N{ARABIC LETTER KAF}")
_SPELLED |= dict.fromkeys("\u0629\u06be\u06c1\u06c3\u06d5", "\N{ARABIC LETTER HEH}")
_SPELLED |= {"\N{ARABIC LETTER ALEF WASLA}": "\N{ARABIC LETTER ALEF}"}
_SPELLED |= {final: chr(ord(final) + 1) for final in "\u05da\u05dd\u05df\u05e3\u05e5"}
_SPELLED |= {"\N{ARABIC DECIMAL SEPARATOR}": ".", "\N{ARABIC THOUSANDS SEPARATOR}": ","}
_SPELLED |= {"\N{FRACTION SLASH}": "/"} | dict.fromkeys("\N{MINUS SIGN}\u2010\u2013", "-")
# Accents, and the vowel marks of Hebrew and Arabic, which most writers leave out. The marks of
# other blocks are vowels that belong to the spelling, as in Devanagari and Thai.
_OPTIONAL_MARKS = (range(0x300, 0x370), range(0x590, 0x700), range(0x8A0, 0x900))

_SIGNS = ".,/-#"
_SIGN = re.compile(f"[{re.escape(_SIGNS)}]")
_SIGNED_NUMBER = re.compile(r"-\d[\d.,]*")
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(,\d{3})+(?![\d,])")
# A decimal or a fraction, but not a date or a telephone number; the sharp of C#; any other sign.
_IN_A_WORD = re.compile(
    r"(?<![\d.,/-])(\d+[.,/]\d+)(?![\d]|[.,/-]\d)|(?<=[a-z])(#)(?!\w)|(\.)(?!\d)|[.,/#-]"
)
# Letters and digits, and no whole word between the hyphens.
_MODEL_NAME = re.compile(r"(?=.*\d)(?!(.*-)?[^\W\d]{4,}(-|$)).*[^\W\d]")


class _Replacements(dict[int, str]):
    def __missing__(self, code: int) -> str:
        symbol = chr(code)
        category = unicodedata.category(symbol)
        is_optional = category == "Mn" and any(code in block for block in _OPTIONAL_MARKS)
        if is_optional or category == "Cf":
            symbol = ""
        elif symbol in _SPELLED:
            symbol = _SPELLED[symbol]
        elif category == "Nd":
            symbol = str(unicodedata.decimal(symbol))
        elif (category[0] == "P" or category == "Cc") and symbol not in _SIGNS:
            symbol = " "
        self[code] = symbol
        return symbol


_REPLACEMENTS = _Replacements()


def plain_characters(text: str) -> str:
    """`text` in lower case and ASCII digits, without accents or punctuation other than .,/-#."""
    return unicodedata.normalize("NFKD", text.replace("´", "")).casefold().translate(_REPLACEMENTS)


def folded(text: str) -> str:
    """Lower-case words without accents, one space apart.

    Punctuation stays only where it changes a number or a name.

    >>> folded("  Zoë O'Brien-STRAßE, I.B.M. PS-LX350")
    'zoe obrien strasse ibm pslx350'
    >>> folded("C#, 1.5 or 1/5, -1,250 on 2/1/2020")
    'c# 1.5 or 1/5 -1250 on 2 1 2020'
    """
    if text.isascii() and text.replace(" ", "").isalnum():
        return " ".join(text.lower().split())
    words = plain_characters(text).split()
    return " ".join(" ".join(_unsigned(w) if _SIGN.search(w) else w for w in words).split())


def _unsigned(word: str) -> str:
    if _SIGNED_NUMBER.fullmatch(word):
        return "-" + _unsigned(word[1:])
    if "," in word:
        word = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), word)
    # Writers disagree about the hyphens in a model's name.
    if "-" in word and _MODEL_NAME.match(word):
        word = word.replace("-", "")
    return _IN_A_WORD.sub(_sign, word)


def _sign(found: re.Match[str]) -> str:
    number, sharp, full_stop = found.groups()
    return number.replace(",", ".") if number else sharp or ("" if full_stop else " ")
