"""scikit-learn's `cross_val_predict` joins the folds' outputs by place, and drops their names."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from boostseq import InputError, LinearSVM, Tagger

TEXTS = ["my card is lost", "the fee is high"] * 6 + ["the fee is high", "what is the rate"] * 6
TAGS = [["card"], ["fee"]] * 6 + [["fee"], ["rate"]] * 6
CAUSE = r"different labels.*'card', 'rate'.*MultiLabelBinarizer"


@pytest.mark.parametrize(
    "tags",
    [TAGS, [tag for (tag,) in TAGS], [*TAGS[:-1], ["rate", "savings"]]],
    ids=["lists", "strings", "more in one fold"],
)
def test_folds_that_learnt_different_labels_are_not_joined(tags):
    with pytest.raises(InputError, match=CAUSE):
        cross_val_predict(Tagger(tune=False), TEXTS, tags, cv=KFold(2))


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function"])
def test_nor_are_they_if_the_tags_are_a_column_of_the_frame(method):
    frame = pd.DataFrame({"text": TEXTS, "topics": TAGS})
    tagger = Tagger(tune=False, text_columns=["text"], options={"tags": "topics"})
    with pytest.raises(InputError, match=CAUSE):
        cross_val_predict(tagger, frame, cv=KFold(2), method=method)


def test_nor_from_a_pipeline_that_is_pickled_as_for_another_process():
    def sent(value):
        return pickle.loads(pickle.dumps(value))

    pipeline = make_pipeline(Tagger(tune=False))
    fitted = [sent(clone(pipeline)).fit(TEXTS[n : n + 12], TAGS[n : n + 12]) for n in (0, 12)]
    with pytest.raises(InputError, match=CAUSE):
        np.concatenate([sent(each.predict(TEXTS)) for each in fitted])


def test_folds_that_learnt_the_same_labels_are_joined():
    folds = KFold(3, shuffle=True, random_state=0)
    found = cross_val_predict(Tagger(tune=False), TEXTS, TAGS, cv=folds)
    assert_array_equal(found, MultiLabelBinarizer().fit_transform(TAGS))


def test_the_remedy_gives_each_label_its_column():
    labels = MultiLabelBinarizer().fit_transform(TAGS)
    found = cross_val_predict(Tagger(tune=False), TEXTS, labels, cv=KFold(2))
    is_fee = labels[:, 1] == 1
    assert_array_equal(found[is_fee], labels[is_fee])


def test_a_clone_has_its_own_settings_and_its_frames_work_as_any_other():
    tagger = Tagger(method=LinearSVM(C=2), tune=False)
    first = clone(tagger).fit(TEXTS[:12], TAGS[:12])
    assert repr(first) == repr(tagger)
    assert first.method is not tagger.method
    found = first.predict(TEXTS)
    plain = tagger.fit(TEXTS[:12], TAGS[:12]).predict(TEXTS)
    assert type(plain) is pd.DataFrame
    assert found.equals(plain)
    assert_array_equal(np.argmax(found, axis=1), np.argmax(plain, axis=1))
    other = clone(tagger).fit(TEXTS[12:], TAGS[12:]).predict(TEXTS)
    assert_array_equal(np.concatenate([found, other], 1), pd.concat([found, other], axis=1))
