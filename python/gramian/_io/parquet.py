"""Parquet, through pyarrow."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from gramian._io.extras import library
from gramian._io.options import Options
from gramian._io.records import Cells, file_cell
from gramian._runtime.errors import InputError

_BATCH = 8192
_IDLE_TIME = re.compile(r" 00:00:00(\.0+)?$|\.0+(?!\d)")


def parquet_cells(data: bytes, where: str, options: Options) -> Iterator[Cells]:
    arrow, parquet = (library(name, where) for name in ("pyarrow", "pyarrow.parquet"))

    def opened(**settings: Any) -> Any:
        # In nanoseconds, the dates that Spark stores would wrap around after the year 2262.
        return parquet.ParquetFile(
            arrow.BufferReader(data), coerce_int96_timestamp_unit="us", pre_buffer=False, **settings
        )

    try:
        file = opened()
        dictionaries, batch_size = _check_metadata(file.metadata, where, options)
        # A file's own sizes do not show how often a long value is repeated, so count that first.
        for batch in opened(read_dictionary=dictionaries).iter_batches(
            batch_size, use_threads=False
        ):
            options.expand(where, sum(_size(column, arrow) for column in batch.columns))
        fields = list(file.schema_arrow)
        # pandas stores its index under such a name.
        header = ["" if f.name.startswith("__index_level_") else f.name for f in fields]
        for batch in file.iter_batches(batch_size, use_threads=False):
            if fields and batch.num_rows:
                columns = zip(batch.columns, fields, strict=True)
                cells = Cells("parquet", header, [_texts(*each, where, arrow) for each in columns])
                if options.table:
                    cells.values = list(map(_values, batch.columns, cells.columns, fields))
                yield cells
    except MemoryError:
        raise
    except (arrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{where} cannot be read as Parquet: {error}") from None


def _check_metadata(metadata: Any, where: str, options: Options) -> tuple[list[int], int]:
    """The columns that can stay dictionaries while they are measured, and the rows of a batch."""
    options.expand(where, 0, metadata.num_rows)
    stored, prefixed = 0, dict[int, int]()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for i, chunk in enumerate(map(group.column, range(group.num_columns))):
            width = max(metadata.schema.column(i).length, 4)
            stored += max(chunk.total_uncompressed_size, width * chunk.num_values)
            if any(encoding.startswith("DELTA") for encoding in chunk.encodings):
                prefixed[i] = max(prefixed.get(i, 0), chunk.total_uncompressed_size)
    if stored > options.max_bytes:
        options.expand(where, stored)
    types = [metadata.schema.column(i).physical_type for i in range(metadata.num_columns)]
    strings = {i for i, kind in enumerate(types) if kind == "BYTE_ARRAY"}
    # A value that shares a prefix with the one before it can be as long as its whole chunk.
    longest_row = sum(prefixed.get(i, 0) for i in strings)
    rows = min(_BATCH, options.max_bytes // max(longest_row, 1))
    return sorted(strings - prefixed.keys()), max(rows, 1)


def _size(array: Any, arrow: Any) -> int:
    """The bytes of an array once its dictionaries are written out."""
    types, compute = arrow.types, library("pyarrow.compute", "Parquet")
    if types.is_dictionary(array.type) and not types.is_primitive(array.type.value_type):
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return int(compute.sum(lengths).as_py() or 0)
    if types.is_struct(array.type):
        return sum(_size(field, arrow) for field in array.flatten())
    if types.is_nested(array.type):
        return _size(array.values, arrow)
    return int(array.nbytes)


def _texts(column: Any, field: Any, where: str, arrow: Any) -> list[str]:
    types = arrow.types
    try:
        if types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if frequency := _period_frequency(field):
            period, ordinals = library("pandas", where).Period, getattr(column, "storage", column)
            return [
                "" if n is None else str(period(ordinal=n, freq=frequency))
                for n in ordinals.to_pylist()
            ]
        if types.is_temporal(column.type) and not types.is_duration(column.type):
            # Python's own dates have neither nanoseconds nor years past 9999.
            return [_IDLE_TIME.sub("", stamp or "") for stamp in column.cast("string").to_pylist()]
        if types.is_float32(column.type) or types.is_float16(column.type):
            return list(map(file_cell, column.to_numpy(zero_copy_only=False)))
        return [value if type(value) is str else file_cell(value) for value in column.to_pylist()]
    except (OverflowError, ValueError, KeyError, arrow.ArrowNotImplementedError) as error:
        raise InputError(
            f"{where}: the column {field.name!r} cannot be read as text ({error}). Save the file "
            f"without it."
        ) from None


def _values(column: Any, texts: Sequence[str], field: Any) -> Sequence[Any]:
    """The values in their own types, or as text where Python has no such type."""
    with suppress(OverflowError, ValueError):
        if not _period_frequency(field):
            return list(column.to_pylist())
    return texts


def _period_frequency(field: Any) -> str | None:
    """pandas stores a period as its number since 1970. Arrow knows that once pandas is in use."""
    notes = field.metadata or {}
    if notes.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(notes[b"ARROW:extension:metadata"])["freq"])
    return getattr(field.type, "freq", None)
