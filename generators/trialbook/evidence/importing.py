"""Finished work becomes an experiment and a run, which are then concluded and checked like any other."""

from datetime import UTC, datetime

from trialbook.evidence.concluding import Judgement, conclude, require_not_ignored
from trialbook.evidence.sources import Source, observe_source, own_times
from trialbook.figures.standard import snapshot_result
from trialbook.figures.store import snapshot_path
from trialbook.files import sha256_of
from trialbook.records.kinds import format_time, new_id
from trialbook.records.lifecycle import new_version
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import protocol_hash
from trialbook.records.record import Json, Record, without_blanks
from trialbook.records.writing import create_record
from trialbook.runs.artifacts import retain_artifacts
from trialbook.runs.redaction import Redactor


def import_source(
    notebook: Notebook, source: Source, protocol: Json, fields: Json, date: datetime | None
) -> tuple[Record, bool]:
    """The result, and whether it is new. Each step is skipped if it was done, so an import that broke off goes on."""
    observe_source(source, protocol)  # refuse bad input before anything is written
    started, ended, dated_by = (None, date.replace(tzinfo=UTC), "person") if date else own_times(source)
    own_date = format_time(ended)
    redactor = Redactor(notebook.root)
    # With the rows' hash in the protocol, one protocol hash stands for this analysis of these bytes.
    protocol = protocol | {"parameters": {"rowsSha256": sha256_of(source.rows)}, "tier": "exploratory"}
    sha256 = protocol_hash(protocol)
    evidence = notebook.artifact_folder(new_id("run", own_date)) / source.rows.name
    require_not_ignored(notebook, [evidence.relative_to(notebook.root).as_posix()])

    experiment = _imported_before(notebook, sha256) or create_record(
        notebook,
        "experiment",
        fields | {"createdAt": own_date, "protocol": protocol, "versions": [new_version(protocol)]},
    )
    if results := notebook.results_of(experiment):
        if not snapshot_path(notebook, results[-1].id).exists():
            snapshot_result(notebook, results[-1])
        return results[-1], False
    if not notebook.runs_of(experiment):
        run_id = new_id("run", own_date, after=experiment.id)  # so a second try finds the evidence of the first
        files = {path.name: path for path in (source.rows, *source.extras)}
        run = {
            "id": run_id,
            "createdAt": own_date,
            "experiment": experiment.id,
            "protocolSha256": sha256,
            "state": "completed",
            "startedAt": started and format_time(started),
            "endedAt": own_date,
            "imported": {"source": redactor.file_name(source.original.resolve().name), "datedBy": dated_by},
            "artifacts": retain_artifacts(notebook, run_id, files, {source.rows.name: {}}),
            "authors": fields.get("authors"),
        }
        create_record(notebook, "run", run)
    stated = {"createdAt": own_date, "limitations": source.limitations, "authors": fields.get("authors")}
    return conclude(notebook, experiment, Judgement(fields=without_blanks(stated)))


def _imported_before(notebook: Notebook, sha256: str) -> Record | None:
    for record in notebook.records.values():
        if record.kind == "experiment" and any(item["sha256"] == sha256 for item in record.data.get("versions", [])):
            return record
    return None
