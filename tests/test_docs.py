"""The README and the manual: their code runs, their commands parse, their links lead somewhere."""

import re
import shlex
from pathlib import Path

import click
import matplotlib
import pytest

from gramian._cli.dispatch import commands

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    """Each block of code, after blank lines that make its line numbers those of the page."""
    text = page.read_text("utf-8")
    found = (block for block in FENCE.finditer(text) if block[1] in languages)
    return ["\n" * text.count("\n", 0, block.start(2)) + block[2] for block in found]


def command_lines(page):
    code = "".join(blocks(page, "sh", "bash", "console")).replace("\\\n", "")
    return re.findall(r"(?:^|^\$ |\| )gramian ([^|>\n]*)", code, re.MULTILINE)


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def pages_with(content):
    pages = [page for page in PAGES if content(page)]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@pages_with(lambda page: blocks(page, "python"))
def test_the_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    namespace = {"__name__": "__main__"}
    for code in blocks(page, "python"):
        exec(compile(code, page, "exec"), namespace)


@pages_with(command_lines)
def test_the_commands_have_those_options(page):
    for line in command_lines(page):
        name, *arguments = shlex.split(line, comments=True)
        if "--help" not in (name, *arguments):
            context = click.Context(commands)
            commands.get_command(context, name).make_context(name, arguments, context)


@pages_with(prose)
def test_the_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
