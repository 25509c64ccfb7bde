"""What the transformation methods share: the `estimator` setting and its default."""

from typing import Any, TypeAlias

from boostseq.arrays import Array, Features
from boostseq.linear.design import Design
from boostseq.linear.logistic import LinearModels, fit_logistic
from boostseq.methods.base import MultiLabelClassifier
from boostseq.methods.transformation.estimators import (
    EstimatorModels,
    check_estimator,
    fit_estimator,
)

Models: TypeAlias = LinearModels | EstimatorModels


class Transformation(MultiLabelClassifier):
    """A method that hands single-label problems to `estimator`, or to logistic regression."""

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    def check_settings(self) -> None:
        check_estimator(self.estimator)

    def _has_probabilities(self) -> bool:
        return self.estimator is None or hasattr(self.estimator, "predict_proba")

    def _fit_problems(
        self, X: Features, classes: Array, rows: Array | None = None, weights: Array | None = None
    ) -> Models:
        """Fit a classifier per row of `classes`, on `X[rows]` if rows are given."""
        if self.estimator is None:
            design = Design(X)
            return fit_logistic(design if rows is None else design.take(rows), classes, weights)
        X = X if rows is None else X[rows]
        return EstimatorModels([fit_estimator(self.estimator, X, y, weights) for y in classes])
