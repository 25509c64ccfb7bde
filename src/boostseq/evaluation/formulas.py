"""The formula of each measure, on checked arrays of rows by labels. An undefined value is NaN."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Scores = NDArray[np.float64]

_LEAST_PROBABILITY = 1e-15


def _mean(values: Any) -> float:
    return float(np.mean(values)) if len(values) else np.nan


def _mean_share(part: NDArray[Any], whole: NDArray[Any]) -> float:
    """Average part / whole, where nothing out of nothing is entirely right."""
    return float(np.mean(np.where(whole > 0, part / np.maximum(whole, 1), 1.0)))


def hamming_loss(true: Mask, predicted: Mask) -> float:
    return float(np.mean(true != predicted))


def relative_hamming_loss(true: Mask, predicted: Mask) -> float:
    return float(np.mean((true != predicted).sum(axis=1) / np.maximum(true.sum(axis=1), 1)))


def subset_accuracy(true: Mask, predicted: Mask) -> float:
    return float(np.mean((true == predicted).all(axis=1)))


def jaccard(true: Mask, predicted: Mask) -> float:
    return _mean_share((true & predicted).sum(axis=1), (true | predicted).sum(axis=1))


def example_f1(true: Mask, predicted: Mask) -> float:
    return _mean_share(2 * (true & predicted).sum(axis=1), true.sum(axis=1) + predicted.sum(axis=1))


def micro_f1(true: Mask, predicted: Mask) -> float:
    return example_f1(true.reshape(1, -1), predicted.reshape(1, -1))


def macro_f1(true: Mask, predicted: Mask) -> float:
    occurs = (true | predicted).any(axis=0)
    return example_f1(true.T[occurs], predicted.T[occurs]) if occurs.any() else 1.0


def example_precision(true: Mask, predicted: Mask) -> float:
    # An empty prediction is right only for an empty truth.
    claimed = np.maximum(predicted.sum(axis=1), true.any(axis=1))
    return _mean_share((true & predicted).sum(axis=1), claimed)


def micro_precision(true: Mask, predicted: Mask) -> float:
    return example_precision(true.reshape(1, -1), predicted.reshape(1, -1))


def macro_precision(true: Mask, predicted: Mask) -> float:
    occurs = (true | predicted).any(axis=0)
    return example_precision(true.T[occurs], predicted.T[occurs]) if occurs.any() else 1.0


def example_recall(true: Mask, predicted: Mask) -> float:
    return example_precision(predicted, true)


def micro_recall(true: Mask, predicted: Mask) -> float:
    return micro_precision(predicted, true)


def macro_recall(true: Mask, predicted: Mask) -> float:
    occurs = true.any(axis=0)
    return _mean((true & predicted).sum(axis=0)[occurs] / true.sum(axis=0)[occurs])


def relevance_by_rank(true: Mask, scores: Scores) -> Mask:
    """Order each row's labels best first, and the irrelevant ones first in a tie."""
    return np.take_along_axis(true, np.lexsort((true, -scores), axis=1), axis=1)


def _rankable(ranked: Mask) -> Mask:
    return ranked[ranked.any(axis=1) & ~ranked.all(axis=1)]


def one_error(ranked: Mask) -> float:
    return _mean(~_rankable(ranked)[:, 0])


def coverage(ranked: Mask) -> float:
    return _mean((_rankable(ranked) * np.arange(ranked.shape[1])).max(axis=1))


def ranking_loss(ranked: Mask) -> float:
    ranked = _rankable(ranked)
    misordered = (np.cumsum(~ranked, axis=1) * ranked).sum(axis=1)
    return _mean(misordered / (ranked.sum(axis=1) * (~ranked).sum(axis=1)))


def average_precision(ranked: Mask) -> float:
    ranked = _rankable(ranked)
    precision = np.cumsum(ranked, axis=1) / np.arange(1, ranked.shape[1] + 1)
    return _mean((precision * ranked).sum(axis=1) / ranked.sum(axis=1))


def precision_at(ranked: Mask, k: int) -> float:
    return float(ranked[:, :k].sum(axis=1).mean() / k)


def ndcg_at(ranked: Mask, k: int) -> float:
    ranked = ranked[ranked.any(axis=1)]
    gains = 1 / np.log2(np.arange(min(k, ranked.shape[1])) + 2)
    best = np.cumsum(gains)[np.minimum(ranked.sum(axis=1), len(gains)) - 1]
    return _mean(ranked[:, :k] @ gains / best)


def _counts_by_score(true: Mask, scores: Scores) -> tuple[Scores, Scores]:
    """How many positives and negatives have each distinct score, from the highest down."""
    levels = np.unique(-scores, return_inverse=True)[1]
    return np.bincount(levels, true).astype(float), np.bincount(levels, ~true).astype(float)


def macro_auc(true: Mask, scores: Scores) -> float:
    areas = []
    for label in np.flatnonzero(true.any(axis=0) & ~true.all(axis=0)):
        positives, negatives = _counts_by_score(true[:, label], scores[:, label])
        ordered_pairs = negatives @ (np.cumsum(positives) - positives / 2)
        areas.append(ordered_pairs / (positives.sum() * negatives.sum()))
    return _mean(areas)


def micro_auc(true: Mask, scores: Scores) -> float:
    return macro_auc(true.reshape(-1, 1), scores.reshape(-1, 1))


def macro_average_precision(true: Mask, scores: Scores) -> float:
    areas = []
    for label in np.flatnonzero(true.any(axis=0)):
        positives, negatives = _counts_by_score(true[:, label], scores[:, label])
        precision = np.cumsum(positives) / np.cumsum(positives + negatives)
        areas.append(precision @ positives / positives.sum())
    return _mean(areas)


def log_loss(true: Mask, probabilities: Scores) -> float:
    of_truth = np.where(true, probabilities, 1 - probabilities)
    return float(-np.mean(np.log(np.maximum(of_truth, _LEAST_PROBABILITY))))


def brier(true: Mask, probabilities: Scores) -> float:
    return float(np.mean((probabilities - true) ** 2))
