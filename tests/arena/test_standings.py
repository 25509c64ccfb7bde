import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arena_results import entry, gap, store
from scipy.stats import rankdata

from boostseq.arena import rules, stored
from boostseq.arena.entrant import entry_of
from boostseq.arena.field import Field, shipped
from boostseq.arena.verification import compare
from boostseq.cli import arena_verify
from boostseq.cli.main import main
from boostseq.errors import InputError
from boostseq.reporting.leaderboard import standings
from boostseq.reporting.leaderboard.leads import lead
from boostseq.reporting.leaderboard.page import leaderboard_page

pytestmark = pytest.mark.usefixtures("empty_arena")
NOISE = np.array([0.01, -0.01, 0.02, -0.02, 0.0])


def results(control=None):
    names = rules.dataset_names()
    return standings.results_of(Field("arena", names, shipped(names), control))


@pytest.mark.parametrize("seed", range(3))
def test_mean_ranks_and_median_leads_match_a_literal_computation(seed):
    random, methods = np.random.default_rng(seed), ["br", "joint", "lp", "mlp"]
    datasets = ["flags", "virus_go", "cal500", "birds", "genbase"]
    values = random.integers(1, 4, (5, 4, 5)) / 4
    for dataset, of_set in zip(datasets, values, strict=True):
        store(dataset, {m: entry(m, own) for m, own in zip(methods, of_set, strict=True)})
    found, means = results("joint"), values.mean(axis=2)
    for group, rows in (("all", [0, 1, 2, 3, 4]), ("unseen", [1, 2, 4]), ("audio", [2, 3])):
        expected = rankdata(-means[rows], axis=1).mean(axis=0)
        for measure in ("example_f1", "hamming_loss", "overall"):
            ranks = standings.standings(found, measure, group)["mean_rank"]
            assert ranks[methods].tolist() == pytest.approx(expected)
        best = means[rows][:, [0, 2, 3]].max(axis=1)
        rivals = standings.best_rivals(found, "example_f1", group)
        median = lead(found, "example_f1", "joint", rivals).value
        assert median == pytest.approx(np.median(means[rows, 1] / best - 1))


