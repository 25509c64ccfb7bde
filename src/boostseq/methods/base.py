"""The contract that every method keeps."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from boostseq.arrays import Array, Features, Floats, Labels
from boostseq.errors import NotApplicableError
from boostseq.methods.validation import check_features, check_labels

Settings = dict[str, Any]


class MultiLabelClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A scikit-learn estimator that gives label sets, scores and rankings.

    A method implements `_fit` and `_scores` on checked arrays. One that decodes whole label
    sets, rather than thresholding its scores at zero, also overrides `_predict_with_scores`.
    """

    def check_settings(self) -> None:
        """Raise a ValueError that names a wrong setting. Needs no data, so studies ask first."""

    def default_search(self, X: Features, Y: Labels) -> list[list[Settings]]:
        """Return the paths of settings that `Tuned(grid="default")` walks on these training rows.

        A path runs from the simplest model to the most flexible, and is left once validation
        worsens. With no path, only the threshold is tuned.
        """
        return []

    def fit(self, X: Any, Y: Any) -> Self:
        """Learn from features `X` (n x d, dense or sparse) and labels `Y` (n x m of 0/1)."""
        self._fit(*self._check_training_rows(X, Y))
        return self

    def predict(self, X: Any) -> Labels:
        """Return the label sets, n x m of 0/1."""
        return self.predict_with_scores(X)[0]

    def decision_function(self, X: Any) -> Floats:
        """Return n x m scores. A higher score means a more relevant label."""
        return self._scores(self._check_new_rows(X))

    def predict_with_scores(self, X: Any) -> tuple[Labels, Floats]:
        """Return `predict(X)` and `decision_function(X)` from one pass."""
        return self._predict_with_scores(self._check_new_rows(X))

    def predict_ranking(self, X: Any) -> Array:
        """Return n x m label indices, best first. The lower index wins a tie."""
        return np.argsort(-self.decision_function(X), axis=1, kind="stable")

    @abstractmethod
    def _fit(self, X: Features, Y: Labels) -> None: ...

    @abstractmethod
    def _scores(self, X: Features) -> Floats: ...

    def _predict_with_scores(self, X: Features) -> tuple[Labels, Floats]:
        scores = self._scores(X)
        return (scores > 0).astype(np.int8), scores

    def _variant(self, settings: Settings) -> Self:
        return clone(self).set_params(**clone(settings, safe=False))

    def _fit_or_refusal(self, X: Any, Y: Any) -> Self | NotApplicableError:
        try:
            return self.fit(X, Y)
        except NotApplicableError as error:
            return error

    def _check_training_rows(
        self, X: Any, Y: Any, *, reset: bool = True
    ) -> tuple[Features, Labels]:
        """Check settings and arrays. `reset=False` is for later batches of `partial_fit`."""
        self.check_settings()
        X = check_features(self, X, reset=reset)
        Y = check_labels(Y, X.shape[0])
        if reset:
            self.n_labels_ = Y.shape[1]
            # What scikit-learn's own one-vs-rest classifier reports; its scorers read it.
            self.classes_ = np.arange(self.n_labels_)
        elif Y.shape[1] != self.n_labels_:
            raise ValueError(f"Y has {Y.shape[1]} labels, but earlier rows had {self.n_labels_}.")
        return X, Y

    def _check_new_rows(self, X: Any) -> Features:
        check_is_fitted(self)
        return check_features(self, X, reset=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags
