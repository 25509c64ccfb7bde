"""What each feature adds to a label's score, for the methods whose scores are such sums.

A contribution is the change in the score from a reference row to the row at hand. The labels that
a chain has decided count as further features, after those of X, and are absent in the reference.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from boostseq.arrays import Array, Floats
from boostseq.errors import InputError
from boostseq.linear.logistic import LinearModels

# From a dense row, the reference and a label to the columns that count, and their contributions.
Contributions = Callable[[Floats, Floats, Array, int], tuple[Array, Floats]]
EXPLAINED = "linear_svm, br, crf, cc, mmp, adaboost_mh, adaboost_mr and adaboost_seq"


class _Trees(NamedTuple):
    """One label's trees by nodes, in heap order. A side's vote counts where the path ends."""

    columns: Array
    thresholds: Floats
    votes: Floats

    def vote_from(self, nodes: Array, row: Floats, votes: Floats) -> Floats:
        """Each tree's vote if `row` starts at its node. `votes` count where that is no test."""
        while (is_test := self.tests(nodes)).any():
            nodes, votes = self.step(nodes, row, votes, is_test)
        return votes

    def at(self, values: Array, nodes: Array) -> Array:
        return values[np.arange(len(nodes)), np.minimum(nodes, self.columns.shape[1] - 1)]

    def tests(self, nodes: Array) -> Array:
        return (nodes < self.columns.shape[1]) & (self.at(self.columns, nodes) >= 0)

    def step(self, nodes: Array, row: Floats, votes: Floats, moves: Array) -> tuple[Array, Floats]:
        is_above = row[self.at(self.columns, nodes)] > self.at(self.thresholds, nodes)
        sides = self.at(self.votes, nodes)
        reached = np.where(is_above, sides[:, 1], sides[:, 0])
        return np.where(moves, 2 * nodes + 1 + is_above, nodes), np.where(moves, reached, votes)

    def contributions(self, row: Floats, reference: Floats) -> tuple[Array, Floats]:
        """Along the row's path, a test gets the change that it makes to the reference's vote."""
        nodes, votes = np.zeros(len(self.columns), np.intp), np.zeros(len(self.columns))
        before, found = self.vote_from(nodes, reference, votes), [(nodes[:0], votes[:0])]
        while (is_test := self.tests(nodes)).any():
            columns = self.at(self.columns, nodes)
            nodes, votes = self.step(nodes, row, votes, is_test)
            after = self.vote_from(nodes, reference, votes)
            found.append((columns[after != before], (after - before)[after != before]))
            before = after
        places, changes = zip(*found, strict=True)
        return np.concatenate(places), np.concatenate(changes)


def _linear(
    weights: Floats, row: Floats, reference: Floats, changed: Array, label: int
) -> tuple[Array, Floats]:
    changed = changed[changed < weights.shape[1]]
    return changed, weights[label, changed] * (row[changed] - reference[changed])


def _boosted(
    trees: list[_Trees], row: Floats, reference: Floats, changed: Array, label: int
) -> tuple[Array, Floats]:
    return trees[label].contributions(row, reference)


def _weights(model: Any) -> Floats | None:
    """Labels by features, if the scores are linear."""
    match type(model).__name__:
        case "LinearSVM":
            return model.coef_
        case "BinaryRelevance" | "CRF" if isinstance(model.models_, LinearModels):
            return model.models_.coefficients
        case "ClassifierChain" if isinstance(model.chain_.models, LinearModels):
            n_features, places = model.n_features_in_, np.argsort(model.chain_.order)
            of_features, of_labels = np.split(model.chain_.models.coefficients, [n_features], 1)
            return np.hstack([of_features, np.tril(of_labels, -1)[:, places]])[places]
        case "MMP":
            weights = model._weights[:-1, : model.n_labels_].T
            return weights / model._scaler.ranges if model._scaler else weights
    return None


def _trees(model: Any) -> list[_Trees] | None:
    match type(model).__name__:
        case "AdaBoostMH" | "AdaBoostMR":
            tests = model.columns_[:, None], model.thresholds_[:, None]
            return [_Trees(*tests, votes[:, None]) for votes in model.votes_.transpose(2, 0, 1)]
        case "AdaBoostSeq" if (model.estimator, model.n_orders, model.beam_width) == (None, 1, 1):
            chain, n_features = model.chains_[0], model.n_features_in_
            # The chain numbers its labels in its own order.
            meanings = np.concatenate([np.arange(n_features), n_features + chain.order])
            columns = np.append(meanings[chain.trees.used_columns], -1)[chain.trees.inputs]
            votes = chain.trees.votes[..., None] * [-1, 1]
            thresholds = chain.trees.thresholds
            return [_Trees(columns[p], thresholds[p], votes[p]) for p in np.argsort(chain.order)]
    return None


def contributions_of(model: Any) -> Contributions:
    """The function that splits this model's scores, or an `InputError` if there is none."""
    if type(model).__module__.startswith("boostseq."):
        if (weights := _weights(model)) is not None:
            return partial(_linear, weights)
        if (trees := _trees(model)) is not None:
            return partial(_boosted, trees)
    name = type(getattr(model, "settings_owner", model)).__name__
    raise InputError(
        f"This {name} has no explanations: its scores are no sums over the features. {EXPLAINED} "
        "have them, with their built-in classifiers, one order of labels and no beam."
    )
