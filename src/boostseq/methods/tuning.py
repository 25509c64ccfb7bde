"""Settings and a threshold for any method, picked by validation inside the training rows."""

import inspect
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils.metaestimators import available_if

from boostseq.arrays import Array, Features, Floats, Labels
from boostseq.clock import work_seconds
from boostseq.errors import NotApplicableError, unknown_name
from boostseq.evaluation import measures
from boostseq.methods.base import MultiLabelClassifier, Settings
from boostseq.methods.inner_folds import inner_folds
from boostseq.methods.parameters import check_choice, check_flag, check_integer
from boostseq.methods.seeds import check_seed, integer_seed, seed_unseeded
from boostseq.methods.validation import given_labels, naming_huge_cells

MEASURE_OF_LOSS = {"hamming": "hamming_loss", "subset": "subset_accuracy", "f1": "example_f1"}
# The thresholds tried predict these multiples of the true number of labels.
_LABEL_COUNT_FACTORS = np.concatenate([np.arange(1, 24) / 20, np.geomspace(1.2, 4, 12)])
# The default search of every method takes folds until this many rows are validated, ...
_ENOUGH_VALIDATED, _MOST_VALIDATED = 800, 5000
# ... fits on a share of the rows but on no fewer than this, ...
_TRAINING_SHARE, _LEAST_TRAINING_ROWS = 0.25, 2500
# ... and leaves a path after so many steps in a row that are worse than its best.
_PATIENCE = 2

# Label sets, scores and, if a measure needs them, probabilities.
_Outputs = tuple[Array, ...]


class _Cut(NamedTuple):
    """Labels that score above `threshold` are present, and the best one too if `at_least_one`."""

    threshold: float
    at_least_one: bool

    def apply(self, scores: Floats) -> tuple[Labels, Floats]:
        shift: Any = self.threshold
        if self.at_least_one:
            shift = np.minimum(shift, np.nextafter(scores.max(axis=1, keepdims=True), -np.inf))
        shifted = scores - shift
        return (shifted > 0).astype(np.int8), shifted


class _Choice(NamedTuple):
    value: float
    gain: float
    settings: Settings
    cut: _Cut | None


class _Fold(NamedTuple):
    X: Features
    Y: Labels
    X_held: Features


def _cuts(scores: Floats, Y: Labels) -> list[_Cut]:
    shares = np.minimum(_LABEL_COUNT_FACTORS * Y.mean(), 1)
    thresholds = np.unique(np.append(np.quantile(scores, 1 - shares), 0))
    # The first of equally good cuts wins, so the least change comes first.
    nearest_first = sorted(thresholds.tolist(), key=abs)
    return [_Cut(value, at_least_one) for at_least_one in (False, True) for value in nearest_first]


