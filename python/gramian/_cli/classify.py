"""`gramian classify`."""

from pathlib import Path
from typing import Any

import click

from gramian._cli.input import Reading, Texts, reading_options
from gramian._cli.learning import Learning, learning_options, verdicts
from gramian._cli.measuring import Measuring, describe, measure_options
from gramian._cli.messages import note, progress
from gramian._cli.options import Command
from gramian._cli.output import check_outputs, table_output, write_table


@reading_options
@measure_options
@learning_options
@click.command(cls=Command)
@click.argument("train")
@click.argument("new")
@click.option("--explain", is_flag=True, help="Show the n-grams that add most to each margin.")
@click.option(
    "--top", type=click.IntRange(1), default=5, metavar="N", help="How many of them.  [default: 5]"
)
@table_output
def classify(
    train: str,
    new: str,
    explain: bool,
    top: int,
    output: str | None,
    learning: Learning,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Learn from the labelled texts of TRAIN, and label each text of NEW.

    The margin is the lead of the label's score over the runner-up's; near 0, it is a toss-up. If
    NEW lies inside TRAIN, it is left out of the training.

    \b
    Examples:
      gramian classify novels/ anonymous.txt --explain
      gramian classify federalist/ federalist/disputed --exclude joint
      gramian classify train.fasta new.fasta --unit dna-canonical -o labels.csv
    """
    check_outputs([train, new], output)
    kind = learning.kind(measuring)
    if explain:
        _check_explainable(kind, measuring)
    known, asked = reading.load(train, new, measuring.build(), to_learn=True)
    assert asked is not None
    learner, measure = learning.start(_apart(known, asked), measuring)
    results = verdicts(learner.score(asked.texts))
    note(f"Used {measure} and {learner.description}.")
    header = ["name", "label", "margin", "runner_up"]
    rows: list[list[Any]] = [
        [name, learner.labels[best], margin, learner.labels[second]]
        for name, (best, second, margin) in zip(asked.names, results, strict=True)
    ]
    if explain:
        header.append("evidence")
        for i in progress(range(len(rows)), "explaining"):
            rows[i].append(_evidence(learner.explain(asked.texts[i], *results[i][:2]), top))
    write_table(output, header, rows)


def _check_explainable(kind: str, measuring: Measuring) -> None:
    if kind == "vote":
        raise click.UsageError("--explain needs a kernel with --learner ridge or svm, not a vote.")
    measure = measuring.build()
    if not hasattr(measure, "explain") or not measure.is_psd:
        raise click.UsageError(
            f"--explain needs a kernel that is a sum over n-grams, such as intersection or "
            f"spectrum. {describe(measure)} is not one."
        )


def _apart(known: Texts, asked: Texts) -> Texts:
    """The training texts without the new ones, if those are a part of the same folder."""
    try:
        inner = Path(asked.path).resolve().relative_to(Path(known.path).resolve()).parts
    except ValueError:
        inner = ()
    new = set(asked.texts)
    seen = [i for i, text in enumerate(known.texts) if text in new]
    if seen and inner and len(seen) < len(known):
        note(f"Left the {len(seen):,} text(s) of {asked.path} out of the training.")
        return known.without(seen)
    if seen:
        note(
            f"Warning: {len(seen):,} training text(s) are also among the new ones, such as "
            f"{known.names[seen[0]]!r}. To leave a label out, pass --exclude LABEL."
        )
    return known


def _evidence(shares: list[tuple[Any, float]], top: int) -> str:
    """The largest shares. Of "the" and " the ", which tell one thing, only the longer is shown."""
    shown: dict[Any, float] = {}
    for ngram, share in shares:
        if len(shown) == top or share <= 0:
            break
        if ngram is not None and not any(_is_part(ngram, other) for other in shown):
            shown = {g: s for g, s in shown.items() if not _is_part(g, ngram)} | {ngram: share}
    return "  ".join(f"{_quoted(ngram)} {share:+.2g}" for ngram, share in shown.items())


def _is_part(part: Any, whole: Any) -> bool:
    return any(whole[i : i + len(part)] == part for i in range(len(whole)))


def _quoted(ngram: Any) -> str:
    if isinstance(ngram, bytes):
        return repr(ngram)
    text = ngram if isinstance(ngram, str) else " ".join(map(str, ngram))
    return f"[{text}]"