def test_a_gap_ranks_last_and_what_was_not_run_is_not_ranked(capsys):
    good, bad = 0.8 + NOISE, 0.5 + NOISE
    store("flags", {"br": gap("br"), "lp": entry("lp", bad), "joint": entry("joint", good)})
    store("virus_go", {"br": entry("br", good), "lp": entry("lp", bad)})
    store("emotions", {"joint": entry("joint", good)})
    assert main(["arena", "--datasets", "flags", "virus_go", "emotions", "birds"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Gap: br on flags" in printed
    assert "No results are stored for birds." in printed
    assert "Only a few baselines are stored for emotions." in printed
    assert "joint has been run on 1 of the 2 data sets" in printed
    board = pd.read_csv("results/arena/leaderboard.csv").query("measure == 'macro_f1'")
    assert board[["method", "mean_rank", "place", "gaps"]].to_numpy().tolist() == [
        ["br", 1.5, 1, 1],
        ["lp", 1.5, 1, 0],
    ]
    assert standings.standings(results(), "macro_f1", "development").index[0] == "joint"


def test_only_a_significant_lead_or_a_gap_is_a_win():
    own = entry("joint", 0.6 + NOISE)
    rivals = {
        "flags": entry("br", 0.3 - NOISE),
        "virus_go": entry("br", 0.59 - NOISE),
        "birds": entry("br", 0.9 - NOISE),
        "genbase": gap("br"),
    }
    for dataset, rival in rivals.items():
        store(dataset, {"joint": own, "br": rival})
    store("yelp", {"joint": entry("joint", [0.9]), "br": entry("br", [0.1])}, n_folds=1)
    found = results("joint")
    for measure in ("example_f1", "hamming_loss"):
        record = standings.record(found, measure, dict.fromkeys(found.dataset_names, "br"))
        assert record._asdict() == {"wins": 2, "unresolved": 1, "losses": 1, "untested": 1}


def test_equal_counts_in_other_folds_tie_despite_the_stored_rounding():
    counts = {"br": [3, 3, 3, 3, 3], "lp": [1, 2, 4, 7, 1]}
    store("flags", {m: entry(m, [float(f"{k / 21:.7g}") for k in counts[m]]) for m in counts})
    assert standings.standings(results(), "subset_accuracy")["mean_rank"].tolist() == [1.5, 1.5]


def test_the_page_keeps_a_newcomers_name_as_text():
    store("flags", {"br": entry("br", NOISE)})
    field = Field("mine", ["flags"], shipped(["flags"]))
    field.enter("<b>x", {"flags": {"methods": {"<b>x": entry("lp", NOISE)}}})
    page = leaderboard_page(standings.results_of(field))
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page


def made(values):
    result = entry("br", values)
    result["measures"]["log_loss"] = [0.3] * len(values)
    return result


@pytest.mark.parametrize(
    ("change", "agrees"),
    [
        ([0.0005] * 5, True),
        ([0.02, 0.0005, 0, 0, 0], True),
        ([0.1, 0, 0, 0, 0], False),
        ([0.003, -0.003, 0.003, 0, 0], False),
    ],
)
def test_verification_allows_rounding_and_a_swapped_tie_but_no_change(change, agrees):
    assert compare(made(0.5 + NOISE), made(0.5 + NOISE + change)).agrees == agrees


def test_verification_counts_each_measure_of_a_fold_by_itself():
    now = made(0.5 + NOISE)
    for fold, measure in enumerate(rules.HEADLINE_MEASURES):
        now["measures"][measure][fold] += 0.01
    check = compare(made(0.5 + NOISE), now)
    assert check.agrees
    assert (check.recurring, check.difference) == pytest.approx((26 / 30, 0.002))


def test_verification_fails_if_a_result_differs_or_is_now_a_gap(monkeypatch, capsys):
    store("flags", dict.fromkeys(["br", "lp", "mlp"], made(0.5 + NOISE)))
    now = {"br": made(0.5 + NOISE), "lp": made(0.503 + NOISE), "mlp": gap("mlp")}
    monkeypatch.setattr(
        arena_verify, "retrain", lambda _, pairs, *__: {p: now[p[1]] for p in pairs}
    )
    assert main(["arena", "--verify", "br"]) == 0
    assert main(["arena", "--verify"]) == 1
    assert "1 of 3 stored results agree" in capsys.readouterr().out


def test_a_newcomer_gets_no_budget_and_no_larger_search():
    found, warning = entry_of("br", tune="{budget: 5, max_variants: 99}")
    assert found == rules.baseline_settings("br")
    assert "ignores budget and max_variants" in warning


def test_a_users_search_replaces_only_its_own_keys():
    Path("study.yaml").write_text(
        "{datasets: digits, methods: [knn, many], settings: {"
        "knn: {method: ml_knn, tune: {grid: {k: [3, 9]}}}, many: {method: br, sweep: {C: [1, 2]}}}}"
    )
    found, warning = entry_of("knn", Path("study.yaml"), "{folds: 4}")
    common = rules.baseline_settings("br")
    tune = common["tune"] | {"grid": {"k": [3, 9]}, "folds": 4}
    assert (found, warning) == (common | {"method": "ml_knn", "tune": tune}, None)
    with pytest.raises(InputError, match="sweep"):
        entry_of("many", Path("study.yaml"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--datasets", "flag"], "Did you mean 'flags'"),
        (["--datasets", "birds"], "No results are stored for birds"),
        (["--show", "lp"], "Unknown stored baseline 'lp'"),
        (["--tune", "{}"], "--tune has no use without a METHOD"),
        (["br", "--tune", "5"], "--tune takes keys and values"),
        (["ml_knn", "--tune", f"{{grid: {{k: {list(range(1, 22))}}}}}"], "may have at most 20"),
        (["nowhere.Mine"], "no module 'nowhere'"),
        (["--name", "mine"], "another study's results"),
        (["--verify", "--methods", "lp"], "nothing to verify"),
    ],
)
def test_bad_input_is_named(words, cause, capsys):
    store("flags", {"br": entry("br", NOISE)})
    Path("results/mine").mkdir(parents=True)
    Path("results/mine/provenance.json").write_text('{"study": {}}')
    assert main(["arena", *words]) == 2
    assert cause in capsys.readouterr().err


def test_a_later_format_is_refused():
    stored.FOLDER.mkdir()
    (stored.FOLDER / "flags.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(InputError, match="format version 3"):
        stored.read("flags")