class Tuned(MultiLabelClassifier):
    """A method with the settings and threshold that do best on validation rows.

    Each variant in the grid is cross-validated on the training rows, the measure is taken over
    all validation rows together, and the best variant is fitted again on all training rows. The
    earlier variant wins a tie. A variant that raises `NotApplicableError` is passed over.

    Parameters
    ----------
    estimator : a boostseq method
        If it has `fit_variants(X, Y, variants)`, which yields a fitted copy for each mapping of
        settings in turn, that is used so that the variants share work.
    measure : name, function `f(truth, predicted, scores)`, or a list of these
        What to optimise. Each measure of a list gets its own choice from the same validation
        fits. `predict` follows the first, and `predict_for` the one that it is asked for.
    grid : mapping of setting to list of values, a list of such mappings, "default" or None
        "default" walks the paths of the estimator's `default_search`, each until validation
        worsens. Settings that differ from the class's defaults are held fixed. An estimator
        without a search gets its threshold tuned.
    threshold : bool
        Also choose one threshold on the scores, and whether a row always gets its best label.
        The method's own label sets stay a candidate. Ranking measures ignore this.
    folds : int
        Folds of the inner cross-validation.
    validation_rows : int or None
        Stop after the fold that brings the validated rows to this many. None uses every fold,
        and means 800 in the default search.
    training_rows : int or None
        Validation fits use a sample of at most this many rows, for methods that scale badly.
        In the default search, None means a quarter of the rows, but at least 2500.
    random_state : int or None
        Seeds the folds, and the estimator if that has no seed of its own.

    Attributes
    ----------
    choices_ : dict
        By measure: the settings, the threshold if one won, and the value on the validation rows.
    estimator_ : the winner for the first measure, fitted on all rows
    search_seconds_ : float
        The CPU time of `fit` before the final fit began.

    Notes
    -----
    Cost: variants x folds fits, and one more for each distinct winner.

    Examples
    --------
    >>> from boostseq import make_method
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> model = Tuned(make_method("ml_knn"), grid={"k": [5, 70]}, random_state=0).fit(X, X > 1)
    >>> model.choices_["hamming_loss"]["settings"]
    {'k': 5}
    """

    def __init__(
        self,
        estimator: Any,
        measure: Any = "hamming_loss",
        grid: Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | None = None,
        threshold: bool = False,
        folds: int = 5,
        validation_rows: int | None = None,
        training_rows: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.measure = measure
        self.grid = grid
        self.threshold = threshold
        self.folds = folds
        self.validation_rows = validation_rows
        self.training_rows = training_rows
        self.random_state = random_state

    def check_settings(self) -> None:
        if not hasattr(self.estimator, "predict_with_scores"):
            raise ValueError(f"estimator must be a boostseq method, not {self.estimator!r}.")
        for name, entry in self._measures().items():
            if entry.kind == "cost":
                raise ValueError(f"Unknown measure {name!r} for tuning: it is a cost.")
        check_flag("threshold", self.threshold)
        check_integer("folds", self.folds, 2)
        for name in ("validation_rows", "training_rows"):
            if getattr(self, name) is not None:
                check_integer(name, getattr(self, name))
        check_seed(self.random_state)
        known = self.estimator.get_params()
        for settings in self._variants():
            for name in settings:
                if name.partition("__")[0] not in known:
                    raise ValueError(unknown_name("grid setting", name, known))
            self._with(settings, None).check_settings()

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, times: Any = None, *, Y: Any = None
    ) -> Self:
        """Search and fit. Validation keeps the rows of a group together, or follows `times`."""
        features, labels = self._check_training_rows(X, given_labels(y, Y))
        with naming_huge_cells(features):
            self._fit(features, labels, groups=groups, times=times)
        return self

    def predict_for(self, X: Any, loss: str) -> Labels:
        """Return the label sets of the choice made for `loss`: "hamming", "subset" or "f1"."""
        check_choice("loss", loss, MEASURE_OF_LOSS)
        X = self._check_new_rows(X)
        # Without a choice of its own, a loss gets what `predict` gives.
        wanted = MEASURE_OF_LOSS[loss]
        return self._outputs(X, wanted if wanted in self.choices_ else None)[0]

    @available_if(
        lambda self: hasattr(getattr(self, "estimator_", self.estimator), "predict_proba")
    )
    def predict_proba(self, X: Any) -> Floats:
        """Return the chosen variant's probabilities, which no threshold changes."""
        X = self._check_new_rows(X)
        return self.estimator_.predict_proba(X)

    def _fit(self, X: Features, Y: Labels, **binding: Any) -> None:
        started, seed = work_seconds(), integer_seed(self.random_state)
        if self._is_default():
            self._chosen = self._walk_default_search(X, Y, seed, binding)
        else:
            self._chosen = self._try_grid(X, Y, seed, binding)
        self.search_seconds_ = work_seconds() - started
        winners = list({id(c.settings): c.settings for c in self._chosen.values()}.values())
        refitted = dict(zip(map(id, winners), self._fit_variants(X, Y, winners, seed), strict=True))
        self._models = {name: refitted[id(c.settings)] for name, c in self._chosen.items()}
        for model in self._models.values():
            if isinstance(model, NotApplicableError):
                raise model
        self.estimator_ = next(iter(self._models.values()))
        self.choices_ = {
            name: {
                "settings": json.loads(json.dumps(choice.settings, default=_plain)),
                **(choice.cut._asdict() if choice.cut else {}),
                "validation": None if math.isnan(choice.value) else choice.value,
            }
            for name, choice in self._chosen.items()
        }

    def _try_grid(
        self, X: Features, Y: Labels, seed: int, binding: dict[str, Any]
    ) -> dict[str, _Choice]:
        limits = {"validation_rows": self.validation_rows, "training_rows": self.training_rows}
        folds, variants = inner_folds(Y, self.folds, seed, **limits, **binding), self._variants()
        # Fold after fold, so that only one of them holds its models in memory.
        by_fold = [
            list(self._validate(_Fold(X[rest], Y[rest], X[held]), variants, seed))
            for rest, held in folds
        ]
        truth = np.vstack([Y[held] for _, held in folds])
        judged = list(self._judge(variants, by_fold, truth, self.threshold))
        if not judged:
            raise next(o for outputs in by_fold for o in outputs if isinstance(o, Exception))
        return _best(judged)

    def _walk_default_search(
        self, X: Features, Y: Labels, seed: int, binding: dict[str, Any]
    ) -> dict[str, _Choice]:
        has_search = hasattr(self.estimator, "default_search")
        declared = self.estimator.default_search(X, Y) if has_search else []
        paths, threshold = _free_paths(self.estimator, declared), self.threshold or not declared
        # Where there is nothing to choose or too little to validate, the estimator stays as it is.
        only = paths[0][0] if sum(map(len, paths)) == 1 else {}
        unsearched = dict.fromkeys(self._measures(), _Choice(math.nan, -math.inf, only, None))
        if sum(map(len, paths)) == 1 and not threshold:
            return unsearched
        sample = max(_LEAST_TRAINING_ROWS, int(_TRAINING_SHARE * len(Y)))
        limits = {
            "validation_rows": self.validation_rows or _ENOUGH_VALIDATED,
            "training_rows": self.training_rows or sample,
        }
        try:
            rows = inner_folds(Y, self.folds, seed, **limits, **binding)
        except NotApplicableError:
            return unsearched
        rows = [(rest, held[: self.validation_rows or _MOST_VALIDATED]) for rest, held in rows]
        folds = [_Fold(X[rest], Y[rest], X[held]) for rest, held in rows]
        truth = np.vstack([Y[held] for _, held in rows])
        judged: list[dict[str, _Choice]] = []
        for path in paths:
            by_fold = [self._validate(fold, path, seed) for fold in folds]
            judged += _until_worse(self._judge(path, by_fold, truth, threshold))
        return _best(judged) if judged else unsearched

    def _validate(
        self, fold: _Fold, variants: list[Settings], seed: int
    ) -> Iterator[_Outputs | NotApplicableError]:
        needs_chances = any(entry.kind == "probability" for entry in self._measures().values())
        for model in self._fit_variants(fold.X, fold.Y, variants, seed, rough=self._is_default()):
            if isinstance(model, NotApplicableError):
                yield model
            elif not needs_chances:
                yield model.predict_with_scores(fold.X_held)
            elif hasattr(model, "predict_proba"):
                yield *model.predict_with_scores(fold.X_held), model.predict_proba(fold.X_held)
            else:
                raise NotApplicableError(
                    "The measure needs probabilities, and this method has none."
                )

    def _judge(
        self, variants: list[Settings], by_fold: Sequence[Iterable[Any]], Y: Labels, threshold: bool
    ) -> Iterator[dict[str, _Choice]]:
        """For each variant that applies in every fold, yield its best use for each measure."""
        for settings, *parts in zip(variants, *by_fold, strict=True):
            if any(isinstance(part, NotApplicableError) for part in parts):
                continue
            outputs = [np.vstack(arrays) for arrays in zip(*parts, strict=True)]
            cuts = _cuts(outputs[1], Y) if threshold else []
            named = zip(self._measures(), self._given_measures(), strict=True)
            yield {name: _best_use(given, settings, cuts, Y, *outputs) for name, given in named}

    def _fit_variants(
        self, X: Features, Y: Labels, variants: list[Settings], seed: int, rough: bool = False
    ) -> Iterator[Any]:
        """Yield each variant fitted, or the error that says why it does not apply."""
        hook = (
            "sketch_variants"
            if rough and hasattr(self.estimator, "sketch_variants")
            else "fit_variants"
        )
        if hasattr(self.estimator, hook):
            # A variant may bring a part of its own, which needs the seed too.
            seeded = [
                {
                    name: seed_unseeded(value, seed) if hasattr(value, "get_params") else value
                    for name, value in clone(settings, safe=False).items()
                }
                for settings in variants
            ]
            yield from getattr(self._with({}, seed), hook)(X, Y, seeded)
            return
        for settings in variants:
            try:
                yield self._with(settings, seed).fit(X, Y)
            except NotApplicableError as error:
                yield error

    def _with(self, settings: Settings, seed: int | None) -> Any:
        return seed_unseeded(clone(self.estimator).set_params(**clone(settings, safe=False)), seed)

    def _is_default(self) -> bool:
        return isinstance(self.grid, str) and self.grid == "default"

    def _given_measures(self) -> list[Any]:
        is_list = isinstance(self.measure, list | tuple) and self.measure
        return list({_name(m): m for m in (self.measure if is_list else [self.measure])}.values())

    def _measures(self) -> dict[str, measures.Measure]:
        return {_name(given): measures.lookup(given) for given in self._given_measures()}

    def _variants(self) -> list[Settings]:
        try:
            return list(ParameterGrid({} if self._is_default() else self.grid or {}))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f'grid must be "default", or map each setting to a list of values. {error}'
            ) from None

    def _outputs(self, X: Features, name: str | None = None) -> tuple[Labels, Floats]:
        name = name or next(iter(self._chosen))
        predicted, scores = self._models[name].predict_with_scores(X)
        cut = self._chosen[name].cut
        return cut.apply(scores) if cut else (predicted, scores)

    def _predict_with_scores(self, X: Features) -> tuple[Labels, Floats]:
        return self._outputs(X)

    def _scores(self, X: Features) -> Floats:
        return self._outputs(X)[1]


