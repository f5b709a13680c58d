"""Whether the answers in a file are labels, sets of labels or numbers."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Item, Notice, Setting, warn
from gramian._runtime.naming import public

# Numbers with more values than this are a quantity, and not the names of labels.
_MOST_WHOLE_LABELS = 20
_MOST_FRACTIONAL_LABELS = 10


@public
def parse_answers(
    cells: Iterable[str], *, regression: bool | None = None, multi_label: str | None = None
) -> list[Any]:
    """Turn the labels of a file, which are text, into the `y` of their task.

    Parameters
    ----------
    cells : iterable of str
        Such as the `labels` of what `read` returns.
    regression : bool, default=None
        Whether they are numbers to predict. None takes them for that, with a `Notice`, if they are
        numbers with over 10 values and a fraction, or with over 20 that are not equally common.
    multi_label : str, default=None
        What parts the labels of a string that has several.

    Returns
    -------
    list
        Of floats, for a `Regressor`; or of labels or of sets of them, for a `Classifier`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.parse_answers(["1", "2"]), gr.parse_answers(["1,5", "2"], regression=True)
    (['1', '2'], [1.5, 2.0])
    >>> gr.parse_answers(["sport; news", ""], multi_label=";") == [{"sport", "news"}, set()]
    True
    """
    labels = list(cells)
    for row in (row for row, label in enumerate(labels) if not isinstance(label, str)):
        raise InputTypeError(Item("cells", row), f" is {labels[row]!r:.40}, but must be a str.")
    regression = regression if regression is None else checks.flag("regression", regression)
    if multi_label:
        if regression:
            raise InputError(Setting("regression", True), " takes no ", Setting("multi_label"), ".")
        return [{x.strip() for x in label.split(multi_label)} - {""} for label in labels]
    as_labels = Setting("regression", False)
    if regression is None and _are_quantities(counts := Counter(labels)):
        regression = True
        warn(
            f"The labels are numbers with {len(counts):,} values, so this is a regression. To take "
            f"each as a label, pass ",
            as_labels,
            ".",
            kind=Notice,
        )
    if not regression:
        return labels
    numbers = list(map(_number, labels))
    if None in numbers:
        row = numbers.index(None)
        raise InputError(
            "The label of ",
            Item("cells", row),
            f" is {labels[row]!r}, but a regression needs numbers. Correct it, or pass ",
            as_labels,
            ".",
        )
    return numbers


def _number(label: str) -> float | None:
    try:
        number = float(label if "." in label else label.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in label else None


def _are_quantities(counts: Counter[str]) -> bool:
    numbers = [number for number in map(_number, counts) if number is not None]
    # One "n/a" among the numbers should be pointed out, and not make each of them a label.
    if not numbers or len(numbers) < 0.9 * len(counts):
        return False
    if any(number % 1 for number in numbers):
        return len(numbers) > _MOST_FRACTIONAL_LABELS
    is_by_design = min(counts.values()) == max(counts.values()) > 1
    return len(numbers) > _MOST_WHOLE_LABELS and not is_by_design
