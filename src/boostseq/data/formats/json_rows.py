"""Reading JSON and JSON Lines. Arrow's reader is not used: it refuses a column of mixed types."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from boostseq.arrays import Floats
from boostseq.data.formats.cell_values import ColumnReader
from boostseq.data.formats.contents import AsText, Contents
from boostseq.data.formats.vectors import is_wanted_as_numbers, vector_columns
from boostseq.data.names import excerpt, tidy
from boostseq.data.table import Column, Table
from boostseq.errors import InputError

_SPACE = re.compile(r"\s*")
_NUMBERS = {int, float, bool, type(None)}
_EXPECTED = "Give a list of objects, or one object per line, with a key for each column."


def _documents(file: Contents) -> Iterator[tuple[int, Any]]:
    """Each JSON value of the file, with the line on which it starts."""
    text, decoder = "".join(file.lines()), json.JSONDecoder()
    line, counted, end = 1, 0, 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f"{file.path}, line {error.lineno}, character {error.colno}"
            raise InputError(f"{where}: not valid JSON: {error.msg}.") from error
        yield line, value


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _records_in(document: Any, as_text: AsText) -> list[Any]:
    """The rows of a file that is one value, in the layouts that pandas and web services write."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    if isinstance(names := document.get("columns"), list) and isinstance(
        rows := document.get("data"), list
    ):
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    elif len(parts) > 1 and all(isinstance(p, list) and len(p) == len(parts[0]) for p in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    elif _are_records(parts):
        if all(key.isdecimal() for key in parts[0]):
            return [{name: cells.get(row) for name, cells in document.items()} for row in parts[0]]
        return [{"id": key, **row} for key, row in document.items()]
    lists = [key for key, part in document.items() if _are_records(part)]
    if len(lists) == 1 and (not as_text(lists[0]) or as_text("data")):
        return document[lists[0]]
    return [document]


def _columns(
    file: Contents, records: Sequence[Any], as_text: AsText, prefix: str = ""
) -> Iterator[tuple[str, list[Any]]]:
    """Each key's values. The keys of an inner object become columns such as `user.age`."""
    keys = dict.fromkeys(key for record in records for key in record or ())
    file.limits.check("max_columns", len(keys), file.path, "columns")
    file.limits.check("max_cells", len(keys) * len(records), file.path, "values")
    for key in keys:
        name, cells = prefix + tidy(key), [(record or {}).get(key) for record in records]
        is_object = {*map(type, cells)} - {type(None)} == {dict}
        # A further file keeps every name as text that it does not know, so not only these.
        if is_object and (not as_text(name) or as_text(f"{name}.")):
            yield from _columns(file, cells, as_text, f"{name}.")
        else:
            yield name, cells


def _text(cell: Any) -> str | None:
    return cell if cell is None or isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def _convert(
    file: Contents, name: str, cells: list[Any], as_text: AsText, place: Callable[[int], str]
) -> list[tuple[Column, Floats]] | None:
    """The column as numbers, or None if it is to be read from its text."""
    kinds = {*map(type, cells)}
    if kinds <= _NUMBERS and not as_text(name):
        return [(Column(name), np.array(cells, dtype=float))]
    if kinds - {type(None)} == {list} and is_wanted_as_numbers(file, name, as_text):
        if {type(item) for cell in cells for item in cell or ()} <= _NUMBERS:
            lists = [np.array(cell or (), dtype=float) for cell in cells]
            return vector_columns(file, name, pa.array(lists), place)
        if file.options.names_labels and not as_text(name):
            raise InputError(
                f"{file.path}, column {excerpt(name)}: lists that are neither numbers nor the "
                "tags. ignore_columns leaves the column out."
            )
    return None


def _read(file: Contents, as_text: AsText) -> Table:
    numbered = list(_documents(file))
    lines, records, unit = [n for n, _ in numbered], [value for _, value in numbered], "line"
    if len(records) == 1:
        records = _records_in(records[0], as_text)
        lines, unit = list(range(1, len(records) + 1)), "row"
    file.limits.check("max_rows", len(records), file.path, "rows")

    def place(row: int) -> str:
        return f"{file.path}, {unit} {lines[row]}"

    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise InputError(f"{place(row)}: {excerpt(_text(record))} is no object. {_EXPECTED}")
    reader = ColumnReader(place, file.options.decimal, False)
    converted: list[tuple[Column, Floats]] = []
    for name, cells in _columns(file, records, as_text):
        if (columns := _convert(file, name, cells, as_text, place)) is None:
            texts = pa.array([_text(cell) or "" for cell in cells], pa.large_string())
            columns = reader.read([(name, texts)], as_text)
        converted += columns
        file.limits.check("max_columns", len(converted), file.path, "columns")
        file.limits.check("max_cells", len(converted) * len(records), file.path, "values")
    if not converted:
        raise InputError(f"{file.path}: there are no rows in it. {_EXPECTED}")
    described, values = zip(*converted, strict=True)
    return Table(file.path, list(described), np.array(values).T, lines, unit)


def read(file: Contents, as_text: AsText) -> Table:
    """Read a list of objects, or one object per line. A key that a row lacks is missing there."""
    try:
        return _read(file, as_text)
    except RecursionError:
        raise InputError(f"{file.path}: the JSON is nested too deeply.") from None
    except InputError:
        raise
    except (OverflowError, ValueError) as error:
        raise InputError(f"{file.path}: holds a value that cannot be read: {error}.") from error
