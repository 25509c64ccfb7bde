import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mixed_tables import midpoints, mixed_table
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from boostseq import AdaBoostMH, AdaBoostMR
from boostseq.trees.binning import bin_features
from boostseq.trees.shared import screening as label_screening
from boostseq.trees.shared import threads as label_threads
from boostseq.trees.shared.histograms import find_gains
from boostseq.trees.shared.weights import LabelWeights

BOOSTERS = {
    "mh": AdaBoostMH,
    "discrete": lambda **settings: AdaBoostMH(votes="discrete", **settings),
    "mr": AdaBoostMR,
}
each_booster = pytest.mark.parametrize("booster", BOOSTERS.values(), ids=BOOSTERS)
problems = given(st.integers(0, 999), st.integers(8, 30), st.sampled_from([2, 3, 9, 18]))


def first_best_stump(X, gain):
    stumps = [(0, np.inf)] + [(j, t) for j in range(X.shape[1]) for t in midpoints(X[:, j])]
    gains = np.array([gain(X[:, column] > threshold) for column, threshold in stumps])
    column, threshold = stumps[np.argmax(gains >= gains.max() - 1e-9)]
    return column, threshold, (X[:, column] > threshold).astype(int)


def by_side(values, sides):
    return np.array([values[sides == side].sum(axis=0) for side in (0, 1)])


def literal_real_mh(X, Y, n_rounds):
    weights, smoothing = np.full(Y.shape, 1 / Y.size), 1 / Y.size

    def sums(sides):
        return by_side(weights * Y, sides), by_side(weights * (1 - Y), sides)

    for _ in range(n_rounds):
        *stump, sides = first_best_stump(X, lambda s: -2 * np.sqrt(np.multiply(*sums(s))).sum())
        present, absent = sums(sides)
        votes = 0.5 * np.log((present + smoothing) / (absent + smoothing))
        yield *stump, votes
        weights *= np.exp(-(2 * Y - 1) * votes[sides])
        weights /= weights.sum()


def best_signs(X, signed):
    *stump, sides = first_best_stump(X, lambda s: np.abs(by_side(signed, s)).sum())
    return stump, sides, np.where(by_side(signed, sides) > 1e-12, 1, -1)


def literal_discrete_mh(X, Y, n_rounds):
    weights, y = np.full(Y.shape, 1 / Y.size), 2 * Y - 1
    for _ in range(n_rounds):
        stump, sides, h = best_signs(X, weights * y)
        error = max(weights[h[sides] != y].sum(), 1e-10)
        alpha = 0.5 * np.log((1 - error) / error)
        yield *stump, alpha * h
        if error == 1e-10:
            return
        weights *= np.exp(-alpha * y * h[sides])
        weights /= weights.sum()


def literal_mr(X, Y, n_rounds):
    """With a weight for every (row, irrelevant label, relevant label)."""
    pairs = (1.0 - Y[:, :, None]) * Y[:, None, :]
    weights = pairs / pairs.sum(axis=(1, 2), keepdims=True).clip(min=1)
    for _ in range(n_rounds if pairs.any() else 0):
        weights /= weights.sum()
        stump, sides, h = best_signs(X, (weights.sum(axis=1) - weights.sum(axis=2)) / 2)
        leads = h[sides][:, None, :] - h[sides][:, :, None]
        r = min((weights * leads).sum() / 2, 1 - 2e-10)
        alpha = 0.5 * np.log((1 + r) / (1 - r))
        yield *stump, alpha * h
        if r == 1 - 2e-10:
            return
        weights *= np.exp(-0.5 * alpha * leads)


@pytest.mark.parametrize(
    ("name", "literal"),
    [("mh", literal_real_mh), ("discrete", literal_discrete_mh), ("mr", literal_mr)],
)
@problems
def test_equals_the_literal_formulas(name, literal, seed, n_rows, n_labels):
    X, Y = mixed_table(seed, n_rows, n_labels)
    rounds = list(literal(X, Y, 5))
    model = BOOSTERS[name](n_estimators=5).fit(X, Y)
    assert list(zip(model.columns_, model.thresholds_, strict=True)) == [r[:2] for r in rounds]
    X_new = mixed_table(seed + 1)[0]
    expected = sum(votes[(X_new[:, j] > t).astype(int)] for j, t, votes in rounds)
    shift = getattr(model, "threshold_", 0)
    assert_allclose(model.decision_function(X_new) + shift, expected, atol=1e-6)


