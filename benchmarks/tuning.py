"""How near each tuned method comes to its best fixed setting, and what the search costs.

The fixed settings are all steps of the method's default search and its class defaults. The best
of them is picked on the test rows, which tuning never sees, so it is a bound and not a rival.
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import boostseq
from benchmarks.measuring import TALK_SETS, Split, print_table
from boostseq.clock import work_seconds
from boostseq.errors import NotApplicableError
from boostseq.methods.seeds import seed_unseeded
from boostseq.methods.tuning import Tuned

# With few test rows the best setting is mostly the luckiest, so small sets use all five parts.
_ENOUGH_TEST_ROWS = 2000


def _splits(name: str) -> list[Split]:
    data = boostseq.load_dataset(name)
    order = np.random.default_rng(0).permutation(len(data.Y))
    parts = np.array_split(order, 5)[::-1]
    tests = parts[:1] if len(parts[0]) >= _ENOUGH_TEST_ROWS else parts
    trains = [np.setdiff1d(order, test) for test in tests]
    rows = zip(trains, tests, strict=True)
    return [Split(data.X[a], data.Y[a], data.X[b], data.Y[b]) for a, b in rows]


def _loss(model: Any, split: Split) -> float:
    return float(np.mean(model.predict(split.X_test) != split.Y_test))


def _fixed_losses(method: Any, split: Split, paths: list[list[dict[str, Any]]]) -> list[float]:
    losses = []
    for path in paths:
        if hasattr(method, "fit_variants"):
            models = method.fit_variants(split.X, split.Y, path)
        else:
            models = (method._variant(step)._fit_or_refusal(split.X, split.Y) for step in path)
        losses += [np.inf if isinstance(m, Exception) else _loss(m, split) for m in models]
    return losses


def _rows(name: str, methods: list[str], most_c: float) -> Iterator[str]:
    splits, excesses = _splits(name), []
    for method_name in methods:
        method = seed_unseeded(boostseq.make_method(method_name), 0)
        declared = method.default_search(splits[0].X, splits[0].Y)
        paths = [[step for step in path if step.get("C", 0) <= most_c] for path in declared]
        steps = [step for path in paths for step in path]
        if not any(step.items() <= method.get_params().items() for step in steps):
            paths, steps = [*paths, [{}]], [*steps, {}]
        tuned, searching, fitting = [], 0.0, 0.0
        try:
            for split in splits:
                started = work_seconds()
                model = Tuned(method, grid="default", random_state=0).fit(split.X, split.Y)
                fitting += (work_seconds() - started - model.search_seconds_) / len(splits)
                searching += model.search_seconds_ / len(splits)
                tuned.append(_loss(model, split))
        except NotApplicableError:
            continue
        fixed = np.mean([_fixed_losses(method, split, paths) for split in splits], axis=0)
        excesses.append(np.mean(tuned) / fixed.min() - 1)
        best = ", ".join(f"{key}={value}" for key, value in steps[fixed.argmin()].items())
        yield (
            f"{method_name} | {np.mean(tuned):.4f} | {fixed.min():.4f} | {best or 'defaults'} | "
            f"{excesses[-1]:+.1%} | {searching:.2f} | {fitting:.2f}"
        )
    yield f"**mean** | | | | {np.mean(excesses):+.1%} | |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    methods = [name for name in boostseq.available_methods() if name != "joint"]
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods, metavar="METHOD")
    parser.add_argument("--sets", nargs="+", default=TALK_SETS)
    parser.add_argument(
        "--most-c", type=float, default=np.inf, help="leave out slow, weak penalties"
    )
    options = parser.parse_args()
    header = "method | tuned | best fixed | its settings | excess | search (s) | final fit (s)"
    with threadpool_limits(1):
        for name in options.sets:
            rows = _rows(name, options.methods, options.most_c)
            print_table(f"Hamming loss on {name}", header, rows)


if __name__ == "__main__":
    main()
