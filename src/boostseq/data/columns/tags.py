"""Labels written as one column of tags, such as `rock;pop`."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from boostseq.arrays import Labels
from boostseq.data.limits import Limits
from boostseq.data.names import MISSING_MARKS, excerpt, folded, listing, tidy
from boostseq.data.table import Table
from boostseq.errors import InputError

SEPARATORS = ";|,\n"
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\d++""")
_WITHOUT_COMMAS = re.compile(rf"(?:\s*+(?:{_ITEM.pattern}))+\s*")
_BARE_ITEM = re.compile(r' ?"([^"]*+)"|([^;|,]+)')


def _listed(text: str) -> list[str] | None:
    """The items of a list as JSON, Python, R, NumPy or PostgreSQL writes it."""
    if text in ("set()", "character(0)"):
        return []
    text = text[1:] if text.startswith('c("') else text
    brackets, inside = text[:1] + text[-1:], text[1:-1]
    if brackets not in ("[]", "()", "{}"):
        return None
    if _WITHOUT_COMMAS.fullmatch(inside):
        # Python would join NumPy's ['a' 'b'] into one text.
        text = f"[{','.join(_ITEM.findall(inside))}]"
    for parse in (json.loads, ast.literal_eval):
        with suppress(SyntaxError, TypeError, ValueError, MemoryError, RecursionError):
            return [str(item) for item in parse(text)]
    if brackets == "()" or brackets[1] in inside:
        return None
    return [quoted or bare for quoted, bare in _BARE_ITEM.findall(inside)]


def _find_separator(texts: Iterable[str], where: str) -> str:
    plain = [text for text in texts if _listed(text) is None]
    examples = {
        mark: example
        for mark in SEPARATORS + " /"
        if (example := next((text for text in plain if mark in text), None))
    }
    usual = [mark for mark in examples if mark in SEPARATORS]
    if len(usual) == 1 or not examples:
        return usual[0] if usual else ";"
    shown = " and ".join(dict.fromkeys(excerpt(examples[mark]) for mark in usual or examples))
    raise InputError(
        f"{where}: cannot tell what separates the tags in {shown}. "
        "Give the option tag_separator, such as ';' or 'space'."
    )


def tag_matrix(
    tables: Sequence[Table], name: str, separator: str | None, limits: Limits, notes: list[str]
) -> tuple[Labels, list[str]]:
    """The labels of all rows of `tables`, and their names in alphabetical order.

    Tags that differ only in case or spacing are one label, under its commonest spelling.
    """
    where = f"{tables[0].path}, column {excerpt(name)}"
    texts: list[str] = []
    codes = []
    for table in tables:
        categories, cells = table.column(name).categories or (), table.cells(name)
        unknown = [code for code, text in enumerate(categories) if text == "?"]
        if len(rows := np.flatnonzero(np.isnan(cells) | np.isin(cells, unknown))):
            raise table.error(
                rows[0], name, "leaves the labels unknown. For no label, leave it empty."
            )
        codes.append(cells.astype(np.intp) + len(texts))
        texts += categories
    text_of_row = np.concatenate(codes)
    separator = separator or _find_separator(texts, where)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    keys_of_text = []
    for text, count in zip(texts, np.bincount(text_of_row, minlength=len(texts)), strict=True):
        items = _listed(text)
        tags = [*filter(None, map(tidy, text.split(separator) if items is None else items))]
        keys_of_text.append([*map(folded, tags)])
        for key, tag in zip(keys_of_text[-1], tags, strict=True):
            spellings[key][tag] += count
    if not spellings:
        raise InputError(f"{where}: there are no tags in it.")
    n_cells = max(len(texts), len(text_of_row)) * len(spellings)
    limits.check("max_cells", n_cells, where, "label values")
    positions = {key: position for position, key in enumerate(sorted(spellings))}
    Y = np.zeros((len(texts), len(positions)), dtype=np.int8)
    for row, keys in zip(Y, keys_of_text, strict=True):
        row[[positions[key] for key in keys]] = 1
    names = [spellings[key].most_common(1)[0][0] for key in positions]
    if marks := [name for name in names if folded(name) in (*MISSING_MARKS, "none", "-")]:
        notes.append(f"Read as labels: {listing(marks)}. For none, leave the cell empty.")
    return Y[text_of_row], names
