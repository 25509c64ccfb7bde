"""AdaBoostSeq and AdaBoost.MH beside LightGBM, scikit-learn and XGBoost."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier
from sklearn.multioutput import ClassifierChain

from benchmarks.measuring import Split, print_table, seconds, talk_set, timed, versus_target, warmed
from boostseq.arrays import Features, Labels

_SMALL_SETS = ("emotions", "scene", "yeast")
# XGBoost's default. LightGBM's own 0.1 leaves 100 stumps underfitted.
_LEARNING_RATE = 0.3
_FIT_HEADER = "set | boostseq | HL / SA | {0} | HL / SA | ratio | target"


def _native(X: Features) -> Any:
    """LightGBM converts any other sparse type, which would count against it."""
    return sparse.csr_matrix(X) if sparse.issparse(X) else X


def _fit_lightgbm(X: Any, Y: Labels, n_rounds: int, layout: str) -> list[Any]:
    import lightgbm

    settings = {
        "objective": "binary",
        "num_leaves": 2,
        "max_bin": 255,
        "learning_rate": _LEARNING_RATE,
        "metric": "None",
        "num_threads": 1,
        "verbosity": -1,
        layout: True,
    }
    binned = lightgbm.Dataset(X, np.zeros(len(Y)), params=settings).construct()
    return [
        lightgbm.train(settings, binned.set_label(label), n_rounds, keep_training_booster=True)
        for label in np.ascontiguousarray(Y.T, np.float32)
    ]


def _faster_layout(X: Any, Y: Labels, n_rounds: int) -> str:
    """Try both of LightGBM's histogram layouts on two labels, off the clock."""
    return min(
        ("force_col_wise", "force_row_wise"),
        key=lambda layout: timed(partial(_fit_lightgbm, X, Y[:, :2], n_rounds, layout))[0],
    )


def _predict_lightgbm(boosters: list[Any], X: Any) -> Labels:
    scores = [booster.predict(X, raw_score=True, num_threads=1) for booster in boosters]
    return (np.column_stack(scores) > 0).astype(np.int8)


def _fit_xgboost(X: Any, Y: Labels, n_rounds: int) -> Any:
    import xgboost

    settings = {
        "objective": "binary:logistic",
        "tree_method": "hist",
        "multi_strategy": "multi_output_tree",
        "max_depth": 1,
        "max_bin": 255,
        "learning_rate": _LEARNING_RATE,
        "nthread": 1,
    }
    return xgboost.train(settings, xgboost.QuantileDMatrix(X, Y, max_bin=255, nthread=1), n_rounds)


def _fit_ours(method: str, data: Split, n_rounds: int) -> tuple[float, Any, str]:
    model = warmed(method, data, n_estimators=n_rounds)
    took, _ = timed(partial(model.fit, data.X, data.Y))
    return took, model, f"{seconds(took)} | {data.accuracy(model.predict(data.X_test))}"


def versus_lightgbm(options: Namespace) -> None:
    predictions = []

    def fits() -> Iterator[str]:
        for name in options.sets:
            data = talk_set(name)
            X, X_test = _native(data.X), _native(data.X_test)
            layout = _faster_layout(X, data.Y, options.rounds)
            ours, model, cells = _fit_ours("adaboost_seq", data, options.rounds)
            theirs, boosters = timed(partial(_fit_lightgbm, X, data.Y, options.rounds, layout))
            our_pass, _ = timed(partial(model.predict, data.X_test))
            their_pass, predicted = timed(partial(_predict_lightgbm, boosters, X_test))
            predictions.append(
                f"{name} | {len(predicted)} | {seconds(our_pass)} | {seconds(their_pass)} | "
                + versus_target(their_pass / our_pass, 10)
            )
            yield (
                f"{name} | {cells} | {seconds(theirs)} | {data.accuracy(predicted)} | "
                + versus_target(theirs / ours, 15)
            )

    title = "AdaBoostSeq fit against LightGBM (target 15x)"
    print_table(title, _FIT_HEADER.format("LightGBM"), fits())
    title = "Predicting with those models (target 10x)"
    print_table(title, "set | rows | boostseq | LightGBM | ratio | target", predictions)


def versus_scikit_learn(options: Namespace) -> None:
    def row(name: str) -> str:
        data = talk_set(name)
        ours, _, cells = _fit_ours("adaboost_seq", data, options.rounds)
        chain = ClassifierChain(AdaBoostClassifier(n_estimators=options.rounds, random_state=0))
        theirs, _ = timed(partial(chain.fit, data.X, data.Y))
        accuracy = data.accuracy(chain.predict(data.X_test))
        verdict = versus_target(theirs / ours, 200)
        return f"{name} | {cells} | {seconds(theirs)} | {accuracy} | {verdict}"

    title = "AdaBoostSeq fit against scikit-learn's chain of AdaBoost (target 200x)"
    names = [name for name in options.sets if name in _SMALL_SETS]
    print_table(title, _FIT_HEADER.format("scikit-learn"), map(row, names))


def versus_xgboost(options: Namespace) -> None:
    def row(name: str) -> str:
        data = talk_set(name)
        ours, _, cells = _fit_ours("adaboost_mh", data, options.rounds)
        _fit_xgboost(_native(data.X[:300]), data.Y[:300], 1)
        theirs, booster = timed(partial(_fit_xgboost, _native(data.X), data.Y, options.rounds))
        accuracy = data.accuracy(booster.inplace_predict(_native(data.X_test)) > 0.5)
        verdict = versus_target(theirs / ours, 5)
        return f"{name} | {cells} | {seconds(theirs)} | {accuracy} | {verdict}"

    title = "AdaBoost.MH fit against XGBoost's multi-output stumps (target 5x)"
    print_table(title, _FIT_HEADER.format("XGBoost"), map(row, options.sets))
