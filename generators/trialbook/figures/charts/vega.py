"""The Altair chart that every built-in kind is drawn with.

It holds no data, domain or label: those arrive as datasets and signals. So it is built, validated and compiled once
for each pair of scales, and neither a figure nor a page pays for that again.
"""

import re
from functools import cache
from importlib.metadata import version
from typing import Any

from trialbook.cache import cached, source_hash
from trialbook.figures.charts.drawing import LAYERS, WIDTHS
from trialbook.figures.charts.look import FAINT, FONT, GRID, HUES, INK, PAPER, SOFT, colour_of
from trialbook.figures.charts.text import LINE, SIZE
from trialbook.records.record import Json

_TEXT = {"labelColor": SOFT, "labelFontSize": SIZE, "titleColor": SOFT, "titleFontSize": SIZE, "titleFontWeight": 400}
CONFIG: Json = {
    "font": FONT,
    "background": "transparent",
    "aria": False,
    "view": {"stroke": None},
    "axis": {**_TEXT, "gridColor": GRID, "domain": False, "ticks": False, "labelPadding": 7, "labelSeparation": 8},
    "legend": {**_TEXT, "orient": "top", "labelLimit": 0},
    "header": _TEXT,
    "title": {"color": INK, "subtitleColor": SOFT},
    "text": {"color": INK},
    "rule": {"color": FAINT},
    "mark": {"color": colour_of(0)},
    "range": {"category": [colour_of(slot) for slot in range(len(HUES))]},
}


@cache
def library_versions() -> list[str]:
    return [version("altair"), version("vl-convert-python")]


@cache
def template(name: str) -> Json:
    """A finished Vega spec. Its name gives the two scales, as in `log-none`, and `-bare` leaves out their axes."""
    key = [name, source_hash("figures/charts"), library_versions()]
    return cached("chart-templates", key, lambda: compiled(_chart(*name.split("-")).to_dict()))


def compiled(vega_lite: Json) -> Json:
    import vl_convert

    spec = vl_convert.vegalite_to_vega(vega_lite)
    return {key: value for key, value in spec.items() if key != "$schema"}


def _chart(x_scale: str, y_scale: str, bare: str = "") -> Any:
    import altair as alt

    def styled(name: str, default: object = None) -> alt.ExprRef:
        return alt.ExprRef(f"styles[datum.s].{name}" + ("" if default is None else f" || {default!r}"))

    def own(*names: str) -> Json:
        return {name: alt.ExprRef(f"datum.{name}") for name in names}

    def layer(name: str) -> alt.Chart:
        return alt.Chart(alt.NamedData(name), name=name).encode(
            alt.X("x", **_position("x", x_scale, bool(bare), y_scale)),
            alt.Y("y", **_position("y", y_scale, bool(bare), x_scale)),
        )

    filled: Json = {"fill": styled("colour"), "opacity": styled("opacity", 1)}
    stroked: Json = {"stroke": styled("colour"), "strokeWidth": styled("width"), "strokeDash": styled("dash", [])}
    symbol: Json = {"shape": styled("shape", "circle"), "size": styled("size"), "opacity": styled("opacity", 1)}
    hollow, ends = "styles[datum.s].hollow", {"x2": "x2", "y2": "y2"}
    layers = {
        "band": layer("band").mark_rect(**filled).encode(**ends),
        "area": layer("area").mark_area(orient="vertical", **filled).encode(y2="y2", detail="group:N"),
        "bar": layer("bar")
        .mark_rect(stroke=PAPER, strokeWidth=alt.ExprRef("styles[datum.s].gap ? 1 : 0"), **filled)
        .encode(**ends),
        "dot": layer("dot").mark_point(filled=True, fill=styled("colour"), **symbol),
        "line": layer("line").mark_line(strokeJoin="round", **stroked).encode(detail="group:N"),
        "rule": layer("rule").mark_rule(**stroked).encode(**ends),
        "top": layer("top").mark_point(
            fill=alt.ExprRef(f"{hollow} ? '{PAPER}' : styles[datum.s].colour"),
            stroke=alt.ExprRef(f"{hollow} ? styles[datum.s].colour : '{PAPER}'"),
            strokeWidth=1.25,
            **symbol,
        ),
    }
    text = layer("text").mark_text(
        text=alt.ExprRef("datum.lines"),
        fill=alt.ExprRef("datum.colour"),
        fontSize=SIZE,
        lineHeight=LINE,
        baseline="middle",
        **own("dx", "dy", "align", "angle"),
    )
    return alt.layer(
        *(layers[name] for name in LAYERS),
        text,
        params=[alt.VariableParameter(name, value=None) for name in ("xAxis", "yAxis", "styles")],
        width=WIDTHS[-1],
        height=300,
        padding={"left": 2, "right": 4, "top": 4, "bottom": 2},
        autosize=alt.AutoSizeParams(type="fit-x", contains="padding"),
        config=CONFIG,
    )


