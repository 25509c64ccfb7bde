"""BOOMER's boosted rules, on one thread. Needs the `peers` extra."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse

from boostseq.arrays import Array, Features, Floats, Labels
from boostseq.errors import NotApplicableError
from boostseq.methods.base import MultiLabelClassifier, Settings
from boostseq.methods.shared.distances import is_text_like
from boostseq.methods.shared.parameters import check_choice, check_integer, check_number
from boostseq.methods.shared.seeds import check_seed, integer_seed
from boostseq.peers.libraries import needing
from boostseq.peers.shared_rounds import sharing_rounds

with needing("mlrl-boomer"):
    from mlrl.boosting import BoomerClassifier

_LOSSES = {"label_wise": "logistic-decomposable", "example_wise": "logistic-non-decomposable"}
# The example-wise loss keeps a Hessian of labels x labels per row. With this many labels a fit on
# thousands of rows takes over ten minutes; refusing lets tuning go on with the label-wise loss.
_MAX_EXAMPLE_WISE_LABELS = 100
# That Hessian also makes each example-wise rule dearer, so fewer are tried.
_SEARCHED_RULES = {"label_wise": (100, 300, 1000), "example_wise": (50, 100, 200)}


class Boomer(MultiLabelClassifier):
    """Gradient-boosted multi-label rules (Rapp et al. 2020), from the package mlrl-boomer.

    Parameters
    ----------
    loss : "label_wise" or "example_wise"
        The logistic loss that aims at Hamming loss, or the one that aims at subset accuracy.
    max_rules, shrinkage, l2_regularization_weight : int, float, float
        As in `BoomerClassifier`.
    max_bins : int
        A feature with more distinct values is put in at most this many bins of about equal
        frequency. The other features keep every value.
    random_state : int or None
        None is a fixed seed.
    max_features : "log2" or "sqrt"
        How many of the features are tried for each condition of a rule. The first is BOOMER's own.

    Attributes
    ----------
    n_labels_ : int
        The number of labels.

    See Also
    --------
    boostseq.peers.lightgbm_per_label.LightGBMPerLabel : Boosted trees for each label.

    Notes
    -----
    Cost: `max_rules` passes over a sample of the features, for each condition of a rule.

    A `Tagger` cannot save this method, since its rules can be stored only by pickle.

    References
    ----------
    Rapp, Loza Mencia, Fuernkranz, Nguyen and Huellermeier (2020). Learning gradient boosted
    multi-label classification rules.

    Examples
    --------
    >>> from boostseq.peers.boomer import Boomer
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]] * 10
    >>> Boomer(max_rules=20).fit(X, X).predict([[1, 0]]).tolist()
    [[1, 0]]
    """

    def __init__(
        self,
        loss: str = "label_wise",
        max_rules: int = 1000,
        shrinkage: float = 0.3,
        l2_regularization_weight: float = 1.0,
        max_bins: int = 32,
        random_state: int | None = None,
        max_features: str = "log2",
    ) -> None:
        self.loss = loss
        self.max_rules = max_rules
        self.shrinkage = shrinkage
        self.l2_regularization_weight = l2_regularization_weight
        self.max_bins = max_bins
        self.random_state = random_state
        self.max_features = max_features

    @property
    def warm_up_settings(self) -> Settings:
        return {"max_rules": 2}

    def check_settings(self) -> None:
        check_choice("loss", self.loss, _LOSSES)
        check_integer("max_rules", self.max_rules)
        check_number("shrinkage", self.shrinkage, 0, 1, strict=True)
        check_number("l2_regularization_weight", self.l2_regularization_weight, 0)
        check_integer("max_bins", self.max_bins, 2)
        check_seed(self.random_state)
        check_choice("max_features", self.max_features, ("log2", "sqrt"))

    def default_search(self, X: Features, Y: Labels) -> list[list[Settings]]:
        """Try ever more rules with each loss."""
        # Few of a text's words say anything, so BOOMER's small sample would seldom hold one.
        sample: Settings = {"max_features": "sqrt"} if is_text_like(X) else {}
        return [
            [sample | {"loss": loss, "max_rules": count} for count in counts]
            for loss, counts in _SEARCHED_RULES.items()
        ]

    def fit_variants(
        self, X: Any, Y: Any, variants: list[Settings]
    ) -> Iterator[Self | NotApplicableError]:
        """Yield a fitted copy per variant. Those that differ only in `max_rules` share rules."""
        return sharing_rounds(self, X, Y, variants, "max_rules")

    def _fit(self, X: Features, Y: Labels) -> None:
        if self.loss == "example_wise" and Y.shape[1] > _MAX_EXAMPLE_WISE_LABELS:
            raise NotApplicableError(
                f"The example-wise loss is limited to {_MAX_EXAMPLE_WISE_LABELS} labels."
            )
        self._sets = np.unique(Y, axis=0)
        # It stops for good at the first rule whose sample of features are all constant.
        self._columns = _varying_columns(X)
        self._edges = _bin_edges(X[:, self._columns], self.max_bins)
        # A share of zero stands for the logarithm.
        share = len(self._columns) ** -0.5 if self.max_features == "sqrt" else 0
        self._model = BoomerClassifier(
            loss=_LOSSES[self.loss],
            max_rules=self.max_rules,
            shrinkage=self.shrinkage,
            l2_regularization_weight=self.l2_regularization_weight,
            # Its own bins apply to every column, and can merge the values of a rare flag.
            feature_binning="none",
            feature_sampling=f"without-replacement{{sample_size={share:.6f}}}",
            # Its seeds start at one.
            random_state=integer_seed(self.random_state or 0) % (2**32 - 1) + 1,
            parallel_rule_refinement="false",
            parallel_statistic_update="false",
            parallel_prediction="false",
        ).fit(self._binned(X), Y)

    def _binned(self, X: Features) -> Features:
        """Return the columns in use, as the numbers of their bins, counted from that of zero."""
        X = X[:, self._columns]
        if not self._edges:
            return X
        cells = sparse.csc_array(X)
        for column, edges in self._edges.items():
            values = cells.data[cells.indptr[column] : cells.indptr[column + 1]]
            values[:] = np.searchsorted(edges, values) - np.searchsorted(edges, 0)
        cells.eliminate_zeros()
        return cells.tocsr() if sparse.issparse(X) else cells.toarray()

    def _scores(self, X: Features) -> Floats:
        rows = self._binned(X)
        if hasattr(self._model, "decision_function"):
            scores = self._model.decision_function(rows, max_rules=self.max_rules)
        else:  # mlrl-boomer 0.12, the last for Python 3.11, has no such method.
            scores = self._model.predict(rows, predict_scores=True, max_rules=self.max_rules)
        # The scores of a single label come as a vector.
        return np.asarray(scores, np.float64).reshape(X.shape[0], self.n_labels_)

    def _predict_with_scores(self, X: Features) -> tuple[Labels, Floats]:
        # On one thread, BOOMER 0.12.3 corrupts memory when it turns scores into labels. This is
        # its rule: the sign, or the training label set with the least example-wise loss.
        if self.loss == "label_wise":
            return super()._predict_with_scores(X)
        scores = self._scores(X)
        losses = np.exp(-scores) @ self._sets.T + np.exp(scores) @ (1 - self._sets.T)
        return self._sets[losses.argmin(axis=1)], scores


def _varying_columns(X: Features) -> Array:
    """Return the columns that are not constant. BOOMER needs two, so one may stand twice."""
    cells = sparse.csc_array(X)
    varying = np.flatnonzero(cells.max(axis=0).toarray() > cells.min(axis=0).toarray())
    if len(varying) == 0:
        return np.zeros(2, int)
    return varying.repeat(2) if len(varying) == 1 else varying


def _bin_edges(X: Features, max_bins: int) -> dict[int, Floats]:
    """Return the edges between bins, for each column with over `max_bins` values."""
    cells = sparse.csc_array(X)
    n_rows = X.shape[0]
    edges = {}
    for column in np.flatnonzero(np.diff(cells.indptr) >= max_bins):
        stored = cells.data[cells.indptr[column] : cells.indptr[column + 1]]
        values, counts = np.unique(np.pad(stored, (0, n_rows - len(stored))), return_counts=True)
        if len(values) > max_bins:
            # A value that fills many bins' worth of rows must leave bins for the others.
            weights = np.minimum(counts, 2 * n_rows / max_bins)
            bins = (np.cumsum(weights) - weights / 2) * max_bins // weights.sum()
            last = np.flatnonzero(np.diff(bins))
            edges[int(column)] = values[last] / 2 + values[last + 1] / 2
    return edges
