"""The base of the six methods that turn multi-label rows into single-label rows."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from boostseq.arrays import Array, Features, Floats, Labels
from boostseq.errors import NotApplicableError
from boostseq.methods.ranking import LabelRanker
from boostseq.methods.transformation.base import Transformation


class Examples(NamedTuple):
    """Row numbers, which may repeat, with one label each and, optionally, a weight."""

    rows: Array
    labels: Array
    weights: Floats | None = None


class SingleLabelRanker(Transformation, LabelRanker):
    """Fits one multi-class classifier and ranks the labels by its probabilities."""

    _needed_rows = "a row with a label"

    @abstractmethod
    def _examples(self, Y: Labels) -> Examples: ...

    def _fit_ranker(self, X: Features, Y: Labels) -> None:
        rows, labels, weights = self._examples(Y)
        if not len(rows):
            raise NotApplicableError(
                f"{type(self).__name__} needs {self._needed_rows}, and no training row is one. "
                "Use br."
            )
        self.kept_labels_, classes = np.unique(labels, return_inverse=True)
        self.models_ = self._fit_problems(X, classes[None], rows, weights)

    def _ranking_scores(self, X: Features) -> Floats:
        scores = np.zeros((X.shape[0], self.n_labels_))
        scores[:, self.kept_labels_] = self.models_.probabilities(X)[0]
        return scores


def preferred_labels(Y: Labels, preference: Array) -> Examples:
    """Each labelled row's label of highest preference. The lower index wins a tie."""
    rows = np.flatnonzero(Y.any(axis=1))
    return Examples(rows, np.where(Y, preference, -np.inf).argmax(axis=1)[rows])
