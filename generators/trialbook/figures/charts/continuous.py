"""Charts with numbers or times along x: line, scatter, sparkline and histogram."""

from itertools import groupby

from trialbook.figures.charts.drawing import WIDTHS, Axis, Drawing, Key, Panel, shown
from trialbook.figures.charts.look import DASHES, INK, SOFT
from trialbook.figures.charts.series import (
    BAND_OPACITY,
    Series,
    dash_text,
    dot_look,
    draw_interval,
    draw_markers,
    draw_unplaced,
    draw_zero,
    interval_keys,
    marked_values,
)
from trialbook.figures.store import Figure

_MOST_DOTTED = 24  # a line of so few points shows each of them


def _panel(figure: Figure, found: list[Series], *, from_zero: bool = False) -> Panel:
    xs = [value for series in found for value in series.values("x", "end")] + marked_values(figure, "x")
    ys = [value for series in found for value in series.values("y", "lo", "hi")] + marked_values(figure, "y")
    y_options = ({"label": "count"} if from_zero else {}) | figure.spec.get("y", {})
    return Panel(Axis.over(xs, figure.spec.get("x", {})), Axis.over(ys, y_options, from_zero=from_zero))


def draw_points(figure: Figure, found: list[Series], drawing: Drawing) -> None:
    panel = _panel(figure, found)
    draw_zero(panel)
    count = sum(len(series.points) for series in found if series.role != "control")
    dotted = []
    for series in found:
        if figure.spec["kind"] == "line" or series.role == "control":
            _line(panel, drawing, series)
        else:
            _dots(panel, drawing, series, count)
            dotted.append(series)
    drawing.keys += interval_keys(dotted, dotted[0].colour if len(dotted) == 1 else SOFT)
    if len(found) == 1 and not found[0].band_name and "name" not in figure.spec["series"][0]:
        del drawing.keys[0]
    draw_markers(figure, panel, drawing)
    drawing.plots.append(panel.plot())


def _line(panel: Panel, drawing: Drawing, series: Series) -> None:
    dash = DASHES[0] if series.role == "control" else []
    is_thin = series.role != "primary" or len(series.points) > 300
    drawing.keys.append(Key(series.name, series.colour, "line", dash=dash_text(dash)))
    line = panel.style(series.colour, width=1.4 if is_thin else 2.2, dash=dash)
    dot = panel.style(series.colour, size=38, shape=series.shape)
    for point in series.points:
        point["drawn"] = point["y"] is not None and not draw_unplaced(panel, drawing, series.colour, point, point["x"])
    for stretch in (list(points) for is_drawn, points in groupby(series.points, lambda p: p["drawn"]) if is_drawn):
        for point in stretch:
            if len(stretch) > 1:
                panel.add("line", line, x=point["x"], y=point["y"], tip=point["tip"], group=stretch[0]["tip"])
            if len(stretch) == 1 or (len(series.points) <= _MOST_DOTTED and series.role == "primary"):
                panel.add("top", dot, x=point["x"], y=point["y"], tip=point["tip"] if len(stretch) == 1 else None)
    if series.band_name:
        _band(panel, drawing, series)


def _band(panel: Panel, drawing: Drawing, series: Series) -> None:
    drawing.keys.append(Key(f"{series.name}, {series.band_name}", series.colour, "box", 1.5 * BAND_OPACITY))
    style = panel.style(series.colour, opacity=BAND_OPACITY)
    edges = [(point, point.get("lo", point["y"]), point.get("hi", point["y"])) for point in series.points]
    for stretch in (list(run) for is_whole, run in groupby(edges, lambda edge: None not in edge[1:]) if is_whole):
        for point, low, high in stretch:
            if len(stretch) == 1:
                panel.add("rule", panel.style(series.colour, width=2), x=point["x"], x2=point["x"], y=low, y2=high)
            else:
                panel.add("area", style, x=point["x"], y=low, y2=high, group=stretch[0][0]["tip"])


def _dots(panel: Panel, drawing: Drawing, series: Series, count: int) -> None:
    drawing.keys.append(Key(series.name, series.colour, series.shape))
    style = panel.style(series.colour, shape=series.shape, **dot_look(count))
    for point in series.points:
        if point["y"] is not None and not draw_unplaced(panel, drawing, series.colour, point, point["x"]):
            draw_interval(panel, series.colour, point, point["x"], 1.5)
            panel.add("dot", style, x=point["x"], y=point["y"], tip=point["tip"])


def draw_sparkline(figure: Figure, found: list[Series], drawing: Drawing) -> None:
    """No axes: the first and last values stand at its ends."""
    (series,), panel = found, _panel(figure, found)
    _line(panel, drawing, series)
    del drawing.keys[0]
    panel.marks["top"] = [mark for mark in panel.marks.get("top", []) if "tip" in mark]
    panel.heights, panel.max_width = dict.fromkeys(WIDTHS, 44), 420
    panel.x.title = panel.y.title = ""
    if drawn := [point for point in series.points if point["drawn"]]:
        first, last = drawn[0], drawn[-1]
        panel.add("top", panel.style(series.colour, size=44), x=last["x"], y=last["y"])
        for width in WIDTHS:
            if first is not last:
                panel.write(width, [shown(first["y"])], x=panel.x.start, y=first["y"], dx=-2, align="right")
            panel.write(width, [shown(last["y"])], x=panel.x.end, y=last["y"], dx=2, align="left", colour=INK)
    plot = panel.plot()
    drawing.plots.append(plot | {"template": f"{plot['template']}-bare"})


def draw_histogram(figure: Figure, found: list[Series], drawing: Drawing) -> None:
    panel = _panel(figure, found, from_zero=True)
    draw_zero(panel)
    for series in found:
        is_alone = len(found) == 1
        style = panel.style(series.colour, opacity=0.9 if is_alone else 0.3, gap=is_alone)
        bins = sorted(series.points, key=lambda point: point["x"])
        for point in bins:
            panel.add("bar", style, x=point["x"], x2=point["end"], y=0, y2=point["y"], tip=point["tip"])
        if not is_alone:
            drawing.keys.append(Key(series.name, series.colour, "box", 0.75))
            _outline(panel, series, bins)
    draw_markers(figure, panel, drawing)
    drawing.plots.append(panel.plot())


def _outline(panel: Panel, series: Series, bins: list[dict]) -> None:
    """Where histograms lie over each other, each keeps its own edge."""
    style = panel.style(series.colour, width=1.6)
    starts, ends = ({point[edge]: point["y"] for point in bins} for edge in ("x", "end"))
    for point in bins:
        panel.add("rule", style, x=point["x"], x2=point["end"], y=point["y"], y2=point["y"])
    for edge in starts | ends:
        panel.add("rule", style, x=edge, x2=edge, y=ends.get(edge, 0), y2=starts.get(edge, 0))
