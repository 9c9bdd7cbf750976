"""A user's own Vega-Lite, over the snapshot's rows."""

from trialbook.errors import UserError
from trialbook.figures.charts.drawing import WIDTHS, Drawing
from trialbook.figures.charts.look import colour_of, slots_for
from trialbook.figures.charts.series import points_of
from trialbook.figures.charts.vega import CONFIG, compiled
from trialbook.figures.store import Figure
from trialbook.records.record import Json

_VIEWS = {"facet", "row", "column", "concat", "hconcat", "vconcat", "repeat"}


def draw_own(figure: Figure, arms: dict[str, int]) -> Drawing:
    entries, chart = figure.spec["series"], figure.spec["vegaLite"]
    names = [entry.get("name", f"series {index + 1}") for index, entry in enumerate(entries)]
    data = {name: points_of(figure.parts[f"series[{index}]"]) for index, name in enumerate(names)}
    fields = list(dict.fromkeys(field for entry in entries for field in entry["fields"]))
    several = len(entries) > 1
    rows = [[name] * several + [point.get(field, "") for field in fields] for name in names for point in data[name]]
    # One view follows the page's width. Several keep their size, and shrink as a picture does.
    stretches = not _VIEWS & {*chart, *chart.get("encoding", ())} and "width" not in chart
    sizing = (
        {"width": WIDTHS[-1], "height": 280, "autosize": {"type": "fit-x", "contains": "padding"}} if stretches else {}
    )
    config = CONFIG | {"mark": CONFIG["mark"] | {"tooltip": True}} | chart.get("config", {})
    spec = _validated(sizing | {"data": {"name": names[0]}} | chart | {"config": config})
    _colour_arms(spec, [point for points in data.values() for point in points], arms)
    layout: Json = {"width": 0, "height": spec.get("height", 280) if stretches else None, "text": []}
    plot = {"spec": spec, "signals": {}, "data": data, "layouts": [layout], "above": "", "below": "", "maxWidth": None}
    return Drawing(["series"] * several + fields, rows, [plot])


def _colour_arms(spec: Json, points: list[Json], arms: dict[str, int]) -> None:
    """Where the chart leaves its colours to us and a field names arms, they keep their own."""
    for scale in spec.get("scales", []):
        if scale.get("range") == "category" and isinstance(scale["domain"], dict):
            field = scale["domain"].get("field")
            names = list(dict.fromkeys(point[field] for point in points if field in point))
            if any(name in arms for name in names):
                scale |= {"domain": names, "range": [colour_of(slot) for slot in slots_for(names, arms).values()]}


def _validated(chart: Json) -> Json:
    import altair as alt
    from jsonschema import ValidationError

    try:
        alt.Root.validate(chart)
        return compiled(chart)
    except (ValidationError, ValueError) as error:
        raise UserError(
            f"vegaLite: it is not valid Vega-Lite: {getattr(error, 'message', str(error))[:300]}"
        ) from error
