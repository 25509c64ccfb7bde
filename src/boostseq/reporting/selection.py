"""Which measures a study puts forward. The Snakefile reads this, so it imports no library."""

from collections.abc import Sequence
from typing import Any, NamedTuple

HEADLINE_MEASURES = ("hamming_loss", "subset_accuracy", "example_f1")
# The study keys that repeat every fit at several levels, with the title of their axis.
EXPERIMENTS = {
    "training_fraction": "Share of the training rows",
    "label_noise": "Share of training labels flipped",
    "preprocess": "Preprocessing",
}
_DRAWN = (
    *("hamming_loss", "subset_accuracy", "relative_hamming_loss", "example_f1"),
    *("one_error", "coverage", "ranking_loss", "average_precision"),
)
_MOST_PANEL_ROWS = 4


class Selection(NamedTuple):
    """Of the `held` measures of predictions, the `headline` ones decide the overall order.

    The `drawn` ones get a figure unasked, and the `plotted` ones go against time and settings.
    """

    held: Sequence[str]
    headline: Sequence[str]
    drawn: Sequence[str]
    plotted: Sequence[str]


def select_measures(study: dict[str, Any], held: Sequence[str]) -> Selection:
    """The study's own measures, if it names any, and otherwise those of the talk."""
    if study.get("arena"):  # A panel for each of its data sets is slow to draw, and hard to read.
        return Selection(held, held, (), ())
    if study.get("measures"):
        return Selection(held, held, held, held[:_MOST_PANEL_ROWS])
    return Selection(held, HEADLINE_MEASURES, _DRAWN, HEADLINE_MEASURES[:2])
