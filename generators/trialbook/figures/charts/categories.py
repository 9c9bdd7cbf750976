"""Charts of named things: bar, stacked bar, dot, strip and forest."""

from collections import defaultdict

from trialbook.figures.charts.drawing import WIDTHS, Axis, Drawing, Key, Panel, shown, title_of
from trialbook.figures.charts.look import INK, SOFT, colour_of
from trialbook.figures.charts.series import (
    Series,
    dot_look,
    draw_interval,
    draw_markers,
    draw_unplaced,
    draw_zero,
    interval_keys,
    marked_values,
)
from trialbook.figures.charts.text import LINE, fits, width_of, wrap
from trialbook.figures.store import Figure
from trialbook.records.record import Json

MOST_COLUMNS = 6
_AXIS_ROOM = 64  # what a value axis's labels may take of the width
_LABEL_SHARE = 0.4  # what the rows' labels may take of it
_NARROWEST_LABEL = 64
_COLUMN_WIDTH = 130
_GOLDEN = 0.6180339887


def category_panel(names: list[str], values: Axis, title: str = "", *, as_rows: bool, row_height: float = 28) -> Panel:
    """Category i is at x = i. More than six, or labels too long to stand under a column, turn into rows."""
    slot = (WIDTHS[0] - _AXIS_ROOM) / len(names) - 6
    last = len(names) - 0.5
    if not as_rows and len(names) <= MOST_COLUMNS and all(fits(name, slot, 2) for name in names):
        most = max(WIDTHS[0], _AXIS_ROOM + _COLUMN_WIDTH * len(names))
        panel = Panel(Axis("none", -0.5, last, title), values, max_width=most)
        for width in WIDTHS:
            for index, name in enumerate(names):
                lines = wrap(name, (min(width, most) - _AXIS_ROOM) / len(names) - 6)
                panel.write(width, lines, x=index, y=values.start, dy=LINE, colour=INK)
        return panel
    panel = Panel(Axis("none", last, -0.5), values, flipped=True)
    label_rows(panel, names, row_height)
    return panel


def label_rows(panel: Panel, names: list[str], row_height: float, spare: float = 0) -> None:
    """Along x of a flipped panel. If they can, the labels leave `spare` pixels to the plot."""
    for width in WIDTHS:
        room = width - spare if _NARROWEST_LABEL <= width - spare < width * _LABEL_SHARE else width * _LABEL_SHARE
        labels = [wrap(name, room) for name in names]
        panel.heights[width] = len(names) * max(row_height, max(map(len, labels)) * LINE + 10)
        for index, lines in enumerate(labels):
            panel.write(width, lines, x=index, y=panel.y.start, dx=-10, align="right", centred=True, colour=INK)


def write_values(panel: Panel, points: dict[int, Json]) -> None:
    """Each category's number, where there is room: in a column beside the rows, or above the columns."""
    values = {index: shown(point["y"]) for index, point in points.items()}
    bounds = {
        index: f"{shown(point['lo'])} to {shown(point['hi'])}"
        for index, point in points.items()
        if point.get("lo") is not None and point.get("hi") is not None
    }
    room = max(map(width_of, values.values()), default=0)
    for width in WIDTHS:
        if not panel.flipped:
            if room + 6 <= (min(width, panel.max_width or width) - _AXIS_ROOM) / (panel.x.end - panel.x.start):
                for index, point in points.items():
                    top = max(
                        value
                        for value in (point["y"], point.get("hi"), point.get("base", panel.y.start))
                        if value is not None
                    )
                    panel.write(width, [values[index]], x=index, y=top, dy=-12)
        elif width > WIDTHS[0]:
            for index, text in values.items():
                panel.write(width, [text], x=index, y=panel.y.end, dx=12 + room, align="right", colour=INK)
            if width > WIDTHS[1] and room + max(map(width_of, bounds.values()), default=0) < width / 3:
                for index, text in bounds.items():
                    panel.write(width, [text], x=index, y=panel.y.end, dx=22 + room, align="left", colour=SOFT)


