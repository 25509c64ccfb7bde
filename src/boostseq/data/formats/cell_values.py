"""Telling numbers, dates and texts apart in the columns of a table, as people write them."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostseq.arrays import Floats
from boostseq.data.names import MISSING_MARKS, TRUTH_VALUES, are_letter_codes, excerpt, folded
from boostseq.data.table import Column
from boostseq.errors import InputError

_NO_NUMBER = pa.array([*MISSING_MARKS, "nat", "none", "-", "--", "\u2013", "\u2014", ".", "n.a."])
# Spreadsheets export booleans in the user's language.
_TRUTHS = {
    **TRUTH_VALUES,
    **dict.fromkeys(("falsch", "faux", "falso", "fałsz", "onwaar", "nein", "non", "nie"), 0.0),
    **dict.fromkeys(("wahr", "vrai", "verdadero", "vero", "prawda", "waar", "ja", "oui"), 1.0),
    "tak": 1.0,
}
_GROUPING = " '\u00a0\u202f\u2019"
_GAP = "[ \u00a0\u202f]?"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4})([ T]\d.*)?"
)
_SHORT_YEAR = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d(?!\d)")
# 12.5 kg or <0.1, which is no category either.
_MEASUREMENT = r"^[<>~=]* ?[-+]?[0-9]*[.,][0-9]+ ?[^0-9]{0,8}$|^[-+]?[0-9]+ [^0-9 ]{1,3}$"
_OTHER_USES = "nominal_columns reads the column as categories, and ignore_columns leaves it out."


def _number_pattern(mark: str) -> str:
    grouping = _GROUPING + ("," if mark == "." else ".")
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([{grouping}][0-9]{{3}})+)"
    digits = rf"({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?"
    amount = rf"([$€£¥]{_GAP}-?)?{digits}({_GAP}[%$€£¥])?"
    return rf"^('?[-+{chr(0x2212)}]?{amount}|\({amount}\)|{amount}-)$"


_NUMBER = {mark: _number_pattern(mark) for mark in ".,"}
_ANY_NUMBER = "|".join(_NUMBER.values())
_is_number = re.compile(_ANY_NUMBER).match


def looks_like_value(text: str) -> bool:
    """Whether a cell is a number or a truth value, and so unlikely to be a column's name."""
    return bool(_is_number(text.strip())) or folded(text) in ("true", "false", "yes", "no")


def to_floats(array: pa.Array) -> Floats:
    """An Arrow array as float64, with NaN for null."""
    return np.asarray(array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _all_match(cells: pa.Array, pattern: str) -> bool:
    # Most columns that fail do so in their first cells.
    return all(
        pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py()
        for part in (cells[:50], cells)
    )


def _parse(cells: pa.Array, mark: str) -> Floats:
    percent = to_floats(pc.ends_with(cells, "%")) == 1
    cells = pc.replace_substring_regex(cells, "[(\u2212]", "-")
    cells = pc.replace_substring_regex(cells, "^(.*)-$", r"-\1")
    cells = pc.replace_substring_regex(cells, f"[^-0-9eE{mark}]", "")
    values = to_floats(pc.replace_substring(cells, ",", "."))
    return np.where(percent, values / 100, values)


def _readings(cells: pa.Array) -> dict[str, Floats]:
    """The column's numbers under each decimal mark that fits all of its cells."""
    readings = {}
    try:
        readings["."] = to_floats(cells)
    except pa.ArrowInvalid:
        if _all_match(cells, _NUMBER["."]):
            readings["."] = _parse(cells, ".")
    if readings and not pc.any(pc.match_substring_regex(cells, "[.,]")).as_py():
        return {"": readings["."]}
    if _all_match(cells, _NUMBER[","]):
        readings[","] = _parse(cells, ",")
    return readings


def _date_readings(texts: Sequence[str | None], example: str) -> list[Floats]:
    """Seconds since 1970 under each order of day and month that fits, if they differ."""
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):
        guess = pd.tseries.api.guess_datetime_format
        if example[:4].isdigit():
            layouts = ["ISO8601"]
        else:
            layouts = [guess(example, dayfirst=first) for first in (False, True)]
        readings: dict[bytes, Floats] = {}
        for layout in filter(None, layouts):
            try:
                moments = pd.to_datetime(texts, format=layout, utc=True)
            except ValueError:
                continue
            seconds = (moments - pd.Timestamp(0, tz="UTC")).total_seconds().to_numpy()
            readings[seconds.tobytes()] = seconds
    return list(readings.values())


def text_column(name: str, cells: pa.Array) -> tuple[Column, Floats]:
    """The cells as categories. An empty cell is the category ""."""
    encoded = pc.utf8_trim_whitespace(cells.fill_null("")).dictionary_encode()
    return Column(name, tuple(encoded.dictionary.to_pylist())), to_floats(encoded.indices)


