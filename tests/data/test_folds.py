import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.sparse import csr_array
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GroupKFold, TimeSeriesSplit, cross_val_score

from boostseq import InputError
from boostseq.data.folds import make_folds
from boostseq.data.protocols import PROTOCOLS

RNG = np.random.default_rng(0)
Y = (RNG.random((600, 12)) < np.geomspace(0.02, 0.4, 12)).astype(np.int8)


def rows_tested(folds):
    return [fold.test.tolist() for fold in folds]


@given(
    arrays(
        np.int8,
        array_shapes(min_dims=2, max_dims=2, min_side=5, max_side=30),
        elements=st.integers(0, 1),
    ),
    st.integers(2, 5),
    st.booleans(),
)
def test_each_row_is_tested_once_in_folds_of_equal_size(Y, k, stratify):
    folds = make_folds(Y, folds=k, stratify=stratify)
    everything = list(range(len(Y)))
    assert sorted(np.concatenate([fold.test for fold in folds])) == everything
    assert all(sorted([*fold.train, *fold.test]) == everything for fold in folds)
    assert np.ptp([len(fold.test) for fold in folds]) <= 1


def test_stratification_spreads_labels_far_better_than_shuffling():
    def counts(stratify):
        return np.array([Y[fold.test].sum(axis=0) for fold in make_folds(Y, stratify=stratify)])

    assert np.ptp(counts(True)[:, Y.sum(axis=0).argmin()]) <= 1
    assert counts(True).std(axis=0).mean() < counts(False).std(axis=0).mean() / 2


@pytest.mark.parametrize("stratify", [True, False])
def test_the_seed_decides_and_repeats_extend(stratify):
    once = rows_tested(make_folds(Y, folds=3, stratify=stratify))
    twice = make_folds(Y, folds=3, repeats=2, stratify=stratify)
    assert [fold.repeat for fold in twice] == [0, 0, 0, 1, 1, 1]
    assert rows_tested(twice[:3]) == once != rows_tested(twice[3:])
    other_seed = rows_tested(make_folds(Y, folds=3, seed=1, stratify=stratify))
    assert other_seed not in (once, rows_tested(twice[3:]))


def test_a_holdout_takes_its_share_of_rows_and_of_each_label():
    folds = make_folds(Y, protocol="holdout", test_size=0.2, repeats=2)
    assert [(len(fold.train), len(fold.test)) for fold in folds] == [(480, 120)] * 2
    np.testing.assert_allclose(Y[folds[0].test].sum(axis=0), 0.2 * Y.sum(axis=0), atol=2)


def test_the_standard_split_is_one_fold():
    (fold,) = make_folds(Y, protocol="standard_split", n_train=400, repeats=3)
    assert (fold.train.tolist(), fold.test.tolist()) == ([*range(400)], [*range(400, 600)])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"protocol": "standard_split"}, "train and a test part"),
        ({"protocol": "hold_out"}, "Did you mean 'holdout'"),
        ({"folds": 601}, "only 600 rows"),
        ({"folds": 1}, "folds"),
        ({"repeats": 0}, "repeats"),
        ({"seed": -1}, "seed"),
        ({"protocol": "holdout", "test_size": 20}, "test_size"),
    ],
)
def test_impossible_splits_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        make_folds(Y, **settings)


def _noise(n_rows, seed=0):
    return (np.random.default_rng(seed).random((n_rows, 4)) < [0.5, 0.3, 0.1, 0.05]).astype(np.int8)


def _tested(folds):
    return [fold.test.tolist() for fold in folds]


def test_folds_are_a_cv_for_scikit_learn_and_take_any_matrix():
    Y = _noise(40)
    folds = make_folds(Y, folds=4)
    scores = cross_val_score(DummyClassifier(), Y, Y, cv=folds, scoring=lambda _, X, Y: Y.sum())
    assert scores.tolist() == [Y[fold.test].sum() for fold in folds]
    for same in (csr_array(Y), Y.astype(bool), Y.tolist(), Y.astype(np.float32)):
        assert _tested(make_folds(same, folds=4)) == _tested(folds)


