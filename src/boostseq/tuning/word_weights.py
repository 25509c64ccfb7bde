"""Tf-idf weights on word counts, which a search can offer to any method."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from boostseq.arrays import Array, Features, Floats, Labels
from boostseq.methods.shared.adapter import Adapted
from boostseq.methods.shared.contributions import Contributions


class WordWeights:
    """Tf-idf with logarithmic counts. Dense rows stay dense, since a method may need that."""

    def fit_transform(self, X: Features, Y: Any = None) -> Features:
        self._tfidf = TfidfTransformer(sublinear_tf=True).fit(X)
        return self.transform(X)

    def transform(self, X: Features) -> Features:
        counts = sparse.csr_array(X, dtype=np.float64, copy=True)
        # The logarithm needs counts of at least one.
        counts.data[counts.data < 1] = 0
        counts.eliminate_zeros()
        weighted = sparse.csr_array(self._tfidf.transform(counts))
        return weighted if sparse.issparse(X) else weighted.toarray()


class WeightedContributions(NamedTuple):
    """What a method `within` credits to each word, once both rows of counts are weighted."""

    within: Contributions
    weights: WordWeights
    n_words: int

    def __call__(
        self, row: Floats, reference: Floats, changed: Array, label: int
    ) -> tuple[Array, Floats]:
        both = np.array([row, reference])
        both[:, : self.n_words] = self.weights.transform(both[:, : self.n_words])
        # Rows are scaled to one length, so equal counts can have different weights.
        return self.within(both[0], both[1], np.flatnonzero(both[0] != both[1]), label)


class WordWeighted(Adapted):
    """A method that learns from tf-idf weights, and is given the word counts."""

    @classmethod
    def around(cls, fitted: Any, weights: WordWeights, Y: Labels) -> Self:
        """Wrap a method that was `fitted` on these `weights` and labels."""
        model = cls(fitted)
        model.estimator_ = fitted
        model._weights = weights
        model._labels_seen = Y.max(axis=0, keepdims=True)
        for name in ("n_labels_", "n_features_in_", "classes_"):
            setattr(model, name, getattr(fitted, name))
        return model

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"WordWeighted({self.estimator!r})"

    def _fit(self, X: Features, Y: Labels, **by_row: Any) -> None:
        self._weights = WordWeights()
        super()._fit(self._weights.fit_transform(X), Y, **by_row)

    def _check_new_rows(self, X: Any) -> Features:
        return self._weights.transform(super()._check_new_rows(X))

    def _contributions(self) -> WeightedContributions | None:
        method = self.estimator_
        within = method._contributions() if hasattr(method, "_contributions") else None
        if within is None:
            return None
        return WeightedContributions(within, self._weights, self.n_features_in_)
