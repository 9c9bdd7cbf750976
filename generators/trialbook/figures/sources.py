"""Where a source's evidence lies, and whether it is whole. Nothing here reads a table."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trialbook.errors import UserError
from trialbook.evidence.verdict import row_artifacts
from trialbook.files import inside, sha256_of
from trialbook.records.kinds import KINDS
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import protocol_of
from trialbook.records.record import Json, Record
from trialbook.records.schema import suggestion

_MOST_LISTED = 40
_GOING = ("running", "detached", "waiting")


class EvidenceAway(UserError):
    """The source cannot be read here as it was recorded. The run's own checks report it, if it is a fault."""


@dataclass
class Located:
    path: Path | None = None
    files: list[Json] = field(default_factory=list)  # the run, path and hash of each file that is read
    partial: bool = False
    retained: bool = True
    absent: str | None = None  # why there is nothing to read


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def set_aside(notebook: Notebook, record: Record) -> str | None:
    """The word for a record that no longer counts."""
    if record.retracted:
        return KINDS[record.kind].retracted
    if record.kind == "result" and any(run.retracted for run in runs_behind(notebook, record)):
        return KINDS["run"].retracted
    return "superseded" if notebook.superseded(record) else None


def runs_behind(notebook: Notebook, result: Record) -> list[Record]:
    return [run for run_id in result.data["runs"] if (run := notebook.get(run_id, "run"))]


def is_unfinished(notebook: Notebook, record: Record) -> bool:
    """Whether a run's files may still change. One that ended early may be resumed, until a result uses it."""
    if record.kind != "run" or record.upstream or record.data["state"] == "completed":
        return False
    return record.data["state"] in _GOING or not notebook.referrers(record, "result", "runs")


def document_of(record: Record) -> Json:
    """What a path can read in a record. A result's lists can also be reached by name."""
    # An anonymous export removes the authors, so nothing may rest on them.
    document = {key: value for key, value in record.stored.items() if key != "authors"}
    if record.kind == "result" and not record.upstream:
        document["arm"] = {}
        for summary in record.data["arms"]:
            document["arm"].setdefault(summary["arm"], {})[summary["metric"]] = summary
        document["contrast"] = {contrast["name"]: contrast for contrast in record.data["contrasts"]}
        document["gate"] = {gate["name"]: gate for gate in record.data["gates"]}
    return document


def file_names(notebook: Notebook, run: Record, working: bool) -> list[str]:
    names = {artifact["path"] for artifact in run.data.get("artifacts", [])}
    if working and is_unfinished(notebook, run):
        out = notebook.work_folder(run.id) / "out"
        names |= {path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file()}
    return sorted(names)


def locate(notebook: Notebook, source: Json, working: bool = False) -> Located:
    """Only taking a snapshot looks in `working` folders, which may be links to anywhere."""
    record = notebook.records[source["record"]]
    if "file" in source:
        return _locate_file(notebook, record, source, working)
    if source.keys() & {"units", "contrast"}:
        if record.upstream or protocol_of(notebook, record) is None:
            raise EvidenceAway(f"{record.id}: its protocol and rows are not in this notebook.")
        runs = runs_behind(notebook, record)
        if len(runs) < len(record.data["runs"]):
            raise EvidenceAway(f"{record.id}: its runs are not all in this notebook.")
        rows = [(run, artifact) for run in runs for artifact in row_artifacts(run)]
        return Located(
            files=[_verified(run, artifact, notebook.artifact_path(run, artifact)) for run, artifact in rows]
        )
    return Located(partial=is_unfinished(notebook, record))


def _locate_file(notebook: Notebook, run: Record, source: Json, working: bool) -> Located:
    name, unfinished = source["file"], is_unfinished(notebook, run)
    original = inside(notebook.work_folder(run.id) / "out", name) if working else None
    if unfinished and original and original.is_file():
        return Located(original, [{"run": run.id, "path": name, "sha256": sha256_of(original)}], partial=True)
    if artifact := artifact_named(run, name):
        path = notebook.artifact_path(run, artifact) if artifact["retained"] else original
        return Located(path, [_verified(run, artifact, path)], partial=unfinished, retained=artifact["retained"])
    names = file_names(notebook, run, working)
    if "stage" in source:
        stages = (protocol_of(notebook, run) or {"stages": [source["stage"]]})["stages"]
        if source["stage"] not in stages:
            raise UserError(f"{run.id} has no stage {source['stage']!r}. Its stages are: {', '.join(stages)}.")
        absent = f"The stage {source['stage']} has left no artifact {name}"
    elif names:
        raise UserError(
            f"{run.id} has no file {name!r}. Its files are: {', '.join(names[:_MOST_LISTED])}."
            f"{suggestion(name, names)} If a later stage writes it, name that `stage` in the source."
        )
    else:
        absent = "The run has left no artifacts"
    return Located(partial=unfinished, absent=f"{absent}, so there is nothing to show.")


def artifact_named(run: Record, name: str) -> Json | None:
    return next((artifact for artifact in run.data.get("artifacts", []) if artifact["path"] == name), None)


def _verified(run: Record, artifact: Json, path: Path | None) -> Json:
    if path is None or not path.is_file():
        cause = "is missing" if artifact["retained"] else "was not retained, and the run's working folder is not here"
        raise EvidenceAway(f"{artifact['path']} of {run.id} {cause}.")
    if sha256_of(path) != artifact.get("sha256"):
        raise EvidenceAway(f"{artifact['path']} of {run.id} does not have the hash that the run recorded.")
    return {"run": run.id, "path": artifact["path"], "sha256": artifact["sha256"]}
