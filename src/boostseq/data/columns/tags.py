"""Labels written as one column of tags, such as `rock;pop`."""
# ruff: noqa: RUF001

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from boostseq.arrays import Array, Labels
from boostseq.data.columns.tag_cells import Tags, listed, unwrapped, vector
from boostseq.data.limits import Limits
from boostseq.data.names import MISSING_MARKS, excerpt, folded, listing, tidy
from boostseq.data.table import Table
from boostseq.errors import InputError

# The first kind of mark that occurs separates the tags. One of the last may be part of a name.
_KINDS_OF_MARK = (";|,\n", "\t、", " /・")
_OTHER_SCRIPTS = str.maketrans("，﹐،；؛｜､", ",,,;;|、")
# Stack Exchange's <a><b>, and the like.
_ENCLOSED = re.compile(r"<([^<>]++)>|\[([^\[\]]++)\]")
_LEFTOVER = re.compile(r"""[;|,、]|><|\]\[|^['"\[{]|['"\]}]$""")


def _find_separator(texts: list[str], where: str) -> str:
    for marks in _KINDS_OF_MARK:
        examples = {m: text for m in marks if (text := next((t for t in texts if m in t), None))}
        if len(examples) == 1 and marks != _KINDS_OF_MARK[-1]:
            return next(iter(examples))
        if examples:
            shown = " and ".join(dict.fromkeys(map(excerpt, examples.values())))
            raise InputError(
                f"{where}: cannot tell what separates the tags in {shown}. "
                "Give the option tag_separator, such as ';' or 'space'."
            )
    return ";"


def _split(texts: list[str], separator: str | None, where: str) -> list[list[str]]:
    """The tags of the cells that are no lists."""
    if separator is None:
        if not any(_ENCLOSED.sub("", text).strip() for text in texts):
            enclosed = [[a or b for a, b in _ENCLOSED.findall(text)] for text in texts]
            if any(len(tags) > 1 for tags in enclosed):
                return enclosed
        # Beside semicolons, a full-width comma is part of a name. Beside commas, it is one more.
        usual = {mark for text in texts for mark in _KINDS_OF_MARK[0] if mark in text}
        twins = {code: to for code, to in _OTHER_SCRIPTS.items() if not usual or chr(to) in usual}
        texts = [text.translate(twins) for text in texts]
        separator = _find_separator(texts, where)
    return [[*map(unwrapped, text.split(separator))] for text in texts]


def _as_vectors(texts: list[str], where: str) -> Labels | None:
    """A row for each text, if the column has a 0 or 1 for every label instead of their names."""
    filled = [text for text in texts if text.strip("[](){} ")]
    are_bits = len({*map(len, filled)}) == 1 and any(text.startswith("0") for text in filled)
    vectors = {}
    for text in filled:
        values = vector(" ".join(text) if are_bits and not text.strip("01") else text)
        if values is None or min(values) < -1 or max(values) > 1:
            return None
        vectors[text] = values
    lengths, seen = {*map(len, vectors.values())}, {v for row in vectors.values() for v in row}
    repeats = any(len(set(row)) < len(row) for row in vectors.values())
    if max(lengths, default=0) < 2:
        return None
    if not (seen <= {0, 1} or seen <= {-1, 1}):
        if len(lengths) > 1:
            return None
        raise InputError(f"{where}: {excerpt(filled[0])} starts a column of scores, not of labels.")
    if not repeats and (len(lengths) > 1 or len(filled) < len(texts)):
        return None  # The labels are named 0 and 1.
    if len(lengths) > 1:
        short, long = (excerpt(pick(filled, key=lambda t: len(vectors[t]))) for pick in (min, max))
        raise InputError(f"{where}: the 0/1 vectors {short} and {long} differ in length.")
    none = [0.0] * lengths.pop()
    return (np.array([vectors.get(text, none) for text in texts]) == 1).view(np.int8)


def _as_matrix(
    cells: list[Tags], counts: Array, limits: Limits, where: str
) -> tuple[Labels, list[str]]:
    """Tags that differ only in case or spacing are one label, under its commonest spelling."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for tags, count in zip(cells, counts, strict=True):
        for tag in filter(None, (tidy(tag) for tag, _ in tags)):
            spellings[tag.casefold()][tag] += count
    if not spellings:
        raise InputError(f"{where}: there are no tags in it.")
    limits.check("max_cells", max(len(cells), counts.sum()) * len(spellings), where, "label values")
    positions = {key: position for position, key in enumerate(sorted(spellings))}
    Y = np.zeros((len(cells), len(positions)), dtype=np.int8)
    for row, tags in zip(Y, cells, strict=True):
        row[[positions[key] for tag, applies in tags if applies and (key := folded(tag))]] = 1
    return Y, [spellings[key].most_common(1)[0][0] for key in positions]


def _doubts(Y: Labels, names: list[str], column: str) -> Iterator[str]:
    """Outcomes that a spelling we do not know would give, and that real labels seldom do."""
    if marks := [name for name in names if folded(name) in (*MISSING_MARKS, "none", "-")]:
        yield f"Read as labels: {listing(marks)}. For none, leave the cell empty."
    n_rows, n_labels = Y.shape
    odd = [name for name in names if _LEFTOVER.search(name.translate(_OTHER_SCRIPTS))]
    outcomes = {
        "no row has two labels": Y.sum(axis=1).max() < 2,
        "every row has every label": n_rows > 1 and n_labels > 1 and Y.all(),
        f"{n_rows} rows have {n_labels} labels, most of which occur once": (
            20 <= n_rows <= 2 * n_labels and (Y.sum(axis=0) == 1).mean() > 0.8
        ),
        "names keep a separator, bracket or quote": odd,
    }
    if found := [outcome for outcome, holds in outcomes.items() if holds]:
        yield (
            f"The tags in column {excerpt(column)} may be misread: {'; '.join(found)}. Labels "
            f"include {listing((odd or names)[:4])}. If so, give the option tag_separator."
        )


def tag_matrix(
    tables: Sequence[Table], name: str, separator: str | None, limits: Limits, notes: list[str]
) -> tuple[Labels, list[str]]:
    """The labels of all rows of `tables`, and their names, sorted or by place in a vector."""
    where = f"{tables[0].path}, column {excerpt(name)}"
    texts: list[str] = []
    lists: list[Tags | None] = []
    codes = []
    for table in tables:
        cells = table.cells(name).astype(np.intp)
        codes.append(cells + len(texts))
        for code, text in enumerate(table.column(name).categories or ()):
            try:
                # The rows of "?" have been left out by now.
                texts.append("" if text == "?" else unwrapped(text))
                lists.append(listed(texts[-1]))
            except ValueError as error:
                raise table.error(int(np.argmax(cells == code)), name, f"{error}.") from error
    text_of_row = np.concatenate(codes)
    if (Y := _as_vectors(texts, where)) is not None:
        limits.check("max_cells", len(text_of_row) * Y.shape[1], where, "label values")
        names = [f"{name}_{place}" for place in range(Y.shape[1])]
        notes.append(
            f"Column {excerpt(name)} is read as 0/1 vectors of the labels {listing(names)}."
        )
        return Y[text_of_row], names
    plain = [text for text, tags in zip(texts, lists, strict=True) if tags is None]
    split = ([(tag, True) for tag in tags] for tags in _split(plain, separator, where))
    tags_of_text = [next(split) if tags is None else tags for tags in lists]
    counts = np.bincount(text_of_row, minlength=len(texts))
    Y, names = _as_matrix(tags_of_text, counts, limits, where)
    notes += _doubts(Y := Y[text_of_row], names, name)
    return Y, names
