"""Every snapshot says what its source says. Cached by content; pandas loads only on a miss, and Altair never."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from trialbook.cache import cached
from trialbook.errors import UserError
from trialbook.figures.result_specs import result_specs
from trialbook.figures.sources import EvidenceAway, artifact_named, is_unfinished, set_aside
from trialbook.figures.store import (
    BadFile,
    fingerprint,
    load_figures,
    records_under,
    snapshot_owners,
    snapshot_path,
    spec_names,
    spec_path,
)
from trialbook.findings import Finding, Severity
from trialbook.records.changes import differences
from trialbook.records.kinds import kind_of_id
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json
from trialbook.records.schema import brief

CONTRADICTIONS = ("snapshot-differs", "snapshot-stale")

Fault = tuple[Severity, str, str, str]  # the severity, code, field and message


def check_figures(notebook: Notebook) -> list[Finding]:
    names, taken = spec_names(notebook), snapshot_owners(notebook)
    owned = [owner for owner in taken if kind_of_id(owner) in ("result", "run") and owner in notebook.records]
    findings = [finding for owner in (*names, *owned) for finding in check_owner(notebook, owner)]
    for owner in sorted({*taken} - {*names, *owned}):
        fault: Fault = ("warning", "snapshot-orphan", "", "No figure or record owns this snapshot.")
        findings.append(
            _finding(notebook, owner, snapshot_path(notebook, owner), fault, "Restore its owner, or delete it.")
        )
    have = set(taken)
    for result in notebook.of_kind("result"):
        if result.id not in have and not set_aside(notebook, result) and result_specs(notebook, result):
            message = "Its figures have no snapshot, so its page shows none."
            findings.append(result.finding("warning", "snapshot-missing", "", message, _take_again(result.id)))
    return findings


def check_owner(notebook: Notebook, owner: str) -> list[Finding]:
    path, remedy = snapshot_path(notebook, owner), _take_again(owner)
    faults: list[Fault]
    try:
        faults = cached("figure-checks", fingerprint(notebook, owner), lambda: _faults(notebook, owner))
    except _Unverifiable as error:
        faults = error.args[0]
    except BadFile as error:
        is_spec = error.path == spec_path(notebook, owner)
        path, remedy = error.path, f"Correct the spec. {remedy}" if is_spec else remedy
        code = "figure-invalid" if is_spec else "snapshot-stale"
        faults = [("error", code, field, message) for field, message in error.faults]
    if faults and _is_excused(notebook, owner, path):
        faults = [("warning", code, field, message) for _, code, field, message in faults]
    return [_finding(notebook, owner, path, fault, remedy) for fault in faults]


class _Unverifiable(Exception):
    """Evidence is missing or changed, which its run's check reports. This carries other faults past the cache."""


def _is_excused(notebook: Notebook, owner: str, path: Path) -> bool:
    """The evidence of a record that no longer counts may be gone, and its snapshot can then never be taken again."""
    with suppress(BadFile):
        records = records_under(notebook, owner)
        return path == snapshot_path(notebook, owner) and any(set_aside(notebook, record) for record in records)
    return False


def _faults(notebook: Notebook, owner: str) -> list[Fault]:
    from trialbook.figures.extraction import extract
    from trialbook.figures.reading import Reader

    reader, is_complete = Reader(notebook), True
    faults: list[Fault] = []
    for figure in load_figures(notebook, owner):
        for place, part in figure.parts.items():
            field = place if figure.name == owner else f"{figure.name}: {place}"
            if "partial" in part or part.get("retained") is False:
                faults += [fault for fault in _unverified(notebook, part) if fault not in faults]
                continue
            try:
                difference = _first_difference(part, extract(reader, part["selection"]))
            except EvidenceAway:
                is_complete = False
                continue
            except UserError as error:
                difference = error.message.replace(f"{notebook.root}", ".")
            if difference:
                faults.append(("error", "snapshot-differs", field, f"It disagrees with its source. {difference}"))
    if not is_complete:
        raise _Unverifiable(faults)
    return faults


def _unverified(notebook: Notebook, part: Json) -> Iterator[Fault]:
    record = notebook.records[part["selection"]["source"]["record"]]
    if "partial" in part:
        if not is_unfinished(notebook, record):
            yield "warning", "snapshot-partial", "", f"It was taken before {record.id} ended, and shows only a part."
        return
    for file in part["files"]:
        artifact = artifact_named(record, file["path"])
        if artifact is None or artifact.get("sha256") != file["sha256"]:
            yield (
                "error",
                "snapshot-differs",
                "",
                f"It was taken from another {file['path']} than {record.id} recorded.",
            )
        else:
            yield "warning", "snapshot-unverified", "", f"{file['path']} was not retained, so it cannot be checked."


def _first_difference(stored: Json, fresh: Json) -> str | None:
    if stored == fresh:
        return None
    # The last bit of a mean may differ between machines.
    for change in differences(stored, fresh):
        if not change.is_within(1e-12):
            return f"At {change.field} it has {brief(change.before)}, and the source gives {brief(change.after)}."
    return None


def _take_again(owner: str) -> str:
    return f"Run `trialbook snapshot {owner}`."


def _finding(notebook: Notebook, owner: str, path: Path, fault: Fault, remedy: str) -> Finding:
    severity, code, field, message = fault
    if code == "snapshot-unverified":
        remedy = "To check such a file, list it under `rows.keep` in the protocol before the run."
    record = owner if owner in notebook.records else None
    return Finding(severity, code, record, path.relative_to(notebook.root).as_posix(), field, message, remedy)
