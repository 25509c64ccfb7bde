"""The templates of the pages, in which every value is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from boostseq.reporting.names import counted

# Longer tables are cut on a page, and whole in tables/.
MOST_ROWS = 500


def page_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("boostseq.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(counted=counted, most_rows=MOST_ROWS)
    return environment
