"""python -m boostseq.reporting tables|figures|report|all RESULTS_FOLDER FIGURES_FOLDER"""

import argparse
import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from boostseq.errors import InputError

if TYPE_CHECKING:
    from boostseq.reporting.results import Results


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m boostseq.reporting", description="Write a finished study's outputs again."
    )
    parser.add_argument("output", choices=["tables", "figures", "report", "all"])
    parser.add_argument("results_folder", type=Path)
    parser.add_argument("figures_folder", type=Path)
    parser.add_argument("--only", metavar="NAME", help="with `figures`, draw just this figure")
    asked = parser.parse_args(arguments)
    if asked.only is not None and asked.output != "figures":
        parser.error("--only goes with `figures`.")
    try:
        from boostseq.reporting.results import read_results

        folders = asked.results_folder, asked.figures_folder
        write_outputs(asked.output, read_results(asked.results_folder), *folders, asked.only)
    except InputError as error:
        sys.exit(str(error))


def write_outputs(
    output: str, results: "Results", folder: Path, figures_folder: Path, only: str | None = None
) -> None:
    # Each output imports its own libraries only.
    if output in ("tables", "all"):
        from boostseq.reporting.tables.catalogue import write_tables

        write_tables(results, folder)
    if output in ("figures", "all"):
        from boostseq.reporting.figures.catalogue import write_figure, write_figures

        if only is None:
            write_figures(results, figures_folder)
        else:
            write_figure(results, figures_folder, only)
    if output in ("report", "all"):
        from boostseq.reporting.page import write_report

        write_report(results, folder, figures_folder)


if __name__ == "__main__":
    # Searching the libraries' objects for garbage, also at exit, took a fifth of this short life.
    gc.set_threshold(200_000)
    main()
    gc.freeze()
