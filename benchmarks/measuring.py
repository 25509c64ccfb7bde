"""Timing, data and tables for all sections."""

import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

import boostseq
from boostseq.arrays import Features, Labels
from boostseq.data.catalogue import CATALOGUE

TALK_SETS = ("emotions", "scene", "yeast", "tmc2007", "mediamill")
# Quick work is repeated until it has taken this long, and its best time counts.
_SECONDS_OF_REPEATS, _MOST_REPEATS = 1.5, 30


class Split(NamedTuple):
    X: Features
    Y: Labels
    X_test: Features
    Y_test: Labels

    def accuracy(self, predicted: Labels) -> str:
        wrong = predicted != self.Y_test
        return f"{wrong.mean():.4f} / {1 - wrong.any(axis=1).mean():.3f}"


@cache
def talk_set(name: str) -> Split:
    """The training and test part; or, for a one-part set, all of it and the part that it lacks."""
    data = boostseq.load_dataset(name if CATALOGUE[name].n_train else f"{name}_full")
    first, second = slice(data.n_train), slice(data.n_train, None)
    train, test = (second, first) if name == "mediamill" else (first, second)
    return Split(data.X[train], data.Y[train], data.X[test], data.Y[test])


def _with_labels(X: Features, n_labels: int, n_test: int, random: np.random.Generator) -> Split:
    """Label a quarter of the rows each time, by a noisy linear rule on the first 50 features."""
    leading = X[:, :50]
    Y = np.empty((X.shape[0], n_labels), np.int8)
    for label in range(n_labels):
        signal = leading @ random.normal(size=leading.shape[1])
        signal += 0.5 * signal.std() * random.normal(size=len(signal))
        Y[:, label] = signal > np.quantile(signal, 0.75)
    return Split(X[n_test:], Y[n_test:], X[:n_test], Y[:n_test])


def dense_rows(n_rows: int, n_features: int, n_labels: int, n_test: int = 2000) -> Split:
    random = np.random.default_rng(0)
    return _with_labels(random.normal(size=(n_rows + n_test, n_features)), n_labels, n_test, random)


def text_rows(
    n_rows: int, n_words: int, words_per_row: int, n_labels: int, n_test: int = 2000
) -> Split:
    """Word counts. The word of rank k is drawn in proportion to 1 / (k + 100)."""
    random = np.random.default_rng(0)
    frequencies = 1 / (np.arange(n_words) + 100)
    rows = np.repeat(np.arange(n_rows + n_test, dtype=np.int32), words_per_row)
    words = random.choice(n_words, len(rows), p=frequencies / frequencies.sum()).astype(np.int32)
    X = sparse.csr_array((np.ones(len(rows)), (rows, words)), shape=(n_rows + n_test, n_words))
    return _with_labels(X, n_labels, n_test, random)


def timed(
    work: Callable[[], Any], clock: Callable[[], float] = time.process_time, at_least: int = 1
) -> tuple[float, Any]:
    """Return the least seconds that `work` took, and its result."""
    times: list[float] = []
    while len(times) < at_least or (
        sum(times) < _SECONDS_OF_REPEATS and len(times) < _MOST_REPEATS
    ):
        started = clock()
        result = work()
        times.append(clock() - started)
    return min(times), result


def warmed(method: str, data: Split, **settings: Any) -> Any:
    """Return an unfitted model whose kernels are compiled for this kind of data."""
    small = boostseq.make_method(method, n_estimators=2)
    small.fit(data.X[:300], data.Y[:300]).predict(data.X_test[:10])
    return boostseq.make_method(method, **settings)


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def versus_target(ratio: float, target: float) -> str:
    verdict = "met" if ratio >= target else "**missed**"
    return f"{ratio:.{2 if ratio < 3 else 1}f}x | {verdict}"


def print_table(title: str, header: str, rows: Iterable[str]) -> None:
    """Print Markdown, row by row. Cells are separated by ` | `."""
    print(f"\n### {title}\n\n| {header} |\n|{'---|' * (header.count('|') + 1)}", flush=True)
    for row in rows:
        print(f"| {row} |", flush=True)
