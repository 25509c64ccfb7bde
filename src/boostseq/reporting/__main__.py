"""python -m boostseq.reporting tables|figures|report RESULTS_FOLDER FIGURES_FOLDER"""

import argparse
import sys
from pathlib import Path

from boostseq.errors import InputError
from boostseq.reporting.results import read_results


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m boostseq.reporting", description="Write a finished study's outputs again."
    )
    parser.add_argument("output", choices=["tables", "figures", "report"])
    parser.add_argument("results_folder", type=Path)
    parser.add_argument("figures_folder", type=Path)
    parser.add_argument("--only", metavar="FIGURE")
    asked = parser.parse_args(arguments)
    try:
        results = read_results(asked.results_folder)
    except InputError as error:
        sys.exit(str(error))
    # Each output imports its own libraries only.
    if asked.output == "tables":
        from boostseq.reporting.tables.catalogue import write_tables

        write_tables(results, asked.results_folder)
    elif asked.output == "figures":
        from boostseq.reporting.figures.catalogue import write_figures

        write_figures(results, asked.figures_folder)
    else:
        from boostseq.reporting.page import write_report

        write_report(results, asked.results_folder, asked.figures_folder)


if __name__ == "__main__":
    main()
