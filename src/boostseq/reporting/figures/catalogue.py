"""Every figure of a study, by the section of the report that shows it."""

import re
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

from boostseq.errors import InputError, unknown_name
from boostseq.evaluation.measures import MEASURES
from boostseq.reporting.figures.declared import KINDS, Kind
from boostseq.reporting.figures.style import StudyFigure, save
from boostseq.reporting.results import Results, shared
from boostseq.reporting.selection import EXPERIMENTS

# What an earlier run of the study may have left. Other files in the folder are the user's.
_OURS = re.compile(
    rf"(critical_difference|sweep|spread|pareto|(precision|ndcg)_at)_.+"
    rf"|(rounds|{'|'.join(EXPERIMENTS)})(_.+)?|{'|'.join(MEASURES)}"
)


def _figures_of(kind: Kind, results: Results) -> Iterator[StudyFigure]:
    module, function = kind.draw.split(".")
    draw = getattr(import_module(f"{__package__}.{module}"), function)
    draw = partial(draw, results, kind.key) if kind.key else partial(draw, results)
    if not kind.name:
        yield from draw()
    elif "{measure}" not in kind.name:
        yield StudyFigure(kind.name, kind.title, draw)
    else:
        always = kind.always_drawn(results.selection)
        for measure in dict.fromkeys([*results.selection.drawn, *results.drawable_measures]):
            name, title = kind.name.format(measure=measure), results.measure(measure).title
            figure = partial(draw, measure)
            yield StudyFigure(name, kind.title.format(measure=title), figure, name in always)


@shared
def _every_figure(results: Results) -> list[tuple[str, StudyFigure]]:
    kinds = [kind for kind in KINDS if kind.applies(results.study)]
    return [(kind.section, figure) for kind in kinds for figure in _figures_of(kind, results)]


def study_figures(results: Results) -> dict[str, list[StudyFigure]]:
    """The figures that are drawn unasked."""
    sections: dict[str, list[StudyFigure]] = {kind.section: [] for kind in KINDS}
    for section, figure in _every_figure(results):
        sections[section] += [figure] * figure.unasked
    return sections


def write_figure(results: Results, folder: Path, name: str) -> None:
    """Write any one figure that the results allow, as PNG and PDF."""
    figures = {figure.name: figure for _, figure in _every_figure(results)}
    if name not in figures:
        message = unknown_name("figure", name, figures).partition(" Choices:")[0]
        raise InputError(f"{message} The study {results.name} has: {', '.join(figures)}.")
    save(figures[name].draw, folder, name, results.names)


def write_figures(results: Results, folder: Path) -> None:
    """Write the study's figures and any asked for earlier, and remove those that it has no more."""
    figures = {figure.name: figure for _, figure in _every_figure(results)}
    for name, figure in figures.items():
        if figure.unasked or (folder / f"{name}.png").exists():
            save(figure.draw, folder, name, results.names)
    for path in [*folder.glob("*.png"), *folder.glob("*.pdf")]:
        if path.stem not in figures and _OURS.fullmatch(path.stem):
            path.unlink()
