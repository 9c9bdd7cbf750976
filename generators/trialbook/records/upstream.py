"""The v1 records of keshavsaharia/drop7-bench, turned into Trialbook's model as they are loaded.

Each converter takes fields out of a copy of the record. Whatever it leaves has no place in our format, and goes
under `details`, so nothing that was stored is lost.
"""

import hashlib
import json
from collections.abc import Callable
from copy import deepcopy
from pathlib import PurePosixPath

from trialbook.records.kinds import kind_of_id
from trialbook.records.record import Json, without_blanks

ID_FIELDS = {
    "theory": "theoryId",
    "experiment": "experimentId",
    "run": "runId",
    "result": "resultId",
    "lease": "seedLeaseId",
    "dataset": "datasetId",
    "machine": "machineProfileId",
    "contribution": "contributionId",
}
_ROLES = {
    "no-gameplay": "none",
    "training": "training",
    "fresh-development": "held-out",
    "protected": "held-out",
    "final": "final",
}
_TIERS = {
    "mechanics-only": "mechanics",
    "pilot": "pilot",
    "public-development": "development",
    "final-confirmation": "final",
}
_CLAIMS = {"lifecycle": "status", "runValidity": "validity", "assessment": "assessment", "evidenceTier": "tier"}


def upstream_hash(experiment: Json) -> str:
    """Upstream hashes the whole record, with a null in place of the hash."""
    text = json.dumps(experiment | {"protocolSha256": None}, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(f"{text}\n".encode()).hexdigest()


def convert(kind: str, stored: Json) -> tuple[Json, dict[str, str]]:
    """The record in our model, and the claims in it that we would have derived."""
    rest = deepcopy(stored)
    del rest["$schema"]
    attested = {ours: rest.pop(theirs) for theirs, ours in _CLAIMS.items() if theirs in rest}
    if kind == "lease":
        attested["status"] = rest.pop("state")
    if role := stored.get("data", {}).get("role") or stored.get("dataRole") or stored.get("role"):
        attested["data_role"] = role
    data = {"format": rest.pop("format"), "id": rest.pop(ID_FIELDS[kind]), "title": rest.pop("title", None)}
    made = (rest.pop(key, None) for key in ("createdAt", "recordedAt", "capturedAt", "reservedAt"))
    data["createdAt"] = next(filter(None, made), None) or _time_in(data["id"])
    if actor := rest.get("createdBy") or rest.get("actor"):
        data["authors"] = [{"name": actor.pop("model"), "kind": actor.pop("kind", "model")}]
    data |= _CONVERTERS[kind](rest, stored)
    free = {"metrics": data.pop("metrics")} if kind == "result" else {}
    return without_blanks(data | {"details": rest}) | free, attested


def _theory(rest: Json, stored: Json) -> Json:
    return {
        "claim": rest.pop("claim"),
        "mechanism": rest.pop("mechanism"),
        "falsifiedIf": rest.pop("falsificationCriteria"),
        "buildsOn": _take_ids(rest, "dependencies"),
        "evidence": rest.pop("evidenceRefs"),
    }


def _experiment(rest: Json, stored: Json) -> Json:
    metrics, gate, data, resources = rest["metrics"], rest["gate"], rest["data"], rest["resources"]
    protocol = {
        "hypothesis": rest.pop("hypothesis"),
        "theories": rest.pop("theoryIds"),
        "arms": [
            {"name": rest[side].pop("name"), "description": side, "parameters": rest.pop(side)}
            for side in ("candidate", "comparator")
        ],
        "metrics": [{"name": name} for name in (metrics.pop("primary"), *metrics.pop("secondary"))],
        "design": {"unit": metrics.pop("statisticalUnit"), "uncertainty": metrics.pop("uncertaintyMethod")},
        "gates": [{"name": str(number), "attested": text} for number, text in enumerate(gate.pop("passCriteria"), 1)],
        "data": {
            "role": _ROLES.get(data.pop("role"), "development"),
            "datasets": _take_ids(data, "datasetRefs"),
            "reuse": data.pop("reuseDisclosure"),
            "informationBoundary": rest.pop("informationBoundary"),
        },
        "limits": {"wallSeconds": resources.pop("wallSeconds"), "memoryBytes": resources.pop("maxHostBytes")},
        "stopConditions": rest.pop("stopConditions"),
        "onPass": gate.pop("passAction"),
        "onFail": gate.pop("failureAction"),
    }
    del rest["amendments"]  # `protocol.amendments` reads them from the stored record
    sha256 = rest.pop("protocolSha256", None)
    # Upstream hashes again after every edit, so the hash dates from the last one.
    versions = [{"sha256": sha256, "frozenAt": rest["updatedAt"], "protocol": protocol}] if sha256 else []
    return {"protocol": protocol, "versions": versions}


def _run(rest: Json, stored: Json) -> Json:
    source, observed = rest["sourceState"], rest["resourceObserved"]
    stage = {
        "name": "main",
        "command": rest.pop("command"),
        "exitCode": rest.pop("exitCode"),
        "wallSeconds": observed.pop("wallSeconds"),
        "cpuSeconds": observed.pop("cpuSeconds"),
        "peakMemoryBytes": observed.pop("peakHostBytes"),
    }
    machine = PurePosixPath(rest["machineProfileRef"]).stem
    return {
        "experiment": rest.pop("experimentId"),
        "state": "waiting" if stored["lifecycle"] == "planned" else stored["lifecycle"],
        **{key: rest.pop(key) for key in ("protocolSha256", "startedAt", "endedAt", "stopReason")},
        "source": {"commit": source.pop("gitCommit"), **{key: source.pop(key) for key in ("dirty", "diffSha256")}},
        "machine": machine if kind_of_id(machine) else None,
        "leases": _take_ids(rest, "seedLeaseRefs"),
        "stages": [stage],
        "artifacts": [{"path": path, "retained": False} for path in rest.pop("artifactRefs")],
    }


def _result(rest: Json, stored: Json) -> Json:
    statuses = {True: "pass", False: "fail", None: "inconclusive"}
    settled = stored["assessment"] in ("supported-as-tested", "not-supported-as-tested")
    return {
        "experiment": rest.pop("experimentId"),
        "runs": rest.pop("runIds"),
        "gates": [
            {
                "name": str(number),
                "attested": check["criterion"],
                "status": statuses[check["passed"]],
                "statement": check["observed"],
            }
            for number, check in enumerate(rest.pop("gateChecks"), 1)
        ],
        "outcome": rest.pop("scientificOutcome"),
        "assessment": stored["assessment"] if settled else "inconclusive",
        "tier": _TIERS.get(stored["evidenceTier"], "held-out"),
        **{key: rest.pop(key) for key in ("summary", "limitations", "metrics")},
    }


def _lease(rest: Json, stored: Json) -> Json:
    first, end = rest.pop("rangeStartHex"), rest["rangeEndExclusiveHex"]
    return {
        "experiment": rest.pop("experimentId"),
        "space": rest.pop("domain"),
        "role": _ROLES.get(rest.pop("role"), "development"),
        "first": first,
        "count": max(0, int(end, 16) - int(first, 16)) if first and end else 0,
        "openedAt": rest.pop("openedAt"),
        "run": rest.pop("runIds")[0] if len(rest["runIds"]) == 1 else None,
    }


def _dataset(rest: Json, stored: Json) -> Json:
    return {
        "role": _ROLES.get(rest.pop("dataRole"), "development"),
        **rest.pop("artifact"),
        "rows": rest.pop("rowCount"),
        "unit": rest.pop("originUnit"),
        "units": rest.pop("originCount"),
        "fields": rest.pop("fields"),
        "parents": _take_ids(rest, "parentDatasetRefs"),
        "leases": _take_ids(rest, "seedLeaseRefs"),
    }


def _machine(rest: Json, stored: Json) -> Json:
    return {
        **{key: rest["operatingSystem"].pop(key) for key in ("system", "release", "architecture")},
        "cpu": rest["cpu"].pop("model"),
        **{key: rest["cpu"].pop(key) for key in ("logicalCpus", "physicalCores")},
        "memoryBytes": rest["memory"].pop("totalBytes"),
        "gpus": [device["name"] for device in rest["gpu"]["devices"]],
        "tools": rest.pop("toolchain"),
    }


def _contribution(rest: Json, stored: Json) -> Json:
    return {
        "summary": rest.pop("summary"),
        "roles": [f"{entry['role']} ({entry['degree']})" for entry in rest.pop("roles")],
        "records": [found for key in ("theoryIds", "experimentIds", "runIds") for found in _take_ids(rest, key)],
        "commits": rest.pop("commitShas"),
        "validation": rest.pop("validationPerformed"),
        "limitations": rest.pop("limitations"),
    }


_CONVERTERS: dict[str, Callable[[Json, Json], Json]] = {
    "theory": _theory,
    "experiment": _experiment,
    "run": _run,
    "result": _result,
    "lease": _lease,
    "dataset": _dataset,
    "machine": _machine,
    "contribution": _contribution,
}


def _take_ids(holder: Json, key: str) -> list[str]:
    """Upstream mixes prose into its lists of references. The prose stays behind."""
    entries = holder[key]
    holder[key] = [entry for entry in entries if not kind_of_id(entry)]
    return [entry for entry in entries if kind_of_id(entry)]


def _time_in(record_id: str) -> str:
    stamp = record_id.split("-")[1]
    return f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:11]}:{stamp[11:13]}:{stamp[13:]}"
