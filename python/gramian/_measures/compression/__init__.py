"""Measures and functions built on suffix arrays, parsing and compressors."""

from gramian._measures.compression.compressors import NCD, Zipping
from gramian._measures.compression.estimators import BlockSorting, ZivMerhav
from gramian._measures.compression.functions import (
    bwt,
    cross_phrases,
    entropy_rate,
    lcp_array,
    lz78_phrases,
    mixture_sample,
    suffix_array,
)
from gramian._measures.compression.jensen_shannon import CompressionJS, ContextJensenShannon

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
