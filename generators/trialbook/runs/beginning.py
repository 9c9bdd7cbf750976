"""Recording that a stage begins: in a new run, or in one that goes on."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import rmtree

from trialbook.errors import UserError
from trialbook.files import write_bytes
from trialbook.records.kinds import new_id, now
from trialbook.records.lifecycle import frozen_protocol
from trialbook.records.notebook import Notebook, load_notebook
from trialbook.records.protocol import complete, protocol_of
from trialbook.records.record import Json, Record
from trialbook.records.seeds import SEALED_ROLES
from trialbook.records.writing import create_record, editing, notebook_lock
from trialbook.runs import attempts, candidate, datasets, leases
from trialbook.runs.folder import Launch, WorkFolder, say
from trialbook.runs.machine import describe_machine, machine_record
from trialbook.runs.packages import package_versions, require_program
from trialbook.runs.redaction import Redactor
from trialbook.runs.source import Source, named_paths, read_source
from trialbook.runs.stage import Stage, may_read_sealed, reads
from trialbook.runs.tasks import require_runnable, tasks_of


@dataclass
class Survey:
    """All that is slow to find out, and so is found before the notebook is locked."""

    given: list[datasets.Dataset]  # of the protocol's datasets
    named: list[datasets.Dataset]  # held-out data that the command names
    source: Source | None
    packages: dict[str, str]
    machine: Json | None  # unknown for a detached stage

    @classmethod
    def take(cls, notebook: Notebook, protocol: Json, launch: Launch) -> "Survey":
        directory = Path(launch.directory)
        require_program(launch.command, directory)
        planned = datasets.planned_datasets(notebook, protocol)
        located = datasets.locate(notebook, planned, [directory / path for path in launch.datasets])
        return cls(
            [data for data in located if not data.sealed or may_read_sealed(protocol, launch.stage)],
            datasets.held_out_among(notebook, named_paths(launch.command, directory)),
            read_source(notebook, directory),
            {} if launch.detached else package_versions(launch.command, directory),
            None if launch.detached else describe_machine(Redactor(notebook.root)),
        )


@contextmanager
def new_run(notebook: Notebook, experiment: Record, launch: Launch, *, again: bool) -> Iterator[tuple[Stage, Record]]:
    """The run counts as alive until the context is left."""
    version = frozen_protocol(experiment)
    protocol = complete(version["protocol"])
    attempts.require_stage(protocol, launch.stage, protocol["stages"][0])
    launch = replace(launch, stage=protocol["stages"][0])
    survey = Survey.take(notebook, protocol, launch)
    with ExitStack() as alive:
        with notebook_lock(notebook), ExitStack() as undo:
            notebook = load_notebook(notebook.folder)  # another run may have begun meanwhile
            if not again:
                attempts.require_first_attempt(notebook, experiment, protocol)
            earlier = notebook.runs_of(experiment)
            chosen = leases.choose_seeds(notebook, protocol)
            leases.require_unshared(notebook, earlier, chosen)
            began = now()
            run_id = new_id("run", began)
            folder = WorkFolder(notebook.work_folder(run_id))
            seeds = [held for held in chosen if reads(protocol, launch.stage, held)]
            stage = Stage(notebook, run_id, protocol, folder, launch, seeds, survey.given)
            undo.callback(rmtree, folder.path, ignore_errors=True)
            fields = {
                "id": run_id,
                "createdAt": began,
                "experiment": experiment.id,
                "protocolSha256": version["sha256"],
                "state": "running",
                "startedAt": began,
                "earlierRuns": [run.id for run in earlier],
                "source": survey.source and survey.source.describe(experiment, version["sha256"]),
            }
            fields |= _begun(fields, stage, survey, alive)
            held = []
            for request in chosen:
                held.append(create_record(notebook, "lease", request | {"experiment": experiment.id, "run": run_id}))
                undo.callback(held[-1].path.unlink)
            run = create_record(notebook, "run", fields | {"leases": [lease.id for lease in held]})
            undo.pop_all()
        yield stage, run


@contextmanager
def continued_run(notebook: Notebook, run: Record, asked: Launch) -> Iterator[tuple[Stage, Record]]:
    _require_resumable(notebook, run, asked)
    protocol, folder = protocol_of(notebook, run), WorkFolder(notebook.work_folder(run.id))
    assert protocol is not None
    launch = _continued_launch(run, protocol, folder, asked)
    survey = Survey.take(notebook, protocol, launch)
    with ExitStack() as alive:
        with notebook_lock(notebook):
            notebook = load_notebook(notebook.folder)
            run, experiment = notebook.find(run.id), notebook.find(run.data["experiment"])
            _require_resumable(notebook, run, asked)
            attempts.require_stage(protocol, launch.stage, attempts.next_stage(run, protocol))
            if experiment.retracted:
                raise UserError(f"{experiment.id} was abandoned.")
            seeds = leases.seeds_of(notebook, run, protocol, launch.stage)
            leases.require_unshared(notebook, [other for other in notebook.runs_of(experiment) if other != run], seeds)
            resumed = any(entry["name"] == launch.stage for entry in run.data["stages"])
            stage = Stage(notebook, run.id, protocol, folder, launch, seeds, survey.given, resumed)
            candidate.require_unchanged(stage, run)
            fields = _begun(run.data, stage, survey, alive)
            with editing(notebook, run) as stored:
                stored |= {key: value for key, value in fields.items() if value is not None}
                for key in ("stopReason", "endedAt", "missing"):
                    stored.pop(key, None)
        yield stage, run


def _require_resumable(notebook: Notebook, run: Record, asked: Launch) -> None:
    if obstacle := attempts.why_not_resumable(notebook, run, detaching=asked.detached):
        raise UserError(f"{run.id} {obstacle}")


def _continued_launch(run: Record, protocol: Json, folder: WorkFolder, asked: Launch) -> Launch:
    """What was asked for now, completed from what was saved."""
    saved, due = folder.launch(), attempts.next_stage(run, protocol)
    assert saved is not None
    attempts.require_stage(protocol, asked.stage, due)
    for name, value in asked.parameters.items():
        if saved.parameters.get(name, value) != value:
            raise UserError(f"--param {name}: this run already has another value for it, and a run has only one.")
    launch = replace(
        asked, stage=due, parameters=saved.parameters | asked.parameters, datasets=asked.datasets or saved.datasets
    )
    if saved.stage == due and asked.detached:
        launch.shards = asked.shards or saved.shards
    if asked.command or (asked.detached and saved.stage != due):
        return launch
    if saved.stage != due or not (saved.command or asked.detached):
        raise UserError(f"The stage {due!r} needs a command: `trialbook run --resume {run.short_id} -- COMMAND`.")
    if saved.detached and not asked.detached:
        raise UserError(f"The stage {due!r} was detached. Add --detach, or give a command to run here.")
    return replace(launch, command=saved.command, directory=saved.directory, jobs=asked.jobs or saved.jobs)


def _begun(run: Json, stage: Stage, survey: Survey, alive: ExitStack) -> Json:
    """Ready the working folder, and give the fields of the run's record that a beginning stage changes."""
    require_runnable(stage)
    notebook, launch, read = stage.notebook, stage.launch, [*survey.given, *survey.named]
    fixed = run.get("candidate")
    if not fixed and (any(held["role"] in SEALED_ROLES for held in stage.seeds) or any(data.sealed for data in read)):
        fixed = candidate.fix_candidate(stage, survey.source)
    earlier = run.get("stages", [])
    _ready_folder(stage, alive, survey.source, len(earlier) + 1)
    redactor, state = Redactor(notebook.root), "detached" if launch.detached else "running"
    tasks = tasks_of(stage)
    machine = survey.machine and machine_record(notebook, survey.machine).id
    entry = {
        "name": launch.stage,
        "command": redactor.command(launch.command) or None,
        **_source_if_changed(run.get("source"), survey.source),
        "machine": machine if run.get("machine", machine) != machine else None,
        "state": state,
        "startedAt": now(),
        "tasks": sum(not task.done for task in tasks) if tasks[0].label else None,
    }
    hashes = {data["id"]: data["sha256"] for data in run.get("datasets", [])}
    hashes |= {data.record.id: data.record.data["sha256"] for data in read}
    return {
        "state": state,
        "machine": run.get("machine", machine),
        "packages": _merged(run.get("packages", {}), survey.packages, redactor) or None,
        "parameters": {redactor.text(key): redactor.value(key, value) for key, value in launch.parameters.items()}
        or None,
        "datasets": [{"id": name, "sha256": sha256} for name, sha256 in hashes.items()] or None,
        "candidate": fixed,
        "stages": [*earlier, {key: value for key, value in entry.items() if value is not None}],
        "limitsEnforced": run.get("limitsEnforced", True) and not launch.detached,
    }


def _ready_folder(stage: Stage, alive: ExitStack, source: Source | None, execution: int) -> None:
    folder = stage.folder
    lock = folder.claim()
    if lock is None:
        raise UserError(f"{stage.run_id} is still running.")
    alive.callback(lock.release)
    folder.out.mkdir(exist_ok=True)
    if not stage.launch.detached:
        folder.reserve_space()
    folder.save_launch(stage.launch)
    if source and source.diff:
        write_bytes(folder.path / f"source-{execution}.diff", source.diff)


def _source_if_changed(recorded: Json | None, source: Source | None) -> Json:
    """Once anything differs, the stage gets its own commit and diff, so that a diff that is gone shows too."""
    began = {key: value for key, value in (recorded or {}).items() if key in ("commit", "diffSha256")}
    if source is None or source.identity == began:
        return {}
    say("The source has changed since the run began. The record says so.")
    return source.identity


def _merged(recorded: dict[str, str], found: dict[str, str], redactor: Redactor) -> dict[str, str]:
    merged = dict(recorded)
    for name, number in ((redactor.file_name(name), redactor.file_name(number)) for name, number in found.items()):
        if merged.setdefault(name, number).rpartition(", then ")[2] != number:
            merged[name] += f", then {number}"
    return merged
