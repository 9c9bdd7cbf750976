"""Carrying out a stage on this machine, and saying how it went."""

import time

from trialbook.files import shown
from trialbook.records.record import Record
from trialbook.records.seeds import SeedRange
from trialbook.runs import attempts, candidate
from trialbook.runs.ending import record_ending
from trialbook.runs.execution import execute
from trialbook.runs.folder import say
from trialbook.runs.guardian import guarded
from trialbook.runs.leases import open_leases
from trialbook.runs.stage import Stage
from trialbook.runs.tasks import tasks_of
from trialbook.runs.watchdog import Ending, Watchdog
from trialbook.runs.wiring import advice, faults_of_rows, gather
from trialbook.stats.wording import counted


def run_here(stage: Stage, run: Record) -> None:
    notebook, tasks, began = stage.notebook, tasks_of(stage), time.time()
    done = sum(task.done for task in tasks)
    announce(stage, f"{done:,} of {counted(len(tasks), 'task')} already done" if done else "")
    with guarded(stage.folder.heartbeat(len(run.data["stages"])), notebook.folder) as report:
        open_leases(stage, run)
        watchdog = Watchdog(stage.protocol["limits"], attempts.seconds_spent(run), report)
        # The handlers outlast the command, so that an impatient Ctrl-C cannot cost the record.
        with watchdog.handling_signals():
            ending, missing = gather(stage, tasks, execute(stage, tasks, watchdog))
            if candidate.has_changed(stage, run):
                ending = Ending("failed", f"{candidate.CHANGED} {ending.reason or ''}".strip(), ending.exit_code)
            record_ending(notebook, run, stage.protocol, ending, watchdog.usage, missing)
    for line in advice(stage, ending, began):
        say(line)
    report_state(stage, run)


def announce(stage: Stage, detail: str = "") -> None:
    parts = [
        f"stage {stage.launch.stage}" if len(stage.protocol["stages"]) > 1 else "",
        *(f"{'stand-in' if stage.smoke else held['role']} seeds {SeedRange.of(held)}" for held in stage.seeds),
        detail,
        f"files in {shown(stage.folder.out)}",
    ]
    say(f"{'Resuming' if stage.resumed else 'Running'} {stage.run_id}: {'; '.join(filter(None, parts))}")


def report_state(stage: Stage, run: Record) -> None:
    last, state = run.data["stages"][-1], run.data["state"]
    used = [f"{last['wallSeconds']:,.1f} s"] if "wallSeconds" in last else []
    used += [f"{last['peakMemoryBytes'] / 1e6:,.0f} MB"] if "peakMemoryBytes" in last else []
    cost = f" ({', '.join(used)})" if used else ""
    say(f"{run.id}: {state}{cost}. {run.data.get('stopReason', '')}".strip())
    if state == "completed":
        rows = {entry["path"]: entry.get("labels", {}) for entry in run.data["artifacts"] if entry.get("rows")}
        for fault in faults_of_rows(stage.protocol, stage.notebook.artifact_folder(run.id), rows):
            say(f"Check the rows: {fault}")
        say(f"Next: trialbook conclude {run.data['experiment'][-8:]}")
    elif obstacle := attempts.why_not_resumable(stage.notebook, run):
        say(f"It {obstacle}")
    else:
        say(attempts.way_on(stage.notebook, run))
