"""A figure's spec: its rules, and the selections of evidence that it asks for."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from trialbook.errors import UserError
from trialbook.figures.paths import FieldPath
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json
from trialbook.records.schema import Fault, schema_faults, suggestion

FORMAT = "trialbook-figure-v1"
MAX_SERIES = 16
MAX_CATEGORIES = 200
_PATHS = ("x", "y", "lo", "hi", "value", "by", "point")


@dataclass(frozen=True)
class Kind:
    needs: str  # the paths that each series must give
    allows: str  # its other keys, beside its name and rows
    options: str  # the spec's keys, beside those that every kind takes
    reduction: str  # how its rows become few enough to draw; see `extraction`
    categories: str = ""  # the paths that give text
    roles: str = ""


_INTERVAL = "lo hi by point aggregate band bandName"
KINDS = {
    "line": Kind("y", f"x role {_INTERVAL}", "x y point markers", "line", roles="control context"),
    "sparkline": Kind("y", "x aggregate", "x y", "line"),
    "scatter": Kind("y", "x role lo hi by point bandName", "x y point markers", "cloud", roles="control context"),
    "bar": Kind("x y", _INTERVAL, "x y point markers", "cells", "x"),
    "stacked": Kind("x y", "by aggregate", "x y markers", "cells", "x"),
    "dot": Kind("x y", _INTERVAL, "x y point markers", "cells", "x"),
    "forest": Kind("x y", _INTERVAL, "x y point markers", "cells", "x"),
    "strip": Kind("x y", f"role {_INTERVAL}", "x y point markers", "ranks", "x", "summary"),
    "histogram": Kind("x", "by", "x y binWidth markers", "bins"),
    "heatmap": Kind("x y value", "aggregate", "x y value", "cells", "x y"),
    "paired": Kind("", "", "", "pairs"),
    "vega-lite": Kind("fields", "", "vegaLite", "rows"),
}
# What a role changes about its kind's reduction.
_ROLE_REDUCTIONS = {"control": "line", "summary": "cells"}
# How a snapshot's room is divided between its selections.
_WEIGHTS = {"cloud": 24, "ranks": 24, "marker": 1}
_USUAL_WEIGHT = 4


@cache
def figure_schema() -> Json:
    return json.loads((Path(__file__).parent / "figure.schema.json").read_bytes())


def spec_faults(spec: Any) -> list[Fault]:
    return schema_faults(spec, figure_schema()) or list(_kind_faults(spec))


def _kind_faults(spec: Json) -> Iterator[Fault]:
    name, kind = spec["kind"], KINDS[spec["kind"]]
    unused = f"A {name} figure does not use it."
    common = {"$schema", "format", "kind", "title", "caption", "source", *kind.options.split()}
    if name == "paired":
        yield from ((key, unused) for key in spec if key not in common)
        if "contrast" not in spec.get("source", {}):
            yield "source.contrast", "It is missing. A paired figure draws one contrast of a result."
        return
    yield from ((key, unused) for key in spec if key not in {*common, "series"})
    for axis in kind.categories.split():
        yield from (
            (f"{axis}.{key}", "Categories take none.") for key in ("scale", "include") if key in spec.get(axis, {})
        )
    for axis in "xy":
        options = spec.get(axis, {})
        if options.get("scale") == "log" and min(options.get("include", [1]), default=1) <= 0:
            yield f"{axis}.include", "A log axis cannot reach zero."
        if options.get("scale") == "time" and ("include" in options or name == "histogram"):
            yield f"{axis}.scale", "A time axis takes no `include` and no bins."
    count = len(spec.get("series", []))
    if not count:
        yield "series", "It is missing. It lists what to draw."
    if count > 1 and name in ("sparkline", "heatmap"):
        yield "series", f"A {name} takes one series."
    if count > 1 and name == "histogram" and "binWidth" not in spec:
        yield "binWidth", "It is missing. Several series need it, so that their bins line up."
    if name == "stacked" and spec.get("y", {}).get("scale") == "log":
        yield "y.scale", "Lengths on a log axis do not add up. Use the kind bar."
    if name == "vega-lite":
        yield from _own_chart_faults(spec)
    for index, series in enumerate(spec.get("series", [])):
        yield from ((f"series[{index}].{key}", text) for key, text in _series_faults(spec, series, unused))
    for index, marker in enumerate(spec.get("markers", [])):
        yield from ((f"markers[{index}].{key}", text) for key, text in _marker_faults(spec, marker))


def _series_faults(spec: Json, series: Json, unused: str) -> Iterator[Fault]:
    kind = KINDS[spec["kind"]]
    known = {"name", "source", "rows", "where", *kind.needs.split(), *kind.allows.split()}
    yield from ((key, unused) for key in series if key not in known)
    yield from ((key, "It is missing.") for key in kind.needs.split() if key not in series)
    role = series.get("role", "primary")
    if role not in ("primary", *kind.roles.split()):
        yield "role", f"A {spec['kind']} figure has no {role} series."
    if spec["kind"] == "strip" and role != "summary":
        yield from ((key, "Only a summary takes it.") for key in ("lo", "hi", "aggregate") if key in series)
    if "band" in series and ("aggregate" not in series or series.keys() & {"lo", "hi"}):
        yield "band", "It goes with `aggregate`, in place of lo and hi."
    if "aggregate" in series:
        yield from ((key, "Aggregated rows have none.") for key in ("lo", "hi", "point") if key in series)
    if "bandName" in series and not series.keys() & {"lo", "hi", "band"}:
        yield "bandName", "The series has no lo, hi or band."
    yield from _selection_faults(spec, series)


def _marker_faults(spec: Json, marker: Json) -> Iterator[Fault]:
    if ("lo" in marker) != ("hi" in marker) or not marker.keys() & {"value", "lo"}:
        yield "value", "A marker needs a value, or both lo and hi."
    if marker.get("axis", "y") in KINDS[spec["kind"]].categories.split():
        yield "axis", "That axis holds categories, so no value lies on it."
    yield from _selection_faults(spec, marker)


def _selection_faults(spec: Json, entry: Json) -> Iterator[Fault]:
    source = entry.get("source") or spec.get("source")
    if source is None:
        yield "source", "It is missing, here and in the figure."
    elif len(source.keys() & {"file", "units", "contrast"}) > 1:
        yield "source", "Give only one of file, units and contrast."
    elif "file" not in source and source.keys() & {"stage", "decimal"}:
        yield "source", "Only a file has a stage or a decimal mark."
    paths = {key: entry[key] for key in ("rows", "where", *_PATHS) if key in entry}
    for key, text in (paths | {f"fields.{name}": path for name, path in entry.get("fields", {}).items()}).items():
        try:
            FieldPath(text)
        except UserError as error:
            yield key, error.message


def _own_chart_faults(spec: Json) -> Iterator[Fault]:
    """Its numbers must come from the snapshot, and it must ask for nothing over the network."""
    if "vegaLite" not in spec:
        yield "vegaLite", "It is missing. It holds the chart."
    names = [series["name"] for series in spec.get("series", []) if "name" in series]
    pending = [spec.get("vegaLite")]
    for node in pending:
        if isinstance(node, dict):
            for key in sorted(node.keys() & {"url", "href", "datasets"}):
                yield "vegaLite", f"It uses {key!r}. A figure takes its data from `series`, and loads nothing."
            if "data" in node and node["data"] not in [{"name": name} for name in names]:
                yield "vegaLite", 'Leave `data` out for the first series, or write {"name": ...} for a named one.'
        pending += node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()


def selections(notebook: Notebook, spec: Json) -> dict[str, Json]:
    """All that decides a snapshot's content, by its place in the spec. A title or a label may change freely."""
    found: dict[str, Json] = {}
    if spec["kind"] == "paired":
        source = _resolved(notebook, spec["source"])
        fields = {"y": "delta", "point": "unit", "candidate": "candidate", "comparator": "comparator"}
        if contrast_of(notebook, source)["paired"]:
            found["source"] = {"source": source, "fields": fields, "text": ["point"], "reduction": "pairs"}
    for group in ("series", "markers"):
        for index, entry in enumerate(spec.get(group, [])):
            source = _resolved(notebook, entry.get("source") or spec["source"])
            own = {key: entry[key] for key in ("rows", "where", "aggregate", "band") if key in entry}
            reading = _series_reading(spec, entry) if group == "series" else _marker_reading(spec, entry)
            found[f"{group}[{index}]"] = {"source": source, **own, **reading}
    weights = {place: _WEIGHTS.get(selection["reduction"], _USUAL_WEIGHT) for place, selection in found.items()}
    for place, selection in found.items():
        selection["percent"] = math.floor(1000 * weights[place] / sum(weights.values())) / 10
    return found


