"""The arena's standings as tables."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from boostseq.arena.rules import searched_measures
from boostseq.evaluation.intervals import Estimate
from boostseq.reporting.duels import dataset_duels
from boostseq.reporting.leaderboard.lead_cells import (
    drawn_cells,
    interval_note,
    lead_cell,
    left_out_note,
)
from boostseq.reporting.leaderboard.leads import OVERALL, lead, leads_by_set, verdict
from boostseq.reporting.leaderboard.standings import (
    ALL,
    Record,
    best_rivals,
    groups,
    ranked_measures,
    record,
    standings,
)
from boostseq.reporting.names import counted, in_sentence, listed
from boostseq.reporting.ranks import places, sign
from boostseq.reporting.results import Results
from boostseq.reporting.tables.table import BETTER, WORSE, Cell, Table, cell, decimals, make_table

_GAP_NOTE = "A gap ranks last."
_TEST_NOTE = (
    "A win or a loss on a data set is a gap, or a significant difference by the corrected t-test "
    "with Holm's correction over the baselines. A few folds leave most differences unresolved."
)


def _name(table: str, group: str) -> str:
    return table if group == ALL else f"{table}_{group}"


def _over(results: Results, group: str) -> str:
    return counted(len(groups(results)[group]), "data set")


def _absent_note(results: Results, ranked: pd.DataFrame) -> str:
    absent = [method for method in results.methods if method not in ranked.index]
    return f" Not run on all of these sets, and so not ranked: {listed(absent)}." if absent else ""


def _rank_cell(row: Mapping[str, Any]) -> Cell:
    return cell(row["mean_rank"], ".2f", strong=row["place"] == 1)


def _board(
    results: Results, measure: str, group: str, columns: Mapping[str, Iterable[Any]], note: str
) -> Table:
    """Each method's place and lead, and then `columns`, which are in the standings' order."""
    ranked = standings(results, measure, group)
    leads = [Estimate(*row) for row in ranked[["lead", "lead_low", "lead_high"]].to_numpy()]
    first_columns = {
        "method": ranked.index,
        "place": ranked["place"],
        "mean rank": map(_rank_cell, ranked.to_dict("records")),
        "lead": drawn_cells(leads),
        "verdict": map(verdict, leads),
    }
    sentences = [f"Mean ranks are over {_over(results, group)}, and 1 is best.", _GAP_NOTE]
    if len(ranked) > 1:
        first, second = ranked.index[:2]
        sentences.append(f"The lead of {first} is over {second}, and all others are over {first}.")
        measures = results.selection.headline if measure == OVERALL else [measure]
        sentences.append(
            interval_note(leads) + left_out_note(results, measures, groups(results)[group])
        )
    sentences.append(note + _absent_note(results, ranked))
    name = "leaderboard"
    title = "Leaderboard"
    if measure != OVERALL:
        name += f"_{measure}"
        title += f": {results.measure(measure).title}"
    columns = {**first_columns, **columns}
    rows = zip(*columns.values(), strict=True)
    return make_table(_name(name, group), title, list(columns), rows, " ".join(sentences))


def overall_table(results: Results, group: str = ALL) -> Table:
    """The methods by their mean rank over the headline measures."""
    overall = standings(results, OVERALL, group)
    columns: dict[str, Iterable[Any]] = {}
    for name in results.selection.headline:
        rows = standings(results, name, group).loc[overall.index].to_dict("records")
        columns[results.measure(name).title] = map(_rank_cell, rows)
    columns["seconds"] = [cell(seconds, ".1f") for seconds in overall["median_seconds"]]
    columns["gaps"] = overall["gaps"]
    note = (
        "The figures for single measures are mean ranks too. Seconds are the median per fold, for "
        "search, fit and prediction."
    )
    return _board(results, OVERALL, group, columns, note)


def measure_table(results: Results, measure: str, group: str = ALL) -> Table:
    ranked = standings(results, measure, group)
    columns = {
        "best on": ranked["best_on"],
        "median lag": [cell(lag, ".1%") for lag in ranked["median_lag"]],
        "seconds": [cell(seconds, ".1f") for seconds in ranked["median_seconds"]],
        "gaps": ranked["gaps"],
    }
    note = "The lag is the distance from each set's best value, as a share of it."
    if measure not in searched_measures():
        note += " No search aims at this measure."
    return _board(results, measure, group, columns, note)


def dataset_table(results: Results, dataset: str) -> Table:
    """Every method's values on one data set, the best on the headline measures first."""
    ranks = [places(results, name).loc[dataset] for name in results.selection.headline]
    order = pd.concat(ranks, axis=1).mean(axis=1).sort_values(kind="stable").index
    measures = ranked_measures(results)
    columns = []
    for name in [*measures, "time"]:
        means = results.means(name).loc[dataset]
        best = places(results, name).loc[dataset].rank(method="min") == 1
        pattern = ".1f" if name == "time" else f".{decimals(means.abs().max())}f"
        cells = {method: cell(means[method], pattern, strong=best[method]) for method in order}
        for method in means.index[means.isna()]:
            cells[method] = Cell(results.absence(dataset, method, name), {"": math.nan})
        columns.append(cells.values())
    header = ["method", *(results.measure(name).title for name in measures), "seconds"]
    lower = [in_sentence(results.measure(name).title) for name in measures if sign(name) < 0]
    n_folds = (results.folds["dataset"] == dataset).sum()
    source = "from one held-out part" if n_folds == 1 else f"a mean over {n_folds} folds"
    note = (
        f"Each value is {source}, and the best is bold. Lower is better for "
        f"{listed(lower, len(lower))}, and higher for the other measures."
    )
    return make_table(f"values_{dataset}", dataset, header, zip(order, *columns, strict=True), note)


