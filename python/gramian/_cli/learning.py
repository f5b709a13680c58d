"""The options that choose a learner, and what it is to learn."""

import math
import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import click

import gramian
from gramian._cli.input import Reading, Texts
from gramian._cli.measuring import NYSTROEM_HELP, Measuring
from gramian._cli.messages import note
from gramian._cli.options import bundle, option
from gramian._runtime.errors import some

# Numbers with more values than this are a quantity, and not the names of labels.
_MOST_WHOLE_LABELS = 20
_MOST_FRACTIONAL_LABELS = 10
_UNEVEN = 10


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

    def kind(self, measuring: Measuring) -> str:
        """The learner that was named, or that its options or the measure imply, or "auto"."""
        own = {"ridge": self.alpha, "svm": self.cost, "vote": self.k}
        implied = {kind for kind, value in own.items() if value} | {self.learner} - {None}
        if len(implied) > 1:
            raise click.UsageError(
                "--alpha goes with --learner ridge, -C with svm, and -k with vote."
            )
        is_linear = self.nystroem or self.regression or self.multi_label or self.class_weight
        is_linear = is_linear or self.idf is not None
        kind = implied.pop() if implied else "auto"
        if kind == "auto" and not (measuring.build().is_kernel or is_linear):
            kind = "vote"
        if kind == "vote" and is_linear:
            raise click.UsageError(
                "A vote takes no --nystroem, --idf, --class-weight, --regression or --multi-label."
            )
        if self.regression and (kind == "svm" or self.multi_label or self.class_weight):
            raise click.UsageError("--regression takes no SVM, --multi-label or --class-weight.")
        return str(kind)

    def settle_task(self, train: Texts, kind: str) -> None:
        """Decide whether the labels are numbers to predict, and say what stands out in them."""
        counts = Counter(train.required_labels())
        if len(counts) < 2:
            raise ValueError(f"{train.path} has only the label {some(counts)}. Learning needs two.")
        may_be_numbers = kind in ("auto", "ridge") and not (self.multi_label or self.class_weight)
        if self.regression is None and may_be_numbers and _are_quantities(counts):
            self.regression = True
            note(
                f"The labels are numbers with {len(counts):,} values, so this is a regression. To "
                f"take each as a label, pass --no-regression."
            )
        (common, most), *_, (rare, fewest) = counts.most_common()
        if not (self.regression or self.multi_label) and most >= _UNEVEN * fewest:
            note(
                f"The labels are uneven: {common!r} has {most:,} texts and {rare!r} has "
                f"{fewest:,}. If new texts are more even, pass --class-weight balanced."
            )

    def targets(self, texts: Texts) -> list[Any]:
        labels = texts.required_labels()
        if self.multi_label:
            return [{x.strip() for x in label.split(self.multi_label)} - {""} for label in labels]
        if not self.regression:
            return labels
        numbers = list(map(_number, labels))
        if None in numbers:
            at = numbers.index(None)
            raise ValueError(
                f"{texts.path}: the label of {texts.names[at]!r} is {labels[at]!r}, but a "
                f"regression needs numbers. Correct it, or pass --no-regression."
            )
        return numbers

    def estimator(self, kind: str, measuring: Measuring, reading: Reading | None = None) -> Any:
        """With `reading`, the model itself evens each new text as the training texts were."""
        # Reading has said so.
        warnings.filterwarnings("ignore", "Some labels differ only")
        if kind == "vote":
            return gramian.Vote(measuring.build(), self.k or 1, random_state=measuring.seed)
        measuring.limit_memory()
        options: dict[str, Any] = {
            "measure": measuring.build() if measuring.is_chosen else None,
            "alpha": self.alpha or [1 / (2 * cost) for cost in self.cost or ()] or "auto",
            "idf": "auto" if self.idf is None else self.idf,
            "n_components": self.nystroem,
            "n_jobs": measuring.jobs,
            "random_state": measuring.seed,
        }
        if reading is not None:
            options["lowercase"] = reading.lowercase
            options["collapse_whitespace"] = reading.collapse_whitespace is not False
        if self.regression:
            return gramian.Regressor(**options)
        options["loss"] = {"ridge": "squared", "svm": "hinge"}.get(kind, "auto")
        options["class_weight"] = (
            None if self.class_weight == "none" else self.class_weight or "auto"
        )
        return gramian.Classifier(**options)


def _number(label: str) -> float | None:
    try:
        number = float(label if "." in label else label.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in label else None


def _are_quantities(counts: Counter[str]) -> bool:
    numbers = [number for number in map(_number, counts) if number is not None]
    # One "n/a" among the numbers should be pointed out, and not make each of them a label.
    if len(numbers) < 0.9 * len(counts):
        return False
    if any(number % 1 for number in numbers):
        return len(numbers) > _MOST_FRACTIONAL_LABELS
    is_by_design = min(counts.values()) == max(counts.values()) > 1
    return len(numbers) > _MOST_WHOLE_LABELS and not is_by_design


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
)
