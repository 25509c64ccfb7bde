"""A fitted model judged on labelled rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from boostseq.arrays import UNKNOWN, Array, Floats, Labels
from boostseq.data.dataset import Texts
from boostseq.data.names import listing
from boostseq.errors import InputError
from boostseq.evaluation.known_cells import Truth
from boostseq.tagging.confidence import Coverage, is_right
from boostseq.tagging.model import Batch, Model
from boostseq.tagging.quality import overall_quality, quality_by_label
from boostseq.tagging.suggestions import best_labels
from boostseq.tuning.precision_steps import Steps

_WORST_ROWS = 50
_BEST_LABELS, _BINS = 5, 10
_EXCERPT = 200
_LEAST_CHANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `Tagger.evaluate` found. The last four frames are None without probabilities.

    Attributes
    ----------
    overall : dict
        The number of `rows`, the measures, and the expected `calibration_error` of each row's five
        best labels.
    labels : DataFrame
        By label: `precision`, `recall`, `f1`, and in `support` the rows that have it.
    worst_rows : DataFrame
        Up to 50 rows with mistakes, the most surprising first: `row`, the `missed` and the `wrong`
        labels, and the start of the `text`.
    unseen_labels : dict
        The labels that training never saw, with their numbers of rows. They count as missed.
    notes : list of str
        How the rows differ from the training rows, and what else a reader should know.
    automation : DataFrame
        By `accuracy`: the `share` of rows that keeps it, and their least `confidence`.
    precision_recall, calibration, coverage : DataFrame
        The points of the three curves.
    """

    overall: dict[str, float]
    labels: pd.DataFrame = field(repr=False)
    worst_rows: pd.DataFrame = field(repr=False)
    unseen_labels: dict[Any, int]
    notes: list[str]
    automation: pd.DataFrame | None = field(default=None, repr=False)
    precision_recall: pd.DataFrame | None = field(default=None, repr=False)
    calibration: pd.DataFrame | None = field(default=None, repr=False)
    coverage: pd.DataFrame | None = field(default=None, repr=False)


def outputs_for(
    model: Model, batches: Iterable[Batch], n_labels: int
) -> tuple[dict[str, Array], Array]:
    """Return all outputs, and which rows are blank.

    The outputs are widened to `n_labels` by labels that are never predicted and rank last.
    """
    parts = []
    is_blank = []
    for batch in batches:
        parts.append(model.outputs(batch, model.has_probabilities))
        is_blank.append(batch.is_blank)
    if not parts:
        raise InputError("There are no rows to judge the model on.")
    outputs = {name: np.vstack([part[name] for part in parts]) for name in parts[0]}
    fills = {"predicted": 0, "scores": outputs["scores"].min() - 1, "probabilities": 0}
    added = ((0, 0), (0, n_labels - len(model.labels)))
    widened = {
        name: np.pad(each, added, constant_values=fills[name]) for name, each in outputs.items()
    }
    return widened, np.concatenate(is_blank)


def text_excerpts(texts: Texts, rows: Array) -> list[str]:
    whole = (" | ".join(column[row] for column in texts.values()) for row in rows)
    return [text if len(text) <= _EXCERPT else text[: _EXCERPT - 3] + "..." for text in whole]


def reliability(chances: Floats, happened: Array, weights: Floats) -> pd.DataFrame:
    """In ten equal bins: the mean `probability`, the share `observed`, and the bin's `weight`."""
    bins = np.minimum((chances * _BINS).astype(np.intp), _BINS - 1)
    totals, said, seen = (np.bincount(bins, weights * each) for each in (1, chances, happened))
    used = totals > 0
    return pd.DataFrame(
        {
            "probability": said[used] / totals[used],
            "observed": seen[used] / totals[used],
            "weight": totals[used],
        }
    )


def calibration_error(bins: pd.DataFrame) -> float:
    gaps = (bins["probability"] - bins["observed"]).abs()
    return float(np.average(gaps, weights=bins["weight"])) if len(bins) else np.nan


