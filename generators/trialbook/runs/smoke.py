"""Trying the wiring between a command and its protocol, with no record and no held-out data."""

import time
from dataclasses import replace
from pathlib import Path
from shutil import rmtree

from trialbook.errors import UserError
from trialbook.files import shown
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import complete
from trialbook.records.record import Json, Record
from trialbook.runs import datasets
from trialbook.runs.artifacts import rows_in
from trialbook.runs.attempts import require_stage
from trialbook.runs.execution import execute
from trialbook.runs.folder import Launch, WorkFolder, say
from trialbook.runs.guardian import guarded
from trialbook.runs.leases import smoke_seeds
from trialbook.runs.local import announce
from trialbook.runs.packages import require_program
from trialbook.runs.source import named_paths
from trialbook.runs.stage import Stage, may_read_sealed, reads
from trialbook.runs.tasks import require_runnable, tasks_of
from trialbook.runs.watchdog import Watchdog
from trialbook.runs.wiring import advice, faults_of_rows, gather


def smoke(notebook: Notebook, experiment: Record, launch: Launch) -> None:
    """It follows the protocol as it now stands, frozen or not. Later stages find what earlier ones left."""
    protocol = complete(experiment.data["protocol"])
    launch = replace(launch, stage=launch.stage or protocol["stages"][0])
    require_stage(protocol, launch.stage, launch.stage)
    require_program(launch.command, Path(launch.directory))
    folder = WorkFolder(notebook.work_folder(f"smoke-{experiment.short_id}"))
    seeds = [held for held in smoke_seeds(notebook, protocol) if reads(protocol, launch.stage, held)]
    stage = Stage(notebook, folder.path.name, protocol, folder, launch, seeds, smoke=True)
    stage.datasets = _open_datasets(notebook, protocol, launch)
    require_runnable(stage)
    lock = folder.claim()
    if lock is None:
        raise UserError(f"A smoke test of {experiment.id} is already running.")
    try:
        _try(stage)
    finally:
        lock.release()
    checked = "The rows fit the protocol." if stage.is_last and protocol["metrics"] else "The command ran."
    say(f"Smoke test passed. {checked} Nothing was recorded.")


def _try(stage: Stage) -> None:
    folder, tasks, began = stage.folder, tasks_of(stage), time.time()
    if stage.launch.stage == stage.protocol["stages"][0]:
        for name in ("out", "stages", "unfinished"):
            rmtree(folder.path / name, ignore_errors=True)
        folder.log.unlink(missing_ok=True)
    folder.out.mkdir(exist_ok=True)
    for task in tasks:
        task.reopen()
    announce(stage)
    with guarded(folder.heartbeat(1), stage.notebook.folder) as report:
        watchdog = Watchdog(stage.protocol["limits"], 0, report)
        with watchdog.handling_signals():
            ending, _ = gather(stage, tasks, execute(stage, tasks, watchdog))
    if ending.reason:
        faults = [ending.reason, *advice(stage, ending, began)]
    elif stage.is_last:
        faults = faults_of_rows(stage.protocol, folder.out, rows_in(stage.protocol, folder.out))
    else:
        faults = []
    if faults:
        listed = "".join(f"\n  {fault}" for fault in faults)
        raise UserError(
            f"The smoke test failed. Nothing was recorded, and its files are in {shown(folder.path)}.{listed}"
        )


def _open_datasets(notebook: Notebook, protocol: Json, launch: Launch) -> list[datasets.Dataset]:
    """The protocol's datasets, with a stand-in from --dataset, or else nothing, in place of each held-out one."""
    stand_ins = [Path(path) for path in launch.datasets]
    named = [*named_paths(launch.command, Path(launch.directory)), *stand_ins]
    for data in datasets.held_out_among(notebook, named):
        raise UserError(
            f"{shown(data.path)} is the {data.record.data['role']} dataset {data.record.id}, and --smoke never reads "
            "held-out data. Try the command on another file of the same shape."
        )
    planned = datasets.planned_datasets(notebook, protocol)
    given = []
    for record in planned:
        if not datasets.is_sealed(record):
            copy = datasets.copy_among(record, stand_ins)
            stand_ins = [path for path in stand_ins if path != copy]
            given += datasets.locate(notebook, [record], [copy] if copy else [])
    for record in filter(datasets.is_sealed, planned if may_read_sealed(protocol, launch.stage) else []):
        if stand_ins:
            given.append(datasets.Dataset(record, stand_ins.pop(0)))
        else:
            say(f"{record.id} is held out, so the command is not told where it is. --dataset PATH gives a stand-in.")
    for path in stand_ins:
        raise UserError(f"--dataset {shown(path)}: it is none of this stage's datasets, and none needs a stand-in.")
    return sorted(given, key=lambda data: planned.index(data.record))
