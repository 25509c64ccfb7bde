"""The commands and their flags. Nothing heavy is imported, so that `--help` is instant."""

import argparse
import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from boostseq import __version__
from boostseq.data.file_types import FORMATS, names_file
from boostseq.errors import InputError
from boostseq.experiment.bundle import bundled_studies

QUICK_METHODS = ["joint", "adaboost_seq", "adaboost_mh", "br", "cc", "lp", "ml_knn"]
TEXT_METHODS = ["linear_svm", "br", "cc", "adaboost_mh", "adaboost_seq"]
_DATA_HELP = "a data file, or a name from `boostseq datasets`"
_METHOD_HELP = (
    "a name from `boostseq methods`, or a class's import path; default: one that suits the data"
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


class _Names(argparse.Action):
    """Takes `a b c`, `a,b,c` and `a, b, c` alike. A flag that is repeated adds to its list."""

    def __call__(self, parser: Any, namespace: Any, words: Any, flag: Any = None) -> None:
        if len(words) == 1 and not (self.dest == "labels" and names_file(words[0])):
            words = next(csv.reader(words[0].splitlines() or [""], skipinitialspace=True))
        names = [name for word in words if (name := word.removesuffix(","))]
        setattr(namespace, self.dest, [*(getattr(namespace, self.dest) or []), *names])


def _at_least(minimum: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {minimum} or more")
        return int(text)

    return whole_number


_NAMES: dict[str, Any] = {"nargs": "+", "action": _Names, "metavar": "NAME"}
# Keywords of `load_dataset`; the flag for header_row is --header-row.
_COLUMN_OPTIONS: dict[str, dict[str, Any]] = {
    "labels": {**_NAMES, "help": "the label columns, or a file of labels, or Mulan's XML file"},
    "first_labels": {
        "type": _at_least(1),
        "metavar": "N",
        "help": "the first N columns are labels",
    },
    "last_labels": {"type": _at_least(1), "metavar": "N", "help": "the last N columns are labels"},
    "tags": {
        "action": "append",
        "metavar": "NAME",
        "help": "a column of tags such as rock;pop (repeat the flag for several columns)",
    },
    "id_column": {"metavar": "NAME", "help": "the column that names the rows"},
    "ignore_columns": {**_NAMES, "help": "columns to leave out"},
    "keep_columns": {**_NAMES, "help": "columns to use although they look like IDs or timestamps"},
    "nominal_columns": {**_NAMES, "help": "columns whose numbers are codes of categories"},
    "text_columns": {**_NAMES, "help": "columns to read as text; default: those with sentences"},
    "embeddings": {
        "metavar": "MODEL",
        "help": "also encode the texts with this sentence model, such as Xenova/all-MiniLM-L6-v2",
    },
    "keep_na_columns": {**_NAMES, "help": "columns in which NA or null is a category"},
    "unknown_labels": {
        "choices": ["refuse", "drop", "mask"],
        "help": "if a label is unknown: refuse the file, drop the row, or use its known labels",
    },
    "weight_column": {"metavar": "NAME", "help": "a column that says how much each row counts"},
    "group_column": {"metavar": "NAME", "help": "a column of groups; each stays in one fold"},
    "time_column": {
        "metavar": "NAME",
        "help": "a column of times; each fold trains on earlier rows and tests on later ones",
    },
    "fold_column": {"metavar": "NAME", "help": "a column that gives each row's fold"},
    "group_copies": {
        "action": argparse.BooleanOptionalAction,
        "help": "whether copies of a row stay in one fold; by default they do",
    },
}
_FORMAT_OPTIONS: dict[str, dict[str, Any]] = {
    "format": {"help": "one of " + ", ".join(FORMATS)},
    "encoding": {"help": "the text encoding, such as cp1250"},
    "separator": {"metavar": "SIGN", "help": "what separates cells: a character, tab or space"},
    "decimal": {"metavar": "SIGN", "help": "the decimal mark, a point or a comma"},
    "header_row": {
        "type": _at_least(0),
        "metavar": "N",
        "help": "the header's line, counted from 1; give 0 if there is no header",
    },
    "sheet": {"metavar": "NAME", "help": "the sheet to read from a workbook"},
    "tag_separator": {"metavar": "SIGN", "help": "what separates tags: a character, tab or space"},
}


def load_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `load_dataset` that the command line gives."""
    keywords = ["test_path", *_COLUMN_OPTIONS, *_FORMAT_OPTIONS]
    options = {key: value for key in keywords if (value := vars(arguments).get(key)) is not None}
    match options.get("labels"):
        case [path] if names_file(path):
            options["labels"] = path
    match options.get("tags"):
        case [name]:
            options["tags"] = name
    return options


def _add_load_options(command: argparse.ArgumentParser) -> None:
    groups = {"columns": _COLUMN_OPTIONS, "format (usually detected)": _FORMAT_OPTIONS}
    for title, options in groups.items():
        group = command.add_argument_group(title)
        for keyword, details in options.items():
            group.add_argument("--" + keyword.replace("_", "-"), **details)


def _add_data(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", metavar="FILE", help=_DATA_HELP)
    command.add_argument(
        "--test", dest="test_path", metavar="FILE", help="a file with the test rows"
    )
    _add_load_options(command)


def _add_memory_limit(command: argparse.ArgumentParser) -> None:
    explanation = "the megabytes that one fit may use; default: three quarters of the memory"
    command.add_argument("--memory-limit", type=_at_least(1), metavar="MB", help=explanation)


def _add_csv_output(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="the CSV file; default: standard output")
    add("--force", action="store_true", help="replace that file, even if boostseq did not write it")


def _add_study(command: argparse.ArgumentParser) -> None:
    bundled = ", ".join(bundled_studies())
    command.add_argument("study", metavar="STUDY", help=f"a YAML file, or one of: {bundled}")


def _describe(command: argparse.ArgumentParser) -> None:
    _add_data(command)
    command.add_argument(
        "--figures", type=Path, metavar="FOLDER", help="where the plots go; default: figures/NAME"
    )


def _compare(command: argparse.ArgumentParser) -> None:
    _add_data(command)
    add = command.add_argument
    usual = " ".join(QUICK_METHODS)
    for_text = " ".join(TEXT_METHODS)
    add(
        "--methods",
        **_NAMES,
        help=f"the methods to compare; default: {usual}; for text: {for_text}",
    )
    add("--name", help="the study's name; default: the file's name")
    add(
        "--folds",
        type=_at_least(2),
        metavar="N",
        help="the number of folds; default: 5, or one 80/20 split for over 10,000 rows",
    )
    add(
        "--repeats",
        type=_at_least(1),
        default=1,
        metavar="N",
        help="how often to repeat the split; default: 1",
    )
    add("--seed", type=_at_least(0), default=0, metavar="N", help="the random seed; default: 0")
    add(
        "--time-limit",
        type=_at_least(1),
        default=600,
        metavar="S",
        help="the seconds that one fit may take; default: 600",
    )
    add("-j", "--jobs", type=_at_least(1), metavar="N", help="cores to use; default: all")
    add("--no-tune", dest="tune", action="store_false", help="keep each method's default settings")
    add("--verbose", action="store_true", help="show all of Snakemake's output")
    _add_memory_limit(command)


def _run(command: argparse.ArgumentParser) -> None:
    _add_study(command)
    command.add_argument(
        "flags",
        nargs=argparse.REMAINDER,
        default=[],
        help="passed on to Snakemake, such as -j4, -k, --dry-run, --verbose or --profile slurm",
    ).required = False


def _add_method(command: argparse.ArgumentParser, explanation: str) -> None:
    add = command.add_argument
    add("--method", metavar="NAME", help=explanation)
    add(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="the method's settings, such as C=10",
    )
    add("--study", type=Path, metavar="FILE", help="take the method's settings from this study")
    add(
        "--seed", type=_at_least(0), metavar="N", help="the random seed; default: the study's, or 0"
    )
    _add_memory_limit(command)


def _fit(command: argparse.ArgumentParser) -> None:
    _add_data(command)
    add = command.add_argument
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="FILE",
        help="where to save the model, such as model.boostseq",
    )
    _add_method(command, _METHOD_HELP)
    add(
        "--measure",
        default="micro_f1",
        metavar="NAME",
        help="the measure to tune for; default: micro_f1",
    )
    add(
        "--precision",
        type=float,
        metavar="P",
        help="set each label's threshold to reach this precision, such as 0.9",
    )
    add("--validation", metavar="FILE", help="tune on these rows, in place of held-out ones")
    add(
        "--no-tune",
        dest="tune",
        action="store_false",
        help="keep the method's settings, and choose only the thresholds",
    )
    add(
        "--budget",
        type=float,
        metavar="S",
        help="try to finish within S CPU seconds; default: no limit",
    )
    _add_all_labels(command)


def _add_all_labels(command: argparse.ArgumentParser) -> None:
    explanation = "print a line for every label, however many there are"
    command.add_argument("--all-labels", action="store_true", help=explanation)


def _evaluate(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--model", type=Path, required=True, metavar="FILE", help="a model that `fit` saved")
    add("--input", required=True, metavar="FILE", help="rows with their true labels")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the web page to write; default: MODEL.html",
    )
    add("--force", action="store_true", help="replace that file, even if boostseq did not write it")
    add("--measure", metavar="NAME", help="use the thresholds that suit this measure")
    add("--precision", type=float, metavar="P", help="use thresholds that aim at this precision")
    add("--trust", **_NAMES, help="classes of your own that the model may load")
    _add_all_labels(command)
    _add_load_options(command)


def _audit(command: argparse.ArgumentParser) -> None:
    _add_data(command)
    _add_csv_output(command)
    explanation = "list the N most doubtful labels; default: all that are probably wrong"
    command.add_argument("--top", type=_at_least(1), metavar="N", help=explanation)
    _add_method(command, _METHOD_HELP)


def _predict(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    source = command.add_mutually_exclusive_group(required=True).add_argument
    source("--model", type=Path, metavar="FILE", help="a model that `boostseq fit` saved")
    source(
        "--train", metavar="FILE", help="fit --method on this file or data set, and save no model"
    )
    add("--input", required=True, metavar="FILE", help="the rows to predict for; - reads a pipe")
    explanation = "with --model: list the N words or features behind each label; default: 5"
    add("--explain", nargs="?", const=5, type=_at_least(1), metavar="N", help=explanation)
    add("--trust", **_NAMES, help="with --model: classes of your own that the model may load")
    _add_method(command, "with --train: a name from `boostseq methods`, or a class's import path")
    add("--tune", action="store_true", help="with --train: tune the method's settings")
    add("--measure", metavar="NAME", help="use the thresholds that suit this measure")
    add(
        "--precision",
        type=float,
        metavar="P",
        help="with --model: set each label's threshold to reach this precision",
    )
    add(
        "--top",
        type=_at_least(1),
        metavar="N",
        help="with --model: list each row's N most probable labels",
    )
    add(
        "--confidence",
        action="store_true",
        help="with --model: add the probability that all of a row's labels are right",
    )
    kinds = ["sets", "tags", "scores", "probabilities", "rankings"]
    add(
        "--write",
        choices=kinds,
        default="sets",
        help="what to write; default: sets, which is a 0/1 column per label",
    )
    _add_csv_output(command)
    _add_load_options(command)


def _folds(command: argparse.ArgumentParser) -> None:
    _add_study(command)
    _add_csv_output(command)
    add = command.add_argument
    add("--arff", type=Path, metavar="FOLDER", help="also write each fold's rows as ARFF files")


def _debug(command: argparse.ArgumentParser) -> None:
    _add_study(command)
    add = command.add_argument
    add("--method", required=True, metavar="NAME", help="a method or variant of the study")
    add("--dataset", metavar="NAME", help="the data set; default: the method's first")
    add(
        "--fold",
        type=_at_least(0),
        default=0,
        metavar="N",
        help="the fold, counted from 0; default: 0",
    )


def _archive(command: argparse.ArgumentParser) -> None:
    _add_study(command)
    command.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the zip to write; default: the study's name and .zip",
    )
    command.add_argument(
        "--include",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="also pack these files, such as a helper that a measure imports",
    )


def _add_arena_choice(command: argparse.ArgumentParser, suite: str) -> None:
    add = command.add_argument
    add(
        "--suite",
        choices=["quick", "full"],
        help=f"the 20 smaller data sets, or all 40; default: {suite}",
    )
    add("--datasets", **_NAMES, help="only these data sets")
    add("-j", "--jobs", type=_at_least(1), metavar="N", help="cores to use; default: all")


def _arena(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "method",
        nargs="?",
        metavar="METHOD",
        help="the method to rank, such as my_file.MyMethod; default: print the leaderboard",
    )
    _add_arena_choice(command, "quick")
    add("--name", help="write to results/NAME; default: arena, or arena_METHOD")
    add("--tune", metavar="YAML", help="how to tune METHOD, such as '{grid: {k: [5, 10]}}'")
    add("--study", type=Path, metavar="FILE", help="take METHOD's settings from this study")
    add("--profile", metavar="NAME", help="the Snakemake profile to train with, such as slurm")
    add("--show", metavar="BASELINE", help="without METHOD: treat this baseline as your method")
    add("--report", action="store_true", help="without METHOD: also write figures and tables")
    add("--verify", action="store_true", help="check stored results by training them again")
    add("--methods", **_NAMES, help="with --verify: the baselines to check")


def _baselines(command: argparse.ArgumentParser) -> None:
    _add_arena_choice(command, "full")
    add = command.add_argument
    add("--methods", **_NAMES, help="only these baselines")
    add("--skip", **_NAMES, help="leave out these baselines")
    add("--replace", action="store_true", help="also train those that are stored already")
    add("-n", "--dry-run", action="store_true", help="only list what is to be trained")


def _methods(command: argparse.ArgumentParser) -> None:
    command.add_argument("name", nargs="?", metavar="NAME", help="show this method's settings")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="boostseq", description="Train and compare multi-label classifiers.")
    parser.add_argument("--version", action="version", version=f"boostseq {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    _describe(command("describe", "Show a data set's statistics, warnings and plots."))
    _compare(command("compare", "Tune and rank methods on a data set, and write a report."))
    _run(command("run", "Run a study with Snakemake, in the current folder."))
    _fit(command("fit", "Tune and fit a model, print its held-out quality, and save it."))
    _predict(command("predict", "Write the predictions of a saved or a new model as CSV."))
    _evaluate(command("evaluate", "Judge a saved model on labelled rows, and write a web page."))
    _audit(command("audit", "List the given labels that are most likely wrong or missing."))
    _folds(command("folds", "Export a study's folds as CSV, for use in another tool."))
    _debug(command("debug", "Run one fold of a study in the foreground, and store nothing."))
    _archive(command("archive", "Pack a finished study into a zip file, without its data."))
    _arena(command("arena", "Train your method, and rank it among stored, tuned baselines."))
    _baselines(command("baselines", "Train the arena's baselines, and store them in the package."))
    _methods(command("methods", "List the methods, or explain one."))
    command("datasets", "List the data sets that load by name.")
    return parser
