"""The experiments that apply to all methods: less data, noisy labels and preprocessing."""

from dataclasses import replace
from typing import Any, NamedTuple

from boostseq.errors import InputError
from boostseq.experiment.recipe import Condition
from boostseq.experiment.study.schema import Study
from boostseq.experiment.study.variants import with_full_paths


class Level(NamedTuple):
    """One value of one of the study's experiments."""

    experiment: str
    setting: str
    condition: Condition


def conditions_of(study: Study) -> tuple[Condition, list[Level]]:
    """Return the condition of the main tables, and each level. A level changes one thing only."""
    pipelines = with_full_paths(study.preprocess or {})
    if any("class" not in step for steps in pipelines.values() for step in steps):
        raise InputError("preprocess: each step needs `class`, as in {class: PATH, setting: 1}.")
    values: dict[str, dict[str, Any]] = {
        "training_fraction": {f"{share:g}": share for share in study.training_fraction or []},
        "label_noise": {f"{share:g}": share for share in study.label_noise or []},
        "preprocess": pipelines,
    }
    main = Condition(
        max(study.training_fraction or [1.0]),
        min(study.label_noise or [0.0]),
        next(iter(pipelines.values()), []),
    )
    return main, [
        Level(experiment, setting, replace(main, **{experiment: value}))
        for experiment, levels in values.items()
        for setting, value in levels.items()
    ]
