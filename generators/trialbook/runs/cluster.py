"""Handing a stage to a scheduler, and gathering its shards later. Tasks write separate files, so they need no lock."""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from pathlib import Path

from trialbook.errors import UserError
from trialbook.files import shown, write_text
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import protocol_of
from trialbook.records.record import Record
from trialbook.records.seeds import SeedRange
from trialbook.runs import candidate
from trialbook.runs.artifacts import rows_in
from trialbook.runs.ending import record_ending
from trialbook.runs.execution import exit_ending
from trialbook.runs.folder import WorkFolder, plain_files, say
from trialbook.runs.leases import open_leases, seeds_of
from trialbook.runs.local import report_state
from trialbook.runs.redaction import Redactor
from trialbook.runs.stage import Stage
from trialbook.runs.tasks import tasks_of
from trialbook.runs.watchdog import Ending
from trialbook.runs.wiring import listed, without_rows

_MOST_RECORDED = 1000
_SHARD = re.compile(r"(?:^|/)shard[-_]?(\d+)(?:[./_-]|$)")


def detach(stage: Stage, run: Record) -> bool:
    """Print the environment and submit the jobs, if a command does that. Gives whether all went well."""
    open_leases(stage, run)
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in stage.variables().items())
    write_text(stage.folder.path / "environment.sh", exports)
    print(exports, end="", flush=True)
    if failure := _submit(stage):
        record_ending(stage.notebook, run, stage.protocol, failure, None, [])
        say(f"{run.id}: {failure.reason} Submit the rest with `trialbook run --resume {run.short_id} --detach`.")
        return False
    say(f"{run.id} is detached, and its limits are not enforced. The environment is also in")
    say(
        f"{shown(stage.folder.path / 'environment.sh')}. When the jobs are done: trialbook run --collect {run.short_id}"
    )
    return True


def _submit(stage: Stage) -> Ending | None:
    for task in tasks_of(stage) if stage.launch.command else []:
        if task.done:
            continue
        task.begin()
        environment = stage.environment(task.arm, task.seed)
        try:
            # Standard output is kept for the environment, which a shell may be about to evaluate.
            answer = subprocess.run(task.command(), cwd=stage.launch.directory, env=environment, stdout=subprocess.PIPE)
        except OSError as error:
            return Ending("failed", f"The submission could not be started: {error.strerror}.")
        sys.stderr.buffer.write(answer.stdout)
        with stage.folder.log.open("ab") as log:
            log.write(answer.stdout)
        if answer.returncode:
            return exit_ending(answer.returncode, f"The submission {task.label}".strip())
        if task.label:
            task.finish()
    return None


def collect(notebook: Notebook, run: Record, *, partial: bool) -> bool:
    """Gather what the jobs left, and give whether nothing is missing. With `partial`, stop waiting for the rest."""
    folder, protocol = WorkFolder(notebook.work_folder(run.id)), protocol_of(notebook, run)
    if run.data["state"] != "detached" or run.retracted:
        raise UserError(
            f"{run.id} is {'invalidated' if run.retracted else run.data['state']}, expected a detached run."
        )
    launch = folder.launch()
    if launch is None or protocol is None:
        raise UserError(f"{shown(folder.path)}: the run's working folder is not here. Copy it from the cluster first.")
    stage = Stage(notebook, run.id, protocol, folder, launch, seeds_of(notebook, run, protocol, launch.stage))
    missing = _missing(stage)
    if candidate.has_changed(stage, run):
        ending = Ending("failed", candidate.CHANGED)
    elif not missing:
        ending = Ending("completed")
    else:
        ending = Ending("interrupted", "It was closed with shards missing.") if partial else Ending("detached")
    more = [f"{len(missing) - _MOST_RECORDED:,} more"] if len(missing) > _MOST_RECORDED else []
    redactor = Redactor(notebook.root)
    record_ending(notebook, run, protocol, ending, None, [*map(redactor.file_name, missing[:_MOST_RECORDED]), *more])
    for name in [*missing[:_MOST_RECORDED], *more]:
        say(f"Missing: {name}")
    if ending.state == "detached":
        say(
            f"{run.id} is still detached. Collect again once the jobs have ended, submit what is missing with "
            f"`trialbook run --resume {run.short_id} --detach -- COMMAND`, or add --partial to close it as it is."
        )
    else:
        report_state(stage, run)
    return run.data["state"] in ("completed", "waiting") or (partial and run.data["state"] == "interrupted")


