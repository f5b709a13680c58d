"""Write api.md, beside this file, from the docstrings.

python docs/build_api.py
"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import gramian
from gramian import dask, plot

INTRODUCTION = """\
# API reference

What is listed here is public, and everything else is private. The examples assume
`import gramian as gr`. `python docs/build_api.py` writes this page from the docstrings."""
TITLES = {
    "_measure": "Every measure",
    "_ngram": "N-grams",
    "_compression": "Compression",
    "_wrappers": "Wrappers",
    "_reading": "Reading",
    "plot": "Pictures",
    "dask": "Dask",
}
LISTS = ("Parameters", "Attributes", "Returns", "Raises", "Warns")


def public() -> dict[str, Any]:
    names = {name: item for name, item in inspect.getmembers(gramian) if not name.startswith("_")}
    for module in (plot, dask):
        prefix = module.__name__.removeprefix("gramian.")
        names |= {f"{prefix}.{name}": getattr(module, name) for name in module.__all__}
    return {name: item for name, item in names.items() if not inspect.ismodule(item)}


def signature(name: str, function: Any) -> str:
    """Without annotations: the docstrings say the types in words."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    text = re.sub(r"<class 'numpy\.(\w+)'>", r"np.\1", f"{name}{inspect.Signature(parameters)}")
    return "\n".join(textwrap.wrap(text, 96, subsequent_indent="    ", break_on_hyphens=False))


def markdown(docstring: str) -> Iterator[str]:
    """The paragraphs of a docstring in NumPy's style."""
    summary, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    yield summary.strip().replace("``", "`")
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
        elif title in LISTS:
            yield f"{title}:"
            yield "\n".join(map(entry, re.split(r"\n+(?=\S)", body.strip())))
        else:
            yield f"{title}: {body.strip()}".replace("``", "`")


def entry(text: str) -> str:
    head, _, description = text.partition("\n")
    name, _, kind = head.partition(" : ")
    words = " ".join(description.replace("``", "`").split())
    return f"- **{name}**" + (f" ({kind})" if kind else "") + (f": {words}" if words else "")


def members(kind: type) -> Iterator[tuple[str, Any]]:
    """Our documented methods and properties, without those that every measure has."""
    for name, member in inspect.getmembers(kind):
        function = member.fget if isinstance(member, property) else member
        is_ours = inspect.isfunction(function) and function.__module__.startswith("gramian")
        is_public = name == "__call__" or not name.startswith("_")
        inherits = kind is not gramian.Measure and issubclass(kind, gramian.Measure)
        is_common = inherits and hasattr(gramian.Measure, name)
        if is_ours and is_public and function.__doc__ and not is_common:
            yield name, member


def paragraphs(name: str, item: Any, owners: dict[Any, str]) -> Iterator[str]:
    """`owners` remembers where a method that several classes share was described."""
    yield f"### {name}"
    if not inspect.isabstract(item):
        yield f"```py\n{signature(f'gramian.{name}', item)}\n```"
    yield from markdown(inspect.getdoc(item) or "")
    own = list(members(item)) if inspect.isclass(item) else []
    if shared := [link(f"{owners[member]}.{key}", key) for key, member in own if member in owners]:
        yield f"Also has {', '.join(shared)}."
    for key, member in own:
        if owners.setdefault(member, name) == name:
            yield f"#### `{name}.{key}`"
            if not isinstance(member, property):
                yield f"```py\n{signature('m' if key == '__call__' else key, member)}\n```"
            yield from markdown(inspect.getdoc(member) or "")


def link(heading: str, text: str) -> str:
    return f"[`{text}`](#{heading.lower().replace('.', '')})"


def reference() -> str:
    def part(pair: tuple[str, Any]) -> str:
        return str(pair[1].__module__.split(".")[1])

    def place(pair: tuple[str, Any]) -> tuple[int, bool, str]:
        return list(TITLES).index(part(pair)), not inspect.isclass(pair[1]), pair[0].lower()

    contents, body = ["| part | names |", "|---|---|"], []
    owners: dict[Any, str] = {}
    for key, group in groupby(sorted(public().items(), key=place), part):
        items = dict(group)
        contents.append(f"| {TITLES[key]} | {', '.join(link(name, name) for name in items)} |")
        body.append(f"## {TITLES[key]}")
        for name, item in items.items():
            body += paragraphs(name, item, owners)
    return "\n\n".join([INTRODUCTION, "\n".join(contents), *body]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), "utf-8", newline="\n")
