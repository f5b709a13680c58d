"""Training on partitions, and predicting over collections."""

from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from itertools import compress
from typing import Any, TypeVar, cast

import numpy as np
from dask.array.core import Array
from dask.bag.core import Bag, from_sequence
from dask.base import compute, is_dask_collection
from dask.delayed import delayed
from sklearn.base import clone, is_classifier

from gramian._estimators import partitions as parts
from gramian._estimators.linear import Learner
from gramian._estimators.partitions import Examples
from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Setting
from gramian._runtime.inputs import as_items
from gramian._runtime.labels import as_numbers, encode_labels

Estimator = TypeVar("Estimator", bound=Learner)

_METHODS = ("predict", "predict_proba", "decision_function")
_PARTITION = 10_000
# At most this many strings, and this share of them, are kept from training to calibrate.
_HELD_OUT = 3000
_HELD_OUT_SHARE = 0.1


def predict(model: Any, X: Any, method: str = "predict") -> Any:
    """Return a fitted model's answers for a Dask collection of strings, lazily.

    The model is sent to each worker once, as it is now: a later `fit` changes no answer.

    Parameters
    ----------
    model : Classifier, Regressor or Predictor
    X : Dask bag, series or 1-D array, or any iterable of strings
    method : {"predict", "predict_proba", "decision_function"}, default="predict"

    Returns
    -------
    dask.array.Array
        A row for each string, and a chunk for each partition.

    Examples
    --------
    >>> import dask.bag, gramian as gr
    >>> model = gr.Classifier().fit(["aaa", "aab", "xyz", "xyy"], [0, 0, 1, 1])
    >>> predict(model, dask.bag.from_sequence(["ab", "xy"])).compute(scheduler="threads")
    array([0, 1])
    """
    from dask.array.core import concatenate, from_delayed

    empty = _answers(model, checks.choice("method", method, _METHODS), [])
    shared = delayed(_snapshot(model), traverse=False)
    shape = (np.nan, *empty.shape[1:])
    chunks = [
        from_delayed(delayed(_answers)(shared, method, part), shape, empty.dtype)  # type: ignore[no-untyped-call]
        for part in _partitions(X, "X")
    ]
    answers: Array = concatenate(chunks, allow_unknown_chunksizes=True)  # type: ignore[no-untyped-call]
    return answers


def _snapshot(model: Any) -> Any:
    """A fit replaces an estimator's attributes, and never alters them."""
    if not isinstance(model, Learner):
        return deepcopy(model)
    snapshot: Any = object.__new__(type(model))
    vars(snapshot).update(vars(model))
    return snapshot


def _answers(model: Any, method: str, strings: Any) -> Any:
    answers = getattr(model, method)(strings)
    return np.array(answers, object) if isinstance(answers, list) else answers


