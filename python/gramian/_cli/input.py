"""The reading options, and a command's one or two sets of texts."""

from __future__ import annotations

import re
import statistics
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

import gramian
from gramian._cli.measuring import describe, refuses_empty_texts
from gramian._cli.messages import naming_items, note
from gramian._cli.options import bundle, option
from gramian._runtime.errors import InputError, counted, some
from gramian._runtime.text import normalize_text

if TYPE_CHECKING:
    from gramian import Corpus, Measure, Table

FORMATS = (
    *("lines", "document", "csv", "tsv", "jsonl", "xlsx", "parquet"),
    *("fasta", "fastq", "fasttext"),
)
_PLAIN = ("", ".txt", ".text", ".md", ".zip", ".tar", ".tgz")
_SHORT = 50
_ROLES = ("text", "label", "name")
_LARGE_BATCH = 50_000


@dataclass
class Texts:
    path: str
    texts: list[str]
    labels: list[str] | None
    names: list[str]
    # As read, with the texts' own case and white space, and with what was excluded.
    corpus: Corpus
    # The cells of the column that `Reading.load` was given as `group`.
    group_ids: list[str] | None = None
    # Each text's labels, if the file has lists of them.
    label_sets: list[set[str]] | None = None
    # With all their columns, if `table` was asked for.
    rows: list[list[Any]] | None = None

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
            raise InputError(f"Every text of {self.path} is excluded.")
        parts: dict[str, Any] = {}
        for name in "texts", "labels", "names", "group_ids", "label_sets", "rows":
            cells = getattr(self, name)
            parts[name] = cells and [cells[i] for i in kept]
        return replace(self, **parts)

    def excluding(self, labels: tuple[str, ...]) -> Texts:
        return self.without(i for i, label in enumerate(self.labels or ()) if label in labels)

    def required_labels(self) -> list[str]:
        if self.labels is None:
            way_out = "Give a folder for each label, or a table with a column of labels."
            if len(self.corpus.columns) > 1:
                way_out = (
                    f"Choose one of its columns with --label: {some(self.corpus.columns, 20)}."
                )
            raise InputError(f"{self.path} has no labels, or none that stand out. {way_out}")
        if "" in self.labels:
            raise InputError(
                f"{self.path}: {self.labels.count('')} text(s) have no label, the first being "
                f"{self.names[self.labels.index('')]!r}. Label them, or pass --exclude ''."
            )
        return self.labels


@dataclass
class Tables:
    """The options of `gramian.read_table`, which every command that reads has."""

    format: str | None
    header: bool | None
    separator: str | None
    quoted: bool | None
    sheet: str | int | None
    encoding: str
    max_bytes: int

    def options(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Tables)}

    def read(self, path: str) -> Table:
        return gramian.read_table(path, **self.options())


