"""Train a batch of folds.

The fits run in a child process, so that a crash or the time limit costs one method only. This
process records why the child ended, and starts another for the rest of the batch.
"""

import math
import os
import signal
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from boostseq.data.dataset import Dataset
from boostseq.data.folds import Fold, open_folds
from boostseq.data.prepared import open_dataset
from boostseq.errors import InputError, MemoryLimitError, MemoryLimitWarning, describe_error
from boostseq.experiment.jobs.one_fold import train_fold
from boostseq.experiment.jobs.recorder import Recorder
from boostseq.experiment.jobs.watchdog import Ending, Watchdog
from boostseq.experiment.keys import code_hash, outside_code
from boostseq.experiment.layout import allow_imports_from, require_unchanged
from boostseq.experiment.limits import Gap
from boostseq.experiment.recipe import build
from boostseq.experiment.short_process import collect_as_usual, collect_seldom
from boostseq.experiment.specs import RunFolder, Task, Training
from boostseq.experiment.store import dependencies, predictions
from boostseq.experiment.store.predictions import FoldRecord
from boostseq.methods.shared.memory import LIMIT_VARIABLE

# A warm-up fits about so many rows, and may pass the time limit by so much, for its imports.
_WARM_UP_ROWS = 60
_IMPORT_SECONDS = 10

_open_dataset = lru_cache(maxsize=1)(open_dataset)
_open_folds = lru_cache(maxsize=1)(open_folds)


class _Report(NamedTuple):
    """The child's news: the step that it is at, and what stopped it there, if anything."""

    step: int
    status: str = "crashed"
    cause: str = ""


