"""Measures made of other measures, and `Nystroem`."""

from gramian._wrappers._centered import Centered
from gramian._wrappers._definite import Definite
from gramian._wrappers._distance import Distance
from gramian._wrappers._exp import Exp
from gramian._wrappers._nystroem import Nystroem

__all__ = ["Centered", "Definite", "Distance", "Exp", "Nystroem"]
