"""Reading CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice

from clevercsv import Detector

from boostseq.data.formats.contents import AsText, Contents
from boostseq.data.formats.grids import grid_pieces
from boostseq.data.formats.headers import Row
from boostseq.data.table import Table
from boostseq.errors import InputError

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
# Quoted cells, lists of tags and spaces that align columns say nothing about the separator.
_ENCLOSED = re.compile(r'"(?:[^"\t]|"")*+"|\[[^\[\]\n]*+\]')
_PADDING = re.compile(r" *+([,;\t|\n]) *+|( ) *+")


def _find_separator(sample: list[str]) -> str:
    if hint := sample and _EXCEL_HINT.fullmatch(sample[0]):
        return hint[1]
    text = _PADDING.sub(r"\1\2", _ENCLOSED.sub("x", "".join(sample)[:30_000].lstrip(" ")))
    # Any sentence has spaces, so they are no rival to a mark that only tables have.
    marks = ",;\t|" if re.search("[;\t|]", text) else ", "
    return getattr(Detector().detect(text, marks), "delimiter", None) or ","


def _rows(file: Contents, lines: Iterable[str], separator: str, quote: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip(" \n") + "\n" for line in lines)
    else:
        padded_quote = re.compile(f"{quote} ++(?={re.escape(separator)}|$)")
        lines = (padded_quote.sub(quote, line) if quote in line else line for line in lines)
    # The default is too short for a document in a cell.
    csv.field_size_limit(max(csv.field_size_limit(), min(file.limits.max_line_length, 2**31 - 1)))
    reader = csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
    )
    number = 1
    try:
        for cells in reader:
            if number > 1 or not _EXCEL_HINT.fullmatch(separator.join(cells)):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file.path}, line {number}: cannot be split into cells ({error}). "
            "Look for a quote that is not closed, or not doubled inside a quoted cell."
        ) from error


def _quotes_stay_in_their_cells(file: Contents) -> bool:
    """Whether a TSV file has quotes, but only on lines with as many tabs as the first."""
    lines = dropwhile(lambda line: "\t" not in line, file.lines())
    header = next(lines, "")
    quoted = (line for line in chain([header], lines) if '"' in line)
    return {line.count("\t") for line in quoted} == {header.count("\t")}


def _tab_rows(file: Contents) -> Iterator[Row]:
    """Most TSV has no quoting, so a quote is text unless it encloses a whole cell as in CSV."""
    for number, line in enumerate(file.lines(), 1):
        cells = [cell.strip(" \n") for cell in line.split("\t")]
        if not _EXCEL_HINT.fullmatch(line):
            yield number, [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c for c in cells]


def read(file: Contents, as_text: AsText) -> Table:
    """Read a file whose cells are set apart by commas, semicolons, tabs, bars or spaces."""
    return next(read_pieces(file, as_text, None))


def read_pieces(file: Contents, as_text: AsText, size: int | None) -> Iterator[Table]:
    """Yield the file as tables of about `size` characters, or else as one."""
    sample = list(islice(filter(str.strip, file.lines()), 60))
    separator = file.options.separator or _find_separator(sample)
    has_single_quotes = any(line.startswith("'") and f"'{separator}'" in line for line in sample)
    if separator == "\t" and not has_single_quotes and _quotes_stay_in_their_cells(file):
        rows = _tab_rows(file)
    else:
        rows = _rows(file, file.lines(), separator, "'" if has_single_quotes else '"')
    return grid_pieces(file, rows, as_text, size, commas_are_likely=separator == ";")
