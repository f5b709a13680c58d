"""Every way to run a measure, as a function of a measure and strings that returns an array."""

import numpy as np
from sklearn.base import clone


def _selected(measure, strings):
    fitted = clone(measure).fit(strings)
    values, _ = fitted.nearest(k=3)
    close = fitted.within(strings[:20], float(np.median(values)))
    return np.concatenate([values.ravel(), close.data])


def _single_values(measure, strings):
    fitted = clone(measure).fit(strings[:20])
    return np.append(fitted.diag(strings), fitted.pair(" ".join(strings[::2]), " ".join(strings)))


CALLS = {
    "square": lambda measure, strings: measure(strings),
    "new rows": lambda measure, strings: clone(measure).fit(strings).transform(strings[::3]),
    "selection": _selected,
    "single values": _single_values,
}
