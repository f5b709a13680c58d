"""From the caller's labels or numbers to the columns that the solvers fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils.validation import column_or_1d

from gramian._learn.model import Model, Task, Values
from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Item, Setting, some, warn
from gramian._runtime.labels import as_answers, as_numbers, encode_labels, near_twins

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Targets:
    task: Task
    columns: NDArray[np.float32]
    """±1 for each label, or for the second of two; or numbers less `means` over `scales`."""
    weights: Values
    classes: NDArray[Any] | None
    codes: Rows | None
    """The number of each string's one label."""
    means: Values
    scales: Values
    copies: Rows
    """A number that each string shares with its copies."""

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: Rows) -> "Targets":
        codes = None if self.codes is None else self.codes[rows]
        return replace(
            self,
            columns=self.columns[rows],
            weights=self.weights[rows],
            codes=codes,
            copies=self.copies[rows],
        )

    def of_labels(self, labels: Rows) -> "Targets":
        """With only these columns, of which there are more than two, and which every string has."""
        assert self.classes is not None
        codes = np.searchsorted(labels, np.asarray(self.codes))
        columns = np.ascontiguousarray(self.columns[:, labels])
        chosen = _signs(self.task, columns, self.weights, self.classes[labels], codes)
        return replace(chosen, copies=self.copies)

    @cached_property
    def shares_of_text(self) -> Values:
        """1 over the number of copies of each string that have its label."""
        assert self.classes is not None
        _, text, sizes = np.unique(self.copies * len(self.classes) + self.codes, False, True, True)  # type: ignore[operator]
        return 1 / sizes[text]

    @cached_property
    def texts(self) -> Values:
        """How many texts each label has, of which copies count once."""
        assert self.classes is not None
        counts = np.bincount(np.asarray(self.codes), self.shares_of_text, len(self.classes))
        return counts.round().astype(np.float64)

    @property
    def prior(self) -> Values:
        if self.codes is not None:
            assert self.classes is not None
            shares: Values = (
                np.bincount(self.codes, self.weights, len(self.classes)) / self.weights.sum()
            )
            return shares
        mean: Values = np.average(self.columns, axis=0, weights=self.weights)
        return self.means + self.scales * mean if self.classes is None else (mean + 1) / 2


def label_targets(y: Any, count: int, sample_weight: Any) -> Targets:
    y, weights = _given(y, count), _sample_weights(sample_weight, count)
    if getattr(y, "ndim", 1) == 2 and y.shape[1] > 1:
        return _of_matrix(y, weights)
    if getattr(y, "ndim", 1) == 1 and any(isinstance(x, _COLLECTIONS) for x in y[:1]):
        return _of_sets(list(y), weights)
    classes, codes = _labels(y)
    _check_classes(classes, np.unique(codes[weights > 0]), count)
    return _of_codes(classes, codes, weights)


def targets_of(model: Model, y: Any, count: int) -> Targets:
    """The answers of other strings, in the columns of `model`. Not every label need be there."""
    if model.classes is None:
        return number_targets(y, count, None)
    known = {label: code for code, label in enumerate(model.classes.tolist())}
    if model.task == "one label":
        classes, codes = encode_labels(y, count)
        if known.keys() >= set(classes.tolist()):
            codes = np.array([known[label] for label in classes.tolist()])[codes]
            return _of_codes(model.classes, codes, np.ones(count))
    elif np.array_equal(
        np.asarray((targets := label_targets(y, count, None)).classes), model.classes
    ):
        return targets
    raise InputError(Setting("y"), f" must have the model's labels, and no other: {some(known)}.")


def _of_codes(classes: NDArray[Any], codes: Rows, weights: Values) -> Targets:
    columns = np.full((len(codes), len(classes)), -1, np.float32)
    columns[np.arange(len(codes)), codes] = 1
    columns = np.ascontiguousarray(columns[:, 1:]) if len(classes) == 2 else columns
    return _signs("one label", columns, weights, classes, codes)


