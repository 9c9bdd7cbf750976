"""Making the record of a killed run tell the truth. This is cheap to import; the work is imported when needed."""

import socket

from trialbook.errors import UserError
from trialbook.records.kinds import KINDS, parse_time
from trialbook.records.loading import load_record
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import protocol_of
from trialbook.records.record import Record
from trialbook.records.writing import notebook_lock
from trialbook.runs.folder import WorkFolder, say


def settle_dead_runs(notebook: Notebook) -> list[Record]:
    """Close each run that is recorded as running on this host, and whose `trialbook run` is gone."""
    running = [run for run in notebook.of_kind("run") if run.data["state"] == "running" and not run.upstream]
    settled = []
    for run in running:
        try:
            if settle_if_dead(notebook, run):
                settled.append(notebook.records[run.id])
        except UserError as error:  # one damaged run must not block every command
            say(f"{run.id} may have stopped, and its record could not be updated. {error.message}")
    _undo_false_starts(notebook)
    return settled


def _undo_false_starts(notebook: Notebook) -> None:
    """A kill between writing a run's leases and its record leaves leases that no command was ever given."""
    leases = [lease for lease in notebook.of_kind("lease") if "run" in lease.data and not lease.upstream]
    opened = {lease.data["run"] for lease in leases if "openedAt" in lease.data}
    for lease in leases:
        run_id = lease.data["run"]
        if run_id not in opened and run_id not in notebook.records and notebook.work_folder(run_id).is_dir():
            with notebook_lock(notebook):  # a live command holds it until the record is written
                if not (notebook.folder / KINDS["run"].folder / f"{run_id}.json").exists():
                    lease.path.unlink(missing_ok=True)
                    notebook.remove(lease)


def settle_if_dead(notebook: Notebook, run: Record, patience: float = 0, *, any_host: bool = False) -> bool:
    """Whether it was closed now. `any_host` is for a person who knows that a run on another host has stopped."""
    folder = WorkFolder(notebook.work_folder(run.id))
    launch = folder.launch()
    here = launch is not None and launch.host == socket.gethostname()
    if launch is None or not (here or any_host):
        return False
    if patience and (lock := folder.claim(patience)):  # wait outside the notebook's lock, which a live run needs
        lock.release()
    # Under the notebook's lock, a run that somebody else is settling is never mistaken for a live one.
    with notebook_lock(notebook):
        lock = folder.claim()
        if lock is None:
            return False
        try:
            current = load_record(run.path, notebook.root)
            if not isinstance(current, Record):
                return False
            run.stored = run.data = current.stored
            notebook.add(run)
            return run.data["state"] == "running" and _close(notebook, run, folder, here)
        finally:
            lock.release()


def _close(notebook: Notebook, run: Record, folder: WorkFolder, here: bool) -> bool:
    from trialbook.runs.ending import record_ending
    from trialbook.runs.heartbeat import Heartbeat
    from trialbook.runs.leases import seeds_of
    from trialbook.runs.stage import Stage
    from trialbook.runs.tasks import tasks_of
    from trialbook.runs.watchdog import Ending
    from trialbook.runs.wiring import gather

    protocol, launch, stages = protocol_of(notebook, run), folder.launch(), run.data.get("stages")
    if protocol is None or launch is None or not stages:
        return False
    usage = Heartbeat.read(folder.heartbeat(len(stages))) or Heartbeat(parse_time(stages[-1]["startedAt"]).timestamp())
    if here:
        usage.stop_survivors()
    seeds = seeds_of(notebook, run, protocol, launch.stage)
    stage = Stage(notebook, run.id, protocol, folder, launch, seeds)
    reason = "Trialbook was killed or its machine went down. The time spent is counted to the last sign of life."
    ending, missing = gather(stage, tasks_of(stage), Ending("interrupted", reason))
    record_ending(notebook, run, protocol, ending, usage, missing)
    return True
