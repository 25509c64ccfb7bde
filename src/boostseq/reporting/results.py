"""A study's results folder, read into memory."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import pandas as pd

from boostseq.errors import InputError
from boostseq.evaluation.measures import DEFAULT_MEASURES, MEASURES, Measure, lookup
from boostseq.reporting.lineup import Lineup, make_lineup
from boostseq.reporting.selection import Selection, select_measures
from boostseq.storage.csv_files import read_csv

FORMAT_VERSION = 1
# The `base` of results that another tool computed. They have no costs.
EXTERNAL = "predictions"
TIME_MEASURES = ("fit_seconds", "predict_seconds")
# Two sums of cost rows. `fit_seconds` includes the search, which only tuned methods have.
_TIMES = {
    "time": Measure("Time", False, "cost"),
    "final_time": Measure("Time without the search", False, "cost"),
}

_TEXT_COLUMNS = {
    "metrics": ["dataset", "method", "metric"],
    "gaps": ["dataset", "method", "status", "reason"],
    "notes": ["dataset", "method", "kind", "text"],
    "label_errors": ["dataset", "method", "label"],
    "stages": ["dataset", "method", "metric"],
    "datasets": ["dataset"],
    "folds": ["dataset"],
    "variants": ["method", "base", "sweep", "setting", "value"],
}
# Folders from before the experiments have no such file.
_CONDITIONS = ["dataset", "method", "experiment", "setting", "metric"]

_View = TypeVar("_View", bound=Callable[..., Any])


def shared(view: _View) -> _View:
    """Compute `view(results, ...)` once for each study. Callers must not change what it returns."""

    @wraps(view)
    def recalled(results: "Results", *arguments: Any, **named: Any) -> Any:
        key = view, arguments, *named.items()
        if key not in results.views:
            results.views[key] = view(results, *arguments, **named)
        return results.views[key]

    return cast(_View, recalled)


@dataclass(frozen=True, eq=False)
class Results:
    """The files of `results/<name>/`, and the views of them that tables and figures share."""

    name: str
    provenance: dict[str, Any]
    metrics: pd.DataFrame
    gaps: pd.DataFrame
    notes: pd.DataFrame
    label_errors: pd.DataFrame
    stages: pd.DataFrame
    datasets: pd.DataFrame
    folds: pd.DataFrame
    variants: pd.DataFrame
    conditions: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=[*_CONDITIONS, "fold", "value"])
    )
    views: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def study(self) -> dict[str, Any]:
        return self.provenance["study"]

    @cached_property
    def dataset_names(self) -> list[str]:
        return list(self.datasets["dataset"])

    @cached_property
    def single_fold_datasets(self) -> list[str]:
        n_folds = self.folds["dataset"].value_counts()
        return [name for name in self.dataset_names if n_folds[name] == 1]

    @cached_property
    def selection(self) -> Selection:
        held = [entry["name"] for entry in self.provenance.get("measures", [])]
        return select_measures(self.study, held or DEFAULT_MEASURES)

    @cached_property
    def measures(self) -> list[str]:
        """The measures that the study holds, in its own order, and then the costs."""
        held = set(self.metrics["metric"])
        costs = [name for name, entry in MEASURES.items() if entry.kind == "cost"]
        return [name for name in [*self.selection.held, *costs] if name in held]

    @property
    def drawable_measures(self) -> list[str]:
        """`measures`, with those of the study that every method's gap has left without a row."""
        return list(dict.fromkeys([*self.selection.held, *self.measures]))

    @cached_property
    def names(self) -> str:
        """Every character of the users' text that a figure may show."""
        texts = [*self.dataset_names, *self.members, *self.variants["method"], *self.gaps["reason"]]
        texts += [*(self.study.get("preprocess") or ()), *self.selection.held]
        return "".join(sorted(set("".join(texts))))

    def measure(self, name: str) -> Measure:
        """A measure's title and direction. A user's function is never imported for them."""
        return self._descriptions.get(name) or lookup(name)

    @cached_property
    def lineup(self) -> Lineup:
        return make_lineup(self.study, self.variants)

    @property
    def control(self) -> str:
        """The method that the others are tested against."""
        return self.lineup.control

    @property
    def members(self) -> dict[str, list[str]]:
        return self.lineup.members

    @property
    def methods(self) -> list[str]:
        """The rows of the main figures and tables."""
        return self.lineup.shown

    @property
    def per_measure_note(self) -> str:
        """A sentence on the methods that give each measure a prediction of its own, if any."""
        settings = self.study.get("settings", {})
        names = [name for name, entry in settings.items() if entry.get("per_measure")]
        if not names:
            return ""
        who = "every method" if set(self.variants["method"]) <= set(names) else ", ".join(names)
        return f"For {who}, each measure scores the label sets predicted for it."

    @cached_property
    def common_methods(self) -> list[str]:
        """The competitors that the study tries on every data set. Only these have a mean rank."""
        competitors = self.lineup.competitors
        return [m for m in competitors if all((d, m) in self._tried for d in self.dataset_names)]

    @cached_property
    def shown_gaps(self) -> pd.DataFrame:
        """The gaps by row. The mean of a sweep has a gap wherever one of its variants has."""
        return self._by_row(self.gaps).drop_duplicates(["dataset", "method"])

    @cached_property
    def shown_label_errors(self) -> pd.DataFrame:
        rows = self._without_gaps(self._by_row(self.label_errors))
        return rows.groupby(["dataset", "method", "label"], sort=False).mean().reset_index()

    @cached_property
    def shown_stages(self) -> pd.DataFrame:
        """The mean over folds after each number of rounds."""
        rows = self._without_gaps(self._by_row(self.stages))
        keys = ["dataset", "method", "metric", "round"]
        return rows.groupby(keys, sort=False)["value"].mean().reset_index()

    @shared
    def levels(self, experiment: str) -> pd.DataFrame:
        """The mean and deviation over folds, by measure, data set, row and level."""
        rows = self._by_row(self.conditions[self.conditions["experiment"] == experiment])
        keys = ["metric", "dataset", "method", "setting"]
        folds = (
            rows.astype({"value": float}).groupby([*keys, "fold"])["value"].agg(["mean", "size"])
        )
        sizes = [len(self.members[row]) for row in folds.index.get_level_values("method")]
        whole = folds.loc[folds["size"] == sizes, "mean"]
        return whole.groupby(keys).agg(mean="mean", deviation="std")

    @shared
    def row_values(self, measure: str, dataset: str) -> pd.DataFrame:
        """Folds by every row of the lineup, with NaN where there is no value."""
        if measure == "time":
            fit, predict = (self.row_values(part, dataset) for part in TIME_MEASURES)
            return fit + predict
        if measure == "final_time":
            total = self.row_values("time", dataset)
            return total - self.row_values("search_seconds", dataset).reindex_like(total).fillna(0)
        if (measure, dataset) in self._fold_values:
            return self._fold_values[measure, dataset]
        return pd.DataFrame(columns=list(self.members), dtype=float)

    @shared
    def fold_values(self, measure: str, dataset: str) -> pd.DataFrame:
        """Folds by `methods`, with NaN for a gap. The measure "time" is fit plus prediction."""
        return self.row_values(measure, dataset)[self.methods]

    @shared
    def means(self, measure: str) -> pd.DataFrame:
        """Data sets by `methods`: the mean over folds."""
        rows = [self.fold_values(measure, name).mean().to_numpy() for name in self.dataset_names]
        return pd.DataFrame(rows, self.dataset_names, self.methods, float)

    @shared
    def deviations(self, measure: str) -> pd.DataFrame:
        """Data sets by `methods`: the sample standard deviation over folds."""
        rows = [self.fold_values(measure, name).std().to_numpy() for name in self.dataset_names]
        return pd.DataFrame(rows, self.dataset_names, self.methods, float)

    def was_tried(self, dataset: str, method: str) -> bool:
        return (dataset, method) in self._tried

    def is_gap(self, dataset: str, method: str) -> bool:
        return (dataset, method) in self._statuses

    def absence(self, dataset: str, method: str, measure: str = "") -> str:
        """Say in a few words why a method has no value on a data set."""
        if (dataset, method) not in self._tried:
            return "not run"
        if self.is_gap(dataset, method):
            return self._statuses[dataset, method].replace("_", " ")
        if measure and self.measure(measure).kind == "cost":
            return "not measured" if self.lineup.bases[method] == EXTERNAL else "not tuned"
        return "undefined"

    @cached_property
    def _descriptions(self) -> dict[str, Measure]:
        recorded = self.provenance.get("measures", [])
        uses = Counter(entry["title"] for entry in recorded)
        own = {
            entry["name"]: Measure(
                entry["title" if uses[entry["title"]] == 1 else "name"],
                entry["higher_is_better"],
                "custom",
            )
            for entry in recorded
        }
        return own | MEASURES | _TIMES

    @cached_property
    def _tried(self) -> set[tuple[str, str]]:
        pairs = pd.concat(table[["dataset", "method"]] for table in (self.metrics, self.gaps))
        return set(self._by_row(pairs.drop_duplicates()).itertuples(index=False, name=None))

    @cached_property
    def _statuses(self) -> dict[tuple[str, str], str]:
        return self.shown_gaps.set_index(["dataset", "method"])["status"].to_dict()

    @cached_property
    def _fold_values(self) -> dict[Any, pd.DataFrame]:
        rows = self._without_gaps(self._by_row(self.metrics))
        values = rows.groupby(["metric", "dataset", "fold", "method"])["value"].mean()
        wide = values.unstack("method").reindex(columns=list(self.members)).astype(float)
        return {key: part.droplevel([0, 1]) for key, part in wide.groupby(level=[0, 1])}

    def _by_row(self, table: pd.DataFrame) -> pd.DataFrame:
        pairs = [(method, row) for row, methods in self.members.items() for method in methods]
        rows = table.merge(pd.DataFrame(pairs, columns=["method", "row"]), on="method")
        return rows.assign(method=rows["row"]).drop(columns="row")

    def _without_gaps(self, table: pd.DataFrame) -> pd.DataFrame:
        pairs = pd.MultiIndex.from_frame(table[["dataset", "method"]])
        return table[~pairs.isin(list(self._statuses))]


def read_results(folder: str | Path) -> Results:
    """Read the folder that a study wrote."""
    folder = Path(folder)
    for name in ["provenance.json", *(f"{stem}.csv" for stem in _TEXT_COLUMNS)]:
        if not (folder / name).is_file():
            raise InputError(f"{folder} has no {name}. Run the study first.")
    provenance = json.loads((folder / "provenance.json").read_bytes())
    if (version := provenance.get("format_version")) != FORMAT_VERSION:
        raise InputError(
            f"{folder / 'provenance.json'} has format version {version}, "
            f"but this boostseq reads version {FORMAT_VERSION}."
        )
    tables = {stem: read_csv(folder / f"{stem}.csv", text) for stem, text in _TEXT_COLUMNS.items()}
    if (folder / "conditions.csv").is_file():
        tables["conditions"] = read_csv(folder / "conditions.csv", _CONDITIONS)
    return Results(provenance["study"]["name"], provenance, **tables)
