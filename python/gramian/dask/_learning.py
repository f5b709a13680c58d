"""Training on partitions, and predicting over collections."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np
from dask.array.core import Array
from dask.bag.core import Bag, from_sequence
from dask.base import compute, is_dask_collection
from dask.delayed import delayed
from sklearn.base import clone

from gramian._estimators.linear import Learner, seed_of
from gramian._learn.model import Model
from gramian._learn.pruning import recalibrated
from gramian._learn.routes import Options
from gramian._learn.scorers import Tables
from gramian._learn.training import trained
from gramian._runtime import checks
from gramian._runtime.inputs import as_items
from gramian._sequences.presets import measure_for

Estimator = TypeVar("Estimator", bound=Learner)
Examples = list[tuple[Any, Any]]

_METHODS = ("predict", "predict_proba", "decision_function")
_PARTITION = 10_000
# At most this many strings, and this share of them, are kept from training to calibrate.
_HELD_OUT = 3000
_HELD_OUT_SHARE = 0.1


def predict(model: Any, X: Any, method: str = "predict") -> Any:
    """Return a fitted model's answers for a Dask collection of strings, lazily.

    The model is sent to each worker once.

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
    shared = delayed(model, traverse=False)
    shape = (np.nan, *empty.shape[1:])
    chunks = [
        from_delayed(delayed(_answers)(shared, method, part), shape, empty.dtype)  # type: ignore[no-untyped-call]
        for part in _partitions(X, "X")
    ]
    answers: Array = concatenate(chunks, allow_unknown_chunksizes=True)  # type: ignore[no-untyped-call]
    return answers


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
        raise TypeError(f"estimator={estimator!r:.60} must be a Classifier or a Regressor.")
    strings, answers = _partitions(X, "X"), _partitions(y, "y")
    if len(strings) != len(answers):
        raise ValueError(
            f"X has {len(strings)} partitions and y has {len(answers)}. Take both from one frame."
        )
    count = len(strings) if partitions is None else checks.integer("partitions", partitions, 1)
    seed, held = seed_of(estimator.random_state), _HELD_OUT // len(strings) + 1
    dealt = [
        delayed(_dealt, nout=count + 1)(*part, count, held, [seed, number])
        for number, part in enumerate(zip(strings, answers, strict=True))
    ]
    unseen, *shares = (delayed(_joined)([d[i] for d in dealt]) for i in range(count + 1))
    template = delayed(clone(estimator), traverse=False)
    first = delayed(_first_fit)(template, shares[0])
    chosen = delayed(_choices)(first)
    others = [delayed(_later_fit)(template, share, chosen) for share in shares[1:]]
    fitted, unseen, others, sizes = compute(first, unseen, others, list(map(delayed(len), shares)))  # type: ignore[no-untyped-call]
    model = _mean([fitted._model, *map(Model.restored, others)], np.array(sizes) / sum(sizes))
    if len(unseen) > 1:
        course = fitted._course(*zip(*unseen, strict=True), None, None, fitted.measure_)
        if np.array_equal(np.asarray(course.targets.classes), np.asarray(model.classes)):
            with fitted._running() as job:
                model = replace(model, calibration=recalibrated(model, course, job))
    fitted._model, fitted._course_again = model, None
    result: Estimator = fitted
    return result


def _partitions(collection: Any, name: str) -> list[Any]:
    if not is_dask_collection(collection):
        items = as_items(collection, name)
        bag: Bag = from_sequence(items, partition_size=_PARTITION)  # type: ignore[no-untyped-call]
        collection = bag
    parts = collection.to_delayed()
    return list(parts.ravel() if isinstance(parts, np.ndarray) else parts)


def _dealt(X: Any, y: Any, count: int, held: int, seed: list[int]) -> list[Examples]:
    """Some examples to calibrate on, and then a share for each model."""
    strings, answers = as_items(X, "X"), as_items(y, "y")
    if len(strings) != len(answers):
        raise ValueError(
            f"Partition {seed[1]} has {len(strings)} strings and {len(answers)} answers. Take X "
            f"and y from one frame."
        )
    shuffled = [
        (strings[i], answers[i]) for i in np.random.default_rng(seed).permutation(len(strings))
    ]
    held = min(held, int(_HELD_OUT_SHARE * len(strings)))
    rest = sorted(shuffled[held:], key=lambda example: str(example[1]))
    return [shuffled[:held], *(rest[(i + seed[1]) % count :: count] for i in range(count))]


def _joined(shares: Iterable[Examples]) -> Examples:
    return [example for share in shares for example in share]


def _first_fit(template: Learner, share: Examples) -> Learner:
    strings, fitted = tuple(s for s, _ in share), cast(Learner, clone(template))
    # Left to itself, it would choose a kernel with a matrix for DNA and proteins.
    measure = template.measure or (measure_for(strings, with_features=True) if strings else None)
    fitted.set_params(measure=measure).fit(strings, [answer for _, answer in share])
    fitted.set_params(measure=template.measure)
    if not isinstance(fitted._model.scorer, Tables):
        raise ValueError(
            f"{fitted.measure_!r} needs its matrix, so it cannot be trained in partitions. Use a "
            f"kernel such as Spectrum, or n_components on one machine."
        )
    return fitted


def _choices(fitted: Learner) -> tuple[Any, Options]:
    return fitted.measure_, Options(fitted.loss_, fitted.alpha_, fitted.idf_)


def _later_fit(template: Learner, share: Examples, chosen: tuple[Any, Options]) -> dict[str, Any]:
    course = template._course([s for s, _ in share], [y for _, y in share], None, None, chosen[0])
    with template._running() as job:
        return trained(course.with_options(chosen[1]), job)[0].state()


def _mean(models: list[Model], shares: Any) -> Model:
    first = models[0]
    if first.task not in ("one label", "number"):
        raise ValueError("y must have one label or one number for each string.")
    for model in (model for model in models if not np.array_equal(model.classes, first.classes)):  # type: ignore[arg-type]
        lacking = np.setxor1d(np.asarray(model.classes), np.asarray(first.classes)).tolist()
        raise ValueError(
            f"The label {lacking[0]!r} has too few strings for {len(models)} partitions. Lower "
            f"partitions, or leave it out."
        )
    scorers: list[Any] = [model.scorer for model in models]
    # Each model of a regression has scaled its own targets.
    weights = shares * [model.scales[0] / first.scales[0] for model in models]
    return replace(
        first,
        scorer=Tables(tuple(scorer.tables[0] for scorer in scorers), tuple(weights.tolist())),
        intercepts=shares @ np.array([model.intercepts for model in models]),
        prior=shares @ np.array([model.prior for model in models]),
        learner=f"{first.learner}, the mean of {len(models)} models",
    )
