"""Reading a test file, or a file to predict for, like the training file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from boostseq.arrays import Features
from boostseq.data.columns.embeddings import with_embeddings
from boostseq.data.columns.encoding import feature_matrix, indicated_categories
from boostseq.data.columns.lookup import find_columns, match_columns, spelt_like, with_tidy_texts
from boostseq.data.columns.roles import Roles, is_identifier
from boostseq.data.columns.texts import holds_sentences, texts_of
from boostseq.data.dataset import Texts
from boostseq.data.formats.contents import ONE_COLUMN, AsText, Contents
from boostseq.data.limits import Limits
from boostseq.data.names import MISSING_MARKS, TRUTH_VALUES, excerpt, folded, listing
from boostseq.data.table import Column, Table


class NewRows(NamedTuple):
    """Rows to predict for, encoded like a data set's `X` and `texts`."""

    X: Features
    texts: Texts
    id_column: str | None
    ids: list[str] | None
    notes: list[str]


def any_of(names: Iterable[str | None]) -> AsText:
    keys = {folded(name) for name in names if name is not None}
    return lambda name: folded(name) in keys


def text_like(features: Sequence[Column], numeric_columns: Iterable[str | None] = ()) -> AsText:
    """Only `numeric_columns` and numeric `features` are to be read as numbers."""
    worded = {f.name for f in features if f.is_text or indicated_categories(f)}
    is_numeric = any_of([*numeric_columns, *(f.name for f in features if f.name not in worded)])
    return lambda name: name in worded or not is_numeric(name)


def with_one_column_settled(file: Contents, features: Sequence[Column]) -> Contents:
    """If the file's first line is just the name of a text feature, no comma parts its lines."""
    names = {folded(feature.name) for feature in features if feature.is_text}
    if not names or file.format != "csv" or file.options.separator:
        return file
    if folded(next(file.lines(), "")).strip('"') not in names:
        return file
    return replace(file, options=replace(file.options, separator=ONE_COLUMN, header_row=1))


def tidied_like(table: Table, features: Sequence[Column]) -> Table:
    return with_tidy_texts(table, (f.name for f in features if indicated_categories(f)))


def read_matching(
    file: Contents, features: Sequence[Column], numeric_columns: Iterable[str | None] = ()
) -> Table:
    """Read a further file, with each column as the kind that it is among `features`."""
    file = with_one_column_settled(file, features)
    return tidied_like(file.parse(text_like(features, numeric_columns)), features)


def encode_like(
    table: Table,
    features: Sequence[Column],
    embeddings: str | None,
    limits: Limits,
    identifiers: tuple[str | None, list[str] | None] = (None, None),
) -> NewRows:
    """The `features` of the training file, found in `table` by name."""
    names = [feature.name for feature in features]
    find_columns(table, names, "the training file")
    table = spelt_like(table, names)
    texts, notes = texts_of([table], features), [*table.notes, *unseen_values(table, features)]
    X = with_embeddings(feature_matrix(table, features, limits), texts, embeddings)
    return NewRows(X, texts, *identifiers, notes)


def find_identifiers(
    table: Table, features: Sequence[Column], wanted: str | None, in_training: str | None
) -> tuple[str | None, list[str] | None]:
    """The name and values of the identifier in a file to predict for."""
    if wanted is not None:
        found = find_columns(table, [wanted], "the option id_column")
    else:
        used = set(match_columns(table, (feature.name for feature in features)).values())
        found = [*match_columns(table, [] if in_training is None else [in_training]).values()]
        others = (c for c in table.columns if c.name not in used and not holds_sentences(table, c))
        found += [column.name for column in others if is_identifier(table, column)]
    return (found[0], table.texts(found[0])) if found else (None, None)


def unseen_values(table: Table, features: Sequence[Column]) -> list[str]:
    """Notes on the categories that the training file lacks."""
    notes = []
    table = spelt_like(table, (feature.name for feature in features))
    for feature in (f for f in features if f.categories and f.name in table.positions):
        texts = feature.categories if indicated_categories(feature) else TRUTH_VALUES
        known = {*MISSING_MARKS, *(text.casefold() for text in texts or ())}
        categories = table.column(feature.name).categories or ()
        if unseen := [text for text in categories if text.casefold() not in known]:
            notes.append(
                f"{table.path.name}, column {excerpt(feature.name)}: {listing(unseen)} did not "
                "occur in the training file, and count as missing."
            )
    return notes


def aligned(test: Table, train: Table, roles: Roles) -> Table:
    """The test part with the training part's spelling of names, and notes on how they differ."""
    wanted = [*roles.labels, *(feature.name for feature in roles.features)]
    find_columns(test, [*wanted, *filter(None, [roles.splitting_column])], "the training file")
    test = spelt_like(test, train.positions)
    notes = [*test.notes, *unseen_values(test, roles.features)]
    if extra := [name for name in test.positions if name not in train.positions]:
        notes.append(f"{test.path.name}: {listing(extra)} left out: not in the training file.")
    return replace(test, notes=tuple(notes))
