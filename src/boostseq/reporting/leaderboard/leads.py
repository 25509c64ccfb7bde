"""By how much one method is better than another: on each data set, and across them."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
import scipy

from boostseq.arena import rules
from boostseq.arrays import Floats
from boostseq.evaluation.intervals import Estimate, median_interval
from boostseq.evaluation.significance import TIE_DECIMALS
from boostseq.reporting.ranks import sign
from boostseq.reporting.results import Results, shared

# In place of a measure's name: the headline measures together.
OVERALL = "overall"
# A value within this share of its scale from zero, or from perfect, is near it.
NEAR = 0.05


def relative_leads(own: Floats, other: Floats, measure: str) -> Floats:
    """By what share of `other` each value is better. A gap is infinitely worse than a value."""
    gain = np.round(sign(measure) * (own - other), TIE_DECIMALS)
    with np.errstate(divide="ignore", invalid="ignore"):
        lead = np.where(gain == 0, 0, gain / np.abs(other))
    return np.select([np.isnan(own) == np.isnan(other), np.isnan(own)], [lead, -np.inf], np.inf)


def _scale(measure: str, density: float) -> float:
    """The loss of a method that knows nothing. Where labels are rare, some losses are all small."""
    if measure in ("hamming_loss", "brier"):
        return density
    if measure == "log_loss":
        return scipy.special.entr(density) + scipy.special.entr(1 - density)
    return 1


@shared
def left_out(results: Results, measure: str) -> dict[str, str]:
    """The data sets on which a share of a value would mislead, each with the reason."""
    means = results.means(measure)
    densities = results.datasets.set_index("dataset")["density"]
    reasons = {}
    for dataset, lowest, highest in zip(
        means.index, means.min(axis=1), means.max(axis=1), strict=True
    ):
        worst_loss = 1 - lowest if sign(measure) > 0 else highest
        if worst_loss < NEAR * _scale(measure, densities[dataset]):
            reasons[dataset] = "every method is near perfect"
        elif sign(measure) > 0 and highest < NEAR:
            reasons[dataset] = "every method is near zero"
        elif sign(measure) < 0 and lowest == 0:
            reasons[dataset] = "the best value is zero"
    return reasons


def leads_by_set(results: Results, measure: str, method: str, rivals: Mapping[str, str]) -> Floats:
    """The lead of `method` over the rival of each data set in `rivals`.

    It is NaN where the set is left out, or one of the two was not run. A set's `OVERALL` lead is
    the mean of its leads on the headline measures.
    """
    if measure == OVERALL:
        parts = [leads_by_set(results, name, method, rivals) for name in results.selection.headline]
        with np.errstate(invalid="ignore"):
            return np.nansum(parts, axis=0) / np.count_nonzero(~np.isnan(parts), axis=0)
    means = _means_by_set(results, measure)
    own = np.array([means[dataset][method] for dataset in rivals])
    other = np.array([means[dataset][rival] for dataset, rival in rivals.items()])
    counts = [
        results.was_tried(dataset, method)
        and results.was_tried(dataset, rival)
        and dataset not in left_out(results, measure)
        for dataset, rival in rivals.items()
    ]
    return np.where(counts, relative_leads(own, other, measure), math.nan)


@shared
def _means_by_set(results: Results, measure: str) -> dict[str, dict[str, float]]:
    return results.means(measure).to_dict("index")


def lead(results: Results, measure: str, method: str, rivals: Mapping[str, str]) -> Estimate:
    """The median of `leads_by_set`, with its interval. Gaps can make any of the three infinite."""
    families = [rules.family_of(dataset) for dataset in rivals]
    return median_interval(leads_by_set(results, measure, method, rivals), families)


def figures_of(estimate: Estimate) -> Estimate:
    """The estimate as it is shown. What gaps have made infinite has no figure."""
    return Estimate(*(value if math.isfinite(value) else math.nan for value in estimate))


def leads_over_first(
    results: Results, measure: str, order: list[str], datasets: list[str]
) -> pd.DataFrame:
    """By method: the lead over the first of `order`. The first one's own is over the second."""
    rows = {}
    for method in order:
        rival = next((name for name in order if name != method), "")
        rivals = dict.fromkeys(datasets, rival) if rival else {}
        rows[method] = [*figures_of(lead(results, measure, method, rivals)), rival]
    columns = ["lead", "lead_low", "lead_high", "lead_over"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def verdict(estimate: Estimate) -> str:
    """Which side of zero the whole interval is on."""
    if estimate.low > 0:
        return "ahead"
    return "behind" if estimate.high < 0 else "unresolved"
