"""The study file: its keys, their defaults and their checks."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from boostseq.data.protocols import PROTOCOLS
from boostseq.errors import InputError, unknown_name
from boostseq.experiment.study.yaml_files import read_yaml, typed

# Other tools' words, which look nothing like ours, or look like the wrong one.
_SYNONYMS = {
    **dict.fromkeys(("metrics", "metric", "scoring", "scores"), "measures"),
    **dict.fromkeys(("models", "classifiers", "estimators", "algorithms"), "methods"),
    **{"data": "datasets", "cv": "folds", "n_splits": "folds", "random_state": "seed"},
    **{"baseline": "control", "timeout": "time_limit", "noise": "label_noise"},
}


def _one_of(kind: str, name: str, valid: Iterable[str]) -> str:
    if name not in valid:
        raise ValueError(unknown_name(kind, name, valid))
    return name


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _distinct(names: list[Any]) -> list[Any]:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{name!r} is listed twice.")
    return names


Name = Annotated[str, Field(min_length=1)]
Names = Annotated[
    list[Name], Field(min_length=1), BeforeValidator(_as_list), AfterValidator(_distinct)
]
_LEVELS = Field(min_length=1, max_length=100)
Fractions = Annotated[
    list[Annotated[float, Field(gt=0, le=1)]],
    _LEVELS,
    BeforeValidator(_as_list),
    AfterValidator(_distinct),
]
NoiseLevels = Annotated[
    list[Annotated[float, Field(ge=0, le=1)]],
    _LEVELS,
    BeforeValidator(_as_list),
    AfterValidator(_distinct),
]


def _as_pipelines(given: Any) -> Any:
    """One list of steps, or several under names. A step may be just its class."""
    if isinstance(given, str | list) or (isinstance(given, dict) and "class" in given):
        given = {"preprocessed": given} if given else None
    if not isinstance(given, dict):
        return given
    lists = {name: s if isinstance(s, list) else [s] if s else [] for name, s in given.items()}
    return {
        name: [{"class": step} if isinstance(step, str) else typed(step) for step in steps]
        for name, steps in lists.items()
    }


def _as_tuning(given: Any) -> Any:
    is_flag = isinstance(given, bool | str) and str(given).lower()
    if is_flag in ("true", "yes", "on"):
        return {"grid": "default"}
    if is_flag in ("false", "no", "off"):
        return None
    if given is not None and not isinstance(given, dict):
        raise ValueError(f"give true, or keys such as grid and measure; found {given!r}.")
    return given


def _as_grouping(given: Any) -> Any:
    if str(given).lower() not in ("true", "yes", "on", "false", "no", "off", "strict"):
        raise ValueError(f"give true, false or strict; found {given!r}.")
    return given


class _Section(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config.get("extra") != "allow":
            for key in given:
                if (meant := _SYNONYMS.get(str(key).lower())) in cls.model_fields:
                    raise ValueError(f"Unknown key {key!r}. Did you mean {meant!r}?")
                _one_of("key", key, cls.model_fields)
        return given


class Splitting(_Section):
    """How rows are split into folds: the arguments of `data.folds.make_folds`."""

    protocol: Annotated[str, AfterValidator(lambda p: _one_of("protocol", p, PROTOCOLS))] = (
        "cross_validation"
    )
    folds: int = Field(10, ge=2, le=10_000)
    repeats: int = Field(1, ge=1, le=10_000)
    seed: int = Field(0, ge=0, lt=2**32)
    stratify: bool = True
    group_copies: Annotated[bool | Literal["strict"], BeforeValidator(_as_grouping)] = True
    test_size: float = Field(0.2, gt=0, lt=1)


class DatasetEntry(Splitting):
    """A catalogue set or a file. Further keys are arguments of `load_dataset`."""

    model_config = ConfigDict(extra="allow")

    name: Name
    path: Name
    methods: Names | None = None
    fold_file: Name | None = None
    budget: float | None = Field(None, gt=0, le=1e8)
    time_limit: float | None = Field(None, gt=0, le=1e8)

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, given: Any) -> Any:
        given = {"path": given} if isinstance(given, str) else given
        if not isinstance(given, dict):
            return given
        if not isinstance(source := given.get("path", given.get("name")), str):
            raise ValueError("A data set needs `path`, or the `name` of a catalogue set.")
        stem = re.sub(r"(\.\w+)?(\.(gz|bz2|xz))?$", "", Path(source).name, count=1)
        return {"name": stem or source, "path": source, **given}


class MethodEntry(_Section):
    """One entry under `settings`. Further keys are the method's own settings."""

    model_config = ConfigDict(extra="allow")

    sweep: dict[str, Any] = {}
    stages: Annotated[list[PositiveInt], AfterValidator(lambda rounds: sorted(set(rounds)))] = []
    tune: Annotated[dict[str, Any] | None, BeforeValidator(_as_tuning)] = None
    per_measure: bool = False

    @model_validator(mode="before")
    @classmethod
    def _type_settings(cls, given: Any) -> Any:
        return {} if given is None else typed(given)


