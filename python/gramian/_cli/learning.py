"""The options that choose a learner, and what it is to learn."""

import math
from dataclasses import dataclass
from typing import Any

import click

import gramian
from gramian._cli.input import Reading, Texts, name_or_number, naming_texts
from gramian._cli.measuring import NYSTROEM_HELP, Measuring
from gramian._cli.options import bundle, option


@dataclass
class Learning:
    learner: str | None
    alpha: list[float] | None
    cost: list[float] | None
    k: int | None
    idf: bool | None
    class_weight: str | None
    nystroem: int | None
    regression: bool | None
    multi_label: str | None
    private: bool
    group: str | int | None

    def kind(self, measuring: Measuring) -> str:
        """The learner that was named, or that its options or the measure imply, or "auto"."""
        own = {"ridge": self.alpha, "svm": self.cost, "vote": self.k}
        implied = {kind for kind, value in own.items() if value} | {self.learner} - {None}
        if len(implied) > 1:
            raise click.UsageError(
                "--alpha goes with --learner ridge, -C with svm, and -k with vote."
            )
        is_linear = self.nystroem or self.regression or self.multi_label or self.class_weight
        is_linear = is_linear or self.idf is not None or not self.private
        kind = implied.pop() if implied else "auto"
        if kind == "auto" and not (measuring.build().is_kernel or is_linear):
            kind = "vote"
        if kind == "vote" and is_linear:
            raise click.UsageError(
                "A vote takes no --nystroem, --idf, --class-weight, --regression, --multi-label or "
                "--no-private."
            )
        if self.regression and (kind == "svm" or self.multi_label or self.class_weight):
            raise click.UsageError("--regression takes no SVM, --multi-label or --class-weight.")
        return str(kind)

    def answers(self, texts: Texts, kind: str) -> list[Any]:
        """The texts' labels as `y`. The first call settles whether this is a regression."""
        if texts.label_sets is not None and not self.regression:
            self.multi_label = self.multi_label or ";"
            return texts.label_sets
        if kind in ("svm", "vote") or self.class_weight:
            self.regression = False
        labels = texts.required_labels()
        with naming_texts(cells=texts):
            y = gramian.parse_answers(
                labels, regression=self.regression, multi_label=self.multi_label
            )
        self.regression = isinstance(y[0], float)
        return y

    def estimator(self, kind: str, measuring: Measuring, reading: Reading, known: Texts) -> Any:
        measure = measuring.chosen_for(known.texts)
        if kind == "vote":
            return gramian.Vote(
                measure, self.k or 1, n_jobs=measuring.jobs, random_state=measuring.seed
            )
        measuring.limit_memory()
        options: dict[str, Any] = {
            "measure": measure,
            "alpha": self.alpha or [1 / (2 * cost) for cost in self.cost or ()] or "auto",
            "idf": "auto" if self.idf is None else self.idf,
            "n_components": self.nystroem,
            "n_jobs": measuring.jobs,
            "random_state": measuring.seed,
            "lowercase": reading.lowercase or "auto",
            "collapse_whitespace": "auto"
            if reading.collapse_whitespace is None
            else reading.collapse_whitespace,
            "private": self.private,
        }
        if self.regression:
            return gramian.Regressor(**options)
        options["loss"] = {"ridge": "squared", "svm": "hinge"}.get(kind, "auto")
        options["class_weight"] = (
            None if self.class_weight == "none" else self.class_weight or "auto"
        )
        return gramian.Classifier(**options)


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
        help="Kernel ridge, an SVM, or a vote among the nearest texts.  [default: the better of "
        "the first two on held-out training texts; vote for a divergence]",
    ),
    option(
        "--alpha",
        callback=_grid,
        metavar="X[,X...]",
        help="Ridge's penalty, or several to choose from.  [default: chosen likewise]",
    ),
    option("-C", "cost", callback=_grid, metavar="X[,X...]", help="The SVM's cost, likewise."),
    option("-k", type=click.IntRange(1), metavar="N", help="How many texts vote.  [default: 1]"),
    option("--idf/--no-idf", default=None, help="Rare n-grams count for more.  [default: chosen]"),
    option(
        "--class-weight",
        type=click.Choice(["auto", "balanced", "none"]),
        help="How far rare labels are helped: halfway, fully or not.  [default: auto]",
    ),
    option("--nystroem", type=click.IntRange(1), metavar="N", help=NYSTROEM_HELP),
    option(
        "--regression/--no-regression",
        default=None,
        help="Predict numbers.  [default: if the labels are numbers with many values]",
    ),
    option("--multi-label", metavar="SEPARATOR", help="A text has several labels, parted by this."),
    option(
        "--group",
        "--groups",
        "group",
        type=name_or_number,
        metavar="COLUMN",
        help="Hold out together the texts that agree in this column, as copies always are.",
    ),
    option(
        "--private/--no-private",
        default=True,
        help="Keep no long n-gram that only one training text has.  [default: private]",
    ),
)
