"""`gramian near-duplicates`."""

import heapq
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

import click

import gramian
from gramian._cli.input import Reading, Texts, reading_options
from gramian._cli.messages import note
from gramian._cli.options import Command, overlap_options
from gramian._cli.output import TABLE_FORMATS, reserve, text_output, write_table, writing
from gramian._runtime.cells import distinct
from gramian._runtime.errors import counted

_EXAMPLES, _SHOWN = 3, 70


@reading_options
@click.command("near-duplicates", cls=Command)
@click.argument("data")
@click.option(
    "--against", metavar="OTHER", help="Remove what repeats a text of OTHER, and no more."
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help=f"The kept rows: {TABLE_FORMATS}.  [default: CSV on standard output]",
)
@click.option("--removed", metavar="FILE", help="The other rows, each with its match and score.")
@click.option(
    "--threshold",
    type=float,
    default=0.8,
    metavar="SCORE",
    help="The least likeness of a duplicate.  [default: 0.8]",
)
@click.option("-n", type=int, default=5, metavar="N", help="The n-grams' length.  [default: 5]")
@click.option(
    "--by",
    type=click.Choice(["jaccard", "containment"]),
    default="jaccard",
    help="With containment, a text that is a part of another goes too.  [default: jaccard]",
)
@overlap_options
def near_duplicates(
    data: str,
    against: str | None,
    output: str | None,
    removed: str | None,
    jobs: int | None,
    reading: Reading,
    **options: Any,
) -> None:
    """Write DATA without the texts that repeat an earlier one. The search is exact.

    The kept rows have all their columns as they were. With --against, DATA is read in batches, and
    can be of any size.

    \b
    Examples:
      gramian near-duplicates pages.jsonl -o clean.jsonl --removed removed.csv
      gramian near-duplicates train.csv --against test.csv --by containment -o train-clean.csv
    """
    reserve(output or "-", removed)
    gramian.near_duplicates([], **options)
    if against is None:
        other, batches = None, iter([reading.load(data, None, table=True)[0]])
    else:
        other, batches = reading.load_beside(against, data, streamed_first=True, table=True)
    first = next(batches)
    table = first.corpus.table
    assert table is not None
    named = (other or first).corpus.has_names
    added = ["row", "match", *["match_name"] * named, "score"]
    tally = _Tally()

    def kept_rows(spool: IO[bytes]) -> Iterator[list[Any]]:
        for batch in chain([first], batches):
            found = gramian.near_duplicates(
                batch.texts, other.texts if other else None, n_jobs=jobs, **options
            )
            sources = other or batch
            for i, (row, match, score) in enumerate(
                zip(batch.rows or (), found.match.tolist(), found.score.tolist(), strict=True)
            ):
                tally.add(batch, i, sources, match, score)
                if match < 0:
                    yield row
                elif removed:
                    reasons = [tally.texts, match + 1, *[sources.names[match]] * named, score]
                    pickle.dump([*row, *reasons], spool)

    with tempfile.TemporaryFile() as spool:
        _write_kept(output or "-", first, kept_rows(spool))
        if removed:
            spool.seek(0)
            rows = (pickle.load(spool) for _ in range(tally.removed))
            write_table(removed, distinct([*table.columns, *added]), rows)
    tally.report()


def _write_kept(path: str, first: Texts, rows: Iterable[list[Any]]) -> None:
    table, source = first.corpus.table, first.corpus.format
    assert table is not None
    if source == "lines" and (path == "-" or path.lower().endswith(".txt")):
        with text_output(path) as out:
            out.writelines(f"{line}\n" for (line,) in rows)
        return
    with writing(path):
        # What was a cell of a CSV file is no more of a formula for being copied to another.
        guard = source not in ("csv", "tsv")
        gramian.write_table(path, rows, columns=table.columns, header=table.has_header, guard=guard)


class _Tally:
    """How much went, and the removed texts that were least like their matches."""

    def __init__(self) -> None:
        self.texts = self.removed = self._characters = self._lost = 0
        self._closest: list[tuple[float, int, str]] = []

    def add(self, batch: Texts, row: int, sources: Texts, match: int, score: float) -> None:
        self.texts += 1
        self._characters += len(text := batch.texts[row])
        if match < 0:
            return
        self.removed, self._lost = self.removed + 1, self._lost + len(text)
        if len(self._closest) < _EXAMPLES or -score > self._closest[0][0]:
            pair = f"{_start(text)!r} repeats row {match + 1:,}, {_start(sources.texts[match])!r}"
            heapq.heappush(self._closest, (-score, self.texts, pair))
            if len(self._closest) > _EXAMPLES:
                heapq.heappop(self._closest)

    def report(self) -> None:
        share = self._lost / max(self._characters, 1)
        of_all = f"{self.removed:,} of {counted(self.texts, 'text')}"
        note(f"Removed {of_all}, {share:.1%} of the text.")
        for score, row, pair in sorted(self._closest, reverse=True):
            note(f"At {-score:.3f}, row {row:,}, {pair}.")


def _start(text: str) -> str:
    line = " ".join(text[: 4 * _SHOWN].split())
    return line[:_SHOWN] + "…" * (len(line) > _SHOWN)
