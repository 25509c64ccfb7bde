"""Gradient boosting of trees whose leaves hold all labels."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from scipy.special import logit
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from boostseq.arrays import Array, Features, Floats, Labels
from boostseq.methods.base import Settings
from boostseq.methods.boosting.gradient.booster import MOST_ROWS_FOR_GUESS, Booster, Recipe
from boostseq.methods.boosting.gradient.rounds import N_FOLDS, LabelledRows, folds_of
from boostseq.methods.boosting.gradient.set_lifts import SetLifts
from boostseq.methods.boosting.gradient.threads import in_background
from boostseq.methods.shared.contributions import Contributions
from boostseq.methods.shared.cost import Cost
from boostseq.methods.shared.decoding import SetDecoder, macro_f1_thresholds
from boostseq.methods.shared.distribution import SetDistribution
from boostseq.methods.shared.grouped import numbered_groups
from boostseq.methods.shared.memory import require_memory
from boostseq.methods.shared.parameters import check_flag, check_integer, check_number
from boostseq.methods.shared.seeds import check_seed, generator_of
from boostseq.methods.shared.shapley import ShapleyContributions
from boostseq.methods.shared.validation import check_weights, given_labels
from boostseq.trees.gradient.run import padded_width
from boostseq.trees.gradient.state import TreeSettings

_MOST_ROWS_FOR_FOUR_RUNS = 8000
# The lifts and thresholds are fitted to no more held-out rows and cells than these.
_MOST_HELD_ROWS = 4000
_MOST_HELD_CELLS = 2_000_000
_CELLS_AT_ONCE = 2**20
# Decoding takes a few dozen label sets for each row.
_DECODED_CELLS_AT_ONCE = 2**16
_LEAST_CHANCE = 1e-6


class GradientBoost(SetDecoder):
    """Boosts trees whose leaves hold all labels. It needs no tuning, and stops by itself.

    A linear and a kernel model make a first guess. Each tree then chooses its splits on a sketch,
    the gradients of a few labels, and takes a Newton step for every label. Several such runs each
    hold out an eighth of the rows, stop when those gain no more, and are averaged. Last, the
    common label sets learn how much likelier they are than independent labels would make them.

    Features need no scaling, and may be dense, sparse or missing. The sketch is SketchBoost's, and
    the other parts are boostseq's own choices. This method is not one of the talk's.

    Parameters
    ----------
    loss : "hamming", "subset", "f1" or "macro_f1"
        What `predict` aims at, as for `Joint`. The fit does not depend on it.
    n_estimators : int
        The most rounds. In a round, each run grows one tree.
    learning_rate : float
        The share of its Newton step that a leaf takes.
    max_depth : int
        The most splits from a tree's root to a leaf.
    n_runs : int or None
        From 1 to 8. None is four on up to 8,000 rows, and two on more.
    first_guess : bool
        False boosts trees alone. With `n_runs=1`, that is the fastest setting.
    n_landmarks : int
        The size of the kernel model. Zero leaves it out, as does data that is sparse like text.
    n_jobs : int or None
        Threads for the fit. None is one and -1 is all. The model is the same for any number.
    random_state : int, RandomState, Generator or None
        Seeds the folds, the sketches and the splits.

    Attributes
    ----------
    n_rounds_ : int
        The rounds after which boosting stopped.
    feature_importances_ : array
        Each feature's share of what the splits gained.
    thresholds_ : array
        The probability above which "macro_f1" predicts each label.

    See Also
    --------
    Joint : Slower, and often a little more accurate. Its model holds training rows.
    AdaBoostSeq : The talk's booster.

    Notes
    -----
    Scores are the labels' probabilities less a half, whatever the loss. The model holds no
    training rows: each landmark of the kernel model is the mean of ten.

    Cost: each round is linear in the rows times the labels, and in the non-zeros of sparse data.

    References
    ----------
    Iosipoi and Vakhrushev (2022). SketchBoost: fast gradient boosted decision tree for multioutput
    problems.

    Friedman (2001). Greedy function approximation: a gradient boosting machine.

    Examples
    --------
    >>> from boostseq import GradientBoost
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]] * 25
    >>> model = GradientBoost(random_state=0).fit(X, X)
    >>> model.predict([[1, 0]]).tolist(), model.predict_for([[0, 1]], "subset").tolist()
    ([[1, 0]], [[0, 1]])
    """

    takes_missing_values = True
    takes_unknown_labels = True
    keeps_time = True

    def __init__(
        self,
        loss: str = "hamming",
        n_estimators: int = 1000,
        learning_rate: float = 0.2,
        max_depth: int = 9,
        n_runs: int | None = None,
        first_guess: bool = True,
        n_landmarks: int = 256,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.loss = loss
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.n_runs = n_runs
        self.first_guess = first_guess
        self.n_landmarks = n_landmarks
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def fit_cost(self) -> Cost:
        return Cost(dense=550, sparse=280, per="fit")

    @property
    def warm_up_settings(self) -> Settings:
        return {"n_estimators": 2}

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        return self._booster.importances()

    def check_settings(self) -> None:
        super().check_settings()
        check_integer("n_estimators", self.n_estimators)
        check_number("learning_rate", self.learning_rate, 0, 1, strict=True)
        check_integer("max_depth", self.max_depth, 1, 16)
        if self.n_runs is not None:
            check_integer("n_runs", self.n_runs, 1, N_FOLDS)
        check_flag("first_guess", self.first_guess)
        check_integer("n_landmarks", self.n_landmarks, 0)
        if self.n_jobs not in (None, -1):
            check_integer("n_jobs", self.n_jobs)
        check_seed(self.random_state)

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, groups: Any = None, Y: Any = None
    ) -> Self:
        """Learn from features `X` and labels `y` or `Y`. In both, NaN is a value that is unknown.

        Only the ratios of `sample_weight` matter. Rows with the same value in `groups` are held
        out together, so that what they share does not keep the boosting going.
        """
        X, Y = self._check_training_rows(X, given_labels(y, Y))
        weights = check_weights(sample_weight, len(Y))
        groups = numbered_groups(groups, len(Y))
        if not weights.all():
            kept = np.flatnonzero(weights)
            X, Y, weights = X[kept], Y[kept], weights[kept]
            groups = None if groups is None else groups[kept]
        self._fit(X, Y, weights, groups)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return each label's probability less a half."""
        # Huge values are clipped, so there is no overflow to search `X` for.
        return self._scores(self._check_new_rows(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """Yield the labels' probabilities after each round. The last are `predict_proba`'s."""
        X = self._check_new_rows(X)
        for log_odds in self._booster.staged_log_odds(X):
            yield self._lifts.distribution(log_odds).marginals()

    def staged_predict(self, X: Any) -> Iterator[Labels]:
        """Yield the label sets after each round."""
        X = self._check_new_rows(X)
        for log_odds in self._booster.staged_log_odds(X):
            yield np.vstack([self._decode(part, self.loss) for part in self._lifted(log_odds)])

    def _fit(
        self, X: Features, Y: Labels, weights: Floats | None = None, groups: Any = None
    ) -> None:
        recipe = self._recipe(len(Y))
        require_memory(
            _bytes_needed(X, Y.shape[1], recipe),
            f"gradient_boost on {len(Y):,} rows with {Y.shape[1]:,} labels",
            "n_runs=1 and first_guess=False, or fewer rows",
        )
        random = generator_of(self.random_state)
        weights = check_weights(weights, len(Y))
        # Rows that differ more than this in weight would underflow in float32.
        weights = np.maximum(weights / weights.mean(), 1e-20).astype(np.float32)
        labelled = LabelledRows(Y, weights, folds_of(groups, len(Y), random))
        self._booster = Booster()
        # Linear algebra in threads of its own would round differently for each number of them.
        with _libraries().limit(limits=1), ThreadPoolExecutor(recipe.n_threads) as pool:
            for_each = pool.map if recipe.n_threads > 1 else map
            lifts = in_background(for_each, lambda: SetLifts(Y))
            held = self._booster.fit(X, labelled, recipe, random, for_each)
            count = min(_MOST_HELD_ROWS, _MOST_HELD_CELLS // Y.shape[1] + 1)
            sample = random.permutation(len(held.rows))[:count]
            rows, probabilities = held.rows[sample], held.probabilities[sample]
            thresholds = in_background(
                for_each, lambda: macro_f1_thresholds(probabilities.astype(float))
            )
            log_odds = logit(probabilities.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))
            self._lifts = lifts()
            self._lifts.fit(log_odds, Y[rows], weights[rows], for_each)
            self.thresholds_ = thresholds()
        self.n_rounds_ = self._booster.n_rounds

    def _recipe(self, n_rows: int) -> Recipe:
        return Recipe(
            trees=TreeSettings(np.float32(self.learning_rate), int(self.max_depth)),
            most_rounds=self.n_estimators,
            n_runs=self.n_runs or (4 if n_rows <= _MOST_ROWS_FOR_FOUR_RUNS else 2),
            first_guess=self.first_guess,
            n_landmarks=self.n_landmarks,
            n_threads=effective_n_jobs(self.n_jobs),
        )

    def _log_odds(self, X: Features) -> Iterator[Array]:
        size = max(_CELLS_AT_ONCE // (self._booster.cells_per_row + self.n_landmarks), 1)
        for first in range(0, X.shape[0], size):
            yield self._booster.log_odds(_rows(X, first, first + size))

    def _lifted(self, log_odds: Array) -> Iterator[SetDistribution]:
        size = max(_DECODED_CELLS_AT_ONCE // max(self.n_labels_, 64), 1)
        for first in range(0, len(log_odds), size):
            yield self._lifts.distribution(log_odds[first : first + size])

    def _distributions(self, X: Features) -> Iterator[SetDistribution]:
        for log_odds in self._log_odds(X):
            yield from self._lifted(log_odds)

    def _contributions(self) -> Contributions:
        return ShapleyContributions(self._scores, self.feature_importances_)

    def _check_arrays(self) -> None:
        self._booster.check_arrays(self.n_features_in_, self.n_labels_)
        self._lifts.check_arrays(self.n_labels_)


def _rows(X: Features, first: int, stop: int) -> Features:
    """`X[first:stop]`, without SciPy's test of each cell's column."""
    if stop - first >= X.shape[0]:
        return X
    if isinstance(X, np.ndarray):
        return X[first:stop]
    starts = X.indptr[first : stop + 1]
    entries = slice(starts[0], starts[-1])
    cells = X.data[entries], X.indices[entries], starts - starts[0]
    return sparse.csr_array(cells, (len(starts) - 1, X.shape[1]))


@cache
def _libraries() -> ThreadpoolController:
    """Finding the loaded libraries takes longer than a small fit, so it is done once."""
    return ThreadpoolController()


def _bytes_needed(X: Features, n_labels: int, recipe: Recipe) -> int:
    n_rows, n_columns = X.shape
    for_features = 60 * X.size if sparse.issparse(X) else 9 * X.size
    for_labels = 4 * n_rows * padded_width(n_labels) * (3 + recipe.n_runs)
    for_guess = 0
    if recipe.first_guess:
        n_fitted = min(n_rows, MOST_ROWS_FOR_GUESS)
        for_guess = 40 * n_fitted * (n_labels + 64) + 4 * n_columns * n_labels
    return for_features + for_labels + for_guess + 100 * n_rows * recipe.n_runs
