"""The table that `gramian predict` writes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gramian import Assessment
from gramian._cli import verdicts
from gramian._cli.input import Texts

# N-grams that are part of a longer one are dropped, so more are asked for than are shown.
_SPARE_NGRAMS = 20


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
        reasons, answers = verdicts.reasons(assessed), self._answers(assessed)
        least = None if _is_multi_label(assessed) else self.min_probability
        if self.explained:
            found = self.model.explain(texts.texts, _SPARE_NGRAMS * self.explained)
            for cells, shares in zip(answers, found, strict=True):
                cells.append(verdicts.evidence(shares, self.explained, assessed.classes is None))
        for name, cells, reason, more in zip(texts.names, answers, reasons, wide, strict=True):
            if reason:
                cells = [""] * len(cells)
            elif least and cells[1] < least:
                reason, cells[0] = f"{cells[0]} is less probable than {least:g}", ""
            yield [name, *cells, reason, *more.tolist()]

    def _answers(self, assessed: Assessment) -> list[list[Any]]:
        if assessed.classes is None or assessed.probabilities is None:
            return list(assessed.scores.tolist())
        if _is_multi_label(assessed):
            chosen = assessed.probabilities >= (self.min_probability or 0.5)
            return [[verdicts.label_set(set(assessed.classes[row]))] for row in chosen]
        columns = verdicts.ranked(assessed, self.top)
        cells = np.empty((len(columns), 2 * columns.shape[1]), object)
        cells[:, ::2] = assessed.classes[columns]
        cells[:, 1::2] = verdicts.picked(assessed.probabilities, columns).round(6)
        return list(cells.tolist())

    def _wide(self, assessed: Assessment) -> dict[str, Any]:
        wanted = {"p": self.with_probabilities, "score": self.with_scores}
        values = {"p": assessed.probabilities, "score": assessed.scores}
        return {kind: values[kind] for kind in wanted if wanted[kind]}


def _is_multi_label(assessed: Assessment) -> bool:
    return isinstance(assessed.predicted, list) or assessed.predicted.ndim == 2
