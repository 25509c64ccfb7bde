"""Made-up results folders, in the format that a study writes."""

import json
from itertools import product

import numpy as np
import pandas as pd

from boostseq.csv_files import write_csv
from boostseq.evaluation.measures import DEFAULT_MEASURES, MEASURES

HELD = [*DEFAULT_MEASURES, "fit_seconds", "predict_seconds", "peak_memory_mb"]
AWKWARD_NAMES = ["<b>x</b>", "$a$", "=1+1", "a/b c"]


def sweep(name, base="adaboost_seq", **settings):
    """The rows of variants.csv for every combination of the settings' values."""
    rows = []
    for values in product(*settings.values()):
        texts = dict(zip(settings, map(json.dumps, values), strict=True))
        method = f"{name}[{', '.join(f'{key}={text}' for key, text in texts.items())}]"
        rows += [(method, base, name, *item) for item in [*texts.items(), ("max_bins", "255")]]
    return rows


def write_results(
    folder,
    methods=("adaboost_seq", "br", "ml_knn"),
    datasets=("scene",),
    n_folds=3,
    *,
    swept=(),
    gaps=(),
    not_run=(),
    staged=(),
    labels=("red", "green"),
    control=None,
    value=None,
):
    """Write a folder. `value(dataset, method, fold, measure)` replaces the random values."""
    random = np.random.default_rng(0)
    variants = [(method, method, "", "", "") for method in methods] + list(swept)
    names = list(dict.fromkeys(row[0] for row in variants))
    skills = dict(zip(names, random.random(len(names)), strict=True))
    absent = {(gap[0], gap[1]) for gap in gaps} | set(not_run)
    ran = [pair for pair in product(datasets, names) if pair not in absent]
    luck = {pair: skills[pair[1]] + random.normal(0, 0.15) for pair in ran}

    def random_value(dataset, method, fold, measure):
        noise, skill = random.normal(0, 0.012), luck[dataset, method]
        if MEASURES[measure].kind == "cost":
            return 10 ** (4 * skill - 2 + 5 * noise)
        gain = 0.1 * skill + noise - 0.01 * datasets.index(dataset)
        return 0.5 + gain if MEASURES[measure].higher_is_better else 0.2 - gain

    folds, value = range(n_folds), value or random_value
    tables = {
        "metrics dataset method fold metric value": [
            (*pair, fold, measure, value(*pair, fold, measure))
            for pair, fold, measure in product(ran, folds, HELD)
        ],
        "stages dataset method fold round metric value": [
            (*pair, fold, rounds, measure, value(*pair, fold, measure) + 0.2 / rounds)
            for pair, fold, rounds in product(ran, folds, [1, 3, 10, 30, 100])
            if pair[1] in staged
            for measure in ("hamming_loss", "subset_accuracy", "ranking_loss")
        ],
        "gaps dataset method status reason": gaps,
        "notes dataset method fold kind text": [
            (*pair, fold, "warning", "<i>Did not converge</i>")
            for pair in ran[:1]
            for fold in folds
        ],
        "label_errors dataset method label rows positives false_positives false_negatives": [
            (*pair, label, 200, 50, 10 * number + names.index(pair[1]) % 7, 5)
            for pair in ran
            for number, label in enumerate(labels)
        ],
        "datasets dataset rows features labels cardinality": [
            (name, 200, 12, len(labels), 1.25) for name in datasets
        ],
        "folds dataset fold repeat n_train n_test": [
            (name, fold, 0, 160, 40) for name, fold in product(datasets, folds)
        ],
        "variants method base sweep setting value": variants,
    }
    for layout, rows in tables.items():
        stem, *columns = layout.split()
        write_csv(pd.DataFrame(list(rows), columns=columns), folder / f"{stem}.csv")
    provenance = {
        "format_version": 1,
        "study": {"name": "made up", "methods": list(methods), "control": control or names[0]},
        "packages": {"numpy": "2.0.1"},
        "cpu": "Abacus 3000",
    }
    (folder / "provenance.json").write_text(json.dumps(provenance))
    return folder
