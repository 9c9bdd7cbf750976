"""Creating and changing records. Nothing invalid is written, and nothing is half written."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import FileLock

from trialbook.errors import UserError
from trialbook.files import read_json, write_json
from trialbook.records.kinds import KINDS, new_id, now
from trialbook.records.loading import record_faults
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json, Record
from trialbook.records.schema import schema_for

SCHEMA_FOLDER = ".schemas"


def create_record(notebook: Notebook, kind: str, fields: Json) -> Record:
    """Write a new record and add it to the notebook. Fields that are None are left out."""
    given = {key: value for key, value in fields.items() if value is not None}
    created_at = given.pop("createdAt", None) or now()
    record_id = given.pop("id", None) or new_id(kind, created_at, given.get("title") or given.get("claim", ""))
    folder = KINDS[kind].folder
    stored = {
        "$schema": "../" * (folder.count("/") + 1) + f"{SCHEMA_FOLDER}/{kind}.json",
        "format": KINDS[kind].format,
        "id": record_id,
        "createdAt": created_at,
        **given,
    }
    record = _save(notebook, kind, notebook.folder / folder / f"{record_id}.json", stored)
    write_schemas(notebook.folder)
    return record


def require_writable(record: Record) -> None:
    if record.upstream:
        raise UserError(f"{record.file}: records in the format {record.stored['format']} are read-only here.")


@contextmanager
def editing(notebook: Notebook, record: Record) -> Iterator[Json]:
    """Change a record's JSON, read afresh under the lock so that a note and a run do not undo each other."""
    require_writable(record)
    with notebook_lock(notebook):
        stored = read_json(record.path)
        yield stored
        saved = _save(notebook, record.kind, record.path, stored)
        record.stored = record.data = saved.stored


@contextmanager
def notebook_lock(notebook: Notebook) -> Iterator[None]:
    """Keeps other commands from writing to this checkout. One thread may take it again while holding it."""
    lock = FileLock(notebook.root / "runs" / ".lock", is_singleton=True)
    try:
        lock.acquire()
    except OSError as error:
        raise UserError(f"{lock.lock_file}: cannot write: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


@cache
def write_schemas(folder: Path) -> None:
    """Put the schemas where `$schema` points, so that an editor completes fields without a network."""
    for kind in KINDS.values():
        path, schema = folder / SCHEMA_FOLDER / f"{kind.name}.json", schema_for(kind.format)
        if not path.is_file() or path.read_bytes().split() != json.dumps(schema, indent=2).encode().split():
            write_json(path, schema)


def _save(notebook: Notebook, kind: str, path: Path, stored: Json) -> Record:
    try:
        json.dumps(stored, ensure_ascii=False, allow_nan=False).encode()
    except ValueError as error:  # bytes of another encoding, or an infinite number, typed on the command line
        raise UserError(f"The {kind} was not saved, because JSON in UTF-8 cannot hold it: {error}") from error
    if faults := record_faults(stored):
        raise UserError(f"The {kind} was not saved:" + "".join(f"\n  {field}: {text}" for field, text in faults))
    write_json(path, stored)
    record = Record(stored["id"], kind, path, path.relative_to(notebook.root).as_posix(), stored, stored)
    notebook.add(record)
    return record
