"""The figures that Snakemake knows by name."""

from typing import Any


def declared_figures(study: dict[str, Any], measures: list[dict[str, Any]]) -> list[str]:
    return ["hamming_loss", "subset_accuracy", "time"]
