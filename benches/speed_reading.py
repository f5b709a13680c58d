"""Reading a large table, beside the csv module, which guesses and checks nothing."""

import csv
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Row, measure

import gramian as gr


def a_million_rows(_: Path) -> Iterator[Row]:
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlu,", k=rng.randint(2, 9))) for _ in range(5000)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "texts.csv")
        rows = ([i, f"c{i % 7}", " ".join(rng.choices(words, k=10))] for i in range(10**6))
        gr.write_table(path, rows, columns=["id", "label", "text"])

        def plain() -> list[str]:
            with path.open(newline="") as file:
                return [row[2] for row in list(csv.reader(file))][1:]

        peer = measure(plain, lambda texts: hash(tuple(texts)), repeats=3)
        readers = {
            "read": lambda: gr.read(path).texts,
            "read_batches": lambda: [text for part in gr.read_batches(path) for text in part.texts],
            "read_table": lambda: [row[2] for row in gr.read_table(path).rows],
        }
        for name, read in readers.items():
            ours = measure(read, lambda texts: hash(tuple(texts)), repeats=3)
            assert ours.answer == peer.answer
            ratio = ours.seconds / peer.seconds
            yield Row(f"`{name}`, a million rows of CSV", ours, "csv.reader", peer, ratio, 4, True)


BENCHMARKS = [a_million_rows]
