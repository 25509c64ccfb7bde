"""Import paths of earlier releases, forwarded to where their names live now."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# A released module, and the modules that hold its names today. Both count from `boostseq.`.
_TABLE = {
    "compilation": "kernels.compilation",
    "data.column_lookup": "data.columns.lookup data.names",
    "data.remote_files": "data.catalogue",
    "experiment.adapter": "methods.adapter",
    "experiment.machine": "experiment.jobs.machine",
    "experiment.plan": "experiment.planning.plan",
    "experiment.variants": "experiment.study.variants",
    "lanes": "kernels.vectors",
    "methods.extensions": "methods.joint",
    "methods.extensions.joint": "methods.joint.joint",
}
MOVED = {
    f"boostseq.{old}": [f"boostseq.{name}" for name in new.split()] for old, new in _TABLE.items()
}


class _Forwarder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        for home in reversed(MOVED[module.__name__]):
            names: dict[str, Any] = vars(import_module(home))
            vars(module).update({key: names[key] for key in names if not key.startswith("__")})


def forward_released_paths() -> None:
    sys.meta_path.append(_Forwarder())
