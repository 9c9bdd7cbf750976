"""A grid of cells, coloured by value."""

import math
from collections.abc import Callable
from contextlib import suppress

from trialbook.figures.charts.categories import label_rows
from trialbook.figures.charts.drawing import WIDTHS, Axis, Drawing, Key, Panel, shown, title_of
from trialbook.figures.charts.look import DIVERGING, FAINT, GRID, INK, SEQUENTIAL, along, ink_on
from trialbook.figures.charts.series import Series
from trialbook.figures.charts.text import LINE, fits, width_of, wrap
from trialbook.figures.store import Figure

_PADDING = 20  # around the rows' labels
_SHADES = 48
_KEY_STEPS = 4


def draw_heatmap(figure: Figure, found: list[Series], drawing: Drawing) -> None:
    spec, points = figure.spec, found[0].points
    columns, rows = (_ordered([point[axis] for point in points]) for axis in "xy")
    across = Axis("none", -0.5, len(columns) - 0.5, title_of(spec.get("x", {})))
    panel = Panel(Axis("none", len(rows) - 0.5, -0.5, title_of(spec.get("y", {}))), across, flipped=True)
    label_rows(panel, list(rows), 30 if len(rows) <= 16 else LINE + 2, _PADDING + LINE * len(columns))
    colour_at = _colouring([point["value"] for point in points], spec.get("value", {}), drawing)
    cell_widths = {width: _cell_width(panel, width, len(columns)) for width in WIDTHS}
    widest = max((width_of(shown(point["value"])) for point in points if point["value"] is not None), default=0)
    for point in points:
        row, column, colour = rows[point["y"]], columns[point["x"]], colour_at(point["value"])
        cell = {"x": row - 0.5, "x2": row + 0.5, "y": column - 0.5, "y2": column + 0.5}
        panel.add("bar", panel.style(colour, gap=len(columns) <= 40), tip=point["tip"], **cell)
        for width in WIDTHS:
            if point["value"] is not None and widest + 6 <= cell_widths[width]:
                ink = ink_on(colour) if colour.startswith("#") else INK
                panel.write(width, [shown(point["value"])], x=row, y=column, colour=ink)
    for width in WIDTHS:
        _label_columns(panel, width, list(columns), cell_widths[width])
    drawing.plots.append(panel.plot())


def _ordered(names: list[str]) -> dict[str, int]:
    """Numbers by size, and anything else as it first appears."""
    distinct = list(dict.fromkeys(names))
    with suppress(ValueError):
        distinct = sorted(distinct, key=float)
    return {name: index for index, name in enumerate(distinct)}


def _cell_width(panel: Panel, width: int, count: int) -> float:
    labels = max(width_of(line) for text in panel.texts[width] for line in text["lines"])
    return (width - labels - _PADDING) / count


def _label_columns(panel: Panel, width: int, names: list[str], room: float) -> None:
    """Level if they fit and upright if not. Of very many, every second or third is named."""
    if all(fits(name, room - 6, 3) for name in names):
        for index, name in enumerate(names):
            panel.write(width, wrap(name, room - 6), x=panel.x.start, y=index, dy=LINE, colour=INK)
        return
    every = math.ceil(LINE / room)
    most_lines = max(1, int(room // LINE))
    for index, name in list(enumerate(names))[::every]:
        lines = wrap(name, 130)
        lines = lines if len(lines) <= most_lines else [name]
        panel.write(width, lines, x=panel.x.start, y=index, dx=-8, angle=-90, align="right", centred=True, colour=INK)


def _colouring(values: list[float | None], options: dict, drawing: Drawing) -> Callable[[float | None], str]:
    """The colour of a value. The legend gets a few steps of it."""
    scale = options.get("scale", "linear")
    spots = [math.log10(v) if scale == "log" else v for v in values if v is not None and (scale != "log" or v > 0)]
    low, high = min(spots, default=0), max(spots, default=0)
    if scale == "diverging":
        low, high = -max(-low, high), max(-low, high)

    def colour_at(value: float | None) -> str:
        if value is None or (scale == "log" and value <= 0):
            return GRID if value is None else FAINT
        share = ((math.log10(value) if scale == "log" else value) - low) / (high - low) if high > low else 0.5
        return along(DIVERGING if scale == "diverging" else SEQUENTIAL, round(share * _SHADES) / _SHADES)

    steps = dict.fromkeys(low + (high - low) * step / _KEY_STEPS for step in range(_KEY_STEPS + 1) if spots)
    if title := title_of(options):
        drawing.keys.append(Key(f"{title}:", INK, "none"))
    drawing.keys += [
        Key(shown(v), colour_at(v), "box") for v in (10**step if scale == "log" else step for step in steps)
    ]
    if None in values:
        drawing.keys.append(Key("no value", GRID, "box"))
    if scale == "log" and any(value is not None and value <= 0 for value in values):
        drawing.keys.append(Key("zero or less", FAINT, "box"))
    return colour_at
