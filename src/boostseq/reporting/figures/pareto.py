"""A measure against time, with the Pareto front."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from boostseq.evaluation.measures import Measure
from boostseq.reporting.figures import sheet, style
from boostseq.reporting.figures.families import (
    addition_notes,
    family_legend,
    family_look,
    method_families,
    method_labels,
)
from boostseq.reporting.figures.measures import SHORTEST_TIME
from boostseq.reporting.names import shorten
from boostseq.reporting.ranks import ALL_SETS, direction, front_on, pareto_front, ranks_by_scope
from boostseq.reporting.results import Results

# Where a name may stand: its offset from the point, and the corner of the text that lies there.
_PLACES = [
    ((4, 0), "left", "center"),
    ((-4, 0), "right", "center"),
    ((-3, 2), "right", "bottom"),
    ((-3, -2), "right", "top"),
    ((0, 4), "center", "bottom"),
    ((0, -4), "center", "top"),
    ((3, 2), "left", "bottom"),
    ((3, -2), "left", "top"),
]
_FRONT: dict[str, Any] = {"color": style.GREY, "linewidth": 0.8}
_SHARES = {"left": 0, "bottom": 0, "center": 0.5, "right": 1, "top": 1}


def pareto_figure(results: Results, measure: str) -> Figure:
    """A panel per data set. The front is named first, then other methods where there is room."""
    datasets, families = results.dataset_names, method_families(results)
    n_rows, n_columns = style.panel_shape(len(datasets), 3)
    entry = results.measure(measure)
    fit = "search, fit" if "search_seconds" in results.measures else "fit"
    figure, cells = sheet.sheet(
        *(style.WIDTH if n_columns > 1 else 4.8, [2.0] * n_rows, n_columns),
        left=sheet.TICKS_WIDTH + sheet.LABEL_HEIGHT,
        between=sheet.TICKS_WIDTH,
        legend=[*family_legend(families), Line2D([], [], label="Pareto front", **_FRONT)],
        label=f"CPU seconds per fold, {fit} and prediction (log scale)",
        notes=addition_notes(results),
    )
    seconds, means = results.means("time").clip(lower=SHORTEST_TIME), results.means(measure)
    y_label = f"{shorten(entry.title, 24)} ({direction(entry)})"
    for number, (dataset, place) in enumerate(zip(datasets, cells, strict=False)):
        title = shorten(dataset, 90 // max(n_columns, 2))
        axes = sheet.panel(figure, place, title, "" if number % n_columns else y_label)
        front = front_on(results, measure, dataset)
        points = pd.DataFrame({"x": seconds.loc[dataset], "y": means.loc[dataset]})
        _draw_points(results, axes, points, front)
    return figure


def rank_figure(results: Results, _: str) -> Figure:
    """A panel per headline measure, of the mean rank against the median time over data sets."""
    measures = results.selection.headline
    n_rows, n_columns = style.panel_shape(len(measures), 2)
    legend = family_legend(method_families(results))
    figure, cells = sheet.sheet(
        *(style.WIDTH, [2.4] * n_rows, n_columns),
        left=sheet.TICKS_WIDTH + sheet.LABEL_HEIGHT,
        between=sheet.TICKS_WIDTH,
        legend=[*legend, Line2D([], [], label="Pareto front", **_FRONT)],
        label="Median CPU seconds per fold: search, fit and prediction (log scale)",
    )
    seconds = results.means("time").median().clip(lower=SHORTEST_TIME)
    for number, (measure, place) in enumerate(zip(measures, cells, strict=False)):
        y_label = "" if number % n_columns else "Mean rank (lower is better)"
        axes = sheet.panel(figure, place, results.measure(measure).title, y_label)
        ranks = ranks_by_scope(results, measure)[ALL_SETS].mean()
        front = pareto_front(seconds, ranks, Measure("Mean rank", False, "custom"))
        _draw_points(results, axes, pd.DataFrame({"x": seconds, "y": ranks}), front)
    return figure


def _draw_points(results: Results, axes: Axes, points: pd.DataFrame, front: list[str]) -> None:
    points = points[np.isfinite(points).all(axis=1)]
    front = [method for method in front if method in points.index]
    axes.step(*points.loc[front].to_numpy().T, where="post", **_FRONT)
    for family, own in points.groupby(method_families(results)):
        colour, marker, _ = family_look(family)
        axes.plot(*own.to_numpy().T, color=colour, marker=marker, linestyle="")
    style.log_x(axes, [*points["x"] / 2, *points["x"] * 2], 5)
    style.few_ticks(axes.yaxis, 6)
    axes.margins(y=0.12)
    _name_points(axes, points, front, method_labels(results))


def _name_points(
    axes: Axes, points: pd.DataFrame, front: list[str], labels: dict[str, str]
) -> None:
    axes.autoscale_view()
    pixels = axes.figure.dpi / 72
    centres = dict(zip(points.index, axes.transData.transform(points.to_numpy()), strict=True))
    # Keeping well clear of the other points leaves no doubt which point a name belongs to.
    markers = {name: Bbox(np.array([at, at])).padded(3.5 * pixels) for name, at in centres.items()}
    taken = []
    for before, after in pairwise(centres[name] for name in front):
        turn = [after[0], before[1]]
        taken += [
            Bbox(np.sort(ends, axis=0)).padded(0.1) for ends in ([before, turn], [turn, after])
        ]
    for method in [*front, *points.index.difference(front, sort=False)]:
        others = [marker for name, marker in markers.items() if name != method]
        colour, points_high = ("black", 6) if method in front else (style.GREY, 5.5)
        name = shorten(labels[method], 24)
        size = np.array([72 * sheet.text_width([name], points_high), points_high]) * pixels
        for offset, horizontal, vertical in _PLACES:
            anchor = np.array([_SHARES[horizontal], _SHARES[vertical]])
            corner = centres[method] + np.array(offset) * pixels - anchor * size
            box = Bbox(np.array([corner, corner + size]))
            inside = all(axes.bbox.contains(*point) for point in box.get_points())
            if inside and not box.count_overlaps(taken + others):
                at, align = tuple(points.loc[method]), {"ha": horizontal, "va": vertical}
                look: dict[str, Any] = {"size": points_high, "color": colour, **align}
                axes.annotate(name, at, offset, textcoords="offset points", **look)
                taken.append(box)
                break
