"""The unit for strings that come without a measure."""

from gramian._base.measure import Measure
from gramian._base.wrapper import nested
from gramian._runtime.errors import Notice, Setting, warn
from gramian._runtime.inputs import as_items
from gramian._runtime.naming import public
from gramian._runtime.types import Strings, Unit
from gramian._sequences.presets import kind_of

_UNITS: dict[str, tuple[Unit, str]] = {
    "DNA": ("dna-canonical", " on both strands"),
    "RNA": ("dna", " on one strand"),
    "protein": ("protein", ""),
}


@public
def sequence_unit(X: Strings) -> Unit | None:
    """Return the unit for DNA, RNA or proteins, with a `Notice`, or None for any other strings.

    Examples
    --------
    >>> sequence_unit(["good morning", "guten Morgen"]) is None
    True
    """
    items = as_items(X, "X")
    kind = kind_of(items) if items and isinstance(items[0], str | bytes) else None
    if kind is None:
        return None
    unit, strands = _UNITS[kind]
    warn(
        f"These are {kind} sequences, so they are compared by k-mers{strands}. To compare them "
        f"otherwise, name a measure and its ",
        Setting("unit"),
        ".",
        kind=Notice,
    )
    return unit


def is_of_sequences(measure: Measure) -> bool:
    units = {getattr(part, "unit", None) for part in nested(measure)} - {None}
    return units <= {unit for unit, _ in _UNITS.values()}
