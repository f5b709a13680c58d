"""Measures and functions built on suffix arrays, parsing and compressors."""

from gramian._compression._compressors import NCD, Zipping
from gramian._compression._estimators import BlockSorting, ZivMerhav
from gramian._compression._functions import (
    bwt,
    cross_phrases,
    entropy_rate,
    lcp_array,
    lz78_phrases,
    mixture_sample,
    suffix_array,
)
from gramian._compression._jensen_shannon import CompressionJS, ContextJensenShannon

__all__ = [
    "NCD",
    "BlockSorting",
    "CompressionJS",
    "ContextJensenShannon",
    "Zipping",
    "ZivMerhav",
    "bwt",
    "cross_phrases",
    "entropy_rate",
    "lcp_array",
    "lz78_phrases",
    "mixture_sample",
    "suffix_array",
]