def _worst_rows(
    Y: Labels, outputs: dict[str, Array], names: pd.Index, index: pd.Index, texts: Texts
) -> pd.DataFrame:
    predicted = outputs["predicted"]
    rows = np.flatnonzero(~is_right(Y, predicted))
    missed = (Y[rows] == 1) & (predicted[rows] == 0)
    wrong = (Y[rows] == 0) & (predicted[rows] == 1)
    surprise = (missed | wrong).astype(float)
    if "probabilities" in outputs:
        chances = outputs["probabilities"][rows]
        surprise *= -np.log(np.where(missed, chances, 1 - chances).clip(_LEAST_CHANCE))
    worst = np.argsort(-surprise.sum(axis=1), kind="stable")[:_WORST_ROWS]
    frame = pd.DataFrame({"row": index[rows[worst]].to_flat_index()})
    frame["missed"] = [names[cells].tolist() for cells in missed[worst]]
    frame["wrong"] = [names[cells].tolist() for cells in wrong[worst]]
    return frame.assign(text=text_excerpts(texts, rows[worst])) if texts else frame


def _curves(
    model: Model, truth: Truth, outputs: dict[str, Array], is_blank: Array
) -> dict[str, pd.DataFrame]:
    own = slice(len(model.labels))
    probabilities = outputs["probabilities"][:, own]
    rows, labels, chances = best_labels(probabilities, _BEST_LABELS)
    given = truth.Y[rows, labels]
    bins = reliability(chances, given == 1, np.where(given == UNKNOWN, 0, truth.weights[rows]))
    confidence = model.confidence_in(outputs, is_blank)
    coverage = Coverage.of(confidence, is_right(truth.Y, outputs["predicted"]), truth.weights)
    steps = Steps.of(probabilities, truth.Y[:, own], truth.weights)
    true_rows, true_labels = np.nonzero(truth.Y[:, own] == 1)
    order = np.argsort(-probabilities[true_rows, true_labels])
    n_above = np.searchsorted(-probabilities[true_rows, true_labels][order], -steps.thresholds[1:])
    hits = np.append(0, np.cumsum(truth.weights[true_rows][order]))[n_above]
    curve = {"precision": steps.precisions[1:], "recall": hits / (truth.support.sum() or 1)}
    return {
        "automation": pd.DataFrame(coverage.automation(cautious=False)).set_index("accuracy"),
        "precision_recall": pd.DataFrame({"probability": steps.thresholds[1:], **curve}),
        "calibration": bins,
        "coverage": pd.DataFrame(coverage._asdict()),
    }


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Rows to judge on. The index of `truth` names them, and its columns start with the model's."""

    batches: Iterable[Batch]
    truth: pd.DataFrame
    weights: Floats | None
    texts: Texts
    notes: list[str]


def evaluate(model: Model, measure: Any, rows: LabelledRows) -> Evaluation:
    is_new = np.arange(rows.truth.shape[1]) >= len(model.labels)
    frame = rows.truth.loc[:, ~is_new | (rows.truth == 1).any().to_numpy()]
    truth = Truth(frame.to_numpy(np.int8), rows.weights)
    outputs, is_blank = outputs_for(model, rows.batches, frame.shape[1])
    predicted = outputs["predicted"]
    if not truth.weights.any():
        raise InputError("No row has both a known label and a weight above zero.")
    chances = outputs.get("probabilities")
    overall = {"rows": len(frame)} | overall_quality(
        measure, truth, predicted, outputs["scores"], chances
    )
    by_label = pd.DataFrame(quality_by_label(truth, predicted), frame.columns.rename("label"))
    by_label["support"] = by_label.pop("rows")
    unseen = by_label["support"].iloc[len(model.labels) :].to_dict()
    notes = list(rows.notes)
    if unseen:
        notes.append(
            f"Labels that training never saw count as missed: {listing([*map(str, unseen)])}."
        )
    if n_unknown := np.count_nonzero(truth.Y == UNKNOWN):
        notes.append(f"Unknown labels are not judged: {n_unknown} of {truth.Y.size} cells.")
    curves = {} if chances is None else _curves(model, truth, outputs, is_blank)
    if curves:
        overall["calibration_error"] = calibration_error(curves["calibration"])
    worst = _worst_rows(truth.Y, outputs, frame.columns, frame.index, rows.texts)
    return Evaluation(overall, by_label, worst, unseen, notes, **curves)
