"""Label columns as a matrix, and what becomes of rows whose labels are unknown."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boostseq.arrays import Array, Labels
from boostseq.data.columns.encoding import numbers
from boostseq.data.limits import Limits
from boostseq.data.names import MISSING_MARKS, folded
from boostseq.data.options import LoadOptions
from boostseq.data.table import Table
from boostseq.errors import InputError


def _is_unknown(table: Table, name: str, marks: Sequence[str]) -> Array:
    cells, categories = table.cells(name), table.column(name).categories or ()
    codes = [code for code, text in enumerate(categories) if folded(text) in marks]
    return np.isnan(cells) | np.isin(cells, codes)


def labelled_rows(table: Table, names: Sequence[str], options: LoadOptions) -> Table:
    """`table` without the rows that lack a label's value, if the options allow leaving them out."""
    is_unknown = np.zeros(table.n_rows, dtype=bool)
    for name in names:
        is_unknown |= _is_unknown(table, name, MISSING_MARKS if options.tags is None else ["?"])
        if is_unknown.any() and options.unknown_labels != "drop":
            none = "write 0" if options.tags is None else "leave the cell empty"
            cause = f"leaves the row's labels unknown. For no label, {none}. The option "
            cause += "unknown_labels, set to drop, leaves such rows out."
            raise table.error(int(is_unknown.argmax()), name, cause)
    if not is_unknown.any():
        return table
    if is_unknown.all():
        raise InputError(f"{table.path}: every row has a missing label.")
    kept, first = np.flatnonzero(~is_unknown), table.lines[int(is_unknown.argmax())]
    note = (
        f"{table.path.name}: rows with unknown labels are left out: {is_unknown.sum()} of "
        f"{table.n_rows}, the first at {table.unit} {first}."
    )
    lines = np.asarray(table.lines)[kept]
    return replace(table, values=table.values[kept], lines=lines, notes=(*table.notes, note))


def label_matrix(tables: Sequence[Table], names: Sequence[str], limits: Limits) -> Labels:
    """The named columns of all `tables`, which hold 0/1, -1/+1, true/false or yes/no."""
    for table in tables:
        limits.check("max_cells", table.n_rows * len(names), table.path, "label values")
    Y = np.empty((len(names), sum(table.n_rows for table in tables)), dtype=np.int8)
    # Beside a 0, a -1 may mean "unknown" or "uncertain".
    absent = 0 if any((numbers(t, name) == 0).any() for t in tables for name in names) else -1
    for label, name in enumerate(names):
        parts = [numbers(table, name) for table in tables]
        for table, values in zip(tables, parts, strict=True):
            if len(wrong := np.flatnonzero((values != absent) & (values != 1))):
                cause = "cannot be a label. Labels are all 0/1, true/false or yes/no, or all -1/+1."
                raise table.error(wrong[0], name, cause)
        Y[label] = np.concatenate(parts) == 1
    return np.ascontiguousarray(Y.T)
