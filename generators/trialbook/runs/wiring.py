"""Whether a finished command left the rows that the protocol expects, and what to do if it did not."""

import re
from pathlib import Path

from trialbook.errors import UserError
from trialbook.evidence.row_files import Labels
from trialbook.files import shown
from trialbook.records.record import Json
from trialbook.runs.adoption import adopt_printed_rows
from trialbook.runs.artifacts import rows_in
from trialbook.runs.folder import cause_of
from trialbook.runs.stage import Stage
from trialbook.runs.tasks import Task, uses
from trialbook.runs.watchdog import Ending

NO_ROWS = "The command left no rows."
_MOST_NAMED = 10
_LOG_TAIL_BYTES = 4096
_SUBMITTERS = ("sbatch", "qsub", "bsub", "condor_submit")


def gather(stage: Stage, tasks: list[Task], ending: Ending) -> tuple[Ending, list[str]]:
    """Tidy up after the tasks. Gives the ending in the light of their rows, and the tasks that are still to do."""
    try:
        ending = _judged_by_rows(stage, tasks, ending)
        for task in tasks:
            task.set_aside()
    except (UserError, OSError) as error:
        if ending.state == "completed":
            ending = Ending("failed", f"Its rows could not be gathered ({cause_of(error)}).", ending.exit_code)
    return ending, [task.label for task in tasks if task.label and not task.done]


def _judged_by_rows(stage: Stage, tasks: list[Task], ending: Ending) -> Ending:
    if stage.is_last:
        adopt_printed_rows(stage, tasks)
    if stage.is_last and stage.protocol["metrics"] and ending.state == "completed":
        empty = without_rows(stage, tasks)
        for task in empty:
            task.reopen()
        if empty:
            reason = NO_ROWS if len(empty) == len(tasks) else f"No rows came from {listed([t.label for t in empty])}."
            return Ending("failed", reason, ending.exit_code)
    return ending


def without_rows(stage: Stage, tasks: list[Task]) -> list[Task]:
    rows = rows_in(stage.protocol, stage.folder.out)
    filled = {parent for path in rows for parent in (stage.folder.out / path).parents}
    empty = [task for task in tasks if task.out not in filled]
    return [] if rows and len(empty) == len(tasks) else empty  # the tasks may all write to the run's own folder


def faults_of_rows(protocol: Json, folder: Path, rows: dict[str, Labels]) -> list[str]:
    from trialbook.evidence.observations import preview

    return preview(protocol, {folder / path: labels for path, labels in rows.items()})


def listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def advice(stage: Stage, ending: Ending, began: float) -> list[str]:
    """What to change, where the cause of a failure can be told."""
    bare_out = any(re.search(r"\{out\}(?![/\\\w._-])", word) for word in stage.launch.command)
    as_file = "{out} is a folder that already exists. Where the script wants a file's name, write {out}/rows.csv."
    if ending.reason == NO_ROWS:
        return _no_rows_advice(stage, began) + ([as_file] if bare_out else [])
    if ending.state == "failed" and bare_out and re.search(r"(?i)is ?a ?directory|EISDIR|exists", _log_tail(stage)):
        return [as_file, "Where it wants to make the folder itself, write {out}/files."]
    return []


def _no_rows_advice(stage: Stage, began: float) -> list[str]:
    command, rows = stage.launch.command, stage.protocol["rows"]
    if Path(command[0]).name in _SUBMITTERS:
        return [f"{command[0]} returns before its jobs have run. Use --detach, and --collect when they are done."]
    if "file" in rows:
        return [
            f"`rows.file` is {rows['file']}, and the command wrote no such file in {shown(stage.folder.out)} or in the "
            "current directory. One that was there before is never taken. Printed rows count only without `rows.file`."
        ]
    tables = (
        path for suffix in ("csv", "tsv", "jsonl", "json") for path in Path(stage.launch.directory).glob(f"*.{suffix}")
    )
    if written := [path.name for path in tables if path.is_file() and path.stat().st_mtime >= began]:
        return [
            f"It wrote {listed(written)} in the current directory. To have such a file taken, put "
            f'"rows": {{"file": "{written[0]}"}} in the protocol, or give the script the path {{out}}/{written[0]}.'
        ]
    metric = stage.protocol["metrics"][0]["name"]
    column = rows["columns"].get(metric, metric)
    where = "under {out}" if uses(command, "out") else "to a path such as {out}/rows.csv"
    return [
        f"Have it write a .csv or .jsonl file {where}, or print its rows: as CSV with a header that holds {column}, "
        f'or as JSON such as {{"{column}": 0.5}}, with double quotes.'
    ]


def _log_tail(stage: Stage) -> str:
    with stage.folder.log.open("rb") as file:
        file.seek(max(stage.folder.log.stat().st_size - _LOG_TAIL_BYTES, 0))
        return file.read().decode(errors="replace")
