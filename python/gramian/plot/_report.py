"""A verifier's findings as one HTML page, without scripts or outside files."""

import base64
import hashlib
import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from gramian import _core
from gramian._authorship.spaces import deltas_of
from gramian._authorship.verifier import Verdict, Verifier, examine, known_works
from gramian._base.batch import Values
from gramian._runtime.errors import InputError
from gramian._runtime.inputs import as_items
from gramian._runtime.types import Strings
from gramian.plot._verdict import verdict_svg

_CANDIDATES_SHOWN = 6
_FEATURES_SHOWN = 15
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Authorship verification</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 52em;
  margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin-top: 2em; border-top: 1px solid #ccc; padding-top: .7em }
table { border-collapse: collapse; margin: 1em 0 }
th, td { padding: .15em 1.2em .15em 0; text-align: left; vertical-align: top;
  border-bottom: 1px solid #e4e4e4; unicode-bidi: isolate }
th { white-space: nowrap }
td:first-child { min-width: 7em }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.verdict, .warning { padding: .5em .9em; border-left: 4px solid #0072b2; background: #eef5fa }
.warning { border-color: #c28a00; background: #fdf6e3 }
img { max-width: 100% }
</style>
<h1>Authorship verification</h1>"""
_METHOD = (
    "Standing is how many standard deviations closer to a candidate the text is than rivals' "
    "texts of its length are. Stability is the share of rounds that the candidate wins, each on a "
    "random half of the evidence against a random half of the rivals. The score combines the two, "
    "and is no probability. A candidate is named if the score reaches the threshold. Naming "
    "nobody does not clear the candidates: it says that strangers score as well. Genre, subject "
    "and edition count as style does."
)


def report(
    verifier: Verifier,
    X: Strings,
    names: Iterable[object] | None = None,
    *,
    settings: Mapping[str, object] | None = None,
) -> str:
    """Return one self-contained HTML page with a verifier's verdicts, their evidence and settings.

    `names` has one entry for each of `X`, and `settings` adds to those that the page lists.
    """
    texts = as_items(X, "X")
    numbered = (f"Text {number}" for number in range(1, len(texts) + 1))
    titles = list(map(str, numbered if names is None else as_items(names, "names")))
    if len(titles) != len(texts):
        raise InputError(f"names has {len(titles):,} entries, but X has {len(texts):,} texts.")
    return _page(verifier, texts, titles, settings or {})


def _page(
    verifier: Verifier, texts: Sequence[Any], names: list[str], settings: Mapping[str, object]
) -> str:
    scores, standing, stability = examine(verifier, texts)
    verdicts = verifier.verify(texts)
    summary = (
        [name, _label(v.author, "nobody named"), _label(v.closest, ""), v.score, v.stability]
        for name, v in zip(names, verdicts, strict=True)
    )
    parts = [_HEAD, _table(["text", "verdict", "closest", "score", "stability"], summary)]
    parts.append(_element("p", _METHOD))
    for i, verdict in enumerate(verdicts):
        parts += [_element("h2", names[i]), _element("p", _sentence(verdict, verifier), "verdict")]
        parts += (_element("p", warning, "warning") for warning in verdict.warnings)
        if verdict.closest is not None:
            best = np.argsort(-scores[i], kind="stable")[:_CANDIDATES_SHOWN]
            rows = (
                [str(verifier.classes_[j]), scores[i, j], standing[i, j], stability[i, j]]
                for j in best
            )
            parts.append(_picture(verifier, scores[i]))
            parts.append(_table(["candidate", "score", "standing", "stability"], rows))
            parts += _features(verifier, texts[i], verdict.closest)
    parts += [_element("h2", "The known works"), _element("p", _record(verifier))]
    parts += [_candidates(verifier), _element("h2", "Settings")]
    listed = {
        "gramian": _core.__version__,
        "measure": " ".join(repr(verifier.measure_).split()),
        **{key: getattr(verifier, key) for key in ("rounds", "false_alarms", "random_state")},
        "threshold": verifier.threshold_,
        **settings,
        "SHA-256 of the known texts": _digest(known_works(verifier)[0]),
        "SHA-256 of the questioned texts": _digest(texts),
    }
    parts.append(_table(["setting", "value"], ([key, str(v)] for key, v in listed.items())))
    return "\n".join([*parts, "</html>\n"])


def _label(label: Any, otherwise: str) -> str:
    return otherwise if label is None else str(label)


def _sentence(verdict: Verdict, verifier: Verifier) -> str:
    if verdict.closest is None:
        return "Nobody is named: the text holds no evidence."
    figures = (
        f"scores {verdict.score:.2f} against a threshold of {verifier.threshold_:.2f}, and wins "
        f"{verdict.stability:.0%} of {verifier.rounds:,} rounds."
    )
    if verdict.author is None:
        return f"Nobody is named. The closest candidate, {verdict.closest}, {figures}"
    return f"The text is attributed to {verdict.author}, who {figures}"


def _record(verifier: Verifier) -> str:
    own, strangers = verifier.own_scores_, verifier.stranger_scores_
    trials = [
        (own, "Each held out from its own author's works"),
        (strangers, "With all of their author's works left out"),
    ]
    return " ".join(
        f"{how}, {np.sum(values >= verifier.threshold_):,} of {len(values):,} known texts come "
        f"close enough to {'that author' if values is own else 'another candidate'} to pass."
        for values, how in trials
        if len(values)
    )


def _candidates(verifier: Verifier) -> str:
    texts, authors = known_works(verifier)
    counts = np.bincount(authors).tolist()
    lengths = np.bincount(authors, list(map(len, texts))).astype(int).tolist()
    rows = zip(map(str, verifier.classes_), counts, lengths, strict=True)
    return _table(["candidate", "texts", "length in all"], rows)


def _features(verifier: Verifier, text: Any, label: Any) -> list[str]:
    if deltas_of(verifier.measure_) is None:
        return []
    rows = (
        [
            " ".join(map(str, name)) if isinstance(name, tuple) else str(name).replace(" ", "␣"),
            "word" if isinstance(name, tuple) else "characters",
            "both favour it" if z > 0 else "both avoid it",
            share,
        ]
        for name, share, z in verifier.explain(text, _FEATURES_SHOWN, label)
    )
    return [
        _element("h3", f"What the text shares with {label}"),
        _element("p", "These add most to the standing. Names or subjects here are a warning."),
        _table(["feature", "kind", "use", "share"], rows),
    ]


def _picture(verifier: Verifier, scores: Values) -> str:
    source = base64.b64encode(verdict_svg(verifier, scores).encode()).decode()
    about = "The best candidates' scores, the threshold, and the scores of the known works"
    return f'<img alt="{about}" src="data:image/svg+xml;base64,{source}">'


def _digest(texts: Iterable[Any]) -> str:
    """Of the texts as they were compared, each followed by a zero byte."""
    digest = hashlib.sha256()
    for text in texts:
        spelled = text if isinstance(text, str | bytes) else " ".join(map(str, text))
        digest.update(
            spelled.encode(errors="surrogatepass") if isinstance(spelled, str) else spelled
        )
        digest.update(b"\0")
    return digest.hexdigest()


def _table(header: list[str], rows: Iterable[Sequence[Any]]) -> str:
    body = list(rows)
    kinds = ["" if isinstance(cell, str) else "number" for cell in (body[0] if body else header)]
    lines = (
        "".join(_element(tag, _shown(cell), kind) for cell, kind in zip(row, kinds, strict=True))
        for tag, row in [("th", header), *(("td", row) for row in body)]
    )
    return "<table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"


def _shown(cell: Any) -> str:
    return (
        cell if isinstance(cell, str) else f"{cell:,}" if isinstance(cell, int) else f"{cell:.2f}"
    )


def _element(tag: str, text: str, kind: str = "") -> str:
    """Every text of the page passes through here, and stays text."""
    shown = "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)
    opening = f'{tag} class="{kind}"' if kind else tag
    return f"<{opening}>{html.escape(shown)}</{tag}>"
