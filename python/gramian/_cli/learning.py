"""The options that choose a learner."""

import math
from dataclasses import dataclass
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from gramian._cli.input import Texts
from gramian._cli.measuring import Measuring, describe
from gramian._cli.messages import note, some
from gramian._cli.options import bundle, option
from gramian._cli.space import NYSTROEM_HELP, Space, precision_for

# Ridge sums its errors, so a penalty that grows with the texts keeps one balance at every size.
TEXTS_PER_ALPHA = 50_000
DEFAULT_C = 10.0


@dataclass
class Learning:
    learner: str | None
    alpha: list[float] | None
    cost: list[float] | None
    k: int | None
    nystroem: int | None

    def kind(self, measuring: Measuring) -> str:
        """The learner that was named, or that its options or the measure imply."""
        own = {"ridge": self.alpha, "svm": self.cost, "vote": self.k}
        implied = {kind for kind, value in own.items() if value} | {self.learner} - {None}
        if len(implied) > 1:
            raise click.UsageError(
                "--alpha goes with --learner ridge, -C with svm, and -k with vote."
            )
        is_kernel = measuring.build().is_kernel
        kind = implied.pop() if implied else "ridge" if is_kernel or self.nystroem else "vote"
        if kind == "vote" and self.nystroem:
            raise click.UsageError(
                "A vote never holds the whole matrix, so it takes no --nystroem."
            )
        return str(kind)

    def start(self, train: Texts, measuring: Measuring) -> tuple[Any, str]:
        """The learner, and a description of its measure."""
        from gramian._cli.learners import Linear, Vote

        labels = train.required_labels()
        if len(set(labels)) < 2:
            raise ValueError(
                f"{train.path} has only the label {some(labels[:1])}. Learning needs two."
            )
        if measuring.unit is None and train.is_dna and hasattr(measuring.build(), "n"):
            note(
                "These look like DNA. --unit dna-canonical (both strands) or --unit dna (one) "
                "takes longer n-grams and skips N, which usually classifies better."
            )
        kind = self.kind(measuring)
        if kind == "vote":
            measure = measuring.build()
            return Vote(train.texts, labels, measure, self.k or 1), describe(measure)
        measure = measuring.build(dtype=precision_for(len(train)) if kind == "ridge" else "float64")
        space = Space(measure, self.nystroem, measuring.seed, "shift")
        grid = (
            self.alpha
            or self.cost
            or [len(train) / TEXTS_PER_ALPHA if kind == "ridge" else DEFAULT_C]
        )
        return Linear(train.texts, labels, space, kind, grid, measuring.seed), space.description


def verdicts(scores: NDArray[Any]) -> list[tuple[int, int, float]]:
    """For each text: the best label, the runner-up, and the lead of the one over the other."""
    ranked = np.argsort(-scores, axis=1, kind="stable")[:, :2].tolist()
    return [
        (a, b, round(float(row[a] - row[b]), 6)) for row, (a, b) in zip(scores, ranked, strict=True)
    ]


def _grid(_: click.Context, __: click.Parameter, value: str | None) -> list[float] | None:
    if value is None:
        return None
    try:
        grid = [float(part) for part in value.split(",")]
    except ValueError:
        grid = [0]
    if not all(0 < number < math.inf for number in grid):
        raise click.BadParameter(f"{value!r} is not a positive number, or a list such as 0.1,1,10.")
    return grid


learning_options = bundle(
    "Learner",
    "learning",
    Learning,
    option(
        "--learner",
        type=click.Choice(["ridge", "svm", "vote"]),
        help="Kernel ridge, an SVM, or a vote among the nearest texts.  [default: ridge for a "
        "kernel, vote for a divergence]",
    ),
    option(
        "--alpha",
        callback=_grid,
        metavar="X[,X...]",
        help="Ridge's penalty. Of several, the best by cross-validation on the training texts.  "
        f"[default: the number of texts / {TEXTS_PER_ALPHA:,}]",
    ),
    option(
        "-C",
        "cost",
        callback=_grid,
        metavar="X[,X...]",
        help=f"The SVM's cost, likewise.  [default: {DEFAULT_C:g}]",
    ),
    option("-k", type=click.IntRange(1), metavar="N", help="How many texts vote.  [default: 1]"),
    option("--nystroem", type=click.IntRange(1), metavar="N", help=NYSTROEM_HELP),
)
