"""Writing a stage's end into the run's record, however it came."""

from datetime import UTC, datetime

from trialbook.errors import UserError
from trialbook.records.kinds import format_time, now
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json, Record
from trialbook.records.writing import editing
from trialbook.runs.artifacts import intact, prune, retain_output
from trialbook.runs.folder import WorkFolder, cause_of
from trialbook.runs.heartbeat import Heartbeat
from trialbook.runs.redaction import Redactor
from trialbook.runs.watchdog import Ending


def record_ending(
    notebook: Notebook, run: Record, protocol: Json, ending: Ending, usage: Heartbeat | None, missing: list[str]
) -> None:
    """Without `usage`, nobody watched the stage, and what it used stays unknown."""
    folder = WorkFolder(notebook.work_folder(run.id))
    artifacts = run.data.get("artifacts", [])
    try:
        if folder.out.is_dir():  # if it was deleted, the copies are all that is left
            artifacts = retain_output(notebook, run.id, protocol, folder.out)
    except (UserError, OSError) as error:
        artifacts = intact(notebook, run.id, artifacts)
        reason = f"{ending.reason or ''} Its files could not be retained ({cause_of(error)}).".strip()
        state = ending.state if ending.state != "completed" else "failed" if usage else "detached"
        ending = Ending(state, reason, ending.exit_code)
    folder.release_space()
    ended = format_time(datetime.fromtimestamp(usage.at, UTC)) if usage else now()
    ended_or_not = None if ending.state == "detached" else ended
    with editing(notebook, run) as stored:
        stage = stored["stages"][-1]
        _update(stage, {"state": ending.state, "endedAt": ended_or_not, "exitCode": ending.exit_code, **_used(usage)})
        more_to_come = ending.state == "completed" and stage["name"] != protocol["stages"][-1]
        fields = {
            "state": "waiting" if more_to_come else ending.state,
            "stopReason": ending.reason and Redactor(notebook.root).text(ending.reason),
            "endedAt": ended_or_not,
            "missing": missing or None,
            "artifacts": artifacts,
        }
        _update(stored, fields)
    prune(notebook, run.id, artifacts)


def _used(usage: Heartbeat | None) -> Json:
    if usage is None:
        return {}
    return {
        "wallSeconds": round(usage.wall_seconds, 3),
        "cpuSeconds": round(usage.cpu_seconds, 3),
        "peakMemoryBytes": usage.peak_memory or None,  # it ended before it could be measured
    }


def _update(holder: Json, fields: Json) -> None:
    for key, value in fields.items():
        holder.pop(key, None)
        if value is not None:
            holder[key] = value
