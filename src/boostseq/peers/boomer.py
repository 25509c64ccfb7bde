"""BOOMER's boosted rules, on one thread. Needs the `peers` extra."""

import numpy as np
from mlrl.boosting import BoomerClassifier
from scipy import sparse

from boostseq.arrays import Features, Floats, Labels
from boostseq.errors import NotApplicableError
from boostseq.methods.base import MultiLabelClassifier
from boostseq.methods.parameters import check_choice, check_integer, check_number
from boostseq.methods.seeds import check_seed, integer_seed

_LOSSES = {"label_wise": "logistic-decomposable", "example_wise": "logistic-non-decomposable"}
# The example-wise loss keeps a Hessian of labels x labels per row. With this many labels a fit on
# thousands of rows takes over ten minutes; refusing lets tuning go on with the label-wise loss.
_MAX_EXAMPLE_WISE_LABELS = 100


class Boomer(MultiLabelClassifier):
    """Gradient-boosted multi-label rules (Rapp et al. 2020), from the package mlrl-boomer.

    Parameters
    ----------
    loss : "label_wise" or "example_wise"
        The logistic loss that aims at Hamming loss, or the one that aims at subset accuracy.
    max_rules, shrinkage, l2_regularization_weight
        As in `BoomerClassifier`.
    max_bins : int
        Features with more distinct values are put in this many bins of equal frequency.
    random_state : int or None
    """

    def __init__(
        self,
        loss: str = "label_wise",
        max_rules: int = 1000,
        shrinkage: float = 0.3,
        l2_regularization_weight: float = 1.0,
        max_bins: int = 32,
        random_state: int | None = None,
    ) -> None:
        self.loss = loss
        self.max_rules = max_rules
        self.shrinkage = shrinkage
        self.l2_regularization_weight = l2_regularization_weight
        self.max_bins = max_bins
        self.random_state = random_state

    def check_settings(self) -> None:
        check_choice("loss", self.loss, _LOSSES)
        check_integer("max_rules", self.max_rules)
        check_number("shrinkage", self.shrinkage, 0, 1, strict=True)
        check_number("l2_regularization_weight", self.l2_regularization_weight, 0)
        check_integer("max_bins", self.max_bins, 2)
        check_seed(self.random_state)

    def _fit(self, X: Features, Y: Labels) -> None:
        if self.loss == "example_wise" and Y.shape[1] > _MAX_EXAMPLE_WISE_LABELS:
            raise NotApplicableError(
                f"The example-wise loss is limited to {_MAX_EXAMPLE_WISE_LABELS} labels."
            )
        self._sets = np.unique(Y, axis=0)
        needs_bins = len(np.unique(X.data if sparse.issparse(X) else X)) > self.max_bins
        bins = f"equal-frequency{{max_bins={self.max_bins}}}"
        self._model = BoomerClassifier(
            loss=_LOSSES[self.loss],
            max_rules=self.max_rules,
            shrinkage=self.shrinkage,
            l2_regularization_weight=self.l2_regularization_weight,
            feature_binning=bins if needs_bins else "none",
            # Its seeds start at one.
            random_state=integer_seed(self.random_state or 0) % (2**32 - 1) + 1,
            parallel_rule_refinement="false",
            parallel_statistic_update="false",
            parallel_prediction="false",
        ).fit(X, Y)

    def _scores(self, X: Features) -> Floats:
        return np.asarray(self._model.predict(X, predict_scores=True), np.float64)

    def _predict_with_scores(self, X: Features) -> tuple[Labels, Floats]:
        # On one thread, BOOMER 0.12.3 corrupts memory when it turns scores into labels. This is
        # its rule: the sign, or the training label set with the least example-wise loss.
        if self.loss == "label_wise":
            return super()._predict_with_scores(X)
        scores = self._scores(X)
        losses = np.exp(-scores) @ self._sets.T + np.exp(scores) @ (1 - self._sets.T)
        return self._sets[losses.argmin(axis=1)], scores
