"""Measures on n-gram counts."""

from gramian._measures.ngram.counts import Intersection, Presence, Spectrum
from gramian._measures.ngram.distributions import (
    Bhattacharyya,
    Fisher,
    Heat,
    JensenShannon,
    JensenTsallis,
)
from gramian._measures.ngram.divergences import Hellinger, JSDivergence, KLDivergence
from gramian._measures.ngram.functions import jensen_shannon, ngrams

__all__ = [
    "Bhattacharyya",
    "Fisher",
    "Heat",
    "Hellinger",
    "Intersection",
    "JSDivergence",
    "JensenShannon",
    "JensenTsallis",
    "KLDivergence",
    "Presence",
    "Spectrum",
    "jensen_shannon",
    "ngrams",
]
