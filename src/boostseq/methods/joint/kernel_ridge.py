"""Kernel ridge regression on landmarks, whose leave-one-out predictions have a closed form."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve, cholesky, solve_triangular
from sklearn.utils import gen_batches

from boostseq.arrays import Array, Features, Labels
from boostseq.methods.joint.distances import Anchors, Scaler

_PENALTIES = (0.1, 0.3, 1.0, 3.0)
_PENALTY_ROWS = 1000
# Keeps the landmarks' kernel matrix positive definite in float32, also with repeated rows.
_JITTER = 3e-3


class SetRidge:
    """Regresses the indicator of each label set on an RBF kernel (Nystroem's approximation).

    The fit is linear in its targets, so summing over the sets that hold a label gives that
    label's own regression. The penalty is the one with the least leave-one-out error on those.
    Predictions shrink towards the sets' frequencies. `gamma` is in units of one over the mean
    squared distance.
    """

    def __init__(self, gamma: float) -> None:
        self._gamma = gamma

    def fit(
        self,
        X: Features,
        sets: Labels,
        set_of_row: Array,
        landmarks: Array,
        checked: Array,
    ) -> Array:
        """Return the leave-one-out predictions for the rows `checked`, rows by sets."""
        self._scaler = Scaler(X)
        scaled = self._scaler(X)
        self._landmarks = Anchors(scaled[landmarks])
        n = len(set_of_row)
        indicators = sparse.eye_array(len(sets), dtype=np.float32, format="csr")[set_of_row]
        self._prior = (np.bincount(set_of_row, minlength=len(sets)) / n).astype(np.float32)
        among_landmarks = self._kernel(scaled[landmarks])
        np.fill_diagonal(among_landmarks, 1)
        root, _ = _factor(among_landmarks, _JITTER)

        gram, moments = np.zeros_like(root), np.zeros((len(root), len(sets)), np.float32)
        for batch in gen_batches(n, 4096):
            features = _solve(root, self._kernel(scaled[batch]).T)
            gram += features @ features.T
            moments += features @ indicators[batch]
        totals = moments.sum(axis=1)
        moments -= np.outer(totals, self._prior)

        features = _solve(root, self._kernel(scaled[checked]).T)
        labels = sets.astype(np.float32)
        truth = labels[set_of_row[checked[:_PENALTY_ROWS]]] - self._prior @ labels
        label_moments, sample, least = moments @ labels, features[:, :_PENALTY_ROWS], np.inf
        for penalty in _PENALTIES:
            tried, penalty = _factor(gram, penalty)
            whitened = _solve(tried, sample)
            residuals = truth - whitened.T @ _solve(tried, label_moments)
            error = np.mean((residuals / _slack(whitened)) ** 2)
            if error > least:
                break
            least, factor, self.penalty = error, tried, penalty
        slack = _slack(_solve(factor, features))

        weights = cho_solve((factor, True), moments, check_finite=False)
        self._weights = solve_triangular(root, weights, lower=True, trans="T", check_finite=False)
        own = indicators[checked].toarray() - self._prior
        held_out = self._prior + own - (own - features.T @ weights) / slack
        # The row is in the frequencies too, which fill in for what the other rows do not explain.
        explained = features.T @ cho_solve((factor, True), totals, check_finite=False)
        return held_out - (1 - explained[:, np.newaxis]) / slack * own / max(n - 1, 1)

    def predict(self, X: Features) -> Array:
        """Return rows by sets."""
        # In float32, rounding would make a row's result depend on the rows around it.
        return self._kernel(self._scaler(X).astype(float)) @ self._weights + self._prior

    def _kernel(self, scaled: Any) -> Array:
        distances = self._landmarks.squared_distances(scaled)
        # The floor keeps slow denormal numbers out of the products that follow.
        return np.exp(np.maximum(-self._gamma * distances, -15))


def _factor(matrix: Array, ridge: float) -> tuple[Array, float]:
    """Return the Cholesky factor of matrix + ridge * I, and the ridge, raised if rounding asks."""
    shifted = matrix.copy()
    np.fill_diagonal(shifted, matrix.diagonal() + ridge)
    try:
        return cholesky(shifted, lower=True, overwrite_a=True), ridge
    except np.linalg.LinAlgError:
        return _factor(matrix, 4 * ridge)


def _slack(whitened: Array) -> Array:
    """One less each row's leverage: a residual divided by this is the leave-one-out residual."""
    return np.maximum(1 - np.einsum("ij,ij->j", whitened, whitened), 1e-3)[:, np.newaxis]


def _solve(lower: Array, right: Array) -> Array:
    return solve_triangular(lower, right, lower=True, check_finite=False)
