"""Features scaled for Euclidean distances, and the distances themselves."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from boostseq.arrays import Array, Features

# A table of no more columns than this is never text, however many of them are one-hot.
TABLE_COLUMNS = 100
# With fewer non-zeros than this, and none negative, data is treated as counts of words.
TEXT_DENSITY = 0.3
# Below this it is treated so whatever its signs, as centring would make it dense.
_ALWAYS_TEXT_DENSITY = 0.05
# For words in more than this share of the rows, BLAS beats a sparse product.
_COMMON_SHARE = 0.02
_FARTHEST = 1e6
_HUGE = 1e150


def is_text_like(X: Features) -> bool:
    """Whether the features are wide and mostly zero, as the words of texts are."""
    n, d = X.shape
    limit = TEXT_DENSITY if X.min() >= 0 else _ALWAYS_TEXT_DENSITY
    return bool(d > TABLE_COLUMNS and (X != 0).sum() < limit * n * d)


def are_word_counts(X: Features) -> bool:
    """Whether the features look like text, and are whole numbers that nothing has weighted yet."""
    return is_text_like(X) and _are_counts(X)


def _are_counts(X: Features) -> bool:
    values = X if isinstance(X, np.ndarray) else X.data
    return bool(np.all((values >= 0) & (values == np.floor(values))))


class Scaler:
    """Scales features so that two training rows lie at a mean squared distance of one.

    Columns are standardised. Text-like data gets tf-idf weights and rows of equal length instead,
    as standardising would let its rarest words dominate. The values decide which, not the storage.
    Counts of words get the weights that a search offers to other methods, with logarithmic counts.
    """

    def __init__(self, X: Features) -> None:
        self.is_text = is_text_like(X)
        self._counts_words = self.is_text and _are_counts(X)
        if self.is_text:
            filled = np.asarray((X != 0).sum(axis=0))
            rarity = 1 + np.log((1 + X.shape[0]) / (1 + filled))
            # Counts all have one unit. Other columns may each have their own.
            units = 1 if self._counts_words else abs(sparse.csr_array(X)).max(axis=0).toarray()
            self._weights = rarity / np.where(filled > 0, units, np.inf)
        else:
            # Powers of two round nothing, and keep the squares of any floats in range.
            self._exponents = -np.frexp(np.abs(as_dense(X)).max(axis=0))[1]
            small = np.ldexp(as_dense(X), self._exponents)
            self._centre = small.mean(axis=0)
            self._weights = 1 / np.where(np.ptp(small, axis=0) > 0, small.std(axis=0), np.inf)
        scaled = self._scale(X)
        spread = 2 * (row_norms(scaled, squared=True).mean() - np.sum(scaled.mean(axis=0) ** 2))
        self._unit = float(np.sqrt(spread)) if spread > 1e-12 else 1.0

    @np.errstate(over="ignore")
    def _scale(self, X: Features) -> Any:
        if self.is_text:
            cells = _logarithmic(X) if self._counts_words else sparse.csr_array(X)
            weighted = cells @ sparse.diags_array(self._weights)
            weighted.data = weighted.data.clip(-_HUGE, _HUGE)
            return normalize(weighted)
        small = np.ldexp(as_dense(X), self._exponents).clip(-_HUGE, _HUGE)
        return np.clip((small - self._centre) * self._weights, -_FARTHEST, _FARTHEST)

    def __call__(self, X: Features) -> Any:
        """Return float32 rows, which are sparse for text."""
        return (self._scale(X) / self._unit).astype(np.float32)


def _logarithmic(X: Features) -> Any:
    """Return 1 + log(count), so that each repeat of a word adds less than the one before."""
    counts = sparse.csr_array(X, dtype=np.float64, copy=True)
    is_repeated = counts.data > 1
    counts.data[is_repeated] = 1 + np.log(counts.data[is_repeated])
    return counts


class Anchors:
    """Rows from a `Scaler`, prepared for measuring the distance to them."""

    def __init__(self, scaled: Any) -> None:
        self._norms = row_norms(scaled, squared=True)
        self._is_common = np.ones(scaled.shape[1], bool)
        if sparse.issparse(scaled):
            self._is_common = (scaled != 0).mean(axis=0) > _COMMON_SHARE
            self._rare = sparse.csr_array(scaled[:, ~self._is_common].T)
        self._common = as_dense(scaled[:, self._is_common]).T

    def products(self, scaled: Any) -> Array:
        """Return rows by anchors of inner products, in float32."""
        products = as_dense(scaled[:, self._is_common]) @ self._common
        if not self._is_common.all():
            products += (scaled[:, ~self._is_common] @ self._rare).toarray()
        return products

    def squared_distances(self, scaled: Any) -> Array:
        """Return rows by anchors, in float32."""
        distances = self.products(scaled)
        distances *= -2
        distances += row_norms(scaled, squared=True)[:, np.newaxis]
        distances += self._norms
        return np.maximum(distances, 0, out=distances)


def as_dense(X: Any) -> Array:
    return X.toarray() if sparse.issparse(X) else X