def _name(measure: Any) -> str:
    return getattr(measure, "__name__", str(measure))


def _free_paths(estimator: Any, paths: list[list[Settings]]) -> list[list[Settings]]:
    """Take out the settings that the user has changed, and the steps that then repeat."""
    given = estimator.get_params()

    def is_free(name: str) -> bool:
        if name not in given:
            raise ValueError(unknown_name("setting in default_search", name, given))
        part, _, own_name = name.rpartition("__")
        # The wrapper of a user's class shows that class's settings as its own.
        owner = given[part] if part else getattr(estimator, "settings_owner", estimator)
        known = inspect.signature(type(owner)).parameters
        if own_name not in known:
            return True
        default = known[own_name].default
        return default is inspect.Parameter.empty or bool(np.array_equal(given[name], default))

    seen: list[Settings] = []
    free = []
    for path in paths or [[{}]]:
        n_seen = len(seen)
        for settings in path:
            step = {name: value for name, value in settings.items() if is_free(name)}
            seen += [step] * (step not in seen)
        free.append(seen[n_seen:])
    return [path for path in free if path] or [[{}]]


def _best_use(
    measure: Any, settings: Settings, cuts: list[_Cut], Y: Labels, *outputs: Array
) -> _Choice:
    """Choose between a variant's own label sets and each cut of its scores."""
    entry, tried = measures.lookup(measure), []
    for cut in [None, *(cuts if entry.kind in ("set", "custom") else [])]:
        value = measures.measure(measure, Y, *(cut.apply(outputs[1]) if cut else outputs))
        gain = -math.inf if math.isnan(value) else value if entry.higher_is_better else -value
        tried.append(_Choice(value, gain, settings, cut))
    return max(tried, key=lambda choice: choice.gain)


def _best(judged: list[dict[str, _Choice]]) -> dict[str, _Choice]:
    return {name: max((j[name] for j in judged), key=lambda c: c.gain) for name in judged[0]}


def _until_worse(steps: Iterator[dict[str, _Choice]]) -> list[dict[str, _Choice]]:
    """Take steps until the latest ones are all worse than the best, in every measure."""
    taken: list[dict[str, _Choice]] = []
    for step in steps:
        taken.append(step)
        best = _best(taken)
        if all(late[name].gain < best[name].gain for late in taken[-_PATIENCE:] for name in best):
            break
    return taken


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)
