"""The reading options, and a command's one or two sets of texts."""

from __future__ import annotations

import re
import statistics
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import gramian
from gramian._cli.measuring import describe, refuses_empty_texts
from gramian._cli.messages import note
from gramian._cli.options import bundle, option
from gramian._runtime.errors import counted, some

if TYPE_CHECKING:
    from gramian import Corpus, Measure

FORMATS = (
    *("lines", "document", "csv", "tsv", "jsonl", "xlsx", "parquet"),
    *("fasta", "fastq", "fasttext"),
)
_PLAIN = ("", ".txt", ".text", ".md", ".zip", ".tar", ".tgz")
_SHORT = 50


@dataclass
class Texts:
    path: str
    texts: list[str]
    labels: list[str] | None
    names: list[str]
    # As read, with the texts' own case and white space, and with what was excluded.
    corpus: Corpus

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def groups(self) -> list[str] | None:
        """The labels, unless no two texts share one."""
        return self.labels if self.labels and len(set(self.labels)) < len(self) else None

    @property
    def captions(self) -> list[str]:
        """The names for a picture, where a file's suffix only takes up room."""
        is_file = self.corpus.format == "document"
        return [name.removesuffix(".txt") for name in self.names] if is_file else self.names

    def without(self, rows: Iterable[int]) -> Texts:
        kept = sorted(set(range(len(self))).difference(rows))
        if not kept:
            raise ValueError(f"Every text of {self.path} is excluded.")
        texts, names = [self.texts[i] for i in kept], [self.names[i] for i in kept]
        labels = self.labels and [self.labels[i] for i in kept]
        return replace(self, texts=texts, labels=labels, names=names)

    def excluding(self, labels: tuple[str, ...]) -> Texts:
        return self.without(i for i, label in enumerate(self.labels or ()) if label in labels)

    def required_labels(self) -> list[str]:
        if self.labels is None:
            way_out = "Give a folder for each label, or a table with a column of labels."
            if len(self.corpus.columns) > 1:
                way_out = (
                    f"Choose one of its columns with --label: {some(self.corpus.columns, 20)}."
                )
            raise ValueError(f"{self.path} has no labels, or none that stand out. {way_out}")
        if "" in self.labels:
            raise ValueError(
                f"{self.path}: {self.labels.count('')} text(s) have no label, the first being "
                f"{self.names[self.labels.index('')]!r}. Label them, or pass --exclude ''."
            )
        return self.labels


