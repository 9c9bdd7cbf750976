"""Pages about many records at once: home, the indexes, lineage, the seed ledger and integrity."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from trialbook.findings import Finding
from trialbook.records.kinds import KINDS
from trialbook.records.seeds import LedgerEntry
from trialbook.records.tiers import TIERS
from trialbook.site.catalogue import Catalogue, Entry
from trialbook.site.lineage import trace

INDEXES = {
    "theory": ("theories", "Theories"),
    "experiment": ("experiments", "Experiments"),
    "result": ("results", "Results"),
    "run": ("runs", "Runs"),
    "lease": ("leases", "Seed leases"),
    "dataset": ("datasets", "Datasets"),
    "machine": ("machines", "Machines"),
    "contribution": ("contributions", "Contributions"),
}
REPORTS = {"overview": "Overview", "lineage": "Lineage", "seeds": "Seed ledger", "integrity": "Integrity"}
NAMES = ("index", *(name for name, _ in INDEXES.values()), *REPORTS)

_UNFINISHED = ("draft", "frozen", "awaiting-conclusion", "preregistered", "paused")
_UNSETTLED = ("untested", "inconclusive", "mixed")


@dataclass(frozen=True)
class Overview:
    name: str
    title: str
    template: str
    context: dict[str, Any]


def overviews(catalogue: Catalogue, home: dict[str, Any]) -> Iterator[Overview]:
    yield Overview("index", "All records", "index", index_of(catalogue.newest_first))
    for kind, (name, title) in INDEXES.items():
        yield Overview(name, title, "index", index_of(catalogue.of_kind[kind][::-1]) | {"kind": KINDS[kind]})
    contexts = {
        "overview": home,
        "lineage": {"lineage": trace(catalogue)},
        "seeds": {"spaces": seed_spaces(catalogue)},
        "integrity": integrity(catalogue),
    }
    for name, title in REPORTS.items():
        yield Overview(name, title, name, contexts[name])


def index_of(entries: list[Entry]) -> dict[str, Any]:
    """The entries, and for each filter the values that they have, with counts."""
    counts: dict[str, Counter[Any]] = {
        "kind": Counter(entry.kind for entry in entries),
        "status": Counter(entry.standing.status for entry in entries),
        "outcome": Counter(entry.standing.outcome or entry.standing.assessment for entry in entries),
        "tier": Counter(entry.standing.tier for entry in entries),
        "tag": Counter(tag for entry in entries for tag in entry.tags),
        "approach": Counter(entry.approach for entry in entries),
    }

    def order(item: tuple[Any, int]) -> tuple[int, str]:
        return TIERS.index(item[0]) if item[0] in TIERS else len(TIERS), item[0]

    filters = {name: sorted((item for item in found.items() if item[0]), key=order) for name, found in counts.items()}
    return {"entries": entries, "filters": filters}


def home_lists(catalogue: Catalogue) -> dict[str, Any]:
    experiments, theories, results = (catalogue.of_kind[kind][::-1] for kind in ("experiment", "theory", "result"))
    return {
        "running": [entry for entry in experiments if entry.standing.status == "running"],
        "learned": [entry for entry in results if not entry.set_aside],
        "unfinished": [entry for entry in experiments if entry.standing.status in _UNFINISHED],
        "unsettled": [entry for entry in theories if entry.standing.assessment in _UNSETTLED and not entry.set_aside],
        "severities": Counter(finding.severity for finding in catalogue.findings),
    }


@dataclass(frozen=True)
class SeedRow:
    leases: list[LedgerEntry]  # all of one range
    left: float  # where its bar starts and how wide it is, in per cent
    width: float


def seed_spaces(catalogue: Catalogue) -> dict[str, list[SeedRow]]:
    """Ranges are specks in their space, so bars keep the order of their ends and not the distances."""
    spaces = {}
    for space, grouped in groupby(catalogue.audit.reads.ledger.values(), lambda entry: entry.space):
        leases = list(grouped)
        ends = sorted({end for lease in leases for end in (lease.seeds.first, lease.seeds.end)})
        place = {end: 100 * rank / (len(ends) - 1) for rank, end in enumerate(ends)}
        spaces[space] = [
            SeedRow(list(same), place[first], place[end] - place[first])
            for (first, end), same in groupby(leases, lambda lease: (lease.seeds.first, lease.seeds.end))
        ]
    return spaces


def integrity(catalogue: Catalogue) -> dict[str, Any]:
    grouped: dict[str, defaultdict[str, list[Finding]]] = {"warning": defaultdict(list), "mark": defaultdict(list)}
    for finding in catalogue.findings:
        grouped[finding.severity][finding.code].append(finding)
    experiments, results = catalogue.of_kind["experiment"], catalogue.of_kind["result"]
    return {
        "warnings": dict(sorted(grouped["warning"].items())),
        "marks": dict(sorted(grouped["mark"].items())),
        "recomputed": sum(bool(entry.standing.recomputed) for entry in results),
        "attested": [entry for entry in results if any("attested" in gate for gate in entry.record.data["gates"])],
        "stated": [entry for entry in results if entry.record.data.get("metrics")],
        "by_clock": [entry for entry in experiments if entry.standing.preregistered == "clock"],
        "by_registration": [entry for entry in experiments if entry.standing.preregistered == "registration"],
        "set_aside": [entry for entry in catalogue.entries.values() if entry.set_aside],
    }
