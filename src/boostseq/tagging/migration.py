"""Bringing a model that an earlier release saved up to today's format and classes."""

import io
import json
from typing import Any
from zipfile import ZipFile

import numpy as np
from scipy import sparse

from boostseq.data.hashing import HashIndex, hashes_of
from boostseq.methods.shared.parts import parts_of

_SCHEMA = "schema.json"
# A saved method names its classes by module. These modules have moved since a release saved them.
_MOVED_MODULES = {
    "boostseq.methods.adapter": "boostseq.methods.shared.adapter",
    "boostseq.methods.choices": "boostseq.tuning.choices",
    "boostseq.methods.joint.distances": "boostseq.methods.shared.distances",
    "boostseq.methods.joint.distribution": "boostseq.methods.shared.distribution",
    "boostseq.methods.joint.forest": "boostseq.methods.shared.forest",
    "boostseq.methods.label_sets": "boostseq.methods.shared.label_sets",
    "boostseq.methods.scaled_rows": "boostseq.methods.shared.scaled_rows",
    "boostseq.methods.thresholds": "boostseq.tuning.thresholded",
    "boostseq.methods.tuning": "boostseq.tuning.tuned",
}
# These classes have left their module, or changed their name. Both by module and name.
_MOVED_CLASSES = {
    ("boostseq.methods.choices", "Cut"): ("boostseq.tuning.cuts", "Cut"),
    ("boostseq.methods.joint.forest", "SetForest"): ("boostseq.methods.shared.forest", "Forest"),
    ("boostseq.methods.joint.packed_forest", "PackedForest"): (
        "boostseq.methods.shared.forest",
        "Forest",
    ),
    ("boostseq.methods.joint.packed_forest", "_Trees"): (
        "boostseq.trees.extra.voting",
        "PackedTrees",
    ),
}


def present_contents(
    header: dict[str, Any], arrays: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a model's header and arrays in today's format.

    Format 1 stored no decimal marks, date orders or encoding. They stay open, so that each file to
    predict for settles them, as it did then. It listed its terms, and had no ranges of dates.
    """
    if "schema" in header:
        return header, arrays
    vocabularies = []
    for number, (column, kind, terms) in enumerate(header["vocabularies"]):
        vocabularies.append((column, kind))
        arrays = arrays | HashIndex.in_order(hashes_of(terms)).as_arrays(f"terms_{number}")
    schema = {"features": header["features"], "id_column": header["id_column"]}
    schema["embeds_as_declared"] = False  # It took the mean, whatever a sentence model declared.
    return header | {"schema": schema, "vocabularies": vocabularies, "date_ranges": []}, arrays


def _renamed(node: dict[str, Any]) -> dict[str, Any]:
    module, name = node.get("__module__"), node.get("__class__")
    if not (isinstance(module, str) and isinstance(name, str)):
        return node
    if (module, name) in _MOVED_CLASSES:
        node["__module__"], node["__class__"] = _MOVED_CLASSES[module, name]
    elif module in _MOVED_MODULES:
        node["__module__"] = _MOVED_MODULES[module]
    return node


def with_present_names(method: bytes) -> bytes:
    """Return a method in skops's format with each class under the name that it has today."""
    renamed = io.BytesIO()
    with ZipFile(io.BytesIO(method)) as old, ZipFile(renamed, "w") as new:
        schema = json.loads(old.read(_SCHEMA), object_hook=_renamed)
        new.writestr(_SCHEMA, json.dumps(schema))
        for name in old.namelist():
            if name != _SCHEMA:
                new.writestr(name, old.read(name))
    return renamed.getvalue()


def _upgrade_experts(state: dict[str, Any]) -> None:
    """Joint's forests each knew how many label sets are listed, and it had no booster."""
    state.setdefault("_booster", None)
    if "_n_listed" not in state:
        state["_n_listed"] = state["_forests"][0]._n_listed


def _upgrade_forest(state: dict[str, Any]) -> None:
    """There were two forests: one with a list of trees, and joint's, with narrow arrays."""
    from boostseq.methods.shared.forest import pack

    if "sets" in state:
        state["_members"] = sparse.csr_array(state.pop("sets"))
        state["_trees"], state["_starts"] = pack(state["_trees"])
    elif "_n_tried" in state:
        for name in ("_n_tried", "_n_listed", "n_trees"):
            del state[name]
        narrow = state["_trees"]
        # Leaves had no threshold.
        thresholds = np.zeros(len(narrow.columns), np.float32)
        thresholds[narrow.columns >= 0] = narrow.thresholds
        wide = narrow._make(array.astype(np.int32) for array in narrow)
        state["_trees"] = wide._replace(thresholds=thresholds)


def _upgrade_adaboost_seq(state: dict[str, Any]) -> None:
    """Its sigmoids had no intercepts."""
    if "slopes_" in state:
        state.setdefault("intercepts_", np.zeros(len(state["slopes_"])))


def _upgrade_linear_method(state: dict[str, Any]) -> None:
    """`C` was always a number."""
    if "n_labels_" in state and "C_" not in state:
        state["C_"] = state.get("C", 1.0) * state.get("variance", 1)


def _upgrade_scaler(state: dict[str, Any]) -> None:
    """It treated counts of words like any other sparse columns."""
    state.setdefault("_counts_words", False)


# By class, what gives its attributes their present form. Each leaves that form as it is.
_UPGRADES = {
    "boostseq.methods.boosting.adaboost_seq.AdaBoostSeq": _upgrade_adaboost_seq,
    "boostseq.methods.shared.linear_method.LinearMethod": _upgrade_linear_method,
    "boostseq.methods.joint.experts.Experts": _upgrade_experts,
    "boostseq.methods.shared.forest.Forest": _upgrade_forest,
    "boostseq.methods.shared.distances.Scaler": _upgrade_scaler,
}


def upgrade_parts(method: Any) -> None:
    """Give each part of a loaded method the attributes that its class has today."""
    for part in parts_of(method):
        for kind in type(part).__mro__:
            if upgrade := _UPGRADES.get(f"{kind.__module__}.{kind.__name__}"):
                upgrade(vars(part))
