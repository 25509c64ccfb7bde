"""A lead and its interval as a table's cell, and the notes on how to read them."""

import math
from collections.abc import Sequence
from dataclasses import replace

from boostseq.evaluation.intervals import FEWEST_FAMILIES, Estimate
from boostseq.reporting.leaderboard.leads import figures_of, left_out
from boostseq.reporting.names import in_sentence, listed
from boostseq.reporting.results import Results
from boostseq.reporting.tables.table import Bar, Cell, number_text

# A longer bar runs off the scale, so that those near zero stay legible.
_WIDEST = 0.5


def _has_both_ends(estimate: Estimate) -> bool:
    return math.isfinite(estimate.low) and math.isfinite(estimate.high)


def lead_cell(estimate: Estimate) -> Cell:
    value, low, high = figures_of(estimate)
    text = number_text(value, "+.1%")
    if _has_both_ends(estimate):
        text += f" ({100 * low:+.1f} to {100 * high:+.1f})"
    elif not math.isnan(low):
        text += f" (at least {100 * low:+.1f})"
    elif not math.isnan(high):
        text += f" (at most {100 * high:+.1f})"
    return Cell(text, {"": value, "low": low, "high": high})


def drawn_cells(estimates: Sequence[Estimate]) -> list[Cell]:
    """A column of leads, which a page also draws as bars on one scale."""
    ends = [0, *(end for estimate in estimates for end in estimate if math.isfinite(end))]
    left = max(min(ends), -_WIDEST)
    width = min(max(ends), _WIDEST) - left or 1

    def position(value: float) -> float:
        return round(100 * (value - left) / width, 1)

    cells = []
    for estimate in estimates:
        plain = lead_cell(estimate)
        if _has_both_ends(estimate):
            cells.append(replace(plain, bar=Bar(position(0), *map(position, estimate))))
        else:
            cells.append(plain)
    return cells


def interval_note(estimates: Sequence[Estimate]) -> str:
    note = (
        "A lead is the median over data sets of the difference as a share of the rival's value. "
        "Its 95% interval is in brackets, and a lead is unresolved if that includes zero."
    )
    if not all(map(_has_both_ends, estimates)):
        note += (
            f" A lead has no interval, and is unresolved, with fewer than {FEWEST_FAMILIES} "
            "unrelated data sets. Gaps can leave an interval open at one end, or at both."
        )
    return note


def left_out_note(results: Results, measures: Sequence[str], datasets: Sequence[str]) -> str:
    """Say which of `datasets` do not count in the leads on `measures`, and why."""
    sets_by_cause: dict[tuple[str, str], list[str]] = {}
    for name in measures:
        title = in_sentence(results.measure(name).title)
        for dataset, reason in left_out(results, name).items():
            if dataset in datasets:
                sets_by_cause.setdefault((reason, title), []).append(dataset)
    cells_by_reason: dict[str, list[str]] = {}
    for (reason, title), names in sets_by_cause.items():
        cells_by_reason.setdefault(reason, []).append(f"{title} on {listed(names, len(names))}")
    return "".join(
        f" Left out of the leads, since {reason}: {'; '.join(cells)}."
        for reason, cells in cells_by_reason.items()
    )
