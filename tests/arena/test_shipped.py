"""The shipped results fit the arena's rules, and still recur."""

from contextlib import nullcontext

import pytest
from scipy.sparse import issparse

from boostseq import load_dataset
from boostseq.arena import rules, stored
from boostseq.arena.verification import compare
from boostseq.data.catalogue import CATALOGUE
from boostseq.data.folds import open_folds
from boostseq.experiment.jobs.evaluate import measures_of
from boostseq.experiment.jobs.one_fold import train_fold
from boostseq.experiment.planning.plan import make_plan
from boostseq.experiment.study import read_study
from boostseq.methods.registry import METHODS
from boostseq.storage.yaml_text import yaml_text


def test_the_suites_are_the_twenty_smaller_sets_and_all_forty():
    by_rows = sorted(rules.dataset_names(), key=lambda name: CATALOGUE[name].rows)
    assert len(by_rows) == 40
    assert set(rules.dataset_names("quick")) == set(by_rows[:20])


def test_every_baseline_has_the_same_search_but_for_its_own_list():
    own_settings = {"ensemble": {"svm_rows": 25000}}
    for name in rules.baseline_names():
        settings = rules.baseline_settings(name)
        expected = rules.common_settings() | own_settings.get(name, {})
        assert settings | {"tune": settings["tune"] | {"grid": "default"}} == expected


@pytest.mark.parametrize("dataset", rules.dataset_names())
def test_what_ships_was_made_under_todays_rules_and_files(dataset):
    results = stored.read(dataset)
    assert results, f"Run `boostseq baselines --datasets {dataset}`."
    assert results["checksums"] == {file.name: file.sha256 for file in CATALOGUE[dataset].files}
    folds = open_folds(stored.folds_path(dataset))
    assert [[len(rows) for rows in fold] for fold in folds] == results["folds"]
    for name, entry in results["methods"].items():
        assert entry["settings"] == rules.baseline_settings(name)
        assert "gap" in entry or set(rules.STORED_MEASURES) <= entry["measures"].keys()


@pytest.mark.parametrize("dataset", rules.dataset_names())
def test_every_data_set_has_every_baseline(dataset):
    assert stored.shipped_methods(dataset).keys() == set(rules.baseline_names())


def test_all_that_ships_takes_under_ten_megabytes():
    assert sum(path.stat().st_size for path in stored.FOLDER.glob("*")) < 10**7


@pytest.mark.usefixtures("mirror")
@pytest.mark.parametrize("dataset", ["virus_go", "genbase", "foodtruck"])
def test_no_test_row_has_a_twin_in_training(dataset):
    X = load_dataset(dataset).X
    rows = [row.tobytes() for row in (X.toarray() if issparse(X) else X)]
    assert len(set(rows)) < len(rows)
    for train, test in open_folds(stored.folds_path(dataset)):
        assert {rows[row] for row in train}.isdisjoint(rows[row] for row in test)


@pytest.mark.slow
@pytest.mark.usefixtures("mirror")
@pytest.mark.parametrize("method", rules.baseline_names())
def test_retraining_gives_the_shipped_result(method, tmp_path, monkeypatch):
    if not METHODS[method].is_installed:
        pytest.skip("It needs the extra `peers`.")
    entry = stored.shipped_methods("flags")[method]
    monkeypatch.chdir(tmp_path)
    study = rules.make_study(["flags"], {method: rules.baseline_settings(method)})
    (path := tmp_path / "again.yaml").write_text(yaml_text(study))
    plan = make_plan(read_study(path))
    data, folds = plan.datasets[0].load()
    checks = []
    # Another CPU can swap a near tie in a fold, so it is enough that one of them recurs.
    for number, fold in enumerate(folds):
        arrays = train_fold(plan.fits[0].recipe, data, fold, number, untimed)[1]
        again = {name: [value] for name, value in measures_of(arrays, plan.measures).items()}
        shipped = {name: [values[number]] for name, values in entry["measures"].items()}
        checks.append(compare({"measures": shipped}, {"measures": again}))
        if checks[-1].recurring == 1:
            break
    assert checks[-1].recurring == 1, f"{method} on flags has changed: {checks}"


def untimed(step, seconds):
    return nullcontext()
