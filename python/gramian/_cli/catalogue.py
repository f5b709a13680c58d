"""The public measures and their signatures, read from the source as a type checker reads them.

To import a measure is to import scikit-learn, which is too slow for help and for a usage error.
The tests hold this reading to what `inspect` finds.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_ROOM = "_measures"


@dataclass(frozen=True)
class Entry:
    class_name: str
    summary: str
    is_kernel: bool
    # Each parameter's default, or its source text if that is not a literal.
    defaults: dict[str, Any]


@cache
def catalogue() -> dict[str, Entry]:
    """By name on the command line. Wrappers are not measures of their own."""
    stub = ast.parse((_PACKAGE / "__init__.pyi").read_bytes())
    entries = {}
    for line in stub.body:
        if isinstance(line, ast.ImportFrom) and (line.module or "").startswith(_ROOM):
            for alias in line.names:
                if entry := _entry(list(_lineage(f"gramian.{line.module}", alias.name))):
                    words = re.sub(r"(?<=.)([A-Z][a-z])|(?<=[a-z])([A-Z])", r"-\1\2", alias.name)
                    entries[words.lower()] = entry
    return dict(sorted(entries.items()))


def _entry(lineage: list[ast.ClassDef]) -> Entry | None:
    members = [member for kind in reversed(lineage) for member in kind.body]
    verdicts = [_verdict(m) for m in members if _name(m) == "is_kernel"]
    fields = {str(_name(m)): m.value for m in members if _is_field(m) and hasattr(m, "value")}
    if not verdicts or None in fields.values():
        return None
    own = [_name(member) for member in lineage[0].body]
    defaults = {key: _default(fields[key]) for key in sorted(fields, key=lambda k: k not in own)}
    summary = (ast.get_docstring(lineage[0]) or "").partition("\n")[0].replace("`", "")
    return Entry(lineage[0].name, summary, verdicts[-1], defaults)


def _lineage(module: str, name: str) -> Iterator[ast.ClassDef]:
    """A class and its bases, as far as they are in the measures' room."""
    if not module.startswith(f"gramian.{_ROOM}"):
        return
    package, statements = _source(module)
    for statement in statements:
        if isinstance(statement, ast.ClassDef) and statement.name == name:
            yield statement
            for base in statement.bases:
                yield from _lineage(module, ast.unparse(base))
        elif isinstance(statement, ast.ImportFrom):
            origin = resolve_name("." * statement.level + (statement.module or ""), package)
            for alias in statement.names:
                if (alias.asname or alias.name) == name:
                    yield from _lineage(origin, alias.name)


@cache
def _source(module: str) -> tuple[str, list[ast.stmt]]:
    path = _PACKAGE.parent.joinpath(*module.split("."))
    if path.is_dir():
        return module, ast.parse((path / "__init__.py").read_bytes()).body
    return module.rpartition(".")[0], ast.parse(path.with_suffix(".py").read_bytes()).body


def _name(member: ast.stmt) -> str | None:
    match member:
        case ast.FunctionDef(name) | ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
            return name
    return None


def _is_field(member: ast.stmt) -> bool:
    """Whether it is a dataclass's parameter, unlike a class's constant or a fitted attribute."""
    name = _name(member) or ""
    return (
        isinstance(member, ast.AnnAssign)
        and name == name.strip("_")
        and not ast.unparse(member.annotation).startswith("ClassVar")
    )


def _verdict(member: ast.stmt) -> bool:
    last = member.body[-1] if isinstance(member, ast.FunctionDef) else member
    return _default(getattr(last, "value", None)) is True


def _default(node: Any) -> Any:
    if isinstance(node, ast.Call):
        node = next((k.value for k in node.keywords if k.arg == "default"), node)
    try:
        return ast.literal_eval(node)
    except ValueError:
        return node and ast.unparse(node)
