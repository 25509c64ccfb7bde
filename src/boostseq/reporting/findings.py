"""What a study found, in plain sentences. What the tests cannot tell is called unresolved."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from boostseq.evaluation.significance import rank_distance
from boostseq.reporting.duels import dataset_duels, fold_duels
from boostseq.reporting.leaderboard.lead_cells import lead_cell
from boostseq.reporting.leaderboard.leads import OVERALL, lead, verdict
from boostseq.reporting.leaderboard.standings import standings
from boostseq.reporting.names import in_sentence, listed
from boostseq.reporting.ranks import ALL_SETS, places, ranks_by_scope
from boostseq.reporting.results import Results
from boostseq.reporting.sweeps import find_sweeps
from boostseq.reporting.tables.table import number_text, value_pattern


def _verb(names: list[str], one: str, several: str) -> str:
    return f"{listed(names)} {one if len(names) == 1 else several}"


def _standing(unresolved: list[str], worse: list[str], test: str) -> str:
    if not unresolved:
        return f" {_verb(worse, 'is', 'are')} significantly worse by {test}." if worse else ""
    rest = f", and {_verb(worse, 'is', 'are')} significantly worse" if worse else ""
    return f" By {test}, the lead over {listed(unresolved)} is unresolved{rest}."


def _arena_leads(results: Results) -> Iterator[str]:
    """The leaderboard's rows of the first method and the control."""
    ranked = standings(results, OVERALL)
    if len(ranked) < 2:
        return
    for method, row in ranked.iterrows():
        if method not in (ranked.index[0], results.control):
            continue
        rivals = dict.fromkeys(results.dataset_names, row["lead_over"])
        estimate = lead(results, OVERALL, method, rivals)
        yield (
            f"On the four main measures together, {method} is in place {row['place']} of "
            f"{len(ranked)}. Its lead over {row['lead_over']} is {lead_cell(estimate).text}, and "
            f'the verdict of the 95% interval is "{verdict(estimate)}".'
        )


def _leader_on(results: Results, measure: str, dataset: str) -> str:
    title = in_sentence(results.measure(measure).title)
    order = places(results, measure).loc[dataset].dropna().sort_values(kind="stable")
    leaders = list(order.index[order == order.iloc[0]])
    value = number_text(results.means(measure).at[dataset, leaders[0]], value_pattern(results))
    if len(order) == 1:
        return f"On {dataset}, only {leaders[0]} has a value of {title}: {value}."
    opening = f"On {dataset}, {_verb(leaders, 'has', 'share')} the best {title}, {value}."
    duels = fold_duels(results, measure, dataset, leaders[0])
    others = [name for name in order.index[len(leaders) :] if not math.isnan(duels[name].p)]
    if len(order) > len(leaders) and not others:
        return f"{opening} One fold cannot show whether that lead is significant."
    worse = [name for name in others if duels[name].verdict < 0]
    return opening + _standing([n for n in others if n not in worse], worse, "the corrected t-test")


def _leader(results: Results, measure: str) -> Iterator[str]:
    title = in_sentence(results.measure(measure).title)
    ranks = ranks_by_scope(results, measure)[ALL_SETS]
    if min(ranks.shape) < 2:
        datasets = places(results, measure).dropna(how="all").index
        yield from (_leader_on(results, measure, dataset) for dataset in datasets)
        if datasets.empty:
            yield f"No method has a value of {title}."
        return
    means = ranks.mean().sort_values(kind="stable")
    leaders = list(means.index[means == means.iloc[0]])
    opening = (
        f"Over {len(ranks)} data sets, {_verb(leaders, 'has', 'share')} the best mean rank on "
        f"{title}, {means.iloc[0]:.2f} among {len(means)} methods."
    )
    if math.isinf(distance := rank_distance(ranks)):
        yield f"{opening} Friedman's test finds no difference, so the order is unresolved."
        return
    others = list(means.index[len(leaders) :])
    worse = [name for name in others if means[name] - means.iloc[0] > distance]
    test = "Nemenyi's test" if len(means) > 2 else "the sign test"
    yield opening + _standing([name for name in others if name not in worse], worse, test)


