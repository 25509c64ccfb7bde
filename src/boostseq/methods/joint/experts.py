"""The models that `joint` combines. Each can judge a training row as if it had not seen it."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from boostseq.arrays import Array, Features, Labels
from boostseq.methods.joint.forest import SetForest, UnitRange
from boostseq.methods.joint.kernel_ridge import SetRidge
from boostseq.methods.joint.keywords import KeywordModel

_TREE_ROW_SHARE, _MAX_TREE_ROWS = 0.75, 8000
# By default a forest's trees hold about this many rows in all, within these numbers of trees.
_FOREST_ROWS, _FEWEST_TREES, _MOST_TREES = 1_000_000, 160, 600


class Opinions(NamedTuple):
    """Rows by seen label sets from each forest and each ridge; rows by labels of log-odds."""

    votes: list[Array]
    ridges: list[Array]
    keywords: Array

    def take(self, rows: slice) -> "Opinions":
        return Opinions(
            [votes[rows] for votes in self.votes],
            [outputs[rows] for outputs in self.ridges],
            self.keywords[rows],
        )


class Ranks:
    """Replaces each non-zero by its signed rank in its column, so that outliers lose their pull.

    The rank is the share of the column's training non-zeros that lie between zero and the value.
    """

    def __init__(self, cells: sparse.csr_array) -> None:
        self._sorted = np.sort(self._keys(cells.indices, cells.data))
        self._filled = np.maximum(np.bincount(cells.indices, minlength=cells.shape[1]), 1)
        self._zeros = np.searchsorted(self._sorted, self._keys(np.arange(cells.shape[1]), 0))

    @staticmethod
    def _keys(columns: Array, values: Array | int) -> Array:
        # A `UnitRange` gives values from -2 to 2, so one sorted array holds all columns.
        return 8.0 * columns + values

    def __call__(self, cells: sparse.csr_array) -> sparse.csr_array:
        keys = self._keys(cells.indices, cells.data)
        keys = np.where(cells.data > 0, np.nextafter(keys, np.inf), keys)
        places = np.searchsorted(self._sorted, keys) - self._zeros[cells.indices]
        ranks = (places / self._filled[cells.indices]).astype(np.float32)
        return sparse.csr_array((ranks, cells.indices, cells.indptr), cells.shape, copy=True)


def _row_share(n_rows: int) -> float:
    return min(_TREE_ROW_SHARE, _MAX_TREE_ROWS / n_rows)


class Experts:
    """Two forests, three kernel ridge regressions and a sparse logistic model.

    Half of them see the features' values and half their ranks.
    """

    def __init__(self, n_trees: int | None, n_landmarks: int) -> None:
        self._n_trees, self._n_landmarks = n_trees, n_landmarks

    def bytes_needed(self, X: Features, sets: Labels) -> int:
        """Return about the most memory that `fit` takes, apart from the opinions it returns."""
        (n, d), (n_sets, m) = X.shape, sets.shape
        n_landmarks = min(n, self._n_landmarks)
        ridges = n_landmarks * (24 * n_sets + 24 * n_landmarks + 16 * min(n, 4096))
        forests = 2 * self._tree_count(X) * (n + 32 * min(n, _MAX_TREE_ROWS))
        return 110 * X.size + ridges + forests + m * (24 * n + 32 * d + 12 * n_sets)

    def _tree_count(self, X: Features) -> int:
        n = X.shape[0]
        return self._n_trees or int(
            np.clip(_FOREST_ROWS / _row_share(n) / n, _FEWEST_TREES, _MOST_TREES)
        )

    def fit(
        self,
        X: Features,
        sets: Labels,
        set_of_row: Array,
        n_checked: int,
        random: np.random.Generator,
    ) -> tuple[Array, Opinions]:
        """Fit on all rows; return a sample of them, and the held-out opinions on it."""
        (n, d), Y = X.shape, sets[set_of_row]
        # As far as possible the sample holds no landmarks, as new rows are none.
        shuffled = random.permutation(n)
        landmarks, checked = shuffled[: self._n_landmarks], shuffled[-n_checked:]
        self._unit_range = UnitRange(X)
        values = self._unit_range(X)
        self._ranks = Ranks(values)
        ranks = self._ranks(values)

        self._forests, votes = [], []
        for cells, tried in ((values, math.sqrt(d)), (ranks, d / 4)):
            forest = SetForest(
                cells,
                Y,
                n_trees=self._tree_count(X),
                max_features=math.ceil(tried),
                row_share=_row_share(n),
                random=random,
            )
            self._forests.append(forest)
            votes.append(forest.votes(cells[checked], checked).astype(np.float32))

        self._keywords = KeywordModel()
        keywords = self._keywords.fit(ranks, Y, random)[checked]
        # From nearly linear to local.
        self._ridges = [SetRidge(0.7), SetRidge(2.0), SetRidge(6.0)]
        ridges = [
            ridge.fit(view, sets, set_of_row, landmarks, checked)
            for ridge, view in zip(self._ridges, (X, ranks.astype(float), X), strict=True)
        ]
        return checked, Opinions(votes, ridges, keywords)

    def opinions(self, X: Features) -> Opinions:
        values = self._unit_range(X)
        ranks = self._ranks(values)
        ridge_views = X, ranks.astype(float), X
        return Opinions(
            [f.votes(cells) for f, cells in zip(self._forests, (values, ranks), strict=True)],
            [ridge.predict(view) for ridge, view in zip(self._ridges, ridge_views, strict=True)],
            self._keywords.predict(ranks),
        )
