"""What is known before scikit-learn is imported, and what Ctrl-C does meanwhile."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

import gramian as gr
from gramian._cli.dispatch import commands
from gramian._cli.measuring import measure_options
from gramian._cli.options import Command


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def private_names(source):
    """What a module takes from beyond the command line that is not public, or plumbing."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                paths = [alias.name for alias in names]
            case ast.ImportFrom(module, names):
                paths = [f"{module}.{alias.name}" for alias in names]
            case ast.Attribute(value, attribute) if ast.unparse(value) not in ("self", "os"):
                paths = [f"gramian.{attribute}"]
            case _:
                continue
        yield from (
            path
            for path in paths
            if re.match(
                r"gramian(?!\._cli\b|\._runtime\.(cells|errors|files|text)\b).*\._[a-z]", path
            )
        )


def test_the_commands_use_only_the_public_api():
    sins = "from gramian._base import x\nimport gramian.plot._names\nmeasure._running()"
    assert len(list(private_names(sins))) == 3
    for path in (Path(gr.__file__).parent / "_cli").rglob("*.py"):
        assert not list(private_names(path.read_bytes())), path.name


def test_help_imports_nothing_slow():
    lines = [["--help"], *([n, "--help"] for n in commands.list_commands(None))]
    result = python(
        "import sys\n"
        "from gramian._cli.dispatch import run\n"
        f"for line in {lines}:\n"
        "    assert run(line) == 0\n"
        "    assert not {'sklearn', 'scipy', 'matplotlib', 'pandas'} & sys.modules.keys(), line"
    )
    assert result.returncode == 0, result.stderr


def test_a_measures_option_gives_way_to_a_commands():
    seen = []

    @measure_options
    @click.command(cls=Command)
    @click.option("--method")
    def command(method, measuring):
        seen.extend([method, measuring.build(plain=True).get_params()])

    line = "-m ziv-merhav --method mine --measure-method modified --lookahead 3"
    command.main(line.split(), standalone_mode=False)
    assert seen == ["mine", gr.ZivMerhav("modified", lookahead=3).get_params()]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("module", ["click", "numpy", "sklearn"])
def test_ctrl_c_during_an_import_that_would_swallow_it(module):
    result = python(
        "import signal, sys\n"
        "def interrupt(event, arguments):\n"
        f"    if event == 'import' and arguments[0] == {module!r}:\n"
        "        try: signal.raise_signal(signal.SIGINT)\n"
        "        except BaseException: raise ImportError('broken')\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sys.addaudithook(interrupt)\n"
        "from gramian._cli import main\n"
        "main(['gram', 'a.txt'])"
    )
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")
