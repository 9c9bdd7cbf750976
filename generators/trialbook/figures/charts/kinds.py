"""Which code draws which kind."""

from trialbook.figures.charts.categories import draw_categories
from trialbook.figures.charts.continuous import draw_histogram, draw_points, draw_sparkline
from trialbook.figures.charts.drawing import Drawing
from trialbook.figures.charts.heatmap import draw_heatmap
from trialbook.figures.charts.own import draw_own
from trialbook.figures.charts.paired import draw_contrast
from trialbook.figures.charts.series import series_of, tabulated
from trialbook.figures.store import Figure
from trialbook.records.notebook import Notebook

_DRAWERS = {
    "line": draw_points,
    "scatter": draw_points,
    "sparkline": draw_sparkline,
    "histogram": draw_histogram,
    "heatmap": draw_heatmap,
}


def draw(notebook: Notebook, figure: Figure, arms: dict[str, int]) -> Drawing:
    """`arms` gives each arm's colour. With nothing to draw, the drawing has no plot and no number."""
    kind = figure.spec["kind"]
    if kind == "paired":
        return draw_contrast(notebook, figure, arms)
    if not any(any(part.get("columns", {}).values()) for place, part in figure.parts.items() if "series" in place):
        return Drawing()
    if kind == "vega-lite":
        return draw_own(figure, arms)
    found = series_of(figure, arms)
    drawing = tabulated(figure, found)
    if kind in _DRAWERS:
        _DRAWERS[kind](figure, found, drawing)
    else:
        draw_categories(figure, found, drawing, arms)
    return drawing
