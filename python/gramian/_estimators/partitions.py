"""One model as the mean of those of several shares of the examples."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
from sklearn.base import clone

from gramian._base.measure import Measure
from gramian._estimators.linear import Learner
from gramian._learn.copies import repeated
from gramian._learn.model import Model, Preparation
from gramian._learn.pruning import recalibrated
from gramian._learn.routes import Options
from gramian._learn.scorers import Tables
from gramian._learn.targets import targets_of
from gramian._learn.training import trained
from gramian._runtime.errors import InputError, Setting

Examples = list[tuple[Any, Any]]
Choices = tuple[Measure, Preparation, Options]

# With fewer unseen examples, the first model's own calibration is the better guess.
_FEWEST_TO_CALIBRATE = 50


def first_fit(template: Learner, share: Examples) -> Learner:
    """It chooses the measure and the options for all."""
    fitted = cast(Learner, clone(template))
    given = fitted._read([s for s, _ in share], [y for _, y in share], None, None)
    with fitted._running() as job:
        data = fitted._training_set(*given, job, needs_table=True)
        if not data.has_table:
            raise InputError(
                f"{data.measure!r} needs its matrix, so it cannot be trained in partitions. Use a "
                f"kernel such as Spectrum, or ",
                Setting("n_components"),
                " on one machine.",
            )
        fitted._model, tuned = trained(data, job)
    fitted.measure_, (fitted.loss_, fitted.alpha_, fitted.idf_) = data.measure, tuned.options
    return fitted


def choices(first: Learner) -> Choices:
    """What a later fit needs of the first, which is far less than its model."""
    return first.measure_, first._model.preparation, Options(first.loss_, first.alpha_, first.idf_)


def later_fit(template: Learner, share: Examples, chosen: Choices) -> dict[str, Any]:
    given = template._read([s for s, _ in share], [y for _, y in share], None, None)
    with template._running() as job:
        return trained(template._set_like(*given, *chosen, job), job)[0].state()


def seen(template: Learner, held: Examples, share: Examples, chosen: Choices) -> Any:
    """Which of the examples that were held out have a copy in `share`."""
    with template._running() as job:
        return repeated(tuple(s for s, _ in held), tuple(s for s, _ in share), chosen[0], job)[1]


def mean(
    first: Learner, others: list[dict[str, Any]], sizes: list[int], unseen: Examples
) -> Learner:
    """`first` with the mean of all the models, calibrated on `unseen`."""
    models, shares = [first._model, *map(Model.restored, others)], np.array(sizes) / sum(sizes)
    scorers: list[Any] = [model.scorer for model in models]
    # Each model of a regression has scaled its own targets.
    weights = shares * [model.scales[0] / models[0].scales[0] for model in models]
    model = replace(
        models[0],
        scorer=Tables(tuple(scorer.tables[0] for scorer in scorers), tuple(weights.tolist())),
        intercepts=shares @ np.array([model.intercepts for model in models]),
        prior=shares @ np.array([model.prior for model in models]),
        learner=f"{models[0].learner}, the mean of {len(models)} models",
    )
    if len(unseen) >= _FEWEST_TO_CALIBRATE:
        targets = targets_of(model, [y for _, y in unseen], len(unseen))
        with first._running() as job:
            data = first._set_like(tuple(s for s, _ in unseen), targets, None, *choices(first), job)
            model = replace(model, calibration=recalibrated(model, data, job))
    first._model = model
    return first
