import csv
import io
import random
from dataclasses import dataclass
from pathlib import Path

import pytest

from gramian._cli import main

WORDS = {
    "en": "the and with which house would there through night water",
    "de": "der und mit welche haus würde dort durch nacht wasser",
    "it": "il e con quale casa sarebbe lì attraverso notte acqua",
}


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def gramian(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder. Unless `fails`, it must succeed."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, stdin="", fails=False):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as done:
            main([*line.split(), *more])
        result = Result(done.value.code, *capsys.readouterr())
        assert bool(result.status) == fails, result.err
        if fails:
            assert result.err.count("\n") == 1
        return result

    return run


@pytest.fixture
def sentences(gramian):
    """Write `label TAB text` rows of three languages, and return their texts and labels."""

    def write(name, count, seed=0, noise=0.0):
        rng = random.Random(seed)
        labels = [list(WORDS)[i % 3] for i in range(count)]
        sources = [rng.choice(list(WORDS)) if rng.random() < noise else x for x in labels]
        texts = [" ".join(rng.choices(WORDS[x].split(), k=12)) for x in sources]
        rows = (f"{label}\t{text}\n" for label, text in zip(labels, texts, strict=True))
        Path(name).write_text("".join(rows), "utf-8")
        return texts, labels

    return write
