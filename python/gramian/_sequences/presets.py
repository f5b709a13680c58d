"""The measures for DNA and proteins. docs/methods.md tells how they were chosen."""

from collections import Counter
from statistics import median
from typing import Any, Literal

from gramian._base.measure import Measure
from gramian._base.wrapper import nested
from gramian._measures.inexact import GappedKmer, GappyPair, LocalAlignment
from gramian._measures.ngram import Bhattacharyya
from gramian._runtime.errors import Notice, warn
from gramian._sequences.letters import RESIDUES, as_text
from gramian._wrappers import Definite

Kind = Literal["DNA", "RNA", "protein"]


# Of the proteins' matrix, where it takes a few minutes of one core. No machine changes the choice.
_MOST_PROTEINS, _MOST_RESIDUES = 5_000, 800_000
# Of the median. Shorter proteins have few windows, and longer ones share every gapped k-mer.
_SHORTEST, _LONGEST = 20, 2_000
_SAMPLED_STRINGS, _SAMPLED_LETTERS = 500, 1_000
# With homologues on both sides of a fold any penalty is right, and the log loss favours a weak one.
_ALPHA_FOR_UNSEEN_FAMILIES = 2.0


def preset_for(items: tuple[Any, ...], needs_table: bool) -> Measure | None:
    """None for what is no sequence. `needs_table` rules out kernels without a feature map."""
    if (kind := kind_of(items)) is None:
        return None
    measure, words = _for_proteins(items, needs_table) if kind == "protein" else _for_bases(kind)
    warn(
        f"These are {kind} sequences, so they are compared by {words}. To compare them otherwise, "
        f"name a measure.",
        kind=Notice,
    )
    return measure


def first_alpha(measure: Measure) -> float | None:
    """The share of the strings' spread that the penalty should start from, if not the usual one."""
    aligns = any(isinstance(m, LocalAlignment) and m.unit == "protein" for m in nested(measure))
    return _ALPHA_FOR_UNSEEN_FAMILIES if aligns else None


def _for_bases(kind: Kind) -> tuple[Measure, str]:
    options: Any = {"unit": "dna-canonical" if kind == "DNA" else "dna", "normalize": True}
    pairs = GappyPair(n=3, max_gap=6, **options) + GappyPair(n=4, max_gap=4, **options)
    strands = "both strands" if kind == "DNA" else "one strand"
    return pairs + Bhattacharyya(n=(1, 8), **options), f"plain and gapped k-mers on {strands}"


def _for_proteins(items: tuple[Any, ...], needs_table: bool) -> tuple[Measure, str]:
    options: Any = {"unit": "protein", "normalize": True}
    lengths = list(map(len, items))
    obstacles = {
        "a table is needed": needs_table,
        "they are short": median(lengths) < _SHORTEST,
        "they are long": median(lengths) > _LONGEST,
        "they are too many for a matrix": len(items) > _MOST_PROTEINS
        or sum(lengths) > _MOST_RESIDUES,
    }
    for obstacle in filter(obstacles.__getitem__, obstacles):
        measure = GappyPair(n=1, max_gap=10, **options) + Bhattacharyya(n=(1, 4), **options)
        return measure, f"k-mers and pairs of residues, as {obstacle}"
    both = LocalAlignment(**options) + GappedKmer(n=8, gaps=4, **options)
    return Definite(both, "shift"), "local alignments and gapped 8-mers"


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
