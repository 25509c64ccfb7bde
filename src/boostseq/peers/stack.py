"""A plain stack of kernel ridge, extra trees and two linear models."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches

from boostseq.arrays import Array, Features, Floats, Labels
from boostseq.errors import NotApplicableError
from boostseq.methods.base import Settings
from boostseq.methods.boosting.gradient.set_lifts import SetLifts
from boostseq.methods.shared.calibration import calibrate
from boostseq.methods.shared.decoding import SetDecoder, macro_f1_thresholds
from boostseq.methods.shared.distribution import SetDistribution
from boostseq.methods.shared.grouped import HoldsOutGroups
from boostseq.methods.shared.parameters import check_integer
from boostseq.methods.shared.seeds import check_seed, integer_seed
from boostseq.methods.transformation.br import BinaryRelevance
from boostseq.methods.transformation.linear_svm import LinearSVM
from boostseq.peers.extra_trees import ExtraTreesPerLabel
from boostseq.peers.kernel_ridge import KernelRidgePerLabel
from boostseq.tuning.cuts import Aim
from boostseq.tuning.plan import Plan
from boostseq.tuning.procedure import tune
from boostseq.tuning.training_rows import TrainingRows

_FOLDS = 4
_ENOUGH_VALIDATED = 3000
# Precisions of Gaussian priors: on the weights that all labels share, and on a label's departure.
_SHARED_PRIOR = 10.0
_LABEL_PRIOR = 40.0
_LEAST_CHANCE = 1e-6
_BATCH_CELLS = 2**16


class Stack(HoldsOutGroups, SetDecoder):
    """Kernel ridge, extra trees, logistic regression and a linear SVM, stacked out of fold.

    Each member is tuned for log loss and calibrated, on the same inner folds. A logistic regression
    for each label then weighs the members' held-out log-odds. Its weights are drawn towards those
    that all labels share. Label sets are decoded as in `GradientBoost`, and scores are the labels'
    probabilities less a half.

    Parameters
    ----------
    loss : "hamming", "subset", "f1" or "macro_f1"
        What `predict` aims at, as in `Joint`. `predict_for` serves the others from the same fit.
    n_estimators : int
        Trees in the forest.
    random_state : int or None
        Seeds the inner folds and the trees.

    Attributes
    ----------
    members_ : list
        The members, fitted on all rows.
    thresholds_ : array
        The probability above which "macro_f1" predicts each label.

    See Also
    --------
    Ensemble : A plain mean of similar members.

    Notes
    -----
    Cost: the default searches of three members, and five forests. The model holds the rows.

    References
    ----------
    Wolpert (1992). Stacked generalization.

    Examples
    --------
    >>> from boostseq import Stack
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]] * 10
    >>> Stack(n_estimators=20, random_state=0).fit(X, X).predict([[1, 0]]).tolist()
    [[1, 0]]
    """

    stores_training_rows = True

    def __init__(
        self, *, loss: str = "hamming", n_estimators: int = 200, random_state: Any = None
    ) -> None:
        self.loss = loss
        self.n_estimators = n_estimators
        self.random_state = random_state

    @property
    def warm_up_settings(self) -> Settings:
        return {"n_estimators": 2}

    def check_settings(self) -> None:
        super().check_settings()
        check_integer("n_estimators", self.n_estimators)
        check_seed(self.random_state)

    def _fit(self, X: Features, Y: Labels, groups: Array | None = None) -> None:
        if len(Y) < _FOLDS:
            raise NotApplicableError(f"The stack needs {_FOLDS} rows, not {len(Y)} samples.")
        rows = TrainingRows.of_arrays(X, Y, groups, None)
        seed = integer_seed(self.random_state)
        aims = {"log_loss": Aim("log_loss", threshold=True)}
        searched = Plan(aims, "default", _FOLDS, _ENOUGH_VALIDATED, tfidf=True)
        as_it_is = Plan(aims, None, _FOLDS, _ENOUGH_VALIDATED)
        plans = [
            (KernelRidgePerLabel(), searched),
            (ExtraTreesPerLabel(self.n_estimators), as_it_is),
            (BinaryRelevance(), searched),
            (LinearSVM(), searched),
        ]
        self.members_ = []
        self._calibrations = []
        held_scores = []
        for member, plan in plans:
            with warnings.catch_warnings():
                # A member counts as far as its limit of passes takes it: the stack's user cannot
                # lower its C, and the rougher fits that chose C also set the member's weight.
                warnings.filterwarnings("ignore", "LinearSVM did not converge", ConvergenceWarning)
                tuning = tune(member, rows, plan, seed, must_validate=True)
            assert tuning.held_out is not None
            self.members_.append(tuning.model)
            self._calibrations.append(tuning.held_out.calibration)
            held_scores.append(tuning.held_out.scores)
            truth = tuning.held_out.truth
        log_odds = self._fit_weights(self._inputs(held_scores), truth)
        self._lifts = SetLifts(Y)
        self._lifts.fit(log_odds, truth, np.ones(len(truth)))
        self.thresholds_ = macro_f1_thresholds(expit(log_odds))

    def _inputs(self, scores: list[Floats]) -> Floats:
        """Return rows x labels x inputs: each member's log-odds, and a constant."""
        chances = [c.probabilities(own) for c, own in zip(self._calibrations, scores, strict=True)]
        log_odds = [logit(own.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)) for own in chances]
        return np.stack([*log_odds, np.ones_like(log_odds[0])], axis=-1)

    def _fit_weights(self, inputs: Floats, truth: Labels) -> Floats:
        """Learn each label's weights, and return the log-odds that they give these rows."""
        n_members = len(self.members_)
        mean = np.append(np.full(n_members, 1 / n_members), 0)
        shared = calibrate(inputs.reshape(truth.size, -1), truth.ravel(), mean, _SHARED_PRIOR)
        self._weights = np.array(
            [
                calibrate(inputs[:, label], y, shared, _LABEL_PRIOR)
                for label, y in enumerate(truth.T)
            ]
        )
        return (inputs * self._weights).sum(axis=2)

    def _distributions(self, X: Features) -> Iterator[SetDistribution]:
        scores = [member.decision_function(X) for member in self.members_]
        for batch in gen_batches(X.shape[0], max(_BATCH_CELLS // max(self.n_labels_, 64), 1)):
            inputs = self._inputs([own[batch] for own in scores])
            yield self._lifts.distribution((inputs * self._weights).sum(axis=2))
