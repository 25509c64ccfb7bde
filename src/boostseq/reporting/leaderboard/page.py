"""The leaderboard as one page that holds its styles and script, and so opens offline."""

from collections.abc import Mapping

from boostseq.arena import rules
from boostseq.arena.field import Field, shipped
from boostseq.data.catalogue import CATALOGUE
from boostseq.methods.registry import METHODS
from boostseq.reporting.html import page_environment
from boostseq.reporting.leaderboard import tables
from boostseq.reporting.leaderboard.leads import OVERALL
from boostseq.reporting.leaderboard.standings import groups, ranked_measures, results_of
from boostseq.reporting.results import Results


def leaderboard_page(
    results: Results | None = None,
    manual: str | None = None,
    method_links: Mapping[str, str] | None = None,
    dataset_links: Mapping[str, str] | None = None,
) -> str:
    """Return the page of `results`, or else of all that ship.

    On the manual's site, `manual` is the URL of the rules, and the links are URLs by name.
    Elsewhere, a method links to its summary on the page itself.
    """
    template = page_environment().get_template("leaderboard.html")
    if results is None:
        if not (sets := shipped(names := rules.dataset_names())):
            return template.render(results=None, manual=manual)
        results = results_of(Field("arena", names, sets))
    measures = {name: results.measure(name).title for name in ranked_measures(results)}
    boards = {
        (measure, group): tables.overall_table(results, group)
        if measure == OVERALL
        else tables.measure_table(results, measure, group)
        for measure in (OVERALL, *measures)
        for group in groups(results)
    }
    summaries = {name: METHODS[name].summary for name in results.methods if name in METHODS}
    return template.render(
        results=results,
        manual=manual,
        measures={OVERALL: "The four main measures", **measures},
        groups=groups(results),
        boards=boards,
        datasets={name: tables.dataset_table(results, name) for name in results.dataset_names},
        catalogue=CATALOGUE,
        summaries=summaries,
        method_links=method_links or {name: f"#method-{name}" for name in summaries},
        dataset_links=dataset_links or {},
        by_kind=tables.groups_table(results),
    )