@pytest.mark.parametrize("seed", range(5))
def test_groups_stay_whole_in_balanced_stratified_folds(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(150, size=900)
    Y = _noise(150, seed)[groups]
    folds = make_folds(Y, folds=5, repeats=2, seed=seed, groups=[f"p{g}" for g in groups])
    assert sorted(np.concatenate(_tested(folds[:5]))) == list(range(900))
    assert sorted(_tested(folds[:5])) != sorted(_tested(folds[5:]))
    held_out = make_folds(Y, protocol="holdout", groups=groups, seed=seed)
    for train, test in [*folds, *held_out]:
        assert not set(groups[train]) & set(groups[test])
        assert abs(len(test) - 180) <= 9
    peer = GroupKFold(5).split(Y, groups=groups)
    ours, theirs = (np.std([Y[test].mean(0) for _, test in f], 0).sum() for f in (folds, peer))
    assert ours < theirs / 2


def test_no_side_is_empty_however_uneven_the_groups():
    groups = [0] * 97 + [1, 2, 3]
    assert sorted(map(len, _tested(make_folds(_noise(100), folds=4, groups=groups)))) == [
        1,
        1,
        1,
        97,
    ]
    (fold,) = make_folds(_noise(100), protocol="holdout", test_size=0.01, groups=[0, 1] * 50)
    assert len(fold.test) == 50


def test_distinct_times_split_like_scikit_learns_time_series():
    times = np.random.default_rng(0).permutation(60)
    folds = make_folds(_noise(60), folds=5, times=times)
    for fold, (train, test) in zip(folds, TimeSeriesSplit(5).split(times), strict=True):
        assert sorted(times[fold.train]) == train.tolist()
        assert sorted(times[fold.test]) == test.tolist()
    (fold,) = make_folds(_noise(60), protocol="holdout", times=times)
    assert sorted(times[fold.test]) == list(range(48, 60))


@pytest.mark.parametrize("counts", [[50, 1, 1, 1], [1, 1, 1, 50], [3, 40, 2, 1, 9]])
def test_equal_times_stay_together(counts):
    times = np.repeat(np.arange(len(counts)), counts)
    folds = make_folds(_noise(len(times)), folds=3, times=times)
    assert len(folds) == 3
    for train, test in folds:
        assert train.tolist() == np.flatnonzero(times < times[test].min()).tolist() != []
    assert folds[-1].test[-1] == len(times) - 1


def test_given_folds_are_used_as_they_are():
    assert _tested(make_folds(_noise(5), given_folds=[1, 0, 1, 2, 0])) == [[1, 4], [0, 2], [3]]
    (fold,) = make_folds(_noise(4), given_folds=[-1, 0, -1, 0])
    assert (fold.train.tolist(), fold.test.tolist()) == ([0, 2], [1, 3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"Y": [[0, 2]] * 4}, r"only 0 and 1, but Y\[0, 1\] is 2"),
        ({"Y": [[np.nan]] * 4}, "only 0 and 1"),
        ({"Y": [["a"]] * 4}, "only 0 and 1"),
        ({"Y": [0, 1, 0, 1]}, "rows by labels"),
        ({"groups": [1, 1, 2, 2], "folds": 3}, "at least 3 groups, but the rows have 2"),
        ({"groups": [1, 2]}, "one value for each of 4 rows"),
        ({"groups": ["a", None, "b", "b"]}, "missing values"),
        ({"times": [1, 2, np.nan, 3]}, "no value for row 2"),
        ({"times": [1, 1, 2, 2]}, "at least 3 different times"),
        ({"times": [1, 2, 3, 4], "repeats": 2}, "Set repeats to 1"),
        ({"given_folds": [0, 1, 0, 1], "repeats": 2}, "Set repeats to 1"),
        ({"given_folds": [0, 0, 0, 0]}, "one part"),
        ({"groups": [1, 2, 3, 4], "times": [1, 2, 3, 4]}, "only one of groups and times"),
        ({"groups": [1, 2, 2, 3], "protocol": "standard_split", "n_train": 2}, "in both"),
        ({"times": [1, 2, 2, 3], "protocol": "standard_split", "n_train": 2}, "not all later"),
    ],
)
def test_impossible_splits_name_their_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        make_folds(**{"Y": _noise(4), "folds": 2, **arguments})


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_protocol_knows_its_fold_count_and_the_keys_that_matter(name):
    Y, protocol = _noise(30), PROTOCOLS[name]
    splitting = {"folds": 3, "repeats": 2, "seed": 0, "stratify": True, "test_size": 0.2}
    others = {"folds": 4, "repeats": 1, "seed": 1, "stratify": False, "test_size": 0.5}
    folds = _tested(make_folds(Y, protocol=name, n_train=20, **splitting))
    assert len(folds) == protocol.n_folds({key: splitting[key] for key in protocol.keys})
    for key, value in others.items():
        changed = _tested(make_folds(Y, protocol=name, n_train=20, **splitting | {key: value}))
        assert (changed != folds) == (key in protocol.keys)
