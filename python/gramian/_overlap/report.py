"""Shared passages as one page that needs no script and no other file."""

from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from gramian._runtime.errors import counted

# Texts, and their names or None, by position.
Side: TypeAlias = tuple[Any, Any]
# Where a passage starts and stops in the row, and then in the column.
Place: TypeAlias = list[int]

_MOST_PAIRS = 200
_FEW_WORDS, _LONGEST_GAP = 5, 60
# A longer text is shown only around its passages.
_SHOWN_WHOLE, _CONTEXT = 10_000, 300
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Shared passages</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; margin: 2em auto; max-width: 80em; padding: 0 1em }
td, th { padding: .1em .8em .1em 0; text-align: left } .number { text-align: right }
section { display: grid; grid-template-columns: 1fr 1fr; gap: 0 1em; margin-top: 2em }
h2 { font-size: 1em; margin: 0 0 .3em; overflow-wrap: anywhere }
.text { white-space: pre-wrap; overflow-wrap: anywhere; overflow-y: auto; max-height: 70vh;
  unicode-bidi: plaintext; border: 1px solid #bbb; padding: .6em; scroll-padding: 3em }
.text a { background: #ffe9a3; color: #000; text-decoration: none }
.text :target + a { background: #ffc04d } .cut { color: #666 }
</style>
<h1>Shared passages</h1>
"""


def page(arrays: list[Any], coverage: Any, rows: Side, columns: Side | None) -> str:
    row, start, stop, column, its_start, its_stop, length = arrays
    # Among texts that were compared with each other, a pair can be there both ways.
    key, back = row << 32 | column, column << 32 | row
    listed = np.flatnonzero((row < column) | ~np.isin(back, key) | (columns is not None))
    listed = listed[np.argsort(key[listed], kind="stable")]
    pairs = np.split(listed, np.flatnonzero(np.diff(key[listed])) + 1) if len(listed) else []
    shown = sorted(pairs, key=lambda own: -length[own].sum())[:_MOST_PAIRS]
    table, sections = [], []
    for number, own in enumerate(shown):
        sides = (rows, int(row[own[0]])), (columns or rows, int(column[own[0]]))
        texts = [side[0][at] for side, at in sides]
        names = [f"<bdi>{escape(str(at if s[1] is None else s[1][at]))}</bdi>" for s, at in sides]
        places = np.column_stack([x[own] for x in (start, stop, its_start, its_stop)]).tolist()
        places = _merged(places, *texts)
        table.append(
            f'<tr><td><a href="#pair{number}">{names[0]}</a><td>{names[1]}<td class="number">'
            f'{len(places):,}<td class="number">{coverage[sides[0][1]]:.0%}\n'
        )
        panes = ("".join(_marked(texts[side], places, number, side)) for side in (0, 1))
        sections.append(
            f'<section id="pair{number}"><h2>{names[0]}</h2><h2>{names[1]}</h2>'
            + "".join(f'<div class="text" dir="auto">{pane}</div>' for pane in panes)
            + "</section>\n"
        )
    most = f" The {len(shown)} that share most are shown." * (len(shown) < len(pairs))
    return (
        f"{_HEAD}<p>Passages are shared by {counted(len(pairs), 'pair')} of texts.{most} Click a "
        f"passage to see it in the other text.</p>\n<table><tr><th>text<th>shares with"
        f'<th class="number">passages<th class="number">text in any passage\n{"".join(table)}'
        f"</table>\n{''.join(sections)}</html>\n"
    )


def _merged(places: list[Place], ours: str, theirs: str) -> list[Place]:
    """A changed word should not make two passages of one."""

    def is_near(text: str, stop: int, start: int) -> bool:
        gap = text[stop : max(start, stop)]
        return len(gap) <= _LONGEST_GAP and len(gap.split()) <= _FEW_WORDS

    merged: list[Place] = []
    for place in places:
        last = merged[-1] if merged else None
        goes_on = last is not None and last[2] <= place[2] and last[3] <= place[3]
        if (
            last
            and goes_on
            and is_near(ours, last[1], place[0])
            and is_near(theirs, last[3], place[2])
        ):
            last[1], last[3] = place[1], place[3]
        else:
            merged.append(place)
    return merged


def _marked(text: str, places: list[Place], pair: int, side: int) -> Iterator[str]:
    """Passages can overlap, so each stretch between two ends links to the last that started."""
    starting: dict[int, list[int]] = {}
    for number, place in enumerate(places):
        starting.setdefault(place[2 * side], []).append(number)
    stops = Counter(place[2 * side + 1] for place in places)
    begun: list[int] = []
    for start, stop in pairwise(sorted({0, len(text), *starting, *stops})):
        begun += starting.get(start, ())
        while begun and places[begun[-1]][2 * side + 1] <= start:
            begun.pop()
        yield from (f'<span id="p{pair}-{side}-{n}"></span>' for n in starting.get(start, ()))
        if begun:
            yield f'<a href="#p{pair}-{1 - side}-{begun[-1]}">{_escaped(text[start:stop])}</a>'
        elif len(text) > _SHOWN_WHOLE and stop - start > 3 * _CONTEXT:
            before = text[start : start + _CONTEXT] if start else ""
            after = text[stop - _CONTEXT : stop] if stop < len(text) else ""
            yield f'{_escaped(before)}<span class="cut">\n[…]\n</span>{_escaped(after)}'
        else:
            yield _escaped(text[start:stop])


def _escaped(text: str) -> str:
    return escape(text.encode(errors="replace").decode().replace("\0", "\ufffd"))