def _missing(stage: Stage) -> list[str]:
    files = [path for path in plain_files(stage.folder.out) if (stage.folder.out / path).stat().st_size]
    arrived = {int(match[1]) for path in files if (match := _SHARD.search(path))}
    missing = [f"shard {span}" for span in _spans(set(range(stage.launch.shards or 0)) - arrived)]
    tasks = [task for task in tasks_of(stage) if task.label]
    if stage.is_last and stage.protocol["metrics"]:
        empty = without_rows(stage, tasks)
        missing += [task.label for task in empty]
        missing += _missing_rows(stage, name_seeds=not empty)
    else:
        empty = [task for task in tasks if not plain_files(task.out)]
        missing += [task.label for task in empty]
    damaged = [name for name in missing if "/" in name]
    for task in tasks:
        if task in empty or any(f"{task.out.relative_to(stage.folder.out).as_posix()}/" in name for name in damaged):
            task.reopen()
    return missing


def _missing_rows(stage: Stage, *, name_seeds: bool) -> Iterator[str]:
    from trialbook.evidence.rows import read_rows

    design, out = stage.protocol["design"], stage.folder.out
    files = rows_in(stage.protocol, out)
    cut_short = _cut_short(out, files)
    found: dict[str, set[int | str]] = {arm: set() for arm in stage.arms}
    for path, labels in files.items():
        try:
            rows = read_rows(stage.protocol, {out / path: labels})
        except UserError as error:
            say(error.message)
            yield f"{path}, which cannot be read"
            continue
        if path in cut_short:
            yield f"the end of {path}, which stops in mid-line"
        for arm, unit in zip(rows.arms, rows.repeats if design.get("repeat") == "seed" else rows.units, strict=True):
            found[arm].add(unit)
    by_seed = bool(stage.seeds) and "seed" in (design["unit"], design.get("repeat"))
    if name_seeds and by_seed:
        yield from _missing_seeds(stage.main_seeds, found)
    elif name_seeds:
        planned = design.get("units", 1) // design["runs"] or 1
        for arm, units in found.items():
            if len(units) < planned:
                yield f"arm={arm}: {planned - len(units):,} of {planned:,} values of {design['unit']}"


def _missing_seeds(leased: list[SeedRange], found: dict[str, set[int | str]]) -> Iterator[str]:
    for seeds in leased:
        arms_by_span: dict[SeedRange, list[str]] = {}
        for arm, units in found.items():
            present = sorted(unit for unit in units if isinstance(unit, int) and unit in seeds)
            edges = [seeds.first - 1, *present, seeds.end]
            for before, after in pairwise(edges):
                if after - before > 1:
                    arms_by_span.setdefault(SeedRange(before + 1, after - before - 1), []).append(arm)
        for span, arms in sorted(arms_by_span.items(), key=lambda item: item[0].first):
            offset = SeedRange(span.first - seeds.first, span.count)
            place = f" (offset {offset} in the lease)" if seeds.first else ""
            yield f"seed {span}{place} of {listed(arms)}"


def _cut_short(out: Path, files: Iterable[str]) -> set[str]:
    """Tables that lack a final line end although others have one: their writer was stopped, or is still going."""
    ends = {}
    for path in files:
        if not path.lower().endswith(".json") and (size := (out / path).stat().st_size):
            with (out / path).open("rb") as file:
                file.seek(size - 1)
                ends[path] = file.read(1) == b"\n"
    return {path for path, whole in ends.items() if not whole} if any(ends.values()) else set()


def _spans(numbers: set[int]) -> Iterator[SeedRange]:
    for _, group in groupby(enumerate(sorted(numbers)), key=lambda item: item[1] - item[0]):
        members = list(group)
        yield SeedRange(members[0][1], len(members))
