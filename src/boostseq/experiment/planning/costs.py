"""Rough costs of a fit, for batching, ordering and cluster requests. No result depends on them."""

import math

from boostseq.experiment.recipe import Description, Recipe, build, is_tuned
from boostseq.experiment.specs import Size
from boostseq.methods.shared.cost import UNKNOWN_COST, Cost

# A pass over the features costs about as much as so many labels.
_PASS_IN_LABELS = 10
# A search that also chooses thresholds does not sample rows, and calibrates every variant. These
# two figures are fitted to the arena's stored times.
_FITS_WITH_THRESHOLDS = 10
_SECONDS_FOR_THRESHOLDS = 1


def stated_cost(model: Description) -> Cost:
    """Ask the method, or the one that is tuned, what one fit costs. This imports its class."""
    if is_tuned(model):
        return stated_cost(model["estimator"])
    stated = getattr(build(model), "fit_cost", None)
    return stated if isinstance(stated, Cost) and "estimator" not in model else UNKNOWN_COST


def _units(cost: Cost, size: Size) -> int:
    return {
        "label": size.labels + _PASS_IN_LABELS,
        "label_pair": (size.labels + _PASS_IN_LABELS) ** 2,
        "label_set": size.label_sets + _PASS_IN_LABELS,
        "row": size.rows,
        "fit": 1,
    }[cost.per]


def _fits_to_tune(model: Description, size: Size) -> float:
    grid = model.get("grid", {})
    if grid == "default":
        return 3 if size.rows < 1500 else 1.2
    parts = grid if isinstance(grid, list) else [grid]
    variants = sum(math.prod(map(len, part.values())) for part in parts)
    validated_share = min(1, model.get("validation_rows", size.rows) / size.rows)
    return 1 + variants * math.ceil(model.get("folds", 5) * validated_share)


def _seconds(model: Description, cost: Cost, size: Size) -> float:
    if is_tuned(model):
        one_fit = _seconds(model["estimator"], cost, size)
        seconds = _fits_to_tune(model, size) * one_fit
        # The guess for an unknown cost is high enough to cover such a search.
        if model.get("threshold") and cost != UNKNOWN_COST:
            seconds = max(seconds, _FITS_WITH_THRESHOLDS * one_fit) + _SECONDS_FOR_THRESHOLDS
        budget = model.get("budget")
        # Judging the variants has a cost of its own, which shows in a small budget.
        return min(seconds + 1, budget) if budget else seconds
    return 1e-9 * (cost.sparse if size.sparse else cost.dense) * size.cells * _units(cost, size)


def fold_seconds(recipe: Recipe, cost: Cost, size: Size) -> float:
    """Estimate the CPU seconds of one fold."""
    if "class" not in recipe.model:
        return 0.003  # Predictions from elsewhere are only read.
    return 0.003 + _seconds(recipe.model, cost, size) * recipe.condition.training_fraction


def memory_mb(cost: Cost, size: Size) -> int:
    """Estimate a job's peak memory generously, with room to compile kernels."""
    outputs = size.label_sets if cost.per == "label_set" else size.labels
    arrays = (10 if size.sparse else 48) * size.cells + 48 * size.rows * outputs
    return (2000 if cost == UNKNOWN_COST else 1000) + arrays // 10**6
