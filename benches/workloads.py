"""The dense n-gram workloads, which the speed table and the phase table share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import corpora
import numpy as np
from sklearn.base import clone

import gramian as gr


@dataclass
class Workload:
    corpus: str
    load: Callable[[Path], list[str]]
    measure: gr.Measure
    target: float | None
    """The least ratio of CountVectorizer's time to ours."""
    stride: int = 1
    """The peer multiplies one row in this many, where all would take it minutes."""
    blas_target: float | None = None
    """The same as `target`, for NumPy with BLAS."""

    def __str__(self) -> str:
        return f"{self.corpus}, `{self.measure!r}`"

    def kernel(self, **parameters: object) -> gr.Measure:
        return clone(self.measure).set_params(**{"dtype": np.float32} | parameters)


def _sentences(name: str, *parts: str) -> Callable[[Path], list[str]]:
    # CountVectorizer always collapses white space, so both sides get it collapsed.
    return lambda data: [" ".join(text.split()) for text in corpora.rows(data, name, *parts)[0]]


def _passages(data: Path) -> list[str]:
    return corpora.passages(data, 10_000, 1_000)


def _books(name: str) -> Callable[[Path], list[str]]:
    return lambda data: corpora.books(data, name)[0]


def _zzz3(data: Path) -> list[str]:
    return corpora.dna(data, "ZZZ3")


def _words(_: Path) -> list[str]:
    return corpora.sample(corpora.words(), 20_000)


WORKLOADS = {
    "reuters": Workload(
        "7,674 articles", _sentences("reuters-r8", "train", "test"), gr.Intersection(n=5), 45
    ),
    "passages": Workload("10,000 passages", _passages, gr.Intersection(n=5), 60, blas_target=20),
    "passages_range": Workload("10,000 passages", _passages, gr.Intersection(n=(3, 8)), 90, 10),
    "dsl": Workload("14,000 sentences", _sentences("dsl2015", "train"), gr.Presence(n=(1, 5)), 50),
    "italian": Workload("50 books", _books("italian-authors"), gr.Intersection(n=5), 60),
    "dna_8": Workload(
        "11,074 DNA sequences", _zzz3, gr.Spectrum(n=8, unit="dna"), 20, blas_target=10
    ),
    "dna_4": Workload("11,074 DNA sequences", _zzz3, gr.Spectrum(n=4, unit="dna"), 3),
    "words": Workload("20,000 words", _words, gr.Spectrum(n=(2, 3)), 6),
    # No tuning ever looked at these.
    "laroseda": Workload("12,000 reviews", _sentences("laroseda", "train"), gr.Spectrum(n=5), None),
    "udhr": Workload("9,135 paragraphs", _sentences("udhr", "train"), gr.Intersection(n=4), None),
}
