"""A protocol's hash, its defaults, and its frozen versions."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import rfc8785

from trialbook.records.changes import Change, differences
from trialbook.records.kinds import parse_time
from trialbook.records.record import Json, Record
from trialbook.records.schema import protocol_schema, with_defaults

if TYPE_CHECKING:
    from trialbook.records.notebook import Notebook


def protocol_hash(protocol: Json) -> str:
    """RFC 8785 makes the hash blind to key order, spacing and line ends."""
    return _hash_of(json.dumps(protocol))


@lru_cache(maxsize=4096)
def _hash_of(text: str) -> str:
    """Loading and checking both ask, and the canonical form is slow to write."""
    return hashlib.sha256(rfc8785.dumps(json.loads(text))).hexdigest()


def complete(protocol: Json) -> Json:
    """A copy of the protocol with every default filled in. Never hash or store it."""
    return json.loads(_completed(json.dumps(protocol)))


@lru_cache(maxsize=4096)
def _completed(text: str) -> str:
    """As text, so that no caller can change what the next one gets."""
    full = with_defaults(json.loads(text), protocol_schema())
    if full["metrics"]:
        for contrast in full["contrasts"]:
            contrast.setdefault("metric", full["metrics"][0]["name"])
    for request in full["data"]["seeds"]:
        request.setdefault("role", "development" if full["data"]["role"] == "none" else full["data"]["role"])
    return json.dumps(full)


def verdict_requests(protocol: Json) -> list[Json]:
    """The requests for seeds whose rows are judged: those of the data's own role, or failing that, all."""
    requests = protocol["data"]["seeds"]
    return [request for request in requests if request["role"] == protocol["data"]["role"]] or requests


def planned_units(protocol: Json) -> int | None:
    """The number of units in each arm: as stated, or else one for each leased seed."""
    design = protocol["design"]
    if "units" in design or design["unit"] != "seed":
        return design.get("units")
    return design["runs"] * sum(request["count"] for request in verdict_requests(protocol)) or None


def version_index(experiment: Record, run: Record) -> int | None:
    """Which version the run started under, or None if the experiment has none with its hash."""
    versions = experiment.data.get("versions", [])
    matching = [index for index, version in enumerate(versions) if version["sha256"] == run.data["protocolSha256"]]
    # An amendment can restore an earlier protocol, so one hash may stand for several versions.
    in_force = [index for index in matching if parse_time(versions[index]["frozenAt"]) <= run.created]
    return in_force[-1] if in_force else next(iter(matching), None)


def frozen_version(experiment: Record, sha256: str) -> Json | None:
    return next((version for version in experiment.data.get("versions", []) if version["sha256"] == sha256), None)


def protocol_of(notebook: "Notebook", record: Record) -> Json | None:
    """The complete protocol that a run or result is judged by, or None if it is not in the notebook."""
    experiment = notebook.get(record.data["experiment"], "experiment")
    if experiment is None:
        return None
    if experiment.upstream:  # upstream keeps only the latest text
        return complete(experiment.data["protocol"])
    version = frozen_version(experiment, record.data.get("protocolSha256", ""))
    return complete(version["protocol"]) if version else None


@dataclass(frozen=True)
class Amendment:
    at: str
    reason: str
    sha256: str | None
    after_data: bool
    changes: list[Change]  # empty for upstream, which keeps no earlier text


def amendments(notebook: "Notebook", experiment: Record) -> list[Amendment]:
    if experiment.upstream:
        return [
            Amendment(entry["timestamp"], entry["reason"], None, not entry["beforeControlledData"], [])
            for entry in experiment.stored["amendments"]
        ]
    versions = experiment.data.get("versions", [])
    started_under = [version_index(experiment, run) for run in notebook.runs_of(experiment)]
    first_read = min((index for index in started_under if index is not None), default=len(versions))
    return [
        Amendment(
            version["frozenAt"],
            version.get("reason", ""),
            version["sha256"],
            after_data=index > first_read,
            changes=list(differences(versions[index - 1]["protocol"], version["protocol"])),
        )
        for index, version in enumerate(versions[1:], start=1)
    ]
