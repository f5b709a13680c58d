"""Measures made of other measures, and `Nystroem`."""

from gramian._wrappers.aligned import Aligned
from gramian._wrappers.centered import Centered
from gramian._wrappers.definite import Definite
from gramian._wrappers.distance import Distance
from gramian._wrappers.exp import Exp
from gramian._wrappers.nystroem import Nystroem

__all__ = ["Aligned", "Centered", "Definite", "Distance", "Exp", "Nystroem"]
