"""A contrast: each unit's difference, and a closer look at the mean against its gates.

Every statistic is read from the result, which `check` recomputes, so the figure cannot disagree with the verdict.
"""

from itertools import pairwise

from trialbook.figures.charts.categories import category_panel, write_values
from trialbook.figures.charts.drawing import WIDTHS, Axis, Drawing, Key, Panel, shown, title_of
from trialbook.figures.charts.look import DASHES, INK, SOFT, colour_of, slots_for
from trialbook.figures.charts.series import across, dash_text, draw_interval, draw_zero, points_of, span
from trialbook.figures.result_specs import metric_axis, metric_of
from trialbook.figures.spec import contrast_of
from trialbook.figures.store import Figure
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import protocol_of
from trialbook.records.record import Json
from trialbook.stats.wording import contrast_sentence, gate_text, level_text, observed_text, readable

_MOST_APART = 150  # more bars than this overlap a little, so that no seam shows


def draw_contrast(notebook: Notebook, figure: Figure, arms: dict[str, int]) -> Drawing:
    result = notebook.find(figure.spec["source"]["record"], "result")
    contrast = contrast_of(notebook, figure.spec["source"])
    protocol = protocol_of(notebook, result) or {"metrics": [], "design": {"unit": "unit"}}
    unit, metric = protocol["design"]["unit"], metric_of(protocol, contrast["metric"])
    gates = [gate for gate in result.data["gates"] if gate.get("contrast") == contrast["name"]]
    axis = metric_axis(metric, f"{metric['name']} of {contrast['candidate']} less {contrast['comparator']}")
    drawing = Drawing(caption=contrast_sentence(contrast, unit, gates), gates=[_gate(gate, contrast) for gate in gates])
    if not contrast["n"]:
        return drawing
    estimates = _estimates(contrast, gates)
    if contrast["paired"]:
        drawing.columns = [unit, contrast["candidate"], contrast["comparator"], "difference"]
        _differences(drawing, contrast, points_of(figure.parts["source"]), axis, unit, arms)
    else:
        drawing.columns = ["statistic", title_of(axis), "lower", "upper"]
        drawing.rows = [
            [name, point["y"], point.get("lo", ""), point.get("hi", "")] for name, point in estimates.items()
        ]
    _close_up(drawing, contrast, estimates, gates, axis)
    return drawing


def _gate(gate: Json, contrast: Json) -> Json:
    role = "" if gate["role"] == "deciding" else f" ({gate['role']})"
    text = f"{gate_text(gate, [contrast])}; observed {observed_text(gate)}."
    return {"status": gate["status"], "name": f"{gate['name']}{role}", "text": text}


def _differences(
    drawing: Drawing, contrast: Json, points: list[Json], axis: Json, unit: str, arms: dict[str, int]
) -> None:
    """Sorted bars, each in the colour of the arm that did better on that unit."""
    slots = slots_for([contrast["candidate"], contrast["comparator"]], arms)
    ahead, behind = (colour_of(slots[contrast[side]]) for side in ("candidate", "comparator"))
    count, mean, bounds = contrast["n"], contrast["meanDelta"], (contrast.get("tLower"), contrast.get("tUpper"))
    ranks = Axis("none", 0.3, count + 0.7, f"each {unit}, from the lowest difference to the highest")
    panel = Panel(ranks, Axis.over([*(point["y"] for point in points), *bounds], axis, from_zero=True))
    panel.heights = dict(zip(WIDTHS, (190, 220, 250), strict=True))
    half = 0.7 if count > _MOST_APART else 0.4 if count > 16 else 0.02 * count + 0.06
    # A thinned snapshot's bars widen to stand for the ranks between them.
    edges = [0.5, *((a["x"] + b["x"]) / 2 for a, b in pairwise(points)), count + 0.5]
    for index, point in enumerate(points):
        drawing.rows.append([point["point"], point["candidate"], point["comparator"], point["y"]])
        if point["y"] == 0:
            panel.add("top", panel.style(SOFT, size=48), x=point["x"], y=0, tip=index)
        else:
            colour = ahead if (point["y"] > 0) == (contrast["better"] == "higher") else behind
            left, right = edges[index] + 0.5 - half, edges[index + 1] - 0.5 + half
            panel.add("bar", panel.style(colour), x=left, x2=right, y=0, y2=point["y"], tip=index)
    draw_zero(panel)
    across(panel, "y", mean, panel.style(INK, width=1.75), f"mean difference\t{readable(mean, signed=True)}")
    drawing.keys += [
        Key(f"{contrast['candidate']} better ({contrast['wins']:,})", ahead, "box"),
        Key(f"{contrast['comparator']} better ({contrast['losses']:,})", behind, "box"),
        *([Key(f"tied ({contrast['ties']:,})", SOFT, "circle")] if contrast["ties"] else []),
        Key(f"mean {readable(mean, signed=True)}", INK, "line"),
    ]
    if bounds[0] is not None and bounds[1] is not None:
        name = f"{level_text(contrast)} t bounds"
        span(
            panel,
            "y",
            bounds[0],
            bounds[1],
            panel.style(INK, opacity=0.13),
            f"{name}\t{' to '.join(map(shown, bounds))}",
        )
        drawing.keys.append(Key(name, INK, "box", 0.18))
    drawing.plots.append(panel.plot())


