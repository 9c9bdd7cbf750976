"""Which run a command belongs to, and whether that run may start or go on."""

import math
import socket

from trialbook.errors import UserError
from trialbook.files import shown
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import protocol_of
from trialbook.records.record import Json, Record
from trialbook.runs import candidate
from trialbook.runs.folder import WorkFolder
from trialbook.stats.wording import counted


def seconds_spent(run: Record) -> float:
    return sum(stage.get("wallSeconds", 0) for stage in run.data.get("stages", []))


def next_stage(run: Record, protocol: Json) -> str:
    finished = {stage["name"] for stage in run.data.get("stages", []) if stage.get("state") == "completed"}
    return next((name for name in protocol["stages"] if name not in finished), protocol["stages"][-1])


def why_not_resumable(notebook: Notebook, run: Record, *, detaching: bool = False) -> str | None:
    """The rest of a sentence that begins with the run's id."""
    protocol, state = protocol_of(notebook, run), run.data["state"]
    folder = WorkFolder(notebook.work_folder(run.id))
    if run.retracted:
        return "was invalidated."
    if state == "completed" or run.upstream or "imported" in run.data:
        return f"is {state}, and has nothing left to do."
    if protocol is None:
        return "started under a protocol that is not in the notebook. See `trialbook check`."
    if (launch := folder.launch()) is None:
        return f"has no working folder here ({shown(folder.path)}). Go on where it was started, or copy that folder in."
    if state == "running" and launch.host != socket.gethostname():
        return f"was last seen running on {launch.host}. If you know that it has stopped, add --stopped."
    if state == "running":
        return "is still running."
    if state == "detached" and not detaching:
        return f"is detached. Gather it with `trialbook run --collect {run.short_id}`, or add --detach to submit more."
    return _spent_or_used(notebook, run, protocol)


def _spent_or_used(notebook: Notebook, run: Record, protocol: Json) -> str | None:
    if run.data.get("stopReason", "").startswith(candidate.CHANGED):
        return "cannot go on, because its candidate changed while it read held-out data."
    if seconds_spent(run) >= (limit := protocol["limits"].get("wallSeconds", math.inf)):
        return f"has spent its wall limit of {limit:g} s."
    if results := [result for result in notebook.referrers(run, "result", "runs") if not result.retracted]:
        return f"is the evidence of {results[-1].id}. Retract that result first, since going on would change its rows."
    return None


def waiting_run(notebook: Notebook, experiment: Record, stage: str) -> Record | None:
    """The one run of the experiment that is waiting for this stage."""
    waiting = [
        run
        for run in notebook.runs_of(experiment)
        if run.data["state"] == "waiting"
        and not run.retracted
        and (protocol := protocol_of(notebook, run))
        and next_stage(run, protocol) == stage
    ]
    if len(waiting) > 1:
        names = ", ".join(run.short_id for run in waiting)
        raise UserError(f"Several runs are waiting for the stage {stage!r} ({names}). Choose one with --resume RUN.")
    return waiting[0] if waiting else None


def require_first_attempt(notebook: Notebook, experiment: Record, protocol: Json) -> None:
    """Nobody should spend fresh seeds, or earn the mark of another attempt, by pressing the up arrow."""
    runs = notebook.runs_of(experiment)
    again = "To start another run, add --again; a result will list every attempt."
    for run in reversed(runs):
        if why_not_resumable(notebook, run) is None:
            raise UserError(f"{run.id} is unfinished ({run.data['state']}). {way_on(notebook, run)}\n{again}")
    if len(runs) >= (planned := protocol["design"]["runs"]):
        states = "".join(f"\n  {run.id}  {'invalidated' if run.retracted else run.data['state']}" for run in runs[-5:])
        raise UserError(f"{experiment.id} plans {counted(planned, 'run')}, and has {len(runs)}:{states}\n{again}")


def way_on(notebook: Notebook, run: Record) -> str:
    """What to type next for a run that can go on."""
    resume = f"trialbook run --resume {run.short_id}"
    if run.data["state"] == "waiting" and (protocol := protocol_of(notebook, run)):
        return f"Go on with `{resume} --stage {next_stage(run, protocol)} -- COMMAND`."
    return f"Go on with `{resume}`, or with `{resume} -- COMMAND` to correct the command."


def require_stage(protocol: Json, asked: str, due: str) -> None:
    if asked and asked not in protocol["stages"]:
        raise UserError(f"--stage {asked}: the protocol's stages are {', '.join(protocol['stages'])}.")
    if asked and asked != due:
        raise UserError(f"--stage {asked}: the stage that is due is {due!r}. Stages run once each, in order.")
