"""From a study to its fits, with every check that can be made before a job starts."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from boostseq.errors import InputError, unknown_name
from boostseq.evaluation.measures import DEFAULT_MEASURES, lookup
from boostseq.experiment import layout
from boostseq.experiment.planning.archived import archive_planner
from boostseq.experiment.planning.datasets import PlannedData
from boostseq.experiment.planning.fits import Fit, Planner
from boostseq.experiment.planning.memos import Memos
from boostseq.experiment.study import Study
from boostseq.experiment.study.conditions import Level, conditions_of
from boostseq.experiment.study.variants import Variant, check_unused_settings, expand


@dataclass(frozen=True)
class Plan:
    """A study's work. `fits` are in the order of the tables: by data set, then by variant."""

    study: Study
    datasets: list[PlannedData]
    variants: list[Variant]
    control: str
    measures: list[str]
    fits: list[Fit]
    import_folders: list[str]
    is_archived: bool


@contextmanager
def _reported_at(study: Study, *place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(": ".join([str(study.file), *place, str(error)])) from None


def _control(study: Study, variants: list[Variant]) -> str:
    wanted = study.control or (study.ranked or study.methods)[0]
    for variant in variants:
        if wanted in (variant.name, variant.entry):
            return variant.name
    raise InputError(unknown_name("method", wanted, [variant.name for variant in variants]))


def _check_ranked(study: Study, variants: list[Variant]) -> None:
    known = [*study.methods, *(variant.name for variant in variants)]
    for name in study.ranked or []:
        if name not in known:
            raise InputError(unknown_name("method", name, known))
    if study.ranked and study.control:
        entry = next((v.entry for v in variants if v.name == study.control), study.control)
        if {study.control, entry, _control(study, variants)}.isdisjoint(study.ranked):
            raise InputError(f"It must hold the control, {study.control!r}.")


def _measures(study: Study) -> list[str]:
    """The measures to compute. Costs are always there, whether they are listed or not."""
    names = [name for name in study.measures or DEFAULT_MEASURES if lookup(name).kind != "cost"]
    if not names:
        raise InputError("Name at least one measure of the predictions, such as hamming_loss.")
    for name in names:
        if (entry := lookup(name)).kind == "custom" and entry.formula:
            try:
                inspect.signature(entry.formula).bind("truth", "predicted", "scores")
            except TypeError:
                raise InputError(f"{name} must take (truth, predicted, scores).") from None
    return names


def _spare_input_files(name: str, datasets: list[PlannedData], fits: list[Fit]) -> None:
    """Refuse a user's file that lies where the study would write something else."""
    results = Path("results", name).resolve()
    # The checksum that each place will hold, where it is known.
    written = {results / f"{table}.csv": "" for table in (*layout.TABLES, "summary")}
    own = {file: "other" for fit in fits for file in fit.stamps}
    for data in datasets:
        raw = zip(data.raw_files, data.checksums.values(), strict=False)
        written |= {Path(file).resolve(): checksum for file, checksum in raw}
        own |= {file: data.checksums[file] for file in data.stamps}
    for file, checksum in own.items():
        path = Path(file).resolve()
        if written.get(path, checksum) != checksum or path.is_relative_to(results / "tables"):
            raise InputError(f"The study's outputs would replace {file}. Move that file.")


def plan_datasets(study: Study, planner: Planner | None = None) -> list[PlannedData]:
    """Check the study's data sets alone."""
    planner = planner or archive_planner(study) or Planner(study, Memos(may_write=False))
    datasets = []
    for entry in study.datasets:
        with _reported_at(study, "datasets", entry.name):
            datasets.append(planner.data(entry))
    return datasets


def make_plan(study: Study, *, may_write: bool = True) -> Plan:
    """Check `study` and return its work. An `InputError` names the file and the entry."""
    planner = archive_planner(study) or Planner(study, Memos(may_write))
    import_folders = [str(folder) for folder in planner.folders]
    layout.allow_imports_from(import_folders)
    with _reported_at(study):
        check_unused_settings(study)
        main, levels = conditions_of(study)
    with _reported_at(study, "measures"):
        measures = _measures(study)
    datasets = plan_datasets(study, planner)
    variants: list[Variant] = []
    fits: dict[str, list[Fit]] = {data.entry.name: [] for data in datasets}
    for name in study.methods:
        with _reported_at(study, "methods", name):
            variants += (expanded := expand(study, name))
            for data in datasets:
                if name in (data.entry.methods or study.methods):
                    fits[data.entry.name] += planner.fits(
                        expanded, data, [Level("", "", main), *levels]
                    )
    in_order = [fit for its_fits in fits.values() for fit in its_fits]
    with _reported_at(study, "ranked"):
        _check_ranked(study, variants)
    with _reported_at(study, "control"):
        control = _control(study, variants)
    with _reported_at(study):
        _spare_input_files(study.name, datasets, in_order)
    is_archived = type(planner) is not Planner
    return Plan(study, datasets, variants, control, measures, in_order, import_folders, is_archived)
