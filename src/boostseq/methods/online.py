"""What the perceptron rankers share: epochs, `partial_fit`, scaling and the threshold."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from scipy import sparse

from boostseq.arrays import Array, Features, Floats, Labels
from boostseq.methods.parameters import check_flag, check_integer
from boostseq.methods.ranking import LabelRanker, cardinality_threshold
from boostseq.methods.scaled_rows import RangeScaler, Rows, with_intercept
from boostseq.methods.seeds import check_seed, random_state_of

# A small batch says little about the threshold, so earlier rows fill it up to this many.
RECENT_ROWS = 1000


class OnlineRanker(LabelRanker):
    """A linear ranker that learns from one row at a time."""

    n_epochs: int
    shuffle: bool
    scale: bool
    random_state: Any

    def check_settings(self) -> None:
        check_integer("n_epochs", self.n_epochs)
        check_flag("shuffle", self.shuffle)
        check_flag("scale", self.scale)
        check_seed(self.random_state)

    def partial_fit(self, X: Any, Y: Any, classes: Any = None) -> Self:
        """Learn from one pass over these rows, in their order.

        The first batch fixes the scaling, so it should be typical of the stream; or scale the
        rows yourself and set `scale=False`. The threshold is chosen on this batch, or on the
        last 1000 rows if the batch is smaller. `classes` is ignored: `Y` shows every label.
        """
        is_first = not hasattr(self, "threshold_")
        X, Y = self._check_training_rows(X, Y, reset=is_first)
        if is_first:
            self._start(X)
        self._learn(self._rows(X), Y, np.arange(len(Y)))
        self._fit_threshold(X, Y)
        return self

    @abstractmethod
    def _zero_weights(self, n_inputs: int) -> Floats: ...

    @abstractmethod
    def _learn(self, rows: Rows, Y: Labels, order: Array) -> None: ...

    def _start(self, X: Features) -> None:
        self._weights = self._zero_weights(X.shape[1] + 1)
        self._random = np.random.default_rng(random_state_of(self.random_state).randint(2**31))
        # A feature that is constant so far may vary in a later batch.
        self._scaler = RangeScaler.fit(X, constant_range=1.0) if self.scale else None
        self._recent_X = sparse.csr_array((0, X.shape[1]))
        self._recent_Y = np.zeros((0, self.n_labels_), np.int8)

    def _rows(self, X: Features) -> Rows:
        return with_intercept(X if self._scaler is None else self._scaler.transform(X))

    def _fit_ranker(self, X: Features, Y: Labels) -> None:
        self._start(X)
        rows = self._rows(X)
        for _ in range(self.n_epochs):
            order = self._random.permutation(len(Y)) if self.shuffle else np.arange(len(Y))
            self._learn(rows, Y, order)

    def _fit_threshold(self, X: Features, Y: Labels) -> None:
        if len(Y) < RECENT_ROWS:
            X = sparse.vstack([self._recent_X, sparse.csr_array(X)], format="csr")[-RECENT_ROWS:]
            Y = np.vstack([self._recent_Y, Y])[-RECENT_ROWS:]
        self.threshold_ = cardinality_threshold(self._ranking_scores(X), Y)
        self._recent_X, self._recent_Y = sparse.csr_array(X[-RECENT_ROWS:]), Y[-RECENT_ROWS:].copy()
