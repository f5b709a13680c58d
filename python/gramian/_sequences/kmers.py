"""The file of k-mer weights that deltaSVM reads."""

import os
from typing import IO, Any

from gramian._runtime import checks
from gramian._runtime.errors import InputError, Setting
from gramian._runtime.files import whole_file
from gramian._runtime.naming import public
from gramian._sequences.letters import BASES, reverse_complement
from gramian._sequences.positions import kmer_weights, letters_of


@public
def write_kmer_weights(
    model: Any,
    file: str | os.PathLike[str] | IO[str],
    k: int | None = None,
    label: Any = None,
    *,
    top: int | None = None,
    strands: str | None = None,
) -> None:
    """Write `kmer_weights` for deltaSVM: a line of comment, and then a k-mer and a weight on each.

    Parameters
    ----------
    model, k, label
        As in `kmer_weights`.
    file : path, or a file open for text
    top : int, default=None
        Only so many of the largest weights, in order and without the comment.
    strands : {"mean", "own"}, default=None
        deltaSVM gives each k-mer's weight to its reverse complement too. So the whole table of a
        model of one strand needs a choice: the mean of the two, or the model's own weights, which
        do not suit deltaSVM.

    Examples
    --------
    >>> import gramian as gr, io
    >>> model = gr.Classifier(gr.Spectrum(n=1, unit="dna"))
    >>> model = model.fit(["AAC", "AA", "GGC", "G"], [1, 1, 0, 0])
    >>> gr.write_kmer_weights(model, table := io.StringIO(), k=1, strands="mean")
    >>> [line.split()[0] for line in table.getvalue().splitlines()]
    ['#', 'A', 'C']
    """
    letters = letters_of(model)
    if not letters.letters.isalnum():
        raise InputError(
            "This model has learned from text, whose blanks and signs would break the table. Ask "
            "for an explanation of its predictions instead."
        )
    is_stranded = not letters.has_two_strands and set(letters.letters.upper()) <= set("ACGTUN")
    if strands is not None:
        if (
            checks.choice("strands", strands, ("mean", "own")) == "mean"
            and letters.letters != BASES
        ):
            raise InputError(Setting("strands", strands), f" needs a model of the bases {BASES}.")
    elif is_stranded and top is None:
        raise InputError(
            "This model reads one strand, but deltaSVM gives each k-mer's weight to its reverse "
            "complement too. Pass ",
            Setting("strands", "mean"),
            " for deltaSVM, or ",
            Setting("strands", "own"),
            " for the weights as they are.",
        )
    weights = kmer_weights(model, k, label)
    if is_stranded and strands == "mean":
        pairs = ((kmer, reverse_complement(kmer)) for kmer in weights)
        weights = {a: (weights[a] + weights[b]) / 2 for a, b in pairs if a <= b}
    if top is None:
        listed, comment = list(weights), "# k-mer\tweight\n"
    else:
        ranked = sorted(weights, key=weights.__getitem__, reverse=True)
        listed, comment = ranked[: checks.integer("top", top, 1)], ""
    table = comment + "".join(f"{kmer}\t{weights[kmer]:.6g}\n" for kmer in listed)
    if isinstance(file, str | os.PathLike):
        with whole_file(file) as target:
            target.write(table.encode())
    else:
        file.write(table)