def groups_table(results: Results) -> Table:
    """Which kinds of data favour which method."""
    columns = {group: standings(results, OVERALL, group) for group in groups(results)}
    order = dict.fromkeys([*columns[ALL].index, *results.methods])
    rows = [
        [
            method,
            *(
                _rank_cell(ranked.loc[method])
                if method in ranked.index
                else Cell("not run", {"": math.nan})
                for ranked in columns.values()
            ),
        ]
        for method in order
    ]
    header = ["method", *(f"{group} ({len(names)})" for group, names in groups(results).items())]
    note = (
        "Mean ranks over the four main measures, with the number of data sets in brackets. joint "
        "and gradient_boost were developed on the development sets, and not on the unseen ones. A "
        "column of few sets is weak evidence."
    )
    return make_table("leaderboard_by_kind", "Mean rank by kind of data", header, rows, note)


def _record_cell(outcomes: Record, mark: str = "") -> Cell:
    untested = f" ({outcomes.untested})" if outcomes.untested else ""
    return Cell(f"{outcomes}{untested}", outcomes._asdict(), mark=mark)


def _untested_note(results: Results) -> str:
    note = " In brackets are the sets with one fold, which allows no test."
    return note if results.single_fold_datasets else ""


def records_table(results: Results) -> Table:
    """The control's wins and losses against each other method."""
    control = results.control
    measures = results.selection.headline
    order = dict.fromkeys([*standings(results, OVERALL).index, *results.methods])

    def cells(rival: str) -> Iterator[Cell]:
        for name in measures:
            outcomes = record(results, name, dict.fromkeys(results.dataset_names, rival))
            duel = dataset_duels(results, name)[rival]
            yield _record_cell(outcomes, {-1: BETTER, 0: "", 1: WORSE}[duel.verdict])

    rows = [[rival, *cells(rival)] for rival in order if rival != control]
    header = ["against", *(results.measure(name).title for name in measures)]
    note = (
        f"Wins/unresolved/losses of {control}. {_TEST_NOTE}{_untested_note(results)} Across the "
        f"sets, Wilcoxon's test with Holm's correction finds {control} better at {BETTER} and "
        f"worse at {WORSE}."
    )
    return make_table("records", f"{control} against each baseline, set by set", header, rows, note)


def pairs_table(results: Results) -> Table:
    """The control's lead over each other method, on the headline measures together and on each."""
    control = results.control
    order = dict.fromkeys([*standings(results, OVERALL).index, *results.methods])
    rivals = [method for method in order if method != control]

    def leads(measure: str) -> list[Estimate]:
        everywhere = (dict.fromkeys(results.dataset_names, rival) for rival in rivals)
        return [lead(results, measure, control, by_set) for by_set in everywhere]

    overall = leads(OVERALL)
    columns = {"against": rivals, "lead": drawn_cells(overall), "verdict": map(verdict, overall)}
    for name in results.selection.headline:
        columns[results.measure(name).title] = map(lead_cell, leads(name))
    note = (
        f"The lead of {control} over each baseline. The column lead takes the mean of the four "
        f"main measures on each data set. {interval_note(overall)}"
        f"{left_out_note(results, results.selection.headline, results.dataset_names)}"
    )
    rows = zip(*columns.values(), strict=True)
    return make_table("pairs", f"{control} against each baseline", list(columns), rows, note)


def leads_table(results: Results) -> Table:
    """The control against the best other method of each data set."""
    control = results.control
    measures = [name for name in ranked_measures(results) if name in searched_measures()]
    parts = [
        (measure, group, rivals)
        for measure in measures
        for group in (ALL, "unseen", "development")
        if group in groups(results) and (rivals := best_rivals(results, measure, group))
    ]
    leads = [lead(results, measure, control, rivals) for measure, _, rivals in parts]
    rows = []
    for (measure, group, rivals), estimate, drawn in zip(
        parts, leads, drawn_cells(leads), strict=True
    ):
        by_set = pd.Series(leads_by_set(results, measure, control, rivals))
        place = standings(results, measure, group)["place"].astype(float).get(control, math.nan)
        rows.append(
            [
                results.measure(measure).title,
                f"{group} ({by_set.count()})",
                cell(place, ".0f"),
                drawn,
                verdict(estimate),
                int((by_set > 0).sum()),
                _record_cell(record(results, measure, rivals)),
            ]
        )
    header = ["measure", "sets", "place", "median lead", "verdict", "better mean on", "record"]
    note = (
        f"{control} against each data set's best other method, which is picked on the test rows. "
        f"{interval_note(leads)}{left_out_note(results, measures, results.dataset_names)} The "
        f"record is wins/unresolved/losses, and leaves out no set. {_TEST_NOTE}"
        f"{_untested_note(results)}"
    )
    return make_table("leads", f"{control} against the best baseline", header, rows, note)


def arena_tables(results: Results) -> list[Table]:
    of_control = [leads_table, pairs_table, records_table] if results.study["named_control"] else []
    return [
        overall_table(results),
        groups_table(results),
        *(make(results) for make in of_control),
        *(measure_table(results, measure) for measure in ranked_measures(results)),
    ]
