"""`Tagger` beside a scikit-learn recipe on raw text, and the memory of `predict --model`.

Run as `python -m benchmarks.text`. The embeddings need the extra of that name, and a download.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import boostseq
from benchmarks.measuring import print_table, seconds
from boostseq.arrays import Array, Labels
from boostseq.data.columns.embeddings import embed

EMBEDDINGS = "Xenova/all-MiniLM-L6-v2"
_GOEMOTIONS_TRAIN_ROWS = 43_410
# The best of 0.05, 0.1, 0.2, 0.5, 1, 2 and 5 on validation rows. That search is not timed.
_RECIPE_C = {"nlupp_banking": 2.0, "goemotions": 0.1}


class Part(NamedTuple):
    texts: Array
    Y: Labels


class Task(NamedTuple):
    name: str
    train: Part
    validation: Part | None
    test: Part


def task(name: str) -> Task:
    data = boostseq.load_dataset(name)

    def part(first: int | None, end: int | None) -> Part:
        return Part(data.texts["text"][first:end], data.Y[first:end])

    end = _GOEMOTIONS_TRAIN_ROWS if name == "goemotions" else data.n_train
    validation = part(end, data.n_train) if end != data.n_train else None
    return Task(name, part(0, end), validation, part(data.n_train, None))


def _svm(train: Part, C: float, embeddings: str | None) -> Callable[[Array], Array]:
    vectorizers = [
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(ngram_range=(2, 5), analyzer="char_wb", min_df=2, sublinear_tf=True),
    ]

    def features(texts: Array, step: str) -> sparse.csr_matrix:
        blocks = [getattr(each, step)(texts) for each in vectorizers]
        blocks += [sparse.csr_matrix(embed(texts, embeddings))] if embeddings else []
        return sparse.hstack(blocks, "csr")

    model = OneVsRestClassifier(LinearSVC(C=C, random_state=0))
    model.fit(features(train.texts, "fit_transform"), train.Y)
    return lambda texts: model.decision_function(features(texts, "transform"))


def recipe(task: Task, embeddings: str | None = None) -> Labels:
    """Word and character tf-idf, `LinearSVC` per label, and one threshold tuned for micro F1."""
    (texts, Y), C = task.train, _RECIPE_C[task.name]
    scorer = _svm(task.train, C, embeddings)
    if task.validation:
        scores, Y = scorer(task.validation.texts), task.validation.Y
    else:
        scores = np.empty(Y.shape)
        for rest, held in KFold(5, shuffle=True, random_state=0).split(Y):
            scores[held] = _svm(Part(texts[rest], Y[rest]), C, embeddings)(texts[held])

    def micro_f1(cut: float) -> float:
        return Y[scores > cut].sum() / (Y.sum() + (scores > cut).sum())

    return scorer(task.test.texts) > max(np.linspace(-1, 0.5, 76), key=micro_f1)


def tagger(task: Task, validates: bool = True, **settings: object) -> Labels:
    model = boostseq.Tagger(**settings)
    model.fit(*task.train, validation=task.validation if validates else None)
    return model.predict(task.test.texts).to_numpy()


def _row(title: str, task: Task, work: Callable[[], Labels]) -> tuple[str, np.ndarray, float]:
    started = time.process_time()
    predicted = work()
    took = time.process_time() - started
    f1 = np.array([f1_score(task.test.Y, predicted, average=kind) for kind in ("micro", "macro")])
    return f"{task.name} | {title} | {f1[0]:.3f} / {f1[1]:.3f} | {seconds(took)}", f1, took


def _contest(task: Task, embeddings: str | None) -> Iterator[str]:
    suffix = ", embeddings" if embeddings else ""
    line, their_f1, their_time = _row(f"recipe{suffix}", task, lambda: recipe(task, embeddings))
    yield f"{line} | |"
    entries = {"Tagger": {}, "Tagger for macro F1": {"measure": "macro_f1"}}
    if task.validation:
        entries["Tagger, inner folds"] = {"validates": False}
    for title, settings in entries.items():
        line, f1, took = _row(
            title + suffix, task, lambda s=settings: tagger(task, embeddings=embeddings, **s)
        )
        is_met = (f1 >= their_f1).all() and (not task.validation or took <= their_time / 2)
        verdict = "" if "measure" in settings else "met" if is_met else "**missed**"
        yield f"{line} | {took / their_time:.2f} | {verdict}"


def _quality(sets: list[str], embeddings: str | None) -> Iterator[str]:
    boostseq.Tagger().fit(["compile the kernel"] * 6, [["a"], ["b"]] * 3)
    for each in map(task, sets):
        yield from _contest(each, None)
        if embeddings and not each.validation:
            # Both sides then read the vectors from the cache.
            embed(np.concatenate([each.train.texts, each.test.texts]), embeddings)
            yield from _contest(each, embeddings)


def _streaming(counts: list[int]) -> Iterator[str]:
    (texts, Y), random = task("nlupp_banking").train, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        model, rows, output = (Path(folder, name) for name in ("m.boostseq", "in.csv", "out.csv"))
        boostseq.Tagger(tune=False).fit(texts, Y).save(model)
        command = [sys.executable, "-m", "boostseq", "predict", "--model", str(model)]
        command += ["--input", str(rows), "--write", "tags", "-o", str(output)]
        # A child's peak starts at its parent's size, so a small process starts this one.
        measure = (
            "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]); "
            "u = resource.getrusage(resource.RUSAGE_CHILDREN); print(u.ru_maxrss, sum(u[:2]))"
        )
        for count in counts:
            pd.DataFrame({"text": random.choice(texts, count)}).to_csv(rows, index_label="id")
            used = subprocess.check_output([sys.executable, "-c", measure, *command])
            peak, took = map(float, used.split())
            megabytes = peak / 2 ** (20 if sys.platform == "darwin" else 10)
            size = rows.stat().st_size / 2**20
            yield f"{count:,} | {size:.0f} MB | {megabytes:.0f} MB | {seconds(took)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="*", choices=_RECIPE_C, default=list(_RECIPE_C))
    parser.add_argument("--embeddings", default=EMBEDDINGS, help="'' for none")
    parser.add_argument("--rows", nargs="*", type=int, default=[20_000, 200_000, 1_000_000])
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    title = "F1 on test rows (targets: no worse than the recipe; on goemotions in half its time)"
    header = "set | model | micro / macro F1 | CPU time | of the recipe's | target"
    with threadpool_limits(1):
        print_table(title, header, _quality(options.sets, options.embeddings or None))
        header = "rows | file | peak memory | CPU time"
        print_table("`predict --model` on a CSV file", header, _streaming(options.rows))


if __name__ == "__main__":
    main()
