"""The one reader of `y`, and labels that are probably one label spelt in several ways."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian._runtime.errors import InputError, InputTypeError, Item, Setting
from gramian._runtime.naming import public

_JOINT = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])|\s+")
_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?(\d+)(?:\.0+)?")


def as_answers(y: Any, count: int, name: str = "y") -> Any:
    """An entry for each of `count` strings: as an array, or a list where NumPy would change them.

    A data frame or a sparse matrix becomes an array of two dimensions.
    """
    if y is None:
        raise InputError("fit requires ", Setting(name), " to be passed, but the target y is None.")
    is_array = hasattr(y, "__array__") and getattr(y, "ndim", 1) > 0
    if isinstance(y, str | bytes | Mapping | Set) or not (is_array or isinstance(y, Iterable)):
        raise InputTypeError(
            Setting(name), f" is {y!r:.40}, but must be a list with one entry for each string of X."
        )
    y = y.toarray() if hasattr(y, "toarray") else np.asarray(y) if is_array else list(y)
    if len(y) != count:
        raise InputError(
            f"X has {count:,} strings and ",
            Setting(name),
            f" has {len(y):,} entries: inconsistent numbers of samples. Pass one for each.",
        )
    return y


def encode_labels(y: Any, count: int, name: str = "y") -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted labels, each just as it was given, and the number of each string's label.

    Labels are all text, all bytes or all finite numbers. One column counts as a list.
    """
    labels = as_answers(y, count, name)
    if getattr(labels, "ndim", 1) > 1:
        if labels.shape[1:] != (1,):
            raise InputError(
                Setting(name), f" has shape {labels.shape}. Pass one label for each string."
            )
        labels = labels[:, 0]
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "biuUS":
        return np.unique(labels, return_inverse=True)
    is_array = isinstance(labels, np.ndarray)
    items = labels.tolist() if is_array and labels.dtype.kind not in "mM" else list(labels)
    _check_labels(items, name)
    classes = sorted(x.item() if isinstance(x, np.generic) else x for x in set(items))
    numbers = {label: number for number, label in enumerate(classes)}
    codes = np.fromiter(map(numbers.__getitem__, items), np.intp, count)
    is_text = bool(classes) and isinstance(classes[0], str | bytes)
    keeps_type = is_array and labels.dtype.kind in ("O" if is_text else "f")
    return np.array(classes, labels.dtype) if keeps_type else _lossless(classes), codes


def as_numbers(y: Any, count: int, name: str = "y") -> NDArray[np.float64]:
    """A finite number, or a row of them, for each string."""
    answers = as_answers(y, count, name)
    try:
        numbers = np.asarray(answers, np.float64)
    except (TypeError, ValueError) as error:
        raise InputTypeError(
            Setting(name), f" must be numbers ({error}). For labels, use Classifier."
        ) from None
    if numbers.ndim > 2 or (count and not numbers.size):
        raise InputError(
            Setting(name), f" has shape {numbers.shape}. Pass a number, or a row, for each string."
        )
    for at in np.argwhere(~np.isfinite(numbers))[:1].tolist():
        raise InputError(
            Item(name, at[0]),
            f" is {numbers[tuple(at)]}, but targets must not be NaN or infinity. Leave that string "
            f"out.",
        )
    return numbers


def _check_labels(items: list[Any], name: str) -> None:
    sorts = (str, bytes, (Real, np.bool_))
    kinds = {
        kind: next((sort for sort in sorts if issubclass(kind, sort)), None)
        for kind in set(map(type, items))
    }
    is_plain = not any(issubclass(k, Real) and not issubclass(k, Integral) for k in kinds)
    if is_plain and len(set(kinds.values())) == 1 and None not in kinds.values():
        return
    for at, label in enumerate(items):
        if isinstance(label, Real) and (label != label or abs(label) == np.inf):
            raise InputError(
                Item(name, at),
                f" is {label}, but labels must not be NaN or infinity. Label that string, or leave "
                f"it out.",
            )
        if kinds[type(label)] is None or kinds[type(label)] != kinds[type(items[0])]:
            raise InputTypeError(
                Item(name, at),
                f" is {label!r:.40}, but labels must be all text or all numbers. Label that "
                f"string, or leave it out.",
            )


def _lossless(classes: list[Any]) -> NDArray[Any]:
    """NumPy rounds large whole numbers to floats, and drops the NULs that end a text."""
    array = np.array(classes)
    is_rounded = array.dtype.kind == "f" and all(isinstance(x, int) for x in classes)
    return np.array(classes, object) if is_rounded or array.tolist() != classes else array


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
