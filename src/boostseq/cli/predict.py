"""`boostseq predict`"""

import os
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boostseq.arrays import Array
from boostseq.cli.arguments import load_options
from boostseq.cli.terminal import output_csv, refuse_to_overwrite, warn
from boostseq.data.columns.lookup import find_columns
from boostseq.data.columns.matching import NewRows, find_identifiers
from boostseq.data.dataset import Dataset
from boostseq.data.limits import Limits
from boostseq.data.loading import load_with_new_rows
from boostseq.data.options import LoadOptions
from boostseq.data.sources import existing_file, input_files
from boostseq.data.statistics import data_warnings
from boostseq.errors import InputError, describe_error, unknown_name
from boostseq.experiment.fitting import fit_fold
from boostseq.experiment.jobs.one_fold import training_rows
from boostseq.experiment.layout import allow_imports_from
from boostseq.experiment.planning.recipes import make_recipe, settle_condition, take_inputs
from boostseq.experiment.recipe import Condition, Recipe, build
from boostseq.experiment.study import MethodEntry, read_study
from boostseq.experiment.study.conditions import conditions_of
from boostseq.experiment.study.variants import EXTERNAL, Variant, expand
from boostseq.experiment.study.yaml_files import parse_yaml, typed
from boostseq.methods.memory import LIMIT_VARIABLE

_TAG_SEPARATOR = ";"
_MOST_NOTES = 20


def _settings(pairs: list[str]) -> dict[str, Any]:
    """Read KEY=VALUE pairs, each value as a study file would."""
    settings = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise InputError(f"--set takes KEY=VALUE, such as n_estimators=200, not {pair!r}.")
        if key in MethodEntry.model_fields:
            raise InputError(f"--set {key}: that belongs in a study file, which --study names.")
        try:
            settings[key] = typed(parse_yaml(text, key))
        except InputError:
            raise InputError(f"--set {key}: {text!r} is not a YAML value.") from None
    return settings


def recipe_of(arguments: Namespace, tune: bool) -> Recipe:
    """The method that --method, --set, --study and --seed describe."""
    name, seed, folders = arguments.method, 0, [Path.cwd()]
    variant, steps = Variant(name, name, name, {}, MethodEntry()), []
    if arguments.study:
        study = read_study(arguments.study)
        variants = {each.name: each for entry in study.methods for each in expand(study, entry)}
        if name not in variants:
            raise InputError(f"{arguments.study}: {unknown_name('method', name, variants)}")
        variant, seed, folders = variants[name], study.seed, [study.file.parent, *folders]
        steps = conditions_of(study)[0].preprocess
        if variant.base == EXTERNAL:
            raise InputError(f"{name} is read from a file, so it cannot predict for other rows.")
    allow_imports_from([str(folder) for folder in folders])
    own = variant.options.tune
    variant = replace(
        variant,
        settings=variant.settings | _settings(arguments.set),
        options=MethodEntry.model_validate({"tune": tune if own is None else own}),
    )
    seed = seed if arguments.seed is None else arguments.seed
    recipe = make_recipe(take_inputs(variant, folders)[0], seed)
    return replace(recipe, condition=settle_condition(Condition(preprocess=steps), seed))


def _predict(recipe: Recipe, data: Dataset, rows: NewRows) -> dict[str, Array]:
    with warnings.catch_warnings(record=True) as caught:
        arrays = fit_fold(recipe, training_rows(data), rows.X, test_texts=rows.texts)[1]
    warn(dict.fromkeys(str(warning.message) for warning in caught))
    return arrays


def _table(arrays: dict[str, Array], names: list[str], arguments: Namespace) -> pd.DataFrame:
    labels = np.array(names, dtype=object)
    match arguments.write:
        case "sets":
            return pd.DataFrame(arrays["predicted"], columns=names)
        case "tags":
            tags = [_TAG_SEPARATOR.join(labels[row == 1]) for row in arrays["predicted"]]
            return pd.DataFrame({arguments.tags or "labels": tags})
        case "rankings":
            order = np.argsort(-arrays["scores"], axis=1, kind="stable")
            return pd.DataFrame(labels[order], columns=[f"rank_{i + 1}" for i in range(len(names))])
    return pd.DataFrame(arrays[arguments.write], columns=names)


@contextmanager
def method_failures(method: str, file: object) -> Iterator[None]:
    """Turn whatever a method raises into one line."""
    try:
        yield
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:  # A class of any library may raise anything.
        raise InputError(f"{method} failed on {file}: {describe_error(error)}") from error


