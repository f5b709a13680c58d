"""What `gramian link` and `gramian dedupe` share: their options and their report."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import click

import gramian
from gramian._cli.input import Tables
from gramian._cli.messages import note
from gramian._cli.options import bundle, jobs_in_section, option
from gramian._cli.output import plotting, reserve, save_picture, write_table
from gramian._runtime.errors import InputError, counted, some

if TYPE_CHECKING:
    from gramian import Linkage, Table


@dataclass
class Linking:
    on: tuple[str, ...]
    types: tuple[str, ...]
    exact: tuple[str, ...]
    labels: str | None
    threshold: Any
    fold: bool
    candidates: int
    jobs: int | None
    output: str | None
    review: str | None
    pairs: str | None
    plot: str | None
    truth: str | None

    def check(self) -> None:
        reserve(self.output or "-", self.review, self.pairs, pictures=[self.plot])

    def options(self, table: Table, path: str, tables: Tables) -> dict[str, Any]:
        """The keywords of `gramian.link` and `gramian.dedupe`."""
        on: dict[str, float] = {}
        for word in listed(self.on, table):
            name, weight = (word, 1.0) if word in table.columns else _weighted(word)
            if (name := column(name, table, path)) in on:
                raise click.UsageError(f"--on names {name!r} twice. For more weight, add =2.")
            on[name] = weight
        typed = [word.rpartition("=") for word in listed(self.types, table)]
        if not all(sign for _, sign, _ in typed):
            raise click.UsageError("--types takes a column and its type, such as price=number.")
        labels = self.labels and gramian.read_table(self.labels, encoding=tables.encoding)
        return {
            "on": on or None,
            "types": {column(name, table, path): type for name, _, type in typed},
            "exact": [column(word, table, path) for word in listed(self.exact, table)],
            "labels": labels,
            "n_jobs": self.jobs,
            **{key: getattr(self, key) for key in ("threshold", "fold", "candidates")},
        }

    def without_truth(self, table: Table, path: str) -> tuple[Table, list[str]]:
        """The table to compare, and its column of truth."""
        if self.truth is None:
            return table, []
        if (name := column(self.truth, table, path)) not in table.columns:
            raise InputError(f"{path} has no column {name!r}, only {some(table.columns, 20)}.")
        c = table.columns.index(name)
        columns, *rows = ([*row[:c], *row[c + 1 :]] for row in (table.columns, *table.rows))
        return replace(table, columns=columns, rows=rows), [row[c] for row in table.rows]

    def report(
        self, found: Linkage, tables: list[Table], truths: list[list[str]], summary: str
    ) -> None:
        """The table comes last, since its reader may stop early."""
        if self.review:
            _write(self.review, found.review(*tables))
        if self.pairs:
            _write(self.pairs, found.pair_table())
        if self.plot:
            save_picture(self.plot, plotting().link_scores(found))
        if self.threshold != "auto":
            note(f"Threshold {self.threshold:g}, as given.")
        typed = [f"{name!r} ({type})" for name, type in found.types.items()]
        note(f"{summary} Compared {', '.join(typed[:20])}{', ...' * (len(typed) > 20)}.")
        if doubtful := int(found.doubtful.sum()):
            how = "" if self.review else " See them with --review FILE."
            note(f"Doubtful: {counted(doubtful, 'row')}.{how}")
        if self.truth is not None:
            note(str(found.evaluate(*truths)))
        _write(self.output, found.table(*tables))


def _write(path: str | None, table: dict[str, list[Any]]) -> None:
    write_table(path, list(table), zip(*table.values(), strict=True))


def listed(words: Iterable[str], table: Table) -> Iterator[str]:
    """Commas separate columns, except in a column's own name."""
    for word in words:
        is_name = word in table.columns or re.sub(r"=[\w.]+$", "", word) in table.columns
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
            raise InputError(f"{path} has no column {word}: they are 1 to {len(table.columns)}.")
        return table.columns[int(word) - 1]
    return word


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
        "--types",
        multiple=True,
        metavar="COLUMN=TYPE",
        help="Compare a column as text, number, date or code.  [default: inferred]",
    ),
    option(
        "--exact",
        multiple=True,
        metavar="COLUMN",
        help="Rows that both have a value here match only if it is equal.",
    ),
    option(
        "--labels",
        metavar="FILE",
        help="Obey and learn from a file of --review with one more column, of yes or no.",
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
    jobs_in_section,
    option("-o", "--output", metavar="FILE", help="Write the table here, not to standard output."),
    option("--review", metavar="FILE", help="Also write the doubtful pairs here, side by side."),
    option("--pairs", metavar="FILE", help="Also write all the pairs that were scored here."),
    option(
        "--truth",
        metavar="COLUMN",
        help="Score the result against this column, in which true matches have the same value. "
        "It is not compared.",
    ),
    option("--plot", metavar="FILE", help="Draw the scores and the threshold: .png, .svg or .pdf."),
)
