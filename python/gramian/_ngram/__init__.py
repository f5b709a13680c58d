"""Measures on n-gram counts."""

from gramian._ngram._counts import Intersection, Presence, Spectrum
from gramian._ngram._distributions import Bhattacharyya, Fisher, Heat, JensenShannon, JensenTsallis
from gramian._ngram._divergences import Hellinger, JSDivergence, KLDivergence
from gramian._ngram._functions import jensen_shannon, ngrams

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
