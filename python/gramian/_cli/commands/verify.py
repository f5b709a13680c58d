"""`gramian verify`."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import gramian
from gramian._cli.input import Reading, Texts, naming_texts, reading_options
from gramian._cli.measuring import Measuring, measure_options
from gramian._cli.messages import note
from gramian._cli.options import Command
from gramian._cli.output import plotting, reserve, table_output, text_output, write_table
from gramian._runtime.errors import counted, some

if TYPE_CHECKING:
    from gramian import Measure, Verifier


@reading_options
@measure_options
@click.command(cls=Command)
@click.argument("known")
@click.argument("questioned")
@click.option(
    "--rounds",
    type=click.IntRange(1, 100_000),
    default=100,
    metavar="N",
    help="Each on half of the evidence, against half of the rivals.  [default: 100]",
)
@click.option(
    "--false-alarms",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.05,
    metavar="SHARE",
    help="How many left-out authors' works the threshold lets through.  [default: 0.05]",
)
@click.option(
    "--report", metavar="FILE", help="Write the verdicts and their evidence as one .html page."
)
@table_output
def verify(
    known: str,
    questioned: str,
    rounds: int,
    false_alarms: float,
    report: str | None,
    output: str | None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Ask whether each text of QUESTIONED is by one of the authors of KNOWN, or by none of them.

    KNOWN has a folder for each author, and should have eight or more: add rivals that nobody
    suspects. The author stays empty unless the text is closer to a candidate than strangers get.
    Unless you choose a measure, it compares the commonest words and character 3-grams.

    \b
    Examples:
      gramian verify novels/ anonymous.txt --report verdict.html
      gramian verify papers/ papers/disputed --exclude joint
    """
    reserve(output, page=report)
    if report is not None:
        plotting()
    measure = measuring.chosen("delta")
    works, asked = reading.load(known, questioned, measure, to_learn=True)
    assert asked is not None
    verifier = fitted_verifier(
        works, asked, measure, measuring, rounds=rounds, false_alarms=false_alarms
    )
    verdicts = verifier.verify(asked.texts)

    doubted = defaultdict(list)
    for name, verdict in zip(asked.names, verdicts, strict=True):
        for warning in verdict.warnings:
            doubted[warning].append(name)
    for warning, names in doubted.items():
        which = "" if len(names) == len(asked) else f" for {some(names)}"
        note(f"Warning{which}: {warning}")
    named = sum(verdict.author is not None for verdict in verdicts)
    note(
        f"Named an author for {named:,} of {counted(len(asked), 'text')}. That takes a score of "
        f"{verifier.threshold_:.3f}; below it, strangers score as well."
    )
    if report is not None:
        page = plotting().report(
            verifier, asked.texts, asked.names, settings=dict(_given_settings())
        )
        with text_output(report) as file:
            file.write(page)
    header = ["name", "author", "closest", "score", "threshold", "standing", "stability"]
    figures = ((v.score, verifier.threshold_, v.standing, v.stability) for v in verdicts)
    rows = (
        [name, v.author or "", v.closest or "", *(round(number, 4) for number in numbers)]
        for name, v, numbers in zip(asked.names, verdicts, figures, strict=True)
    )
    write_table(output, header, rows)


def fitted_verifier(
    works: Texts, asked: Texts, measure: Measure | None, measuring: Measuring, **settings: Any
) -> Verifier:
    """Too few rivals are left for the verdicts to mention."""
    verifier = gramian.Verifier(
        measure, random_state=measuring.seed, n_jobs=measuring.jobs, **settings
    )
    with (
        naming_texts(X=works),
        warnings.catch_warnings(action="ignore", category=gramian.FewRivalsWarning),
    ):
        return verifier.fit(works.texts, works.required_labels(), questioned=asked.texts)


def _given_settings() -> Iterator[tuple[str, object]]:
    context = click.get_current_context()
    for parameter in context.command.params:
        name = str(parameter.name)
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            yield max(parameter.opts, key=len), context.params[name]
    yield "white space collapsed", context.params["collapse_whitespace"] is not False
