"""The candidate is fixed by its hash before any held-out data is opened, and must not change afterwards."""

from pathlib import Path

from trialbook.errors import UserError
from trialbook.files import shown
from trialbook.records.datasets import dataset_hash
from trialbook.records.kinds import now
from trialbook.records.record import Json, Record
from trialbook.runs.redaction import Redactor
from trialbook.runs.source import Source, source_hash
from trialbook.runs.stage import Stage

CHANGED = "The candidate's file changed after its hash was recorded, so the rows cannot be tied to it."


def fix_candidate(stage: Stage, source: Source | None) -> Json:
    """The `candidate` of a run that is about to open held-out data."""
    name = stage.protocol.get("candidateFile")
    if name is None:
        return {"sha256": source_hash(source, stage.launch.command, Path(stage.launch.directory)), "recordedAt": now()}
    path = _path(stage)
    if not path.exists():
        raise UserError(f"{shown(path)}: the protocol's `candidateFile` is not there, so held-out data stays closed.")
    return {"path": Redactor(stage.notebook.root).text(name), "sha256": dataset_hash(path), "recordedAt": now()}


def has_changed(stage: Stage, run: Record) -> bool:
    candidate = run.data.get("candidate", {})
    return "path" in candidate and not (_path(stage).exists() and dataset_hash(_path(stage)) == candidate["sha256"])


def require_unchanged(stage: Stage, run: Record) -> None:
    if has_changed(stage, run):
        raise UserError(
            f"{shown(_path(stage))} is no longer the candidate that {run.id} recorded "
            f"({run.data['candidate']['sha256'][:12]}). Restore it, or start another run with --again."
        )


def _path(stage: Stage) -> Path:
    """With a single stage nothing can have made the file, so it is one that the notebook already has."""
    made_here = len(stage.protocol["stages"]) > 1
    return (stage.folder.out if made_here else stage.notebook.root) / stage.protocol["candidateFile"]
