"""Merging candidates into the best k, in the order that the core's sinks keep."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

F = TypeVar("F", bound=np.floating[Any])


def costs(values: NDArray[Any], largest: bool, float32: bool = False) -> NDArray[Any]:
    """Values as the result would hold them, signed so that lower is better."""
    with np.errstate(over="ignore", under="ignore"):
        held = values.astype(np.float32) if float32 else values
    return -held if largest else held


def best_k(
    values: NDArray[F],
    indices: NDArray[np.int64],
    k: int,
    *,
    largest: bool,
    float32: bool = False,
    ignored: NDArray[np.bool_] | None = None,
) -> tuple[NDArray[F], NDArray[np.int64]]:
    """The best `k` candidates of each row, best first. Ties go to the lower index."""
    keys = (indices, costs(values, largest, float32))
    order = np.lexsort(keys if ignored is None else (*keys, ignored))[:, :k]
    return np.take_along_axis(values, order, axis=1), np.take_along_axis(indices, order, axis=1)


def unmatched(
    values: NDArray[F], indices: NDArray[np.int64], featureless: NDArray[np.bool_]
) -> tuple[NDArray[F], NDArray[np.int64]]:
    """Neighbours with NaN and -1 in the `featureless` rows."""
    rows = featureless[:, None]
    return np.where(rows, np.nan, values).astype(values.dtype), np.where(rows, -1, indices)
