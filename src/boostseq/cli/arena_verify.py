"""`boostseq arena --verify`"""

import math
from argparse import Namespace

from boostseq.arena import rules, stored
from boostseq.arena.verification import compare
from boostseq.cli.arena_training import Pairs, retrain
from boostseq.cli.study_file import study_name
from boostseq.cli.terminal import print_table
from boostseq.errors import InputError

# Without a choice of data sets, named baselines are checked on three, and all of them on one.
_N_CHEAP_SETS = 3


def _sample(arguments: Namespace) -> Pairs:
    named = [*filter(None, [arguments.method]), *(arguments.methods or [])]
    methods = rules.baseline_names(named)
    datasets = rules.dataset_names(arguments.suite or "quick", arguments.datasets)
    if not (arguments.suite or arguments.datasets):
        datasets = datasets[: _N_CHEAP_SETS if named else 1]
    pairs: Pairs = {}
    for dataset in datasets:
        entries = stored.shipped_methods(dataset)
        pairs |= {(dataset, name): entries[name] for name in methods if name in entries}
        if absent := [name for name in methods if name not in entries]:
            print(f"{dataset}: no result is stored for {', '.join(absent)}.")
    if not pairs:
        raise InputError("There is nothing to verify.")
    return pairs


def verify(arguments: Namespace) -> int:
    pairs = _sample(arguments)
    name = study_name(arguments.name or "arena_verify")
    if not (new := retrain(name, pairs, arguments.jobs, arguments.profile)):
        raise InputError("The training did not finish, so nothing is verified.")
    checks = {pair: compare(entry, new[pair]) for pair, entry in pairs.items()}
    rows = [
        [
            *pair,
            "-" if math.isnan(check.recurring) else f"{check.recurring:.0%}",
            "-" if math.isnan(check.difference) else f"{check.difference:.4f}",
            check.measure if check.difference else "",
            "agrees" if check.agrees else "DIFFERS",
        ]
        for pair, check in checks.items()
    ]
    print()
    header = ["data set", "method", "same values", "largest change", "in", "result"]
    print_table(header, rows, [2, 3])
    n_agreeing = sum(check.agrees for check in checks.values())
    print(f"\n{n_agreeing} of {len(checks)} stored results agree with the retrained ones.")
    return 0 if n_agreeing == len(checks) else 1
