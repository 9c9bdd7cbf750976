"""Taking in the rows of a script that knows nothing of its folder: it prints them, or writes them where it runs."""

import glob
import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from trialbook.errors import UserError
from trialbook.evidence.row_files import may_hold_metric
from trialbook.files import atomic_file, sha256_of, shown, write_text
from trialbook.runs.artifacts import rows_in
from trialbook.runs.folder import say
from trialbook.runs.stage import Stage
from trialbook.runs.tasks import Task, uses

_PRINTED = ("stdout.jsonl", "stdout.csv")
_LARGEST_PRINTED_BYTES = 2**28
_SEPARATORS = ",;\t"


@dataclass(frozen=True)
class _Version:
    stamp: tuple[int, ...]
    size: int
    sha256: str


class Strays:
    """The files that `rows.file` names in the command's own directory, as they stood before a task."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._directory = Path(task.stage.launch.directory)
        self._before = {path: _version(path, _stamp(path)) for path in self._matches()}

    def take(self, *, alone: bool) -> None:
        """Move those that the task wrote into its folder, so that the next task cannot add to them."""
        task = self._task
        written = [
            path for path in self._matches() if path not in self._before or self._before[path].stamp != _stamp(path)
        ]
        if not written or (rows_in(task.stage.protocol, task.out) and not self._all_taken_before(written)):
            return
        if not alone and shares_a_file(task.stage):
            raise UserError(
                f"Tasks running at once all wrote {shown(written[0])}. Run them one at a time, with --jobs 1."
            )
        for path in written:
            if path in self._before and _extends(path, self._before[path]):
                raise UserError(
                    f"{shown(path)} still begins with what it held before the command ran, so some of its rows may be "
                    "old ones. Move it away first."
                )
        for path in written:
            with path.open("rb") as source, atomic_file(task.out / path.relative_to(self._directory)) as target:
                shutil.copyfileobj(source, target)
            path.unlink()
            say(f"Moved {shown(path)} to {shown(task.out)}.")

    def _all_taken_before(self, written: list[Path]) -> bool:
        """Whether the rows in the task's folder are only an earlier try's versions of these files."""
        return all((self._task.out / path.relative_to(self._directory)).exists() for path in written)

    def _matches(self) -> list[Path]:
        stage, task = self._task.stage, self._task
        pattern = stage.protocol["rows"].get("file", "").removeprefix("./").replace("[", "[[]")
        if not pattern or Path(pattern).is_absolute() or ".." in Path(pattern).parts:
            return []
        if not stage.is_last and re.search(r"[*?]", pattern):  # a glob could catch data made for a later stage
            return []
        pattern = pattern.replace("{arm}", "*" if task.arm is None else glob.escape(task.arm))
        pattern = pattern.replace("{seed}", "[0-9]*" if task.seed is None else str(task.seed))
        pattern = re.sub(r"\*{2,}(?!/)|(?<=[^/])\*{2,}", "*", pattern)
        return [
            path
            for path in sorted(self._directory.glob(pattern))
            if path.is_file() and not path.is_symlink() and not any(map(path.is_relative_to, stage.off_limits))
        ]


def shares_a_file(stage: Stage) -> bool:
    """Whether `rows.file` has one name for several tasks, so that in one directory they would overwrite each other."""
    name, command = stage.protocol["rows"].get("file"), stage.launch.command
    return bool(name) and any(uses(command, part) and not uses([name], part) for part in ("arm", "seed"))


def adopt_printed_rows(stage: Stage, tasks: list[Task]) -> None:
    """If the run has no file of rows, make one for each task from what it printed."""
    protocol = stage.protocol
    if not protocol["metrics"] or "file" in protocol["rows"]:
        return
    metric = protocol["metrics"][0]["name"]
    template = protocol["rows"]["columns"].get(metric, metric)
    columns = {template.replace("{arm}", arm).casefold() for arm in stage.arms}
    printed = {task: found for task in tasks if task.done and (found := _printed_rows(task.stdout, columns))}
    files = (
        path for path in (rows_in(protocol, stage.folder.out) if printed else {}) if Path(path).name not in _PRINTED
    )
    if not any(may_hold_metric(protocol, stage.folder.out / path) for path in files):
        for task, (name, lines) in printed.items():
            write_text(task.out / name, "".join(f"{line}\n" for line in lines))


def _printed_rows(stdout: Path, columns: set[str]) -> tuple[str, list[str]] | None:
    """A name for their file, and its lines."""
    if not stdout.is_file() or stdout.stat().st_size > _LARGEST_PRINTED_BYTES:
        return None
    text = stdout.read_text(encoding="utf-8-sig", errors="replace")
    candidates = zip(_PRINTED, (_json_rows(text, columns), _table_rows(text, columns)), strict=True)
    return next(((name, lines) for name, lines in candidates if lines), None)


def _json_rows(text: str, columns: set[str]) -> list[str]:
    items = (item for value in _json_values(text) for item in (value if isinstance(value, list) else [value]))
    rows = (item for item in items if isinstance(item, dict) and columns & {key.casefold() for key in item})
    return [json.dumps(row, ensure_ascii=False) for row in rows]


def _json_values(text: str) -> Iterator[Any]:
    """The objects and lists that start at a line's beginning, among whatever else was printed."""
    decoder, end = json.JSONDecoder(), 0
    for start in re.finditer(r'^(?:\{\s*"|\[\s*\{)', text, re.MULTILINE):
        if start.start() >= end:
            with suppress(ValueError, RecursionError):
                value, end = decoder.raw_decode(text, start.start())
                yield value


def _table_rows(text: str, columns: set[str]) -> list[str]:
    """From the header on. Only lines without a separator are passed over; any other is for the reader to judge."""
    lines = [line for line in text.split("\n") if line.strip()]
    for index, line in enumerate(lines):
        if columns & {cell.strip(' "').casefold() for cell in re.split(f"[{_SEPARATORS}]", line)}:
            separators = {mark for mark in _SEPARATORS if mark in line}
            body = [row for row in lines[index + 1 :] if row != line and (not separators or separators & set(row))]
            return [line, *body] if body else []
    return []


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@cache
def _version(path: Path, stamp: tuple[int, ...]) -> _Version:
    """A large file that a glob happens to match is hashed once, not before every task."""
    return _Version(stamp, path.stat().st_size, sha256_of(path))


def _extends(path: Path, before: _Version) -> bool:
    if not 0 < before.size < path.stat().st_size:
        return False
    with path.open("rb") as file:
        return hashlib.sha256(file.read(before.size)).hexdigest() == before.sha256
