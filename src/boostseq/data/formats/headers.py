"""Finding the header among the first rows of a CSV file or a sheet."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from boostseq.data.formats.cell_values import looks_like_value
from boostseq.data.names import tidy
from boostseq.errors import InputError

# A row's number in the file, and its cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Header:
    """The names by position, "" where there is none, and the number of the first row of data."""

    names: list[str]
    data_start: int
    notes: tuple[str, ...] = ()


def filled(cells: Sequence[str]) -> list[int]:
    """The positions of the cells that are not blank."""
    return [position for position, cell in enumerate(cells) if cell.strip()]


def is_comment(cells: Sequence[str], width: int | None) -> bool:
    """Whether the row starts with # and is a remark, not a row with an identifier such as #12.

    A remark may hold separators. A sheet has none, and its rows have no fixed `width`.
    """
    first = cells[0].strip()
    if not first.startswith("#"):
        return False
    return filled(cells) == [0] or (" " in first and width not in (None, len(cells)))


def _is_data(first: list[str], second: list[str]) -> bool:
    """Whether `first` has a value, not a name, wherever the row below it has one."""
    above = [a.strip() for a, b in zip(first, second, strict=False) if looks_like_value(b)]
    values = [cell for cell in above if cell]
    # pandas names columns 0, 1, 2, and people name them by year.
    counts_up = len(values) > 1 and all(
        a.isdecimal() and b.isdecimal() and float(b) == float(a) + 1 for a, b in pairwise(values)
    )
    return bool(values) and all(map(looks_like_value, values)) and not counts_up


def _first_table_row(rows: Sequence[Row], is_sheet: bool) -> int:
    later = rows[len(rows) // 2 :]
    uses = Counter(position for _, cells in later for position in filled(cells))
    used = {position for position, count in uses.items() if 2 * count >= len(later)} or set(uses)
    width = None if is_sheet else Counter(len(cells) for _, cells in later).most_common(1)[0][0]
    for index, (_, cells) in enumerate(rows):
        present = set(filled(cells))
        # A title has a cell or two. A header names every column, but for an index perhaps.
        is_wide = len(present) > max(2, len(used) / 2)
        is_complete = len(present) > 1 and present >= used - {min(used)}
        if (is_wide or is_complete) and not is_comment(cells, width):
            return index
    return 0


def find_header(rows: Sequence[Row], header_row: int | None, file_name: str, unit: str) -> Header:
    """Find the header in `rows`, the first that are not blank, unless `header_row` gives it."""
    if header_row:
        names = dict(rows).get(header_row)
        if names is None:
            raise InputError(f"{file_name}: header_row is {header_row}, but that {unit} is empty.")
        return Header([*map(tidy, names)], header_row + 1)
    index = _first_table_row(rows, is_sheet=unit == "row")
    number, cells = rows[index]
    notes = [f"{file_name}: the text above {unit} {number} is left out."] if index else []
    below = rows[index + 1][1] if index + 1 < len(rows) else cells
    if header_row is None and not _is_data(cells, below):
        names = [*map(tidy, cells)]
        # numpy.savetxt writes the header as a comment.
        names[0] = names[0].removeprefix("# ")
        return Header(names, number + 1, tuple(notes))
    if header_row is None:
        notes.append(
            f"{file_name}: {unit} {number} looks like data, so the columns are named column_1, "
            f"column_2 and so on. If it is the header, give header_row={number}."
        )
    used = {position for _, cells in rows[index:] for position in filled(cells)}
    names = [f"column_{p + 1}" if p in used else "" for p in range(max(used) + 1)]
    return Header(names, number, tuple(notes))