@dataclass
class Reading:
    format: str | None
    second_format: str | None
    text: tuple[str, ...]
    label: str | None
    name: str | None
    header: bool | None
    separator: str | None
    quoted: bool | None
    encoding: str
    exclude: tuple[str, ...]
    lowercase: bool
    collapse_whitespace: bool | None
    max_bytes: int
    sheet: str | None = None
    merge_labels: bool = False

    def load(
        self,
        path: str,
        second_path: str | None,
        measure: Measure | None = None,
        *,
        to_learn: bool = False,
        to_score: bool = False,
    ) -> tuple[Texts, Texts | None]:
        """Read a command's arguments. The second needs labels only if it is `to_score`."""
        if path == second_path == "-":
            raise click.UsageError("Only one of the two arguments can be standard input.")
        corpus = gramian.read(path, **self._options(), strict=second_path is None)
        first, second = self._texts(path, corpus, to_learn), None
        if second_path is not None:
            corpus = self._read_second(second_path, first, to_score)
            second = self._texts(second_path, corpus, to_learn)
            for name in first.corpus.unused:
                if name in corpus.unused:
                    raise ValueError(
                        f"--{name} applies neither to {first.path} nor to {second.path}. Leave it "
                        f"out, or name another format, as with --format csv."
                    )
            if self.merge_labels and first.labels and second.labels:
                # Among equals the earlier spelling is kept, which is the first argument's.
                twins = gramian.near_twins(dict.fromkeys(first.labels + second.labels).keys())
                second.labels = [twins.get(label, label) for label in second.labels]
        known = {label for part in (first, second) if part for label in part.labels or ()}
        if unknown := sorted(set(self.exclude) - known):
            raise ValueError(
                f"--exclude {unknown[0]!r} is not a label of {path}, which has "
                f"{some(sorted(known), 20) or 'none'}."
            )
        if second is not None and to_score:
            second = second.excluding(self.exclude)
        first = first.excluding(self.exclude)
        for part in filter(None, (first, second)):
            if measure is not None and "" in part.texts and refuses_empty_texts(measure):
                raise ValueError(
                    f"{part.path}: the text {part.names[part.texts.index('')]!r} is empty, and "
                    f"{describe(measure)} needs at least one symbol. Remove it."
                )
        return first, second

    def stream(self, path: str, *, to_learn: bool = False, size: int = 10_000) -> Iterator[Texts]:
        """Read an argument of any length, a batch at a time. No batch is empty."""
        count, are_words = 0, None
        for corpus in gramian.read_batches(path, size=size, **self._options()):
            if are_words is None:
                are_words = _are_words(corpus.texts)
                _note_guesses(path, corpus)
            count += len(corpus)
            texts = self._evened(path, corpus, to_learn, are_words)
            if not self.exclude:
                yield texts
            elif not texts.labels or set(texts.labels).difference(self.exclude):
                yield texts.excluding(self.exclude)
        note(f"Read {counted(count, 'text')} from {_where(path)}.")

    def _options(self) -> dict[str, Any]:
        return {
            "format": self.format,
            "text": _columns(self.text),
            "label": _column(self.label),
            "name": _column(self.name),
            "header": self.header,
            "separator": "\t" if self.separator in ("tab", r"\t") else self.separator,
            "quoted": self.quoted,
            "sheet": _column(self.sheet),
            "encoding": self.encoding,
            "merge_labels": self.merge_labels,
            "max_bytes": self.max_bytes,
        }

    def _read_second(self, path: str, first: Texts, to_score: bool) -> Corpus:
        options, suffix = self._options(), _suffix(path)
        options["strict"] = False
        if suffix != _suffix(first.path) or Path(path).is_dir() != Path(first.path).is_dir():
            options["format"] = None
            if suffix in _PLAIN and not (to_score or self.second_format):
                # Plain queries need no columns, unless the options can only be meant for them.
                kept = ("encoding", "max_bytes", "merge_labels", "strict", *first.corpus.unused)
                options = {name: options[name] for name in kept}
        options["format"] = self.second_format or options.get("format")
        if options["format"] is None and suffix == ".txt" and _are_long_documents(first.corpus):
            note(f"Taking {path} as one document. For a text a line, pass --second-format lines.")
            options["format"] = "document"
        if options.get("label") is not None and not (to_score or "label" in first.corpus.unused):
            # New texts seldom have the column of labels.
            try:
                if path != "-":
                    return gramian.read(path, **options)
            except ValueError:
                pass
            options["label"] = None
        return gramian.read(path, **options)

    def _texts(self, path: str, corpus: Corpus, to_learn: bool) -> Texts:
        labels = counted(len(set(corpus.labels)), "label") if corpus.labels else "no labels"
        note(f"Read {counted(len(corpus), 'text')} with {labels} from {_where(path)}.")
        _note_guesses(path, corpus)
        return self._evened(path, corpus, to_learn, _are_words(corpus.texts))

    def _evened(self, path: str, corpus: Corpus, to_learn: bool, are_words: bool) -> Texts:
        collapse = to_learn if self.collapse_whitespace is None else self.collapse_whitespace
        texts = evened(corpus.texts, self.lowercase, collapse)
        names = corpus.names if corpus.has_names else _names_from_texts(corpus, are_words)
        return Texts(_where(path), texts, corpus.labels, names, corpus)


