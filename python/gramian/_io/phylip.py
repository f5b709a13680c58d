"""PHYLIP's format for a matrix of distances."""

from collections.abc import Iterable
from typing import Any

from gramian._runtime.cells import distinct
from gramian._runtime.errors import InputError
from gramian._runtime.files import PathName, whole_file
from gramian._runtime.naming import public


@public
def write_phylip(path: PathName, D: Any, names: Iterable[object]) -> None:
    """Write a square matrix of distances for the programs that build trees.

    Parameters
    ----------
    path : str or path
        A file, or ``"-"`` for standard output.
    D : array of shape (strings, strings)
    names : iterable
        Blanks and Newick's marks become ``_``, and a name that repeats gets ``_2``. None is cut, so
        those of more than nine characters need a program that reads relaxed PHYLIP.

    Examples
    --------
    >>> import gramian as gr, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "D.phy")
    ...     gr.write_phylip(file, [[0, 0.25], [0.25, 0]], ["E. coli", "E. coli"])
    ...     file.read_text().splitlines()
    ['    2', 'E._coli    0.00000000 0.25000000', 'E._coli_2  0.25000000 0.00000000']
    """
    words = distinct(["".join(map(_letter, str(name))) or "_" for name in names], str.casefold)
    if {len(D), *map(len, D)} != {len(words)}:
        raise InputError(f"D must have a row and a column for each of the {len(words):,} names.")
    with whole_file(path) as file:
        file.write(f"{len(words):5}\n".encode())
        for word, row in zip(words, D, strict=True):
            file.write(f"{word:10} {' '.join(f'{value:.8f}' for value in row)}\n".encode())


def _letter(letter: str) -> str:
    return letter if letter.isprintable() and letter not in " ():;,[]'" else "_"
