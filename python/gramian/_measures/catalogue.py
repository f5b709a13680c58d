"""The measures by name."""

import inspect
import re

from gramian._base.measure import Measure
from gramian._measures import compression, delta, inexact, mash, ngram
from gramian._runtime.naming import public


@public
def measures() -> dict[str, type[Measure]]:
    """Return the class of each measure that wraps no other, by its name on the command line.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.measures()["ziv-merhav"]("modified")
    ZivMerhav(method='modified')
    """
    found = {
        re.sub(r"(?<=.)([A-Z][a-z])|(?<=[a-z])([A-Z])", r"-\1\2", name).lower(): kind
        for module in (compression, delta, inexact, mash, ngram)
        for name, kind in inspect.getmembers(module, inspect.isclass)
        if issubclass(kind, Measure) and not inspect.isabstract(kind)
    }
    return dict(sorted(found.items()))
