"""`read_table` and its result."""

import os
from dataclasses import dataclass, field

from gramian._io.options import MAX_BYTES, Format, Options
from gramian._io.records import ListCell
from gramian._io.source import blocks, naming_memory, place
from gramian._io.views import as_cells
from gramian._runtime.errors import InputError
from gramian._runtime.naming import public


@public
@dataclass(frozen=True, repr=False)
class Table:
    """The cells that `read_table` found.

    Attributes
    ----------
    columns : list of str
        The names of the columns, or their numbers from 1 if there is no header.
    rows : list of list of str
        Each has a cell for each column. An empty cell is ``""``.
    format : str or None
        The format that was read, such as ``"csv"``.
    has_header : bool
        Whether the names of the columns are the file's own.
    """

    columns: list[str]
    rows: list[list[str]]
    format: str | None = field(default=None, compare=False, kw_only=True)
    has_header: bool = field(default=True, compare=False, kw_only=True)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows with the columns {self.columns}>"


@public
def read_table(
    path: str | os.PathLike[str],
    *,
    format: Format | None = None,
    header: bool | None = None,
    separator: str | None = None,
    quoted: bool | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    max_bytes: int = MAX_BYTES,
) -> Table:
    """Read every cell of a table as a string.

    Nothing is converted: ``007`` and ``NA`` stay what they are, as do blanks and accents. Empty
    rows and a title above the header are skipped. A file of lines is a table with one column.

    Parameters
    ----------
    path : str or path
        A file, which may be compressed or lie inside an archive; a folder of one table's shards;
        or ``"-"`` for standard input.
    format, header, separator, quoted, sheet, encoding, max_bytes
        As in `read`.

    Returns
    -------
    Table
        With `columns` and `rows`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "people.csv")
    ...     _ = file.write_text("Surname;Postcode\\nRossi;00184\\nNull;\\n")
    ...     table = read_table(file)
    >>> table.columns, table.rows
    (['Surname', 'Postcode'], [['Rossi', '00184'], ['Null', '']])
    """
    options = Options(
        format=format,
        header=header,
        separator=separator,
        quoted=quoted,
        sheet=sheet,
        encoding=encoding,
        max_bytes=max_bytes,
        whole_rows=True,
    )
    file, where = place(path)
    with naming_memory(where):
        first, rows = None, list[list[str]]()
        for block in as_cells(blocks(file, where, options), where):
            first = first or block
            columns = (
                list(map(str, c)) if ListCell in set(map(type, c)) else c for c in block.columns
            )
            rows += map(list, zip(*columns, strict=True))
        if first is None or not rows:
            raise InputError(f"{where} holds no rows.")
        options.refuse_unused(where)
        names = list(first.header or (str(i + 1) for i in range(len(first.columns))))
        return Table(names, rows, format=first.format, has_header=first.header is not None)
