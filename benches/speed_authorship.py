"""Delta beside faststylometry, and the command `gramian verify` from start to end."""

import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import corpora
import numpy as np
from harness import Row, measure

import gramian as gr

VERIFY_SECONDS = 15


def delta(data: Path) -> Iterator[Row]:
    import faststylometry

    novels, _ = corpora.books(data, "english-novels")
    known, asked = [text for i, text in enumerate(novels) if i % 3], novels[::3]
    burrows = gr.Delta(500, "burrows")
    # The peer ranks words by their total count, so it is told to skip those not on our list.
    listed = {word for (word,) in burrows.fit(known).feature_names()}
    skipped = {word for text in known for word in text.split()} - listed

    def by_peer() -> Any:
        sides = []
        for texts in known, asked:
            names = [f"{i:03}" for i in range(len(texts))]
            sides.append(faststylometry.Corpus(names, names, [text.split() for text in texts]))
        return faststylometry.calculate_burrows_delta(*sides, 500, skipped, None).to_numpy().T

    ours, peer = measure(lambda: burrows(asked, known)), measure(by_peer)
    np.testing.assert_allclose(ours.answer, peer.answer, rtol=1e-10)
    workload = "Burrows's `Delta` of 30 novels with 60, 500 words"
    yield Row(workload, ours, "faststylometry", peer, peer.seconds / ours.seconds, 20)


def verify(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        known, asked = Path(folder, "novels"), Path(folder, "asked.txt")
        with tarfile.open(data / "english-novels" / "texts.tar.xz") as archive:
            archive.extractall(known, filter="data")
        # Without its first line it is no known work, so all 90 stay.
        source = min(known.glob("Hardy/*.txt"))
        asked.write_bytes(source.read_bytes().strip().partition(b"\n")[2])
        command = [sys.executable, "-m", "gramian", "verify", known, asked]
        command += ["--report", Path(folder, "report.html")]
        ours = measure(lambda: subprocess.run(command, capture_output=True, check=True).stdout)
    assert b"asked.txt,Hardy," in ours.answer
    ours.megabytes = 0
    workload = "`gramian verify --report`, a novel against 90"
    yield Row(workload, ours, "", None, ours.seconds, VERIFY_SECONDS, True, "in seconds")


BENCHMARKS = [delta, verify]
