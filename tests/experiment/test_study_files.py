"""Study files as people write them, and the message for each mistake."""

import itertools
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from workflow_project import write_table

from boostseq.arena import rules, stored
from boostseq.data.catalogue import CATALOGUE
from boostseq.errors import InputError
from boostseq.experiment.bundle import bundled_studies
from boostseq.experiment.planning import costs, resources
from boostseq.experiment.planning.batches import JOB_SECONDS
from boostseq.experiment.planning.job_specs import make_specs, training_jobs
from boostseq.experiment.planning.plan import make_plan
from boostseq.experiment.recipe import build
from boostseq.experiment.study import read_study
from boostseq.experiment.study.yaml_files import parse_yaml, typed
from boostseq.methods.registry import METHODS
from boostseq.storage.yaml_text import yaml_text

CLEAN = """name: é
datasets: [digits]
methods: [adaboost_seq]
settings:
  adaboost_seq: {xi: 0.001, agreement: false, chain_input: "true"}
folds: 3
"""


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    path = tmp_path / "studies" / "study.yaml"
    path.parent.mkdir()
    write_table(path.with_name("rows.csv"), 0)

    def make(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return make_plan(read_study(path))

    return make


def study(methods="[adaboost_seq]", datasets="[digits]", **keys):
    keys = {"datasets": datasets, "methods": methods, **keys}
    return "".join(f"{key}: {value}\n" for key, value in keys.items())


def jobs_of(plan):
    return list(training_jobs(plan, make_specs(plan), Path(), retrain=False).values())


def keys_of(plan):
    return [fit.key for fit in plan.fits]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "---\n# a comment\n\n" + CLEAN.rstrip(),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("false", "No"),
        CLEAN.replace("false", "FALSE"),
        CLEAN.replace('"true"', "true"),
        CLEAN.replace(', chain_input: "true"', ""),
        CLEAN.replace("[digits]", "digits").replace("[adaboost_seq]", "adaboost_seq"),
        CLEAN.replace("folds: 3", "folds: '3'\ntime_limit:\nstratify: yes"),
        CLEAN.replace(
            "adaboost_seq: {", "br: &base {xi: 0.001}\n  adaboost_seq: {<<: *base, "
        ).replace("xi: 0.001, ", ""),
    ],
)
def test_other_spellings_give_the_same_work(plan, text):
    other = plan(text)
    assert other.study.name == "é"
    assert keys_of(other) == keys_of(plan(CLEAN))


@pytest.mark.parametrize("name", ["no", "1.10", "007", "2024-01-01", "1e3", "true"])
def test_names_stay_as_typed(plan, name):
    datasets, settings = f"[{{name: {name}, path: digits}}]", f"{{{name}: {{method: br}}}}"
    made = plan(study(f"[{name}]", datasets, name=name, settings=settings))
    assert made.study.name == made.control == made.datasets[0].entry.name == name


@given(st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans())
def test_unquoted_values_are_read_back_and_quoted_ones_stay_text(value):
    assert repr(typed(parse_yaml(repr(value), "text"))) == repr(value)
    assert typed(parse_yaml(f"'{value}'", "text")) == str(value)


def test_written_yaml_is_read_back_as_it_was():
    content = {"z": ["1e-3", "no", "007", "é: #", 1e-6, True, None], "a": {"k": [1, 2]}}
    again = typed(parse_yaml(yaml_text(content), "text"))
    assert list(again.items()) == list(content.items())