def number_targets(y: Any, count: int, sample_weight: Any) -> Targets:
    numbers, weights = as_numbers(y, count), _sample_weights(sample_weight, count)
    table = numbers.reshape(count, -1)
    means = np.average(table, axis=0, weights=weights)
    scales = np.abs(table - means)[weights > 0].mean(axis=0)
    scales[scales == 0] = 1
    columns = np.ascontiguousarray((table - means) / scales, np.float32)
    task: Task = "number" if numbers.ndim == 1 else "numbers"
    return Targets(task, columns, weights, None, None, means, scales, np.arange(count))


@dataclass(frozen=True)
class ClassWeights:
    """What `class_weight` asks of the loss and of the intercepts."""

    factors: Values | None
    """The weight of each label in the loss, or None for all alike."""
    balances: bool
    """Whether the intercepts make up for a label's having fewer texts than another."""

    @property
    def moves_intercepts(self) -> bool:
        return self.balances or self.factors is not None

    def of(self, targets: Targets) -> Values:
        return targets.weights * (1 if self.factors is None else self.factors[targets.codes])

    def of_labels(self, labels: Rows) -> "ClassWeights":
        return self if self.factors is None else replace(self, factors=self.factors[labels])

    def emphasis(self, targets: Targets) -> Values:
        """How much a held-out string of each label counts."""
        if self.factors is not None:
            return self.factors
        if self.balances and targets.codes is not None:
            # Halfway between the labels' shares in training and equal ones.
            return (1 + balancing(targets.prior)) / 2
        return np.ones(len(targets.prior))

    def direction(self, targets: Targets, without: Rows | None = None) -> Values:
        """The one way in which the scores of single labels may move, each label's by its entry."""
        logs = np.zeros(len(targets.prior)) if self.factors is None else np.log(self.factors)
        if self.balances:
            texts = targets.texts
            if without is not None:
                codes, shares = np.asarray(targets.codes)[without], targets.shares_of_text[without]
                texts = texts - np.bincount(codes, shares, len(texts))
            # A label without a text must not gain.
            logs = -np.log(np.where(texts > 0.5, texts, texts.max()))
        direction: Values = logs - logs.mean()
        return direction

    def offsets(self, steps: Values, targets: Targets, without: Rows | None = None) -> Values:
        """What the intercepts of a model of `targets` gain. Of several labels, each has a step."""
        if targets.codes is None:
            return steps
        return (steps * self.direction(targets, without))[-targets.columns.shape[1] :]


def class_weights(class_weight: Any, targets: Targets) -> ClassWeights:
    if not isinstance(class_weight, Mapping | None):
        checks.choice("class_weight", class_weight, ("auto", "balanced"))
    if class_weight in (None, "auto"):
        return ClassWeights(None, class_weight == "auto")
    if targets.task != "one label" or targets.classes is None:
        raise InputError(
            Setting("class_weight", class_weight),
            " needs one label a string. Pass ",
            Setting("sample_weight"),
            ", or lower ",
            Setting("min_probability"),
            " when predicting.",
        )
    if not isinstance(class_weight, Mapping):
        return ClassWeights(balancing(targets.prior), True)
    classes = targets.classes.tolist()
    # A fold may lack a rare label. Where every label has its weight, it is no misspelling.
    strangers = [label for label in class_weight if label not in classes]
    if strangers and any(label not in class_weight for label in classes):
        warn(Setting("class_weight"), f" has labels that y does not: {some(strangers)}.")
    factors = [checks.positive(f"class_weight[{x!r}]", class_weight.get(x, 1.0)) for x in classes]
    return ClassWeights(np.array(factors), False)


def balancing(prior: Values) -> Values:
    factors: Values = np.divide(1, prior * np.count_nonzero(prior), where=prior > 0, out=prior * 0)
    return np.where(prior > 0, factors, 1)


_COLLECTIONS = (set, frozenset, list, tuple, np.ndarray)


def _given(y: Any, count: int) -> Any:
    y = as_answers(y, count)
    if isinstance(y, list) and _is_table_of_bits(y):
        return np.array(y)
    return y