@dataclass
class _Undecided:
    """A column such as 1,234 whose numbers depend on the file's decimal mark."""

    readings: dict[str, Floats]
    row: int
    example: str


class ColumnReader:
    """Converts the columns of one file. `place` names a row in messages.

    `decimal` is the user's choice for numbers that read both ways. Without one, the other columns
    decide; and if they do not, 1.234 has a decimal point unless `commas_are_likely`.
    """

    def __init__(self, place: Callable[[int], str], decimal: str | None, commas_are_likely: bool):
        self.place, self.decimal, self.commas_are_likely = place, decimal, commas_are_likely
        self.marks_seen: set[str] = set()

    def _error(self, row: int, name: str, value: object, cause: str) -> InputError:
        return InputError(f"{self.place(row)}, column {excerpt(name)}: {excerpt(value)} {cause}")

    def _refuse_if_mostly_numbers(self, name: str, cells: pa.Array) -> None:
        numeric = pc.match_substring_regex(cells, f"{_ANY_NUMBER}|{_MEASUREMENT}")
        if pc.mean(numeric).as_py() < 0.5:
            return
        fits = [pc.match_substring_regex(cells, pattern) for pattern in _NUMBER.values()]
        row = pc.index(max(fits, key=lambda fit: pc.sum(fit).as_py()), False).as_py()
        cause = f"cannot be read as a number in a column of numbers. Correct it; or {_OTHER_USES}"
        raise self._error(row, name, cells[row], cause)

    def _dates(self, name: str, cells: pa.Array) -> Floats | None:
        is_date = pc.match_substring_regex(cells, f"^{_DATE.pattern}$")
        if not is_date.drop_null()[0].as_py() and pc.mean(is_date).as_py() < 0.5:
            return None
        texts, row = cells.to_pylist(), pc.index(is_date, True).as_py()
        # pandas would read "now" as today, and 2024 as its first day.
        is_like_date = pc.or_(is_date, pc.match_substring_regex(cells, r"^(\d{8}|\d{4}-\d)"))
        if (odd := pc.index(is_like_date, False).as_py()) >= 0:
            row, cause = odd, "is no date, in a column of dates"
        elif len(readings := _date_readings(texts, texts[row])) == 1:
            return readings[0]
        elif _SHORT_YEAR.match(texts[row]):
            cause = "has a two-digit year, which could stand first or last and in any century"
        else:
            cause = "starts a column of dates that " + (
                "can be read with the day or the month first" if readings else "cannot all be read"
            )
        raise self._error(row, name, texts[row], f"{cause}. Write 2024-12-31; or {_OTHER_USES}")

    def _convert(self, name: str, written: pa.Array) -> tuple[Column, Floats | _Undecided]:
        written = pc.utf8_trim_whitespace(written)
        cells = pc.if_else(pc.is_in(pc.ascii_lower(written), _NO_NUMBER), None, written)
        readings = _readings(cells)
        if len(readings) == 2:
            row = pc.index(pc.match_substring_regex(cells, "[.,]"), True).as_py()
            return Column(name), _Undecided(readings, row, cells[row].as_py())
        if readings:
            self.marks_seen |= readings.keys() - {""}
            return Column(name), readings.popitem()[1]
        column, codes = text_column(name, written)
        words = [folded(text) for text in column.categories or ()]
        are_truths = all(word in _TRUTHS or word in MISSING_MARKS for word in words)
        if are_truths and not are_letter_codes(words):
            truths = np.array([_TRUTHS.get(word, np.nan) for word in words])
            return Column(name, ("0", "1")), truths[codes.astype(np.intp)]
        self._refuse_if_mostly_numbers(name, cells)
        if (seconds := self._dates(name, cells)) is not None:
            return Column(name, is_date=True), seconds
        return column, codes

    def _decide(self, name: str, numbers: _Undecided) -> Floats:
        if self.decimal:
            return numbers.readings[self.decimal]
        if len(self.marks_seen) == 1:
            return numbers.readings[next(iter(self.marks_seen))]
        if "." in numbers.example and not self.commas_are_likely and not self.marks_seen:
            return numbers.readings["."]
        point, comma = (numbers.readings[mark][numbers.row] for mark in ".,")
        cause = f"can be {point:g} or {comma:g}. Give the option decimal, as '.' or ','."
        raise self._error(numbers.row, name, numbers.example, cause)

    def read(
        self, columns: Iterable[tuple[str, pa.Array]], as_text: Callable[[str], bool]
    ) -> list[tuple[Column, Floats]]:
        """Each column's description and values, from its name and its cells as text."""
        converted = [
            text_column(name, cells) if as_text(name) else self._convert(name, cells)
            for name, cells in columns
        ]
        return [
            (
                column,
                self._decide(column.name, values) if isinstance(values, _Undecided) else values,
            )
            for column, values in converted
        ]
