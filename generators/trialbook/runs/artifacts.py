"""Hashing the files that a run left, and keeping copies of its evidence with the records."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from trialbook.errors import UserError
from trialbook.evidence.row_files import Labels, find_rows
from trialbook.files import atomic_file, inside, sha256_of, write_text
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json
from trialbook.runs.folder import plain_files
from trialbook.runs.redaction import Redactor

MOST_LISTED = 200  # files known by hash alone; any more go into one list of their own
LISTING = "other-files.sha256"
_ALWAYS_KEPT = ("analysis.json", "progress.jsonl")


def retain_artifacts(
    notebook: Notebook, run_id: str, files: dict[str, Path], rows: dict[str, Labels], keep: Iterable[str] = ()
) -> list[Json]:
    """A run's `artifacts`, for files given by their path in the run. `rows` names those that hold rows.

    Rows, analysis.json, progress.jsonl and what matches a glob in `keep` are copied; the rest are only hashed.
    """
    folder, redactor = notebook.artifact_folder(run_id), Redactor(notebook.root)
    globs = [*_ALWAYS_KEPT, *keep]
    retained, hashed = [], []
    names: set[str] = set()
    for path, file in files.items():
        name = _unused(redactor.file_name(path), names)
        if path in rows or any(_matches(path, glob) for glob in globs):
            entry = _retain(file, folder, name) | ({"rows": True} if path in rows else {})
            retained.append(entry | ({"labels": rows[path]} if rows.get(path) else {}))
        else:
            hashed.append(_describe(file, name, retained=False))
    if len(hashed) > MOST_LISTED:
        name = _unused(LISTING, names)
        write_text(folder / name, "".join(f"{entry.get('sha256', '-')}  {entry['path']}\n" for entry in hashed))
        retained, hashed = [*retained, _describe(folder / name, name, retained=True)], []
    if retained and not (folder.parent / ".gitattributes").exists():
        write_text(folder.parent / ".gitattributes", "* -text\n")
    return retained + hashed


def rows_in(protocol: Json, out: Path) -> dict[str, Labels]:
    """The files of rows that are regular files, not links."""
    found = find_rows(protocol, out) if not out.is_symlink() else {}
    return {path: labels for path, labels in found.items() if not (out / path).is_symlink()}


def retain_output(notebook: Notebook, run_id: str, protocol: Json, out: Path) -> list[Json]:
    """The artifacts of a run's `out` folder as it stands."""
    files = {path: out / path for path in plain_files(out)}
    return retain_artifacts(notebook, run_id, files, rows_in(protocol, out), protocol["rows"]["keep"])


def intact(notebook: Notebook, run_id: str, artifacts: list[Json]) -> list[Json]:
    """The artifacts, no longer called retained where a copying that broke off has replaced their copy."""
    folder = notebook.artifact_folder(run_id)
    return [
        entry | {"retained": entry["retained"] and _has_hash(folder / entry["path"], entry["sha256"])}
        for entry in artifacts
    ]


def prune(notebook: Notebook, run_id: str, artifacts: list[Json]) -> None:
    """Remove the copies that the record no longer lists."""
    folder = notebook.artifact_folder(run_id)
    for path in set(plain_files(folder)) - {entry["path"] for entry in artifacts if entry["retained"]}:
        (folder / path).unlink()


def _matches(path: str, glob: str) -> bool:
    """A glob is tried at every depth, so it also matches within each task's folder. A folder keeps all in it."""
    glob = glob.removeprefix("./").removeprefix("**/").rstrip("/")
    patterns = (form for glob in {glob, glob.replace("**/", "")} for form in (f"*/{glob}", f"*/{glob}/*"))
    return any(fnmatchcase(f"/{path}", pattern) for pattern in patterns)


def _unused(name: str, names: set[str]) -> str:
    """Redaction can make two names equal, and on macOS and Windows so can letter case."""
    path = PurePosixPath(name)
    while name.casefold() in names:
        name = str(path.with_stem(f"{path.stem}-{hashlib.sha256(f'{name}{len(names)}'.encode()).hexdigest()[:6]}"))
    names.add(name.casefold())
    return name


def _retain(file: Path, folder: Path, name: str) -> Json:
    copy = inside(folder, name)
    if copy is None:
        raise UserError(f"{name}: the path leads out of the run's folder.")
    if not os.access(file, os.R_OK):
        raise UserError(f"{file}: cannot read it.")
    if not (copy.is_file() and _has_hash(file, sha256_of(copy))):
        with file.open("rb") as source, atomic_file(copy) as target:
            shutil.copyfileobj(source, target)
    return _describe(copy, name, retained=True)


def _describe(file: Path, name: str, *, retained: bool) -> Json:
    try:
        return {"path": name, "sha256": sha256_of(file), "bytes": file.stat().st_size, "retained": retained}
    except OSError:  # unreadable, or gone since it was listed: its hash is unknown
        return {"path": name, "retained": False}


def _has_hash(path: Path, sha256: str) -> bool:
    return path.is_file() and sha256_of(path) == sha256
