"""The numbers that stand for labels in LIBSVM's files."""

import re
from itertools import count

from gramian._cli.messages import note
from gramian._runtime.errors import InputError

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
# With more values than this, fractions are taken for the targets of a regression.
_MOST_CLASSES = 20


def label_numbers(labels: list[str], training: list[str], are_targets: bool = False) -> list[str]:
    """A number for each of `labels`. Those of `training` depend on nothing but `training`.

    So the files of a training set and of any test set agree. A missing label is 0, if that is free.
    """
    known = sorted(set(training or labels) - {""})
    others = sorted(set(labels).difference(known), key=lambda label: (label != "", label))
    if are_targets and (words := [x for x in known + others if x and not _NUMBER.fullmatch(x)]):
        raise InputError(f"--targets needs labels that are numbers, unlike {words[0]!r}.")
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
        hint = " For a regression, pass --targets." * (are_numbers and not _stay_apart(known))
        note(f"Labels: {', '.join(changed)}.{hint}")
    return [numbers[label] for label in labels]


def _are_targets(labels: list[str]) -> bool:
    return len(labels) > _MOST_CLASSES and any(float(label) % 1 for label in labels)


def _stay_apart(labels: list[str]) -> bool:
    """LIBSVM cuts a class down to a 32-bit integer, which would make 0.5 and 0.7 one."""
    fitting = [x for x in labels if _NUMBER.fullmatch(x) and abs(float(x)) < 2**31]
    return len({int(float(label)) for label in fitting}) == len(labels)
