from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from boostseq.reporting.figures import style
from boostseq.reporting.figures.point_names import PointNames


@pytest.mark.parametrize("seed", range(3))
def test_lines_let_every_point_of_a_crowd_be_named_without_overlap(seed):
    points = np.random.default_rng(seed).normal(0.5, 0.04, (14, 2))
    named = {}
    with style.styled():
        for lines in (False, True):
            canvas = FigureCanvasAgg(Figure(figsize=(4, 4)))
            axes = canvas.figure.add_subplot(xlim=(0, 1), ylim=(0, 1))
            names = PointNames(axes, points, [], lines)
            for row in range(len(points)):
                names.add(row, f"method {row}", "black", 6)
            canvas.draw()
            named[lines] = {text.get_text(): text.xy for text in axes.texts}
            boxes = [Text.get_window_extent(text).padded(-1) for text in axes.texts]
            assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert named[True] == {f"method {row}": tuple(at) for row, at in enumerate(points)}
    assert 0 < len(named[False]) < len(points)
