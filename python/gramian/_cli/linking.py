"""What `gramian link` and `gramian dedupe` share: options, the report and the added columns."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from gramian._cli.messages import note
from gramian._cli.options import bundle, option
from gramian._cli.output import check_outputs, plotting, save_picture, write_table
from gramian._runtime.errors import counted, some

if TYPE_CHECKING:
    from gramian import Linkage, Table


@dataclass
class Linking:
    on: tuple[str, ...]
    threshold: Any
    fold: bool
    candidates: int
    jobs: int | None
    output: str | None
    review: str | None
    plot: str | None

    def check(self, *inputs: str) -> None:
        if self.review == "-" and self.output in (None, "-"):
            raise click.UsageError("--review needs a file of its own.")
        check_outputs(inputs, self.output, self.plot)
        check_outputs([*inputs, self.output, self.plot], self.review)

    def options(self, table: Table, path: str) -> dict[str, Any]:
        """The keywords of `gramian.link` and `gramian.dedupe`."""
        on: dict[str, float] = {}
        for word in listed(self.on, table):
            name, weight = (word, 1.0) if word in table.columns else _weighted(word)
            if (name := column(name, table, path)) in on:
                raise click.UsageError(f"--on names {name!r} twice. For more weight, add =2.")
            on[name] = weight
        shared = {key: getattr(self, key) for key in ("threshold", "fold", "candidates")}
        return {"on": on or None, "n_jobs": self.jobs, **shared}

    def report(self, found: Linkage, left: Table, right: Table, summary: str) -> None:
        """Write the review and the picture, and say what was found.

        This comes before the table, whose reader may stop early.
        """
        doubtful = found.doubtful.nonzero()[0].tolist()
        if self.review:
            _write_review(self.review, found, doubtful, left, right)
        if self.plot:
            save_picture(self.plot, plotting().link_scores(found))
        if self.threshold != "auto":
            note(f"Threshold {self.threshold:g}, as given.")
        note(f"{summary} Compared {some(found.column_scores, 20)}.")
        if doubtful:
            how = "" if self.review else " See them with --review FILE."
            note(f"Doubtful: {counted(len(doubtful), 'row')}.{how}")


def listed(words: Iterable[str], table: Table) -> Iterator[str]:
    """Commas separate columns, except in a column's own name."""
    for word in words:
        is_name = word in table.columns or re.sub(r"=[\d.]+$", "", word) in table.columns
        yield from [word] if is_name else word.split(",")


def _weighted(word: str) -> tuple[str, float]:
    name, sign, weight = word.rpartition("=")
    try:
        return (name, float(weight)) if sign else (word, 1.0)
    except ValueError:
        raise click.UsageError(f"The weight {weight!r} of {name!r} must be a number.") from None


def column(word: str, table: Table, path: str) -> str:
    """A column by its name, or by its number from 1."""
    if word not in table.columns and word.isdecimal():
        if not 1 <= int(word) <= len(table.columns):
            raise ValueError(f"{path} has no column {word}: they are 1 to {len(table.columns)}.")
        return table.columns[int(word) - 1]
    return word


def headings(own: list[str], added: list[str]) -> list[str]:
    """The table's own headings, and ours under names that are still free."""
    names = list(own)
    for name in added:
        free, number = name, 1
        while free in names:
            number += 1
            free = f"{name}_{number}"
        names.append(free)
    return names


def evidence_headings(found: Linkage) -> list[str]:
    scores = [f"score_{name.strip()}" for name in found.column_scores]
    return ["match", "score", *scores, "runner_up", "runner_up_score"]


def evidence(found: Linkage, every_best: bool = False) -> Iterator[list[Any]]:
    """Each row's cells under `evidence_headings`. Without a match, its best is the runner-up."""
    arrays: list[Any] = [found.matched, found.best, found.runner_up, found.runner_up_score]
    arrays += [found.score, *found.column_scores.values()]
    for matched, best, second, rival, *scores in zip(*(a.tolist() for a in arrays), strict=True):
        if matched or every_best:
            yield [_number(best), *map(_score, scores), _number(second), _score(rival)]
        else:
            yield [None, *[None] * len(scores), _number(best), _score(scores[0])]


def cells(table: Table, row: Any) -> list[str]:
    return table.rows[row] if row >= 0 else [""] * len(table.columns)


def _number(row: int) -> int | None:
    return row + 1 if row >= 0 else None


def _score(score: float) -> float | None:
    return None if math.isnan(score) else round(score, 4)


def _write_review(
    path: str, found: Linkage, doubtful: list[int], left: Table, right: Table
) -> None:
    added = ["row", "accepted", *evidence_headings(found)]
    added += [f"{who}_{name.strip()}" for who in ("match", "runner_up") for name in right.columns]
    wanted = set(doubtful)
    rows = (
        [
            *left.rows[i],
            *(i + 1, "yes" if found.matched[i] else "no", *reasons),
            *cells(right, found.best[i]),
            *cells(right, found.runner_up[i]),
        ]
        for i, reasons in enumerate(evidence(found, every_best=True))
        if i in wanted
    )
    write_table(path, headings(left.columns, added), rows)


def _threshold(context: click.Context, parameter: click.Parameter, value: str) -> Any:
    if value == "auto":
        return value
    try:
        if 0 <= float(value) <= 1:
            return float(value)
    except ValueError:
        pass
    raise click.BadParameter(f"{value!r} must be auto, or a score from 0 to 1 such as 0.8.")


linking_options = bundle(
    "Matching",
    "linking",
    Linking,
    option(
        "--on",
        "--text",
        "on",
        multiple=True,
        metavar="COLUMN[=WEIGHT]",
        help="A column to compare, by name or by number from 1. Repeat it, or list several with "
        "commas.  [default: all shared columns but a first one of ids]",
    ),
    option(
        "--threshold",
        default="auto",
        callback=_threshold,
        metavar="SCORE",
        help="The least score of a match, from 0 to 1.  [default: chosen from the scores]",
    ),
    option(
        "--fold/--no-fold",
        default=True,
        help="Ignore case, accents, punctuation and repeated spaces.  [default: on]",
    ),
    option(
        "--candidates",
        type=click.IntRange(2),
        default=5,
        metavar="N",
        help="How many rows to score for each row.  [default: 5]",
    ),
    option("-j", "--jobs", type=int, metavar="N", help="Threads.  [default: all cores]"),
    option(
        "-o", "--output", metavar="FILE", help="Write CSV (or .tsv) here, not to standard output."
    ),
    option("--review", metavar="FILE", help="Also write the doubtful pairs here, side by side."),
    option("--plot", metavar="FILE", help="Draw the scores and the threshold: .png, .svg or .pdf."),
)
