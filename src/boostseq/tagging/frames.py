"""From what a `Tagger` is given to the contents that the loader reads."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from boostseq.arrays import UNKNOWN, Floats
from boostseq.data.columns.labels import label_cells, with_known_labels
from boostseq.data.columns.matching import read_matching
from boostseq.data.dataset import Dataset
from boostseq.data.formats.frames import frame_contents
from boostseq.data.loading import load_parts
from boostseq.data.names import listing
from boostseq.data.options import LoadOptions
from boostseq.data.schema import Schema
from boostseq.data.table import Table
from boostseq.errors import InputError
from boostseq.tagging.label_matching import in_model_order, named_by_place, were_vectors

_TEXT, _TAGS, _WEIGHTS = "text", "the tags", "sample_weight"
CLASS_CODES = (
    "scikit-learn's cross_val_predict replaces tags by class numbers, and takes 'a;b' for one "
    "class. Give it a 0/1 column for each of two or more labels, as MultiLabelBinarizer makes."
)


class _Labelled(NamedTuple):
    frame: pd.DataFrame
    options: LoadOptions


def _is_words(row: Any) -> bool:
    return isinstance(row, list | tuple) and all(isinstance(word, str) for word in row)


def as_frame(rows: Any, name: str = _TEXT, takes_words: bool = True) -> pd.DataFrame:
    """A frame as it is, a dict as one row, and a series or list as the one column `name`.

    A dict of nothing but lists has a column in each. Lists of words are texts, if `takes_words`.
    """
    if isinstance(rows, pd.DataFrame):
        return rows
    if isinstance(rows, str):
        raise InputError("A Tagger takes a frame or a list of texts. Put a single text in a list.")
    if sparse.issparse(rows) or not hasattr(rows, "__len__"):
        raise InputError(
            f"A Tagger takes a pandas frame or a list of texts, not {type(rows).__name__}. "
            "The methods themselves take sparse matrices."
        )
    if isinstance(rows, Mapping):
        are_columns = rows and all(map(pd.api.types.is_list_like, rows.values()))
        return pd.DataFrame(dict(rows) if are_columns else [dict(rows)])
    if takes_words and len(rows) and all(map(_is_words, rows)):
        return pd.Series(rows, dtype=object).map(" ".join).to_frame(name)
    if len(rows) and isinstance(next(iter(rows)), list | tuple | dict | np.ndarray):
        return pd.DataFrame(rows)
    return pd.Series(rows).to_frame(name) if np.ndim(rows) == 1 else pd.DataFrame(rows)


def as_new_rows(rows: Any, schema: Schema) -> pd.DataFrame:
    """As `as_frame`, but a series that is indexed by the model's columns is one row.

    For a model of one column, a series is always that column.
    """
    may_be_a_row = isinstance(rows, pd.Series) and len(schema.names) > 1
    if may_be_a_row and all(name in rows.index for name in schema.names):
        return pd.DataFrame([rows])
    return as_frame(rows, schema.names[0], takes_words=schema.is_one_text)


def table_of(frame: pd.DataFrame, schema: Schema, options: LoadOptions) -> Table:
    """The rows of a frame to predict for, read by the schema."""
    return read_matching(replace(frame_contents(frame, options), schema=schema))


def _as_label_frame(tags: Any) -> pd.DataFrame | None:
    """The labels as 0/1 columns, or None if they are a column of tags."""
    tags = tags.toarray() if sparse.issparse(tags) else tags
    if isinstance(tags, pd.DataFrame) or (
        np.ndim(getattr(tags, "T", 0)) == 2 and tags.dtype.kind in "biuf"
    ):
        return pd.DataFrame(tags)
    return None


def _is_integer_array(tags: Any) -> bool:
    return isinstance(tags, np.ndarray) and tags.dtype.kind == "i"


def may_be_class_codes(tags: Any) -> bool:
    """Whether these have the form in which scikit-learn passes on a string or one tag per row."""
    return _is_integer_array(tags) and tags.shape[1:] in ((), (1,))


def _tag_column(tags: Any) -> pd.Series:
    if not isinstance(tags, Iterable):
        raise InputError(
            "The labels must be tags for each row, a 0/1 frame or the name of a column, "
            f"not {type(tags).__name__}."
        )
    cells = pd.Series([*tags], dtype=object)
    return cells.map(lambda cell: cell.tolist() if isinstance(cell, np.ndarray) else cell)


def _column_name(label: Any) -> str:
    return label if isinstance(label, str) else f"label_{label}"


def _keeps_its_names(labels: pd.DataFrame) -> bool:
    """A model file holds strings and integers. Other labels are known by their `_column_name`."""
    return all(isinstance(name, str | int) for name in labels)


def _labelled(rows: Any, tags: Any, options: LoadOptions) -> _Labelled:
    name = str(getattr(rows, "name", None) or _TEXT)
    frame = as_frame(rows, name)
    if frame is not rows and [*frame] == [name] and frame[name].dtype.kind == "O":
        options = replace(options, text_columns=options.text_columns or [name])
    if tags is None or isinstance(tags, str):
        return _Labelled(frame, replace(options, tags=(tags,) if tags else options.tags))
    if _is_integer_array(tags) and tags.ndim == 2 and (tags > 1).any():
        raise InputError(f"Labels must be 0 or 1, but these go up to {tags.max()}. {CLASS_CODES}")
    labels = _as_label_frame(tags)
    names = [getattr(tags, "name", None)] if labels is None else [*labels]
    if leaked := [name for name in names if isinstance(name, str) and name in frame]:
        raise InputError(f"The labels are among the features: {listing(leaked)}. Drop them there.")
    if labels is None:
        labels = _tag_column(tags).to_frame(_TAGS)
        options = replace(options, tags=(_TAGS,))
    else:
        labels = labels.rename(columns=_column_name)
        options = replace(options, labels=[*labels])
    if len(labels) != len(frame):
        raise InputError(f"There are {len(frame)} rows of features, but {len(labels)} of labels.")
    parts = [part.reset_index(drop=True) for part in (frame, labels)]
    return _Labelled(pd.concat(parts, axis=1), options)


def _are_integers(cells: Any) -> bool:
    tags = [tag for cell in cells for tag in (cell if pd.api.types.is_list_like(cell) else [cell])]
    return all(isinstance(tag, Integral) or tag is None for tag in tags)


def _weighted(rows: _Labelled, sample_weight: Any) -> _Labelled:
    """As a column, the weights stay with their rows whichever of those the loader leaves out."""
    if rows.options.weight_column is not None or _WEIGHTS in rows.frame:
        raise InputError("Give only one of sample_weight and a column of weights.")
    frame = rows.frame.assign(**{_WEIGHTS: checked_weights(sample_weight, len(rows.frame))})
    return _Labelled(frame, replace(rows.options, weight_column=_WEIGHTS))


def checked_weights(sample_weight: Any, n_rows: int) -> Floats:
    from boostseq.methods.shared.validation import check_weights

    try:
        return check_weights(sample_weight, n_rows)
    except ValueError as error:
        raise InputError(str(error)) from None


def with_validation(training: tuple[Any, Any], validation: Any) -> list[tuple[Any, Any]]:
    """The pairs of rows and labels that `load_frames` takes."""
    if validation is None:
        return [training]
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise InputError("validation takes a pair of rows and their labels, as in (X, y).")
    apart = [y for _, y in (training, validation) if y is not None and not isinstance(y, str)]
    if len({_as_label_frame(y) is None for y in apart}) > 1:
        raise InputError(
            "Give the training and the validation labels in the same form: both as tags, or both "
            "as 0/1 columns."
        )
    return [training, (validation[0], validation[1])]


def load_frames(
    pairs: list[tuple[Any, Any]],
    options: LoadOptions,
    sample_weight: Any = None,
    keeps_every_row: bool = False,
) -> Dataset:
    """Load training rows with their tags, and perhaps validation rows below them."""
    parts = [_labelled(*pair, options) for pair in pairs]
    if sample_weight is not None:
        parts[0] = _weighted(parts[0], sample_weight)
    files = [
        # Labels that are given apart belong to their rows one by one, so no rows are merged.
        replace(frame_contents(*part, name), keeps_every_row=keeps_every_row or _TAGS in part.frame)
        for part, name in zip(parts, ("DataFrame", "validation"), strict=False)
    ]
    data = load_parts(files)
    labels = _as_label_frame(pairs[0][1])
    if labels is not None and _keeps_its_names(labels):
        return replace(data, label_names=[*labels])
    frame, options = parts[0]
    columns = [frame[name] for name in options.tags or () if name in frame]
    are_numbers = all(name.removeprefix("-").isdecimal() for name in data.label_names)
    if are_numbers and columns and all(map(_are_integers, columns)):
        integers: list[Any] = [*map(int, data.label_names)]
        return replace(data, label_names=integers)
    return data


def true_labels(tags: Any, labels: list[Any], options: LoadOptions, masks: bool) -> pd.DataFrame:
    """Any form of labels, with a model's `labels` first. If it `masks`, some may be `UNKNOWN`."""
    truth = _label_frame(tags, replace(options, unknown_labels="mask" if masks else None))
    is_table = _as_label_frame(tags) is not None
    is_unnamed = is_table and not isinstance(tags, pd.DataFrame)
    if is_unnamed or were_vectors(truth, _TAGS):
        truth = named_by_place(truth, labels)
    elif is_table and not _keeps_its_names(truth):
        truth = truth.rename(columns=lambda name: name if name in labels else _column_name(name))
    # A list of tags says that all others are absent. A column that is lacking says nothing.
    ordered = in_model_order(truth, labels, UNKNOWN if is_table and masks else 0)
    if not is_table and truth.shape[1]:
        ordered.loc[(truth == UNKNOWN).all(axis=1)] = UNKNOWN
    return ordered


def _label_frame(tags: Any, options: LoadOptions) -> pd.DataFrame:
    from boostseq.methods.shared.validation import check_labels

    if (labels := _as_label_frame(tags)) is not None:
        masks = options.unknown_labels == "mask" and labels.isna().any(axis=None)
        cells = labels.astype("Float64").to_numpy(float, na_value=np.nan) if masks else labels
        checked = check_labels(cells, len(labels), allow_unknown=masks)
        return pd.DataFrame(checked, columns=labels.columns)
    options = replace(options, tags=(_TAGS,))
    table = frame_contents(_tag_column(tags).to_frame(_TAGS), options).parse(lambda _: True)
    if {*table.texts(_TAGS)} <= {"", "[]"}:
        return pd.DataFrame(index=range(table.n_rows))
    (cells,), names, _ = label_cells([table], [_TAGS], options)
    return pd.DataFrame(with_known_labels(table, cells, names, [_TAGS], options)[1], columns=names)
