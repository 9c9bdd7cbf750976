"""What can be checked of upstream's records. They promise less than ours, so most findings are not errors."""

from collections.abc import Iterator

from trialbook.checks.reads import check_hashed_file
from trialbook.checks.runs import check_budget
from trialbook.files import inside
from trialbook.findings import Finding
from trialbook.records.kinds import kind_of_id, parse_time
from trialbook.records.notebook import Notebook
from trialbook.records.record import Record
from trialbook.records.upstream import upstream_hash


def check_upstream(notebook: Notebook, record: Record) -> Iterator[Finding]:
    stored = record.stored
    yield from _absent_paths(notebook, record)
    if record.kind == "experiment":
        yield from _check_experiment(notebook, record)
    if record.kind in ("run", "lease") and (experiment := notebook.get(stored["experimentId"], "experiment")):
        yield from _check_quoted_hash(record, experiment)
        if stored.get("startedAt") and parse_time(stored["startedAt"]) < experiment.created:
            created = experiment.data["createdAt"]
            message = f"It began at {stored['startedAt']}, before its experiment was created at {created}."
            yield record.finding("mark", "late-freeze", "startedAt", message)
        if record.kind == "run":
            yield from check_budget(record, experiment.data["protocol"].get("limits", {}))
    for field in ("artifact", "perGameArtifact"):
        if field in stored and stored[field]["path"] and stored[field]["sha256"]:
            yield from check_hashed_file(notebook, record, field, stored[field]["path"], stored[field]["sha256"])
    if record.kind == "result":
        message = "Its numbers, gates and outcome are as its author stated them. This format cannot be recomputed."
        yield record.finding("warning", "not-recomputed", "", message)


def _check_experiment(notebook: Notebook, experiment: Record) -> Iterator[Finding]:
    stored = experiment.stored
    if stored.get("protocolSha256") and (found := upstream_hash(stored)) != stored["protocolSha256"]:
        message = f"The record hashes to {found[:12]}, expected {stored['protocolSha256'][:12]}."
        yield experiment.finding("error", "protocol-edited", "protocolSha256", message, "Restore it from git.")
    if stored["lifecycle"] in ("running", "completed") and not stored["amendments"]:
        message = (
            f"The hash covers the lifecycle, which is now {stored['lifecycle']}, "
            "so the protocol was re-hashed after its freeze, without an amendment."
        )
        yield experiment.finding("mark", "rehashed", "amendments", message)
    for index, amendment in enumerate(stored["amendments"]):
        if not amendment["beforeControlledData"]:
            message = f"Amendment {index + 1} was made after data had been read."
            yield experiment.finding("mark", "amended-after-data", f"amendments[{index}]", message)
    theories = filter(None, (notebook.get(theory_id, "theory") for theory_id in stored["theoryIds"]))
    assessed = [theory.id for theory in theories if theory.attested.get("status") == "assessed"]
    if stored["lifecycle"] == "preregistered" and assessed:
        message = f"It is still preregistered, although its theory {assessed[0]} is assessed."
        yield experiment.finding("warning", "stale-status", "lifecycle", message)


def _check_quoted_hash(record: Record, experiment: Record) -> Iterator[Finding]:
    quoted, current = record.stored["protocolSha256"], experiment.stored.get("protocolSha256")
    if quoted and quoted != current:
        message = (
            f"It quotes the protocol hash {quoted[:12]}, not its experiment's current {str(current)[:12]}. "
            "The earlier text was not kept, so what changed is unverified."
        )
        yield record.finding("warning", "earlier-hash", "protocolSha256", message)


def _absent_paths(notebook: Notebook, record: Record) -> Iterator[Finding]:
    stored = record.stored
    paths = {
        key: stored.get(key, []) for key in ("evidenceRefs", "artifactRefs", "artifactPaths", "machineProfileRefs")
    }
    paths |= {key: [stored.get(key)] for key in ("machineProfileRef", "artifactManifestRef")}
    for side in ("candidate", "comparator"):
        paths[side] = [stored.get(side, {}).get(key) for key in ("entryPoint", "manifestRef")]
    for field, listed in paths.items():
        named = [path for path in listed if path and not kind_of_id(path)]
        if absent := [name for name in named if not ((path := inside(notebook.root, name)) and path.exists())]:
            more = f" and {len(absent) - 1} more are" if len(absent) > 1 else " is"
            yield record.finding("warning", "evidence-not-kept", field, f"{absent[0]}{more} not in this notebook.")
