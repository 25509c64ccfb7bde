"""The arena's data sets, baselines and search, from its study file, and studies of a part."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from ruamel.yaml import YAML

from boostseq.arena import stored
from boostseq.errors import InputError, unknown_name
from boostseq.evaluation.measures import DEFAULT_MEASURES
from boostseq.experiment.bundle import bundled_studies

# The measures that decide the overall order.
HEADLINE_MEASURES = ("hamming_loss", "subset_accuracy", "example_f1", "macro_f1")
# What a stored result holds, beside its times.
STORED_MEASURES = (
    *DEFAULT_MEASURES,
    *("log_loss", "brier", "precision_at_1", "precision_at_3", "precision_at_5"),
)
# `joint` and `gradient_boost` were developed on these, so they flatter the two.
DEVELOPMENT_SETS = (
    *("scene", "yeast", "emotions", "mediamill", "tmc2007"),
    *("birds", "medical", "flags", "bibtex", "corel5k", "enron"),
)
# The sets of a family come from one source and were prepared alike, so they are not independent.
_FAMILIES = {
    "yahoo": ("yahoo_arts", "yahoo_business", "yahoo_health", "yahoo_science"),
    "stackex": (
        *("stackex_chemistry", "stackex_coffee", "stackex_cooking"),
        *("stackex_cs", "stackex_philosophy"),
    ),
    "corel": ("corel5k", "corel16k001"),
    "protein locations": (
        *("virus_go", "gnegative_go", "human_go", "eukaryote_go"),
        *("gpositive_pseaac", "plant_pseaac"),
    ),
}


@cache
def _arena() -> dict[str, Any]:
    return YAML(typ="safe").load(bundled_studies()["arena"].read_bytes())


def _entries() -> dict[str, dict[str, Any]]:
    entries = (
        {"name": given} if isinstance(given, str) else given for given in _arena()["datasets"]
    )
    return {entry["name"]: entry for entry in entries}


def _chosen(kind: str, names: Iterable[str], known: list[str]) -> list[str]:
    for name in (names := list(names)):
        if name not in known:
            raise InputError(unknown_name(kind, name, known))
    return [name for name in known if name in names]


def dataset_names(suite: str = "full", names: Iterable[str] | None = None) -> list[str]:
    """Return `names`, or else the data sets of `suite`, the cheapest first."""
    if names:
        return _chosen("arena data set", names, list(_entries()))
    return [name for name, e in _entries().items() if suite == "full" or "protocol" not in e]


def family_of(dataset: str) -> str:
    """Return the name of a data set's family. Most sets are a family of their own."""
    return next((name for name, members in _FAMILIES.items() if dataset in members), dataset)


def baseline_names(names: Iterable[str] | None = None) -> list[str]:
    """Return `names`, or else all baselines, in the arena's order."""
    return _chosen("baseline", names or _arena()["methods"], _arena()["methods"])


def baseline_settings(name: str) -> dict[str, Any]:
    return _arena()["settings"][name]


def common_settings() -> dict[str, Any]:
    """Return the search that every method gets."""
    first = baseline_settings(baseline_names()[0])
    return {key: first[key] for key in ("per_measure", "tune")}


def searched_measures() -> list[str]:
    """Return the measures that every method's search aims at."""
    return common_settings()["tune"]["measure"]


def _shipped_folds(dataset: str) -> dict[str, Any]:
    """A seed alone may give other folds under another release of numpy."""
    path = stored.folds_path(dataset)
    return {"fold_file": str(path)} if path.is_file() else {}


def make_study(
    datasets: Iterable[str], settings: Mapping[str, Mapping[str, Any]]
) -> dict[str, Any]:
    """Return the study of the methods in `settings`, under the arena's rules."""
    return {key: value for key, value in _arena().items() if key != "name"} | {
        "datasets": [_entries()[name] | _shipped_folds(name) for name in datasets],
        "measures": list(STORED_MEASURES),
        "methods": list(settings),
        "settings": {name: dict(entry) for name, entry in settings.items()},
    }
