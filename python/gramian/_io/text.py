"""From bytes to text, in blocks of whole lines."""

import codecs
import json
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import TypeVar

from gramian._io.options import Options
from gramian._runtime.errors import InputError, Setting

T = TypeVar("T")

# What the standard library calls the encodings that a byte order mark announces.
_MARKED = ("utf-8-sig", "utf-16", "utf-32")


class Text:
    """A file's text, to be gone through once. Its first block, `head`, settles how it is read."""

    def __init__(self, chunks: Iterable[bytes], where: str, options: Options) -> None:
        blocks = _blocks(chunks, where, options)
        self.where, self._options = where, options
        self.head = next(blocks)
        second = list(islice(blocks, 1))
        self.is_whole = not second
        self._rest = chain(second, blocks)
        self._taken = self._unused = 0

    def blocks(self) -> Iterator[str]:
        yield self.head
        for block in self._rest:
            self._taken += 1
            self._unused += len(block)
            if self._unused > self._options.max_bytes:
                limit = f"{self._options.max_bytes:,} bytes"
                raise self._options.too_large(f"{self.where} has a record of more than {limit}")
            yield block

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number and content."""
        split = (block.removesuffix("\n").split("\n") for block in self.blocks())
        return enumerate(chain.from_iterable(split), 1)

    def grouped(self, items: Iterable[T]) -> Iterator[list[T]]:
        """Things that are being parsed from this text, in a list for each block."""
        if self.is_whole:
            return filter(None, [list(items)])
        return (list(group) for _, group in groupby(items, self._use))

    def _use(self, _: object) -> int:
        self._unused = 0
        return self._taken

    def whole(self) -> str:
        blocks = [self.head]
        for block in self._rest:
            self._options.expand(self.where, len(block), block.count("\n"))
            blocks.append(block)
        return "".join(blocks)


def even_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _blocks(chunks: Iterable[bytes], where: str, options: Options) -> Iterator[str]:
    """At least one block. All but the last end with a line end."""
    offset = lines = 0
    unfinished: list[str] = []
    chunks = iter(chunks)
    chunk: bytes | None = next(chunks, b"")
    marked = json.detect_encoding(chunk or b"")
    encoding = marked if marked in _MARKED else options.encoding
    decoder = codecs.getincrementaldecoder(encoding)()
    while chunk is not None:
        following = next(chunks, None)
        offset += len(chunk)
        try:
            text = decoder.decode(chunk, following is None)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(encoding, "replace")
            line = lines + even_line_ends("".join(unfinished) + before).count("\n") + 1
            fault = (
                f"{where}, line {line}: byte 0x{error.object[error.start]:02x} at offset "
                f"{offset - len(error.object) + error.start} is not {encoding.upper()}"
            )
            if marked in _MARKED:
                raise InputError(f"{fault}, as the file's first bytes say. Mend it.") from None
            raise InputError(
                f"{fault}. Name the file's encoding, such as ",
                Setting("encoding", "cp1252"),
                " for Windows-1252, or save it as UTF-8.",
            ) from None
        except UnicodeError as error:
            raise InputError(f"{where} is not {encoding.upper()}: {error}.") from None
        if offset == len(chunk) and 4 * text.count("\0") > len(text):
            raise InputError(
                f"{where} is full of NUL bytes, so it is not {encoding.upper()} text. Name its "
                f"encoding, such as ",
                Setting("encoding", "utf-16-le"),
                ", or save it as UTF-8.",
            )
        # A carriage return at the very end may have its line feed in the next chunk.
        end = len(text) if following is None else max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
        if end or following is None:
            block = even_line_ends("".join([*unfinished, text[:end]]))
            unfinished.clear()
            lines += block.count("\n")
            # Files that were joined end to end have a byte order mark at each joint.
            yield block.removeprefix("\ufeff").replace("\n\ufeff", "\n")
        unfinished.append(text[end:])
        if sum(map(len, unfinished)) > options.max_bytes:
            raise options.too_large(
                f"{where}, line {lines + 1}: the line has more than {options.max_bytes:,} bytes"
            )
        chunk = following
