"""References that dangle, or name the wrong kind of record."""

from collections.abc import Iterator

from trialbook.findings import Finding
from trialbook.records.kinds import KINDS, kind_of_id
from trialbook.records.notebook import Notebook
from trialbook.records.record import Record


def check_references(notebook: Notebook, record: Record) -> Iterator[Finding]:
    for link in notebook.links(record.id):
        field = link.field.removeprefix("details.")
        kind = kind_of_id(link.target)
        if kind not in link.kinds:
            message = f"{link.target} is a record of kind {kind}, expected {' or '.join(link.kinds)}."
            yield record.finding("warning" if record.upstream else "error", "wrong-kind", field, message, "Correct it.")
        elif link.target not in notebook.records:
            message = f"{link.target} is not in this notebook, so what rests on it is unverified."
            yield record.finding("warning", "dangling-reference", field, message, "Add it, or correct the id.")


def check_orphans(notebook: Notebook) -> Iterator[Finding]:
    """Evidence or records that no check would otherwise look at."""
    folders = {kind.folder for kind in KINDS.values()}
    for path in sorted([*notebook.folder.glob("*.json"), *notebook.folder.glob("*/*.json")]):
        if kind_of_id(path.stem) and path.parent.relative_to(notebook.folder).as_posix() not in folders:
            if path.parent.name == "figures":
                continue
            file, home = path.relative_to(notebook.root).as_posix(), KINDS[str(kind_of_id(path.stem))].folder
            yield Finding("warning", "misplaced", None, file, "", "It is not loaded from here.", f"Move it to {home}/.")
    for folder in sorted(notebook.folder.glob("artifacts/RUN-*")):
        if folder.name not in notebook.records:
            file = folder.relative_to(notebook.root).as_posix()
            message = "This evidence belongs to a run that has no valid record."
            yield Finding("warning", "orphan-evidence", None, file, "", message, "Restore the run's record.")
