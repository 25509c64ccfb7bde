"""True labels, from a file or from Python, matched with the labels of a model."""

from typing import Any

import pandas as pd

from boostseq.data.names import listing, tag_key
from boostseq.errors import InputError


def in_model_order(truth: pd.DataFrame, labels: list[Any], lacking: int = 0) -> pd.DataFrame:
    """The model's labels, with `lacking` where `truth` has no such column, and then the others."""
    known = set(labels)
    spellings = {tag_key(str(label)): label for label in labels}
    truth = truth.rename(columns=lambda n: n if n in known else spellings.get(tag_key(str(n)), n))
    if truth.columns.has_duplicates:
        truth = truth.T.groupby(level=0, sort=False).max().T
    others = [name for name in truth if name not in known]
    return truth.reindex(columns=[*labels, *others], fill_value=lacking)


def were_vectors(truth: pd.DataFrame, column: str) -> bool:
    """Whether the loader found 0/1 vectors in place of tags in `column`, and numbered them."""
    return truth.shape[1] > 0 and [*truth] == [f"{column}_{n}" for n in range(truth.shape[1])]


def named_by_place(truth: pd.DataFrame, labels: list[Any]) -> pd.DataFrame:
    if truth.shape[1] == len(labels):
        return truth.set_axis(labels, axis=1)
    if {*truth}.isdisjoint(labels):
        raise InputError(
            f"The labels are {truth.shape[1]} columns without names, but the model has "
            f"{len(labels)} labels. Give a 0 or 1 for each, or name the labels."
        )
    return truth  # The model's labels are numbered too.


def require_a_shared_label(truth: pd.DataFrame, labels: list[Any]) -> None:
    """Refuse labels that are written another way than in training, which would all be missed."""
    present = truth.columns[(truth == 1).any()]
    if len(present) and not present.isin(labels).any():
        raise InputError(
            f"The rows have the labels {listing([*map(str, present)])}, and the model knows none "
            f"of them. Write them as in training: {listing([*map(str, labels)])}."
        )
