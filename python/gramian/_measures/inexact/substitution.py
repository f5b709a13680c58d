"""The scores of aligning two symbols, from what a user may give to what the core takes."""

from collections.abc import Mapping
from itertools import product
from numbers import Integral
from typing import Any, Literal, TypeAlias

from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Setting

Substitution: TypeAlias = Literal["blosum62"] | tuple[float, float] | Mapping[Any, float]
Scores: TypeAlias = tuple[float, float] | tuple[list[bytes], list[float]] | None
_Symbol: TypeAlias = str | bytes | int
_Table: TypeAlias = dict[tuple[_Symbol, _Symbol], float]

# The last letter stands for all other symbols.
_LETTERS = {"dna": "ACGTN", "dna-canonical": "ACGTN", "protein": "ACDEFGHIKLMNPQRSTVWYX"}
_COMPLEMENTS = str.maketrans("ACGT", "TGCA")
_FORMS = "'blosum62', (match, mismatch), or a mapping from pairs of symbols to scores"


def scores_and_unit(substitution: Any, unit: str) -> tuple[Scores, str]:
    """The scores, None for BLOSUM62, and the unit to read strings in."""
    if isinstance(substitution, str):
        if substitution.lower() != "blosum62":
            raise InputError(Setting("substitution", substitution), f" must be {_FORMS}.")
        if unit not in ("char", "byte", "protein"):
            raise InputError(
                Setting("substitution", "blosum62"),
                " scores proteins, but ",
                Setting("unit", unit),
                ". Pass the scores of a match and of a mismatch, such as substitution=(5, -4).",
            )
        return None, "protein"
    if isinstance(substitution, tuple | list) and len(substitution) == 2:
        match, mismatch = (checks.number(f"substitution[{i}]", substitution[i]) for i in (0, 1))
        return (match, mismatch), unit
    if not hasattr(substitution, "items"):
        raise InputTypeError(Setting("substitution", substitution), f" must be {_FORMS}.")
    table = _symmetric(substitution, unit)
    symbols = list(_LETTERS.get(unit) or dict.fromkeys(a for a, _ in table))
    if unit in _LETTERS:
        lowest, other = min(table.values()), symbols[-1]
        table = {pair: lowest for s in symbols for pair in ((s, other), (other, s))} | table
    for a, b in product(symbols, repeat=2):
        if (a, b) not in table:
            raise InputError(f"substitution has no score for {(a, b)!r}. Give every pair one.")
    if unit == "dna-canonical":
        _check_strands(table)
    return (list(map(_name, symbols)), [table[a, b] for a in symbols for b in symbols]), unit


def _symmetric(substitution: Mapping[Any, Any], unit: str) -> _Table:
    table: _Table = {}
    for pair, value in substitution.items():
        if not isinstance(pair, tuple | str) or len(pair) != 2:
            raise InputTypeError(
                f"substitution has the key {pair!r}, which is not a pair of symbols."
            )
        a, b = (_symbol(symbol, unit) for symbol in pair)
        score = checks.number(f"substitution[{pair!r}]", value)
        if table.setdefault((a, b), score) != score:
            raise InputError(
                f"substitution gives {pair!r} both {table[a, b]:g} and {score:g}. A kernel is "
                f"symmetric, so give each pair one score, in either order."
            )
        table[b, a] = score
    if not table:
        raise InputError(f"substitution is empty. Pass {_FORMS}.")
    return table


def _symbol(symbol: Any, unit: str) -> _Symbol:
    if isinstance(symbol, Integral):
        return int(symbol)
    if not isinstance(symbol, str | bytes):
        raise InputTypeError(f"substitution has the symbol {symbol!r}. Use str, bytes or int.")
    if unit not in _LETTERS:
        return symbol
    letter = (symbol if isinstance(symbol, str) else symbol.decode("latin-1")).upper()
    return "T" if letter == "U" and unit != "protein" else letter


def _check_strands(table: _Table) -> None:
    for a, b in product(_LETTERS["dna"], repeat=2):
        c, d = a.translate(_COMPLEMENTS), b.translate(_COMPLEMENTS)
        if table[a, b] != table[c, d]:
            raise InputError(
                Setting("unit", "dna-canonical"),
                " needs scores that are the same on both strands, but substitution gives "
                f"{(a, b)!r} {table[a, b]:g} and {(c, d)!r} {table[c, d]:g}. Make them equal, or "
                "use ",
                Setting("unit", "dna"),
                ".",
            )


def _name(symbol: _Symbol) -> bytes:
    if isinstance(symbol, int):
        return b"\xff%d" % symbol
    return symbol if isinstance(symbol, bytes) else symbol.encode(errors="surrogatepass")