def draw_categories(figure: Figure, found: list[Series], drawing: Drawing, arms: dict[str, int]) -> None:
    kind, spec = figure.spec["kind"], figure.spec
    names = list(dict.fromkeys(point["x"] for series in found for point in series.points))
    place = {name: index for index, name in enumerate(names)}
    main = [series for series in found if series.role == "primary"]
    if kind == "stacked":
        _stack(found)
    values = [value for series in found for value in series.values("top" if kind == "stacked" else "y", "lo", "hi")]
    axis = Axis.over(values + marked_values(figure, "y"), spec.get("y", {}), from_zero=kind in ("bar", "stacked"))
    lanes = 1 if kind == "stacked" else max(1, len(main))
    row_height = max(28, 12 + lanes * (40 if kind == "strip" else 13))
    labels = [name or "(blank)" for name in names]
    as_rows = kind in ("forest", "strip") or len(names) * lanes > 24
    panel = category_panel(labels, axis, title_of(spec.get("x", {})), as_rows=as_rows, row_height=row_height)
    draw_zero(panel)
    # A lone series has no colour to keep, so each arm among its categories can have its own.
    own = {
        name: colour_of(arms[name]) for name in names if name in arms and len(main) == 1 and main[0].name not in arms
    }
    for series in found:
        lane = main.index(series) if series in main and lanes > 1 else (lanes - 1) / 2
        breadth = (0.66 if lanes == 1 else 0.8) / lanes
        if len(main) > 1 or series.role == "summary":
            glyph = "box" if kind in ("bar", "stacked") else "diamond" if series.role == "summary" else series.shape
            drawing.keys.append(Key(series.name, series.colour, glyph))
        for order, point in enumerate(point for point in series.points if point["y"] is not None):
            colour = own.get(point["x"], SOFT) if own and series.role == "primary" else series.colour
            x = place[point["x"]] + (lane - (lanes - 1) / 2) * breadth
            if kind == "strip" and series.role == "primary":
                x += ((order * _GOLDEN + 0.5) % 1 - 0.5) * breadth * 0.85
            if not draw_unplaced(panel, drawing, colour, point, x):
                _draw_point(panel, kind, series, colour, point, x, breadth, len(series.points) * 3 // len(names))
    drawing.keys += interval_keys(
        found, INK if kind in ("bar", "strip") else SOFT if own or lanes > 1 else found[0].colour
    )
    stated = [series for series in found if series.role == "summary" or kind != "strip"]
    if len(stated) == 1:
        write_values(
            panel, {place[point["x"]]: point | ({"base": 0} if kind == "bar" else {}) for point in stated[0].points}
        )
    draw_markers(figure, panel, drawing)
    drawing.plots.append(panel.plot())


def _draw_point(
    panel: Panel, kind: str, series: Series, colour: str, point: Json, x: float, breadth: float, crowd: int
) -> None:
    if kind in ("bar", "stacked"):
        ends = {"y": point.get("base", 0), "y2": point.get("top", point["y"])}
        panel.add("bar", panel.style(colour, gap=True), x=x - breadth / 2, x2=x + breadth / 2, tip=point["tip"], **ends)
        draw_interval(panel, INK, point, x, 1.5)
    elif kind == "strip" and series.role == "primary":
        panel.add(
            "dot", panel.style(colour, shape=series.shape, **dot_look(crowd)), x=x, y=point["y"], tip=point["tip"]
        )
    else:
        shape = "diamond" if series.role == "summary" else series.shape
        draw_interval(panel, colour, point, x, 2.5)
        size = 130 if shape == "diamond" else 95
        panel.add("top", panel.style(colour, shape=shape, size=size), x=x, y=point["y"], tip=point["tip"])


def _stack(found: list[Series]) -> None:
    """Positive values pile up from zero, and negative ones down."""
    reached: defaultdict[tuple[str, bool], float] = defaultdict(float)
    for point in (point for series in found for point in series.points if point["y"] is not None):
        pile = point["x"], point["y"] < 0
        point["base"] = reached[pile]
        reached[pile] = point["top"] = reached[pile] + point["y"]
