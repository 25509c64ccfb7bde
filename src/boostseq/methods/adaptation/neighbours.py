"""Exact nearest neighbours, with ties that do not depend on rounding."""

import joblib
import numpy as np
from scipy import sparse

from boostseq.arrays import Array, Features, Floats
from boostseq.kernels.compilation import kernel
from boostseq.kernels.vectors import WIDTH, aligned_zeros, load, splat, store, total, where_less
from boostseq.methods.scaled_rows import BLOCK, RangeScaler, Rows, row_times_block

# Squared distances this close tie. Scaled features keep rounding errors far below it.
DISTANCE_TIE = 1e-9


class NeighbourIndex:
    """Finds the `k` nearest training rows after min-max scaling, nearest first.

    With `remember`, the last answer is kept, for the models that share this index.
    """

    def __init__(self, X: Features, k: int, *, remember: bool = False) -> None:
        # Distances ignore shifts, so dividing by the range is all that min-max scaling does.
        self._scaler = RangeScaler.fit(X)
        self._rows, self._k = self._scaler.transform(X), k
        self._answers: dict[str, Array] | None = {} if remember else None

    def nearest(self, X: Features | None) -> Array:
        """Return the neighbours of the rows of `X`, or of the training rows themselves."""
        if X is None:
            return nearest_rows(self._rows, None, self._k)
        if self._answers is None:
            return nearest_rows(self._rows, self._scaler.transform(X), self._k)
        answers, key = self._answers, joblib.hash(X)
        if key not in answers:
            answers = self._answers = {
                key: nearest_rows(self._rows, self._scaler.transform(X), self._k)
            }
        return answers[key]


def nearest_rows(known: sparse.csr_array, queries: sparse.csr_array | None, k: int) -> Array:
    """Return the indices of each query's `k` nearest known rows. The earlier row wins a tie.

    Without `queries`, each known row is a query, and is not its own neighbour.
    """
    asked = known if queries is None else queries
    neighbours = np.zeros((asked.shape[0], k), np.int64)
    norms = known.multiply(known).sum(axis=1)
    block = aligned_zeros(known.shape[1], BLOCK)
    _search(Rows.of(known), norms, Rows.of(asked), queries is None, block, neighbours)
    return neighbours


@kernel
def _insert(distances: Floats, indices: Array, distance: float, index: int) -> None:
    place = len(distances) - 1
    while place > 0 and distance < distances[place - 1] - DISTANCE_TIE:
        distances[place], indices[place] = distances[place - 1], indices[place - 1]
        place -= 1
    distances[place], indices[place] = distance, index


@kernel
def _search(
    known: Rows, norms: Floats, queries: Rows, skip_self: bool, block: Floats, neighbours: Array
) -> None:
    """Pass over the known rows once per `BLOCK` queries.

    A distance here is |row|^2 - 2 row . query: the query's own norm does not change the order.
    """
    n_queries, k = neighbours.shape
    nearest, to_beat, distances = np.empty((BLOCK, k)), np.empty(BLOCK), np.empty(BLOCK)
    for first in range(0, n_queries, BLOCK):
        size = min(BLOCK, n_queries - first)
        nearest[:] = np.inf
        for slot in range(BLOCK):
            to_beat[slot] = np.inf if slot < size else -np.inf
        for slot in range(size):
            for entry in range(queries.starts[first + slot], queries.starts[first + slot + 1]):
                block[queries.columns[entry], slot] = -2 * queries.values[entry]
        for row in range(len(norms)):
            products, closer = row_times_block(known, row, block), splat(0.0)
            for part in range(len(products)):
                lanes = products[part] + norms[row]
                closer = where_less(lanes, load(to_beat, part * WIDTH), 1.0, closer)
                store(distances, part * WIDTH, lanes)
            if total(closer) == 0:
                continue
            for slot in range(size):
                if distances[slot] < to_beat[slot] and not (skip_self and row == first + slot):
                    _insert(nearest[slot], neighbours[first + slot], distances[slot], row)
                    to_beat[slot] = nearest[slot, k - 1] - DISTANCE_TIE
        for slot in range(size):
            for entry in range(queries.starts[first + slot], queries.starts[first + slot + 1]):
                block[queries.columns[entry], slot] = 0
