"""fastText's format: a text a line, with words such as `__label__pos` among its own."""

import re
from collections.abc import Iterator

from gramian._io.options import Options
from gramian._io.records import Records
from gramian._io.text import Text

_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+),?\s*")


def looks_like_fasttext(lines: list[str]) -> bool:
    labelled = sum(_LABEL.search(line) is not None for line in lines)
    return 2 * labelled > len(lines) or any(map(_LABEL.match, lines[:2]))


def read_fasttext(text: Text, options: Options) -> Iterator[Records]:
    for group in text.grouped(line for line in text.lines() if line[1].strip()):
        texts, labels = [], []
        for number, line in group:
            parts = _LABEL.split(line)
            own = sorted(set(parts[1::2]))
            texts.append("".join(parts[::2]).strip())
            labels.append(" ".join(own))
            if len(own) > 1:
                options.warn_once(
                    "several labels",
                    f"{text.where}, line {number}: a text has several labels. Each combination, "
                    f"such as {labels[-1]!r}, is read as one label.",
                )
        yield Records("fasttext", texts, labels)
