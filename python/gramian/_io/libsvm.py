"""LIBSVM's format for a precomputed kernel, and the numbers that stand for labels in it."""

import re
from collections.abc import Iterable, Sized
from itertools import count, repeat
from typing import Any

from gramian._runtime.errors import InputError, Notice, Setting, warn
from gramian._runtime.files import PathName, whole_file
from gramian._runtime.naming import public

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
# With more values than this, fractions are taken for the targets of a regression.
_MOST_CLASSES = 20


@public
def write_libsvm(
    path: PathName,
    K: Iterable[Any],
    y: Iterable[object] | None = None,
    *,
    training_labels: Iterable[object] | None = None,
    targets: bool = False,
) -> None:
    """Write a kernel matrix for ``svm-train -t 4`` or ``svm-predict``.

    Parameters
    ----------
    path : str or path
        A file, or ``"-"`` for standard output.
    K : array of shape (rows, training strings)
    y : sequence, optional
        The rows' labels. Words are numbered, and so are fractions that LIBSVM would merge.
    training_labels : sequence, optional
        For a test set: the labels of the columns, so that a label has one number in both files.
    targets : bool, default=False
        The labels are numbers to predict, and stay as they are.

    Examples
    --------
    >>> import gramian as gr, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "K.libsvm")
    ...     gr.write_libsvm(file, gr.Spectrum(n=2)(["abab", "bab"]), [1, -1])
    ...     file.read_text().splitlines()
    ['1 0:1 1:5 2:3', '-1 0:2 1:3 2:2']
    """
    labels: Iterable[str] = repeat("0")
    if y is not None:
        own, known = (
            ["" if x is None else str(x) for x in each]
            for each in (y, () if training_labels is None else training_labels)
        )
        if isinstance(K, Sized) and len(K) != len(own):
            raise InputError(
                f"K has {len(K):,} rows, but y has {len(own):,} labels. Pass one a row."
            )
        labels = label_numbers(own, known, targets)
    with whole_file(path) as file:
        for number, (label, row) in enumerate(zip(labels, K, strict=y is not None), 1):
            values = " ".join(f"{j}:{value!s}".removesuffix(".0") for j, value in enumerate(row, 1))
            file.write(f"{label} 0:{number} {values}\n".encode())


def label_numbers(labels: list[str], training: list[str], are_targets: bool = False) -> list[str]:
    """A number for each of `labels`. Those of `training` depend on nothing but `training`.

    So the files of a training set and of any test set agree. A missing label is 0, if that is free.
    """
    known = sorted(set(training or labels) - {""})
    others = sorted(set(labels).difference(known), key=lambda label: (label != "", label))
    if are_targets and (words := [x for x in known + others if x and not _NUMBER.fullmatch(x)]):
        raise InputError(
            Setting("targets", True), f" needs labels that are numbers, unlike {words[0]!r}."
        )
    are_numbers = all(map(_NUMBER.fullmatch, known))
    if are_numbers and (are_targets or _are_targets(known)):
        numbers = {label: label for label in known + others if _NUMBER.fullmatch(label)}
    elif are_numbers and _stay_apart(known):
        numbers = {label: label for label in known}
    else:
        ordered = sorted(known, key=float) if are_numbers else known
        numbers = {label: str(number) for number, label in enumerate(ordered, 1)}
    taken = {int(float(number)) for number in numbers.values()}
    if "" in others and (0 not in taken or are_targets):
        numbers[""] = "0"
        taken.add(0)
    for label in others:
        if are_numbers and _stay_apart([label]) and int(float(label)) not in taken:
            numbers[label] = label
            taken.add(int(float(label)))
    free = (str(number) for number in count(max(taken, default=0) + 1))
    numbers |= {label: next(free) for label in others if label not in numbers}
    changed = [f"{n} is {x or 'none'}" for x, n in numbers.items() if n != (x or "0")]
    if changed:
        may_be_targets = are_numbers and not _stay_apart(known)
        hint = (" For a regression, pass ", Setting("targets", True), ".") * may_be_targets
        warn(f"Labels: {', '.join(changed)}.", *hint, kind=Notice)
    return [numbers[label] for label in labels]


def _are_targets(labels: list[str]) -> bool:
    return len(labels) > _MOST_CLASSES and any(float(label) % 1 for label in labels)


def _stay_apart(labels: list[str]) -> bool:
    """LIBSVM cuts a class down to a 32-bit integer, which would make 0.5 and 0.7 one."""
    fitting = [x for x in labels if _NUMBER.fullmatch(x) and abs(float(x)) < 2**31]
    return len({int(float(label)) for label in fitting}) == len(labels)
