"""The unit for strings that come without a measure."""

from typing import Any

from gramian._runtime.errors import Notice, warn
from gramian._runtime.types import Unit
from gramian._sequences.presets import kind_of

_UNITS: dict[str, tuple[Unit, str]] = {
    "DNA": ("dna-canonical", " on both strands"),
    "RNA": ("dna", " on one strand"),
    "protein": ("protein", ""),
}


def sequence_unit(items: tuple[Any, ...]) -> Unit | None:
    """That of DNA, RNA or proteins, with a notice, or None for any other strings."""
    kind = kind_of(items) if items and isinstance(items[0], str | bytes) else None
    if kind is None:
        return None
    unit, strands = _UNITS[kind]
    warn(
        f"These are {kind} sequences, so they are compared by k-mers{strands}. To compare them "
        f"otherwise, name a measure.",
        kind=Notice,
    )
    return unit
