"""Reading an `mldr` object or a data frame that R has saved.

rdata parses the file. Its conversion is not used: that fails on names in a broken encoding, which
published sets have, and makes a dense copy of frames with tens of thousands of columns.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from rdata.parser import DEFAULT_ALTREP_MAP, CharFlags, RObject, RObjectType, parse_data
from scipy.sparse import csc_array

from boostseq.arrays import Floats
from boostseq.data.formats.cell_values import ColumnReader
from boostseq.data.formats.contents import AsText, Contents
from boostseq.data.names import excerpt, listing
from boostseq.data.table import Column, Table
from boostseq.errors import InputError

# mldr computes these from the labels, so they would give the labels away.
_DERIVED = (".labelcount", ".SCUMBLE")
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_SPARSE_BELOW = 0.1
_SECONDS_PER_UNIT = {"Date": 86400, "POSIXct": 1}


def _text(item: RObject) -> str:
    encoding = "latin-1" if item.info.gp & CharFlags.LATIN1 else "utf-8"
    return (item.value or b"").decode(encoding, "backslashreplace")


def _pairs(chain: RObject | None) -> dict[str, RObject]:
    """R's linked list of named values: a file's objects, or an object's attributes."""
    found = {}
    while chain is not None and chain.tag is not None:
        value, rest = chain.value
        found[_text((chain.tag.referenced_object or chain.tag).value)] = value
        chain = rest
    return found


def _attribute(item: RObject, name: str) -> list[str]:
    texts = _pairs(item.attributes).get(name)
    return [] if texts is None else [*map(_text, texts.value)]


def _members(item: RObject) -> Iterator[tuple[str, RObject]]:
    return zip(_attribute(item, "names"), item.value, strict=True)


def _parse(file: Contents) -> RObject:
    def bounded(expand: Callable[[RObject], Any]) -> Callable[[RObject], Any]:
        def checked(state: RObject) -> Any:
            file.limits.check("max_rows", int(state.value[0]), file.path, "rows")
            return expand(state)

        return checked

    if file.content.startswith(_COMPRESSED):  # rdata would unpack it with no limit.
        raise InputError(f"{file.path}: holds a file that is compressed again. Unpack it once.")
    # R stores 1:n as three numbers.
    expanders = {
        name: bounded(expand) if name.startswith(b"compact") else expand
        for name, expand in DEFAULT_ALTREP_MAP.items()
    }
    with warnings.catch_warnings(action="ignore"):
        top = parse_data(file.content, altrep_constructor_dict=expanders).object
    objects = _pairs(top) or {file.path.stem: top}
    for kind in ("mldr", "data.frame"):
        names = [name for name, item in objects.items() if kind in _attribute(item, "class")]
        if len(names) == 1:
            return objects[names[0]]
        if names:
            raise InputError(f"{file.path}: holds {listing(names)}. Save only one of them.")
    raise InputError(f"{file.path}: no mldr object or data frame among {listing(list(objects))}.")


def _column(
    file: Contents, name: str, cells: RObject, reader: ColumnReader, as_text: AsText
) -> tuple[Column, Floats]:
    if cells.info.type is RObjectType.STR:
        texts = [*map(_text, cells.value)]
    elif cells.info.type in (RObjectType.REAL, RObjectType.INT, RObjectType.LGL):
        values = np.ma.filled(cells.value.astype(float, copy=False), np.nan)
        if levels := _attribute(cells, "levels"):
            codes = np.nan_to_num(values).astype(np.intp)
            texts = np.array(["", *levels], dtype=object)[codes].tolist()
        elif as_text(name):
            texts = ["" if np.isnan(value) else f"{value:.15g}" for value in values]
        else:
            unit = _SECONDS_PER_UNIT.get(next(iter(_attribute(cells, "class")), ""))
            return Column(name, is_date=bool(unit)), values * unit if unit else values
    else:
        raise InputError(f"{file.path}, column {excerpt(name)}: R's lists are not read.")
    return reader.read([(name, pa.array(texts, pa.large_string()))], as_text)[0]


def _matrix(file: Contents, columns: list[Floats]) -> Floats | csc_array:
    n_rows, counts = len(columns[0]), [np.count_nonzero(cells) for cells in columns]
    is_sparse = sum(counts) < _SPARSE_BELOW * n_rows * len(columns)
    n_stored = sum(counts) if is_sparse else n_rows * len(columns)
    file.limits.check("max_cells", int(n_stored), file.path, "values")
    if not is_sparse:
        return np.array(columns).T
    rows = [np.flatnonzero(cells) for cells in columns]
    values = np.concatenate([cells[filled] for cells, filled in zip(columns, rows, strict=True)])
    stored = values, np.concatenate(rows), np.cumsum([0, *counts])
    return csc_array(stored, shape=(n_rows, len(columns)))


def _read(file: Contents, as_text: AsText) -> Table:
    found, labels = _parse(file), set()
    if "mldr" in _attribute(found, "class"):
        parts = dict(_members(found))
        labels = {int(index) - 1 for index in dict(_members(parts["labels"]))["index"].value}
        found = parts["dataset"]
    numbered = sorted(enumerate(_members(found)), key=lambda pair: pair[0] in labels)
    named = [(name, cells) for _, (name, cells) in numbered if name not in _DERIVED]
    if not named or not (n_rows := len(named[0][1].value)):
        raise InputError(f"{file.path}: there are no rows in it.")
    file.limits.check("max_rows", n_rows, file.path, "rows")
    file.limits.check("max_columns", len(named), file.path, "columns")
    reader = ColumnReader(lambda row: f"{file.path}, row {row + 1}", ".", False)
    converted = []
    for name, cells in named:
        if len(cells.value) != n_rows:
            raise InputError(f"{file.path}, column {excerpt(name)}: a matrix is no column.")
        converted.append(_column(file, name, cells, reader, as_text))
    values = _matrix(file, [cells for _, cells in converted])
    columns = [column for column, _ in converted]
    return Table(file.path, columns, values, range(1, n_rows + 1), "row", -len(labels))


def read(file: Contents, as_text: AsText) -> Table:
    """An mldr object's labels come last. The table is sparse if nine values in ten are zero."""
    try:
        return _read(file, as_text)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # rdata has no error of its own for a damaged file.
        raise InputError(f"{file.path}: not a readable R file ({error!r}).") from error