def _is_table_of_bits(rows: list[Any]) -> bool:
    return all(
        isinstance(row, list | tuple | np.ndarray)
        and len(row) == len(rows[0]) > 0
        and all(isinstance(cell, Real | np.bool_) and cell in (0, 1) for cell in row)
        for row in rows
    )


def _labels(y: Any) -> tuple[NDArray[Any], Rows]:
    classes, codes = encode_labels(
        column_or_1d(y, warn=True) if getattr(y, "ndim", 1) > 1 else y, len(y)
    )
    if classes.dtype.kind == "f":
        for at in np.flatnonzero(classes[codes] % 1)[:1].tolist():
            raise InputError(
                "Unknown label type: continuous. ",
                Item("y", at),
                f" is {classes[codes[at]]}. To predict numbers use Regressor, or pass the labels "
                f"as text.",
            )
    return classes, codes


def _check_classes(classes: NDArray[Any], present: Rows, count: int) -> None:
    if len(present) < 2:
        raise InputError(
            f"There is only the label {some(classes[present].tolist())} to learn from: y has one "
            f"class among {count} samples, and learning needs two. Add strings with another label."
        )
    if classes.dtype.kind in "iuf" and len(classes) > max(20, count / 2):
        warn(
            f"y has {len(classes):,} different numbers for {count:,} strings, and each becomes a "
            f"label. To predict numbers, use Regressor."
        )
    _warn_of_twins(classes)


def _warn_of_twins(classes: NDArray[Any]) -> None:
    twins = near_twins([label for label in classes.tolist() if isinstance(label, str)])
    if pairs := [f"{label!r} and {kept!r}" for label, kept in twins.items()]:
        warn(
            f"Some labels differ only in case, blanks or punctuation, and are learned apart: "
            f"{'; '.join(pairs[:5])}. If they are one, read them with ",
            Setting("merge_labels", True),
            ".",
        )


def _of_matrix(matrix: NDArray[Any], weights: Values) -> Targets:
    for row, column in np.argwhere((matrix != 0) & (matrix != 1))[:1]:
        raise InputError(
            "Unknown label type: ",
            Item("y", int(row)),
            f" has {matrix[row, column]!r} in column {column}, but a matrix of labels holds only 0 "
            f"and 1. Pass one label, or a set of labels, for each string.",
        )
    columns = np.ascontiguousarray(np.where(matrix == 1, 1, -1), np.float32)
    return _signs("label matrix", columns, weights, np.arange(matrix.shape[1]), None)


def _of_sets(sets: list[Any], weights: Values) -> Targets:
    for at in (i for i, labels in enumerate(sets) if not isinstance(labels, _COLLECTIONS)):
        raise InputTypeError(
            Item("y", at),
            f" is {sets[at]!r:.40}, but the first has several labels. Make each a set.",
        )
    if not any(map(len, sets)):
        raise InputError("y has no label in any of its sets. Label some strings.")
    classes = _labels([label for labels in sets for label in labels])[0]
    _warn_of_twins(classes)
    matrix = MultiLabelBinarizer(classes=classes.tolist()).fit_transform(sets)
    return replace(_of_matrix(matrix, weights), task="label sets", classes=classes)


def _signs(
    task: Task,
    columns: NDArray[np.float32],
    weights: Values,
    classes: NDArray[Any],
    codes: Rows | None,
) -> Targets:
    outputs = columns.shape[1]
    return Targets(
        task,
        columns,
        weights,
        classes,
        codes,
        np.zeros(outputs),
        np.ones(outputs),
        np.arange(len(columns)),
    )


def _sample_weights(given: Any, count: int) -> Values:
    if given is None or isinstance(given, Real):
        return np.full(count, 1.0 if given is None else checks.positive("sample_weight", given))
    weights = np.array(given, np.float64)
    if weights.shape != (count,):
        raise InputError(
            Setting("sample_weight"),
            f" has shape {weights.shape}, but X has {count} strings. Pass one each.",
        )
    for at in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        raise InputError(
            Item("sample_weight", int(at)), f" is {weights[at]}. Pass finite weights from 0 up."
        )
    if not weights.any():
        raise InputError(
            Setting("sample_weight"), " is zero for every string. Give some a positive weight."
        )
    return weights
