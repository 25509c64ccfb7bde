"""Programs written against a release, and the files that it stored, keep working."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from compat import surface

import boostseq

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
LATEST = Path(__file__).parent / "releases" / "3e8c9e5"
SURFACE = json.loads((LATEST / "surface.json").read_text())


# docs/upgrading.md has the step for each.
REMOVED = {"arena --reference-seconds"}


def test_flags_keys_rules_and_names_are_still_there():
    today = surface.names()
    for kind, names in SURFACE["names"].items():
        assert set(names) - REMOVED <= set(today[kind]), kind


# By setting, its earlier and its present default. docs/upgrading.md has the step for each.
NEW_DEFAULTS = {
    ("C", "1.0", "'auto'"),
    ("variance", "1.0", "None"),
    ("calibrate", "False", "'auto'"),
}


def breaks(old, new):
    """Say why a call that suited the parameters `old` may not suit `new`."""
    old, new = ({p.partition("=")[0]: p.partition("=")[2] for p in each} for each in (old, new))
    for name, default in old.items():
        today = new.get(name, new.get("*" + name, new.get(name.lstrip("*"))))
        is_announced = (name.lstrip("*"), default, today) in NEW_DEFAULTS
        if today is None or (default and today != default and not is_announced):
            yield f"{name} is gone, or has another default"
    positions = [[name.lower() for name in each if name[0] != "*"] for each in (old, new)]
    if positions[1][: len(positions[0])] != positions[0]:
        yield "the positions differ"
    known = {name.lstrip("*").lower() for name in old}
    yield from (
        f"{n} is new and required" for n, d in new.items() if not d and n not in known | {*old}
    )


def test_import_paths_and_signatures_still_fit():
    assert len(list(breaks(["a", "b=1"], ["b=2", "a", "c"]))) == 3
    for path, parameters in SURFACE.items():
        if path != "names" and not ("peers." in path and not can_import(path)):
            today = surface.parameters(surface.resolve(path))
            assert not (parameters and list(breaks(parameters, today))), path


def can_import(path):
    """A peer's library may be missing, but not its wrapper."""
    try:
        surface.resolve(path)
    except ImportError as error:
        assert not (error.name or "").startswith("boostseq")  # noqa: PT017
        return False
    return True


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def folder(request, tmp_path, monkeypatch):
    """A working folder in which the release ran a study on generated data."""
    shutil.copytree(request.param / "folder", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_prepared_data_and_folds_equal_what_is_read_and_split_today(folder):
    from boostseq.data.folds import make_folds, open_folds
    from boostseq.data.prepared import open_dataset

    options = {
        "table": ("table.csv", {"tags": "tags", "id_column": "key"}, {"folds": 2}),
        "sparse": ("sparse.svm", {}, {"protocol": "holdout", "test_size": 0.25}),
        "tickets": (
            "tickets.csv",
            {"tags": "tags", "id_column": "key", "group_column": "team"},
            {"folds": 2},
        ),
    }
    options = {name: each for name, each in options.items() if Path(each[0]).exists()}
    for path in folder.glob("data/prepared/*.npz"):
        stored = open_dataset(path)
        source, loading, splitting = options.pop(stored.name)
        data = boostseq.load_dataset(source, **loading)
        dense = [X.toarray() if stored.name == "sparse" else X for X in (stored.X, data.X)]
        np.testing.assert_array_equal(*dense)
        for field in ("Y", "feature_names", "label_names", "ids", "groups"):
            np.testing.assert_array_equal(getattr(stored, field), getattr(data, field))
        np.testing.assert_equal(stored.texts, data.texts)
        (split,) = (
            each
            for each in folder.glob("data/folds/*")
            if each.stem.startswith((path.stem, f"{stored.name}-"))
        )
        for old, new in zip(
            open_folds(split), make_folds(data.Y, groups=data.groups, **splitting), strict=True
        ):
            assert (old.train.tolist(), old.test.tolist()) == (
                new.train.tolist(),
                new.test.tolist(),
            )
    assert not options


def test_stored_predictions_give_the_stored_measures(folder):
    from boostseq.experiment.jobs.evaluate import evaluate_fit
    from boostseq.experiment.limits import Limits

    stored = pd.read_csv("results/tiny/metrics.csv", float_precision="round_trip")
    provenance = json.loads(Path("results/tiny/provenance.json").read_text())
    measures, found = list(boostseq.evaluation.measures.DEFAULT_MEASURES), {}
    for fit in provenance["stored_as"]:
        result = evaluate_fit(
            fit["key"], 1 if fit["dataset"] == "sparse" else 2, Limits(), measures
        )
        assert bool(result["gap"]) == (fit["method"] == "own.Never")
        for fold, values in enumerate(result["folds"]):
            place = fit["dataset"], fit["method"], fold
            found |= {(*place, name): value for name, value in values["metrics"].items()}
    expected = stored.set_index(["dataset", "method", "fold", "metric"])["value"].to_dict()
    assert found == pytest.approx(expected, nan_ok=True)


def test_stored_results_give_tables_with_the_stored_means(folder):
    from boostseq.reporting.__main__ import main

    before = pd.read_csv("results/tiny/summary.csv")
    main(["tables", "results/tiny", "figures/tiny"])
    columns = ["dataset", "method", "metric", "mean", "deviation"]
    pd.testing.assert_frame_equal(pd.read_csv("results/tiny/summary.csv")[columns], before[columns])


@pytest.mark.slow
def test_the_study_runs_to_the_same_measures_and_leaves_the_stored_folds(folder):
    from workflow_project import Project

    def measures():
        table = pd.read_csv("results/tiny/metrics.csv")
        # The upgrade guide names these as changed: the search, and two measures on tied scores.
        is_changed = table["metric"].str.contains("seconds|memory|average_precision|ndcg")
        is_changed |= table["method"] == "tuned"
        return table[~is_changed].set_index(["dataset", "method", "fold", "metric"])

    # The guide's step to the earlier penalty.
    study = Path("study.yaml")
    study.write_text(study.read_text().replace("settings:\n", "settings:\n  br: {C: 1}\n"))
    before = measures()
    files = {
        path: path.read_bytes() for path in folder.glob("**/*.npz") if "tiny" not in path.parts
    }
    Project(folder).run()
    pd.testing.assert_frame_equal(measures().loc[before.index], before)
    assert {path: path.read_bytes() for path in files} == files


@pytest.mark.slow
def test_a_stored_archive_gives_its_tables_without_data_or_training(tmp_path, monkeypatch):
    from boostseq.cli.main import main

    monkeypatch.chdir(tmp_path)
    main(["run", str(LATEST / "paper.zip")])
    columns = ["dataset", "method", "metric", "mean", "deviation"]
    expected = pd.read_csv(LATEST / "folder/results/tiny/summary.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv("results/tiny/summary.csv")[columns], expected[columns]
    )


MODELS = json.loads((LATEST / "models/expected.json").read_text())


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_gives_its_tags_scores_and_probabilities(name, tmp_path):
    expected, rows = MODELS[name], pd.read_csv(LATEST / "models/rows.csv")
    stored = boostseq.load_model(LATEST / f"models/{name}.boostseq", trusted=expected["trusted"])
    stored.save(tmp_path / "again.boostseq")
    for tagger in (
        stored,
        boostseq.load_model(tmp_path / "again.boostseq", trusted=expected["trusted"]),
    ):
        assert tagger.predict_tags(rows).tolist() == expected["tags"]
        assert tagger.held_out_ == pytest.approx(expected["held_out"], nan_ok=True)
        np.testing.assert_allclose(tagger.decision_function(rows), expected["scores"], atol=1e-4)
        if "probabilities" in expected:
            probabilities = tagger.predict_proba(rows)
            np.testing.assert_allclose(probabilities, expected["probabilities"], atol=1e-4)


def test_a_stored_svm_weighs_counts_of_words_as_it_did_in_its_fit():
    path = LATEST / "models/svm_on_counts.boostseq"
    expected = json.loads(path.with_suffix(".json").read_text())
    scores = boostseq.load_model(path).decision_function(np.array(expected["rows"], float))
    np.testing.assert_allclose(scores, expected["scores"], atol=1e-4)


def test_a_stored_lightgbm_uses_only_its_own_rounds_of_a_shared_fit():
    """A `Tuned` for two measures chose 2 and 12 rounds, and both models hold all 12."""
    pytest.importorskip("lightgbm")
    path = LATEST / "models/lightgbm_shared_fit.boostseq"
    expected = json.loads(path.with_suffix(".json").read_text())
    tagger = boostseq.load_model(path, trusted=expected["trusted"])
    chosen = tagger.estimator_.estimator_
    assert (chosen.n_estimators, chosen._boosters[0].current_iteration()) == (2, 12)
    scores = tagger.decision_function(pd.read_csv(LATEST / "models/rows.csv"))
    np.testing.assert_allclose(scores, expected["scores"], atol=1e-4)
