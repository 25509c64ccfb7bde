"""Reading Parquet."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from boostseq.arrays import Floats
from boostseq.data.formats.cell_values import ColumnReader, text_column, to_floats
from boostseq.data.formats.contents import AsText, Contents
from boostseq.data.formats.vectors import is_wanted_as_numbers, vector_columns
from boostseq.data.names import excerpt, tidy
from boostseq.data.table import Column, Table
from boostseq.errors import InputError

_TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def _check_declared_size(file: Contents, metadata: pq.FileMetaData) -> None:
    limits, path = file.limits, file.path
    limits.check("max_rows", metadata.num_rows, path, "rows")
    limits.check("max_columns", metadata.num_columns, path, "columns")
    limits.check("max_cells", metadata.num_rows * metadata.num_columns, path, "values")
    n_values = n_bytes = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            n_values += chunk.num_values
            n_bytes += chunk.total_uncompressed_size
    limits.check("max_cells", n_values, path, "values")
    limits.check("max_bytes", n_bytes, path, "bytes after decompression")


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)
    )


def _expanded_bytes(array: pa.Array) -> int:
    """The size of the texts in `array` once each row has its own copy."""
    if pa.types.is_struct(array.type):
        return sum(map(_expanded_bytes, array.flatten()))
    if pa.types.is_nested(array.type):
        return _expanded_bytes(array.values)
    if not pa.types.is_dictionary(array.type):
        return 0
    lengths = pc.binary_length(array.dictionary)
    return int(pc.sum(lengths.take(array.indices), min_count=0).as_py())


def _as_text(cells: pa.ChunkedArray) -> pa.Array:
    kind = cells.type
    if not pa.types.is_nested(kind):
        return cells.cast(pa.large_string()).combine_chunks()
    if _is_list(kind) and not pa.types.is_nested(kind.value_type):
        cells = cells.cast(pa.large_list(pa.large_string()))
    values = [value or [] for value in cells.to_pylist()]
    if pa.types.is_map(kind):
        values = [{str(key): item for key, item in pairs} for pairs in values]
    elif _is_list(kind) and _is_number(kind.value_type):
        return pa.array([f"[{','.join(item or 'null' for item in items)}]" for items in values])
    return pa.array([json.dumps(value, default=str, ensure_ascii=False) for value in values])


def _as_numbers(cells: pa.ChunkedArray) -> Floats:
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"))
    if isinstance(cells.type, pa.TimestampType | pa.DurationType):
        ticks = to_floats(cells.cast(pa.int64()))
        # Some writers store NumPy's NaT as the least integer.
        return np.where(ticks == -(2.0**63), np.nan, ticks / _TICKS_PER_SECOND[cells.type.unit])
    return to_floats(cells)


def _read(file: Contents, as_text: AsText) -> Table:
    source = pa.BufferReader(file.content)
    metadata = pq.read_metadata(source)
    _check_declared_size(file, metadata)
    if not metadata.num_rows or not metadata.num_columns:
        raise InputError(f"{file.path}: there are no rows in it.")
    # Texts stay in their dictionaries until their full size is known.
    leaves = [metadata.schema.column(index).path for index in range(metadata.num_columns)]
    stored = pq.ParquetFile(source, read_dictionary=leaves).read(use_threads=False)
    size = sum(_expanded_bytes(chunk) for cells in stored.columns for chunk in cells.chunks)
    file.limits.check("max_bytes", size, file.path, "bytes after decompression")

    reader = ColumnReader(lambda row: f"{file.path}, row {row + 1}", file.options.decimal, False)
    converted: list[tuple[Column, Floats]] = []
    for name, cells in zip(map(tidy, stored.column_names), stored.columns, strict=True):
        try:
            is_vector = _is_list(cells.type) and _is_number(cells.type.value_type)
            if is_vector and is_wanted_as_numbers(file, name, as_text):
                converted += vector_columns(file, name, cells, reader.place)
            elif as_text(name) or (_is_list(cells.type) and not file.options.names_labels):
                converted.append(text_column(name, _as_text(cells)))
            elif pa.types.is_dictionary(cells.type):
                converted += reader.read([(name, _as_text(cells))], as_text)
            else:
                is_date = pa.types.is_date(cells.type) or pa.types.is_timestamp(cells.type)
                converted.append((Column(name, is_date=is_date), _as_numbers(cells)))
        except pa.ArrowException as error:
            if not as_text(name):
                raise InputError(
                    f"{file.path}, column {excerpt(name)}: the type {excerpt(cells.type)} is not "
                    "read. ignore_columns leaves the column out."
                ) from error
            # Nothing can use this column, and it may well be one that is to be ignored.
            converted.append((Column(name, ()), np.full(len(cells), np.nan)))
        file.limits.check("max_columns", len(converted), file.path, "columns")
        file.limits.check("max_cells", len(converted) * len(stored), file.path, "values")
    if not converted:
        raise InputError(f"{file.path}: there are no values in it.")
    columns, values = zip(*converted, strict=True)
    return Table(file.path, list(columns), np.array(values).T, range(1, len(stored) + 1), "row")


def read(file: Contents, as_text: AsText) -> Table:
    """Read numbers, booleans, dates, texts and vectors. Other nested cells become JSON text."""
    try:
        return _read(file, as_text)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{file.path}: not a readable Parquet file: {error}") from error