class Study(Splitting):
    """A checked study file. Each data set carries its own complete protocol."""

    name: str
    datasets: Annotated[list[DatasetEntry], Field(min_length=1), BeforeValidator(_as_list)]
    methods: Names
    settings: Annotated[dict[str, MethodEntry], BeforeValidator(lambda given: given or {})] = {}
    time_limit: float | None = Field(None, gt=0, le=1e8)
    memory_limit: PositiveInt | None = None
    control: str | None = None
    measures: Names | None = None
    ranked: Names | None = None
    training_fraction: Fractions | None = None
    label_noise: NoiseLevels | None = None
    preprocess: Annotated[
        dict[str, list[dict[str, Any]]] | None, BeforeValidator(_as_pipelines)
    ] = None
    digits: int | None = Field(None, ge=0, le=10)
    table_rows: Literal["methods", "datasets"] | None = None
    _file: Path

    @property
    def file(self) -> Path:
        """The study file. Paths in the study count from its folder."""
        return self._file

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        name = unicodedata.normalize("NFC", name)
        if not re.fullmatch(r"[^\W_]([\w .+-]{0,98}[\w+-])?", name):
            raise ValueError(
                f"{name!r} cannot name a folder. Start with a letter or digit, and use up to 100 "
                "letters, digits, spaces and the signs . _ + -"
            )
        return name

    @model_validator(mode="after")
    def _complete_datasets(self) -> Self:
        _distinct([dataset.name for dataset in self.datasets])
        for dataset in self.datasets:
            for key in Splitting.model_fields.keys() - dataset.model_fields_set:
                setattr(dataset, key, getattr(self, key))
            for method in dataset.methods or []:
                _one_of(f"method of data set {dataset.name!r}:", method, self.methods)
        return self


def _explain(problem: Mapping[str, Any]) -> str:
    steps = (f"entry {step + 1}" if isinstance(step, int) else step for step in problem["loc"])
    place = "".join(f"{step}: " for step in steps)
    if problem["type"] == "value_error":
        return f"{place}{problem['ctx']['error']}"
    if problem["type"] == "missing":
        return f"{place}this key is required."
    expected = "Input should be `key: value` pairs" if problem["type"] == "model_type" else None
    found = "nothing" if problem["input"] is None else f"{problem['input']!r:.80}"
    return f"{place}{expected or problem['msg']}; found {found}."


def read_study(path: str | Path, overrides: Mapping[str, Any] | None = None) -> Study:
    """Read a study file; `overrides` replace its top-level keys. `make_plan` checks the rest."""
    path = Path(path)
    content = read_yaml(path)
    if not isinstance(content, dict):
        raise InputError(f"{path}: a study needs the keys datasets and methods.")
    try:
        study = Study.model_validate({"name": path.stem, **content, **(overrides or {})})
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {_explain(e)}" for e in error.errors())) from None
    study._file = path.absolute()
    return study
