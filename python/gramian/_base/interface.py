"""What the other packages may ask of a measure, beyond its public methods.

The methods of `Measure` that start with an underscore are for its subclasses to supply. Whatever
only uses a measure calls these functions, and those of `wrapper`, which copy and check one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._base.algebra import Product, Sum
from gramian._base.batch import Values
from gramian._base.measure import Measure
from gramian._base.state import Index
from gramian._base.wrapper import Wrapper
from gramian._runtime.errors import warn
from gramian._runtime.job import Running, silent


def running(measure: Measure) -> Running:
    """Check the parameters, and give the job that `n_jobs` and `progress` ask for."""
    return measure._running()


def learns(measure: Measure) -> bool:
    """Whether a value depends on the other columns."""
    return measure._learns


def is_negative_type(measure: Measure) -> bool:
    """Whether it is a squared Euclidean distance, so that its `Exp` is positive semi-definite."""
    return measure._is_negative_type


def summands(measure: Measure, weight: float = 1.0) -> list[tuple[float, Measure]]:
    """The weighted measures that add up to `measure`, but for a constant. Any other is its own."""
    if isinstance(measure, Sum):
        return [term for part in measure._parts for term in summands(part, weight)]
    if isinstance(measure, Product) and measure._number is not None:
        return summands(measure._parts[0], weight * measure._number)
    return [(weight, measure)]


def index_of(measure: Measure, columns: _core.Strings, job: _core.Job) -> Index:
    """An index of `columns`, leaving the measure as it is."""
    return measure._index(columns, job)


def fit_index(measure: Measure, columns: _core.Strings, job: _core.Job) -> Index:
    """Fit the measure within the caller's job, and return its index."""
    index = measure._index(columns, job)
    measure._keep(columns, index)
    return index


def fitted_index(measure: Measure, job: _core.Job) -> Index:
    measure._check()
    return measure._fitted_index(job)


def fitted_notes(wrapper: Wrapper, job: _core.Job) -> Any:
    """What a fitted wrapper learned itself, without what its parts did."""
    return wrapper._fitted_formula(job).fitted.notes[""]


def diagonal(measure: Measure, strings: _core.Strings, job: _core.Job) -> Values:
    """`diag` within the caller's job, in float64."""
    return measure._diag(strings, job)


def featureless(measure: Measure, strings: _core.Strings, job: _core.Job) -> NDArray[np.bool_]:
    """Which strings `nearest` does not match, as they have none of the measure's n-grams."""
    if not measure._matches_featureless:
        return np.zeros(len(strings), bool)
    return measure._featureless(strings, silent(job))


def warn_of_selection(measure: Measure) -> None:
    """Say why the best cells would mislead with these parameters, if they would."""
    if parts := measure._selection_warning():
        warn(*parts)
