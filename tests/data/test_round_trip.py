"""Other libraries write random data, and the readers must return it exactly."""

from contextlib import suppress
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pytest
from data_helpers import assert_holds, write
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import coo_matrix
from sklearn.datasets import dump_svmlight_file

from boostseq import InputError, load_dataset
from boostseq.data.formats.contents import Contents
from boostseq.data.limits import Limits
from boostseq.data.options import LoadOptions

NUMBERS = st.floats(allow_infinity=False, allow_nan=False) | st.sampled_from([0.0, 1.234, np.nan])
NAMES = st.text("abé,;'\"%{}=<>|/# ", max_size=5).map(lambda text: " ".join(f"x{text}z".split()))


@st.composite
def data_sets(draw, numbers=NUMBERS, names=NAMES):
    rows, features, labels = (draw(st.integers(1, most)) for most in (6, 4, 3))
    X = draw(arrays(float, (rows, features), elements=numbers))
    Y = draw(arrays(np.int8, (rows, labels), elements=st.integers(0, 1)))
    return X, Y, [f"{draw(names)}{column}" for column in range(features + labels)]


def assert_read_back(path, X, Y, names, **options):
    data = load_dataset(path, last_labels=Y.shape[1], **options)
    assert_holds(data, X, Y)
    assert data.feature_names + data.label_names == names


def frame(X, Y, names):
    return pd.concat(map(pd.DataFrame, (X, Y)), axis=1).set_axis(names, axis=1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trip")


@settings(max_examples=100)
@given(
    data_sets(),
    st.sampled_from([",.", ";,", ";.", "\t.", "\t,"]),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_csv(folder, data, marks, encoding):
    separator, decimal = marks
    path = folder / "a.csv.gz"
    frame(*data).to_csv(path, index=False, sep=separator, decimal=decimal, encoding=encoding)
    assert_read_back(path, *data, decimal=decimal)


@given(data_sets())
def test_parquet(folder, data):
    frame(*data).to_parquet(folder / "a.parquet")
    assert_read_back(folder / "a.parquet", *data)


# A workbook holds 16 digits.
@given(data_sets(NUMBERS.map(lambda value: float(f"{value / 2:.15g}"))))
def test_xlsx(folder, data):
    frame(*data).to_excel(folder / "a.xlsx", index=False)
    assert_read_back(folder / "a.xlsx", *data)


# liac-arff does not escape quotes in names.
@given(data_sets(names=NAMES.filter(lambda name: not {*"'\""} & {*name})), st.booleans())
def test_arff(folder, data, sparse):
    X, Y, names = data
    cells = np.hstack([X, Y])
    rows = [{i: v for i, v in enumerate(row) if v} for row in cells.tolist()] if sparse else cells
    text = arff.dumps({"relation": "r", "attributes": [(n, "REAL") for n in names], "data": rows})
    assert_read_back(write(folder / "a.arff", text), *data)


@given(data_sets(st.integers(-99, 99).map(lambda value: value / 8)))
def test_libsvm(folder, data):
    X, Y, _ = data
    X[0], Y[0] = 1, 1  # The format does not record columns that are all zero.
    dump_svmlight_file(coo_matrix(X).tocsr(), Y, str(folder / "a.svm"), multilabel=True)
    assert_holds(load_dataset(folder / "a.svm"), X, Y)


SAMPLES = {
    "csv": "id,x,key,day,y\na,1.5,b,2024-01-02,1\nb,2,c,2024-03-04,0\n",
    "arff": "@relation r\n@attribute x real\n@attribute y {0,1}\n@data\n1,0\n{0 2,1 1}\n",
    "svm": "2 3 2\n0,1 0:1 2:0.5\n1 1:2\n",
}


@settings(max_examples=300)
@given(
    st.sampled_from(list(SAMPLES)),
    st.lists(
        st.tuples(
            st.integers(0, 70), st.integers(0, 9), st.text(",;:'\"{}%#?\\\n\t -.e19é\0", max_size=3)
        ),
        max_size=4,
    ),
)
def test_a_damaged_file_loads_or_is_refused_without_a_traceback(folder, suffix, edits):
    text = SAMPLES[suffix]
    for position, length, inserted in edits:
        text = text[:position] + inserted + text[position + length :]
    with suppress(InputError):
        options = {} if suffix == "svm" else {"last_labels": 1}
        data = load_dataset(write(folder / f"a.{suffix}", text), **options)
        assert data.X.shape == (len(data.Y), len(data.feature_names))


@settings(max_examples=200)
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\ufeff\0"), min_size=1),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_unicode_text_is_never_taken_for_a_code_page(text, encoding):
    content = text.encode(encoding)
    assert content.decode(Contents(Path("a"), content, LoadOptions(), Limits()).encoding) == text
