"""The references that records make to each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from trialbook.records.kinds import KINDS, kind_of_id
from trialbook.records.record import Record


@dataclass(frozen=True)
class Link:
    source: str
    target: str  # an id, which may not be in the notebook
    field: str
    kinds: tuple[str, ...]  # what the target may be


_ANY = " ".join(KINDS)
# The fields under `details` are those of upstream's records that have no place in our format.
_FIELDS = {
    "theory": {"buildsOn": "theory result", "supersedes": "theory", "evidence": _ANY},
    "experiment": {
        "protocol.theories": "theory",
        "protocol.data.datasets": "dataset",
        "follows": "experiment result",
        "details.data.seedLeaseRefs": "lease",
    },
    "run": {
        "experiment": "experiment",
        "earlierRuns": "run",
        "machine": "machine",
        "stages.machine": "machine",
        "leases": "lease",
        "datasets.id": "dataset",
        "details.contributionIds": "contribution",
    },
    "result": {
        "experiment": "experiment",
        "runs": "run",
        "excludedRuns.run": "run",
        "supersedes": "result",
        "details.theoryIds": "theory",
        "details.contributionIds": "contribution",
    },
    "lease": {"experiment": "experiment", "run": "run", "details.runIds": "run"},
    "dataset": {"parents": "dataset", "run": "run", "leases": "lease"},
    "machine": {},
    "contribution": {"records": _ANY},
}


def links_of(record: Record) -> list[Link]:
    return [
        Link(record.id, target, field, tuple(kinds.split()))
        for field, kinds in _FIELDS[record.kind].items()
        if record.upstream or not field.startswith("details.")
        for target in _values(record.data, field.split("."))
        if kind_of_id(target)
    ]


def _values(node: Any, path: list[str]) -> Iterator[str]:
    if isinstance(node, list):
        for item in node:
            yield from _values(item, path)
    elif not path:
        yield node
    elif path[0] in node:
        yield from _values(node[path[0]], path[1:])