@dataclass
class Reading(Tables):
    """With the further options of `gramian.read`."""

    second_format: str | None
    text: tuple[str | int, ...]
    label: str | int | None
    name: str | int | None
    exclude: tuple[str, ...]
    lowercase: bool
    collapse_whitespace: bool | None
    merge_labels: bool

    def load(
        self,
        path: str,
        second_path: str | None,
        measure: Measure | None = None,
        *,
        to_learn: bool = False,
        to_score: bool = False,
        group: str | int | None = None,
        per_file: bool | Literal["auto"] = False,
        table: bool = False,
    ) -> tuple[Texts, Texts | None]:
        """Read a command's arguments. The second needs labels only if it is `to_score`.

        `group` names a column of the first, as an option of the type `name_or_number` gives it.
        """
        if path == second_path == "-":
            raise click.UsageError("Only one of the two arguments can be standard input.")
        more: Any = {"group": group, "per_file": per_file, "table": table}
        corpus = gramian.read(path, **self._options(), **more, strict=second_path is None)
        first, second = self._texts(path, corpus, to_learn), None
        if second_path is not None:
            corpus = self._read_second(second_path, first, to_score)
            second = self._texts(second_path, corpus, to_learn)
            for name in first.corpus.unused:
                if name in corpus.unused or name in ("group", "per_file"):
                    raise InputError(
                        f"--{name.replace('_', '-')} applies neither to {first.path} nor to "
                        f"{second.path}. Leave it out, or name another --format."
                    )
            if self.merge_labels and first.labels and second.labels:
                # Among equals the earlier spelling is kept, which is the first argument's.
                twins = gramian.near_twins(dict.fromkeys(first.labels + second.labels).keys())
                second.labels = [twins.get(label, label) for label in second.labels]
        known = {label for part in (first, second) if part for label in part.labels or ()}
        if unknown := sorted(set(self.exclude) - known):
            raise InputError(
                f"--exclude {unknown[0]!r} is not a label of {path}, which has "
                f"{some(sorted(known), 20) or 'none'}."
            )
        if second is not None and to_score:
            second = second.excluding(self.exclude)
        first = first.excluding(self.exclude)
        for part in filter(None, (first, second)):
            if measure is not None and "" in part.texts and refuses_empty_texts(measure):
                raise InputError(
                    f"{part.path}: the text {part.names[part.texts.index('')]!r} is empty, and "
                    f"{describe(measure)} needs at least one symbol. Remove it."
                )
        return first, second

    def stream(self, path: str, *, to_learn: bool = False, size: int = 10_000) -> Iterator[Texts]:
        """Read an argument of any length, a batch at a time. No batch is empty."""
        return self._batches(
            path, gramian.read_batches(path, size=size, **self._options()), to_learn
        )

    def load_beside(
        self, small: str, large: str, *, streamed_first: bool = False, table: bool = False
    ) -> tuple[Texts, Iterator[Texts]]:
        """One argument whole, and the other in batches. A column need only be in one of them."""
        if small == large == "-":
            raise click.UsageError("Only one of the two arguments can be standard input.")
        formats = (self.format, self.second_format)[:: -1 if streamed_first else 1]
        if _suffix(small) == _suffix(large) not in _PLAIN:
            formats = (formats[0] or self.format, formats[1] or self.format)
        whole, lacking = self._leniently(
            small, formats[0], lambda **o: iter([gramian.read(small, **o)])
        )
        read = partial(gramian.read_batches, large, size=_LARGE_BATCH, table=table)
        batches, also_lacking = self._leniently(large, formats[1], read)
        for name in sorted(lacking & also_lacking):
            raise InputError(f"--{name} applies neither to {small} nor to {large}. Leave it out.")
        texts = self._texts(small, next(whole), False).excluding(self.exclude)
        return texts, self._batches(large, batches, False)

    def _leniently(
        self, path: str, format: str | None, read: Callable[..., Iterator[Corpus]]
    ) -> tuple[Iterator[Corpus], set[str]]:
        """Also the options that did not apply."""
        options, lacking = self._options() | {"format": format, "strict": False}, set[str]()
        if format is None and path != "-" and _suffix(path) in _PLAIN:
            lacking = {role for role in _ROLES if options.pop(role) is not None}
        while True:
            try:
                first = next(batches := read(**options))
            except InputError as error:
                # Such an error starts with the column that is not there.
                if path == "-" or error.parameter not in _ROLES or isinstance(error.args[0], str):
                    raise
                lacking.add(error.parameter)
                del options[error.parameter]
            else:
                return chain([first], batches), lacking.union(first.unused)

    def _batches(self, path: str, corpora: Iterator[Corpus], to_learn: bool) -> Iterator[Texts]:
        count, are_words = 0, None
        for corpus in corpora:
            if are_words is None:
                are_words = _are_words(corpus.texts)
                _note_guesses(path, corpus)
            count += len(corpus)
            texts = self._normalized(path, corpus, to_learn, are_words)
            if not self.exclude:
                yield texts
            elif not texts.labels or set(texts.labels).difference(self.exclude):
                yield texts.excluding(self.exclude)
        note(f"Read {counted(count, 'text')} from {_where(path)}.")

    def _options(self) -> dict[str, Any]:
        text = self.text[0] if len(self.text) == 1 else list(self.text) or None
        roles = {"text": text, "label": self.label, "name": self.name}
        return self.options() | roles | {"merge_labels": self.merge_labels}

    def _read_second(self, path: str, first: Texts, to_score: bool) -> Corpus:
        options, suffix = self._options(), _suffix(path)
        options["strict"] = False
        if suffix != _suffix(first.path) or Path(path).is_dir() != Path(first.path).is_dir():
            options["format"] = None
            if suffix in _PLAIN and not (to_score or self.second_format):
                # Plain queries need no columns, unless the options can only be meant for them.
                kept = ("encoding", "max_bytes", "merge_labels", "strict", *first.corpus.unused)
                options = {name: options[name] for name in kept if name in options}
        options["format"] = self.second_format or options.get("format")
        if options["format"] is None and suffix == ".txt" and _are_long_documents(first.corpus):
            note(f"Taking {path} as one document. For a text a line, pass --second-format lines.")
            options["format"] = "document"
        if first.corpus.format == "genome" and self.second_format is None:
            options["per_file"] = True
        if options.get("label") is not None and not (to_score or "label" in first.corpus.unused):
            # New texts seldom have the column of labels.
            try:
                if path != "-":
                    return gramian.read(path, **options)
            except InputError as error:
                if error.parameter != "label":
                    raise
            options["label"] = None
        return gramian.read(path, **options)

    def _texts(self, path: str, corpus: Corpus, to_learn: bool) -> Texts:
        labels = counted(len(set(corpus.labels)), "label") if corpus.labels else "no labels"
        note(f"Read {counted(len(corpus), 'text')} with {labels} from {_where(path)}.")
        _note_guesses(path, corpus)
        return self._normalized(path, corpus, to_learn, _are_words(corpus.texts))

    def _normalized(self, path: str, corpus: Corpus, to_learn: bool, are_words: bool) -> Texts:
        collapse = to_learn if self.collapse_whitespace is None else self.collapse_whitespace
        texts = [normalize_text(text, self.lowercase, collapse) for text in corpus.texts]
        names = corpus.names if corpus.has_names else _names_from_texts(corpus, are_words)
        by_text = corpus.groups, corpus.label_sets, corpus.table.rows if corpus.table else None
        return Texts(_where(path), texts, corpus.labels, names, corpus, *by_text)


