"""The examples of the public names, which pytest's collector skips as they say `gramian.Name`."""

import doctest

import numpy as np
import pytest

import gramian as gr

PUBLIC = {name: getattr(gr, name) for name in gr.__all__ if name != "__version__"}
NAMES = PUBLIC | {"np": np}
EXAMPLES = [
    example
    for name, named in PUBLIC.items()
    for example in doctest.DocTestFinder().find(named, name, module=False, globs=NAMES)
    if example.examples
]


def test_the_examples_are_found():
    assert {"Intersection", "ZivMerhav", "bwt"} <= {example.name for example in EXAMPLES}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_prints_what_it_shows(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    assert not runner.run(example, out=report.append).failed, "".join(report)
