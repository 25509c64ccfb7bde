from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from boostseq import MLkNN, NotApplicableError
from boostseq.methods.adaptation import neighbours


def literal_posteriors(X, Y, X_new, k, smoothing):
    """The paper's algorithm on whole numbers, with exact distances, so that ties are real."""
    ranges = (X.max(axis=0) - X.min(axis=0)).tolist()

    def counts_near(x, skip=None):
        def distance(row):
            gaps = zip((X[row] - x).tolist(), ranges, strict=True)
            return sum(Fraction(gap, width) ** 2 for gap, width in gaps if width)

        return Y[sorted((row for row in range(len(X)) if row != skip), key=distance)[:k]].sum(0)

    counts = np.array([counts_near(x, skip=row) for row, x in enumerate(X)])
    posteriors = np.zeros((len(X_new), Y.shape[1]))
    for row, x in enumerate(X_new):
        for label, count in enumerate(counts_near(x)):
            joint = []
            for state in (0, 1):
                seen = counts[Y[:, label] == state, label]
                prior = (smoothing + len(seen)) / (2 * smoothing + len(X))
                likelihood = (smoothing + np.sum(seen == count)) / (smoothing * (k + 1) + len(seen))
                joint.append(prior * likelihood)
            posteriors[row, label] = joint[1] / sum(joint)
    return posteriors


@given(st.integers(0, 999), st.integers(1, 8), st.integers(9, 40), st.sampled_from([0.5, 1]))
def test_equals_the_literal_algorithm_with_ties_and_duplicates(seed, k, n_rows, smoothing):
    rng = np.random.default_rng(seed)
    X, X_new = rng.integers(0, [2, 4, 4, 1], (n_rows, 4)), rng.integers(-1, 6, (5, 4))
    X[:, 2] += 10**9
    X_new[:, 2] += 10**9
    Y = rng.integers(0, 2, (n_rows, 3))
    expected = literal_posteriors(X, Y, X_new, k, smoothing)
    dense, from_sparse = (
        MLkNN(k, smoothing).fit(form(X), Y).predict_proba(form(X_new))
        for form in (np.asarray, sparse.csr_array)
    )
    assert_allclose(dense, expected, rtol=1e-12)
    assert_array_equal(from_sparse, dense)


@pytest.mark.parametrize(("name", "loss"), [("emotions", 0.2087), ("yeast", 0.1980)])
def test_reproduces_mulans_hamming_loss(benchmark_set, name, loss):
    data = benchmark_set(name)
    cut = data.n_train
    predicted = MLkNN().fit(data.X[:cut], data.Y[:cut]).predict(data.X[cut:])
    assert np.mean(predicted != data.Y[cut:]) == pytest.approx(loss, abs=5e-5)


def test_too_few_rows_name_k():
    with pytest.raises(NotApplicableError, match="k=10 needs at least 11 training rows"):
        MLkNN().fit(np.eye(10), np.eye(10))


@pytest.mark.parametrize("n_features", [3, 20], ids=["tree", "screen"])
@pytest.mark.parametrize("decimals", [1, 9], ids=["ties", "no-ties"])
def test_the_searches_for_many_rows_find_the_same_neighbours(n_features, decimals, monkeypatch):
    values = np.random.default_rng(0).random((900, n_features)).round(decimals)
    known, queries = sparse.csr_array(values[:600]), sparse.csr_array(values[550:])
    expected = [neighbours.nearest_rows(known, asked, 7) for asked in (None, queries)]
    monkeypatch.setattr(neighbours, "_MANY_PAIRS", 0)
    for asked, plain in zip((None, queries), expected, strict=True):
        assert np.array_equal(neighbours.nearest_rows(known, asked, 7), plain)
