"""The one way from training rows to a model: search on inner folds, calibrate, cut, and fit.

`Tuned`, `Thresholded` and `Tagger` each describe a `Plan` and call `tune`. The commands, studies
and the arena go through one of the three.
"""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boostseq.errors import MemoryLimitError, MemoryLimitWarning, NotApplicableError
from boostseq.kernels.clock import work_seconds
from boostseq.methods.base import Settings
from boostseq.methods.shared.distances import are_word_counts
from boostseq.methods.shared.memory import whole_fit
from boostseq.tuning import choices
from boostseq.tuning.choices import Choice, Choices
from boostseq.tuning.cuts import HeldOut, judges_label_sets
from boostseq.tuning.plan import Plan, decoding_for, free_paths, serves
from boostseq.tuning.search import Paths, Search
from boostseq.tuning.training_rows import TrainingRows


@dataclass(frozen=True, eq=False)
class Tuning:
    """By measure, what was `chosen` and the `models` fitted with it, on `n_rows` rows.

    `held_out` is what the first measure's winner said in validation, if there was any.
    """

    chosen: Choices
    models: dict[str, Any]
    held_out: HeldOut | None
    search_seconds: float
    n_rows: int
    is_cut_short: bool

    @property
    def choice(self) -> Choice:
        return next(iter(self.chosen.values()))

    @property
    def model(self) -> Any:
        return next(iter(self.models.values()))


@whole_fit()
def tune(
    estimator: Any,
    rows: TrainingRows,
    plan: Plan,
    seed: int,
    *,
    validation: TrainingRows | None = None,
    must_validate: bool = False,
) -> Tuning:
    """Search, and fit each measure's winner on all `rows`.

    `validation` rows replace the inner folds. The default search fits the estimator as it is
    where there is nothing to choose or too little to validate on, unless it `must_validate`.
    """
    started = work_seconds()
    search, unsearched = _searched(estimator, rows, plan, seed, validation, must_validate)
    fallback = dict.fromkeys(search.aims, Choice(math.nan, -math.inf, unsearched, None))
    chosen, n_rows = search.plan_final_fit(choices.best(search.judged or [fallback]))
    chosen = _with_better_probabilities(chosen, search)
    search_seconds = work_seconds() - started
    models = search.fit_winners(chosen, n_rows)
    for model in models.values():
        if isinstance(model, NotApplicableError):
            raise model
    return Tuning(chosen, models, search.best_held_out, search_seconds, n_rows, search.is_cut_short)


def out_of_fold(estimator: Any, rows: TrainingRows, plan: Plan, seed: int) -> HeldOut:
    """Search on all folds, and return what the winner said of each row, in the rows' order."""
    rows = replace(rows, times=None, given_folds=None)  # They leave some rows in no fold.
    plan = replace(plan, validation_rows=len(rows), budget=None)
    held_out = _searched(estimator, rows, plan, seed, None, True)[0].best_held_out
    assert held_out is not None
    return held_out.take(np.argsort(np.concatenate([held for _, held in plan.splits(rows, seed)])))


def _with_better_probabilities(chosen: Choices, search: Search) -> Choices:
    """Let the calibration replace the first winner's own probabilities, if it does better."""
    held_out = search.best_held_out
    if held_out is None or held_out.own_probabilities is None:
        return chosen
    name, choice = next(iter(chosen.items()))
    if choice is choices.best(search.judged)[name] and held_out.needs_calibration:
        return chosen | {name: choice._replace(calibration=held_out.calibration)}
    return chosen


def _searched(
    estimator: Any,
    rows: TrainingRows,
    plan: Plan,
    seed: int,
    validation: TrainingRows | None,
    must_validate: bool,
) -> tuple[Search, Settings]:
    """Return the finished search, and the settings to take if it judged none."""
    rows.require_support(estimator)
    estimator = decoding_for(estimator, plan.first_aim.measure)
    paths, wants_threshold = _paths(estimator, rows, plan)
    tfidf_paths = []
    is_weighted_already = rows.texts or getattr(estimator, "weighs_words", False)
    if plan.tfidf and not is_weighted_already and are_word_counts(rows.features):
        tfidf_paths = _paths(estimator, rows.with_tfidf(), plan)[0]
    aims = {
        name: aim._replace(threshold=aim.threshold or wants_threshold)
        for name, aim in plan.aims.items()
    }
    served = [name for name, aim in aims.items() if serves(estimator, aim.measure)]
    of_label_sets = [name for name, aim in aims.items() if judges_label_sets(aim.measure)]
    if served and served == of_label_sets and hasattr(estimator, "predict_proba"):
        # It gives all that is asked for, so a measure of probabilities needs no cut either.
        served = list(aims)
    for name in served:
        aims[name] = aims[name]._replace(threshold=False)
    search = Search(estimator, rows, validation or rows, aims, seed, plan.budget)
    is_one_variant = sum(map(len, paths)) == 1
    has_cuts = any(aim.threshold or aim.precision for aim in aims.values())
    must_validate = must_validate or not plan.is_default
    if must_validate or has_cuts or tfidf_paths or not is_one_variant:
        _validate(search, paths, tfidf_paths, plan, must_validate)
    return search, paths[0][0] if is_one_variant or not plan.is_default else {}


def _paths(estimator: Any, rows: TrainingRows, plan: Plan) -> tuple[Paths, bool]:
    """Return the paths of settings, and whether the threshold is all that there is to tune."""
    # Encoding all rows first lets the folds share the counting of terms.
    features = rows.features
    if not plan.is_default:
        return plan.own_paths(), False
    declared = []
    if search := getattr(estimator, "default_search", None):
        declared = search(features, rows.Y, **rows.keywords_for(search))
    paths = free_paths(estimator, declared)
    plan.check_count(sum(map(len, paths)))
    return paths, not declared and not hasattr(estimator, "losses")


def _validate(
    search: Search, paths: Paths, tfidf_paths: Paths, plan: Plan, is_required: bool
) -> None:
    try:
        if search.held_rows is search.rows:
            splits = plan.splits(search.rows, search.seed)
        else:
            splits = [(np.arange(len(search.rows)), np.arange(len(search.held_rows)))]
    except NotApplicableError:
        if is_required:
            raise
        return
    if plan.is_default or plan.budget:
        search.walk(paths, tfidf_paths, splits, rough=plan.is_default)
    else:
        search.try_all(paths, tfidf_paths, splits)
    if is_required and not search.judged and not search.is_cut_short:
        raise max(search.refusals, key=lambda refusal: isinstance(refusal, MemoryLimitError))
    too_large = [refusal for refusal in search.refusals if isinstance(refusal, MemoryLimitError)]
    if too_large and search.judged:
        message = f"The search left out settings for memory. {too_large[0]}"
        warnings.warn(message, MemoryLimitWarning, stacklevel=2)
