"""A smaller model for a file, and what it costs on strings that it has not seen."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from gramian import _core
from gramian._learn.calibration import HeldOut, calibrated
from gramian._learn.files import size_of
from gramian._learn.folds import cropped, inner_folds
from gramian._learn.model import Calibration, Model
from gramian._learn.scorers import Tables
from gramian._learn.targets import Targets
from gramian._learn.training import TrainingSet, trained
from gramian._runtime.errors import InputError, Setting, warn

# Room for numbers that take more digits after calibrating.
_SLACK = 512


def pruned(
    model: Model,
    max_size: int,
    encode: Callable[[Model], dict[str, bytes]],
    data: TrainingSet | None,
    is_training_data: bool,
    job: _core.Job,
) -> tuple[Model, tuple[float | None, float | None]]:
    """The model within `max_size`, and the held-out score before and after pruning."""
    if not isinstance(model.scorer, Tables):
        raise InputError(
            Setting("max_size", max_size),
            " is less than this model takes, and one that keeps strings cannot be pruned. Train it "
            "with fewer landmarks, as with ",
            Setting("n_components", 500),
            ".",
        )
    least = size_of(encode(_pruned(model, 0, job))) + _SLACK
    if max_size < least + 1000:
        raise InputError(
            Setting("max_size", max_size), f" leaves no room for weights. Allow {least + 1000:,}."
        )
    budget, small = max_size - least, _pruned(model, max_size - least, job)
    twin, unseen = model, data
    if data is not None and is_training_data:
        codes, seed = data.targets.codes, data.search.seed
        fold = next(iter(inner_folds(codes, data.groups, seed)), None)
        unseen = None if fold is None else data.of(fold)
        if fold is not None:
            twin = trained(data.of(np.delete(np.arange(len(data.strings)), fold)), job)[0]
    if unseen is None:
        warn(
            "The pruned model is saved, but its accuracy is unknown and its probabilities are "
            "not calibrated for it. Pass X and y, which it has not seen."
        )
        return small, (None, None)
    small_twin = small if twin is model else _pruned(twin, budget, job)
    calibration = recalibrated(small_twin, unseen, job)
    scores = _score(twin, unseen, job), _score(small_twin, unseen, job)
    return replace(small, calibration=calibration), scores


def recalibrated(model: Model, unseen: TrainingSet, job: _core.Job) -> Calibration:
    """The calibration that suits strings which `model` never saw."""
    items, search, count = unseen.strings.items, unseen.search, len(unseen.strings)
    crops, owners = cropped(items, np.arange(count), search.seed, unseen.preparation)
    raw, evidence = model.sums(_core.Strings(items + crops, "X"), job)
    scores = raw * model.scales + model.intercepts
    held = HeldOut(scores, evidence, unseen.targets[np.r_[:count, owners]])
    return calibrated(held, count, search.class_weights, model.intercepts)


def _pruned(model: Model, budget: int, job: _core.Job) -> Model:
    scorer: Any = model.scorer
    tables = tuple(table.pruned(budget // len(scorer.tables), job) for table in scorer.tables)
    return replace(model, scorer=Tables(tables, scorer.weights))


def _score(model: Model, unseen: TrainingSet, job: _core.Job) -> float:
    """Accuracy, or R² for numbers."""
    scores = model.scores(*model.sums(unseen.strings, job))
    targets: Targets = unseen.targets
    if targets.classes is None:
        return float(r2_score(targets.means + targets.scales * targets.columns, scores))
    if targets.codes is None:
        return float(((scores > 0) == (targets.columns > 0)).all(axis=1).mean())
    return float(np.mean(scores.argmax(axis=1) == targets.codes))