def naming_texts(**arguments: Texts) -> AbstractContextManager[None]:
    """Have the library's messages about `X[3]` name the text, given the texts that are `X`."""
    return naming_items({name: (texts.path, texts.names) for name, texts in arguments.items()})


def _where(path: str) -> str:
    return "standard input" if path == "-" else path


def _note_guesses(path: str, corpus: Corpus) -> None:
    if corpus.guesses:
        note(f"In {_where(path)}, took {' and '.join(corpus.guesses)}.")


def _suffix(path: str) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path.lower())).suffix


def name_or_number(value: str | int) -> str | int:
    """The type of an option that takes a name, or a number from 1."""
    return int(value) if str(value).isdecimal() else value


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


_OF_TABLES = (
    option(
        "--format",
        type=click.Choice(FORMATS),
        metavar="FORMAT",
        help=f"{', '.join(FORMATS)}. By default the suffix or the content decides.",
    ),
    option("--header/--no-header", default=None, help="Whether a table has a header."),
    option(
        "--separator",
        metavar="CHARACTER",
        help="What separates a table's cells, or a FASTA header's fields; 'tab' for tabs.",
    ),
    option("--quoted/--no-quoted", default=None, help="Whether quote marks enclose cells."),
    option(
        "--sheet",
        type=name_or_number,
        metavar="NAME",
        help="A spreadsheet's sheet, by name or by number from 1.",
    ),
    option("--encoding", default="utf-8", metavar="NAME", help="Such as cp1252.  [default: utf-8]"),
    option(
        "--max-bytes",
        type=click.IntRange(1),
        default=2**30,
        metavar="N",
        help="Refuse files that expand to more.  [default: 1 GiB]",
    ),
)

per_file_option = click.option(
    "--per-file/--per-record",
    default=None,
    callback=lambda _, __, value: "auto" if value is None else value,
    help="Whether a file of sequences is one genome.  [default: if there are several such files]",
)

table_options = bundle("Reading", "tables", Tables, *_OF_TABLES)

reading_options = bundle(
    "Reading",
    "reading",
    Reading,
    option(
        "--text",
        type=name_or_number,
        multiple=True,
        metavar="COLUMN",
        help="The column of texts, by name or by number from 1. Repeat it to join several.",
    ),
    *(
        option(
            f"--{role}",
            type=name_or_number,
            metavar="COLUMN",
            help=f"The column of {role}s, or a FASTA header's field.",
        )
        for role in ("label", "name")
    ),
    option("--exclude", multiple=True, metavar="LABEL", help="Leave out a label. May be repeated."),
    option("--merge-labels", is_flag=True, help="Read labels such as pos, Pos and pos. as one."),
    option("--lowercase", is_flag=True, help="Put the texts in lower case."),
    option(
        "--collapse-whitespace/--no-collapse-whitespace",
        default=None,
        help="Turn runs of white space into one blank.  [default: on in verify, rolling and tree; "
        "chosen for a classifier]",
    ),
    *_OF_TABLES,
    option(
        "--second-format",
        type=click.Choice(FORMATS),
        metavar="FORMAT",
        help="The format of the second argument, if it differs.",
    ),
)
