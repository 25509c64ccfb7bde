import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.svm import LinearSVC

from boostseq import LinearSVM

random = np.random.default_rng(0)
X = random.random((150, 40)) * (random.random((150, 40)) < 0.15)
# More labels than one pass over the rows takes.
Y = (X @ random.normal(size=(40, 35)) + random.normal(size=(150, 35)) > 0.5).astype(int)


def exact(features, y, C):
    return LinearSVC(C=C, tol=1e-8, max_iter=9999).fit(features, y).decision_function(features)


@pytest.mark.parametrize("C", [0.1, 3])
def test_without_emphasis_it_is_scikit_learns_svm(C):
    scores = LinearSVM(C=C, emphasis=0).fit(sparse.csr_array(X), Y).decision_function(X)
    assert_allclose(scores.T, [exact(X, y, C) for y in Y.T], atol=0.03)


def test_full_emphasis_scales_by_the_log_count_ratio():
    scores = LinearSVM(emphasis=1).fit(X, Y[:, :3]).decision_function(X)
    for y, ours in zip(Y.T, scores.T, strict=False):
        present = np.column_stack([X > 0, np.ones(len(X))])
        inside, outside = (present[y == side].sum(axis=0) + 1 for side in (1, 0))
        ratios = np.log(inside / inside.sum() / (outside / outside.sum()))[:-1]
        assert_allclose(ours, exact(X * ratios, y, 1), atol=0.03)


def test_a_measurements_unit_does_not_matter():
    ages = random.normal(50, 10, (150, 1))
    years, days = (np.hstack([X, ages * unit]) for unit in (1, 365))
    scores = [LinearSVM().fit(rows, ages > 55).decision_function(rows) for rows in (years, days)]
    assert_allclose(*scores, atol=0.01)
    assert ((scores[0] > 0) == (ages > 55)).mean() > 0.97
