"""Time and size of `joint` beside extra trees in the same run, and its growth in rows."""

import argparse
import os
import pickle
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import NamedTuple

from sklearn.ensemble import ExtraTreesRegressor
from threadpoolctl import threadpool_limits

import boostseq
from benchmarks.measuring import Split, dense_rows, print_table, timed, versus_target, warmed
from boostseq.data.folds import make_folds

_MAX_SECONDS, _MAX_MEGABYTES = 60, 2000
_SETS = "scene", "yeast", "mediamill", "tmc2007", "bibtex"
_SPEED_UP, _PEER_TREES, _REPEATS = 3, 3, 3
# Uses only names that every release has.
_FIT_ELSEWHERE = """
import pickle, sys, time, boostseq, threadpoolctl
X, Y = pickle.load(sys.stdin.buffer)
boostseq.Joint(n_estimators=2).fit(X[:300], Y[:300])
with threadpoolctl.threadpool_limits(1):
    started = time.process_time()
    boostseq.Joint(random_state=0).fit(X, Y)
print(time.process_time() - started)
"""
_ROWS = (10_000, 20_000, 40_000)


def _held_out_fifth(name: str) -> Split:
    data = boostseq.load_dataset(name)
    (fold,) = make_folds(
        data.Y,
        protocol="holdout",
        folds=5,
        repeats=1,
        seed=0,
        stratify=True,
        test_size=0.2,
        n_train=None,
    )
    return Split(data.X[fold.train], data.Y[fold.train], data.X[fold.test], data.Y[fold.test])


class _Cost(NamedTuple):
    """CPU seconds to fit and to predict for every loss, and megabytes at the peak and stored."""

    fit: float
    predict: float
    peak: float
    size: float
    accuracy: str


def _cost(load: Callable[[], Split]) -> _Cost:
    data = load()
    model = warmed("joint", data, random_state=0)
    with threadpool_limits(1):
        started = time.process_time()
        model.fit(data.X, data.Y)
        fitted = time.process_time()
        predicted = {loss: model.predict_for(data.X_test, loss) for loss in model.losses}
    ended, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / 1e6 * (1 if sys.platform == "darwin" else 1024)
    size, accuracy = len(pickle.dumps(model)) / 1e6, data.accuracy(predicted["hamming"])
    return _Cost(fitted - started, ended - fitted, megabytes, size, accuracy)


def _cost_alone(load: Callable[[], Split]) -> _Cost:
    """A process of its own gives each measurement its own peak of memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_cost, load).result()


def _peer_seconds(data: Split) -> float:
    peer = ExtraTreesRegressor(_PEER_TREES, max_features="sqrt", random_state=0)
    return timed(lambda: peer.fit(data.X, data.Y))[0]


def _seconds_of_release(source: str, data: Split) -> float:
    printed = subprocess.check_output(
        [sys.executable, "-c", _FIT_ELSEWHERE],
        input=pickle.dumps((data.X, data.Y)),
        env=os.environ | {"PYTHONPATH": source},
    )
    return float(printed)


def _fold_rows(names: list[str], release: str | None) -> Iterator[str]:
    for name in names:
        data, costs, earlier = _held_out_fifth(name), [], []
        # In turns, since a shared machine's speed can halve for minutes.
        for _ in range(_REPEATS):
            costs.append(_cost_alone(partial(_held_out_fifth, name)))
            earlier += [_seconds_of_release(release, data)] if release else []
        cost = min(costs)
        against = (
            versus_target(min(earlier) / cost.fit, _SPEED_UP) if release else "not measured | "
        )
        is_within = cost.fit + cost.predict <= _MAX_SECONDS and cost.peak <= _MAX_MEGABYTES
        yield (
            f"{name} | {cost.fit:.1f} s | {cost.predict:.1f} s | {cost.peak:.0f} MB | "
            f"{'met' if is_within else '**missed**'} | {cost.size:.0f} MB | {cost.accuracy} | "
            f"{cost.fit / _peer_seconds(data):.0f}x | {against}"
        )


def _growth_rows() -> Iterator[str]:
    first = None
    for n_rows in _ROWS:
        fit, _, peak, *_ = _cost_alone(partial(dense_rows, n_rows, 50, 8, 100))
        first = first or fit
        yield f"{n_rows} | {n_rows // _ROWS[0]}x | {fit:.1f} s | {fit / first:.2f}x | {peak:.0f} MB"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.joint_cost", description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=_SETS, help="only these, without the growth")
    parser.add_argument("--release", help="the folder src of the first release, to time it too")
    options = parser.parse_args(arguments)
    if options.release and not os.path.isdir(os.path.join(options.release, "boostseq")):
        parser.error(f"{options.release} has no folder boostseq.")
    header = (
        "set | fit | predict, four losses | peak memory | 60 s and 2 GB | model | HL / SA | "
        f"fit over {_PEER_TREES} extra trees of scikit-learn | speed over the first release | 3x"
    )
    rows = _fold_rows(options.sets or list(_SETS), options.release)
    print_table(f"joint on a held-out fifth, one thread, fastest of {_REPEATS} fits", header, rows)
    if not options.sets:
        header = "rows | growth | fit | growth | peak memory"
        print_table("joint's growth in rows (50 features, 8 labels)", header, _growth_rows())


if __name__ == "__main__":
    main()
