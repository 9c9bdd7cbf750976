"""A snapshot's parts as named, coloured series of points, with the table that lists them and the markers."""

from dataclasses import dataclass
from itertools import cycle

from trialbook.errors import UserError
from trialbook.figures.charts.drawing import Drawing, Key, Panel, moment, shown, title_of
from trialbook.figures.charts.look import DASHES, FAINT, INK, SHAPES, SOFT, colour_of, slots_for
from trialbook.figures.spec import MAX_SERIES
from trialbook.figures.store import Figure
from trialbook.records.record import Json

BAND_OPACITY = 0.18


@dataclass
class Series:
    name: str
    role: str
    band_name: str
    points: list[Json]
    colour: str = INK
    shape: str = "circle"

    def values(self, *names: str) -> list[float | None]:
        return [point.get(name) for point in self.points for name in names]


def points_of(part: Json) -> list[Json]:
    columns = part.get("columns", {})
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def names_in(figure: Figure) -> list[str]:
    """Every name that could be an arm's: those of its series, and its categories."""
    names = [entry["name"] for entry in figure.spec.get("series", []) if "name" in entry]
    columns = (column for part in figure.parts.values() for column in part.get("columns", {}).items())
    names += (cell for name, cells in columns if name != "point" for cell in cells if isinstance(cell, str))
    return list(dict.fromkeys(names))


def series_of(figure: Figure, arms: dict[str, int]) -> list[Series]:
    found: list[Series] = []
    for index, entry in enumerate(figure.spec["series"]):
        groups: dict[str, list[Json]] = {}
        for point in points_of(figure.parts[f"series[{index}]"]):
            words = (
                [entry.get("name"), point["by"] or "(blank)"]
                if "by" in point
                else [entry.get("name") or entry.get("y") or entry["x"]]
            )
            groups.setdefault(": ".join(filter(None, words)), []).append(point)
        band = (
            entry.get("bandName")
            or entry.get("band")
            or " to ".join(entry[end] for end in ("lo", "hi") if end in entry)
        )
        found += [Series(name, entry.get("role", "primary"), band, points) for name, points in groups.items()]
    if len(found) > MAX_SERIES:
        raise UserError(f"It has {len(found)} series, and the limit is {MAX_SERIES}. Choose some with `where`.")
    slots = slots_for((series.name for series in found if series.role in ("primary", "control")), arms)
    for series in found:
        series.colour = (
            colour_of(slots[series.name]) if series.name in slots else FAINT if series.role == "context" else INK
        )
    for series, shape in zip([series for series in found if series.role == "primary"], cycle(SHAPES)):
        series.shape = shape
    return found


def tabulated(figure: Figure, found: list[Series]) -> Drawing:
    """A drawing that so far has only its table. Each point learns its row, as its `tip`."""
    spec, first = figure.spec, figure.spec["series"][0]
    headings = {name: title_of(spec.get(name, {}), first.get(name, name)) for name in ("point", "x", "y", "value")}
    headings |= {"lo": "lower", "hi": "upper", "n": "rows"}
    if spec["kind"] == "histogram":
        headings = {"x": f"{headings['x']}, from", "end": "up to", "y": "count"}
    used = [name for name in headings if any(name in series.points[0] for series in found)]
    is_timed = spec.get("x", {}).get("scale") == "time"
    drawing = Drawing(["series"] * (len(found) > 1) + [headings[name] for name in used])
    for series in found:
        for point in series.points:
            cells = [moment(point[name]) if is_timed and name == "x" else point.get(name, "") for name in used]
            point["tip"] = len(drawing.rows)
            drawing.rows.append([series.name] * (len(found) > 1) + cells)
    return drawing


def interval_keys(found: list[Series], colour: str) -> list[Key]:
    """Each kind of interval once, however many series have it."""
    return [Key(name, colour, "line") for name in dict.fromkeys(series.band_name for series in found) if name]


def marked_values(figure: Figure, axis: str) -> list[float | None]:
    markers = enumerate(figure.spec.get("markers", []))
    parts = (figure.parts[f"markers[{index}]"] for index, marker in markers if marker.get("axis", "y") == axis)
    return [point.get(name) for part in parts for point in points_of(part) for name in ("value", "lo", "hi")]


