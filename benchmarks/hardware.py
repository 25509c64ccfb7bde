"""How much of the machine the kernels use: two cores, and one core's pace of histogram updates."""

import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from timeit import timeit

import numba
import numpy as np
from scipy import sparse

from benchmarks.measuring import print_table, seconds, talk_set, timed, versus_target, warmed
from boostseq.arrays import Array
from boostseq.kernels.vectors import WIDTH, aligned_zeros, load, splat, store
from boostseq.trees.binning import bin_features
from boostseq.trees.sequential.screen_layout import LANES, make_screens
from boostseq.trees.sequential.screening import _list_patches, _patch_sums

_BARE_ROWS, _BARE_PASSES = 512, 20_000
_TURNS = 7


@numba.njit(nogil=True)
def _bare_loop(bins: Array, sums: Array) -> None:
    """Only the additions to a histogram, with all data in the first-level cache."""
    for _ in range(_BARE_PASSES):
        for row in range(len(bins)):
            for lane in range(LANES):
                sums[bins[row, lane] * LANES + lane] += row


@numba.njit(nogil=True)
def _bare_label_loop(rows: Array, weights: Array) -> None:
    """Only the sums of rows' weights, sixteen labels side by side, as AdaBoost.MH has them."""
    first = second = third = fourth = splat(np.float32(0))
    for _ in range(_BARE_PASSES):
        for group in range(len(rows) // 4):
            first += load(weights, (rows[4 * group], 0))
            second += load(weights, (rows[4 * group + 1], 0))
            third += load(weights, (rows[4 * group + 2], 0))
            fourth += load(weights, (rows[4 * group + 3], 0))
    store(weights, (0, 0), first + second + third + fourth)


def _run_bare(for_labels: bool = False) -> int:
    """Return the number of cells added."""
    bins = np.random.default_rng(0).integers(256, size=(_BARE_ROWS, LANES), dtype=np.uint8)
    if for_labels:
        _bare_label_loop(bins.ravel(), aligned_zeros(256, 2 * WIDTH, dtype=np.float32))
        return bins.size * _BARE_PASSES * 2 * WIDTH
    _bare_loop(bins, np.zeros(256 * LANES, np.int32))
    return bins.size * _BARE_PASSES


def _in_turns(alone: Callable[[], object], shared: Callable[[], object]) -> tuple[str, float]:
    """Return cells with the median wall times and the range of ratios, and the median ratio."""
    # Taking turns keeps a shared machine's changes of pace out of the ratio.
    times = np.array([[timeit(work, number=1) for work in (alone, shared)] for _ in range(_TURNS)])
    ratios = times[:, 0] / times[:, 1]
    cells = [*map(seconds, np.median(times, axis=0)), f"{ratios.min():.2f} to {ratios.max():.2f}"]
    return " | ".join(cells), float(np.median(ratios))


def two_threads(options: Namespace) -> None:
    data = talk_set("mediamill")

    def rows() -> Iterator[str]:
        for method in ("adaboost_seq", "adaboost_mh"):
            models = [warmed(method, data, n_estimators=options.rounds, n_jobs=n) for n in (1, 2)]
            times, ratio = _in_turns(*(partial(model.fit, data.X, data.Y) for model in models))
            same = np.array_equal(*(model.decision_function(data.X_test) for model in models))
            accuracy = data.accuracy(models[1].predict(data.X_test))
            yield (
                f"{method} | {accuracy} | {'yes' if same else '**no**'} | {times} | "
                f"{versus_target(ratio, 1.7)}"
            )
        _run_bare()
        with ThreadPoolExecutor(2) as pool:
            times, ratio = _in_turns(
                lambda: [_run_bare(), _run_bare()], lambda: list(pool.map(_run_bare, [False] * 2))
            )
        yield f"two bare loops | | | {times} | {ratio:.2f}x | the limit"

    header = "method | HL / SA | identical scores | one thread | two | ratios | median | target"
    print_table("Two threads on mediamill, wall time (target 1.7x)", header, rows())


def _nanoseconds_per_patched_cell(X: Array, signs: Array) -> float:
    (screen,), _ = make_screens(bin_features(X), [range(len(signs))])
    screen.changes[:] = 1
    keys, changes = (array[0] for array in screen.patches)
    patch = partial(_patch_sums, screen, keys, changes[: _list_patches(screen, 0, signs)])
    patch()
    return 1e9 * timed(patch, time.perf_counter)[0] / screen.n_cells.sum()


def limit(options: Namespace) -> None:
    bare, bare_labels = (
        1e9 * took / cells
        for took, cells in (timed(partial(_run_bare, flag), at_least=2) for flag in (False, True))
    )

    def row(name: str) -> str:
        data = talk_set(name)
        n_cells = data.X.nnz if sparse.issparse(data.X) else data.X.size
        whole = []
        for method in ("adaboost_seq", "adaboost_mh"):
            model = warmed(method, data, n_estimators=options.rounds)
            took, _ = timed(partial(model.fit, data.X, data.Y))
            whole.append(1e9 * took / (n_cells * data.Y.shape[1] * options.rounds))
        patch = _nanoseconds_per_patched_cell(data.X, 2 * data.Y[:, 0] - 1)
        figures = (patch, bare), (whole[0], bare), (whole[1], bare_labels)
        return " | ".join([name, *(f"{ns:.3f} ({ns / least:.2f}x)" for ns, least in figures)])

    print_table(
        "Nanoseconds per cell, label and round (in brackets: over the bare loop's)",
        "set | AdaBoostSeq's histogram kernel | its whole fit | AdaBoost.MH's whole fit",
        [f"bare loop | {bare:.3f} | {bare:.3f} | {bare_labels:.3f}", *map(row, options.sets)],
    )