def fit(estimator: Estimator, X: Any, y: Any, *, partitions: int | None = None) -> Estimator:
    """Train a `Classifier` or `Regressor` on more strings than one machine holds.

    The strings are dealt out afresh, so that each partition has every label. Each trains a model
    with the options that the first one chose, and the result is their mean, calibrated on strings
    that none of them saw. It is less accurate than one model of all the strings, and as large and
    slow as all of them together, so use as few partitions as fit in the workers' memory.

    Parameters
    ----------
    estimator : Classifier or Regressor
        With a measure that needs no matrix. It is never fitted or changed.
    X, y : Dask bags, series or 1-D arrays with the same partitions, or plain collections
        The strings, and one label or number for each.
    partitions : int, default=as many as `X` has

    Returns
    -------
    A fitted copy of `estimator`.
    """
    if not isinstance(estimator, Learner):
        raise InputTypeError(
            Setting("estimator"), f" is {estimator!r:.60}, but must be a Classifier or a Regressor."
        )
    strings, answers = _partitions(X, "X"), _partitions(y, "y")
    if len(strings) != len(answers):
        raise InputError(
            f"X has {len(strings)} partitions and y has {len(answers)}. Take both from one frame."
        )
    count = len(strings) if partitions is None else checks.integer("partitions", partitions, 1)
    seed, held = checks.seed(estimator.random_state), _HELD_OUT // len(strings) + 1
    examples = [
        delayed(_examples)(*part, number, is_classifier(estimator))
        for number, part in enumerate(zip(strings, answers, strict=True))
    ]
    tallies = delayed(_checked)(list(map(delayed(_tally), examples)), count)
    dealt = [
        delayed(_dealt, nout=count + 1)(own, tallies, number, count, held, seed)
        for number, own in enumerate(examples)
    ]
    unseen, *shares = (delayed(_joined)([d[i] for d in dealt]) for i in range(count + 1))
    template = delayed(clone(estimator), traverse=False)
    first = delayed(parts.first_fit)(template, shares[0])
    chosen = delayed(parts.choices)(first)
    others = [delayed(parts.later_fit)(template, share, chosen) for share in shares[1:]]
    seen = [delayed(parts.seen)(template, unseen, share, chosen) for share in shares]
    sizes = list(map(delayed(len), shares))
    first, others, sizes, unseen, seen = compute(first, others, sizes, unseen, seen)  # type: ignore[no-untyped-call]
    return cast(
        Estimator, parts.mean(first, others, sizes, list(compress(unseen, ~np.any(seen, axis=0))))
    )


def _partitions(collection: Any, name: str) -> list[Any]:
    if not is_dask_collection(collection):
        items = as_items(collection, name)
        bag: Bag = from_sequence(items, partition_size=_PARTITION)  # type: ignore[no-untyped-call]
        collection = bag
    parts = collection.to_delayed()
    return list(parts.ravel() if isinstance(parts, np.ndarray) else parts)


def _examples(X: Any, y: Any, number: int, are_labels: bool) -> dict[Any, Examples]:
    """By label. Numbers are all under None."""
    strings, answers = as_items(X, "X"), as_items(y, "y")
    if len(strings) != len(answers):
        raise InputError(
            f"Partition {number} has {len(strings)} strings and {len(answers)} answers. Take X "
            f"and y from one frame."
        )
    if any(isinstance(answer, set | frozenset | list | tuple) for answer in answers):
        raise InputError("y must have one label or one number for each string.")
    (encode_labels if are_labels else as_numbers)(answers, len(strings))
    examples: dict[Any, Examples] = {}
    for string, answer in zip(strings, answers, strict=True):
        examples.setdefault(answer if are_labels else None, []).append((string, answer))
    return examples


def _tally(examples: dict[Any, Examples]) -> Counter[Any]:
    return Counter({label: len(own) for label, own in examples.items()})


def _checked(tallies: list[Counter[Any]], count: int) -> list[Counter[Any]]:
    for label, total in sum(tallies, Counter()).items():
        if total < count:
            raise InputError(
                "y" if label is None else f"The label {label!r}",
                f" has too few strings for {count} partitions. Lower ",
                Setting("partitions"),
                ".",
            )
    return tallies


def _dealt(
    examples: dict[Any, Examples],
    tallies: list[Counter[Any]],
    number: int,
    count: int,
    held: int,
    seed: int,
) -> list[Examples]:
    """Some examples to calibrate on, and then a share for each model.

    Each label goes on round the shares from where the partition before left off, so that one with
    a string for each share reaches them all.
    """
    random, dealt = np.random.default_rng([seed, number]), [Examples() for _ in range(count + 1)]
    share = min(held / max(tallies[number].total(), 1), _HELD_OUT_SHARE)
    for label, own in examples.items():
        turn = sum(tally[label] for tally in tallies[:number])
        for place, row in enumerate(random.permutation(len(own)), turn):
            is_held = place >= count and random.random() < share
            dealt[0 if is_held else 1 + place % count].append(own[row])
    return dealt


def _joined(shares: Iterable[Examples]) -> Examples:
    return [example for share in shares for example in share]