def _control(results: Results, measures: Sequence[str]) -> Iterator[str]:
    control = results.control
    records = []
    for measure in measures:
        verdicts = Counter(
            duel.verdict
            for dataset in results.dataset_names
            for duel in fold_duels(results, measure, dataset, control).values()
            if not math.isnan(duel.p)
        )
        if verdicts:
            title = in_sentence(results.measure(measure).title)
            records.append(
                f"wins {verdicts[-1]} and loses {verdicts[1]} on {title}, "
                f"with {verdicts[0]} unresolved"
            )
    if records:
        each = " on each data set" if len(results.dataset_names) > 1 else ""
        untested = ""
        if n_single := len(results.single_fold_datasets):
            each = " on each data set with several folds"
            untested = (
                f" That leaves out {n_single} of the {len(results.dataset_names)} data sets, "
                "since one fold allows no test."
            )
        yield (
            f"Against each other method{each}, the control {control} {'; it '.join(records)}. "
            f"Only a significant difference counts as a win or a loss.{untested}"
        )
    if len(results.dataset_names) < 2:
        return
    for measure in measures:
        duels = dataset_duels(results, measure)
        title = in_sentence(results.measure(measure).title)
        sides = [
            f"{listed(names)} {word}"
            for side, word in ((1, "better"), (-1, "worse"))
            if (names := [name for name, duel in duels.items() if duel.verdict == side])
        ]
        if sides:
            yield f"On {title}, Wilcoxon's test finds {', and '.join(sides)} than {control}."


def _time(results: Results) -> Iterator[str]:
    seconds = results.means("time")[results.lineup.competitors].dropna(how="all")
    seconds = seconds.dropna(axis=1).mean().sort_values(kind="stable")
    if len(seconds) > 1:
        ends = [f"{name} ({number_text(s)})" for name, s in seconds.iloc[[0, -1]].items()]
        search = ", search included" if "search_seconds" in results.measures else ""
        over = " and averaged over the data sets" if len(results.dataset_names) > 1 else ""
        gaps = " of those without a gap" if len(results.shown_gaps) else ""
        yield (
            f"In CPU seconds per fold{over}{search}, the fastest method{gaps} is {ends[0]} and "
            f"the slowest is {ends[1]}."
        )


def _who_competes(results: Results) -> Iterator[str]:
    lineup = results.lineup
    if gaps := [f"{gap.method} on {gap.dataset}" for gap in results.shown_gaps.itertuples()]:
        yield f"There is no result for {listed(gaps)}."
    for twin, original in lineup.twins.items():
        yield f"{twin} is the same model as {original}, so ranks and tests count the two once."
    idle = [s.name for s in find_sweeps(results) if not s.values.keys() <= set(lineup.competitors)]
    if idle:
        yield (
            f"The variants of {listed(idle)} are compared under Sweeps. They compete one by one "
            "only if the study names them, since the test folds would otherwise pick the best."
        )
    if lineup.unranked:
        yield f"The study leaves {listed(lineup.unranked)} out of the ranks and tests."
    if lineup.additions:
        yield f"{_verb(lineup.additions, 'is an addition', 'are additions')} to the talk's methods."


def findings(results: Results) -> list[str]:
    """The leaders on each headline measure, the control's record, the time, and who is left out."""
    measures = results.selection.headline if results.lineup.competitors else []
    return [
        *(_arena_leads(results) if results.study.get("arena") else []),
        *(sentence for measure in measures for sentence in _leader(results, measure)),
        *_control(results, measures),
        *_time(results),
        *_who_competes(results),
    ]


def data_warnings(results: Results) -> list[str]:
    by_dataset = results.provenance.get("data_warnings", {})
    return [f"{name}: {text}" for name, texts in by_dataset.items() for text in texts]