@contextmanager
def naming_texts(**arguments: Texts) -> Iterator[None]:
    """Have the library's warnings about `X[3]` name the text, given the texts that are `X`."""

    def named(found: re.Match[str]) -> str:
        texts, row = arguments.get(found[1]), int(found[2])
        return f"{texts.names[row]!r} of {texts.path}" if texts and row < len(texts) else found[0]

    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    for warning in caught:
        message = re.sub(r"\b([XY])\[(\d+)\]", named, str(warning.message))
        warnings.warn(message, warning.category, stacklevel=1)


def _where(path: str) -> str:
    return "standard input" if path == "-" else path


def _note_guesses(path: str, corpus: Corpus) -> None:
    if corpus.guesses:
        note(f"In {_where(path)}, took {' and '.join(corpus.guesses)}.")


def evened(texts: list[str], lowercase: bool, collapse_whitespace: bool) -> list[str]:
    """What `read` does with these options, for texts that are also needed as they were."""
    if lowercase:
        texts = [unicodedata.normalize("NFC", text.lower()) for text in texts]
    return [" ".join(text.split()) for text in texts] if collapse_whitespace else texts


def _suffix(path: str) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path.lower())).suffix


def _column(value: str | None) -> str | int | None:
    return int(value) if value is not None and value.isdecimal() else value


def _columns(values: tuple[str, ...]) -> Any:
    columns = [_column(value) for value in values]
    return columns[0] if len(columns) == 1 else columns or None


def _are_long_documents(corpus: Corpus) -> bool:
    return corpus.format == "document" and (
        statistics.median(text.strip().count("\n") for text in corpus.texts) > 0
        or statistics.median(map(len, corpus.texts)) > 2000
    )


def _are_words(texts: list[str]) -> bool:
    return all(0 < len(text) <= _SHORT for text in texts)


def _names_from_texts(corpus: Corpus, are_words: bool) -> list[str]:
    """Words are their own names. Longer texts go by their numbers and beginnings."""
    return [
        text if are_words and 0 < len(text) <= _SHORT else _numbered(number, text)
        for number, text in zip(corpus.names, corpus.texts, strict=True)
    ]


def _numbered(number: str, text: str) -> str:
    start = " ".join(text[: 2 * _SHORT].split())
    return f"{number}: {start[:30]}{'…' * (len(start) > 30)}"


reading_options = bundle(
    "Reading",
    "reading",
    Reading,
    option(
        "--format",
        type=click.Choice(FORMATS),
        metavar="FORMAT",
        help=f"{', '.join(FORMATS)}. By default the suffix or the content decides.",
    ),
    option(
        "--second-format",
        type=click.Choice(FORMATS),
        metavar="FORMAT",
        help="The format of the second argument, if it differs.",
    ),
    option(
        "--text",
        multiple=True,
        metavar="COLUMN",
        help="The column of texts, by name or by number from 1. Repeat it to join several.",
    ),
    option("--label", metavar="COLUMN", help="The column of labels, or a FASTA header's field."),
    option("--name", metavar="COLUMN", help="The column of names, or a FASTA header's field."),
    option("--header/--no-header", default=None, help="Whether a table has a header."),
    option(
        "--separator",
        metavar="CHARACTER",
        help="What separates a table's cells, or a FASTA header's fields; 'tab' for tabs.",
    ),
    option("--quoted/--no-quoted", default=None, help="Whether quote marks enclose cells."),
    option("--sheet", metavar="NAME", help="A spreadsheet's sheet, by name or by number from 1."),
    option("--encoding", default="utf-8", metavar="NAME", help="Such as cp1252.  [default: utf-8]"),
    option("--exclude", multiple=True, metavar="LABEL", help="Leave out a label. May be repeated."),
    option("--merge-labels", is_flag=True, help="Read labels such as pos, Pos and pos. as one."),
    option("--lowercase", is_flag=True, help="Put the texts in lower case."),
    option(
        "--collapse-whitespace/--no-collapse-whitespace",
        default=None,
        help="Turn runs of white space into one blank.  [default: on in evaluate and classify]",
    ),
    option(
        "--max-bytes",
        type=click.IntRange(1),
        default=2**30,
        metavar="N",
        help="Refuse archives that expand to more.  [default: 1 GiB]",
    ),
)
