"""Kernels that match inexactly."""

from gramian._measures.inexact.alignment import LocalAlignment
from gramian._measures.inexact.gaps import GappyPair, Subsequence
from gramian._measures.inexact.windows import GappedKmer, Mismatch, WeightedDegree

__all__ = ["GappedKmer", "GappyPair", "LocalAlignment", "Mismatch", "Subsequence", "WeightedDegree"]
