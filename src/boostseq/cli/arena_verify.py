"""`boostseq arena --verify`"""

import math
from argparse import Namespace

from boostseq.arena import rules, speed, stored
from boostseq.arena.export import read_study_results
from boostseq.arena.stored import Entry
from boostseq.arena.verification import AMPLE, compare, is_exact
from boostseq.cli.arena_training import train
from boostseq.cli.study_file import study_name
from boostseq.cli.terminal import print_table
from boostseq.errors import InputError

_CHEAP_METHODS = ["br", "adaboost_seq", "ml_knn"]
_N_CHEAP_SETS = 3

# By data set and method.
_Pairs = dict[tuple[str, str], Entry]


def _sample(arguments: Namespace) -> _Pairs:
    named = [*filter(None, [arguments.method]), *(arguments.methods or [])]
    methods = rules.baseline_names(named or _CHEAP_METHODS)
    datasets = rules.dataset_names(arguments.suite or "quick", arguments.datasets)
    if not (arguments.suite or arguments.datasets):
        datasets = datasets[:_N_CHEAP_SETS]
    pairs: _Pairs = {}
    for dataset in datasets:
        entries = stored.shipped_methods(dataset)
        pairs |= {(dataset, name): entries[name] for name in methods if name in entries}
        if absent := [name for name in methods if name not in entries]:
            print(f"{dataset}: no result is stored for {', '.join(absent)}.")
    if not pairs:
        raise InputError("There is nothing to verify.")
    return pairs


def _retrain(pairs: _Pairs, name: str, factor: float, arguments: Namespace) -> _Pairs:
    reference = arguments.reference_seconds or speed.remembered_reference()
    datasets = list(dict.fromkeys(dataset for dataset, _ in pairs))
    settings = {method: rules.baseline_settings(method) for _, method in pairs}
    study = rules.make_study(datasets, settings, factor * speed.budget_factor(reference))
    for entry in study["datasets"]:
        entry["methods"] = [method for dataset, method in pairs if dataset == entry["name"]]
    if not (folder := train(name, study, arguments.jobs, arguments.profile)):
        raise InputError("The training did not finish, so nothing is verified.")
    results = read_study_results(folder, reference)
    return {(dataset, method): results[dataset]["methods"][method] for dataset, method in pairs}


def verify(arguments: Namespace) -> int:
    pairs, name = _sample(arguments), study_name(arguments.name or "arena_verify")
    new: _Pairs = {}
    for exact, suffix, factor in ((True, "exact", AMPLE), (False, "cut_short", 1)):
        if part := {pair: entry for pair, entry in pairs.items() if is_exact(entry) == exact}:
            new |= _retrain(part, f"{name}_{suffix}", factor, arguments)
    checks = {pair: compare(entry, new[pair]) for pair, entry in pairs.items()}
    rows = [
        [
            *(*pair, "exactly" if is_exact(pairs[pair]) else "roughly"),
            "-" if math.isnan(check.difference) else f"{check.difference:.4f}",
            *(check.measure if check.difference else "", "agrees" if check.agrees else "DIFFERS"),
        ]
        for pair, check in checks.items()
    ]
    print()
    print_table(["data set", "method", "should recur", "largest change", "in", "result"], rows, [3])
    n_agreeing = sum(check.agrees for check in checks.values())
    print(f"\n{n_agreeing} of {len(checks)} stored results agree with the retrained ones.")
    return 0 if n_agreeing == len(checks) else 1
