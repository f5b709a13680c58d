"""Labels that are probably one label, spelt in several ways."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from gramian._runtime.naming import public

_JOINT = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])|\s+")
_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?(\d+)(?:\.0+)?")


@public
def near_twins(labels: Iterable[object]) -> dict[str, str]:
    """Find labels that differ from another only in case, closing punctuation or spacing.

    Parameters
    ----------
    labels : iterable
        Those that are not strings are passed over.

    Returns
    -------
    dict of str to str
        For each variant, the spelling to keep: the most frequent, and among equals the first.
        Labels that need no change are left out.

    Examples
    --------
    >>> near_twins(["Pos", "pos", "neg", "pos.", "pos", "1", "1.0", "-1"])
    {'Pos': 'pos', 'pos.': 'pos', '1.0': '1'}
    """
    counts = Counter(labels).most_common()
    ranked = [str(label) for label, _ in counts if isinstance(label, str)]
    kept: dict[str, str] = {}
    spellings = {label: kept.setdefault(plain(label), label) for label in ranked}
    return {label: spelling for label, spelling in spellings.items() if label != spelling}


def plain(label: str) -> str:
    """What near-twins share. Signs count, so `A+` and `A-` or `C` and `C#` stay apart."""
    folded = unicodedata.normalize("NFKC", label).casefold().strip()
    bare = _JOINT.sub(" ", folded.lstrip('" ').rstrip('" .,;:!')) or folded
    number = _WHOLE_NUMBER.fullmatch(bare)
    return (number[1] or "") + number[2] if number else bare
