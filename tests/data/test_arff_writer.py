from xml.etree import ElementTree

import arff
import numpy as np
import pytest
from data_helpers import assert_holds
from scipy.sparse import csr_array, issparse

from boostseq import Dataset, load_dataset
from boostseq.data.formats.arff_writer import write_arff, write_label_xml

X = np.array([[0.1, np.nan, 3], [0, 0, 0], [-1e-300, 1 / 3, 1e22], [9, 9, 9]])
Y = np.array([[1, 0], [0, 0], [1, 1], [0, 1]], dtype=np.int8)
LABELS = ['it\'s <b> & "c"', "50% {é}, \\n"]


@pytest.mark.parametrize("layout", [np.array, csr_array])
@pytest.mark.parametrize("has_xml", [False, True], ids=["MEKA", "Mulan"])
def test_the_rows_come_back_exactly(tmp_path, layout, has_xml):
    data = Dataset("a: -C 1 'b'", layout(X), Y, ["?", "two\nlines", LABELS[0]], LABELS)
    write_arff(data, [2, 0], train := tmp_path / "a-train.arff")
    write_arff(data, np.array([1]), test := tmp_path / "a-test.arff")
    if has_xml:
        write_label_xml(data, tmp_path / "a.xml")
        found = ElementTree.parse(tmp_path / "a.xml").findall("{*}label")
        assert [label.get("name") for label in found] == LABELS
    back = load_dataset(train, test_path=test)
    assert_holds(back, X[[2, 0, 1]], Y[[2, 0, 1]])
    assert issparse(back.X) == issparse(data.X)
    assert (back.label_names, back.feature_names) == (LABELS, ["?", "two lines", LABELS[0] + "_"])


@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_another_reader_agrees(tmp_path, layout):
    write_arff(Dataset("a", layout(X), Y, ["p", "q r", "s"], ["t", "u"]), range(4), tmp_path / "a")
    read = arff.loads((tmp_path / "a").read_text())
    assert read["relation"] == "a: -C 2"
    assert read["attributes"][1:4] == [("u", ["0", "1"]), ("p", "NUMERIC"), ("q r", "NUMERIC")]
    np.testing.assert_array_equal(np.array(read["data"], dtype=float), np.c_[Y, X])
