"""How often seeds and datasets have been read, and held-out data that was read again."""

from collections import defaultdict
from collections.abc import Iterator

from trialbook.files import inside
from trialbook.findings import Finding
from trialbook.records.datasets import dataset_files, dataset_hash
from trialbook.records.notebook import Notebook
from trialbook.records.record import Record
from trialbook.records.seeds import SEALED_ROLES, LedgerEntry, ledger


class Reads:
    def __init__(self, notebook: Notebook) -> None:
        self.notebook = notebook
        self.ledger = ledger(notebook)
        # A dataset is known by its hash, so registering the same bytes again does not make them unread.
        self.readers: defaultdict[str, list[Record]] = defaultdict(list)
        self.outside: defaultdict[str, int] = defaultdict(int)
        self.sealed: set[str] = set()
        for dataset in notebook.of_kind("dataset"):
            sha256 = dataset.data["sha256"]
            self.outside[sha256] = max(self.outside[sha256], dataset.data.get("outsideReads", 0))
            if dataset.data["role"] in SEALED_ROLES:
                self.sealed.add(sha256)
        for run in notebook.of_kind("run"):
            for sha256 in {dataset["sha256"] for dataset in run.data.get("datasets", [])}:
                self.readers[sha256].append(run)

    def count(self, record: Record) -> int | None:
        """The reads of a lease or dataset; for a run, those of the most read data that its verdict can rest on."""
        if record.kind == "lease":
            return self.ledger[record.id].reads if record.id in self.ledger else None
        if record.kind == "dataset":
            return self._dataset_reads(record.data["sha256"])
        entries = [self.ledger[lease_id] for lease_id in record.data.get("leases", []) if lease_id in self.ledger]
        hashes = [dataset["sha256"] for dataset in record.data.get("datasets", [])]
        counts = [(entry.lease.data["role"] in SEALED_ROLES, entry.reads) for entry in entries]
        counts += [(sha256 in self.sealed, self._dataset_reads(sha256)) for sha256 in hashes]
        return max(counts)[1] if counts else None

    def _dataset_reads(self, sha256: str) -> int:
        return self.outside[sha256] + len(self.readers[sha256])

    def findings(self) -> Iterator[Finding]:
        for entry in self.ledger.values():
            yield from self._lease_findings(entry)
        for sha256 in sorted(self.sealed):
            for earlier, run in enumerate(self.readers[sha256], self.outside[sha256]):
                if earlier:
                    message = f"This is read {earlier + 1} of {self._dataset_reads(sha256)} of a held-out dataset."
                    yield run.finding("mark", "read-again", "datasets", message)

    def _lease_findings(self, entry: LedgerEntry) -> Iterator[Finding]:
        lease = entry.lease
        if "outside" in lease.data:
            return
        holder = self.notebook.get(lease.data.get("run"), "run") or lease
        if entry.read_at and entry.earlier_reads:
            readers = entry.sharing[: entry.earlier_reads]
            if lease.data["role"] in SEALED_ROLES or any(other.lease.data["role"] in SEALED_ROLES for other in readers):
                message = (
                    f"This is read {entry.earlier_reads + 1} of {entry.reads} of the held-out seeds {entry.seeds}."
                )
                # Training on seeds that another study held out spends them, but does not weaken this run's own test.
                code = "held-out-spent" if lease.data["role"] == "training" else "read-again"
                yield holder.finding("mark", code, "leases", message)
        if lease.data.get("fresh"):
            twins = (other.lease for other in entry.sharing if other is not entry and other.lease.data.get("fresh"))
            if twin := next(twins, None):
                message = f"The fresh seeds {entry.seeds} collide with {twin.id}, which was drawn in another clone."
                yield holder.finding("mark", "seed-collision", "leases", message)


def check_dataset(notebook: Notebook, dataset: Record) -> Iterator[Finding]:
    yield from check_hashed_file(notebook, dataset, "path", dataset.data.get("path"), dataset.data["sha256"])


def check_hashed_file(
    notebook: Notebook, record: Record, field: str, relative: str | None, sha256: str
) -> Iterator[Finding]:
    """A file that need not be in the notebook, but must match its hash if it is."""
    path = inside(notebook.root, relative) if relative else None
    files = dataset_files(path) if path else []
    if path is None or not path.exists() or not all(file.is_file() and notebook.holds(file) for file in files):
        message = f"{relative or 'The file'} is not in this notebook, so its hash is unverified."
        yield record.finding("warning", "evidence-not-kept", field, message)
    elif (found := dataset_hash(path)) != sha256:
        message = f"{relative} hashes to {found[:12]}, expected {sha256[:12]}."
        remedy = "Restore it." if record.upstream else "Restore it, or retract this record and register the new data."
        yield record.finding("error", "evidence-changed", field, message, remedy)
