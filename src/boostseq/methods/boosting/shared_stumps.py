"""What AdaBoost.MH and AdaBoost.MR share: rounds of one stump for all labels, and their votes."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse

from boostseq.arrays import Array, Features, Floats, Labels
from boostseq.kernels.compilation import kernel
from boostseq.methods.base import MultiLabelClassifier
from boostseq.methods.parameters import check_integer
from boostseq.trees.binning import bin_features
from boostseq.trees.shared.stumps import StumpSearch
from boostseq.trees.shared.threads import Threads
from boostseq.trees.shared.weights import LabelWeights

LEAST_ERROR = 1e-10
CHANCE_ERROR = 0.5 - 1e-9
# A smaller lead of a label's present weight over its absent weight is rounding error.
_LEAST_LEAD = 1e-12
_CELLS_IN_CACHE = 1 << 16


class SharedStumpBooster(MultiLabelClassifier):
    """In round t, a row gets `votes_[t, side]`, where side is `x[columns_[t]] > thresholds_[t]`."""

    n_estimators: int
    max_bins: int | None
    n_jobs: int | None

    def check_settings(self) -> None:
        check_integer("n_estimators", self.n_estimators)
        if self.max_bins is not None:
            check_integer("max_bins", self.max_bins, 2)
        if self.n_jobs is not None and self.n_jobs != -1:
            check_integer("n_jobs", self.n_jobs)

    def staged_decision_function(
        self, X: Any, rounds: Iterable[int] | None = None
    ) -> Iterator[Floats]:
        """Yield the scores after each of the round counts `rounds`, by default 1..n_estimators."""
        X = self._check_new_rows(X)
        counts = list(range(1, self.n_estimators + 1) if rounds is None else rounds)
        for count in counts:
            check_integer("rounds", count, 1, self.n_estimators)
        return self._staged_scores(self._packed_sides(X), X.shape[0], counts)

    def staged_predict(self, X: Any, rounds: Iterable[int] | None = None) -> Iterator[Labels]:
        """Yield the label sets that go with `staged_decision_function`."""
        return ((scores > 0).astype(np.int8) for scores in self.staged_decision_function(X, rounds))

    @abstractmethod
    def _reweigh(self, weights: LabelWeights, sides: Array, sums: Floats, votes: Floats) -> None:
        """Update the weights after a round."""

    def _staged_scores(
        self, packed_sides: Array, n_rows: int, counts: list[int]
    ) -> Iterator[Floats]:
        return self._staged_votes(packed_sides, n_rows, counts)

    def _boost(
        self, X: Features, Y: Labels, first_weights: tuple[Floats, Floats], smoothing: float | None
    ) -> None:
        """Run the rounds: with real votes and this `smoothing`, or if None with votes of +-alpha.

        `first_weights` has, per row, the weight of a present label and that of an absent one.
        """
        columns, thresholds, all_votes = [], [], []
        with Threads(effective_n_jobs(self.n_jobs)) as threads:
            search = StumpSearch(bin_features(X, self.max_bins), smoothing is not None, threads)
            weights = LabelWeights(Y, *first_weights, threads)
            for _ in range(self.n_estimators):
                stump = search.best(weights)
                sums = weights.side_sums(stump.sides)
                present, absent, is_perfect = sums[:, 0], sums[:, 1], False
                if smoothing is not None:
                    votes = np.log((present + smoothing) / (absent + smoothing)) / 2
                else:
                    says_present = present - absent > _LEAST_LEAD
                    error = max(np.where(says_present, absent, present).sum(), LEAST_ERROR)
                    if error >= CHANCE_ERROR or not sums.any():
                        break
                    votes = np.where(says_present, 1, -1) * np.log((1 - error) / error) / 2
                    is_perfect = error == LEAST_ERROR
                columns.append(stump.column)
                thresholds.append(stump.threshold)
                all_votes.append(votes)
                if is_perfect:
                    break
                self._reweigh(weights, stump.sides, sums, votes)
        self.columns_, self.thresholds_ = np.array(columns, np.int64), np.array(thresholds)
        self.votes_ = np.reshape(all_votes, (-1, 2, self.n_labels_))

    def _packed_sides(self, X: Features) -> Array:
        """Return the side of every row in every round, rounds x rows, eight rows to a byte."""
        packed = np.empty((len(self.columns_), -(-X.shape[0] // 8)), np.uint8)
        step = 8 * max(1, _CELLS_IN_CACHE // max(1, len(packed)))
        for first in range(0, X.shape[0], step):
            tested: Any = X[first : first + step][:, self.columns_]
            sides = (tested.toarray() if sparse.issparse(tested) else tested) > self.thresholds_
            packed[:, first // 8 : (first + step) // 8] = np.packbits(sides, 0, "little").T
        return packed

    def _staged_votes(
        self, packed_sides: Array, n_rows: int, counts: list[int]
    ) -> Iterator[Floats]:
        totals, done = np.zeros((n_rows, self.n_labels_)), 0
        for count in counts:
            if count < done:
                totals[:], done = 0, 0
            _add_votes(packed_sides[done:count], self.votes_[done:count], totals)
            done = count
            yield totals.copy()

    def _all_votes(self, packed_sides: Array, n_rows: int) -> Floats:
        return next(self._staged_votes(packed_sides, n_rows, [len(self.votes_)]))


def vote_factors(votes: Floats) -> Floats:
    """Return exp(-y * vote) by side, state (y = 1, then y = -1) and label."""
    return np.exp(votes[:, np.newaxis] * [[-1], [1]])


@kernel
def _add_votes(packed_sides: Array, votes: Floats, totals: Floats) -> None:
    for row in range(len(totals)):
        for stump in range(len(votes)):
            side = (packed_sides[stump, row // 8] >> (row % 8)) & 1
            for label in range(totals.shape[1]):
                totals[row, label] += votes[stump, side, label]
