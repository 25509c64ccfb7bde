"""`boostseq predict`"""

import os
import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boostseq.arrays import Array
from boostseq.cli.arguments import load_options
from boostseq.cli.terminal import output_csv, refuse_to_overwrite, warn
from boostseq.data.columns.matching import NewRows
from boostseq.data.dataset import Dataset
from boostseq.data.loading import load_with_new_rows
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


def _recipe(arguments: Namespace) -> Recipe:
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
    variant = replace(
        variant,
        settings=variant.settings | _settings(arguments.set),
        options=MethodEntry(
            tune=variant.options.tune if variant.options.tune is not None else arguments.tune
        ),
    )
    seed = seed if arguments.seed is None else arguments.seed
    recipe = make_recipe(take_inputs(variant, folders)[0], seed)
    recipe = replace(recipe, condition=settle_condition(Condition(preprocess=steps), seed))
    if arguments.write == "probabilities" and not hasattr(build(recipe.model), "predict_proba"):
        raise InputError(f"{name} gives no probabilities. Use --write scores.")
    return recipe


def _predict(recipe: Recipe, data: Dataset, rows: NewRows, kind: str) -> dict[str, Array]:
    with warnings.catch_warnings(record=True) as caught:
        arrays = fit_fold(recipe, training_rows(data), rows.X, test_texts=rows.texts)[1]
    warn(dict.fromkeys(str(warning.message) for warning in caught))
    return arrays | ({"scores": arrays[kind]} if kind == "probabilities" else {})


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
    return pd.DataFrame(arrays["scores"], columns=names)


def run(arguments: Namespace) -> None:
    options = load_options(arguments)
    inputs = [*input_files(arguments.train, **options), existing_file(arguments.input)]
    refuse_to_overwrite(arguments.output, filter(None, [*inputs, arguments.study]), ".csv")
    if arguments.memory_limit:
        os.environ[LIMIT_VARIABLE] = str(arguments.memory_limit)
    recipe = _recipe(arguments)
    data, rows = load_with_new_rows(arguments.train, arguments.input, **options)
    warn([*data_warnings(data), *rows.notes])
    if arguments.write == "tags" and any(_TAG_SEPARATOR in name for name in data.label_names):
        raise InputError(f"A label's name holds {_TAG_SEPARATOR!r}. Use --write sets.")
    try:
        arrays = _predict(recipe, data, rows, arguments.write)
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:  # A class of any library may raise anything.
        cause = describe_error(error)
        raise InputError(f"{arguments.method} failed on {arguments.train}: {cause}") from error
    table = _table(arrays, data.label_names, arguments)
    if rows.ids is not None:
        table.insert(0, rows.id_column, rows.ids, allow_duplicates=True)
    output_csv(table, arguments.output)
