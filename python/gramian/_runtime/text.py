"""The one way in which case and white space are normalised, where the user asks for it."""

import unicodedata
from typing import Any


def normalize_text(text: Any, lowercase: bool, collapse_whitespace: bool) -> Any:
    """A string in lower case, or with single blanks. Lists of tokens stay as they are."""
    if isinstance(text, bytes):
        text = text.lower() if lowercase else text
        return b" ".join(text.split()) if collapse_whitespace else text
    if isinstance(text, str):
        text = unicodedata.normalize("NFC", text.lower()) if lowercase else text
        return " ".join(text.split()) if collapse_whitespace else text
    return text
