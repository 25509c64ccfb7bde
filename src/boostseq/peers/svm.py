"""Binary relevance and label powerset over an RBF SVM, on one precomputed kernel matrix."""

import warnings

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.svm import SVC

from boostseq.arrays import Array, Features, Floats, Labels
from boostseq.kernels.compilation import kernel
from boostseq.methods.base import Settings
from boostseq.methods.budget import check_deadline
from boostseq.methods.shared.array_checks import require_array, require_indices
from boostseq.methods.shared.memory import require_memory
from boostseq.peers.kernel_machine import KernelMachine

# What libsvm and scikit-learn hold for each SVM during a fit, as measured.
_BYTES_PER_PAIR_OF_SETS = 72


class _SVM(KernelMachine):
    def default_search(self, X: Features, Y: Labels) -> list[list[Settings]]:
        """Try a few penalties at each width, the usual width first."""
        penalties = {2.0: (3.0, 1.0, 10.0), 0.7: (3.0, 10.0, 30.0), 4.0: (1.0, 3.0), 8.0: (2.0,)}
        return [[{"gamma": gamma, "C": C} for C in penalties[gamma]] for gamma in penalties]

    def _solve(self, matrix: Floats, classes: Array) -> SVC:
        check_deadline()
        with config_context(assume_finite=True), warnings.catch_warnings():
            # Most label sets are rare, which scikit-learn takes for a regression target.
            warnings.filterwarnings("ignore", "The number of unique classes")
            return SVC(C=self.C, kernel="precomputed", cache_size=500).fit(matrix, classes)


class SVMPerLabel(_SVM):
    """One RBF SVM per label, on scaled features.

    Parameters
    ----------
    C : float
        The inverse of the penalty, as in `sklearn.svm.SVC`.
    gamma : float
        In units of one over the mean squared distance; 2 is scikit-learn's "scale".

    Attributes
    ----------
    n_labels_ : int
        The number of labels.

    See Also
    --------
    SVMPowerset : One class per label set.

    Notes
    -----
    Cost: a matrix of rows x rows, and one SVM on it per label. The model holds the rows.

    References
    ----------
    Chang and Lin (2011). LIBSVM: a library for support vector machines.

    Examples
    --------
    >>> from boostseq.peers.svm import SVMPerLabel
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]] * 10
    >>> SVMPerLabel().fit(X, X).predict([[1, 0]]).tolist()
    [[1, 0]]
    """

    def _fit_kernel(self, matrix: Floats, Y: Labels) -> None:
        self._weights = np.zeros(Y.shape)
        self._intercepts = 2.0 * Y[0] - 1
        for label in np.flatnonzero(np.ptp(Y, axis=0)):
            machine = self._solve(matrix, Y[:, label])
            self._weights[machine.support_, label] = machine.dual_coef_[0]
            self._intercepts[label] = machine.intercept_[0]

    def _scores(self, X: Features) -> Floats:
        return self._weighted_sums(X, self._weights) + self._intercepts


@kernel
def _count_wins(similarities: Array, weights: Array, intercepts: Array, starts: Array) -> Array:
    """libsvm's one-against-one vote, skipping zero weights and with the rows in vector lanes."""
    n_classes = len(starts) - 1
    n = similarities.shape[1]
    wins = np.zeros((n_classes, n), np.int32)
    margins = np.empty(n, np.float32)
    pair = 0
    for first in range(n_classes):
        for second in range(first + 1, n_classes):
            margins[:] = intercepts[pair]
            pair += 1
            for own, rival in ((first, second - 1), (second, first)):
                for vector in range(starts[own], starts[own + 1]):
                    weight = weights[rival, vector]
                    if weight != 0:
                        values = similarities[vector]
                        for row in range(n):
                            margins[row] += weight * values[row]
            for winner, sign in ((first, True), (second, False)):
                tally = wins[winner]
                for row in range(n):
                    tally[row] += (margins[row] > 0) == sign
    return wins


class SVMPowerset(_SVM):
    """An RBF SVM with one class per label set, by one-against-one votes.

    So that a threshold can be tuned, a label's score is the weight of the sets that hold it, less
    a half; a set's weight falls with each vote that it is behind.

    Parameters
    ----------
    C : float
        The inverse of the penalty, as in `sklearn.svm.SVC`.
    gamma : float
        In units of one over the mean squared distance; 2 is scikit-learn's "scale".

    Attributes
    ----------
    n_labels_ : int
        The number of labels.

    See Also
    --------
    SVMPerLabel : One SVM per label.

    Notes
    -----
    Cost: a matrix of rows x rows, and an SVM per pair of label sets. The model holds the rows.

    References
    ----------
    Chang and Lin (2011). LIBSVM: a library for support vector machines.

    Examples
    --------
    >>> from boostseq.peers.svm import SVMPowerset
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]] * 10
    >>> SVMPowerset().fit(X, X).predict([[1, 0]]).tolist()
    [[1, 0]]
    """

    def _fit_kernel(self, matrix: Floats, Y: Labels) -> None:
        self._sets, classes = np.unique(Y, axis=0, return_inverse=True)
        n_sets = len(self._sets)
        require_memory(
            _BYTES_PER_PAIR_OF_SETS * n_sets * (n_sets - 1) / 2,
            f"An SVM for each pair of {n_sets:,} label sets",
            "svm_br",
        )
        if n_sets > 1:
            machine = self._solve(matrix, classes.ravel())
            # scikit-learn turns libsvm's signs round for two classes.
            sign = -1 if n_sets == 2 else 1
            self._support = machine.support_
            self._weights = (sign * machine.dual_coef_).astype(np.float32)
            self._intercepts = (sign * machine.intercept_).astype(np.float32)
            self._starts = np.append(0, np.cumsum(machine.n_support_))

    def _check_arrays(self) -> None:
        n_sets = len(self._sets)
        if n_sets == 1:
            return
        n_vectors = len(self._support)
        require_indices(self._starts, (n_sets + 1,), range(n_vectors + 1), "support vectors")
        require_array(self._weights, (n_sets - 1, n_vectors), np.floating, "weights")
        require_array(self._intercepts, (n_sets * (n_sets - 1) // 2,), np.floating, "intercepts")

    def _wins(self, block: Array) -> Array:
        if len(self._sets) == 1:
            return np.zeros((len(block), 1))
        similarities = np.ascontiguousarray(block[:, self._support].T)
        return _count_wins(similarities, self._weights, self._intercepts, self._starts).T

    def _predict_with_scores(self, X: Features) -> tuple[Labels, Floats]:
        wins = np.vstack([self._wins(block) for block in self._kernel_batches(self._scaler(X))])
        # Among many sets, the true one is often several votes behind.
        weights = softmax(wins / max(1, np.log(len(self._sets)) / 2), axis=1)
        return self._sets[wins.argmax(axis=1)], weights @ self._sets - 0.5

    def _scores(self, X: Features) -> Floats:
        return self._predict_with_scores(X)[1]