def seq(settings):
    return study(settings=f"{{adaboost_seq: {{{settings}}}}}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (study(fold=3), "Unknown key 'fold'. Did you mean 'folds'?"),
        (study(Seed=3), "Unknown key 'Seed'. Did you mean 'seed'?"),
        (study("[adabost_seq]"), "Unknown method 'adabost_seq'. Did you mean 'adaboost_seq'?"),
        (study("[BR]"), "Did you mean 'br'?"),
        (study(datasets="[yest]"), "Unknown data set 'yest'. Did you mean 'yeast'?"),
        (study(datasets="[{name: scene, fold: 2}]"), "'fold'. Did you mean 'folds'?"),
        (study(datasets="[{path: rows.csv, label: a}]"), "'label'. Did you mean 'labels'?"),
        (study(datasets="[{pth: rows.csv}]"), "needs `path`"),
        (study(datasets="[row.csv]"), "Paths count from the study file's folder"),
        (study(datasets="[digits, digits]"), "'digits' is listed twice"),
        (study(datasets="[{name: digits, methods: [br]}]"), "'br'. Choices: adaboost_seq"),
        (study(protocol="hold_out"), "Did you mean 'holdout'?"),
        (study(protocol="standard_split"), "digits: .* no standard split"),
        (study(datasets="[rows.csv]", protocol="standard_split"), "Give a test_path"),
        (study(folds=1), "folds: Input should be greater than or equal to 2"),
        (study(folds="ten"), "folds: Input should be a valid integer"),
        (study(folds=2000), "only 1797 rows"),
        (study(time_limit=0), "time_limit: Input should be greater than 0"),
        (study(name="../up"), "cannot name a folder"),
        (study(control="adaboost"), "control: Unknown method 'adaboost'"),
        (study("[]"), "methods: "),
        ("datasets: [digits]", "methods: this key is required"),
        ("", "a study needs the keys"),
        (study(folds=3) + "folds: 4\n", "line 4: found duplicate key .folds"),
        (study() + "settings:\n\tbr: {}\n", "line 4: .*Use spaces, not tabs"),
        (study(settings="&a {br: *a}"), "in a circle"),
        (study(settings="{adabost_seq: {xi: 1}}"), "'adabost_seq'. Did you mean 'adaboost_seq'?"),
        (study("[mine]", settings="{mine: {xi: 1}}"), "A variant needs `method:` or `class:`"),
        (seq("x: 1"), "Unknown AdaBoostSeq setting 'x'. Did you mean 'xi'?"),
        (seq("xi: 2"), "xi must be at least 0"),
        (seq("xi: '0,5'"), "xi must be a number"),
        (seq("xi: 1, sweep: {xi: [0]}"), "xi is both set and swept"),
        (seq("sweeps: {xi: [0]}"), "Did you mean 'sweep'?"),
        (seq("sweep: {xi: 0.5}"), "must be a list of values"),
        (seq("sweep: {order: {permutations: 14}}"), "over 10000 variants"),
        (seq("stages: [1, 101]"), "101 is beyond n_estimators, 100"),
        (seq("per_measure: true"), "needs `predict_for`"),
        (seq("tune: {measure: hamming}"), "Did you mean 'hamming_loss'?"),
        (seq("tune: {grid: {x: [1]}}"), "Did you mean 'xi'?"),
        (seq("tune: {treshold: true}"), "Did you mean 'threshold'?"),
        (seq("estimator: {class: sklearn.svm.SVM}"), "Unknown class 'SVM'"),
        (seq("estimator: {class: sklearn.svm.SVC, kernal: rbf}"), "Did you mean 'kernel'?"),
        (seq("estimator: {class: sklearn.svm.SVC, kernel: line}"), "'kernel' parameter of SVC"),
        (study(metrics="[micro_f1]"), "'metrics'. Did you mean 'measures'?"),
        (study(measures="[micro_f]"), "measures: .*Did you mean 'micro_f1'?"),
        (study(measures="[fit_seconds]"), "at least one measure"),
        (study(measures="[json.loads]"), r"must take \(truth, predicted, scores\)"),
        (study(measures="[json.load_]"), "Unknown function 'load_'"),
        (study(ranked="[adaboost]"), "ranked: Unknown method 'adaboost'"),
        (study("[br, cc]", ranked="[cc]", control="br"), "must hold the control"),
        (study(training_fraction="[0.5, 25]"), "training_fraction: entry 2: .* equal to 1"),
        (study(label_noise="[0.1, 0.1]"), "0.1 is listed twice"),
        (study(preprocess="[{n_components: 5}]"), "each step needs `class`"),
        (study(preprocess="[sklearn.svm.SVC]"), "preprocess: A step needs `fit_transform`"),
        (seq("inputs: [gone.csv]"), "inputs: there is no file .*gone.csv"),
        (seq("tune: always"), "give true, or keys"),
        (seq("sweep: {estimator__C: [1]}"), "estimator"),
        (study("[m]", settings="{m: {predictions: gone.csv}}"), "no file .*gone.csv"),
        (study("[m]", settings="{m: {predictions: rows.csv, tune: true}}"), "no other key"),
        (study(datasets="[{path: rows.csv, last_labels: 3, group_column: e}]"), "'e'"),
        (study("[nowhere.Thing]"), "no module 'nowhere'"),
        (study("[collections.Counter]"), "needs `fit`"),
    ],
)
def test_mistakes_are_named(plan, text, message):
    with pytest.raises(InputError, match=r"study\.yaml.*" + message.replace("?", r"\?")):
        plan(text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_named(plan, encoding):
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        plan(CLEAN, encoding)


def test_a_class_and_data_beside_the_study_are_found(plan, tmp_path):
    source = "class Beside:\n    def fit(self, X, Y): ...\n"
    (tmp_path / "studies" / "beside_study.py").write_text(source)
    made = plan(study("[beside_study.Beside]", "[{path: rows.csv, labels: [red]}]"))
    assert (made.study.name, made.datasets[0].entry.name) == ("study", "rows")


@pytest.mark.parametrize(
    "place", ["results/study/folds.csv", "results/study/tables/a.csv", "data/raw/scene-test.arff"]
)
def test_an_input_file_where_the_study_writes_is_refused(plan, tmp_path, place):
    (tmp_path / place).parent.mkdir(parents=True)
    write_table(tmp_path / place, 0)
    with pytest.raises(InputError, match=f"would replace .*{place}"):
        plan(study(datasets=f"[scene, ../{place}]"))


def test_unset_random_states_get_the_seed(plan):
    tree = "{class: sklearn.tree.DecisionTreeClassifier}"
    settings = f"{{adaboost_seq: {{random_state: 1, estimator: {tree}}}}}"
    model = plan(study(settings=settings, seed=5)).fits[0].recipe.model
    assert (model["random_state"], model["estimator"]["random_state"]) == (1, 5)


def test_keys_ignore_what_cannot_change_a_fold(plan):
    same = study(repeats=3, test_size=0.5, time_limit=9, settings="{adaboost_seq: {xi: 0.5}}")
    assert keys_of(plan(same)) == keys_of(plan(study()))
    assert keys_of(plan(seq("xi: 1"))) == keys_of(plan(seq("xi: 1.0"))) != keys_of(plan(study()))


def test_sweeps_expand_into_named_variants(plan):
    made = plan(seq("sweep: {agreement: [true, false], random_state: {seeds: 2}}"))
    assert made.variants[1].name == "adaboost_seq[agreement=true, random_state=1]"
    assert len(set(keys_of(made))) == 4


def test_sweeps_take_nested_names_and_a_setting_may_be_a_function(plan):
    svm = "estimator: {class: sklearn.svm.SVC}"
    step = "[{class: sklearn.feature_selection.SelectKBest, score_func: %s}]"
    spellings = (
        "chi2",
        "sklearn.feature_selection.chi2",
        "{function: sklearn.feature_selection.chi2}",
    )
    settings = f"{{br: {{{svm}, sweep: {{estimator__C: [2, 3]}}}}}}"
    plans = [plan(study("[br]", settings=settings, preprocess=step % name)) for name in spellings]
    assert keys_of(plans[0]) == keys_of(plans[1]) == keys_of(plans[2])
    recipe = plans[0].fits[-1].recipe
    assert build(recipe.model).estimator.C == 3
    assert build(recipe.condition.preprocess)[0].score_func.__name__ == "chi2"


def test_experiments_change_one_thing_at_a_time_and_share_the_plain_fit(plan):
    made = plan(study(training_fraction="[0.5, 1]", label_noise="[0, 0.1]"))
    conditions = [fit.recipe.condition for fit in made.fits]
    found = [(each.training_fraction, each.label_noise) for each in conditions]
    assert found == [(1, 0), (0.5, 0), (1, 0), (1, 0), (1, 0.1)]
    assert keys_of(made)[0] == keys_of(plan(study()))[0]
    assert sum(len(task.folds) for job in jobs_of(made) for task in job.tasks) == 30


def test_a_changed_input_file_changes_its_methods_key_alone(plan, tmp_path):
    def keys_with(content):
        (tmp_path / "studies" / "lexicon.csv").write_text(content)
        return keys_of(plan(study("[br, cc]", settings="{br: {inputs: [lexicon.csv]}}")))

    first, second = keys_with("a"), keys_with("b")
    assert (first[0] == second[0], first[1] == second[1]) == (False, True)
    assert keys_with("a") == first


def test_a_class_with_a_setting_named_inputs_still_gets_it(plan, tmp_path):
    source = "class Net:\n    def __init__(self, inputs=1): ...\n    def fit(self, X, Y): ...\n"
    (tmp_path / "studies" / "own_net.py").write_text(source)
    made = plan(study("[own_net.Net]", settings="{own_net.Net: {inputs: 64}}"))
    assert made.fits[0].recipe.model["inputs"] == 64


def test_an_error_at_import_names_the_users_file_and_line(plan, tmp_path):
    (tmp_path / "studies" / "own_broken.py").write_text("import json\njson.loads('{')\n")
    with pytest.raises(InputError, match=r"JSONDecodeError.*own_broken\.py, line 2"):
        plan(study("[own_broken.Mine]"))


def test_sampled_orders_are_distinct_permutations(plan):
    made = plan(seq("sweep: {order: {permutations: 4, sample: 20}}"))
    orders = {tuple(variant.settings["order"]) for variant in made.variants}
    assert len(orders) == 20
    assert orders < set(itertools.permutations(range(4)))


def test_all_720_orders_share_a_few_jobs(plan):
    settings = "{adaboost_seq: {sweep: {order: {permutations: 6}}}}"
    made = plan(study(datasets="[emotions]", settings=settings))
    assert len(set(keys_of(made))) == 720
    assert len(jobs_of(made)) <= 4


@pytest.mark.parametrize(("seconds", "jobs"), [(0.1, 1), (JOB_SECONDS / 5, 4), (JOB_SECONDS, 20)])
def test_batches_hold_each_fold_once(plan, monkeypatch, seconds, jobs):
    monkeypatch.setattr(costs, "fold_seconds", lambda *_: seconds)
    made = plan(study(datasets="[digits, scene]"))
    tasks = [task for job in jobs_of(made) for task in job.tasks]
    packed = [(task.key, fold) for task in tasks for fold in task.folds]
    assert sorted(packed) == sorted(itertools.product(keys_of(made), range(10)))
    assert len(jobs_of(made)) == jobs


@pytest.mark.parametrize("request_", [resources.training_memory_mb, resources.training_minutes])
def test_cluster_requests_follow_the_method_the_data_and_the_attempt(plan, request_):
    def batch(method, dataset):
        return jobs_of(plan(study(method, dataset)))[0]

    heavy = request_(batch("lp", "mediamill_full"), 1)
    assert request_(batch("br", "mediamill_full"), 1) < heavy
    assert request_(batch("lp", "emotions"), 1) < heavy
    assert request_(batch("lp", "mediamill_full"), 3) == 4 * heavy


def test_the_estimate_of_searches_with_thresholds_is_near_the_arenas_stored_times(plan):
    datasets = rules.dataset_names("quick")
    families = ("transformation", "adaptation")  # These state their costs.
    methods = [name for name in rules.baseline_names() if METHODS[name].family in families]
    settings = {method: rules.baseline_settings(method) for method in methods}
    made = plan(yaml_text(rules.make_study(datasets, settings)))
    estimated = sum(job.seconds for job in jobs_of(made))
    entries = [stored.shipped_methods(name)[method] for name in datasets for method in methods]
    measured = sum(sum(entry["measures"]["fit_seconds"]) for entry in entries)
    assert 1 / 3 < estimated / measured < 3


@pytest.mark.parametrize("name", bundled_studies())
def test_ready_made_studies_are_valid(plan, name):
    if name == "contest":
        pytest.importorskip("lightgbm")
        pytest.importorskip("mlrl.boosting")
    assert make_plan(read_study(bundled_studies()[name])).fits


def test_the_seminar_holds_the_talks_methods_and_data():
    seminar = read_study(bundled_studies()["seminar"])
    talk = {name for name, method in METHODS.items() if method.in_talk}
    assert set(seminar.methods) == talk | {"ecc", "clr", "adaboost_chain", "adaboost_br"}
    assert [dataset.path for dataset in seminar.datasets] == list(CATALOGUE)[:5]
