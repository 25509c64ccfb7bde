from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arena_results import entry, gap, store

from boostseq.cli.main import main
from boostseq.reporting.leaderboard.page import leaderboard_page

pytestmark = pytest.mark.usefixtures("empty_arena")
UNRELATED = ["flags", "emotions", "birds", "genbase", "medical", "enron"]
YAHOO = ["yahoo_arts", "yahoo_business", "yahoo_health", "yahoo_science"]


def store_means(dataset, **means):
    store(dataset, {method: entry(method, [mean] * 5) for method, mean in means.items()})


def board(measure):
    assert main(["arena", "--suite", "full", "--show", "joint"]) == 0
    table = pd.read_csv("results/arena/leaderboard.csv")
    return table[table["measure"] == measure].set_index("method")


def test_the_first_leads_the_second_and_the_others_lag_the_first(capsys):
    for dataset, step in zip(UNRELATED, [-1, 1, 2, 3, 4, 5], strict=True):
        store_means(dataset, joint=0.5, lp=0.5 - step / 100, br=0.3 - step / 100)
    found = board("macro_f1")
    assert found["lead_over"].to_dict() == {"joint": "lp", "lp": "joint", "br": "joint"}
    # Of six values, only the whole range is a 95% interval of their median.
    columns = ["lead", "lead_low", "lead_high"]
    assert found.loc["lp", columns].tolist() == pytest.approx([-0.05, -0.1, 0.02])
    assert found.at["joint", "lead"] == pytest.approx((0.5 / 0.48 + 0.5 / 0.47) / 2 - 1)
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[3:6]]
    assert [row[-3] for row in rows] == ["unresolved", "unresolved", "behind"]


def test_the_sets_of_a_family_count_as_one_towards_an_interval():
    for dataset in [*YAHOO, *UNRELATED[:4]]:
        store_means(dataset, joint=0.6, br=0.5)
    assert np.isnan(board("macro_f1").at["joint", "lead_low"])
    store_means("enron", joint=0.6, br=0.5)
    assert board("macro_f1").at["joint", "lead_low"] == pytest.approx(0.2)


def test_sets_near_zero_or_perfect_are_left_out_and_named(capsys):
    store_means("flags", joint=0.6, br=0.5)
    store_means("birds", joint=0.04, br=0.001)
    store_means("genbase", joint=0.999, br=0.99)
    assert board("macro_f1").at["joint", "lead"] == pytest.approx(0.2)
    printed = " ".join(capsys.readouterr().out.split())
    assert "near zero: subset accuracy on birds" in printed
    assert "near perfect: Hamming loss on genbase" in printed


def test_neither_a_best_value_of_zero_nor_a_gap_gives_an_infinite_lead(capsys):
    store(
        "flags", {"br": entry("br", [1] * 5), "joint": entry("joint", [0.5] * 5), "lp": gap("lp")}
    )
    assert board("hamming_loss")["lead"].isna().all()
    printed = " ".join(capsys.readouterr().out.split())
    assert "the best value is zero: Hamming loss on flags" in printed
    assert "inf" not in printed + Path("results/arena/leaderboard.csv").read_text()


def test_gaps_open_one_end_of_an_interval_and_leave_its_verdict(capsys):
    for dataset in UNRELATED:
        methods = {name: entry(name, [mean] * 5) for name, mean in [("joint", 0.6), ("br", 0.3)]}
        few_gaps = gap("lp") if dataset == "flags" else entry("lp", [0.48] * 5)
        store(dataset, methods | {"lp": few_gaps, "ecc": gap("ecc")})
    found = board("macro_f1").loc["lp", ["lead", "lead_low", "lead_high"]]
    assert found.tolist() == pytest.approx([-0.2, np.nan, -0.2], nan_ok=True)
    printed = capsys.readouterr().out
    assert "(at least +" in printed
    assert "inf" not in printed + Path("results/arena/leaderboard.csv").read_text()
    beaten = {row[0] for row in map(str.split, printed.splitlines()) if "ahead" in row}
    assert {"br", "lp", "ecc"} <= beaten


def test_a_further_measure_is_ranked_only_if_every_method_has_it():
    methods = {name: entry(name, [0.5] * 5) for name in ("joint", "br")}
    methods["joint"]["measures"] |= {"precision_at_3": [0.4] * 5, "log_loss": [0.3] * 5}
    methods["br"]["measures"] |= {"precision_at_3": [0.5] * 5}
    store("flags", methods)
    assert board("log_loss").empty
    assert board("precision_at_3").at["br", "lead"] == pytest.approx(0.25)
    assert "Precision at 3" in leaderboard_page()


def store_with_log_loss(dataset, **losses):
    entries = {method: entry(method, [0.5] * 5) for method in losses}
    for method, loss in losses.items():
        entries[method]["measures"]["log_loss"] = [loss] * 5
    store(dataset, entries)


def test_log_loss_counts_as_a_measure_that_the_search_aims_at(capsys):
    for dataset in UNRELATED:
        store_with_log_loss(dataset, joint=0.3, lp=0.4, br=0.5)
    board("log_loss")
    rows = [line.split()[:6] for line in capsys.readouterr().out.splitlines()]
    assert ["Log", "loss", "all", "(6)", "1", "+25.0%"] in rows
    sections = leaderboard_page().split("<section ")
    unaimed = {section.split('"')[1] for section in sections if "No search aims" in section}
    assert "ranking_loss" in unaimed
    assert "log_loss" not in unaimed