def test_without_bins_every_threshold_is_tried():
    X, Y = mixed_table(0, n_rows=300)
    model = AdaBoostMH(n_estimators=4, max_bins=None).fit(X, Y)
    assert model.thresholds_.tolist() == [stump[1] for stump in literal_real_mh(X, Y, 4)]


@pytest.mark.parametrize("real_votes", [True, False])
@pytest.mark.parametrize("n_rows", [50, 11_000], ids=["one-chunk", "three-chunks"])
def test_screened_gains_stay_within_their_bound(n_rows, real_votes):
    rng = np.random.default_rng(0)
    X = np.hstack([rng.normal(size=(n_rows, 16)), rng.integers(1, 4, (n_rows, 2))])
    Y = (X[:, :17] + rng.normal(size=(n_rows, 17)) > 1).astype(np.int8)
    binned, columns = bin_features(X), np.arange(18)
    with label_threads.Threads(1) as threads:
        weights = LabelWeights(Y, *np.exp(3 * rng.normal(size=(2, n_rows))), threads)
    rows, (rough, exact) = label_screening.sort_rows(binned), np.zeros((2, len(binned.thresholds)))
    label_screening.screen_gains(binned, rows, columns, weights.rounded, real_votes, rough)
    histograms = np.zeros((2, 255, 8))
    find_gains(binned, columns, weights.blocks, weights.totals, real_votes, histograms, exact)
    bounds = np.repeat(label_screening.error_bounds(rows), binned.n_bins - 1)
    assert (np.abs(rough - exact) <= bounds).all()
    assert bounds.max() < 1e-3 < np.abs(exact).max()


def test_the_screen_does_not_change_the_model(monkeypatch):
    X, Y = mixed_table(3, n_rows=200)
    expected = AdaBoostMH(n_estimators=20).fit(X, Y)
    monkeypatch.setattr("boostseq.trees.shared.stumps.error_bounds", lambda rows: np.ones(4))
    assert_array_equal(AdaBoostMH(n_estimators=20).fit(X, Y).votes_, expected.votes_)


@each_booster
def test_threads_and_sparse_input_give_the_identical_model(booster, monkeypatch):
    monkeypatch.setattr(label_threads, "_LEAST_WORK", 1)
    X, Y = mixed_table(1, n_rows=200, n_labels=21)
    expected = booster(n_estimators=20).fit(X, Y)
    for rows, n_jobs in [(X, 2), (X, 5), (X, -1), (sparse.csr_array(X), None)]:
        model = booster(n_estimators=20, n_jobs=n_jobs).fit(rows, Y)
        assert_array_equal(model.votes_, expected.votes_)
        assert_array_equal(model.decision_function(rows), expected.decision_function(X))


@each_booster
def test_each_stage_equals_the_model_with_that_many_rounds(booster):
    (X, Y), X_new = mixed_table(2, n_rows=60), mixed_table(3)[0]
    model, rounds = booster(n_estimators=9).fit(X, Y), [1, 9, 4, 4]
    stages = model.staged_predict(X_new, rounds), model.staged_decision_function(X_new, rounds)
    for count, predicted, scores in zip(rounds, *stages, strict=True):
        expected = booster(n_estimators=count).fit(X, Y).predict_with_scores(X_new)
        assert_array_equal(predicted, expected[0])
        assert_array_equal(scores, expected[1])
    assert len(list(model.staged_predict(X_new))) == 9
    with pytest.raises(ValueError, match="rounds must be at least 1 and at most 9"):
        model.staged_predict(X_new, [10])


@pytest.mark.parametrize("name", ["discrete", "mr"])
def test_discrete_votes_stop_when_perfect_or_at_chance(name):
    Y = [[1, 0], [0, 1]]
    perfect = BOOSTERS[name](n_estimators=5).fit([[0], [1]], Y)
    assert len(perfect.votes_) == 1
    assert [stage.tolist() for stage in perfect.staged_predict([[0], [1]])] == [Y] * 5
    assert len(BOOSTERS[name]().fit([[1], [1]], Y).votes_) == 0


@each_booster
def test_many_rounds_on_separable_rows_stay_finite(booster):
    X, Y = np.arange(4.0)[:, None], np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1]])
    model = booster(n_estimators=3000).fit(X, Y)
    assert np.isfinite(model.votes_).all()
    assert (model.predict_ranking(X)[[0, 2, 3], 0] == [0, 1, 2]).all()
