"""Features replaced by their ranks, so that outliers lose their pull."""

import numpy as np
from scipy import sparse

from boostseq.arrays import Array

_MOST_STEPS = 128


class Ranks:
    """Replaces each non-zero by its signed rank in its column.

    The rank is the share of the column's training non-zeros that lie between zero and the value.
    A long column is thinned to evenly spaced quantiles.
    """

    def __init__(self, cells: sparse.csr_array) -> None:
        filled = np.bincount(cells.indices, minlength=cells.shape[1])
        places = np.arange(cells.nnz) - np.repeat(np.cumsum(filled) - filled, filled)
        strides = np.repeat(-(-filled // _MOST_STEPS), filled)
        is_kept = places % strides == 0
        keys = np.sort(self._keys(cells.indices, cells.data))[is_kept]
        self._steps, counts = np.unique(keys, return_counts=True)
        self._below = np.append(0, np.cumsum(counts)).astype(np.int32)
        columns = np.arange(cells.shape[1])
        self._zeros = self._count_below(self._keys(columns, 0))
        ends = [self._count_below(self._keys(columns, end)) for end in (-4, 4)]
        self._filled = np.maximum(ends[1] - ends[0], 1)

    @staticmethod
    def _keys(columns: Array, values: Array | int) -> Array:
        # A `UnitRange` gives values from -2 to 2, so one sorted array holds all columns.
        return 8.0 * columns + values

    def _count_below(self, keys: Array) -> Array:
        return self._below[np.searchsorted(self._steps, keys)]

    def __call__(self, cells: sparse.csr_array) -> sparse.csr_array:
        keys = self._keys(cells.indices, cells.data)
        keys = np.where(cells.data > 0, np.nextafter(keys, np.inf), keys)
        places = self._count_below(keys) - self._zeros[cells.indices]
        ranks = (places / self._filled[cells.indices]).astype(np.float32)
        return sparse.csr_array((ranks, cells.indices, cells.indptr), cells.shape, copy=True)
