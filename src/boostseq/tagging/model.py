"""A fitted model, and the steps by which it tags new rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from boostseq.arrays import Array, Features, Floats
from boostseq.data.columns import embeddings, matching
from boostseq.data.columns.encoding import feature_names
from boostseq.data.columns.fitted import FittedColumns
from boostseq.data.columns.texts import tidy_texts
from boostseq.data.dataset import Texts, take_texts
from boostseq.data.limits import Limits
from boostseq.data.schema import Schema
from boostseq.data.table import Table
from boostseq.errors import InputError
from boostseq.tagging import drift
from boostseq.tagging.aiming import Aims
from boostseq.tagging.confidence import Confidence
from boostseq.tagging.explanations import Explainer
from boostseq.tagging.stored_svm import StoredSVM
from boostseq.tuning.calibration import Calibration
from boostseq.tuning.cuts import Cut

# Rows are encoded and predicted in batches of at most so many rows, and rows times labels.
_BATCH_ROWS, _BATCH_CELLS = 2000, 2_000_000


class Batch(NamedTuple):
    """Rows from the `first` on, as the method sees them. Some hold nothing that the model knows."""

    first: int
    X: Features
    texts: Texts
    is_blank: Array
    categories: Texts


@dataclass(frozen=True, eq=False)
class Model:
    """All that predicting needs. `about` holds the settings and the quality, as JSON values.

    Without `thresholds`, the estimator's own label sets count, and without a `calibration`, its own
    probabilities. `edited_thresholds` are a user's, with NaN for a label that was left alone.
    """

    schema: Schema
    embeddings: str | None
    embeddings_checksum: str | None
    fitted_columns: FittedColumns
    labels: list[Any]
    estimator: Any
    thresholds: Cut | None
    calibration: Calibration | None
    about: dict[str, Any]
    confidence: Confidence = field(default_factory=Confidence.of_independent_labels)
    aims: Aims | None = None
    edited_thresholds: Floats | None = None

    @cached_property
    def method(self) -> Any:
        """The estimator as an object of its own class. Predicting never needs that import."""
        is_stored = isinstance(self.estimator, StoredSVM)
        return self.estimator.restored() if is_stored else self.estimator

    @cached_property
    def label_index(self) -> pd.Index:
        return pd.Index(self.labels)

    @property
    def has_probabilities(self) -> bool:
        return self.calibration is not None or hasattr(self.estimator, "predict_proba")

    def require_probabilities(self) -> None:
        if not self.has_probabilities:
            raise InputError("This model gives no probabilities. Fit it again to get them.")

    def validated(self, figures: str) -> dict[str, Any]:
        """The held-out figures of this name, unless the thresholds have moved since."""
        is_aimed = self.aims is not None and self.thresholds != self.aims.as_fitted
        return {} if is_aimed or self.edited_thresholds is not None else self.about.get(figures, {})

    def differences(self, X: Features, texts: Texts) -> dict[str, str]:
        usual = self.about.get("usual")
        return drift.differences(usual, self.schema, self.fitted_columns, X, texts)

    def encode(self, table: Table, limits: Limits) -> matching.NewRows:
        """Return a table's rows in the columns of the training rows."""
        rows = matching.encode_like(table, self.schema, self.embeddings, limits)
        if self.embeddings is None:
            return rows
        checksum = embeddings.checksum(self.embeddings, self.schema.embeds_as_declared)
        if checksum != self.embeddings_checksum:
            raise InputError(
                f"The embedding model {self.embeddings!r} has other files than it had at the "
                "fit. Give a folder with the original files as the embeddings, or fit again."
            )
        return rows

    def batch_of_text(self, text: str) -> Batch:
        """The one row of a model that reads a single text, with none of the work for a table."""
        texts = {self.schema.names[0]: tidy_texts([text])}
        X = self.fitted_columns.terms_of_row(texts)
        return Batch(0, X, texts, np.array([X.nnz == 0]), {})

    def batches(
        self, X: Features, texts: Texts, categories: Texts | None = None
    ) -> Iterator[Batch]:
        size = min(_BATCH_ROWS, _BATCH_CELLS // len(self.labels) + 1)
        for first in range(0, X.shape[0], size):
            rows = slice(first, first + size)
            own_texts = take_texts(texts, rows)
            with_terms = self.fitted_columns.transform(X[rows], own_texts)
            is_blank = self._is_blank(X[rows], with_terms, own_texts)
            yield Batch(first, with_terms, own_texts, is_blank, take_texts(categories or {}, rows))

    def _is_blank(self, X: Features, with_terms: Features, texts: Texts) -> Array:
        """Which rows have neither a value nor a term that the training rows had."""
        n_values = len(feature_names(self.schema.features))
        values = X[:, :n_values]
        if isinstance(values, np.ndarray):
            is_blank = np.asarray(np.isnan(values).all(axis=1))
        else:
            is_missing = (np.isnan(values.data), values.indices, values.indptr)
            is_blank = sparse.csr_array(is_missing, values.shape).sum(axis=1) == n_values
        if self.embeddings:  # A sentence model knows every word.
            return np.logical_and.reduce([is_blank, *(column == "" for column in texts.values())])
        if texts:
            return is_blank & (abs(with_terms[:, n_values:]).sum(axis=1) == 0)
        return is_blank

    def outputs(self, batch: Batch, with_probabilities: bool = False) -> dict[str, Array]:
        """Return a batch's "predicted" label sets, its "scores", and perhaps "probabilities"."""
        predicted, scores = self.estimator.predict_with_scores(batch.X)
        outputs = {"predicted": predicted, "scores": scores}
        if self.thresholds is not None:
            outputs["predicted"], outputs["scores"] = self.thresholds.apply(scores)
        if self.edited_thresholds is not None:
            # Such a label follows its threshold alone, and the others stay as they were.
            is_edited = ~np.isnan(self.edited_thresholds)
            beyond = scores - self.edited_thresholds
            outputs["scores"] = np.where(is_edited, beyond, outputs["scores"])
            outputs["predicted"][:, is_edited] = beyond[:, is_edited] > 0
        outputs["predicted"][batch.is_blank] = 0
        if with_probabilities and self.calibration is not None:
            outputs["probabilities"] = self.calibration.probabilities(scores)
        elif with_probabilities:
            outputs["probabilities"] = self.estimator.predict_proba(batch.X)
        return outputs

    def confidence_in(self, outputs: dict[str, Array], is_blank: Array) -> Floats:
        """A row that the model cannot read, as in another language, must go to a person."""
        own = slice(len(self.labels))
        chances = self.confidence.of(outputs["probabilities"][:, own], outputs["predicted"][:, own])
        return np.where(is_blank, 0.0, chances)

    def explainer(self) -> Explainer:
        return Explainer(self.method, self.schema.features, self.fitted_columns, self.labels)
