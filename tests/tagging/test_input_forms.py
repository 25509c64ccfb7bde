"""Rows and labels in the forms that come out of pandas and NumPy, and slips in giving them."""

from functools import cache

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import f1_score
from tickets import indicators, tickets

from boostseq import InputError, Tagger

FRAME, TAGS = tickets(40)
NEW, NEW_TAGS = tickets(12, seed=1)
LABELS = indicators(TAGS)
TRUTH = indicators(NEW_TAGS)


@cache
def fitted():
    return Tagger(tune=False).fit(FRAME, TAGS)


def test_lists_of_zeros_and_ones_are_judged_by_place():
    expected = f1_score(TRUTH, fitted().predict(NEW), average="micro")
    assert expected > 0.8
    assert fitted().score(NEW, TRUTH.to_numpy().tolist()) == pytest.approx(expected)


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist])
def test_unnamed_labels_of_another_width_are_refused(form):
    with pytest.raises(InputError, match="3 columns without names, but the model has 5"):
        fitted().evaluate(NEW, form(TRUTH.to_numpy()[:, :3]))


def test_a_model_of_numbered_labels_still_takes_a_wider_array():
    tagger = Tagger(tune=False).fit(FRAME, LABELS.to_numpy()[:, :4])
    assert [*tagger.evaluate(NEW, TRUTH.to_numpy()).unseen_labels] == [4]


def test_labels_named_by_floats_are_found_again():
    names = [1.0, 2.0, 3.0, 4.0, 5.0]
    tagger = Tagger(tune=False).fit(FRAME, LABELS.set_axis(names, axis=1))
    expected = f1_score(TRUTH, tagger.predict(NEW), average="micro")
    assert expected > 0.8
    assert tagger.score(NEW, TRUTH.set_axis(names, axis=1)) == pytest.approx(expected)


def test_a_row_of_a_frame_is_one_row():
    assert_frame_equal(
        fitted().decision_function(NEW.iloc[3]), fitted().decision_function(NEW[3:4])
    )
    of_text = Tagger(tune=False).fit(FRAME["body"], TAGS)
    assert len(of_text.predict(NEW["body"][:2].set_axis(["title", "body"]))) == 2


@pytest.mark.parametrize("form", [np.array, lambda names: TRUTH[names].columns])
def test_the_labels_to_explain_may_be_an_array_or_an_index(form):
    expected = fitted().explain(NEW[:1], labels=["bill", "vip"])
    assert_frame_equal(fitted().explain(NEW[:1], labels=form(["bill", "vip"])), expected)


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (lambda: Tagger().fit(FRAME, TAGS, validation=NEW), "pair of rows and their labels"),
        (lambda: Tagger().fit(FRAME, TAGS, validation=(NEW, TRUTH)), "in the same form"),
        (lambda: Tagger().fit(FRAME, LABELS, validation=(NEW, NEW_TAGS)), "in the same form"),
        (lambda: Tagger().fit(FRAME, 5), "tags for each row.* not int"),
        (lambda: fitted().evaluate(NEW, None), "tags for each row.* not NoneType"),
        (lambda: fitted().predict("charged twice"), "Put a single text in a list"),
    ],
)
def test_a_slip_names_its_cause(slip, cause):
    with pytest.raises(InputError, match=cause):
        slip()
