"""Which records an export holds, and how they are changed so that they stand without the rest."""

from collections.abc import Iterator
from copy import deepcopy

from trialbook.checks.audit import Audit
from trialbook.records.kinds import KINDS, new_id
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json, Record, without_blanks
from trialbook.records.seeds import SEALED_ROLES, LedgerEntry

# These only point at other work. An id holds words of its title, so they are cut where that work is left out.
_POINTERS = {"theory": ("supersedes", "evidence"), "experiment": ("follows",), "contribution": ("records",)}


def closure(notebook: Notebook, chosen: list[Record]) -> set[str]:
    """The chosen records and all that they rest on. An experiment never goes without its runs and results."""
    pending = [
        *chosen,
        *(found for record in chosen if record.kind == "theory" for found in notebook.experiments_of(record)),
    ]
    selected: set[str] = set()
    while pending:
        record = pending.pop()
        if record.id in selected:
            continue
        selected.add(record.id)
        links = (link for link in notebook.links(record.id) if link.field not in _POINTERS.get(record.kind, ()))
        pending += [notebook.records[link.target] for link in links if link.target in notebook.records]
        if record.kind == "experiment":
            pending += notebook.runs_of(record) + notebook.results_of(record)
    return selected


def standalone(report: Audit, record: Record, selected: set[str]) -> Json:
    """The record as the export stores it. Leaving other records out must not make it look better than it is."""
    notebook, stored = report.notebook, deepcopy(record.stored)
    if record.upstream:
        return stored
    for field in _POINTERS.get(record.kind, ()):
        if field in stored:
            stored[field] = [item for item in stored[field] if item in selected or item not in notebook.records]
    lost = [finding.message for finding in report.about(record.id) if finding.code == "family-overfull"]
    if record.kind == "theory":
        experiments = notebook.experiments_of(record)
        held = sum(experiment.id in selected for experiment in experiments)
        if held < len(experiments):
            assessment = report.standing(record.id).assessment
            lost.append(
                f"This export holds {held} of its {len(experiments)} experiments. On all of them it is {assessment}."
            )
    if record.kind == "dataset":
        readers = report.reads.readers[stored["sha256"]]
        if hidden := report.reads.outside[stored["sha256"]] + _hidden_earlier(readers, selected):
            stored["outsideReads"] = hidden
    if lost and record.kind != "result":
        stored["details"] = stored.get("details", {}) | {"leftOutOfThisExport": lost}
    return stored


def _hidden_earlier(readers: list[Record], selected: set[str]) -> int:
    last = max((index for index, run in enumerate(readers) if run.id in selected), default=0)
    return sum(run.id not in selected for run in readers[:last])


def stand_in_leases(report: Audit, selected: set[str]) -> Iterator[Json]:
    """A nameless lease for each earlier read of the exported seeds, so that their marks and tiers hold."""
    hidden: dict[LedgerEntry, LedgerEntry] = {}
    for lease_id, entry in report.reads.ledger.items():
        if lease_id in selected:
            earlier = (other for other in entry.sharing[: entry.earlier_reads] if other.lease.id not in selected)
            hidden |= {other: entry for other in earlier if {_role(other), _role(entry)} & set(SEALED_ROLES)}
    for other, entry in hidden.items():
        created = entry.lease.data["createdAt"]
        yield without_blanks(
            {
                "format": KINDS["lease"].format,
                "id": new_id("lease", created),
                "createdAt": created,
                **{key: other.lease.data[key] for key in ("space", "role", "first", "count")},
                "outside": "Work that is not in this export.",
            }
        )


def _role(entry: LedgerEntry) -> str:
    return entry.lease.data["role"]