def draw_markers(figure: Figure, panel: Panel, drawing: Drawing) -> None:
    """Markers are named in the legend, where their names cannot cover the data or each other."""
    for index, marker in enumerate(figure.spec.get("markers", [])):
        axis, name = marker.get("axis", "y"), marker["name"]
        say = moment if figure.spec.get(axis, {}).get("scale") == "time" else shown
        dash, spots, drawn = DASHES[(index + 1) % len(DASHES)], [], set()
        colour = SOFT if index < len(DASHES) else FAINT
        for point in points_of(figure.parts[f"markers[{index}]"]):
            notes = "".join(f"\n{key[5:]}\t{shown(cell)}" for key, cell in point.items() if key.startswith("note:"))
            if point.get("lo") is not None and point.get("hi") is not None:
                spots.append(f"{say(point['lo'])} to {say(point['hi'])}")
                drawn.add(Key("", FAINT, "box", 0.3))
                span(
                    panel,
                    axis,
                    point["lo"],
                    point["hi"],
                    panel.style(FAINT, opacity=0.2),
                    f"{name}\t{spots[-1]}{notes}",
                )
            if point.get("value") is not None:
                spots.append(say(point["value"]))
                drawn.add(Key("", colour, "line", dash=dash_text(dash)))
                across(
                    panel,
                    axis,
                    point["value"],
                    panel.style(colour, width=1.25, dash=dash),
                    f"{name}\t{spots[-1]}{notes}",
                )
        if drawn:
            key = max(drawn, key=lambda key: key.glyph)
            label = f"{name}, at {' and '.join(spots)}" if len(spots) <= 3 else name
            drawing.keys.append(Key(label, key.colour, key.glyph, key.opacity, key.dash))


def across(panel: Panel, axis: str, value: float, style: int, tip: str | None = None) -> None:
    panel.add("rule", style, tip=tip, **_stretch(panel, axis, value, value))


def span(panel: Panel, axis: str, low: float, high: float, style: int, tip: str | None = None) -> None:
    panel.add("band", style, tip=tip, **_stretch(panel, axis, low, high))


def _stretch(panel: Panel, axis: str, low: float, high: float) -> Json:
    if axis == "x":
        return {"x": low, "x2": high, "y": panel.y.start, "y2": panel.y.end}
    return {"x": panel.x.start, "x2": panel.x.end, "y": low, "y2": high}


def draw_zero(panel: Panel) -> None:
    if panel.y.scale == "linear" and panel.y.start <= 0 <= panel.y.end:
        across(panel, "y", 0, panel.style(FAINT, width=1))


def draw_unplaced(panel: Panel, drawing: Drawing, colour: str, point: Json, x: float) -> bool:
    """Whether a log axis has no place for the point. It is then drawn hollow, at the axis's start."""
    if not (panel.x.lacks(x) or panel.y.lacks(point["y"])):
        return False
    style = panel.style(colour, shape="triangle-down", size=70, hollow=True)
    panel.add("top", style, x=x, y=point["y"], tip=point["tip"])
    if (key := Key("zero or less, at the edge of the log axis", SOFT, "hollow")) not in drawing.keys:
        drawing.keys.append(key)
    return True


def draw_interval(panel: Panel, colour: str, point: Json, x: float, width: float = 2) -> None:
    """A lone bound is one-sided, and is joined to the estimate."""
    low, high = (point["y"] if point.get(end) is None else point[end] for end in ("lo", "hi"))
    if low != high:
        panel.add("rule", panel.style(colour, width=width), x=x, x2=x, y=low, y2=high)


def dash_text(dash: list[int]) -> str:
    return " ".join(map(str, dash))


def dot_look(count: int) -> Json:
    """The more dots, the smaller and fainter each is."""
    size, opacity = next(
        look
        for most, look in ((30, (56, 0.9)), (400, (34, 0.7)), (1500, (18, 0.55)), (count, (10, 0.45)))
        if count <= most
    )
    return {"size": size, "opacity": opacity}
