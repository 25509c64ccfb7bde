"""A sparse logistic model per label, for labels that hang on a few features such as keywords."""

import numpy as np
from scipy import sparse

from boostseq.arrays import Array, Labels
from boostseq.kernels.compilation import kernel

_SCREENED = 40
_FOLDS = 5
# Beyond these, the rarest labels get only their frequency: each model costs a pass over the rows.
_MOST_LABELS = 500
_L1, _L2 = 0.5, 0.05
_NEWTON_STEPS, _SWEEPS = 10, 30


@kernel
def _descend(hessian: Array, gradient: Array, weights: Array) -> None:
    """One proximal Newton step by coordinates. The last weight is the unpenalised intercept."""
    start = weights.copy()
    for _ in range(_SWEEPS):
        for j in range(len(weights)):
            l1, l2 = (_L1, _L2) if j < len(weights) - 1 else (0.0, 1e-6)
            pull = hessian[j, j] * weights[j] - gradient[j]
            weight = np.sign(pull) * max(abs(pull) - l1, 0.0) / (hessian[j, j] + l2)
            # Far from the optimum, a full step overshoots on rare labels.
            weight = min(max(weight, start[j] - 1.5), start[j] + 1.5)
            for i in range(len(weights)):
                gradient[i] += hessian[j, i] * (weight - weights[j])
            weights[j] = weight


def _frequency_log_odds(labels: Array) -> Array:
    present = labels.sum(axis=0)
    return np.log((present + 0.5) / (len(labels) - present + 0.5))


def _fit_label(columns: Array, y: Array) -> Array:
    """Return elastic-net logistic weights for `columns` (features by rows), then the intercept."""
    centre = columns.mean(axis=1)
    design = np.vstack([columns - centre[:, np.newaxis], np.ones_like(y)])
    weights = np.zeros(len(design))
    weights[-1] = _frequency_log_odds(y)
    for _ in range(_NEWTON_STEPS if 0 < y.sum() < len(y) else 0):
        p = 1 / (1 + np.exp(-np.clip(weights.astype(np.float32) @ design, -15, 15)))
        weighted, before = design * np.sqrt(p * (1 - p)), weights.copy()
        _descend((weighted @ weighted.T).astype(float), (design @ (p - y)).astype(float), weights)
        if np.abs(weights - before).max() < 0.05:
            break
    return np.append(weights[:-1], weights[-1] - weights[:-1] @ centre)


class KeywordModel:
    """Each label's model sees the features most correlated with it, and is fitted in five folds.

    New rows get the mean of the folds' log-odds.
    """

    def fit(self, cells: sparse.csr_array, Y: Labels, random: np.random.Generator) -> Array:
        """Return each row's log-odds from the fold that left it out of screening and fitting."""
        n, d = cells.shape
        fold_of_row = random.permutation(n) % _FOLDS
        held_out = np.zeros(Y.shape)
        self._weights = np.zeros((d + 1, Y.shape[1]))
        modelled = np.sort(np.argsort(-Y.sum(axis=0), kind="stable")[:_MOST_LABELS])
        for fold in range(_FOLDS):
            held = (fold_of_row == fold) & (n > 1)
            columns, labels = cells[~held].T.tocsr(), Y[~held].take(modelled, 1).astype(np.float32)
            variances = columns.power(2).mean(axis=1) - columns.mean(axis=1) ** 2
            strength = np.abs(columns @ (labels - labels.mean(axis=0)))
            # The added constant keeps words that occur once from crowding out the rest.
            strength /= np.sqrt(np.maximum(variances, 0))[:, np.newaxis] + 0.02
            weights = np.zeros_like(self._weights)
            weights[-1] = _frequency_log_odds(Y[~held])
            for place, y in enumerate(np.ascontiguousarray(labels.T)):
                kept = np.argsort(-strength[:, place], kind="stable")[:_SCREENED]
                fitted = _fit_label(columns[kept].toarray(), y)
                weights[np.append(kept, d), modelled[place]] = fitted
            held_out[held] = cells[held] @ weights[:-1] + weights[-1]
            self._weights += weights / _FOLDS
        return held_out

    def predict(self, cells: sparse.csr_array) -> Array:
        """Return rows by labels of log-odds."""
        return cells @ self._weights[:-1] + self._weights[-1]
