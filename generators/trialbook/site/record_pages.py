"""What one record's page is given."""

import json
from typing import Any

from trialbook.records.links import Link
from trialbook.records.protocol import amendments
from trialbook.records.record import Json, Record
from trialbook.records.seeds import SeedRange
from trialbook.site import layout
from trialbook.site.catalogue import Catalogue, Entry
from trialbook.site.downloads import Evidence

_OUTGOING = {
    "buildsOn": "Builds on",
    "supersedes": "Supersedes",
    "evidence": "Cites",
    "protocol.theories": "Tests",
    "follows": "Follows",
    "earlierRuns": "Earlier run",
    "excludedRuns.run": "Run left out",
    "parents": "Made from",
}
_INCOMING = {
    "buildsOn": "Built on by",
    "supersedes": "Superseded by",
    "evidence": "Cited by",
    "follows": "Followed by",
    "earlierRuns": "Later run",
    "excludedRuns.run": "Left out of",
    "parents": "Source of",
}


def json_url(record: Record) -> str:
    return f"{layout.RECORDS}/json/{record.id}.json"


def schema_url(format_name: str) -> str:
    return f"{layout.RECORDS}/schemas/{format_name}.json"


def context_of(catalogue: Catalogue, entry: Entry, evidence: dict[str, list[Evidence]]) -> dict[str, Any]:
    """What a record's template is given. `evidence` holds each record's own."""
    notebook, record = catalogue.notebook, entry.record
    stored = record.path.read_bytes()
    context: dict[str, Any] = {
        "entry": entry,
        "data": record.data,
        "protocol": entry.protocol,
        "refers_to": _grouped(catalogue, notebook.links(entry.id), outgoing=True),
        "referred_by": _grouped(catalogue, notebook.backlinks(entry.id), outgoing=False),
        "dates": _dates(record),
        "json_url": json_url(record),
        "schema_url": schema_url(record.stored["format"]),
        "stored": stored.decode(json.detect_encoding(stored)),
    }
    holders = [entry.id]
    if entry.kind == "theory":
        context["experiments"] = [
            (experiment, catalogue.all(notebook.results_of(experiment.record)))
            for experiment in catalogue.all(notebook.experiments_of(record))
        ]
    elif entry.kind == "experiment":
        runs = catalogue.all(notebook.runs_of(record))
        holders += [run.id for run in runs]
        context |= {
            "runs": runs,
            "results": catalogue.all(notebook.results_of(record)),
            "leases": catalogue.all(notebook.referrers(record, "lease", "experiment")),
            "amendments": amendments(notebook, record),
            "seed_range": SeedRange.of,
        }
    elif entry.kind == "run":
        context["artifact_urls"] = {item.name: item.url for item in evidence[entry.id]}
    elif entry.kind == "result":
        holders += record.data["runs"]
        context["budget"] = _budget(record.data, entry.protocol)
    elif entry.kind == "lease":
        context["ledger"] = catalogue.audit.reads.ledger.get(entry.id)
    elif entry.kind == "dataset":
        context["readers"] = catalogue.all(catalogue.audit.reads.readers[record.data["sha256"]])
    return context | {"evidence": [item for holder in holders for item in evidence.get(holder, [])]}


def _dates(record: Record) -> list[tuple[str, str]]:
    data = record.data
    frozen = [] if record.upstream else [version["frozenAt"] for version in data.get("versions", [])]
    dates = {
        "Created": data["createdAt"],
        "Frozen": frozen[0] if frozen else None,
        "Last amended": frozen[-1] if len(frozen) > 1 else None,
        "Started": data.get("startedAt"),
        "Ended": data.get("endedAt"),
        "Opened": data.get("openedAt"),
        "Updated": record.stored.get("updatedAt"),
        "Retracted": data.get("retraction", {}).get("at"),
    }
    return [(label, moment) for label, moment in dates.items() if moment]


def _grouped(catalogue: Catalogue, links: list[Link], *, outgoing: bool) -> dict[str, list[str]]:
    groups: dict[str, dict[str, None]] = {}
    for link in links:
        other = link.target if outgoing else link.source
        known = catalogue.entries.get(other)
        label = (_OUTGOING if outgoing else _INCOMING).get(link.field) or (known.label if known else "Record")
        groups.setdefault(label, {})[other] = None
    return {label: list(ids) for label, ids in groups.items()}


def _budget(result: Json, protocol: Json | None) -> dict[str, dict[str, float | None]]:
    """Each arm's total of each metric that the protocol counts as a cost."""
    costs = protocol["design"].get("budget", {}).get("metrics", []) if protocol else []
    totals = {(summary["arm"], summary["metric"]): summary.get("sum") for summary in result.get("arms", [])}
    return {arm: {cost: totals.get((arm, cost)) for cost in costs} for arm, _ in totals} if costs else {}
