"""Where the workflow's files are: in the checkout, or inside the installed package."""

import os
from pathlib import Path

from boostseq.errors import InputError

_PACKAGE = Path(__file__).parent.parent


def require_posix() -> None:
    if os.name != "posix":
        raise InputError(
            "Studies need a POSIX system, such as Linux or macOS. On Windows, run boostseq under "
            "WSL: https://learn.microsoft.com/windows/wsl/install"
        )


def workflow_root() -> Path:
    """Return the folder that holds the Snakefile, config.yaml and workflow/."""
    bundled = _PACKAGE / "bundled"
    return bundled if (bundled / "Snakefile").is_file() else _PACKAGE.parent.parent


def bundled_studies() -> dict[str, Path]:
    """Return the ready-made study files by name."""
    root = workflow_root()
    studies = {path.stem: path for path in sorted((root / "workflow" / "studies").glob("*.yaml"))}
    return {"seminar": root / "config.yaml", **studies}
