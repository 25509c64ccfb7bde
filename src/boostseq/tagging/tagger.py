"""From raw columns to named labels.

A server that only predicts should not wait for scikit-learn and numba, so what fitting needs is
imported where it is used.
"""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from boostseq.arrays import Array
from boostseq.data.columns.matching import NewRows
from boostseq.data.dataset import Dataset
from boostseq.data.limits import Limits
from boostseq.data.options import LoadOptions
from boostseq.errors import InputError, unknown_name
from boostseq.evaluation.known_cells import Truth
from boostseq.tagging import frames, judging
from boostseq.tagging.estimator_protocol import EstimatorProtocol, available_if
from boostseq.tagging.fold_frames import FoldFrame
from boostseq.tagging.label_matching import require_a_shared_label
from boostseq.tagging.model import Batch, Model
from boostseq.tagging.model_file import save_model
from boostseq.tagging.suggestions import best_labels, check_top
from boostseq.tagging.thresholds import ShownThresholds, thresholds_of, with_thresholds
from boostseq.tuning.cuts import gain

_LOAD_OPTIONS = ("text_columns", "keep_columns", "embeddings", "unknown_labels", "weight_column")


class Tagger(EstimatorProtocol):
    """Learns named labels from a frame of text, categories, dates and numbers.

    `fit` encodes the columns as studies do, picks a method, chooses its settings and thresholds
    on held-out training rows, and fits the choice on all rows.

    Parameters
    ----------
    method : name, estimator or None, default=None
        None is `linear_svm` for text and for more than 5000 features, and `gradient_boost` for any
        other table.
    measure : name, or function `f(truth, predicted, scores)`, default="micro_f1"
        What the settings and thresholds are chosen for. "macro_f1" gives each label a threshold.
    precision : float or None, default=None
        Choose each label's threshold for the most recall at this precision.
    text_columns : list of str or None, default=None
        The columns whose words are features. None takes those that hold sentences.
    keep_columns : list of str or None, default=None
        Features, although they look like identifiers, recording times or copies of the labels.
    group_copies : bool or "strict", default=True
        Whether the inner folds keep exact and near copies of a row together.
    unknown_labels : {"refuse", "drop", "mask"} or None, default=None
        "mask" learns and judges on the known cells, where NaN is unknown. None refuses those.
    weight_column : str or None, default=None
        A column that is no feature, and says how much each row counts.
    embeddings : str or None, default=None
        A sentence model on Hugging Face, such as "Xenova/all-MiniLM-L6-v2", or its folder.
    tune : bool, default=True
        False keeps the method's settings, and chooses only the thresholds.
    budget : float or None, default=None
        CPU seconds for the fit to aim at. The result then depends on the machine's speed.
    options : dict or None, default=None
        Further keywords of `load_dataset`, such as `ignore_columns` or `group_column`.
    random_state : int or None, default=0
        Seeds the inner folds, and the method if that has no seed of its own.

    Attributes
    ----------
    labels_ : list
        The labels' names.
    estimator_ : the fitted method
    thresholds_ : Series or None
        The cut of the method's scores, by label. None if its own label sets did best. An edit or
        an assignment takes effect, and is saved.
    held_out_ : dict
        The number of held-out `rows`, and measures on them. Like the next two, it is empty if
        there were too few rows, or if the thresholds have moved since the fit.
    quality_ : DataFrame
        By label: its held-out `rows`, `precision`, `recall` and `f1`.
    automation_ : DataFrame
        By `accuracy`: the `share` of held-out rows that keeps it, and their least `confidence`.
    notes_ : list of str
        What was decided about the columns, and which labels are weak. A saved model has none.

    See Also
    --------
    load_model : Load what `save` wrote.

    Examples
    --------
    >>> from boostseq import Tagger
    >>> texts = ["my card is lost", "send me a new card", "what is the fee", "the fee is high"] * 3
    >>> tagger = Tagger().fit(texts, [["card"], ["card"], ["fee"], ["fee"]] * 3)
    >>> tagger.predict(["is there a fee"])
       card  fee
    0     0    1
    """

    model_: Model
    _may_know_class_codes = False

    def __init__(
        self,
        *,
        method: Any = None,
        measure: Any = "micro_f1",
        precision: float | None = None,
        text_columns: Sequence[str] | None = None,
        keep_columns: Sequence[str] | None = None,
        group_copies: bool | str = True,
        unknown_labels: str | None = None,
        weight_column: str | None = None,
        embeddings: str | None = None,
        tune: bool = True,
        budget: float | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.measure = measure
        self.precision = precision
        self.text_columns = text_columns
        self.keep_columns = keep_columns
        self.group_copies = group_copies
        self.unknown_labels = unknown_labels
        self.weight_column = weight_column
        self.embeddings = embeddings
        self.tune = tune
        self.budget = budget
        self.options = options
        self.random_state = random_state

    def check_settings(self) -> None:
        """Raise an `InputError` that names a wrong setting."""
        from boostseq.tagging.training import check_settings

        check_settings(self.get_params(deep=False))

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        validation: tuple[Any, Any] | None = None,
        sample_weight: Any = None,
    ) -> Self:
        """Learn from a frame, or from a list of texts or of lists of words.

        `y` is a 0/1 frame, a list of tags for each row, or the name of the column of `X` that has
        the tags. A pair under `validation` replaces the inner folds, and is not fitted on.
        """
        self.check_settings()
        pairs = frames.with_validation((X, y), validation)
        options = self.load_options()
        self.fit_dataset(frames.load_frames(pairs, options, sample_weight), validation is not None)
        self.model_.about["tags"] = [y] if isinstance(y, str) else options.tags
        self._may_know_class_codes = frames.may_be_class_codes(y)
        return self

    def fit_dataset(self, data: Dataset, validate_on_second_part: bool = False) -> Self:
        """Learn from what `load_dataset` gives: from all rows, or the first `n_train` alone."""
        from boostseq.tagging.training import train

        self.check_settings()
        self._use(train(data, validate_on_second_part, self.get_params(deep=False)))
        self._may_know_class_codes = False
        return self

    def predict(self, X: Any) -> pd.DataFrame:
        """Return a 0/1 frame with the index of `X` and a column per label."""
        return self._frame(X, "predicted")

    def predict_tags(self, X: Any) -> pd.Series:
        """Return a list of names for each row."""
        predicted = self.predict(X)
        names = [predicted.columns[row].tolist() for row in predicted.to_numpy(bool)]
        return pd.Series(names, predicted.index, object)

    def decision_function(self, X: Any) -> pd.DataFrame:
        """Return a frame of the method's scores, less the thresholds."""
        return self._frame(X, "scores")

    @available_if(lambda self: "model_" not in vars(self) or self.model_.has_probabilities)
    def predict_proba(self, X: Any) -> pd.DataFrame:
        """Return a frame of probabilities: the calibrated scores, or the method's own if better."""
        return self._frame(X, "probabilities")

    def suggest(self, X: Any, top: int | None = 5) -> pd.DataFrame:
        """Return each row's best labels, best first, as `row`, `label` and `probability`."""
        check_top(top)
        model = self._model
        model.require_probabilities()
        index, batches = self._rows(X)
        parts = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))]
        for batch in batches:
            rows, labels, chances = best_labels(model.outputs(batch, True)["probabilities"], top)
            parts.append((batch.first + rows, labels, chances))
        rows, labels, chances = map(np.concatenate, zip(*parts, strict=True))
        names = {"row": index.to_numpy()[rows], "label": model.label_index.to_numpy()[labels]}
        return pd.DataFrame(names | {"probability": chances}, copy=False)

    def confidence(self, X: Any) -> pd.Series:
        """Return the probability that each row's whole predicted label set is right."""
        model = self._model
        model.require_probabilities()
        index, batches = self._rows(X)
        parts = [model.confidence_in(model.outputs(each, True), each.is_blank) for each in batches]
        return pd.Series(np.concatenate([np.empty(0), *parts]), index, name="confidence")

    def aim(self, measure: Any = None, precision: float | None = None) -> Self:
        """Change to the thresholds for a built-in `measure`, or for a `precision`, with no refit.

        The method and its settings stay. Edits to `thresholds_` are undone.
        """
        model = self._model
        if model.aims is None:
            raise InputError(
                "This model kept no validation to take other thresholds from: it had too few rows, "
                "or an earlier release fitted it. Fit it again, or set thresholds_."
            )
        cut = model.aims.cut_for(measure or self.measure, precision)
        self.measure = measure or self.measure
        self.precision = precision
        settings = model.about["tagger"] | {"precision": precision}
        if isinstance(measure, str):
            settings["measure"] = measure
        about = model.about | {"tagger": settings}
        self._use(replace(model, thresholds=cut, edited_thresholds=None, about=about))
        return self

    def evaluate(self, X: Any, y: Any, *, sample_weight: Any = None) -> judging.Evaluation:
        """Judge the model on labelled rows, given as to `fit`. Only known labels are judged."""
        rows = self._labelled(X, y, sample_weight, True)
        require_a_shared_label(rows.truth, self.labels_)
        return judging.evaluate(self._model, self.measure, rows)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the `measure`, negated if less is better. A new label counts as missed."""
        masks = self.load_options().unknown_labels in ("mask", "drop")
        rows = self._labelled(X, y, sample_weight, masks)
        outputs, _ = judging.outputs_for(self._model, rows.batches, rows.truth.shape[1])
        truth = Truth(rows.truth.to_numpy(np.int8), rows.weights)
        return gain(self.measure, truth.measure(self.measure, *outputs.values()))

    def explain(self, X: Any, *, top: int | None = 5, labels: Any = None) -> pd.DataFrame:
        """Return the words and features that raised the score of each predicted label most.

        The frame has the columns `row` (from the index of `X`), `label`, `column`, `feature` and
        `contribution`. With `top=None` it lists every contribution and a "(baseline)", which add
        up to `decision_function`. `labels` names labels to explain, whether predicted or not.
        """
        explainer = self._model.explainer()
        frame = self._as_frame(X)
        asked = [labels] if np.isscalar(labels) else labels
        asked = None if asked is None else list(asked)
        if unknown := [label for label in asked or () if label not in self.labels_]:
            raise InputError(f"There is no label {unknown[0]!r}.")
        check_top(top)
        found = []
        for batch in self._batches_of(frame):
            outputs = self._model.outputs(batch)
            wanted = outputs["predicted"]
            if asked is not None:
                wanted[:] = [label in asked for label in self.labels_]
            reasons = explainer.reasons(
                batch.X, batch.texts | batch.categories, outputs["scores"], wanted, top
            )
            found += [
                (frame.index[batch.first + r], self.labels_[m], *rest) for r, m, *rest in reasons
            ]
        return pd.DataFrame(found, columns=["row", "label", "column", "feature", "contribution"])

    def save(self, path: str | Path) -> list[str]:
        """Write one file, without pickle. Return the names that `load_model` must trust."""
        return save_model(self._model, path)

    @property
    def _model(self) -> Model:
        if "model_" not in vars(self):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError("This Tagger is not fitted yet. Call `fit` first.")
        if shown := vars(self).get("_shown"):
            self.model_ = shown.applied_to(self.model_)
        return self.model_

    def _use(self, model: Model) -> None:
        self.model_ = model
        self._shown: ShownThresholds | None = None

    @property
    def classes_(self) -> Array:
        """The labels' places, which scikit-learn's `cross_val_predict` reads."""
        # `fit` cannot tell its codes from a user's integer tags, but only it asks for this.
        if self._may_know_class_codes:
            raise AttributeError(
                f"A Tagger fitted on one column of integers has no classes_. {frames.CLASS_CODES}"
            )
        return np.arange(len(self.labels_))

    @property
    def labels_(self) -> list[Any]:
        return self._model.labels

    @property
    def estimator_(self) -> Any:
        return self._model.method

    @property
    def thresholds_(self) -> pd.Series | None:
        model = self._model
        if thresholds_of(model) is None:
            return None
        self._shown = vars(self).get("_shown") or ShownThresholds(model)
        return self._shown.series

    @thresholds_.setter
    def thresholds_(self, thresholds: Any) -> None:
        self._use(with_thresholds(self._model, thresholds))

    @property
    def held_out_(self) -> dict[str, float]:
        return self._model.validated("held_out")

    @property
    def quality_(self) -> pd.DataFrame:
        return pd.DataFrame(self._model.validated("quality"), pd.Index(self.labels_, name="label"))

    @property
    def automation_(self) -> pd.DataFrame:
        columns = ["accuracy", "share", "confidence"]
        figures = self._model.validated("automation")
        return pd.DataFrame(figures, columns=columns).set_index("accuracy")

    @property
    def notes_(self) -> list[str]:
        return self._model.about["notes"]

    def load_options(self) -> LoadOptions:
        """:meta private:"""
        own = {name: getattr(self, name) for name in _LOAD_OPTIONS}
        given = {key: value for key, value in own.items() if value is not None}
        return LoadOptions.from_keywords({**(self.options or {}), **given})

    def _as_frame(self, X: Any) -> pd.DataFrame:
        return frames.as_new_rows(X, self._model.schema)

    def _encoded(self, frame: pd.DataFrame) -> NewRows:
        model = self._model
        options = self.load_options()
        table = frames.table_of(frame, model.schema, options)
        rows = model.encode(table, Limits.resolve(options.limits))
        return rows._replace(notes=[*rows.notes, *model.differences(rows.X, rows.texts).values()])

    def _batches_of(self, frame: pd.DataFrame) -> Iterator[Batch]:
        if len(frame):
            rows = self._encoded(frame)
            for note in rows.notes:
                warnings.warn(note, stacklevel=4)
            yield from self._model.batches(rows.X, rows.texts, rows.categories)

    def _labelled(self, X: Any, y: Any, weights: Any, masks: bool) -> judging.LabelledRows:
        frame = self._as_frame(X)
        options = self.load_options()
        if isinstance(y, str):
            if y not in frame:
                raise InputError(unknown_name("column", y, [*map(str, frame)]))
            y = frame[y]
        truth = frames.true_labels(y, self.labels_, options, masks)
        if len(truth) != len(frame):
            raise InputError(
                f"There are {len(frame)} rows of features, but {len(truth)} of labels."
            )
        if weights is None and options.weight_column in frame:
            weights = frame[options.weight_column]
        if weights is not None:
            weights = frames.checked_weights(weights, len(frame))
        rows = self._encoded(frame)
        batches = self._model.batches(rows.X, rows.texts)
        truth = truth.set_axis(frame.index)
        return judging.LabelledRows(batches, truth, weights, rows.texts, rows.notes)

    def _rows(self, X: Any) -> tuple[pd.Index, Iterator[Batch]]:
        model = self._model
        if model.schema.is_one_text and not model.embeddings and _is_one_text(X):
            return pd.RangeIndex(1), iter([model.batch_of_text(X[0])])
        frame = self._as_frame(X)
        return frame.index, self._batches_of(frame)

    def _frame(self, X: Any, kind: str) -> pd.DataFrame:
        model = self._model
        index, batches = self._rows(X)
        parts = [model.outputs(batch, kind == "probabilities")[kind] for batch in batches]
        values = np.vstack(parts) if parts else np.empty((0, len(self.labels_)), np.int8)
        values = values.astype(np.int64) if kind == "predicted" else values
        frame_class = FoldFrame if self._is_clone else pd.DataFrame
        return frame_class(values, index, model.label_index.view(), copy=False)


def _is_one_text(X: Any) -> bool:
    return isinstance(X, list) and len(X) == 1 and isinstance(X[0], str)
