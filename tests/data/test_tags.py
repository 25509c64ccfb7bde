# ruff: noqa: RUF001
import csv

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data_helpers import assert_mentions, refusal

from boostseq import load_dataset

NAMED = [[1, 1], [0, 0], [1, 0]]
VECTORS = [[1, 0, 1], [0, 0, 0], [0, 1, 0]]


def table(folder, cells):
    with (path := folder / "a.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([["x", "g"], *([2.5, cell] for cell in cells)])
    return path


def parquet(folder, cells):
    pq.write_table(pa.table({"x": [2.5] * len(cells), "g": cells}), path := folder / "a.parquet")
    return path


SPELLINGS = [
    ["<rock><pop>", "", "<pop>"],
    ["[rock][pop]", "", "[pop]"],
    ["|rock|pop|", "", "|pop|"],
    *([f"rock{mark}pop", "", "pop"] for mark in "、，；｜،؛\t"),
    ["rock，pop,pop", "", "pop"],
    ["[rock，pop]", "[]", "[pop]"],
    ["{'rock': 1, 'pop': 1}", "{'rock': 0, 'pop': 0}", "{'rock': False, 'pop': True}"],
    ['{"rock": true, "pop": "yes"}', "{}", '{"pop": 1.0}'],
    ['[{"id": 1, "name": "rock"}, {"id": 2, "name": "pop"}]', "[]", "{'id': 2, 'Name': 'pop'}"],
    ["'rock;pop'", "''", "'pop'"],
    ["b'rock;pop'", "b''", "b'pop'"],
    ["'rock', 'pop'", "", "'pop',"],
    ["\"['rock', 'pop']\"", '"[]"', r'"[\"pop\"]"'],
    ["[u'rock', b'pop']", "[None]", "('pop',)"],
    ["[b'rock' b'pop']", "()", "('pop')"],
    ["[np.str_('rock'), np.str_('pop')]", "[]", "np.str_('pop')"],
    ["array(['rock', 'pop'], dtype='<U4')", "array([], dtype=float64)", "list(['pop'])"],
    ["frozenset({'rock', 'pop'})", "frozenset()", "Index(['pop'], dtype='object')"],
]
FLAGS = [{"rock": 1, "pop": 1}, {"rock": 0, "pop": 0}, {"rock": 0, "pop": 1}]


@pytest.mark.parametrize(
    ("writer", "cells"),
    [
        *((table, cells) for cells in SPELLINGS),
        (parquet, SPELLINGS[0]),
        (parquet, FLAGS),
        (parquet, pa.array(FLAGS, pa.map_(pa.string(), pa.int8()))),
        (parquet, [[{"id": 1, "name": "rock"}, {"id": 2, "name": "pop"}], [], [{"name": "pop"}]]),
    ],
)
def test_spellings_of_the_same_tags(tmp_path, writer, cells):
    data = load_dataset(writer(tmp_path, cells), tags="g")
    assert (data.label_names, data.Y.tolist(), data.notes) == (["pop", "rock"], NAMED, ())


@pytest.mark.parametrize(
    ("writer", "cells"),
    [
        *((table, [str(np.array(row, kind)) for row in VECTORS]) for kind in (int, float, bool)),
        *((table, [mark.join(map(str, row)) for row in VECTORS]) for mark in ("", " ", ";", ",")),
        *((parquet, np.array(VECTORS, kind).tolist()) for kind in (int, float, bool)),
        (table, [*map(str, VECTORS)]),
        (table, ["tensor([1., 0., 1.])", "", "(0, 1, 0)"]),
        (table, ["[1, -1, 1]", "[-1, -1, -1]", "[-1, 1, -1]"]),
    ],
)
def test_a_vector_has_a_place_for_each_label(tmp_path, writer, cells):
    data = load_dataset(writer(tmp_path, cells), tags="g")
    assert (data.label_names, data.Y.tolist()) == (["g_0", "g_1", "g_2"], VECTORS)
    assert "0/1 vectors" in data.notes[0]


@pytest.mark.parametrize(
    ("writer", "cells", "names"),
    [
        (table, ["[0, 1]", "[1]", "[]"], ["0", "1"]),
        (table, ["0,1", "1,2"], ["0", "1", "2"]),
        (parquet, [[0, 7], [7, 1]], ["0", "1", "7"]),
        (table, ["250.0;401.9", "401.9;428.0"], ["250.0", "401.9", "428.0"]),
        (table, ["<b>x</b>;Level(1)", "it's"], ["<b>x</b>", "it's", "Level(1)"]),
        (table, ["东，西;南", "南"], ["东，西", "南"]),
        (table, ['{"/m/1": "Drama", "/m/2": "War"}'], ["/m/1", "/m/2"]),
    ],
)
def test_names_that_only_look_like_another_spelling(tmp_path, writer, cells, names):
    assert load_dataset(writer(tmp_path, cells), tags="g").label_names == names


@pytest.mark.parametrize(
    ("cells", "parts"),
    [
        (["[1, 0, 1]", "[1, 0]"], ["differ in length"]),
        (["[0.2, 0.9]", "[0.5, 0.1]"], ["scores"]),
        (["{'a': 1}", "{'a': 0.3}"], ["line 3", "other than 0/1"]),
        (["{'a': nan}"], ["line 2", "cannot be read"]),
        (["[{'label': 'a', 'score': 0.1}]"], ["scores"]),
        (["[{'id': 3}]"], ["none of the keys name"]),
        (["[['a', 0.9]]"], ["list of lists"]),
        (["['a', 'b', ...]"], ["cut short"]),
        (["['a' ... 'z']"], ["in full"]),
        (["['a', 'b"], ["never ends"]),
        (["ロック・ポップ"], ["tag_separator"]),
    ],
)
def test_what_is_no_list_of_tags_is_refused(tmp_path, cells, parts):
    assert_mentions(refusal(table(tmp_path, cells), tags="g"), "column 'g'", *parts)


@pytest.mark.parametrize(
    ("cells", "outcome"),
    [
        (["a+b", "b", "a"], "no row has two labels"),
        (["{'a': 'p', 'b': 'q'}", "{'a': 'z', 'b': 'q'}"], "every row has every label"),
        ([f"a;b+{n}" for n in range(30)], "30 rows have 31 labels"),
        (["['a|b', 'c']", "['c']"], "names keep a separator"),
    ],
)
def test_an_implausible_outcome_is_noted(tmp_path, cells, outcome):
    (note,) = load_dataset(table(tmp_path, cells), tags="g").notes
    assert_mentions(note, "may be misread", outcome)
