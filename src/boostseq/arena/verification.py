"""Whether a retrained result agrees with the stored one."""

from typing import NamedTuple

import numpy as np

from boostseq.arena.rules import HEADLINE_MEASURES
from boostseq.arena.stored import Entry

_COMPARED = (*HEADLINE_MEASURES, "ranking_loss", "log_loss")
# Another CPU rounds otherwise, which moves a value by no more than this.
_ROUNDING = 0.001
# Rounding can also swap a near tie between two settings, or stop a solver a step earlier. That
# changes a fold's value as another seed would. A mean that moves by more than this is reported.
_SWAPPED_TIES = 0.01


class Check(NamedTuple):
    """`difference` is the largest, over the measures, between the means over folds.

    `recurring` is the share of the values, one for each measure and fold, that recur to rounding.
    """

    agrees: bool
    recurring: float
    difference: float
    measure: str


def compare(stored: Entry, new: Entry) -> Check:
    """Most values must recur to rounding, and every mean must stay close.

    Each measure has its own choice of settings in a fold, so one value can move without the rest.
    """
    if "gap" in stored or "gap" in new:
        statuses = [entry.get("gap", ["result"])[0] for entry in (stored, new)]
        return Check(statuses[0] == statuses[1], np.nan, np.nan, ", now ".join(statuses))
    old, now = (np.array([e["measures"][m] for m in _COMPARED], float) for e in (stored, new))
    differences = np.nan_to_num(now, nan=-1) - np.nan_to_num(old, nan=-1)
    recurring = float(np.mean(np.abs(differences) <= _ROUNDING))
    means = np.abs(differences.mean(axis=1))
    agrees = recurring > 0.5 and means.max() <= _SWAPPED_TIES
    return Check(bool(agrees), recurring, float(means.max()), _COMPARED[means.argmax()])