def _estimates(contrast: Json, gates: list[Json]) -> dict[str, Json]:
    """The mean with its bounds, and whatever else a gate looks at."""
    mean, tested = contrast["meanDelta"], {gate["statistic"] for gate in gates}
    estimates = {
        f"mean, {name} bounds": {"y": mean, "lo": contrast[f"{name}Lower"], "hi": contrast[f"{name}Upper"]}
        for name in ("t", "bootstrap")
        if contrast.get(f"{name}Lower") is not None
    }
    others = {
        "first half": ("halves", "firstHalfMeanDelta"),
        "second half": ("halves", "secondHalfMeanDelta"),
        "worst quartile": ("worst-quartile", "q25Delta" if contrast["better"] == "higher" else "q75Delta"),
    }
    gated = {
        name: {"y": contrast[key]}
        for name, (statistic, key) in others.items()
        if statistic in tested and key in contrast
    }
    return (estimates or {"mean": {"y": mean}}) | gated


def _close_up(drawing: Drawing, contrast: Json, estimates: dict[str, Json], gates: list[Json], axis: Json) -> None:
    sign = 1 if contrast["better"] == "higher" else -1  # a gate's threshold is a gain, and the axis is a difference
    thresholds: dict[float, list[str]] = {}
    for gate in gates:
        thresholds.setdefault(0 + sign * gate["threshold"], []).append(gate["name"])
    floor = contrast.get("detectionFloor") or 0
    values = [0, floor, -floor, *thresholds, *(value for point in estimates.values() for value in point.values())]
    panel = category_panel(list(estimates), Axis.over(values, axis), as_rows=True, row_height=30)
    draw_zero(panel)
    if floor:
        name = f"below the detection floor, ±{readable(floor)}"
        span(panel, "y", -floor, floor, panel.style(colour_of(4), opacity=0.2), name)
        drawing.keys.append(Key(name, colour_of(4), "box", 0.3))
    for index, (threshold, names) in enumerate(thresholds.items()):
        name, dash = f"gate at {readable(threshold)}", DASHES[index % len(DASHES)]
        across(panel, "y", threshold, panel.style(INK, width=1.5, dash=dash), f"{name}\t{', '.join(names)}")
        drawing.keys.append(Key(name, INK, "line", dash=dash_text(dash)))
    for index, (name, point) in enumerate(estimates.items()):
        colour, bounds = (
            INK if "lo" in point else SOFT,
            f"\nbounds\t{shown(point['lo'])} to {shown(point['hi'])}" if "lo" in point else "",
        )
        draw_interval(panel, colour, point, index, 2.5)
        style = panel.style(
            colour, shape="diamond" if name.startswith("mean") else "circle", size=130 if "lo" in point else 80
        )
        panel.add("top", style, x=index, y=point["y"], tip=f"{name}\t{shown(point['y'])}{bounds}")
    write_values(panel, dict(enumerate(estimates.values())))
    drawing.plots.append(panel.plot())