def _series_reading(spec: Json, series: Json) -> Json:
    kind = KINDS[spec["kind"]]
    if spec["kind"] == "vega-lite":
        return {"fields": series["fields"], "reduction": kind.reduction}
    fields = {key: series[key] for key in _PATHS if key in series}
    scales = {key: spec[key]["scale"] for key in ("x", "y", "value") if "scale" in spec.get(key, {})}
    return {
        "fields": fields,
        "text": [key for key in fields if key in ("by", "point", *kind.categories.split())],
        "scales": {key: scale for key, scale in scales.items() if scale in ("log", "time")},
        "reduction": _ROLE_REDUCTIONS.get(series.get("role", ""), kind.reduction),
        **({"binWidth": spec["binWidth"]} if "binWidth" in spec else {}),
    }


def _marker_reading(spec: Json, marker: Json) -> Json:
    fields = {key: marker[key] for key in _PATHS if key in marker}
    scale = spec.get(marker.get("axis", "y"), {}).get("scale")
    return {
        "fields": fields | {f"note:{heading}": path for heading, path in marker.get("fields", {}).items()},
        "scales": dict.fromkeys(fields, scale) if scale in ("log", "time") else {},
        "reduction": "marker",
    }


def _resolved(notebook: Notebook, source: Json) -> Json:
    kind = "run" if "file" in source else "result" if source.keys() & {"units", "contrast"} else None
    return source | {"record": notebook.find(source["record"], kind).id}


def contrast_of(notebook: Notebook, source: Json) -> Json:
    result, name = notebook.find(source["record"], "result"), source["contrast"]
    contrasts = {contrast["name"]: contrast for contrast in result.data.get("contrasts", [])}
    if name not in contrasts:
        listed = ", ".join(contrasts) or "none"
        raise UserError(f"{result.id} has no contrast {name!r}. It has: {listed}.{suggestion(name, contrasts)}")
    return contrasts[name]
