"""A model's answers as the rows of a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gramian import Assessment
from gramian._cli.input import Texts


@dataclass
class Answers:
    model: Any
    top: int = 1
    min_probability: float | None = None
    explained: int = 0
    """How many n-grams to show."""
    with_probabilities: bool = False
    with_scores: bool = False

    def header(self, assessed: Assessment) -> list[str]:
        if assessed.classes is None:
            targets = assessed.scores.shape[1]
            own = ["value"] if targets == 1 else [f"value_{i + 1}" for i in range(targets)]
        elif _is_multi_label(assessed):
            own = ["labels"]
        else:
            ranks = ["", *(f"_{i + 1}" for i in range(1, min(self.top, len(assessed.classes))))]
            own = [f"{what}{rank}" for rank in ranks for what in ("label", "probability")]
        own += ["evidence"] * bool(self.explained)
        wide = [
            f"{kind}({x})" for kind in self._wide(assessed) for x in np.asarray(assessed.classes)
        ]
        return ["name", *own, "note", *wide]

    def rows(self, texts: Texts, assessed: Assessment) -> Iterator[list[Any]]:
        wide = np.hstack([assessed.scores[:, :0], *self._wide(assessed).values()]).round(6)
        reasons, answers = assessed.abstentions(self.min_probability), self._answers(assessed)
        if self.explained:
            found = self.model.explain(texts.texts, self.explained, readable=True)
            for cells, shares in zip(answers, found, strict=True):
                cells.append(shares_cell(shares))
        strange = assessed.abstentions() if self.min_probability else reasons
        for name, cells, reason, is_strange, more in zip(
            texts.names, answers, reasons, strange, wide, strict=True
        ):
            if is_strange:
                cells = [None] * len(cells)
            elif reason:
                cells[0] = None
            yield [name, *cells, reason, *more.tolist()]

    def _answers(self, assessed: Assessment) -> list[list[Any]]:
        if assessed.classes is None or assessed.probabilities is None:
            return list(assessed.scores.tolist())
        if _is_multi_label(assessed):
            sets = assessed.answers(self.min_probability)
            if not isinstance(sets, list):
                sets = [set(assessed.classes[row == 1].tolist()) for row in sets]
            return [[label_set(labels)] for labels in sets]
        columns = assessed.ranked(self.top)
        cells = np.empty((len(columns), 2 * columns.shape[1]), object)
        cells[:, ::2] = assessed.classes[columns]
        cells[:, 1::2] = np.take_along_axis(assessed.probabilities, columns, 1).round(6)
        return list(cells.tolist())

    def _wide(self, assessed: Assessment) -> dict[str, Any]:
        wanted = {"p": self.with_probabilities, "score": self.with_scores}
        values = {"p": assessed.probabilities, "score": assessed.scores}
        return {kind: values[kind] for kind in wanted if wanted[kind]}


def label_set(labels: set[Any]) -> str:
    return ";".join(sorted(map(str, labels)))


def shares_cell(shares: list[tuple[Any, float, int | None]]) -> str:
    cells = (
        f"{_quoted(what)}{f'x{count}' if count else ''} {share:+.2g}"
        for what, share, count in shares
    )
    return "  ".join(cells)


def _quoted(ngram: Any) -> str:
    if isinstance(ngram, bytes):
        return repr(ngram)
    return f"[{ngram if isinstance(ngram, str) else ' '.join(map(str, ngram))}]"


def _is_multi_label(assessed: Assessment) -> bool:
    return isinstance(assessed.predicted, list) or assessed.predicted.ndim == 2
