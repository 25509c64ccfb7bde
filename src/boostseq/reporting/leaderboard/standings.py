"""Mean ranks, and one method's record, on a group of the arena's data sets."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from boostseq.evaluation.measures import MEASURES
from boostseq.evaluation.significance import TIE_DECIMALS, rank_distance
from boostseq.reporting.duels import fold_duels
from boostseq.reporting.ranks import rank, sign
from boostseq.reporting.results import Results, shared

ALL = "all"
# The mean of a method's ranks on the headline measures.
OVERALL = "overall"


class Record(NamedTuple):
    """Data sets by outcome. Where there is one fold, no test can tell, and the set is `untested`."""

    wins: int
    ties: int
    losses: int
    untested: int

    def __str__(self) -> str:
        return f"{self.wins}/{self.ties}/{self.losses}"


def groups(results: Results) -> dict[str, list[str]]:
    return {ALL: results.dataset_names, **results.study["arena"]["groups"]}


def ranked_measures(results: Results) -> list[str]:
    """The headline measures, and then the other stored ones."""
    held = set(results.metrics["metric"])
    others = (name for name, entry in MEASURES.items() if name in held and entry.kind != "cost")
    return list(dict.fromkeys([*results.selection.headline, *others]))


@shared
def _field(results: Results, group: str) -> list[str]:
    """The methods that have been run on every set of the group."""
    datasets = groups(results)[group]
    return [m for m in results.methods if all(results.was_tried(d, m) for d in datasets)]


def _means(results: Results, measure: str, group: str) -> pd.DataFrame:
    return results.means(measure).loc[groups(results)[group], _field(results, group)]


@shared
def _ranks(results: Results, measure: str, group: str) -> pd.DataFrame:
    if measure != OVERALL:
        return rank(_means(results, measure, group), measure)
    parts = [_ranks(results, name, group) for name in results.selection.headline]
    return sum(parts[1:], parts[0]) / len(parts)


def relative_leads(own: pd.Series, other: pd.Series, measure: str) -> pd.Series:
    """By what share of `other` each value is better. A gap is infinitely worse than a value."""
    gain = (sign(measure) * (own - other)).round(TIE_DECIMALS)
    lead = (gain / other.abs()).where(gain != 0, 0.0)
    return lead.mask(own.isna() & other.notna(), -np.inf).mask(own.notna() & other.isna(), np.inf)


def median(values: pd.Series) -> float:
    with np.errstate(invalid="ignore"):  # Between an infinite lead and an infinite lag.
        return float(np.median(values.dropna())) if values.count() else math.nan


def _best(means: pd.DataFrame, measure: str) -> pd.Series:
    return means.max(axis=1) if sign(measure) > 0 else means.min(axis=1)


@shared
def _costs(results: Results, group: str) -> pd.DataFrame:
    datasets, methods = groups(results)[group], _field(results, group)
    gaps = {method: sum(results.is_gap(d, method) for d in datasets) for method in methods}
    shares = {name: _means(results, name, group).mean() for name in ("cut_short", "sampled")}
    seconds = _means(results, "time", group).median()
    return pd.DataFrame({"gaps": pd.Series(gaps, dtype=int), "median_seconds": seconds, **shares})


@shared
def standings(results: Results, measure: str, group: str = ALL) -> pd.DataFrame:
    """By method, best first. Methods with equal mean ranks share a place.

    `tied_with_first` is by Nemenyi's test, and holds for all unless Friedman's test rejects. The
    overall order has no test, since the measures of one data set are not independent.
    """
    ranks = _ranks(results, measure, group)
    means = ranks.mean().round(TIE_DECIMALS)
    table = pd.DataFrame({"mean_rank": means, "place": means.rank(method="min").astype(int)})
    table["data_sets"] = len(ranks)
    if measure != OVERALL:
        values = _means(results, measure, group)
        distance = rank_distance(ranks) if min(ranks.shape) > 1 else math.inf
        best = _best(values, measure)
        leads = {method: relative_leads(values[method], best, measure) for method in values}
        table["tied_with_first"] = means - means.min() <= distance
        table["best_on"] = pd.Series({m: (lead == 0).sum() for m, lead in leads.items()}, dtype=int)
        table["median_lag"] = pd.Series({m: abs(median(lead)) for m, lead in leads.items()})
    return table.join(_costs(results, group)).sort_values("mean_rank", kind="stable")


def leaderboard(results: Results, group: str = ALL) -> pd.DataFrame:
    """The rows of leaderboard.csv."""
    parts = {name: standings(results, name, group) for name in ranked_measures(results)}
    return pd.concat(parts, names=["measure", "method"]).reset_index()


def _outcome(results: Results, measure: str, dataset: str, rival: str) -> str:
    own, other = (results.is_gap(dataset, method) for method in (results.control, rival))
    if own or other:
        return "ties" if own and other else "losses" if own else "wins"
    duel = fold_duels(results, measure, dataset, results.control)[rival]
    return "untested" if math.isnan(duel.p) else ("wins", "ties", "losses")[1 + duel.verdict]


def record(results: Results, measure: str, rivals: dict[str, str]) -> Record:
    """The control against the rival of each data set, by the corrected t-test. A gap loses."""
    counts = Counter(
        _outcome(results, measure, dataset, rival)
        for dataset, rival in rivals.items()
        if results.was_tried(dataset, rival) and results.was_tried(dataset, results.control)
    )
    return Record(*(counts[name] for name in Record._fields))


def leads_over(results: Results, measure: str, rivals: dict[str, str]) -> pd.Series:
    """The control's relative lead over the rival of each data set on which both were run."""
    means, control = results.means(measure), results.control
    shared_sets = [
        name
        for name, rival in rivals.items()
        if results.was_tried(name, rival) and results.was_tried(name, control)
    ]
    other = pd.Series({name: means.at[name, rivals[name]] for name in shared_sets}, dtype=float)
    return relative_leads(means.loc[shared_sets, control], other, measure)


def best_rivals(results: Results, measure: str, group: str) -> dict[str, str]:
    """Each data set's best other method. It is picked on test rows, which favours it."""
    means = results.means(measure).loc[groups(results)[group]].drop(columns=results.control)
    means = sign(measure) * means.dropna(how="all")
    return means.idxmax(axis=1).to_dict() if means.size else {}
