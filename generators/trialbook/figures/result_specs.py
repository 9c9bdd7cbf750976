"""The specs of the figures that every result gets. They are derived from the result, and never stored."""

from collections.abc import Iterator

from trialbook.figures.paths import literal
from trialbook.figures.spec import FORMAT, MAX_CATEGORIES
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import protocol_of
from trialbook.records.record import Json, Record
from trialbook.stats.wording import level_text, primary_contrast

MAX_CONTRAST_FIGURES = 12


def result_specs(notebook: Notebook, result: Record) -> dict[str, Json]:
    """By name. A contrast's figure has the contrast's name."""
    protocol = None if result.upstream else protocol_of(notebook, result)
    if protocol is None or not protocol["metrics"]:
        return {}
    specs: dict[str, Json] = {}
    for name, spec in _specs(result, protocol):
        while name in specs:
            name += "+"
        specs[name] = {"format": FORMAT, "source": {"record": result.id}} | spec
    return specs


def _specs(result: Record, protocol: Json) -> Iterator[tuple[str, Json]]:
    contrasts, primary = result.data["contrasts"], primary_contrast(result.data)
    gated = {gate.get("contrast") for gate in result.data["gates"]}
    # Gated contrasts get a figure each. The others are rows of the forest plot.
    featured = [contrast for contrast in contrasts if contrast is primary or contrast["name"] in gated]
    for contrast in sorted(featured, key=lambda contrast: contrast is not primary)[:MAX_CONTRAST_FIGURES]:
        if contrast["n"]:
            yield contrast["name"], _contrast(result, contrast)
        if 0 < len(contrast.get("cases", [])) <= MAX_CATEGORIES and contrast["n"]:
            yield f"{contrast['name']}-cases", _cases(result, contrast, protocol)
    compared = {contrast["metric"] for contrast in contrasts}
    for index, metric in enumerate(protocol["metrics"]):
        suffix = f"-{metric['name']}" if index else ""
        rivals = [contrast for contrast in contrasts if contrast["metric"] == metric["name"]]
        is_news = len(rivals) > 1 or any(contrast not in featured for contrast in rivals)
        if is_news and any(contrast["n"] for contrast in rivals) and len(rivals) <= MAX_CATEGORIES:
            yield f"contrasts{suffix}", _contrasts(rivals, metric)
        counts = [summary["n"] for summary in result.data["arms"] if summary["metric"] == metric["name"]]
        if (not index or metric["name"] in compared) and any(counts) and len(counts) <= MAX_CATEGORIES:
            yield f"arms{suffix}", _arms(result, metric, protocol["design"]["unit"])


def metric_axis(metric: Json, label: str) -> Json:
    return {"label": label, **({"unit": metric["unit"]} if "unit" in metric else {})}


def metric_of(protocol: Json, name: str) -> Json:
    return next((metric for metric in protocol["metrics"] if metric["name"] == name), {"name": name})


def _contrast(result: Record, contrast: Json) -> Json:
    return {
        "kind": "paired",
        "title": f"{contrast['candidate']} against {contrast['comparator']}: difference in {contrast['metric']}",
        "source": {"record": result.id, "contrast": contrast["name"]},
    }


def _forest(contrasts: list[Json], metric: Json, rows: str, name: str) -> Json:
    levels = " or ".join(dict.fromkeys(map(level_text, contrasts)))
    series = {"name": "mean difference", "rows": rows, "x": name, "y": "meanDelta"}
    if any(contrast.get("tLower") is not None for contrast in contrasts):
        series |= {"lo": "tLower", "hi": "tUpper", "bandName": f"{levels} t bounds"}
    return {
        "kind": "forest",
        "y": metric_axis(metric, f"Difference in {metric['name']}") | {"include": [0]},
        "series": [series],
    }


def _contrasts(contrasts: list[Json], metric: Json) -> Json:
    return _forest(contrasts, metric, f"contrasts[?metric=={literal(metric['name'])}]", "name") | {
        "title": f"Every contrast in {metric['name']}",
        "caption": f"Each row is a candidate's mean less its comparator's. {metric['better'].title()} is better.",
        "x": {"label": "contrast"},
    }


def _cases(result: Record, contrast: Json, protocol: Json) -> Json:
    case, sign = protocol["design"]["case"], 1 if contrast["better"] == "higher" else -1
    gates = [gate for gate in result.data["gates"] if gate.get("contrast") == contrast["name"] and gate["everyCase"]]
    rows = f"contrasts[{result.data['contrasts'].index(contrast)}].cases"
    cases = [contrast | {"tLower": None} | case for case in contrast["cases"]]
    reading = "" if gates else " No gate rests on a single case, so these intervals are exploratory."
    return _forest(cases, metric_of(protocol, contrast["metric"]), rows, "case") | {
        "title": f"{contrast['candidate']} against {contrast['comparator']}, by {case}",
        "caption": f"The mean difference within each case. {contrast['better'].title()} is better.{reading}",
        "x": {"label": case},
        "markers": [
            {"name": f"threshold of the gate {gate['name']}", "value": literal(sign * gate["threshold"])}
            for gate in gates
        ],
    }


def _arms(result: Record, metric: Json, unit: str) -> Json:
    name = metric["name"]
    dots = {"name": unit, "source": {"record": result.id, "units": name}, "x": "arm", "y": "value", "point": "unit"}
    means = {"name": "mean", "role": "summary", "rows": f"arms[?metric=={literal(name)}]", "x": "arm", "y": "mean"}
    bounds = {"lo": "tLower", "hi": "tUpper", "bandName": "one-sided 95% t bounds"}
    is_bounded = any(summary["n"] > 1 for summary in result.data["arms"] if summary["metric"] == name)
    return {
        "kind": "strip",
        "title": f"Each arm's {name}",
        "caption": f"One dot for each {unit}. {metric['better'].title()} is better.",
        "x": {"label": "arm"},
        "y": metric_axis(metric, name),
        "point": {"label": unit},
        "series": [dots, means | (bounds if is_bounded else {})],
    }
