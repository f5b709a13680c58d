"""Fast, exact string kernels and compression divergences."""

from gramian._compression import *  # noqa: F403
from gramian._core import __version__ as __version__
from gramian._measure import Measure as Measure
from gramian._ngram import *  # noqa: F403
from gramian._reading import *  # noqa: F403
from gramian._wrappers import *  # noqa: F403
