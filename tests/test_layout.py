"""No package uses a name of another that starts with an underscore."""

import ast
from pathlib import Path

import pytest

import gramian

ROOT = Path(gramian.__file__).parent
PACKAGES = sorted(
    p.name for p in ROOT.iterdir() if (p / "__init__.py").exists() or p.name == "gp.py"
)
STANDARD_LIBRARY = {"_asdict", "_replace", "_fields", "_make", "_getframe", "_exit"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in STANDARD_LIBRARY


def is_own(node):
    return ast.unparse(node) in ("self", "cls", "super()")


def defined(nodes):
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield from [node.attr] * is_own(node.value)


def trespasses(package, sources):
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    own = set(defined(nodes))
    for node in nodes:
        if isinstance(node, ast.Attribute) and is_private(node.attr):
            if not is_own(node.value) and node.attr not in own:
                yield ast.unparse(node)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("gramian."):
            _, other, *modules = node.module.split(".")
            if other != package:
                yield from filter(is_private, [*modules, *(name.name for name in node.names)])


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_keeps_to_its_own_private_names(package):
    path = ROOT / package
    files = path.rglob("*.py") if path.is_dir() else [path]
    assert list(trespasses(package, [file.read_text("utf-8") for file in files])) == []


def test_the_rule_sees_attributes_and_imports():
    source = "from gramian._b.m import _x\nm._y = n._z\nself._z = self._inherited"
    assert list(trespasses("_a", [source])) == ["_x", "m._y"]
