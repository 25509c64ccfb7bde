"""A file of labelled rows, read as a model's training file was."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from boostseq.arrays import UNKNOWN
from boostseq.data.columns import matching
from boostseq.data.columns.items import as_items
from boostseq.data.columns.label_table import with_labels
from boostseq.data.columns.labels import label_cells, with_known_labels
from boostseq.data.columns.lookup import match_columns
from boostseq.data.columns.roles import find_labels
from boostseq.data.columns.weights import row_weights
from boostseq.data.formats.contents import Contents
from boostseq.data.limits import Limits
from boostseq.data.options import LoadOptions
from boostseq.data.sources import label_table
from boostseq.data.table import Table
from boostseq.errors import InputError
from boostseq.tagging.judging import LabelledRows
from boostseq.tagging.label_matching import (
    in_model_order,
    named_by_place,
    require_a_shared_label,
    were_vectors,
)
from boostseq.tagging.model import Model


def _naming_labels(model: Model, file: Contents) -> Contents:
    """Where no option names the labels, look for them where the training file had them."""
    if file.options.names_labels:
        return file
    table = matching.read_matching(file)
    if (tags := model.about.get("tags")) and match_columns(table, tags):
        return replace(file, options=replace(file.options, tags=tuple(tags)))
    features = set(model.schema.names)
    names = [name for name in map(str, model.labels) if name not in features]
    if found := [*match_columns(table, names).values()]:
        return replace(file, options=replace(file.options, labels=found))
    raise InputError(
        f"{file.path}: none of the model's labels is a column of it. Name the true labels with "
        "the option tags or labels."
    )


def _tables(model: Model, file: Contents) -> tuple[Table, Table, list[str], LoadOptions]:
    """The features, the labels, the labels' columns, and the options that say how to read those."""
    options = file.options
    if file.format == "libsvm":
        (table,) = file.reader.read_together([file])
        features = file.reader.read_features(file, model.schema.names)
        return features, table, find_labels(table, file, set()), options
    if path := label_table(options):
        (file,) = with_labels([file], Contents.read(path, options))
    file = _naming_labels(model, replace(file, schema=model.schema))
    table = as_items(matching.read_matching(file, [options.weight_column]), file)
    return table, table, find_labels(table, file, set()), file.options


def read_labelled(
    model: Model, path: Path, options: LoadOptions, as_fitted: LoadOptions
) -> LabelledRows:
    """Unless `options` say otherwise, tags are cut and rows are weighted as in the fit."""
    asks_for_weights = options.weight_column is not None
    options = replace(
        options,
        tag_separator=options.tag_separator or as_fitted.tag_separator,
        weight_column=options.weight_column or as_fitted.weight_column,
    )
    file = Contents.read(path, options, model.schema)
    features, table, columns, options = _tables(model, file)
    cells = label_cells([table], columns, options)
    handling = replace(options, unknown_labels=options.unknown_labels or "mask")
    kept, Y = with_known_labels(table, cells.parts[0], cells.names, columns, handling)
    if options.unknown_labels == "drop" and features is table:
        features = kept
    id_column = matching.find_identifier(features, model.schema, options.id_column)
    if id_column is None or id_column in columns:
        index = pd.Index(features.lines, name=features.unit)
    else:
        index = pd.Index(features.texts(id_column), name=id_column)
    truth = pd.DataFrame(Y, index, cells.names)
    if options.tags and were_vectors(truth, columns[0]):
        truth = named_by_place(truth, model.labels)
    # A list of tags says that all others are absent. A column that is lacking says nothing.
    lacking = 0 if options.tags or file.format == "libsvm" else UNKNOWN
    truth = in_model_order(truth, model.labels, lacking)
    require_a_shared_label(truth, model.labels)
    if options.tags:
        truth.loc[(Y == UNKNOWN).all(axis=1)] = UNKNOWN
    rows = model.encode(features, Limits.resolve(options.limits))
    notes = [*rows.notes, *cells.notes, *model.differences(rows.X, rows.texts).values()]
    weights = None
    if options.weight_column and (
        asks_for_weights or match_columns(features, [options.weight_column])
    ):
        weights = row_weights([features], options.weight_column)
    return LabelledRows(model.batches(rows.X, rows.texts), truth, weights, rows.texts, notes)
