"""Ranges of seeds, and the ledger of who has read them."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from trialbook.records.kinds import parse_time
from trialbook.records.record import Json, Record

if TYPE_CHECKING:
    from trialbook.records.notebook import Notebook

SEALED_ROLES = ("held-out", "final")


def parse_seed(seed: int | str) -> int:
    return int(seed, 16) if isinstance(seed, str) and seed[:2] in ("0x", "0X") else int(seed)


@dataclass(frozen=True)
class SeedRange:
    first: int
    count: int
    hexadecimal: bool = False  # only how it is shown

    @classmethod
    def of(cls, holder: Json) -> "SeedRange":
        """The range of a lease, or of a protocol's request that names its seeds."""
        return cls(parse_seed(holder["first"]), int(holder["count"]), "x" in str(holder["first"]).lower())

    @property
    def end(self) -> int:
        return self.first + self.count

    def __contains__(self, seed: int) -> bool:
        return self.first <= seed < self.end

    def overlaps(self, other: "SeedRange") -> bool:
        return self.first < other.end and other.first < self.end

    def __str__(self) -> str:
        first, last = (f"{seed:#010x}" if self.hexadecimal else str(seed) for seed in (self.first, self.end - 1))
        return first if self.count == 1 else f"{first} to {last}"


@dataclass(eq=False)
class LedgerEntry:
    lease: Record
    space: str
    seeds: SeedRange
    read_at: datetime | None  # None while the seeds are only reserved
    # Leases of the very same range share one list of it and all that overlap it, in order of reading.
    sharing: list["LedgerEntry"] = field(default_factory=list, repr=False)
    reads: int = 0  # how many leases have read any of these seeds, this one included
    earlier_reads: int = 0


def ledger(notebook: "Notebook") -> dict[str, LedgerEntry]:
    """An entry for each lease that has a range, by its id, in order of space and first seed."""
    groups: defaultdict[tuple[str, int, int], list[LedgerEntry]] = defaultdict(list)
    for lease in notebook.of_kind("lease"):
        if "first" in lease.data and lease.data["count"]:
            entry = LedgerEntry(lease, lease.data["space"], SeedRange.of(lease.data), _read_at(lease))
            groups[entry.space, entry.seeds.first, entry.seeds.end].append(entry)
    # Grouping keeps this linear when a thousand experiments all use seeds 0 to 4.
    keys = sorted(groups)
    sharing = {key: list(groups[key]) for key in keys}
    for index, key in enumerate(keys):
        for later in range(index + 1, len(keys)):
            other = keys[later]
            if other[0] != key[0] or other[1] >= key[2]:
                break
            sharing[key] += groups[other]
            sharing[other] += groups[key]
    for key in keys:
        sharing[key].sort(key=lambda entry: (entry.read_at or datetime.max.replace(tzinfo=UTC), entry.lease.id))
        reads = sum(entry.read_at is not None for entry in sharing[key])
        order = {entry: position for position, entry in enumerate(sharing[key])}
        for entry in groups[key]:
            entry.sharing, entry.reads, entry.earlier_reads = sharing[key], reads, min(order[entry], reads)
    return {entry.lease.id: entry for key in keys for entry in groups[key]}


def _read_at(lease: Record) -> datetime | None:
    if "outside" in lease.data:
        return datetime.min.replace(tzinfo=UTC)
    return parse_time(lease.data["openedAt"]) if "openedAt" in lease.data else None
