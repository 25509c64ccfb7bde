"""The logger `boostseq`, which hands Snakemake's events to `boostseq.cli.console`.

Every Snakemake in the environment imports this, before a Snakefile can choose its own copy of
boostseq. So boostseq is not imported here until it is needed.
"""

import argparse
import logging
import sys
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase


def _broken_study() -> str | None:
    """Snakemake reads the study first, and answers broken YAML with a traceback and no line."""
    from boostseq.errors import InputError
    from boostseq.experiment.study.yaml_files import read_yaml

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", default=[], type=Path)
    try:
        for path in parser.parse_known_args()[0].configfile:
            if not isinstance(read_yaml(path), dict):
                return f"{path}: a study needs the keys datasets and methods."
    except InputError as error:
        return str(error)
    return None


class LogHandler(LogHandlerBase):
    writes_to_file = has_formatter = needs_rulegraph = False
    has_filter = True

    def __post_init__(self) -> None:
        # The Snakefile sets this. Until then, records wait.
        self.console: Any = None
        self._waiting: list[logging.LogRecord] = []

    @property
    def writes_to_stream(self) -> bool:
        """If not, Snakemake prints all of its own output."""
        asked = self.common_settings
        return not (asked.verbose or asked.printshellcmds or asked.debug_dag)

    def emit(self, record: logging.LogRecord) -> None:
        self._waiting.append(record)
        while self.console and self._waiting:
            self.console.hear(self._waiting.pop(0))

    def close(self) -> None:
        waiting, console, self._waiting, self.console = self._waiting, self.console, [], None
        if console:
            for record in waiting:
                console.hear(record)
            console.finish()
        elif self.writes_to_stream:
            problems = [record for record in waiting if record.levelno >= logging.WARNING]
            cause = _broken_study() if problems else None
            for line in [f"Error: {cause}"] if cause else map(self.format, problems):
                print(line, file=sys.stderr)
        super().close()
