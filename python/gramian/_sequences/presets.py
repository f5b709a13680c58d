"""The measure for strings that come without one. `benches/biology.py` shows how it was chosen."""

from collections import Counter
from statistics import median
from typing import Any, Literal, NamedTuple

from gramian._base.measure import Measure
from gramian._base.wrapper import nested
from gramian._measures.inexact import GappedKmer, GappyPair, LocalAlignment
from gramian._measures.ngram import Bhattacharyya
from gramian._runtime.errors import Notice, warn
from gramian._sequences.letters import RESIDUES, as_text
from gramian._wrappers import Definite

Kind = Literal["DNA", "RNA", "protein"]


class _Limits(NamedTuple):
    """Of the matrix, where it takes a few minutes of one core. No machine changes the choice."""

    strings: int
    letters: int


_LIMITS = {"DNA": _Limits(12_000, 2_500_000), "protein": _Limits(5_000, 800_000)}
# Of the median. Shorter sequences have few windows, and longer ones share every gapped k-mer.
_SHORTEST, _LONGEST = 20, 2_000
_SAMPLED_STRINGS, _SAMPLED_LETTERS = 500, 1_000


def measure_for(items: tuple[Any, ...], with_features: bool = False) -> Measure:
    """`with_features` rules out the kernels that have no explicit feature map."""
    if not isinstance(items[0], str | bytes):
        return Bhattacharyya(n=(1, 2), normalize=True)
    kind = kind_of(items)
    if kind is None:
        return Bhattacharyya(n=(1, 6), normalize=True)
    obstacle = "idf needs a feature map" if with_features else _obstacle(kind, items)
    if kind == "protein":
        measure, words = _for_proteins(obstacle is None)
    else:
        measure, words = _for_nucleotides(kind, obstacle is None)
    warn(
        f"These are {kind} sequences{f', and {obstacle}' if obstacle else ''}, so they are "
        f"compared by {words}. To compare them otherwise, name a measure.",
        kind=Notice,
    )
    return measure


def finds_homologues(measure: Measure) -> bool:
    return any(
        isinstance(part, LocalAlignment) and part.unit == "protein" for part in nested(measure)
    )


def _for_nucleotides(kind: Kind, with_matrix: bool) -> tuple[Measure, str]:
    options: Any = {"unit": "dna-canonical" if kind == "DNA" else "dna", "normalize": True}
    strands = "on both strands" if kind == "DNA" else "on one strand"
    if with_matrix:
        return GappedKmer(n=11, gaps=5, **options), f"gapped 11-mers {strands}"
    measure = GappyPair(n=3, max_gap=6, **options) + Bhattacharyya(n=(1, 8), **options)
    return measure, f"k-mers and pairs of 3-mers {strands}"


def _for_proteins(with_matrix: bool) -> tuple[Measure, str]:
    options: Any = {"unit": "protein", "normalize": True}
    if with_matrix:
        both = LocalAlignment(**options) + GappedKmer(n=8, gaps=4, **options)
        return Definite(both, "shift"), "local alignments and gapped 8-mers"
    measure = GappyPair(n=1, max_gap=10, **options) + Bhattacharyya(n=(1, 4), **options)
    return measure, "k-mers and pairs of residues"


def _obstacle(kind: Kind, items: tuple[Any, ...]) -> str | None:
    lengths, limits = list(map(len, items)), _LIMITS.get(kind, _LIMITS["DNA"])
    if median(lengths) < _SHORTEST:
        return "short ones"
    if median(lengths) > _LONGEST:
        return "long ones"
    if len(items) > limits.strings or sum(lengths) > limits.letters:
        return "too many for a matrix"
    return None


def kind_of(items: tuple[Any, ...]) -> Kind | None:
    """What a sample from all over `items` is, or None if it may be anything else."""
    sample = items[:: len(items) // _SAMPLED_STRINGS + 1]
    texts = [_sampled(as_text(item).strip()) for item in sample]
    counts = Counter("".join(texts).upper())
    for stop_or_gap in "*-.":
        del counts[stop_or_gap]
    total = counts.total()
    is_spelled = all(letter.isascii() and letter.isalpha() for letter in counts)
    if not is_spelled or total < 50 or median(map(len, texts)) < 8:
        return None

    def share(letters: str) -> float:
        return sum(counts[letter] for letter in letters) / total

    bases = [share(base) for base in ("A", "C", "G", "TU")]
    if sum(bases) >= 0.95 * (1 - share("N")) and sorted(bases)[1] > 0:
        return "RNA" if counts["U"] > counts["T"] else "DNA"
    # B, J, O, U and Z are an eighth of a language's letters, and its vowels two fifths.
    is_varied = sum(counts[residue] > 0 for residue in RESIDUES) >= 15
    is_protein = is_varied and share("BJOUZ") < 0.01 and share("X") < 0.2 and share("AEI") < 1 / 3
    return "protein" if is_protein else None


def _sampled(text: str) -> str:
    """Letters from all along, as a chromosome may start with a long run of N."""
    return text[:: len(text) // _SAMPLED_LETTERS + 1]
