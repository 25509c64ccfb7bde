"""Contributions by name: to words, columns and earlier labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np
from scipy import sparse

from boostseq.arrays import Array, Features, Floats
from boostseq.data.columns.encoding import indicated_categories
from boostseq.data.columns.fitted import FittedColumns
from boostseq.data.dataset import Texts
from boostseq.data.table import Column
from boostseq.errors import InputError
from boostseq.methods.shared.contributions import Contributions
from boostseq.tagging.word_pieces import Character, Piece, telling_runs, terms_with_pieces

BASELINE, MEANING, LABELS = "(baseline)", "(meaning)", "(labels)"
ABSENT = "(absent words)"
# The column, and the word or feature within it.
Name = tuple[str, str]
# The column, a piece of its cell, and that piece's share of a contribution.
Credit = tuple[str, Piece, float]
Reason = tuple[int, int, str, str, float]


def _without_tuning(model: Any) -> Any:
    """Thresholds only move the baseline, so it is the method within them that is explained."""
    from boostseq.tuning.word_weights import WordWeighted
    from boostseq.tuning.wrapper import TuningWrapper

    if isinstance(model, TuningWrapper):
        return _without_tuning(model.estimator_)
    if isinstance(model, WordWeighted):
        model = copy(model)
        model.estimator = model.estimator_ = _without_tuning(model.estimator_)
    return model


def contributions_of(model: Any) -> Contributions:
    """Return what splits this model's scores, or raise an `InputError` if nothing does."""
    contributions = model._contributions() if hasattr(model, "_contributions") else None
    if contributions is None:
        name = type(getattr(model, "settings_owner", model)).__name__
        raise InputError(
            f"This {name} has no explanations: its scores are not sums over the features. Linear "
            "methods and boosters, such as linear_svm, br and adaboost_mh, have them, with their "
            "built-in classifiers, one order of labels and no beam."
        )
    return contributions


class Explainer:
    """The reference row has no word, and the training rows' mean in every other feature.

    A model holds only the hashes of words and categories, so their names come from the row itself.
    """

    def __init__(
        self, model: Any, features: Sequence[Column], fitted: FittedColumns, labels: Sequence[Any]
    ) -> None:
        self.model = _without_tuning(model)
        self.contributions = contributions_of(self.model)
        self.names: list[Name] = []
        # The places of each nominal feature's 0/1 columns.
        self.nominal: dict[str, slice] = {}
        for feature in (feature for feature in features if not feature.is_text):
            if width := len(indicated_categories(feature)):
                self.nominal[feature.name] = slice(len(self.names), len(self.names) + width)
            self.names += [(feature.name, feature.name)] * max(width, 1)
        texts = [feature.name for feature in features if feature.is_text]
        width = (len(fitted.means) - len(self.names)) // max(len(texts), 1)
        self.names += [(text, MEANING) for text in texts for _ in range(width)]
        # Each vocabulary, with the place of its first term.
        self.vocabularies = []
        for vocabulary in fitted.vocabularies:
            self.vocabularies.append((vocabulary, len(self.names)))
            self.names += [(vocabulary.column, ABSENT)] * vocabulary.n_terms
        self.names += [(LABELS, f"label {label}") for label in labels]
        self.reference = np.zeros(len(self.names))
        self.reference[: len(fitted.means)] = fitted.means

    def _names_in_row(self, cells: Texts, row: int, values: Floats) -> dict[int, list[Credit]]:
        """For the place of each of the row's terms and categories, what it is credited to."""
        found: dict[int, list[Credit]] = defaultdict(list)
        for vocabulary, first in self.vocabularies:
            occurrences = list(terms_with_pieces(vocabulary.kind, cells[vocabulary.column][row]))
            places = vocabulary.terms.find(term for term, _ in occurrences)
            for place, (_, pieces) in zip(places.tolist(), occurrences, strict=True):
                if place >= 0:
                    found[first + place] += [
                        (vocabulary.column, piece, 1 / len(pieces)) for piece in pieces
                    ]
        for column, own in self.nominal.items():
            if {*values[own]} <= {0, 1}:  # Otherwise it is missing, and was filled in.
                for place in range(own.start, own.stop):
                    found[place].append((column, f"{column}={cells[column][row]}", 1))
        return found

    def _by_name(
        self, places: Array, amounts: Floats, in_row: dict[int, list[Credit]]
    ) -> Counter[Name]:
        totals: Any = Counter()
        of_characters: dict[str, Any] = defaultdict(Counter)
        for place, amount in zip(places.tolist(), amounts.tolist(), strict=True):
            own_column, own_name = self.names[place]
            credits = in_row.get(place) or [(own_column, own_name, 1.0)]
            per_share = amount / sum(share for _, _, share in credits)
            for column, piece, share in credits:
                if isinstance(piece, Character):
                    of_characters[column][piece] += share * per_share
                else:
                    totals[column, piece] += share * per_share
        for column, by_character in of_characters.items():
            for run, amount in telling_runs(by_character):
                totals[column, run] += amount
        return totals

    def reasons(
        self, X: Features, cells: Texts, scores: Floats, wanted: Array, top: int | None
    ) -> Iterator[Reason]:
        """Yield row, label, column, feature and contribution for the `wanted` cells of `scores`.

        `cells` has the rows' texts and categories as they are written.
        """
        decided = self.model.predict(X)
        X = sparse.csr_array(X)
        values = np.zeros(len(self.names))
        for row in np.flatnonzero(wanted.any(axis=1)).tolist():
            entries = slice(*X.indptr[row : row + 2])
            values[X.indices[entries]] = X.data[entries]
            values[X.shape[1] :] = decided[row]
            changed = np.flatnonzero(values != self.reference)
            in_row = self._names_in_row(cells, row, values)
            for label in np.flatnonzero(wanted[row]).tolist():
                places, amounts = self.contributions(values, self.reference, changed, label)
                found = self._by_name(places, amounts, in_row).most_common(top)
                found = [(name, a) for name, a in found if a > 0 or (a and top is None)]
                if top is None or not found:
                    found.append((("", BASELINE), scores[row, label] - amounts.sum()))
                yield from ((row, label, *name, amount) for name, amount in found)
            values[X.indices[entries]] = 0
