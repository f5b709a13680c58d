"""A typed cell as text, and a column by its name: the same for files and for data frames."""

import datetime
import json
import math
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import count
from numbers import Number
from typing import Any
from uuid import UUID

from gramian._runtime.folding import folded


def cell_text(cell: Any) -> str | None:
    """A cell as a person would type it: 7 and not 7.0, and dates as in ISO 8601.

    A missing value is empty. None stands for a value that is no scalar, such as a list.
    """
    if isinstance(cell, str):
        return str(cell)
    # pandas.NA cannot even be compared with itself.
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    if hasattr(cell, "dtype") and getattr(cell, "ndim", None) == 0:
        return cell_text(_python_value(cell))
    match cell:
        case bool():
            return str(cell).lower()
        case float():
            # One empty cell turns a column of postcodes into floats.
            return "" if math.isnan(cell) else repr(cell).removesuffix(".0")
        case Decimal() if cell.is_finite() and abs(cell.adjusted()) < 400:
            digits = f"{cell:f}"
            return digits.rstrip("0").rstrip(".") if "." in digits else digits
        case datetime.datetime():
            return str(cell).removesuffix(" 00:00:00")
        case Number() | datetime.date() | datetime.time() | datetime.timedelta() | UUID():
            return str(cell)
    return str(cell) if type(cell).__name__ == "Period" else None


def _python_value(scalar: Any) -> Any:
    if scalar.dtype.kind == "f":
        # By way of its shortest digits, or a float32's 0.1 would become 0.10000000149011612.
        return float(str(scalar))
    if scalar.dtype.kind in "mM":
        return scalar.astype(f"{scalar.dtype.kind}8[us]").item()
    return scalar.item()


def stored_text(cell: Any) -> str:
    """A cell of a file as text. Lists and objects are JSON."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    text = cell_text(cell)
    return json.dumps(cell, ensure_ascii=False, default=_nested) if text is None else text


def _nested(cell: Any) -> str:
    return cell_text(cell) or str(cell)


def heading_key(heading: Any) -> str:
    """A column's name without its letter case, accents, blanks and punctuation."""
    return "".join(filter(str.isalnum, folded(str(heading)))) or str(heading)


def distinct(names: Sequence[str], key: Callable[[str], str] = str) -> list[str]:
    """Names for a place where none may repeat: a second `a` becomes `a_2`."""
    taken, seen = set(map(key, names)), dict[str, Iterator[int]]()
    found = []
    for name in names:
        if numbers := seen.get(key(name)):
            name = next(free for n in numbers if key(free := f"{name}_{n}") not in taken)
            taken.add(key(name))
        else:
            seen[key(name)] = count(2)
        found.append(name)
    return found


def find_columns(headings: Sequence[Any], name: Any) -> list[int]:
    """The columns of that name or, failing that, of that name in another case or spacing."""
    exact, key = [i for i, heading in enumerate(headings) if heading == name], heading_key(name)
    return exact or [i for i, heading in enumerate(headings) if heading_key(heading) == key]