@dataclass
class _Child:
    job: Training
    steps: list[tuple[Task, int]]
    watchdog: Watchdog
    recorder: Recorder
    may_get_more_memory: bool
    checked: set[str] = field(default_factory=set)
    warm: set[str] = field(default_factory=set)

    def _warm_up(self, task: Task, data: Dataset, rows: Fold, limit: float | None) -> None:
        """Import the method and fit it briefly, so that no fold's time includes first-time work."""
        model, _ = build([task.recipe.model, task.recipe.condition.preprocess])
        settings = getattr(model, "warm_up_settings", {})
        if settings is None:
            return
        brief = replace(task.recipe, model=task.recipe.model | settings)
        train, test = (part[:: len(part) // _WARM_UP_ROWS + 1] for part in rows)
        timed = partial(self.watchdog.timed, limit=limit and limit + _IMPORT_SECONDS)
        with suppress(Exception):  # Only the real fit says whether the method works.
            train_fold(brief, data, Fold(train, test), 0, timed)

    def _fit(self, task: Task, fold: int) -> tuple[FoldRecord, dict[str, Any]]:
        data = _open_dataset(task.files.prepared)
        if "class" not in task.recipe.model:
            from boostseq.experiment.jobs.external import external_fold

            return external_fold(task, data, fold)
        rows = _open_folds(task.files.folds)[fold]
        limit = self.job.limits.of(task.key).time
        if task.code not in self.warm:
            collect_seldom()
            self._warm_up(task, data, rows, limit)
            collect_as_usual()
            self.warm.add(task.code)
        return train_fold(task.recipe, data, rows, fold, partial(self.watchdog.timed, limit=limit))

    def _store(self, task: Task, fold: int, record: FoldRecord, arrays: dict[str, Any]) -> None:
        require_unchanged(task.stamps)
        if task.key not in self.checked:
            with self.recorder.paused():
                _require_planned_code(self.job, task)
            self.checked.add(task.key)
        dependencies.save_record(task.key, self.recorder.dependencies())
        predictions.FORMAT.save(predictions.fold_path(task.key, fold), record, **arrays)

    def _step(self, task: Task, fold: int) -> tuple[str, str] | None:
        """Train and store a fold, or return the status and the cause of what prevented it."""
        try:
            record, arrays = self._fit(task, fold)
        except MemoryLimitError as error:
            return "out_of_memory", str(error)
        except (Exception, SystemExit) as error:  # A user's class may raise anything.
            traceback.print_exc()
            return "failed", describe_error(error)
        # A result must not depend on how little memory our own estimate asked the cluster for.
        for warning in record["warnings"]:
            if self.may_get_more_memory and warning.startswith(MemoryLimitWarning.__name__):
                return "out_of_memory", warning
        try:
            self._store(task, fold, record, arrays)
        except InputError as error:
            return "not_stored", str(error)
        limit = self.job.limits.of(task.key).time or math.inf
        is_slow = record.get("seconds", {}).get("fit", 0) > limit
        return ("timed_out", "") if is_slow else None

    def run(self) -> None:
        self.recorder.start(announce=self.watchdog.add_note)
        for step, (task, fold) in enumerate(self.steps):
            # Another job may have met a gap in another fold in the meantime.
            if _is_open(self.job, task):
                self.watchdog.send(_Report(step))
                print(f"{task.title}, fold {fold}", flush=True)
                if stop := self._step(task, fold):
                    self.watchdog.send(_Report(step, *stop))
                    return
        self.watchdog.send(_Report(len(self.steps), "done"))


def _require_planned_code(job: Training, task: Task) -> None:
    """Refuse to put a fold beside those of other code, or under the key of other code."""
    surroundings = dependencies.Surroundings(job.import_folders, job.measures)
    if change := dependencies.first_change(task.key, surroundings):
        raise InputError(f"{change} changed after the run started. Run again.")
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("boostseq.")]
    is_edited = any(RunFolder.current().has_changed(str(module.__file__)) for module in modules)
    if is_edited and code_hash(task.recipe) != task.code:
        raise InputError(f"{task.title}: the source changed during the run. Run again.")


def _process_of(task: Task) -> tuple[str, set[str]] | None:
    """Built-in methods share a process. Any other gets its own, and so a record of its own."""
    paths = outside_code(task.recipe)
    return (task.entry, paths) if paths else None


def _is_open(job: Training, task: Task) -> bool:
    has_failed = task.key in RunFolder.current().errors("fit")
    return not has_failed and not predictions.limit_passed(task.key, job.limits)


def _pending(job: Training) -> list[tuple[Task, int]]:
    """The folds left, which are fewer after a retry. A forced job replaces older files."""
    started = RunFolder.current().specs_file.stat().st_mtime_ns
    steps = []
    for task in job.tasks:
        for path in predictions.files_of(task.key, 0) + [
            predictions.fold_path(task.key, fold) for fold in task.folds
        ]:
            if job.retrain and path.exists() and path.stat().st_mtime_ns < started:
                path.unlink(missing_ok=True)
        steps += [(task, f) for f in predictions.missing_folds(task.key, task.folds, job.limits)]
    return steps


def _crash(status: int | None) -> str:
    if status is None or status >= 0:
        return f"the process exited with status {status}"
    name = signal.Signals(-status).name
    if name == "SIGKILL":
        return "the process was ended by SIGKILL, most likely for memory"
    return f"the process was ended by {name}"


def _may_get_more_memory(job: Training, is_final: bool) -> bool:
    """A retry asks for more memory, which is of no use under the study's own limit."""
    return not is_final and not job.limits.memory


def _settle(job: Training, task: Task, fold: int, ending: Ending, is_final: bool) -> Gap | None:
    """Return the limit that ended the child, or record its failure, or raise if the job fails."""
    report: _Report = ending.message
    if ending.timed_out or report.status == "timed_out":
        gap = job.limits.of(task.key).timed_out
    elif report.status == "out_of_memory" and not _may_get_more_memory(job, is_final):
        gap = Gap(report.status, report.cause)
    else:
        cause = f"in fold {fold}: {report.cause or _crash(ending.status)}"
        if report.status == "not_stored" or not (is_final and job.keep_going):
            raise InputError(f"{task.title} failed {cause}")
        RunFolder.current().record_error("fit", task.key, f"It failed {cause}")
        return None
    print(f"{task.title}, fold {fold}: {gap.reason}", flush=True)
    return gap


def _train(job: Training, steps: list[tuple[Task, int]], is_final: bool) -> None:
    """Train `steps` in one child, and in another after each method that ends one."""
    has_limit = bool(job.limits.time or job.limits.own_times)
    while steps:
        watchdog = Watchdog()
        recorder = Recorder(job.import_folders, follows_files=bool(_process_of(steps[0][0])))
        child = _Child(job, steps, watchdog, recorder, _may_get_more_memory(job, is_final))
        ending = watchdog.run(child.run, has_limit)
        if ending.message is None:
            raise InputError(f"Training {job.title} did not start: {_crash(ending.status)}.")
        if ending.message.status == "done":
            return
        task, fold = steps[ending.message.step]
        if gap := _settle(job, task, fold, ending, is_final):
            # A gap is a result too, and an edit to what led to it tries again.
            for use in watchdog.notes:
                recorder.add(use)
            dependencies.save_record(task.key, recorder.dependencies())
            predictions.record_limit_passed(task.key, gap, job.limits)
        steps = [step for step in steps[ending.message.step :] if step[0].key != task.key]


def run(job: Training, attempt: int = 1) -> None:
    allow_imports_from(job.import_folders)
    if job.limits.memory:
        os.environ[LIMIT_VARIABLE] = str(job.limits.memory)
    for _, steps in groupby(_pending(job), key=lambda step: _process_of(step[0])):
        _train(job, list(steps), is_final=attempt >= job.attempts)
    Path(job.receipt).touch()
