"""Finding a run's datasets, and noticing held-out data under any name."""

from dataclasses import dataclass
from pathlib import Path

from trialbook.errors import UserError
from trialbook.files import shown
from trialbook.records.datasets import dataset_files, dataset_hash
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json, Record
from trialbook.records.seeds import SEALED_ROLES


@dataclass(frozen=True)
class Dataset:
    record: Record
    path: Path

    @property
    def sealed(self) -> bool:
        return is_sealed(self.record)


def is_sealed(dataset: Record) -> bool:
    return dataset.data["role"] in SEALED_ROLES


def planned_datasets(notebook: Notebook, protocol: Json) -> list[Record]:
    for dataset_id in protocol["data"]["datasets"]:
        if notebook.get(dataset_id, "dataset") is None:
            raise UserError(f"The protocol reads {dataset_id}, which is missing or invalid. See `trialbook check`.")
    return [notebook.records[dataset_id] for dataset_id in protocol["data"]["datasets"]]


def locate(notebook: Notebook, datasets: list[Record], given: list[Path]) -> list[Dataset]:
    """Each dataset with a file that has its hash: one of those given, or the one that its record names."""
    copies = {_hash(path): path for path in given}
    for sha256, path in copies.items():
        if all(dataset.data["sha256"] != sha256 for dataset in datasets):
            raise UserError(f"--dataset {shown(path)}: its hash is that of none of the protocol's datasets.")
    return [Dataset(record, copies.get(record.data["sha256"]) or _verified(notebook, record)) for record in datasets]


def copy_among(dataset: Record, paths: list[Path]) -> Path | None:
    return next((path for path in paths if _hash(path) == dataset.data["sha256"]), None)


def held_out_among(notebook: Notebook, paths: list[Path]) -> list[Dataset]:
    """The held-out datasets that these paths are, are copies of, or lie inside."""
    found: dict[str, Dataset] = {}
    sealed = [record for record in notebook.of_kind("dataset") if is_sealed(record)]
    homes = {record: (notebook.root / record.data["path"]).resolve() for record in sealed if "path" in record.data}
    for path in paths if sealed else []:
        if not (path.is_file() or path.is_dir()) or notebook.root.is_relative_to(path):
            continue
        size = sum(file.stat().st_size for file in dataset_files(path))
        likely = [record for record in sealed if record.data.get("bytes", size) == size]
        sha256 = _hash(path) if likely else None
        for record in sealed:
            home = homes.get(record)
            if record.data["sha256"] == sha256 or (home and home.is_dir() and path.is_relative_to(home)):
                found.setdefault(record.id, Dataset(record, path))
    return list(found.values())


def _verified(notebook: Notebook, dataset: Record) -> Path:
    path = notebook.root / dataset.data.get("path", "")
    if "path" not in dataset.data or not path.exists():
        where = f"is not at {shown(path)}" if "path" in dataset.data else "has no path in its record"
        raise UserError(f"{dataset.id} {where}. Say where it is with --dataset PATH.")
    if (found := _hash(path)) != dataset.data["sha256"]:
        raise UserError(
            f"{shown(path)} has the hash {found[:12]}, expected {dataset.data['sha256'][:12]} as in {dataset.id}. "
            "Restore it, or register the new data with `trialbook new dataset` and amend the protocol."
        )
    return path


def _hash(path: Path) -> str:
    try:
        return dataset_hash(path)
    except OSError as error:
        raise UserError(f"{error.filename}: cannot read: {error.strerror}") from error