def _check_tags(names: list[str], arguments: Namespace) -> None:
    if arguments.write == "tags" and any(_TAG_SEPARATOR in name for name in names):
        raise InputError(f"A label's name holds {_TAG_SEPARATOR!r}. Use --write sets.")


def _from_training_rows(arguments: Namespace, options: dict[str, Any]) -> pd.DataFrame:
    if arguments.method is None:
        raise InputError("--train needs --method. `boostseq fit` chooses one, and saves the model.")
    recipe = recipe_of(arguments, arguments.tune)
    if arguments.write == "probabilities" and not hasattr(build(recipe.model), "predict_proba"):
        raise InputError(f"{arguments.method} gives no probabilities. Use --write scores.")
    data, rows = load_with_new_rows(arguments.train, arguments.input, **options)
    warn([*data_warnings(data), *rows.notes])
    _check_tags(data.label_names, arguments)
    with method_failures(arguments.method, arguments.train):
        arrays = _predict(recipe, data, rows)
    table = _table(arrays, data.label_names, arguments)
    if rows.ids is not None:
        table.insert(0, rows.id_column, rows.ids, allow_duplicates=True)
    return table


def _why(reasons: Iterator[Any], names: list[str], n_rows: int) -> list[str]:
    """For each row, such as `card: card +0.91, lost +0.20; fee: charged +0.74`."""
    found: list[dict[str, list[str]]] = [{} for _ in range(n_rows)]
    for row, label, _, feature, amount in reasons:
        found[row].setdefault(names[label], []).append(f"{feature} {amount:+.2f}")
    return ["; ".join(f"{k}: {', '.join(parts)}" for k, parts in row.items()) for row in found]


def _from_model(arguments: Namespace, options: LoadOptions) -> Iterator[pd.DataFrame]:
    from boostseq.data.streaming import tables_of
    from boostseq.tagging.tagger import load_model

    if arguments.trust:
        allow_imports_from([str(Path.cwd())])
    tagger = load_model(
        arguments.model, trusted=arguments.trust or (), embeddings=options.embeddings
    )
    model, names, limits = tagger.model_, [*map(str, tagger.labels_)], Limits.resolve()
    if arguments.write == "probabilities" and not hasattr(tagger, "predict_proba"):
        raise InputError(f"{arguments.model} gives no probabilities. Use --write scores.")
    _check_tags(names, arguments)
    explainer, id_column = tagger.explainer() if arguments.explain else None, None
    said: set[str] = set()
    for number, piece in enumerate(
        tables_of(existing_file(arguments.input), options, model.features)
    ):
        if not number:
            id_column = find_identifiers(piece, model.features, options.id_column, model.id_column)[
                0
            ]
        ids = id_column and piece.texts(find_columns(piece, [id_column], "the first rows")[0])
        rows = tagger.encode(piece, limits)
        news = [note for note in rows.notes if note not in said][: _MOST_NOTES - len(said)]
        warn(news)
        said.update(news)
        for first, X, texts in tagger.batches(rows.X, rows.texts):
            with method_failures(str(arguments.model), arguments.input):
                arrays = tagger.outputs(X, arguments.write)
            table = _table(arrays, names, arguments)
            if explainer:
                wanted, top = arrays["predicted"], arguments.explain
                reasons = explainer.reasons(X, texts, arrays["scores"], wanted, top)
                table.insert(table.shape[1], "why", _why(reasons, names, len(table)), True)
            if ids:
                table.insert(0, id_column, ids[first : first + len(table)], allow_duplicates=True)
            yield table


def run(arguments: Namespace) -> None:
    options = load_options(arguments)
    unfit = ("method", "set", "study", "tune", "seed") if arguments.model else ("explain", "trust")
    for flag in filter(vars(arguments).get, unfit):
        raise InputError(f"--{flag} goes with {'--train' if arguments.model else '--model'}.")
    sources = [arguments.model] if arguments.model else input_files(arguments.train, **options)
    inputs = [*sources, existing_file(arguments.input), arguments.study]
    refuse_to_overwrite(arguments.output, filter(None, inputs), ".csv")
    if arguments.memory_limit:
        os.environ[LIMIT_VARIABLE] = str(arguments.memory_limit)
    if arguments.model:
        output_csv(_from_model(arguments, LoadOptions.from_keywords(options)), arguments.output)
    else:
        output_csv(_from_training_rows(arguments, options), arguments.output)
