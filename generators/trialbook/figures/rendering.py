"""A figure as HTML, with the files that it links to."""

import csv
import io
import re
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from trialbook.figures.charts.drawing import Drawing, shown
from trialbook.figures.charts.kinds import draw
from trialbook.figures.notes import alerts_on, remarks_on
from trialbook.figures.paths import quoted
from trialbook.figures.picture import picture_of
from trialbook.figures.sources import runs_behind, set_aside
from trialbook.figures.store import Figure
from trialbook.figures.templating import record_url, render
from trialbook.records.kinds import slug
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json

ASSETS = "assets/figures"
MOST_TABLE_ROWS = 200


def render_figure(notebook: Notebook, figure: Figure, number: int, arms: dict[str, int]) -> Json:
    """JSON data, so that it can be cached."""
    drawing = draw(notebook, figure, arms)
    stem = f"{ASSETS}/{figure.owner}" + ("" if figure.name == figure.owner else f"-{number}-{slug(figure.name)}")
    alerts, remarks = alerts_of(notebook, figure), remarks_on(list(figure.parts.values()))
    records = [record.id for record in figure.records(notebook)]
    rows = [[shown(cell) for cell in row] for row in drawing.rows]
    html = render(
        "figure.html",
        name=figure.name,
        kind=figure.spec["kind"],
        title=figure.spec["title"],
        caption=" ".join(filter(None, [figure.spec.get("caption"), drawing.caption])),
        drawing=drawing,
        alerts=alerts,
        remarks=remarks,
        sources=_sources(notebook, figure),
        record_url=record_url,
        stem=stem,
        rows=rows[:MOST_TABLE_ROWS],
        numeric=numeric_columns(drawing),
        payload=htmlsafe_json_dumps(
            {"name": figure.name, "records": records, "plots": drawing.plots, "columns": drawing.columns, "rows": rows},
            separators=(",", ":"),
        ),
    )
    files = {}
    if drawing.plots:
        picture = picture_of(drawing, figure.spec["title"], [*alerts, *remarks, source_line(notebook, figure)])
        files = {f"{stem}.svg": picture, f"{stem}.csv": _csv(drawing)}
    return {
        "name": figure.name,
        "html": html,
        "files": files,
        "templates": [plot["template"] for plot in drawing.plots if "template" in plot],
        "records": records,
    }


def numeric_columns(drawing: Drawing) -> list[bool]:
    return [any(isinstance(row[index], int | float) for row in drawing.rows) for index in range(len(drawing.columns))]


def alerts_of(notebook: Notebook, figure: Figure) -> list[str]:
    records = figure.records(notebook)
    alerts = [
        f"{word.title()}: {record.id} no longer counts." for record in records if (word := set_aside(notebook, record))
    ]
    drawn = [*records, *(run for record in records if record.kind == "result" for run in runs_behind(notebook, record))]
    early = [run.id for run in drawn if run.kind == "run" and run.data["state"] != "completed"]
    if early and not any("partial" in part for part in figure.parts.values()):
        alerts.append(f"Incomplete: {', '.join(dict.fromkeys(early))} did not finish.")
    return alerts + alerts_on(list(figure.parts.values()))


def source_line(notebook: Notebook, figure: Figure) -> str:
    return "Source: " + ", ".join(record.id for record in figure.records(notebook))


def _sources(notebook: Notebook, figure: Figure) -> list[Json]:
    """For each record, the files and the fields that were read."""
    sources: Json = {record.id: {"record": record.id, "files": {}, "fields": {}} for record in figure.records(notebook)}
    for part in figure.parts.values():
        selection, source = part["selection"], sources[part["selection"]["source"]["record"]]
        source["files"] |= {file["path"]: file["sha256"] for file in part["files"]}
        paths = [selection["source"].get("units"), selection.get("rows"), *selection["fields"].values()]
        source["fields"] |= dict.fromkeys(filter(None, [*paths, selection.get("where")]))
    if figure.spec["kind"] == "paired":
        (source,) = sources.values()
        source["fields"] = [f"contrast.{quoted(figure.spec['source']['contrast'])}"]
    return list(sources.values())


def _csv(drawing: Drawing) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [_inert(cell) for cell in row] for row in [drawing.columns, *drawing.rows]
    )
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, also where its locale splits a cell in two."""
    return re.sub(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@])""", r"\1'", cell) if isinstance(cell, str) else cell
