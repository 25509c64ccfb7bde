"""The leaderboard as one page that holds its styles and script, and so opens offline."""

from boostseq.arena import rules
from boostseq.arena.field import Field, shipped
from boostseq.reporting.html import page_environment
from boostseq.reporting.leaderboard import tables
from boostseq.reporting.leaderboard.standings import OVERALL, groups, ranked_measures, results_of
from boostseq.reporting.results import Results


def leaderboard_page(results: Results | None = None, manual: str | None = None) -> str:
    """Return the page of `results`, or else of all that ship. `manual` is the URL of the rules."""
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
    return template.render(
        results=results,
        manual=manual,
        measures={OVERALL: "The four main measures", **measures},
        groups=groups(results),
        boards=boards,
        by_kind=tables.groups_table(results),
    )
