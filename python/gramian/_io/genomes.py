"""A file of contigs as one genome."""

from collections.abc import Iterable, Sequence

from gramian._io.compression import stem_and_suffix
from gramian._io.records import Records

# A file of so many sequences, none of them as long as a gene, is a set of examples.
_MANY, _GENE = 50, 1000


def joined_contigs(contigs: Sequence[str]) -> str:
    """With a letter between them that is in no k-mer: N for bases, and X for residues."""
    is_protein = any(letter in contig[:1000] for contig in contigs[:10] for letter in "EFILPQ")
    return "NX"[is_protein].join(contigs)


def is_genome(part: Records) -> bool:
    """Whether a file holds the contigs of one genome, and not sequences of their own."""
    # Only now, since reading must not wait for scikit-learn.
    from gramian._sequences.presets import kind_of

    lengths = list(map(len, part.texts))
    are_examples = len(lengths) >= _MANY and max(lengths) < _GENE
    has_classes = part.names is None and len(lengths) > 1
    if part.format != "fasta" or are_examples or has_classes:
        return False
    return kind_of(tuple(part.texts)) in ("DNA", "RNA")


def as_genome(part: Records, path: str) -> Records:
    """Named by the file's path, without its suffix."""
    name = "/".join([*path.split("/")[:-1], stem_and_suffix(path)[0]])
    return Records(
        "genome", [joined_contigs(part.texts)], None, [name], guesses=("the file for one genome",)
    )


def one_set(genomes: Iterable[Records], paths: Sequence[str]) -> Records:
    """A genome in a folder has that folder's name as its label."""
    texts, names = zip(*((g.texts[0], *(g.names or ())) for g in genomes), strict=True)
    labels = [path.split("/")[0] if "/" in path else "" for path in paths]
    shown = names if len(set(names)) == len(names) else paths
    guess = "each file for one genome"
    return Records(
        "genome", list(texts), labels if any(labels) else None, list(shown), (), (guess,)
    )
