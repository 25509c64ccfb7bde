"""The leaderboard and the arena's report, in a browser."""

import numpy as np
import pytest
from arena_results import entry, store

from boostseq.arena import rules, stored
from boostseq.cli.main import main
from boostseq.methods.registry import METHODS

DATASETS = ["flags", "virus_go", "emotions", "birds", "genbase", "medical", "enron"]
NOISE = np.array([0.01, -0.01, 0.02, -0.02, 0.0])
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The results of seven methods, each better than the one before, except on virus_go."""
    home = tmp_path_factory.mktemp("arena")
    methods = rules.baseline_names()[:7]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stored, "FOLDER", home / "shipped")
        patch.chdir(home)
        for dataset in DATASETS:
            order = methods[::-1] if dataset == "virus_go" else methods
            store(dataset, {m: entry(m, 0.3 + i / 20 + NOISE) for i, m in enumerate(order)})
        store("yelp", {m: entry(m, [0.3 + i / 20]) for i, m in enumerate(methods)}, n_folds=1)
        assert main(["arena", "--suite", "full", "--show", "joint", "--report"]) == 0
    return home / "results/arena"


def opened(browser, path, width=1280, **options):
    page = browser.new_page(offline=True, viewport={"width": width, "height": 800}, **options)
    page.goto(path.as_uri())
    return page


def column(page, number):
    return page.locator(f"section:not([hidden]) tbody td:nth-child({number})").all_inner_texts()


def test_the_address_keeps_the_measure_the_kind_and_the_order(browser, folder):
    page = opened(browser, folder / "leaderboard.html")
    page.select_option("[name=measure]", "macro_f1")
    page.select_option("[name=group]", "audio")
    assert column(page, 1)[0] == rules.baseline_names()[6]
    page.locator("section:not([hidden]) th").first.dblclick()
    shared = browser.new_page(offline=True)
    shared.goto(page.url)
    assert (
        shared.locator("section:not([hidden]) table").get_attribute("id").endswith("macro_f1_audio")
    )
    assert column(shared, 1) == sorted(rules.baseline_names()[:7], reverse=True)
    shared.goto((folder / "leaderboard.html").as_uri() + "?group=gone&sort-leaderboard=99")
    assert column(shared, 1)[0] == rules.baseline_names()[6]


def test_a_link_shows_every_methods_values_on_one_data_set(browser, folder):
    page = opened(browser, folder / "leaderboard.html")
    page.locator("section:not([hidden])").get_by_role("link", name="virus_go").click()
    page.wait_for_selector("#table-values_virus_go")
    assert column(page, 1) == rules.baseline_names()[:7]
    assert column(page, 3) == [f"{0.6 - i / 20:.4f}" for i in range(7)]


def test_each_bar_is_on_the_side_of_zero_that_its_figures_say(browser, folder):
    page = opened(browser, folder / "leaderboard.html")
    bars = page.locator("#table-leaderboard .bar").all()
    assert len(bars) == 7
    for bar in bars:
        dot, zero = (bar.locator(part).bounding_box() for part in ("circle", ".zero"))
        is_right = dot["x"] + dot["width"] / 2 > zero["x"] + zero["width"] / 2
        assert is_right == bar.evaluate("bar => bar.parentElement.textContent").startswith("+")


@pytest.mark.parametrize("name", ["leaderboard.html", "report.html"])
def test_a_page_fits_a_phone_and_follows_its_dark_mode(browser, folder, name):
    page = opened(browser, folder / name, 360, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for part in ("body", "td"):
        ink, paper = (
            page.locator(part).first.evaluate(f"e => parseInt(getComputedStyle(e).{key}.slice(4))")
            for key in ("color", "backgroundColor")
        )
        assert paper < 50 < 200 < ink


def test_the_report_says_what_it_counts_and_has_its_figure_of_time(browser, folder):
    page = opened(browser, folder / "report.html")
    assert "leaves out 1 of the 8 data sets" in page.inner_text("#findings")
    assert page.locator("#time img").count() == 1


def test_the_findings_begin_with_the_leads_of_the_first_and_of_the_control(browser, folder):
    board = opened(browser, folder / "leaderboard.html")
    leads = dict(zip(column(board, 1), column(board, 4), strict=True))
    first, second = list(leads)[:2]
    page = opened(browser, folder / "report.html")
    of_first, of_control = page.locator("#findings li").all_inner_texts()[:2]
    assert f"{first} is in place 1 of 7. Its lead over {second} is {leads[first]}" in of_first
    assert f"joint is in place 6 of 7. Its lead over {first} is {leads['joint']}" in of_control
    assert "For every method, each measure" in page.inner_text("header")


def test_a_method_links_to_its_summary(browser, folder):
    page = opened(browser, folder / "leaderboard.html")
    page.locator("section:not([hidden])").get_by_role("link", name="rakel").click()
    assert page.inner_text(":target") == f"rakel: {METHODS['rakel'].summary}"


def test_a_measures_table_fits_the_page_and_keeps_its_mean_ranks_last(browser, folder):
    page = opened(browser, folder / "report.html")
    table = page.locator("#measures details").first
    headings = table.locator("th:not(:first-child)").all_inner_texts()
    assert sorted(headings) == sorted(rules.baseline_names()[:7])
    for band in table.locator(".scroll").all():
        assert band.evaluate("part => part.scrollWidth <= part.clientWidth")
        band.locator("th").first.click()
        names = band.locator("td:first-child").all_inner_texts()
        assert names == [*sorted([*DATASETS, "yelp"]), "mean rank"]