def _position(channel: str, scale: str, bare: bool, other_scale: str) -> Json:
    import altair as alt

    signal = f"{channel}Axis"
    kind: Any = {"time": "utc", "none": "linear"}.get(scale, scale)
    size, spacing = ("width", 75) if channel == "x" else ("height", 48)
    axis: Json = {"title": None, "labelOverlap": True, "labelFlush": channel == "x"}
    axis["grid"] = channel == "y" or other_scale == "none"
    if not axis["grid"]:
        axis |= {"ticks": True, "domain": True, "tickColor": FAINT, "domainColor": FAINT, "labelPadding": 3}
    if scale == "log":
        axis["values"] = alt.ExprRef(f"{signal}.ticks")
    else:
        axis["tickCount"] = alt.ExprRef(f"max(3, round({size} / {spacing}))")
    if scale == "time":
        axis["format"] = {
            "date": "%b %d",
            "week": "%b %d",
            "month": "%b",
            "quarter": "%b",
            "hours": "%H:%M",
            "minutes": "%H:%M",
        }
    else:
        size = "abs(datum.value)"
        is_extreme = f"{size} >= 1e15 || ({size} < 1e-4 && {size} > 0)"
        style = f"{is_extreme} ? '.12~e' : {size} >= {signal}.shortFrom ? '.6~s' : ',.14~r'"
        label = f"replace(format(datum.value, {style}), 'G', 'B')"
        axis["labelExpr"] = f"{signal}.step && datum.value % 1 ? '' : {label}"
    return {
        "type": "temporal" if scale == "time" else "quantitative",
        "scale": alt.Scale(
            type=kind,
            domain=alt.ExprRef(f"{signal}.domain"),
            nice=False,
            zero=False if kind == "linear" else alt.Undefined,
        ),
        "axis": None if bare or scale == "none" else alt.Axis(**axis),
    }


def filled_in(plot: Json, width: int) -> Json:
    """The plot's Vega spec at one of its widths. The page's script does the same for any width."""
    spec = plot.get("spec") or template(plot["template"])
    layout = [layout for layout in plot["layouts"] if layout["width"] <= width][-1]
    data = plot["data"] | {"text": layout["text"]} if "template" in plot else plot["data"]
    signals = [
        signal | ({"value": plot["signals"][signal["name"]]} if signal["name"] in plot["signals"] else {})
        for signal in spec.get("signals", [])
    ]
    datasets = [entry | ({"values": data[entry["name"]]} if entry["name"] in data else {}) for entry in spec["data"]]
    size = {"width": min(width, plot["maxWidth"] or width), "height": layout["height"]} if layout["height"] else {}
    return spec | size | {"signals": signals, "data": datasets}


def svg_of(plot: Json) -> str:
    import vl_convert

    svg = vl_convert.vega_to_svg(filled_in(plot, WIDTHS[-1]), allowed_base_urls=[])
    # Vega numbers clips and gradients through the whole process, which would make builds differ.
    ids = {name: f"part{index}" for index, name in enumerate(dict.fromkeys(re.findall(r' id="(\w+)"', svg)))}
    return re.sub(r'(?:(?<= id=")|(?<="url\(#))\w+', lambda match: ids.get(match[0], match[0]), svg)


def vega_script() -> str:
    """Vega-Embed with all that it needs. The bundle is a module's body, so it gets a scope of its own."""

    def bundle() -> str:
        import vl_convert

        return f'(() => {{"use strict";{vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed")}}})();\n'

    return cached("vega", [library_versions(), source_hash("figures/charts/vega.py")], bundle)
